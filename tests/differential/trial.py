"""One case, played in the model and under each engine."""

import collections
import dataclasses
import os
import re
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from cases import TOP, Case, Dice
from files import Files, Node, Unsettled
from model import Call, Model
from oracle import Oracle

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("MAPBOX_TEST_BINARY", CHECKOUT / "build-tests/mapbox")).resolve()
TOOLS = Path(os.environ.get("MAPBOX_TEST_TOOLS", BINARY.parent / "tests/tools")).resolve()
# As for a program with contexts: otherwise few of these boxes would get the view.
KEEP_VIEW = ("--rule", "path allow read /usr/lib/libmapbox.so.1")
TOLERATE = ("--rule", "tolerate metadata")
WRITING = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
ENGINES = ("trace", "notify", "auto")
RUN_SECONDS = 60
LEFT_FILES = 123


class Outcome(NamedTuple):
    results: list
    tree: dict
    rescued: list
    status: int
    log: str = ""


class Disagreement(NamedTuple):
    kind: tuple  # what stays the same while the case is cut down
    calls: int  # how many calls lead up to it
    story: str


def describe_disk(directory: str, rest: str = "") -> dict:
    found = {}
    for entry in os.scandir(directory):
        status, name = entry.stat(follow_symlinks=False), f"{rest}/{entry.name}"
        mode = stat.S_IMODE(status.st_mode)
        if entry.is_symlink():
            found[name] = ("link", os.readlink(entry))
        elif entry.is_dir():
            found |= {name: ("directory", f"{mode:o}"), **describe_disk(entry.path, name)}
        else:
            os.chmod(entry, mode | stat.S_IRUSR)
            found[name] = ("file", f"{mode:o}", Path(entry).read_text())
            os.chmod(entry, mode)
    return found


def describe_memory(entries: dict, rest: str = "") -> dict:
    found = {}
    for name, node in entries.items():
        mode = f"{node.mode:o}"
        details = {"link": (node.text,), "directory": (mode,), "file": (mode, node.text)}
        found[f"{rest}/{name}"] = (node.kind, *details[node.kind])
        found |= describe_memory(node.real, f"{rest}/{name}")
    return found


def worth_rescuing(private: dict) -> dict:
    data = [path for path, (kind, *details) in private.items()
            if kind == "link" or (kind == "file" and details[1])]
    return {path: what for path, what in private.items()
            if any(f"{kept}/".startswith(f"{path}/") for kept in data)}


def rescues(node: Node, files: Files):
    if node.private and files.decide(node.path()).siblings:
        yield sorted(worth_rescuing(describe_memory(node.private)).items())
    for child in node.real.values():
        yield from rescues(child, files)


def agrees(result: str, right: tuple) -> bool:
    # Both mean a refused write.
    result = "EACCES" if result == "EROFS" else result
    return result in right or (right == ("ok directory *",) and result.startswith("ok directory "))


def show_call(call: Call) -> str:
    number = f"{call.number:#o}" if call.number else "0"
    if call.name == "open":
        names = ["WRONLY", "RDWR", "CREAT", "EXCL", "TRUNC", "APPEND", "DIRECTORY", "NOFOLLOW",
                 "PATH"]
        number = "|".join(n for n in names if call.number & getattr(os, f"O_{n}")) or "RDONLY"
    return " ".join([call.name, *(ascii(text) for text in call[1:3] if text), number])


class Trials:
    """Owns the directories that cases are played in, and counts what the cases covered."""

    def __init__(self):
        self.home = Path(tempfile.mkdtemp(prefix="mapbox-differential.", dir="/var/tmp"))
        self.tops = {}
        self.counts = collections.Counter()
        self.environment = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "MAPBOX_STATS": "2",
                            "XDG_STATE_HOME": str(self.home / "state")}
        # The way to the program is visible, so it must not lie in /tmp, which is listed.
        self.agent = shutil.copy(TOOLS / "differential-agent", self.home)
        # The oracle finds common.box as mapbox does: from its own path.
        shutil.copy(TOOLS / "differential-oracle", self.home / "oracle")
        installed = not (BINARY.parent / "share").exists()
        (self.home / "share").symlink_to(BINARY.parents[int(installed)] / "share")

    def close(self):
        for directory in (self.home, *self.tops.values()):
            shutil.rmtree(directory, ignore_errors=True)

    def top(self, case: Case) -> str:
        if case.place not in self.tops:
            made = tempfile.mkdtemp(prefix="mapbox-tree.", dir=case.place)
            self.tops[case.place] = os.path.realpath(made)
        return self.tops[case.place]

    def real(self, case: Case, text: str) -> str:
        return text.replace(TOP, self.top(case))

    def real_call(self, case: Case, call: Call) -> Call:
        return call._replace(path=self.real(case, call.path), other=self.real(case, call.other))

    def plant(self, case: Case):
        for directory in (self.top(case), self.home / "state"):
            shutil.rmtree(directory, ignore_errors=True)
        os.mkdir(self.top(case))
        for kind, *texts in case.tree:
            path, detail = (self.real(case, text) for text in texts)
            if kind == "directory":
                os.mkdir(path)
            elif kind == "file":
                Path(path).write_text(detail)
                os.chmod(path, 0o755)
            else:
                (os.symlink if kind == "link" else os.link)(detail, path)

    def imagine(self, case: Case) -> dict:
        """The tree in memory, and the directories on the way to it and to the agent, by path."""
        nodes = {"/": Node("directory", links=1)}
        top = Path(self.top(case))
        ways = {Path("/tmp"), top, *top.parents, self.home, *self.home.parents}
        for way in sorted(ways - {Path("/")}):
            nodes[str(way)] = Node("directory", stat.S_IMODE(way.stat().st_mode))
            nodes[str(way.parent)].put(way.name, nodes[str(way)])
        for kind, *texts in case.tree:
            path, detail = (self.real(case, text) for text in texts)
            text = detail if kind != "directory" else ""
            nodes[path] = nodes[detail] if kind == "hard link" else Node(kind, text=text)
            nodes[os.path.dirname(path)].put(os.path.basename(path), nodes[path])
        return nodes

    def predict(self, case: Case, dice: Dice | None) -> tuple[Case, Outcome]:
        """Plays the case in memory. With `dice`, its calls are made up on the way."""
        self.plant(case)
        (self.home / "box").write_text("".join(f"{self.real(case, line)}\n" for line in case.box))
        oracle = Oracle([self.home / "oracle", self.home / "box", self.agent],
                        cwd=self.real(case, case.cwd), env=self.environment)
        try:
            nodes = self.imagine(case)
            files, top = Files(nodes["/"], oracle), nodes[self.top(case)]
            model = Model(files, nodes[self.real(case, case.cwd)], set(case.names),
                          any(" deny " in str(line) for line in case.box))
            calls, results = [], []
            for call in dice.calls(model, top) if dice else case.calls:
                try:
                    results.append(model.expect(self.real_call(case, call)))
                    calls.append(call)
                except Unsettled:
                    continue
            rescued = sorted(filter(None, rescues(files.root, files)))
        finally:
            oracle.close()
        outcome = Outcome(results, describe_memory(top.real), rescued, LEFT_FILES if rescued else 0)
        return dataclasses.replace(case, calls=tuple(calls)), outcome

    def run(self, case: Case, engine: str, *options: str) -> Outcome:
        script = "".join(f"{field}\0" for call in case.calls
                         for field in self.real_call(case, call))
        # Not a pipe, which would make every open for writing stop and leave the view untested.
        (self.home / "script").write_bytes(os.fsencode(script))
        with open(self.home / "script", "rb") as source:
            done = subprocess.run(
                [BINARY, "run", "--engine", engine, "--box", self.home / "box", *KEEP_VIEW,
                 *options, self.agent],
                stdin=source, capture_output=True, timeout=RUN_SECONDS,
                cwd=self.real(case, case.cwd), env=self.environment)
        shelters = self.home.glob("state/mapbox/rescue/*")
        return Outcome(os.fsdecode(done.stdout).split("\0")[:-1], describe_disk(self.top(case)),
                       sorted(sorted(describe_disk(shelter).items()) for shelter in shelters),
                       done.returncode, os.fsdecode(done.stderr))

    def play(self, case: Case, dice: Dice | None = None) -> tuple[Case, Disagreement | None]:
        case, right = self.predict(case, dice)
        seen = {}
        for engine in ENGINES:
            if seen:
                self.plant(case)
            seen[engine] = self.run(case, engine)
        if dice:
            self.counts["cases"] += 1
            self.counts["views"] += "walls=view" in seen["auto"].log
            self.counts["views with deny patterns"] += "walls=view" in seen["auto"].log and any(
                re.search(r" deny (read|write) .*([*?[]| except )", line) for line in case.box)
            self.counts["rescues"] += bool(right.rescued)
            self.counts["calls"] += len(case.calls)
            self.counts["successes"] += sum(result[0].startswith("ok") for result in right.results)
        found = compare(case, right, seen)
        if not found:
            self.plant(case)
            found = compare_tolerant(case, right, self.run(case, "notify", *TOLERATE))
        if found:
            story = f"{found.story}\n  {seen['auto'].log.strip()}".replace(self.top(case), TOP)
            found = found._replace(story=story)
        return case, found


def compare(case: Case, right: Outcome, seen: dict) -> Disagreement | None:
    def disagreement(kind: tuple, calls: int, what: str, values: list) -> Disagreement:
        lines = (f"  {who}: {value!a}" for who, value in zip(("decide", *seen), values))
        return Disagreement(kind, calls, "\n".join([what, *lines]))

    everything = len(case.calls)
    if any(len(outcome.results) != everything for outcome in seen.values()):
        return disagreement(("start",), everything, "the program did not finish",
                            [right.status, *((o.status, o.log) for o in seen.values())])
    for index, call in enumerate(case.calls):
        results, wanted = [o.results[index] for o in seen.values()], right.results[index]
        wrong = [(engine, re.sub(" .*", "", result, flags=re.S))
                 for engine, result in zip(seen, results) if not agrees(result, wanted)]
        if wrong:
            return disagreement((call.name, wanted[0].startswith("ok"), *wrong), index + 1,
                                "the last call", [" or ".join(wanted), *results])
    for part in ("tree", "rescued", "status"):
        values = [getattr(outcome, part) for outcome in (right, *seen.values())]
        if any(value != values[0] for value in values):
            return disagreement((part,), everything, f"at the end, {part}", values)
    return None


def compare_tolerant(case: Case, right: Outcome, seen: Outcome) -> Disagreement | None:
    """Under `tolerate metadata` hidden names may be found, and a refusal may have another errno."""
    if len(seen.results) != len(case.calls):
        return Disagreement(("tolerant", "start"), len(case.calls), f"the tolerant run: {seen.log}")
    for index, (call, wanted, result) in enumerate(zip(case.calls, right.results, seen.results)):
        should, did = wanted[0].startswith("ok"), result.startswith("ok")
        if agrees(result, wanted) or (should == did and (not did or call.name == "list")):
            continue
        if did and not should:
            if call.name in ("chdir", "hold"):
                return None  # the model cannot follow it into a hidden directory
            # A directory reads as nothing, and each file that was planted has a text.
            looks = call.name == "open" and result == "ok " and not call.number & WRITING
            if looks or call.name in ("stat", "access", "readlink", "list"):
                continue
        return Disagreement(("tolerant", call.name, should), index + 1,
                            f"the last call\n  decide: {wanted!a}\n  tolerant: {result!a}")
    return None

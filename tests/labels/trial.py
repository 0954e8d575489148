"""Running one use unconfined and under its label, and asking what else the label allows."""

import fnmatch
import hashlib
import json
import os
import shutil
import stat
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from corpus.processes import finish, start_on_terminal
from uses import Use

SECONDS, OUTPUT_BYTES, REFUSED = 60, 1 << 20, 126
OLD = 1_000_000_000  # when the files that a use starts with were last changed

# Takes the program's name, and so its label, and asks what it may do with each file that its
# input names. mapbox reports each refusal and fails the run, so the last line marks the end.
# Under `tolerate metadata` access(2) can succeed on a file that will not open.
STAND_IN = """#!/bin/sh
while read -r name; do
    test -r "$name" && true < "$name" || continue
    echo "read $name"
    test -w "$name" && echo "write $name"
done 2>/dev/null
echo end
"""


class Mismatch(Exception):
    pass


@dataclass(frozen=True)
class Bench:
    root: Path  # holds each family's files, and the stand-ins in bin
    mapbox: str
    engine: str
    url: str


def snapshot(top: Path, with_contents: bool = True) -> dict[str, tuple]:
    tree = {}
    for path in top.rglob("*"):
        status = path.lstat()
        facts = [stat.filemode(status.st_mode), status.st_uid, status.st_gid]
        if path.is_symlink():
            facts.append(os.readlink(path))
        elif path.is_file():
            is_old = status.st_mtime <= OLD
            facts.append(status.st_mtime if is_old else "new")
            facts.append(hashlib.sha1(path.read_bytes()).hexdigest()
                         if with_contents or is_old else status.st_size > 0)
        tree[str(path.relative_to(top))] = tuple(facts)
    return tree


class Trial:
    def __init__(self, bench: Bench, use: Use, top: Path) -> None:
        self.bench, self.use, self.top = bench, use, top
        self.work = top / "work"
        self.argv = [word.replace("{URL}", bench.url) for word in use.argv]
        self.wrapper = [bench.mapbox, "run", "--engine", bench.engine]
        self.env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "TERM": "xterm", "TZ": "UTC",
                    "HOME": str(top / "home")}
        (top / "home").mkdir()
        (top / "outside").write_text("not for any program\n")

    def reset(self) -> None:
        shutil.rmtree(self.work, ignore_errors=True)
        shutil.copytree(self.bench.root / self.use.family, self.work, symlinks=True)

    def run(self, wrapper: list[str]) -> dict[str, object]:
        argv, errors = wrapper + self.argv, self.top / "errors"
        stdin = self.work / (self.use.stdin or os.devnull)
        output = b""
        if "terminal" in self.use.flags:
            process = start_on_terminal(argv, self.work, self.env, Path(os.devnull), errors, stdin)
        else:
            with stdin.open("rb") as fd0, errors.open("wb") as fd2:
                process = subprocess.Popen(["timeout", str(SECONDS), *argv], cwd=self.work,
                                           env=self.env, stdin=fd0, stdout=subprocess.PIPE,
                                           stderr=fd2, start_new_session=True)
            with process.stdout:
                output = process.stdout.read(OUTPUT_BYTES)
        status = finish(process, SECONDS)
        exact = "varies" not in self.use.flags
        self.errors = errors.read_text(errors="replace")
        return {"status": status, "output": output if exact else bool(output),
                "errors": self.errors if exact else None, **snapshot(self.work, exact)}

    def ask(self, *command: str, **options) -> subprocess.CompletedProcess:
        return subprocess.run([*command, *self.argv], cwd=self.work, capture_output=True,
                              text=True, timeout=SECONDS, **{"env": self.env, **options})

    def label(self) -> tuple[str, int] | None:
        answer = self.ask(self.bench.mapbox, "explain", "--json")
        if answer.returncode == REFUSED and "has no label" in answer.stderr:
            return None
        if answer.returncode != 0:
            raise Mismatch(f"explain said {answer.stderr!r}")
        label = json.loads(answer.stdout)["label"]
        return Path(label["file"]).stem, label["line"]

    def check_reach(self, files: list[str], changed: set[str]) -> None:
        answer = self.ask(*self.wrapper, input="".join(f"{name}\n" for name in files),
                          env=self.env | {"PATH": f"{self.bench.root}/bin:/usr/bin"})
        if answer.stdout.splitlines()[-1:] != ["end"]:
            raise Mismatch(f"the stand-in failed: {answer.stderr!r}")
        reach = [tuple(line.split(" ", 1)) for line in answer.stdout.splitlines()[:-1]]
        if ("read", "../outside") in reach:
            raise Mismatch("it may read outside the current directory")
        if (("read", "private") in reach) != ("sees-all" in self.use.flags):
            raise Mismatch(f"sees-all is wrong: it may {reach}")
        if unseen := [name for name in changed
                      if ("read", name) in reach and ("write", name) not in reach]:
            raise Mismatch(f"it changes {unseen}, which the stand-in may only read")
        spare = [name for act, name in reach if act == "write" and name not in changed
                 and not any(fnmatch.fnmatch(name, glob) for glob in self.use.writes)]
        if spare:
            raise Mismatch(f"it may write {spare}, which it does not change")

    def judge(self) -> tuple[str, int] | None:
        """Raises Mismatch, or returns the family and line of the label that was proved."""
        self.reset()
        if "stand-in" in self.use.flags:
            self.env["PATH"] = f"{self.bench.root}/bin:/usr/bin"
        label = self.label()
        if (label is None) != ("refused" in self.use.flags):
            raise Mismatch(f"its label is {label}")
        if label is None:
            return None
        before = snapshot(self.work)
        files = [name for name, facts in before.items() if facts[0].startswith("-")]
        if "stand-in" in self.use.flags:
            self.check_reach([*files, "../outside"], set())
            return label
        plain = self.run([])
        if plain["status"] != self.use.status:
            raise Mismatch(f"unconfined, its status is {plain['status']}: {self.errors!r}")
        self.reset()
        self.check_reach([*files, "../outside"],
                         {name for name in files if plain.get(name) != before[name]})
        boxed = self.run(self.wrapper)
        differences = [f"{key}: {plain.get(key)!r:.200} became {boxed.get(key)!r:.200}"
                       for key in sorted(plain | boxed) if plain.get(key) != boxed.get(key)]
        if differences:
            raise Mismatch("; ".join(differences[:4]))
        return label


def try_use(bench: Bench, use: Use) -> tuple[tuple[str, int] | None, str | None]:
    """The label that the use proves, and what went wrong."""
    with tempfile.TemporaryDirectory(dir=bench.root) as top:
        try:
            return Trial(bench, use, Path(top)).judge(), None
        except (Mismatch, OSError, subprocess.TimeoutExpired) as error:
            return None, str(error)

"""Storing and laying out the samples in tests/released."""

import json
import os
import shlex
import shutil
import stat
from pathlib import Path

from .case import make
from .commands import CommandTest
from .host import ENGINE

RELEASED = Path(__file__).resolve().parents[2] / "released"
TOP = "/@TOP@"
RULE_FIELDS = ("kind", "allow", "rights", "protocols", "target", "value")


def samples(name: str) -> list[tuple[Path, dict]]:
    """Each release's directory, and its sample of that name."""
    found = [(path.parent, json.loads(path.read_text()))
             for path in sorted(RELEASED.glob(f"*/{name}.json"))]
    assert found, f"no release has a sample of {name}"
    return found


def portable(value, top: Path):
    return json.loads(json.dumps(value).replace(str(top), TOP))


def describe(top: Path, *trees: Path) -> list[dict]:
    """All that lay_out needs to make the trees again. Bytes are stored as Latin-1."""
    entries = []
    for path in sorted(path for tree in trees for path in [tree, *tree.rglob("*")]):
        name, status = str(path.relative_to(top)), path.lstat()
        if any(name.endswith(f"/upper{above}") for above in top.parents):
            continue
        entry = {"path": name, "mode": f"{status.st_mode:o}", "inode": status.st_ino,
                 "mtime": status.st_mtime_ns, "ctime": status.st_ctime_ns}
        if path.is_symlink():
            entry["target"] = os.readlink(path)
        elif names := os.listxattr(path):
            entry["attributes"] = {key: os.getxattr(path, key).hex() for key in names}
        if stat.S_ISREG(status.st_mode):
            entry["bytes"] = path.read_bytes().decode("latin-1")
        entries.append(entry)
    return portable(entries, top)


def renumber(ledger: Path, old: dict[str, dict]) -> None:
    """No call sets an inode number or a ctime, so the ledger gets those of the new files."""
    records = [record.split(" ", 7) for record in ledger.read_text("latin-1").split("\0")]
    for record in records:
        if record[0] == "base" and record[7] in old:
            was, now = old[record[7]], os.lstat(record[7])
            for index, key, value in ((2, "inode", now.st_ino), (5, "ctime", now.st_ctime_ns)):
                if record[index] == str(was[key]):
                    record[index] = str(value)
    ledger.write_text("\0".join(map(" ".join, records)), "latin-1")


def lay_out(stored: list[dict], top: Path) -> None:
    entries = {str(top / entry["path"]): entry
               for entry in json.loads(json.dumps(stored).replace(TOP, str(top)))}
    first_names: dict[int, str] = {}
    for path, entry in entries.items():
        mode = int(entry["mode"], 8)
        os.makedirs(path if stat.S_ISDIR(mode) else os.path.dirname(path), exist_ok=True)
        if (first := first_names.setdefault(entry["inode"], path)) != path:
            os.link(first, path, follow_symlinks=False)
        elif "target" in entry:
            os.symlink(entry["target"], path)
        elif "bytes" in entry:
            Path(path).write_bytes(entry["bytes"].encode("latin-1"))
        elif not stat.S_ISDIR(mode):
            os.mknod(path, mode)  # a FIFO, or a whiteout, which is the device 0:0
        for key, value in entry.get("attributes", {}).items():
            os.setxattr(path, key, bytes.fromhex(value))
    for path, entry in reversed(entries.items()):
        if "target" not in entry:
            os.chmod(path, stat.S_IMODE(int(entry["mode"], 8)))
        os.utime(path, ns=(entry["mtime"], entry["mtime"]), follow_symlinks=False)
    for path in entries:
        if path.endswith("/ledger"):
            renumber(Path(path), entries)


def contents(top: Path) -> list[dict]:
    """The files of a tree, less their times and numbers."""
    return [{key: value for key, value in entry.items() if key not in ("inode", "mtime", "ctime")}
            for entry in describe(top, top)]


class ReleaseTest(CommandTest):
    def results(self, release: Path) -> dict:
        """What mapbox answers to each of a release's command lines."""
        top = self.root / release.name
        shutil.copytree(release / "files", top / "files")
        shutil.copy(release / "files/children.map", self.home)
        make(top / "work/in/a.txt", text="alpha\n")
        make(top / "work/in/b.c", top / "work/in/deep/a.key", text="beta\n")
        make(f"{top}/work/out/", f"{top}/tool/bin/")
        shutil.copy("/usr/bin/true", top / "tool/bin/tool")
        env = self.env | {"MAPBOX_MAPCAP": str(top / "files/mapcap"), "PASSED": "on"}
        results = {}
        for line in (release / "commands.txt").read_text().splitlines()[1:]:
            command, *words = shlex.split(line)
            engine = ["--engine", ENGINE] if command in ("run", "check") else []
            status, output, errors = self.ask(command, *engine, *words, cwd=top / "work", env=env)
            if "--json" in words:
                self.assertTrue(output, f"{line}: {errors}")
                output = json.loads(output)
            if command == "explain":
                # The shipped boxes' rules depend on the machine, and may change.
                rules = [[rule["source"]["line"], *(rule[field] for field in RULE_FIELDS)]
                         for rule in output["rules"]
                         if (rule["source"].get("file") or "").startswith(str(top))]
                output = {"type": output["type"], "rules": sorted(rules, key=str)}
            results[line] = {"status": status, "output": output}
        return portable(results, self.root)

    def assertHolds(self, now, then, where: str = "") -> None:
        """They are equal, but that an object may have gained fields."""
        if isinstance(then, dict) and isinstance(now, dict):
            for key, value in then.items():
                self.assertIn(key, now, where)
                self.assertHolds(now[key], value, f"{where}/{key}")
        elif isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
            for one, other in zip(now, then):
                self.assertHolds(one, other, where)
        else:
            self.assertEqual(now, then, where)

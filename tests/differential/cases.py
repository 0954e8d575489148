"""Random trees, boxes and calls. In all their paths, TOP stands for the top of the tree."""

import os
import random
import re
from dataclasses import dataclass

from files import Node
from model import (AT_SYMLINK_FOLLOW, AT_SYMLINK_NOFOLLOW, RENAME_EXCHANGE, RENAME_NOREPLACE, Call,
                   Model, beneath)

TOP = "$T"
ROUNDS, TRIES = 70, 5
PLAIN_NAMES = ["a", "b", "c", "ab", "a.c", "b.c", "a.lock", "b-wal", ".h"]
ODD_NAMES = ["a b", "-x", "é", "n\nl", "*", "[a]", "\udcff", "a,b", "b\\", "...", "a (deleted)"]
PATTERNS = ["*", "*.c", "a*", "?", "[ab]", "[!a]*", "*/a", "*/*.c", "**", "**/a", "**/*.c"]
ALLOWED = {"read": 8, "read,write": 12, "read,exec": 2, "read,write,exec": 2,
           "write": 0.5, "stat": 0.5, "exec": 0.5}
DENIED = {"write": 6, "stat": 5, "read,write": 3, "exec": 2, "read": 1.5}
CALLS = {"open": 22, "stat": 10, "access": 4, "readlink": 2, "list": 8, "mkdir": 6, "rmdir": 4,
         "unlink": 5, "rename": 12, "link": 5, "symlink": 4, "chmod": 4, "truncate": 2, "exec": 2,
         "chdir": 3, "getcwd": 1, "hold": 3}
OPENINGS = {0: 8, os.O_CREAT: 6, os.O_CREAT | os.O_EXCL: 3, os.O_CREAT | os.O_TRUNC: 3,
            os.O_TRUNC: 1, os.O_APPEND: 2, os.O_CREAT | os.O_APPEND: 1, os.O_DIRECTORY: 1}
NUMBERS = {
    "stat": [0, AT_SYMLINK_NOFOLLOW],
    "access": [os.F_OK, os.R_OK, os.W_OK, os.R_OK | os.W_OK],
    "rename": [0, 0, 0, 0, RENAME_NOREPLACE, RENAME_EXCHANGE],
    "link": [0, AT_SYMLINK_FOLLOW],
    "chmod": [0o700, 0o755, 0o755, 0o750, 0o644, 0o444, 0o200],
    "truncate": [0, 1],
    "hold": [os.O_RDONLY, os.O_PATH],
}


@dataclass(frozen=True)
class Case:
    place: str  # the directory that holds the tree
    cwd: str
    tree: tuple  # of (kind, path, detail), where the kind may also be "hard link"
    box: tuple
    names: tuple  # all that the box and the calls choose from
    calls: tuple = ()


def quoted(path: str) -> str:
    def escape(match):
        return "".join(f"\\x{byte:02x}" for byte in os.fsencode(match[0]))
    return TOP + re.sub(r"[^a-z./-]", escape, path.removeprefix(TOP))


class Dice(random.Random):
    def __init__(self, seed: int):
        super().__init__(seed)
        self.names = self.sample(PLAIN_NAMES, 5) + self.sample(ODD_NAMES, 2)
        self.favourites = []  # the paths that the box names
        self.recent = [TOP]  # those that calls have named

    def chance(self, share: float) -> bool:
        return self.random() < share

    def weighted(self, weights: dict):
        return self.choices(list(weights), list(weights.values()))[0]

    def inside(self, directory: str) -> str:
        return f"{directory}/{self.choice(self.names)}"

    def link_text(self, path: str, target: str) -> str:
        return target if self.chance(0.4) else os.path.relpath(target, os.path.dirname(path))

    def tree(self) -> tuple:
        entries, kinds = [], {TOP: "directory"}
        for _ in range(self.randint(6, 24)):
            path = self.inside(self.choice([p for p in kinds if kinds[p] == "directory"]))
            kind = self.weighted({"file": 5, "directory": 4, "link": 2, "hard link": 1})
            files = [p for p in kinds if kinds[p] == "file"]
            if path in kinds or (kind == "hard link" and not files):
                continue
            if kind == "link":
                target = self.choice(list(kinds))
                detail = self.link_text(path, self.inside(target) if self.chance(0.2) else target)
            else:
                detail = self.choice(files) if kind == "hard link" else f"text{len(entries)}"
            entries.append((kind, path, detail))
            kinds[path] = kind
        return tuple(entries)

    def named(self, directories: list[str], paths: list[str]) -> str:
        path = self.choice(directories if self.chance(0.5) else paths)
        for _ in range(self.weighted({0: 12, 1: 4, 2: 1})):
            path = self.inside(path)
        self.favourites.append(path)
        return quoted(path)

    def line(self, directories: list[str], paths: list[str], allow: bool) -> str:
        if self.chance(0.1):
            modes = self.weighted({"": 3, "read ": 2, "read,write ": 3, "write ": 0.5})
            return f"rename {modes}{self.named(paths, paths)} {self.named(directories, paths)}"
        path = self.named(directories, paths)
        if self.chance(0.12):
            path = f"{quoted(self.choice(directories))}/{self.choice(PATTERNS)}"
        verb, rights = ("allow", ALLOWED) if allow else ("deny", DENIED)
        line = f"path {verb} {self.weighted(rights)} {path}"
        if not allow and self.chance(0.3):
            line += " except " + " ".join(self.exception(path, paths) for _ in range(2))
        return line

    def exception(self, denied: str, paths: list[str]) -> str:
        if self.chance(0.25):
            return f"{TOP}/{self.choice(PATTERNS)}"
        start = denied.rpartition("/")[0] if re.search(r"[*?[]", denied) else denied
        inner = [path for path in paths if quoted(path).startswith(f"{start}/")] or paths
        return self.named(inner, inner)

    def workspace(self, directories: list[str], paths: list[str]) -> list[str]:
        """A writable tree with denies in it that hide no name, which keep the view."""
        box = [f"path allow read,write{self.choice(['', ',exec'])} {TOP}"]
        rights = self.choice(["read", "write"])
        for _ in range(self.randint(1, 2)):
            path = self.named(directories, paths)
            if self.chance(0.6):
                path = f"{quoted(self.choice(directories))}/{self.choice(PATTERNS)}"
            exceptions = f" except {self.exception(path, paths)}" if self.chance(0.4) else ""
            box.append(f"path deny {rights} {path}{exceptions}")
        return box

    def case(self) -> Case:
        tree = self.tree()
        directories = [TOP] + [path for kind, path, _ in tree if kind == "directory"]
        paths = [path for _, path, _ in tree] or [TOP]
        box = [self.line(directories, paths, True) for _ in range(self.randint(1, 4))]
        box += [self.line(directories, paths, False) for _ in range(self.choice([0, 0, 1, 1, 2]))]
        if self.chance(0.3):
            self.favourites += [self.inside(self.choice(directories))] * 2
            box.append(f"path allow read,write {quoted(self.favourites[-1])}")
        if self.chance(0.35):
            box.append(f"path allow {self.choice(['read', 'read,write'])} {TOP}")
        if self.chance(0.25):
            box = self.workspace(directories, paths) + box[:self.randint(0, 1)]
        self.shuffle(box)
        cwd = self.choice(directories) if self.chance(0.4) else TOP
        return Case(self.choice(["/tmp", "/var/tmp"]), cwd, tree, tuple(box), tuple(self.names))

    def target(self, top: Node) -> str:
        """A path that is likely to mean something in the tree as it now is."""
        paths = [TOP + rest for rest in beneath(top)] or [TOP]
        favourite = self.choice(self.favourites)
        near = [path for path in paths if path.startswith(favourite)] or [favourite]
        way = self.weighted({"any": 3, "favourite": 3, "near": 4, "sibling": 2, "recent": 4,
                             "scratch": 0.5})
        path = {"any": self.choice(paths), "favourite": favourite, "near": self.choice(near),
                "sibling": self.inside(os.path.dirname(favourite) or TOP),
                "recent": self.choice(self.recent[-8:]),
                "scratch": f"/tmp/mapbox-private-{self.randint(0, 1)}"}[way]
        path = self.inside(path) if self.chance(0.2) else path
        self.recent.append(path)
        return path

    def spelling(self, model: Model, top: Node, slots: bool) -> str:
        """The same, as a program might write it."""
        path, real = self.target(top), top.path()
        starts = {"": model.cwd}
        starts |= {f"@{slot}/": spot for slot, spot in model.slots.items() if slots}
        if self.chance(0.6) and path.startswith(TOP):
            prefix = self.choice(list(starts))
            start = starts[prefix].node.path()
            if start.startswith(real):
                path = prefix + os.path.relpath(path.replace(TOP, real), start)
        detour = f"/../{os.path.basename(path)}" if path != TOP else ""
        return path + self.weighted({"": 40, "/": 2, "/.": 1, "/..": 1, detour or "//": 1})

    def calls(self, model: Model, top: Node):
        """Most random calls fail, so each kind is tried until the model has seen one work."""
        for _ in range(ROUNDS):
            name = self.weighted(CALLS)
            for _ in range(TRIES):
                successes = model.successes
                yield self.call(name, model, top)
                if model.successes > successes:
                    break

    def call(self, name: str, model: Model, top: Node) -> Call:
        path = self.spelling(model, top, slots=name not in ("truncate", "exec", "chdir"))
        other, number = "", self.choice(NUMBERS.get(name, [0]))
        if name in ("rename", "link"):
            other = self.spelling(model, top, slots=True)
        elif name == "symlink":
            other = self.target(top) if self.chance(0.5) else self.choice([*self.names, "..", "."])
        elif name == "hold":
            other = str(self.randint(0, 2))
        elif name == "chdir" and model.slots and self.chance(0.3):
            path = f"@{self.choice(list(model.slots))}/."
        elif name == "open":
            other = f"w{self.randint(0, 99)}"
            number = self.weighted(OPENINGS) | self.choice([os.O_RDONLY, os.O_WRONLY, os.O_RDWR])
            number = self.weighted({os.O_PATH: 1, number or os.O_CLOEXEC: 12, os.O_RDONLY: 3})
            number |= os.O_NOFOLLOW if self.chance(0.1) else 0
        return Call(name, path if name != "getcwd" else "", other, number)

"""A command with its tree, and the ways of making the two awkward."""

import os
import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from random import Random

from spelling import Argument, Command
from trees import (ACCESS_LIST, DEFAULT_LIST, DIRECTORY, FILE, LINK, Node, People, Tree,
                   access_list)

ODD_STARTS = ["two words ", "-", "--", "-o", "*", "[a-z]?", "caf\udce9", "é", "a=", "{a,b}", "%a",
              "#", "'\"", "$HOME", "back\\", "line\n", "."]
OUTPUT = re.compile(r"(new|fresh|listing|page|part|picture)[^:]*")  # as the uses call them
EARLIER = Node(FILE, b"an earlier result\n")


@dataclass
class Scene:
    command: Command
    people: People
    rng: Random
    tree: Tree
    cwd: str
    elsewhere: str  # a directory in the home
    in_tmp: str  # one in /tmp
    stdin: str | None
    env: dict[str, str] = field(default_factory=dict)
    outputs_exist: bool = False

    def path(self, word: str) -> str:
        return os.path.normpath(os.path.join(self.cwd, word))

    def names(self, kind: Callable[[int], bool]) -> list[str]:
        return [os.path.basename(path) for path, node in self.tree.items()
                if os.path.dirname(path) == self.cwd and kind(node.mode)]

    def words(self) -> list[tuple[Argument, int, str]]:
        """Each value and operand: its place, and whether it is an input, an output or text."""
        found = []
        for argument in self.command.arguments:
            roles = argument.option.roles if argument.option else ()
            for at, word in enumerate(argument.values):
                role, kind = roles[at] if at < len(roles) else None, "text"
                if role in ("text", "suffix", "url") or word in ("", ".", "-"):
                    pass
                elif self.path(word) in self.tree:
                    kind = "input"
                elif OUTPUT.fullmatch(word):
                    kind = "output"
                found.append((argument, at, kind))
        return found

    def pick(self, *kinds: str) -> str | None:
        words = [argument.values[at] for argument, at, kind in self.words() if kind in kinds]
        return self.rng.choice(words) if words else None

    def pick_path(self) -> str:
        """Mostly a file that the command names, or one beneath it; otherwise any."""
        word = self.pick("input") if self.rng.random() < 0.8 else None
        top = self.path(word or ".")
        return self.rng.choice([path for path, node in self.tree.items()
                                if (path + "/").startswith(top + "/") and node.same_as is None])

    def reword(self, old: str, new: str) -> None:
        for argument, at, kind in self.words():
            if kind != "text" and argument.values[at] == old:
                argument.values[at] = new

    def move(self, old: str, new: str) -> None:
        def moved(path: str | None) -> str | None:
            return new + path[len(old):] if path and (path + "/").startswith(old + "/") else path
        self.tree = {moved(path): replace(node, same_as=moved(node.same_as))
                     for path, node in self.tree.items()}
        self.stdin = moved(self.stdin)

    def may_move(self, old: str, new: str) -> bool:
        parent = self.tree.get(os.path.dirname(new))
        holds = any((path + "/").startswith(old + "/") for path in (new, self.cwd, self.elsewhere))
        return (parent is not None and stat.S_ISDIR(parent.mode)
                and new not in self.tree and not holds)

    def rename(self, word: str, new: str) -> None:
        if self.may_move(self.path(word), self.path(new)):
            self.reword(word, new)
            self.move(self.path(word), self.path(new))

    def change(self, path: str, **facts: object) -> None:
        self.tree[path] = replace(self.tree[path], **facts)


def odd_name(scene: Scene) -> None:
    if word := scene.pick("input", "output"):
        directory, name = os.path.split(os.path.relpath(scene.path(word), scene.cwd))
        odd = scene.rng.choice(ODD_STARTS) + name
        scene.rename(word, "./-" if scene.rng.random() < 0.06 else os.path.join(directory, odd))


def other_path(scene: Scene) -> None:
    if word := scene.pick("input", "output"):
        path = scene.path(word)
        is_directory = path in scene.tree and stat.S_ISDIR(scene.tree[path].mode)
        forms = [path, os.path.join(".", word), *([word + "/"] * 2 if is_directory else [])]
        scene.reword(word, scene.rng.choice(forms))


def in_tmp(scene: Scene) -> None:
    if word := scene.pick("output") or scene.pick("input"):
        scene.rename(word, f"{scene.in_tmp}/{os.path.basename(scene.path(word))}")


def other_directory(scene: Scene) -> None:
    if word := scene.pick("input", "output"):
        path = f"{scene.elsewhere}/{os.path.basename(scene.path(word))}"
        near = scene.cwd.startswith(os.path.dirname(scene.elsewhere))
        scene.rename(word, os.path.relpath(path, scene.cwd) if near else path)


def symbolic_link(scene: Scene) -> None:
    path = scene.pick_path()
    directory = scene.elsewhere if scene.rng.random() < 0.2 else os.path.dirname(path)
    target = f"{directory}/real-{os.path.basename(path)}"
    if scene.may_move(path, target):
        scene.move(path, target)
        text = target if directory == scene.elsewhere else os.path.basename(target)
        scene.tree[path] = Node(LINK, os.fsencode(text))


def hard_link(scene: Scene) -> None:
    path = scene.pick_path()
    if stat.S_ISREG(scene.tree[path].mode):
        scene.tree.setdefault(path + "-too", Node(FILE, same_as=path))


def second_group(scene: Scene) -> None:
    path = scene.rng.choice([scene.pick_path(), scene.pick_path(), scene.cwd])
    mode = scene.tree[path].mode
    scene.change(path, gid=scene.people.second_group,
                 mode=mode | (0o2070 if stat.S_ISDIR(mode) else 0o060))


def foreign_owner(scene: Scene) -> None:
    path = scene.pick_path()
    mode = scene.tree[path].mode
    shared = mode & ~0o077 | (mode & 0o700) >> 3
    scene.change(path, uid=scene.people.stranger, gid=scene.people.second_group,
                 mode=scene.rng.choice([mode, shared]))


def with_access_list(scene: Scene) -> None:
    path = scene.rng.choice([scene.pick_path(), scene.pick_path(), scene.cwd])
    mode = scene.tree[path].mode
    names = [ACCESS_LIST, DEFAULT_LIST] if stat.S_ISDIR(mode) else [ACCESS_LIST]
    value = access_list(mode, scene.people.stranger or scene.people.uid, mode >> 6 & 7)
    scene.change(path, attributes=tuple((name, value) for name in names))


def odd_mode(scene: Scene) -> None:
    path = scene.pick_path()
    if stat.S_ISREG(scene.tree[path].mode):
        scene.change(path, mode=stat.S_IFREG | scene.rng.choice([0o444, 0o600, 0o755, 0o4755]))


def named_like_text(scene: Scene) -> None:
    """Makes a file or directory whose name is a word that the command means as text."""
    word = scene.pick("text") or "-"
    path = scene.path(word)
    if "/" in word or len(word) > 100 or path in scene.tree:
        return
    if scene.rng.random() < 0.5:
        scene.tree[path] = Node(DIRECTORY)
        path += "/inside"
    scene.tree[path] = Node(FILE, b"a bystander\n")


def existing_outputs(scene: Scene) -> None:
    scene.outputs_exist = True


CHANGES = [odd_name, other_path, in_tmp, other_directory, symbolic_link, hard_link, second_group,
           foreign_owner, with_access_list, odd_mode, named_like_text, existing_outputs]

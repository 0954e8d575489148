"""A file system in memory, and what a confined program finds under each name in it."""

import os
from dataclasses import dataclass, field

from oracle import FIXED, READ, STAT, Oracle, Verdict

LINKS_MAX = 40


class Fails(Exception):
    """The call must fail, with one of the errnos in `args`."""


class Unsettled(Exception):
    """The manual does not say how the call ends, so it is not made."""


@dataclass(eq=False)
class Node:
    kind: str  # file, directory or link
    mode: int = 0o755
    text: str = ""
    links: int = 0
    # The rest is for directories, which have one name each.
    parent: "Node | None" = None
    name: str = ""
    is_private: bool = False
    real: dict = field(default_factory=dict)
    private: dict = field(default_factory=dict)

    def path(self) -> str:
        return os.path.join(self.parent.path(), self.name) if self.parent else "/"

    def layer(self) -> str:
        """The directory whose private file this is, or lies beneath."""
        if self.parent is None:
            return ""
        return self.parent.path() if self.is_private else self.parent.layer()

    def holds(self, other: "Node") -> bool:
        return other is self or (other.parent is not None and self.holds(other.parent))

    def put(self, name: str, node: "Node", private: bool = False):
        self.take(name, private)
        (self.private if private else self.real)[name] = node
        node.links += 1
        if node.kind == "directory":
            node.parent, node.name, node.is_private = self, name, private

    def take(self, name: str, private: bool):
        node = (self.private if private else self.real).pop(name, None)
        if node is not None:
            node.links -= 1


@dataclass
class Vnode:
    """A name in a directory. `node` is None if nothing is there that the program may see."""
    directory: Node
    name: str
    private: bool
    layer: str
    verdict: Verdict
    node: Node | None
    renamed: frozenset = frozenset()  # the directories that `rename` lines led to on the way
    slash: bool = False
    dots: bool = False

    @property
    def path(self) -> str:
        return os.path.join(self.directory.path(), self.name)

    def is_a(self, kind: str) -> bool:
        return self.node is not None and self.node.kind == kind

    def put(self, node: Node):
        self.directory.put(self.name, node, self.private)

    def take(self):
        self.directory.take(self.name, self.private)


def visible(node: Node | None, verdict: Verdict) -> bool:
    shown = {"directory": verdict.shows_directory, "link": verdict.shows_link}
    return node is not None and bool(shown.get(node.kind, verdict.rights))


class Files:
    def __init__(self, root: Node, oracle: Oracle):
        self.root, self.decide = root, oracle.decide

    def probe(self, directory: Node, name: str) -> Vnode:
        path, layer = os.path.join(directory.path(), name), directory.layer()
        node, private = directory.real.get(name), False
        above, verdict = self.decide(directory.path()), self.decide(path, layer)
        if not layer and (above.siblings or above.temporary):
            private = not (verdict.reserved or verdict.entry != FIXED or visible(node, verdict))
        if private:
            layer = directory.path()
            node, verdict = directory.private.get(name), self.decide(path, layer)
        if node is not None:
            verdict = verdict.of_kind(node.kind)
        if verdict.temporary:
            verdict = verdict._replace(rights=verdict.rights | READ | STAT)
        if node is None and verdict.special_below and not verdict.temporary:
            raise Unsettled("the model does not imply the missing parents of a renamed name")
        shown = visible(node, verdict) and directory.links > 0
        return Vnode(directory, name, private, layer, verdict, node if shown else None)

    def itself(self, directory: Node, renamed: frozenset) -> Vnode:
        layer = directory.layer()
        verdict = self.decide(directory.path(), layer).of_kind("directory")
        # A deleted directory is empty, and has nothing to hide.
        if verdict.temporary or directory.links == 0:
            verdict = verdict._replace(rights=verdict.rights | READ | STAT, shows_directory=True)
        return Vnode(directory.parent or directory, directory.name, directory.is_private, layer,
                     verdict, directory if verdict.shows_directory else None, renamed, dots=True)

    def is_shadowed(self, directory: Node | None) -> bool:
        """Does a `rename` line give the directory's name, or one above it, to another file?"""
        return directory is not None and bool(
            self.decide(directory.path()).rename_modes or self.is_shadowed(directory.parent))

    def enter(self, directory: Node, name: str, renamed: frozenset, use: int) -> Vnode:
        """One step of a walk."""
        if name == ".." and directory in renamed:
            raise Unsettled("the parent of a renamed directory differs between the engines")
        if name in (".", ".."):
            reached = directory if name == "." else directory.parent or directory
            vnode = self.itself(reached, renamed)
            if vnode.node is None:
                raise Fails("ENOENT")
            return vnode
        vnode = self.probe(directory, name)
        if vnode.verdict.rename_modes & use and directory.links > 0:
            vnode = self.target_of(vnode.verdict.rename_target)
            renamed |= {vnode.node}
        vnode.renamed = renamed
        return vnode

    def target_of(self, path: str) -> Vnode:
        vnode = self.itself(self.root, frozenset())
        for name in path.split("/")[1:]:
            if not vnode.is_a("directory"):
                raise Unsettled("a rename leads into a directory that is not there")
            vnode = self.probe(vnode.node, name)
        return vnode

    def resolve(self, start: Vnode, path: str, use: int, follow: bool,
                entry: bool = False) -> Vnode:
        """With `entry`, not even a final slash makes the last link be followed."""
        directory, renamed, text = start.node, start.renamed, path
        if not path.startswith("/") and self.is_shadowed(directory):
            raise Unsettled("a relative name starts in a directory that has lost its own")
        for _ in range(LINKS_MAX + 1):
            if text.startswith("/"):
                directory, renamed = self.root, frozenset()
            vnode, rest = self.walk(directory, renamed, text, use)
            if not (vnode.is_a("link") and (rest.strip("/") or follow or (rest and not entry))):
                vnode.slash = bool(rest)
                return vnode
            directory, renamed, text = vnode.directory, vnode.renamed, vnode.node.text + rest
        raise Fails("ELOOP")

    def walk(self, directory: Node, renamed: frozenset, text: str, use: int) -> tuple[Vnode, str]:
        """Goes as far as the first link or the last name, and returns what remains."""
        name, slash, rest = text.lstrip("/").partition("/")
        vnode = self.enter(directory, name or ".", renamed, use)
        if vnode.is_a("link") or not rest.strip("/"):
            return vnode, slash + rest
        if not vnode.is_a("directory"):
            raise Fails("ENOTDIR" if vnode.node else "ENOENT")
        return self.walk(vnode.node, vnode.renamed, rest, use)

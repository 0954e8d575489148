"""How each call must end, by box(5), POSIX and the oracle's verdicts.

A call that has one fault must fail with that errno. Where it has several, POSIX lets any of them be
reported, and mounts, Landlock and the monitor do meet them in different orders.
"""

import dataclasses
import os
from typing import NamedTuple

from files import Fails, Files, Node, Vnode, Unsettled
from oracle import EXEC, FIXED, FREE, READ, WRITE

AT_SYMLINK_NOFOLLOW, AT_SYMLINK_FOLLOW = 0x100, 0x400
RENAME_NOREPLACE, RENAME_EXCHANGE = 1, 2
# box(5) gives a refused rename or link either errno.
REFUSED_MOVE = ("EACCES", "EXDEV")


class Call(NamedTuple):
    name: str
    path: str = ""
    other: str = ""
    number: int = 0


def check(**faults):
    if any(faults.values()):
        raise Fails(*(errno for errno, found in faults.items() if found))


def lacks(vnode: Vnode, rights: int) -> bool:
    """Does the box, or the file's own mode, withhold one of the rights?"""
    bits = sum(bit for right, bit in ((READ, 0o400), (WRITE, 0o200), (EXEC, 0o100))
               if rights & right)
    opens = vnode.verdict.opens and vnode.is_a("directory")
    granted = vnode.verdict.rights | (READ if opens else 0)
    return bool(rights & ~granted or (vnode.node and bits & ~vnode.node.mode))


def cannot_hold(vnode: Vnode, kind: str) -> bool:
    verdict = vnode.verdict.of_kind(kind)
    no_link = verdict.entry != FREE or verdict.pinned or verdict.in_denied_pattern
    return verdict.entry == FIXED or (kind == "link" and no_link)


def beneath(node: Node, rest: str = ""):
    for name, child in node.real.items():
        yield f"{rest}/{name}"
        yield from beneath(child, f"{rest}/{name}")


class Model:
    def __init__(self, files: Files, cwd: Node, names: set[str], has_denies: bool):
        """`names` are those that a directory could list without holding a file of that name."""
        self.files, self.names = files, names
        self.cwd = dataclasses.replace(files.itself(cwd, frozenset()), node=cwd)
        self.slots = {}
        self.has_denies, self.displaced = has_denies, []
        self.successes = 0

    def expect(self, call: Call) -> tuple[str, ...]:
        """Makes the call in memory, and returns the results that are right for it."""
        try:
            learnt = getattr(self, call.name)(*call[1:])
        except Fails as failure:
            return failure.args
        self.successes += 1
        return (f"ok {learnt or ''}",)

    def check_in_place(self, start):
        if any(node.holds(start.node) for node in self.displaced):
            raise Unsettled("a view may lose a directory that is removed or moves to another")

    def find(self, path: str, use: int, follow: bool = True, entry: bool = False) -> Vnode:
        start = self.cwd
        if path.startswith("@"):
            if path[1] not in self.slots:
                raise Unsettled("the slot is empty")
            start, path = self.slots[path[1]], path[3:]
        if not path.startswith("/"):
            self.check_in_place(start)
        return self.files.resolve(start, path, use, follow, entry)

    def existing(self, path: str, use: int = READ, follow: bool = True) -> Vnode:
        vnode = self.find(path, use, follow)
        check(ENOENT=not vnode.node)
        check(ENOTDIR=vnode.slash and not vnode.is_a("directory"))
        return vnode

    def entry(self, path: str) -> Vnode:
        return self.find(path, WRITE, follow=False, entry=True)

    def create(self, vnode: Vnode, node: Node):
        check(EEXIST=vnode.node)
        check(ENOENT=vnode.directory.links == 0 or (vnode.slash and node.kind != "directory"),
              EACCES=cannot_hold(vnode, node.kind))
        vnode.put(node)

    def open(self, path, text, flags):
        mode, exclusive = flags & os.O_ACCMODE, flags & os.O_EXCL
        rights = READ if mode != os.O_WRONLY else 0
        rights |= WRITE if mode != os.O_RDONLY or flags & os.O_TRUNC else 0
        use, follow = rights & WRITE or READ, not (flags & os.O_NOFOLLOW or exclusive)
        check(EISDIR=flags & os.O_CREAT and path.endswith("/")
              and not self.find(path, use, follow=False, entry=True).dots)
        vnode = (self.find if flags & os.O_CREAT else self.existing)(path, use, follow)
        if vnode.node is None:
            check(ENOENT=vnode.directory.links == 0,
                  EACCES=cannot_hold(vnode, "file") or lacks(vnode, rights))
            vnode.node = Node("file", 0o644)
            vnode.put(vnode.node)
            return self.use(vnode.node, text, flags)
        check(EEXIST=exclusive, ENOTDIR=flags & os.O_DIRECTORY and not vnode.is_a("directory"))
        if flags & os.O_PATH:
            return ""
        check(ELOOP=vnode.is_a("link"))
        check(EISDIR=vnode.is_a("directory") and (flags & os.O_CREAT or rights & WRITE),
              EACCES=lacks(vnode, rights))
        return self.use(vnode.node, text, flags)

    @staticmethod
    def use(node: Node, text: str, flags: int) -> str:
        old = node.text = "" if flags & os.O_TRUNC else node.text
        if flags & os.O_ACCMODE:
            node.text = old + text if flags & os.O_APPEND else text + old[len(text):]
        return old if flags & os.O_ACCMODE != os.O_WRONLY else ""

    def directory(self, path: str, rights: int) -> Vnode:
        vnode = self.existing(path)
        check(ENOTDIR=not vnode.is_a("directory"))
        check(EACCES=lacks(vnode, rights))
        return vnode

    def hold(self, path, slot, flags):
        self.slots[slot] = self.directory(path, 0 if flags & os.O_PATH else READ)

    def chdir(self, path, *_):
        self.cwd = self.directory(path, 0)

    def getcwd(self, *_):
        self.check_in_place(self.cwd)
        if self.cwd.renamed or self.files.is_shadowed(self.cwd.node):
            raise Unsettled("the name of a renamed directory differs between the engines")
        check(ENOENT=self.cwd.node.links == 0)
        return self.cwd.node.path()

    def stat(self, path, _, flags):
        vnode = self.existing(path, follow=not flags & AT_SYMLINK_NOFOLLOW)
        node = vnode.node
        if node.kind == "file":
            return f"file {node.mode:o} size={len(node.text)} links={node.links}"
        if node.kind == "link":
            return "link"
        # The view keeps a directory from being listed by its mode, which is then not the real one.
        listed = vnode.verdict.rights & READ
        return f"directory {node.mode:o}" if listed else "directory *"

    def access(self, path, _, mode):
        vnode = self.existing(path, WRITE if mode & os.W_OK else READ)
        rights = (READ if mode & os.R_OK else 0) | (WRITE if mode & os.W_OK else 0)
        verdict = vnode.verdict
        if (verdict.siblings or verdict.temporary) and not verdict.denied & WRITE:
            rights &= ~WRITE
        check(EACCES=lacks(vnode, rights))

    def readlink(self, path, *_):
        vnode = self.existing(path, follow=False)
        check(EINVAL=not vnode.is_a("link"))
        return vnode.node.text

    def list(self, path, *_):
        node = self.directory(path, READ).node
        if node is self.files.root:
            raise Unsettled("the system's own directories are not in the model")
        names = sorted({*node.real, *node.private, *self.names}, key=os.fsencode)
        return "".join(f"{name}/" for name in names
                       if self.files.enter(node, name, frozenset(), READ).node)

    def exec(self, path, *_):
        vnode = self.existing(path)
        if vnode.is_a("file") and lacks(vnode, READ) and not lacks(vnode, EXEC):
            raise Unsettled("whether a file that cannot be read can run depends on its format")
        check(EACCES=not vnode.is_a("file") or lacks(vnode, EXEC))

    def chmod(self, path, _, mode):
        vnode = self.existing(path, WRITE)
        if vnode.is_a("directory") and mode & 0o700 != 0o700:
            raise Unsettled("the model knows no directory that is closed to its owner")
        check(EACCES=not vnode.verdict.rights & WRITE)
        vnode.node.mode = mode

    def truncate(self, path, _, size):
        vnode = self.existing(path, WRITE)
        check(EISDIR=vnode.is_a("directory"))
        check(EACCES=lacks(vnode, WRITE))
        if size > len(vnode.node.text):
            raise Unsettled("a result cannot hold the NULs that would fill the file")
        vnode.node.text = vnode.node.text[:size]

    def mkdir(self, path, *_):
        self.create(self.entry(path), Node("directory"))

    def symlink(self, path, text, _):
        self.create(self.entry(path), Node("link", text=text))

    def shows_through(self, vnode: Vnode) -> bool:
        """In the view, a real name in the private /tmp is a mount point in a writable directory,
        so the kernel refuses to remove it with EBUSY. EACCES would cost a stop for every unlink."""
        in_scratch = self.files.decide(vnode.directory.path()).temporary
        return bool(in_scratch and vnode.node and vnode.verdict.entry == FIXED)

    def unlink(self, path, *_):
        vnode = self.entry(path)
        check(ENOENT=not vnode.node, EISDIR=vnode.is_a("directory"),
              ENOTDIR=vnode.slash and vnode.node and not vnode.is_a("directory"),
              EACCES=vnode.verdict.entry == FIXED,
              EBUSY=self.shows_through(vnode))
        vnode.take()

    def rmdir(self, path, *_):
        vnode = self.entry(path)
        if vnode.dots:
            raise Fails("ENOTEMPTY" if path.rstrip("/").endswith("..") else "EINVAL")
        check(ENOENT=not vnode.node, ENOTDIR=vnode.node and not vnode.is_a("directory"),
              ENOTEMPTY=vnode.node and vnode.node.real, EACCES=vnode.verdict.entry == FIXED,
              EBUSY=self.shows_through(vnode))
        self.displace(vnode)
        vnode.take()

    def displace(self, vnode: Vnode):
        """Only the top of a writable tree, or a directory near a deny, is a mount in the view."""
        above = self.files.decide(vnode.directory.path(), vnode.directory.layer())
        if vnode.is_a("directory") and (self.has_denies or not above.rights & WRITE
                                        or above.special_below):
            self.displaced.append(vnode.node)

    def scratch_of(self, vnode: Vnode) -> str:
        return vnode.layer if vnode.layer and not self.files.decide(vnode.layer).siblings else ""

    def move_refused(self, old: Vnode, new: Vnode) -> bool:
        if (cannot_hold(new, old.node.kind if old.node else "file")
                or new.verdict.rights & ~old.verdict.rights
                or self.scratch_of(old) != self.scratch_of(new)):
            return True
        if not old.is_a("directory"):
            return False
        pairs = ([self.files.decide(top.path + rest, top.layer).rights for top in (old, new)]
                 for rest in beneath(old.node))
        return (any(top.verdict.pinned or top.verdict.special_below for top in (old, new))
                or any(after & ~before or not before & after & WRITE for before, after in pairs))

    def entries(self, first, second) -> "list[Vnode]":
        """Finds both names of a call, either of which may be the one that fails."""
        vnodes, faults = [], []
        for find in (first, second):
            try:
                vnodes.append(find())
            except Fails as failure:
                faults += failure.args
        if faults:
            if vnodes and not vnodes[0].node:
                faults.append("ENOENT")
            raise Fails(*faults)
        return vnodes

    def rename(self, path, other, flags):
        old, new = self.entries(lambda: self.entry(path), lambda: self.entry(other))
        exchange = flags & RENAME_EXCHANGE
        if old.dots or new.dots:
            raise Unsettled("POSIX and Linux differ on renaming a dot")
        refused = (old.verdict.entry == FIXED or self.move_refused(old, new)
                   or (exchange and self.move_refused(new, old)))
        check(**dict.fromkeys(REFUSED_MOVE, refused), **rename_faults(old, new, flags),
              EBUSY=self.shows_through(old) or self.shows_through(new))
        if old.node is not new.node:
            self.displace(new)
            if exchange or old.directory is not new.directory:
                self.displace(old)
                if old.is_a("directory"):
                    self.displace(dataclasses.replace(new, node=old.node))
            old.take()
            new.put(old.node)
            if exchange:
                old.put(new.node)

    def link(self, path, other, flags):
        old, new = self.entries(lambda: self.existing(path, follow=flags & AT_SYMLINK_FOLLOW),
                                lambda: self.entry(other))
        check(EEXIST=new.node)
        refused = self.move_refused(old, new) or (new.verdict.entry != FREE and not old.layer)
        check(**dict.fromkeys(REFUSED_MOVE, refused), EPERM=old.is_a("directory"),
              ENOENT=new.slash or new.directory.links == 0)
        new.put(old.node)


def rename_faults(old: Vnode, new: Vnode, flags: int) -> dict:
    exchange = flags & RENAME_EXCHANGE
    from_directory, to_directory = old.is_a("directory"), new.is_a("directory")
    replaces = old.node and new.node and old.node is not new.node and not exchange
    into_itself = from_directory and old.node.holds(new.directory)
    onto_ancestor = to_directory and new.node.holds(old.directory)
    return dict(
        ENOENT=not old.node or (exchange and not new.node) or new.directory.links == 0,
        EEXIST=flags & RENAME_NOREPLACE and new.node,
        EINVAL=into_itself or (exchange and onto_ancestor),
        ENOTDIR=((old.slash and not from_directory)
                 or (new.slash and not (to_directory if exchange else from_directory))
                 or (replaces and from_directory and not to_directory)),
        EISDIR=replaces and to_directory and not from_directory,
        ENOTEMPTY=replaces and (onto_ancestor or new.node.real))

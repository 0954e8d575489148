"""Trees of files: described in memory, built on disk, and read back."""

import contextlib
import os
import shutil
import stat
import struct
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OLD = 1_000_000_000
# An access time in the future is never updated under relatime, so reading changes nothing.
ACCESSED = 2_100_000_000
FILE, DIRECTORY, LINK = stat.S_IFREG | 0o644, stat.S_IFDIR | 0o755, stat.S_IFLNK | 0o777
ACCESS_LIST, DEFAULT_LIST = "system.posix_acl_access", "system.posix_acl_default"


@dataclass(frozen=True)
class People:
    """The user who runs the commands, and the others whom this caller can give files to."""
    uid: int
    gid: int
    second_group: int | None
    stranger: int | None


@dataclass(frozen=True)
class Node:
    mode: int
    data: bytes = b""  # the contents, or the target of a symbolic link
    uid: int | None = None  # None is the user's own
    gid: int | None = None
    attributes: tuple[tuple[str, bytes], ...] = ()
    same_as: str | None = None  # it is a hard link to this path
    modified: int | None = OLD  # None is about now


Tree = dict[str, Node]


def find_people() -> People:
    if os.geteuid() == 0:
        return People(uid=5, gid=60, second_group=100, stranger=1)  # games, users and daemon
    others = sorted(set(os.getgroups()) - {os.getegid()})
    return People(os.geteuid(), os.getegid(), others[0] if others else None, None)


def access_list(mode: int, uid: int, rights: int) -> bytes:
    """The attribute that `setfacl -m u:UID:RIGHTS` would set."""
    nobody, group = 0xFFFFFFFF, mode >> 3 & 7
    entries = [(0x01, mode >> 6 & 7, nobody), (0x02, rights, uid), (0x04, group, nobody),
               (0x10, group | rights, nobody), (0x20, mode & 7, nobody)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)


def create(path: str, node: Node) -> None:
    if node.same_as is not None:
        os.link(node.same_as, path, follow_symlinks=False)
    elif stat.S_ISDIR(node.mode):
        os.mkdir(path)
    elif stat.S_ISLNK(node.mode):
        os.symlink(node.data, path)
    else:
        with open(path, "xb", buffering=0) as file:
            file.write(node.data)


def build(tree: Tree, people: People) -> None:
    paths = sorted(tree, key=lambda path: (tree[path].same_as is not None, path))
    for path in paths:
        create(path, tree[path])
    for path in reversed(paths):
        node = tree[path]
        if node.same_as is not None:
            continue
        os.lchown(path, people.uid if node.uid is None else node.uid,
                  people.gid if node.gid is None else node.gid)
        if not stat.S_ISLNK(node.mode):
            os.chmod(path, stat.S_IMODE(node.mode))
            for name, value in node.attributes:
                os.setxattr(path, name, value)
        os.utime(path, (ACCESSED, OLD), follow_symlinks=False)


def walk(path: str) -> Iterator[tuple[str, os.stat_result]]:
    """Gives the owner whatever rights a caller who is not root needs to read and remove it."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return
    needed = {stat.S_IFDIR: 0o700, stat.S_IFREG: 0o400}.get(stat.S_IFMT(status.st_mode), 0)
    if needed & ~status.st_mode and os.geteuid() != 0:
        os.chmod(path, stat.S_IMODE(status.st_mode) | needed)
    yield path, status
    if stat.S_ISDIR(status.st_mode):
        for name in sorted(os.listdir(path)):
            yield from walk(f"{path}/{name}")


def read(*tops: str) -> Tree:
    tree, first_names, now = {}, {}, time.time()
    for path, status in (entry for top in tops for entry in walk(top)):
        data, attributes, modified = b"", (), None
        if stat.S_ISLNK(status.st_mode):
            data = os.fsencode(os.readlink(path))
        else:
            attributes = tuple((name, os.getxattr(path, name))
                               for name in sorted(os.listxattr(path)))
        if stat.S_ISREG(status.st_mode):
            data = Path(path).read_bytes()
            modified = int(status.st_mtime) if abs(status.st_mtime - now) > 3600 else None
        first = first_names.setdefault((status.st_dev, status.st_ino), path)
        tree[path] = Node(status.st_mode, data, status.st_uid, status.st_gid, attributes,
                          first if first != path else None, modified)
    return tree


def remove(*tops: str) -> None:
    for top in tops:
        if os.geteuid() != 0:
            list(walk(top))
        with contextlib.suppress(FileNotFoundError):
            shutil.rmtree(top)

"""Checks on files, and copies from the problem."""

from __future__ import annotations

import os

from . import internal
from ._failures import Failure, TeacherError
from ._notes import log

PIECE_BYTES = 1 << 20


def exists(*paths: str | os.PathLike[str]) -> None:
    """Fails unless each path exists."""
    for path in paths:
        log(f"checking that {path} exists...")
        if not os.path.exists(path):
            raise Failure(f"{path} not found")


def hash(file: str | os.PathLike[str]) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    import hashlib
    exists(file)
    log(f"hashing {file}...")
    digest = hashlib.sha256()
    with open(file, "rb") as source:
        while piece := source.read(PIECE_BYTES):
            digest.update(piece)
    return digest.hexdigest()


def include(*paths: str | os.PathLike[str]) -> None:
    """Copies files or directories of the problem here, over whatever has their names."""
    for path in paths:
        source = os.path.normpath(os.path.join(internal.problem, path))
        if not os.path.exists(source):
            raise TeacherError(f"the checks include {path}, which the problem does not have")
        _copy(source, os.path.basename(source))


def _make_way(name: str) -> None:
    if os.path.isdir(name) and not os.path.islink(name):
        import shutil
        shutil.rmtree(name)
    elif os.path.lexists(name):
        os.unlink(name)


def _copy(source: str, target: str) -> None:
    if os.path.isdir(source):
        if os.path.islink(target) or not os.path.isdir(target):
            _make_way(target)
            os.mkdir(target)
        os.chmod(target, 0o755)
        for name in os.listdir(source):
            _copy(os.path.join(source, name), os.path.join(target, name))
        return
    _make_way(target)
    with open(source, "rb") as original, open(target, "xb") as copy:
        while piece := original.read(PIECE_BYTES):
            copy.write(piece)
        os.fchmod(copy.fileno(), os.fstat(original.fileno()).st_mode & 0o755 | 0o600)

"""Checks on Python programs. The student's code runs in a student's box, never in this process."""

from __future__ import annotations

import builtins
import os

from ._failures import Failure
from ._files import exists
from ._notes import log

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def append_code(original: str | os.PathLike[str], codefile: str | os.PathLike[str]) -> None:
    """Adds the text of `codefile` to the end of `original`, whose definitions it then replaces."""
    with open(codefile, "rb") as source:
        code = source.read()
    if not os.path.isfile(original):
        raise Failure(f"{original} not found")
    with open(original, "ab") as target:
        target.write(b"\n" + code.removeprefix(b"\xef\xbb\xbf"))


def compile(file: str | os.PathLike[str]) -> None:
    """Fails unless the file is valid Python. Runs none of it."""
    log(f"compiling {file} into byte code...")
    try:
        with open(file, "rb") as source:
            builtins.compile(source.read(), os.fspath(file), "exec", dont_inherit=True)
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        import traceback
        for line in "".join(traceback.format_exception_only(type(error), error)).splitlines():
            log(line)
        raise Failure(f"{file} raised an exception while compiling "
                      "(see the log for more details)") from None


def import_(path: str | os.PathLike[str]) -> Any:
    """Runs the file as a module, afresh each time, and returns a proxy for the module."""
    from ._proxy import host
    exists(path)
    log(f"importing {path}...")
    try:
        return host().ask("import_file", os.path.abspath(path))
    except BaseException as error:
        raise vars(error).get("student_failure", error) from None

"""Declaring checks."""

from __future__ import annotations

import functools
import os
import sys

from . import _notes, internal
from ._failures import Failure, TeacherError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType
    from typing import Any


class Check:
    def __init__(self, function: Any, dependency: Any, timeout: float, max_log_lines: int) -> None:
        self.function = function
        self.dependency: str | None = None if dependency is None else dependency.__name__
        self.timeout = timeout
        self.max_log_lines = max_log_lines


# By name, in the order of their first declaration. A later check replaces one of its name.
declared: dict[str, Check] = {}


def check(dependency: Any = None, timeout: float = 60,
          max_log_lines: int = 100) -> Callable[[Any], Any]:
    """Makes a function a check, which runs if `dependency` passed, on the files that it left."""
    if dependency is not None and getattr(dependency, "__name__", None) not in declared:
        raise TeacherError("a dependency must be a check; with none, write @check50.check()")

    def declare(function: Any) -> Any:
        declared[function.__name__] = Check(function, dependency, timeout, max_log_lines)
        return function
    return declare


def hidden(failure_rationale: str) -> Callable[[Any], Any]:
    """Drops a check's log, and gives this reason for any failure."""
    def conceal(function: Any) -> Any:
        @functools.wraps(function)
        def concealed(*state: object) -> object:
            try:
                return function(*state)
            except Failure:
                raise Failure(failure_rationale) from None
            finally:
                _notes.lines.clear()
        setattr(concealed, "hidden_rationale", failure_rationale)
        return concealed
    return conceal


def import_checks(path: str | os.PathLike[str]) -> ModuleType:
    """Imports another problem's checks, as a module with the name of its directory."""
    directory = os.path.normpath(os.path.join(internal.problem, path))
    internal.wanted.append(directory)
    if not os.path.isdir(directory):
        raise TeacherError(f"cannot import checks from {path}: there is no check50 problem there")
    name = os.path.basename(directory)
    file = others.get(os.path.realpath(directory), "__init__.py")
    sys.modules[name] = internal.import_file(name, os.path.join(directory, file))
    return sys.modules[name]


others: dict[str, str] = {}  # the file of checks in each other problem that the box shows

"""What check50 offers to those who extend it."""

from __future__ import annotations

import importlib.util
import os
import sys

from ._failures import TeacherError
from ._notes import data  # noqa: F401 (older problems look for it here)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from pathlib import Path
    from types import ModuleType

check_running = False
problem = ""  # the problem's directory
home = os.getcwd()
wanted: list[str] = []  # paths that the checks need, and that their box may not show yet


def __getattr__(name: str) -> Path:
    """check_dir, run_dir and the like are made on demand, as pathlib is slow to import."""
    places = {"check_dir": problem, "run_dir": home, "run_root_dir": home, "student_dir": home}
    if name not in places:
        raise AttributeError(f"module 'check50.internal' has no attribute '{name}'")
    from pathlib import Path
    return Path(places[name])


class Register:
    """Functions to call around checks. A Failure that one raises fails the check."""

    def __init__(self) -> None:
        self._before_every: list[Callable[[], object]] = []
        self._after_every: list[Callable[[], object]] = []
        self._after_check: list[Callable[[], object]] = []

    def before_every(self, func: Callable[[], object]) -> None:
        self._require(running=False)
        self._before_every.append(func)

    def after_every(self, func: Callable[[], object]) -> None:
        self._require(running=False)
        self._after_every.append(func)

    def after_check(self, func: Callable[[], object]) -> None:
        """Calls `func` once, if the running check comes to its end."""
        self._require(running=True)
        self._after_check.append(func)

    def _require(self, running: bool) -> None:
        if check_running != running:
            when = "while a check runs" if running else "before the checks run"
            raise TeacherError(f"this function can only be registered {when}")

    def around(self, check: Callable[[], object]) -> object:
        for func in self._before_every:
            func()
        state = check()
        while self._after_check:
            self._after_check.pop()()
        for func in self._after_every:
            func()
        return state


register = Register()


def import_file(name: str, path: str | os.PathLike[str]) -> ModuleType:
    """Imports one of the teacher's files. A student's needs check50.py.import_."""
    path = os.path.abspath(path)
    wanted.append(path)
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None or not os.path.isfile(path):
        raise TeacherError(f"cannot import {path}: it is not a Python file that the checks can see")
    module = importlib.util.module_from_spec(spec)
    sys.modules.setdefault(name, module)
    spec.loader.exec_module(module)
    return module

"""The checks' process: lists a problem's checks, or runs one, as the grader orders."""

from __future__ import annotations

import binascii
import builtins
import os
import re
import sys
import types
import warnings

from . import _checks, _grader, _guards, _notes, internal
from ._failures import EOF, Failure, TeacherError, lacking

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOG_LINE_CHARACTERS = 4096
TEXT_CHARACTERS = 1 << 18
UNUSABLE_FILE = (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError)


def require(dependency: str) -> None:
    """`dependency` is as pip takes it: a name with perhaps a version, or an address."""
    import importlib.metadata
    import importlib.util
    named = re.search(r"#egg=([\w.-]+)", dependency) or re.match(r"([\w.-]+)(?![\w.+-]*:)",
                                                                 dependency)
    if named is None or named[1] in ("check50", "pexpect"):
        return
    try:
        importlib.metadata.distribution(named[1])
    except importlib.metadata.PackageNotFoundError:
        if "." in named[1] or importlib.util.find_spec(named[1]) is None:
            raise TeacherError(lacking(named[1])) from None


def load(order: dict[str, Any]) -> None:
    # Problems take EOF from pexpect, and count on `_` to translate their messages.
    pexpect = types.ModuleType("pexpect")
    vars(pexpect).update(EOF=EOF, TIMEOUT=TimeoutError, exceptions=pexpect)
    sys.modules.update({"pexpect": pexpect, "pexpect.exceptions": pexpect})
    setattr(builtins, "_", lambda text: text)
    warnings.simplefilter("ignore")
    _checks.others.update(order["others"])
    sys.path.append(internal.problem)
    _guards.install()
    os.chdir(internal.problem)
    internal.import_file("checks", order["file"])
    os.chdir(internal.home)


def survey(directory: str) -> int:
    """The size of the problem's files. Notes where its links lead."""
    size = 0
    for entry in os.scandir(directory):
        if entry.is_symlink():
            internal.wanted.append(os.path.realpath(entry.path))
        if entry.is_dir(follow_symlinks=False):
            size += survey(entry.path) if entry.name != ".git" else 0
        elif entry.is_file():
            size += entry.stat().st_size
    return size


def list_checks(order: dict[str, Any]) -> dict[str, Any]:
    size = survey(order["problem"])
    for dependency in order["dependencies"]:
        require(dependency)
    load(order)
    return {"bytes": size, "checks": [
        {"name": name, "description": (check.function.__doc__ or name).strip(),
         "dependency": check.dependency, "timeout": float(check.timeout),
         "hidden": getattr(check.function, "hidden_rationale", None)}
        for name, check in _checks.declared.items()]}


def call(function: Any, state: bytes) -> object:
    inner = function
    while hasattr(inner, "__wrapped__"):
        inner = inner.__wrapped__
    if inner.__code__.co_argcount == 0:
        return function()
    import pickle
    return function(pickle.loads(binascii.a2b_base64(state)) if state else None)


def failure_in(error: BaseException) -> Any:
    """The Failure that an exception amounts to, or None if the submission is not to blame."""
    if isinstance(error, Failure):
        return error
    if "student_failure" in vars(error):  # it came from an imported module
        return vars(error)["student_failure"]
    if not isinstance(error, UNUSABLE_FILE) or not isinstance(error.filename, str):
        return None
    name = os.path.relpath(error.filename, internal.home)
    # If the problem has such a file, the checks forgot to include it.
    if name.split("/")[0] == ".." or os.path.lexists(os.path.join(internal.problem, name)):
        return None
    return Failure(f"cannot use {name}: {error.strerror}")


def run_check(order: dict[str, Any], state: bytes) -> dict[str, Any]:
    load(order)
    check = _checks.declared[order["check"]]
    internal.check_running = True
    try:
        returned = internal.register.around(lambda: call(check.function, state))
    except BaseException as error:
        failure = failure_in(error)
        if failure is None:
            raise
        return {"failure": {key: str(value)[:TEXT_CHARACTERS].replace("\0", "\\x00")
                            for key, value in failure.payload.items() if value is not None}}
    finally:
        if len(_notes.lines) > check.max_log_lines:
            _notes.lines[:len(_notes.lines) - check.max_log_lines] = ["..."]
    if returned is None or not order["is_needed"]:
        return {}
    import pickle
    return {"state": binascii.b2a_base64(pickle.dumps(returned)).decode()}


def describe(error: BaseException) -> str:
    """One sentence, with the last place in the teacher's files that led to the error."""
    place, trace = "", error.__traceback__
    while trace is not None:
        file = trace.tb_frame.f_code.co_filename
        if file in internal.wanted or file.startswith(internal.problem + "/"):
            place = f"{os.path.relpath(file, internal.problem)}:{trace.tb_lineno}: "
        trace = trace.tb_next
    if isinstance(error, ModuleNotFoundError) and error.name:
        return place + lacking(error.name)
    if isinstance(error, TeacherError):
        return f"{place}{error}"
    return f"{place}the checks raised {type(error).__name__}: {error}"


def main() -> None:
    _grader.connect()
    order, state = _grader.hear()
    internal.problem = order["problem"]
    try:
        result = run_check(order, state) if "check" in order else list_checks(order)
    except BaseException as error:
        result = {"error": describe(error)[:LOG_LINE_CHARACTERS]}
    log = [str(line)[:LOG_LINE_CHARACTERS].replace("\0", "\\x00") for line in _notes.lines]
    _grader.tell(result | {"do": "finish", "log": log, "data": _notes.values,
                           "wanted": internal.wanted})
    os._exit(0)

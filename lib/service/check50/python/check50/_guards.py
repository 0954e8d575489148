"""Keeps what a student left in the home from acting with the rights of the checks' process."""

from __future__ import annotations

import builtins
import importlib.machinery
import io
import os
import sys

from . import internal
from ._failures import Failure, TeacherError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

PATH_EVENTS = frozenset(["open", "os.listdir", "os.scandir"])
SPAWN_EVENTS = frozenset(["subprocess.Popen", "os.system", "os.exec", "os.posix_spawn"])

_plain_open = io.open


def _in_home(path: str) -> bool:
    return (os.path.abspath(path) + "/").startswith(internal.home + "/")


def _resolve(file: Any) -> str | None:
    """Where a name in the home leads, which must be in the home too. None for other names."""
    if not isinstance(file, (str, bytes, os.PathLike)) or not _in_home(name := os.fsdecode(file)):
        return None
    real = os.path.realpath(name)
    if not _in_home(real):
        raise Failure(f"{os.path.relpath(name)} is a symbolic link "
                      "that leads out of the submission")
    return real


def _open_following_no_link(real: str, flags: int) -> int:
    """A command that still runs could put a link in place after _resolve has looked."""
    *directories, name = os.path.relpath(real, internal.home).split("/")
    held = os.open(internal.home, os.O_PATH)
    try:
        for directory in directories:
            outer, held = held, os.open(directory, os.O_PATH | os.O_NOFOLLOW, dir_fd=held)
            os.close(outer)
        return os.open(name, flags | os.O_NOFOLLOW, 0o666, dir_fd=held)
    except OSError as error:
        error.filename = os.path.relpath(real)
        raise
    finally:
        os.close(held)


def _open(file: Any, *args: Any, **options: Any) -> Any:
    real = _resolve(file)
    if real is not None and options.get("opener") is None:
        options["opener"] = lambda _name, flags: _open_following_no_link(real, flags)
    return _plain_open(file, *args, **options)


def _refuse_code(*names: str) -> NoReturn:
    raise TeacherError(f"the checks would run {os.path.relpath(names[-1])} in their own process; "
                       "use check50.py.import_ or check50.run")


def _finder_for_home(directory: str) -> Any:
    if not _in_home(directory):
        raise ImportError
    return importlib.machinery.FileFinder(directory)  # with no loaders, it finds no module


class _HomeImporter:
    """Gives `import` a proxy for a module in the home, if the checks put that in sys.path.

    It comes after every other finder, so a student's random.py cannot stand in for Python's."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        for directory in filter(_in_home, sys.path):
            if os.path.isfile(os.path.join(directory, f"{name}.py")):
                loader: Any = self
                return importlib.machinery.ModuleSpec(name, loader,
                                                      origin=os.path.abspath(directory))
        return None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        from ._proxy import host
        sys.modules[module.__name__] = host().ask("import_name", module.__name__,
                                                  module.__spec__.origin)


def _database_file(name: Any) -> Any:
    """SQLite also takes a URI."""
    if not isinstance(name, str) or not name.startswith("file:"):
        return name
    from urllib.parse import unquote, urlsplit
    return unquote(urlsplit(name).path, errors="surrogateescape")


def _may_attach(name: str | None) -> bool:
    """SQLite gives no name if an expression computes it, and reads a URI in its own way."""
    return name is not None and not name.startswith("file:") and _in_home(os.path.realpath(name))


def _guard_sqlite() -> None:
    """The checks may run a student's SQL, whose ATTACH could name a database of the problem's."""
    native: Any = importlib.import_module("_sqlite3")
    plain_connect = native.connect

    def authorize(action: int, name: str | None, *_: object) -> Any:
        refused = action == native.SQLITE_ATTACH and not _may_attach(name)
        return native.SQLITE_DENY if refused else native.SQLITE_OK

    def connect(*args: Any, **options: Any) -> Any:
        connection = plain_connect(*args, **options)
        connection.set_authorizer(authorize)
        return connection

    native.connect = connect


def _audit(event: str, args: tuple[Any, ...]) -> None:
    if event in PATH_EVENTS:
        # The name that os.open gets along with a directory does not start in the current one.
        if not (event == "open" and args[2] & os.O_NOFOLLOW):
            _resolve(args[0])
    elif event == "import" and args[0] == "sqlite3.dbapi2":
        _guard_sqlite()
    elif event == "sqlite3.connect":
        _resolve(_database_file(args[0]))
    elif event == "ctypes.dlopen":
        # The loader looks for a name with no slash among the system's libraries.
        name = os.fsdecode(args[0] or "")
        if "/" in name and _in_home(name):
            _refuse_code(name)
    elif event in SPAWN_EVENTS:
        raise PermissionError("checks start programs with check50.run, which gives each a box")
    elif event == "exec":
        name = getattr(args[0], "co_filename", "<")
        if not name.startswith("<") and _in_home(name) and os.path.exists(name):
            _refuse_code(name)


def install() -> None:
    setattr(builtins, "open", _open)
    setattr(io, "open", _open)
    sys.path_hooks.insert(0, _finder_for_home)
    sys.meta_path.append(_HomeImporter())
    sys.addaudithook(_audit)

"""Proxies for a student's Python objects, which live in the process that runs _host.

Nothing that the host sends is trusted. It can hand over plain data, and call the functions that
the checks passed to it. It can reach no other object of the checks'.
"""

from __future__ import annotations

import builtins
import contextlib
import functools
import itertools
import json
import pathlib
import shlex
import sys
import types
from collections.abc import Callable
from typing import Any

from ._failures import Failure, TeacherError
from ._job import Job
from ._missing import require_library
from ._wire import CLASSES, SPECIAL_METHODS, Peer, build_exception, nearest_builtin

# Reads the source of _wire and _host from the socket, and runs it. The home leaves the search path
# meanwhile, or a student's json.py would be imported.
START = """\
import sys
sys.path = list(filter(None, sys.path))
import json, os, socket, types
sources = json.loads(input())
connection = socket.socket(fileno=os.dup(0))
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
for name, source in sources:
    module = sys.modules[name] = types.ModuleType(name)
    module.__package__ = "check50"
    exec(compile(source, name, "exec"), vars(module))
module.main(connection)
"""

# What isinstance takes a proxy for, by the name of its object's nearest built-in class.
APPEARANCES = CLASSES | {"function": types.FunctionType, "module": types.ModuleType, "type": type}
UNREDIRECTED = builtins.input, sys.stdin, sys.stdout


class Proxy:
    """The base of one class for each of the student's, which has the same special methods."""

    __slots__ = ("_mapbox_number", "_mapbox_hash")
    _mapbox_appearance: type | None = None

    def __getattribute__(self, name: str) -> Any:
        if name.startswith("_mapbox_") or name in ("__copy__", "__deepcopy__", "__reduce_ex__"):
            return object.__getattribute__(self, name)
        if name == "__class__":
            return type(self)._mapbox_appearance or type(self)
        return host().ask("getattr", self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        host().ask("setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        host().ask("delattr", self, name)

    def __copy__(self) -> Any:
        return host().ask("copy", self)

    def __deepcopy__(self, memo: object) -> Any:
        return host().ask("deepcopy", self)

    def __reduce_ex__(self, protocol: object) -> Any:
        """What a check returns is pickled, and the student must not say how."""
        raise TeacherError(f"a check cannot keep the student's {type(self).__name__} for another")

    def __hash__(self) -> int:
        if self._mapbox_hash is None:
            text = f"unhashable type: {type(self).__name__!r}"
            raise blame_student(TypeError(text), text)
        return hash(self._mapbox_hash)


def forward(name: str) -> Callable[..., Any]:
    def method(self: Proxy, /, *args: Any, **keywords: Any) -> Any:
        if host().decoding:  # a dict is being filled, and the host found its keys distinct
            return NotImplemented
        if name == "__exit__":  # a traceback cannot cross, nor can the checks' own exceptions
            args = (None, None, None)
        return host().ask("call_special", self, name, args, keywords)

    return method


@functools.cache
def proxy_class(name: str, builtin: str, methods: int) -> type:
    members: dict[str, Any] = {method: forward(method) for i, method in enumerate(SPECIAL_METHODS)
                               if methods >> i & 1}
    members.update(__slots__=(), __hash__=Proxy.__hash__,
                   _mapbox_appearance=APPEARANCES.get(builtin))
    return type(name, (Proxy,), members)


class Mirrored:
    """Mixed into the local copy of a student's exception class, since `except` takes no proxy."""

    def __str__(self) -> str:
        return str(vars(self).get("_mapbox_text", ""))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or "_mapbox_original" not in vars(self):
            raise AttributeError(name)
        return getattr(self._mapbox_original, name)


def blame_student(error: BaseException, text: str, frames: tuple[str, ...] = ()) -> BaseException:
    """Mark an exception so that it fails the check, if the checks do not catch it."""
    said = f"{type(error).__name__}: {text}".removesuffix(": ")
    vars(error)["student_failure"] = Failure(
        f"the program raised {said}", help=f"at {frames[-1]}" if frames else None)
    return error


class Host(Peer):
    """The checks' end of the connection."""

    def __init__(self) -> None:
        self.job = Job(f'{shlex.quote(sys.executable)} -Bsc "$START"', {"START": START},
                       connected=True)
        super().__init__(self.job.socket, itertools.count(1))
        self.proxies: dict[int, Any] = {}  # and mirrored exception classes, by the host's number
        self.mirror_numbers: dict[type, int] = {}
        self.lent: dict[int, Any] = {}  # the checks' objects that the host was given, by id()
        self.decoding = False
        sources = [(f"check50.{name}", pathlib.Path(__file__).with_name(f"{name}.py").read_text())
                   for name in ("_wire", "_host")]
        with contextlib.suppress(OSError):
            self.connection.sendall(json.dumps(sources).encode() + b"\n")
            if self.lines.readline():
                return
        # None of the student's code has run yet.
        raise TeacherError(f"cannot run {sys.executable} in a student's box: it {self.ending()}")

    def ending(self) -> str:
        """Says why the host closed its socket."""
        self.job.wait(1)
        if self.job.limit:
            return f"was ended at its {self.job.limit} limit"
        return "ended in the middle of the check"

    def encode_object(self, value: Any) -> list[Any]:
        if issubclass(type(value), Proxy):
            return ["object", value._mapbox_number]
        if type(value) is type and value in self.mirror_numbers:
            return ["object", self.mirror_numbers[value]]
        for plain in (tuple, str, int, float, list, dict, set):
            if isinstance(value, plain):
                return self.encode(plain(value))  # type: ignore[no-any-return]
        self.lent[id(value)] = value
        return ["function" if callable(value) else "opaque", id(value)]

    def decode_object(self, tag: str, parts: list[Any]) -> Any:
        number = parts[0]
        if tag == "lent":
            return self.lent[number]
        if tag == "exception":
            if number not in self.proxies:
                self.proxies[number] = self.mirror(parts[1], list(map(self.decode, parts[2])))
                self.mirror_numbers[self.proxies[number]] = number
            return self.proxies[number]
        _, name, builtin, methods, key = parts
        if number not in self.proxies:
            self.proxies[number] = proxy_class(name, builtin, methods)()
        object.__setattr__(self.proxies[number], "_mapbox_number", number)
        object.__setattr__(self.proxies[number], "_mapbox_hash", self.decode(key))
        return self.proxies[number]

    def is_exception(self, kind: Any) -> bool:
        """Is it a built-in exception class, or a mirror? The checks' own must not be forged."""
        return type(kind) is type and issubclass(kind, BaseException) and (
            kind in self.mirror_numbers or CLASSES.get(kind.__name__) is kind)

    def mirror(self, name: str, bases: list[Any]) -> type:
        if not bases or not all(map(self.is_exception, bases)):
            raise TypeError("not an exception")
        if not any(issubclass(base, Mirrored) for base in bases):
            bases.insert(0, Mirrored)
        return type(name, tuple(bases), {})

    def exchange(self, *body: Any) -> tuple[str, list[Any]]:
        """Send one message and return the next. What the host gets wrong fails the check."""
        try:
            self.send(*body)
            self.decoding = True
            printed, verb, *args = self.receive()
            if sys.stdout is not UNREDIRECTED[2]:
                sys.stdout.write(printed)
            if verb == "raise":
                return verb, [self.exception(*args)]
            if verb == "return":
                return verb, [args[0]]
            if verb not in ("call", "attribute", "input", "readline"):
                raise ValueError("no such request")
            return verb, [self.lent[args[0]], *args[1:]] if verb in ("call", "attribute") else args
        except (EOFError, OSError):
            raise Failure(f"the program {self.ending()}") from None
        except Exception as error:
            raise Failure(f"the program's answer cannot be read: {error}") from None
        finally:
            self.decoding = False

    def exception(self, kind: Any, args: Any, text: str, frames: Any, original: Any) -> Any:
        if not self.is_exception(kind):
            raise TypeError("not an exception")
        if kind is ModuleNotFoundError:
            require_library(text)
        error = build_exception(kind, args)
        vars(error).update(_mapbox_text=text, _mapbox_original=original)
        return blame_student(error, text, tuple(frames))

    def ask(self, *request: Any) -> Any:
        """Have the host do one of its operations, and answer its requests meanwhile."""
        while True:
            verb, args = self.exchange(*request)
            if verb == "return":
                return args[0]
            if verb == "raise":
                raise args[0]
            try:
                request = "return", answer(verb, *args)
            except (Failure, TeacherError):
                self.job.kill()  # so the student cannot catch it
                raise
            except BaseException as error:
                request = "raise", nearest_builtin(error), tuple(map(str, error.args))


def answer(verb: str, *args: Any) -> Any:
    if verb == "call":
        return args[0](*args[1], **args[2])
    if verb == "attribute":
        raise TeacherError(f"the checks gave the student's code a {type(args[0]).__name__}; "
                           "it can use only plain data, functions and its own objects")
    if verb == "readline":
        return "" if sys.stdin is UNREDIRECTED[1] else sys.stdin.readline()
    if builtins.input is UNREDIRECTED[0] and sys.stdin is UNREDIRECTED[1]:
        raise EOFError("EOF when reading a line")
    return input(*args)


@functools.cache
def host() -> Host:
    """Return the one host of this check, so that its modules can share objects."""
    return Host()

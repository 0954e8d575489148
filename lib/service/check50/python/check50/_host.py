"""Imports a student's modules, in a student's box, and acts on them for _proxy.

That box need not show this package, so it is sent the source of this file and of _wire."""

from __future__ import annotations

import builtins
import copy
import importlib
import importlib.machinery
import importlib.util
import io
import itertools
import os
import socket
import sys
import traceback
import types
from collections.abc import Callable
from typing import Any

from ._wire import SPECIAL_METHODS, Peer, build_exception

PRINTED_LIMIT = 1 << 20
REFLECTIONS = {"__eq__": "__eq__", "__ne__": "__ne__", "__lt__": "__gt__", "__gt__": "__lt__",
               "__le__": "__ge__", "__ge__": "__le__"}


def import_file(path: str) -> types.ModuleType:
    """Run the file afresh, as a module that finds its neighbours."""
    folder, file = os.path.split(path)
    name = os.path.splitext(file)[0]
    if folder not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def import_name(name: str, folder: str) -> types.ModuleType:
    if folder not in sys.path:
        sys.path.insert(0, folder)
    importlib.invalidate_caches()
    return importlib.import_module(name)


def call_special(target: Any, name: str, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    result = getattr(type(target), name)(target, *args, **keywords)
    # A dict can compare itself with a Counter, but not with a proxy for one.
    if result is NotImplemented and name in REFLECTIONS:
        return getattr(type(args[0]), REFLECTIONS[name])(args[0], target)
    return result


OPERATIONS: dict[str, Any] = {
    operation.__name__: operation
    for operation in (import_file, import_name, call_special, getattr, setattr, delattr,
                      copy.copy, copy.deepcopy)
}


def hash_key(value: Any) -> Any:
    """Return plain data to hash in place of `value`, or None if it has no hash.

    Strings hash differently in each process, so a named tuple must go by the plain tuple.
    """
    try:
        number = hash(value)
    except Exception:
        return None
    if isinstance(value, str):
        return str.__str__(value)
    return tuple(value) if isinstance(value, tuple) else number


def own_frames(error: BaseException) -> list[str]:
    """Return the last places in the student's files that the exception passed."""
    home = os.getcwd() + os.sep
    return [f"{frame.filename.removeprefix(home)}, line {frame.lineno}, in {frame.name}"
            for frame in traceback.extract_tb(error.__traceback__)
            if frame.filename.startswith(home)][-5:]


class Printed(io.TextIOWrapper):
    """Standard output, kept for checks that have redirected theirs."""

    def __init__(self) -> None:
        self.kept = io.BytesIO()
        super().__init__(self.kept, "utf-8", "replace", write_through=True)

    def write(self, text: str) -> int:
        return super().write(text) if self.kept.tell() < PRINTED_LIMIT else len(text)

    def take(self) -> str:
        if self.closed:
            return ""
        text = self.kept.getvalue().decode(errors="replace")
        self.kept.seek(0)
        self.kept.truncate()
        return text


class Typed(io.TextIOBase):
    """Standard input, read from checks that have replaced theirs."""

    def __init__(self, host: Host) -> None:
        self.host = host

    def readline(self, size: int | None = -1, /) -> Any:
        return self.host.ask("readline")

    def read(self, size: int | None = -1, /) -> str:
        return "".join(iter(self.readline, ""))


class Host(Peer):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection, itertools.count(-1, -1))
        self.objects: dict[int, Any] = {}  # those that the checks hold a proxy for, by id()
        self.borrowed: dict[int, Any] = {}  # what stands for each object of the checks'
        self.lender_number: dict[int, int] = {}  # by id() of the former
        self.printed = Printed()

    def unused(self) -> list[int]:
        return []  # the checks decide

    def encode_object(self, value: Any) -> list[Any]:
        if id(value) in self.lender_number:
            return ["lent", self.lender_number[id(value)]]
        self.objects[id(value)] = value
        if isinstance(value, type) and issubclass(value, BaseException):
            bases = [self.encode(b) for b in value.__bases__ if issubclass(b, BaseException)]
            return ["exception", id(value), value.__name__, bases]
        kind = type(value)
        builtin = next(base for base in kind.__mro__ if base.__module__ == "builtins")
        members = {name: m for base in reversed(kind.__mro__) for name, m in vars(base).items()}
        methods = sum(1 << i for i, name in enumerate(SPECIAL_METHODS) if members.get(name))
        return ["object", id(value), kind.__name__, builtin.__name__, methods,
                self.encode(hash_key(value))]

    def decode_object(self, tag: str, parts: list[Any]) -> Any:
        number = parts[0]
        if tag == "object":
            return self.objects[number]
        if number not in self.borrowed:
            stand_in = self.function if tag == "function" else self.opaque
            self.borrowed[number] = stand_in(number)
            self.lender_number[id(self.borrowed[number])] = number
        return self.borrowed[number]

    def function(self, number: int) -> Callable[..., Any]:
        return lambda *args, **keywords: self.ask("call", number, args, keywords)

    def opaque(self, number: int) -> object:
        def attribute(_: object, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            return self.ask("attribute", number)

        return type("Opaque", (), {"__getattr__": attribute})()

    def ask(self, *request: Any) -> Any:
        self.send(self.printed.take(), *request)
        return self.serve()

    def serve(self) -> Any:
        """Do what the checks ask, until they answer a request of ours."""
        while True:
            verb, *args = self.receive()
            if verb == "return":
                return args[0]
            if verb == "raise":
                raise build_exception(*args)
            reply: tuple[Any, ...]
            try:
                reply = "return", OPERATIONS[verb](*args)
            except BaseException as error:
                reply = "raise", type(error), error.args, str(error), own_frames(error), error
            self.send(self.printed.take(), *reply)


def main(connection: socket.socket) -> None:
    host = Host(connection)
    vars(sys).update(stdin=Typed(host), stdout=host.printed)
    vars(builtins)["input"] = lambda *prompt: host.ask("input", *map(str, prompt))
    connection.sendall(b"ready\n")
    host.serve()

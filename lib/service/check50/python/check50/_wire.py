"""The messages between the checks and the process that holds a student's imported modules.

Both ends run this file. A message is one line of JSON, and the ends take turns.

Numbers, strings and the other types in VALUES are copied. So are lists, dicts and sets, but they
keep their identity: each message also carries those that its sender has changed, so a function
that sorts its argument sorts the caller's list. Any other object stays where it is, and each end
decides what stands for it.
"""

import builtins
import datetime
import decimal
import fractions
import io
import json
import operator
import pathlib
import socket
import sys
from collections.abc import Callable, Iterator
from typing import Any

MESSAGE_BYTES = 32 << 20

# For each type that is copied: how to take a value apart, and how to build one from the parts.
VALUES: dict[type, tuple[Callable[[Any], Any], Callable[..., Any]]] = {
    int: (lambda n: [hex(n)], lambda digits: int(digits, 16)),
    tuple: (list, lambda *items: items),
    frozenset: (list, lambda *items: frozenset(items)),
    bytes: (lambda b: [b.decode("latin-1")], lambda text: text.encode("latin-1")),
    complex: (lambda z: [z.real, z.imag], complex),
    range: (lambda r: [r.start, r.stop, r.step], range),
    slice: (lambda s: [s.start, s.stop, s.step], slice),
    type(NotImplemented): (lambda _: [], lambda: NotImplemented),
    type(...): (lambda _: [], lambda: ...),
    decimal.Decimal: (lambda d: [str(d)], decimal.Decimal),
    fractions.Fraction: (lambda f: [f.numerator, f.denominator], fractions.Fraction),
    datetime.date: (lambda d: [d.isoformat()], datetime.date.fromisoformat),
    datetime.time: (lambda t: [t.isoformat()], datetime.time.fromisoformat),
    datetime.datetime: (lambda t: [t.isoformat()], datetime.datetime.fromisoformat),
    datetime.timedelta: (lambda t: [t.days, t.seconds, t.microseconds], datetime.timedelta),
    pathlib.PosixPath: (lambda p: [str(p)], pathlib.PosixPath),
    io.BytesIO: (lambda file: [file.getvalue()], io.BytesIO),
}
BUILDERS = {kind.__name__: build for kind, (_, build) in VALUES.items()}
CONTAINERS = {kind.__name__: kind for kind in (list, dict, set, bytearray)}

# The classes that are the same at both ends.
CLASSES: dict[str, type] = {
    kind.__name__: kind
    for kind in (bool, int, float, complex, str, bytes, tuple, frozenset, *CONTAINERS.values())
} | {
    kind.__name__: kind
    for kind in vars(builtins).values()
    if isinstance(kind, type) and issubclass(kind, BaseException)
}

# The special methods that a proxy forwards, if its object has them. A set of them is sent as bits.
SPECIAL_METHODS = tuple(
    f"__{name}__"
    for name in (
        *"""call repr str format bytes dir bool int float complex index round trunc floor ceil
        eq ne lt le gt ge neg pos abs invert len iter next reversed contains getitem setitem
        delitem enter exit instancecheck subclasscheck fspath""".split(),
        *(
            side + name
            for name in """add sub mul matmul truediv floordiv mod divmod pow lshift rshift
            and or xor""".split()
            for side in ("", "r", "i")
        ),
    )
)


def items_of(container: Any) -> list[Any]:
    """Return what a container holds. A dict's keys come first, then its values."""
    return [*container, *container.values()] if type(container) is dict else list(container)


def refill(container: Any, items: list[Any]) -> None:
    """Undo items_of."""
    if type(container) in (list, bytearray):
        container[:] = items
        return
    half = len(items) // 2
    fresh = dict(zip(items[:half], items[half:])) if type(container) is dict else set(items)
    container.clear()
    container.update(fresh)


def nearest_builtin(error: BaseException) -> type:
    return next(kind for kind in type(error).__mro__ if CLASSES.get(kind.__name__) is kind)


def build_exception(kind: Any, args: tuple[Any, ...]) -> BaseException:
    if not issubclass(kind, BaseException):
        raise TypeError("not an exception")
    error: BaseException
    try:
        error = kind(*args)
    except (TypeError, ValueError):  # a subclass need not keep the arguments of its base
        error = kind.__new__(kind)
        error.args = args
    return error


class Peer:
    """One end of the connection. The two ends number their containers with opposite signs."""

    def __init__(self, connection: socket.socket, numbers: Iterator[int]) -> None:
        self.connection = connection
        self.lines = connection.makefile("rb")
        self.numbers = numbers
        self.containers: dict[int, Any] = {}
        self.number_of: dict[int, int] = {}  # by id() of the container
        self.agreed: dict[int, list[Any]] = {}  # the items that the other end has for each
        self.unsent: list[int] = []

    def encode_object(self, value: Any) -> list[Any]:
        """Return what stands for an object that is not copied."""
        raise NotImplementedError

    def decode_object(self, tag: str, parts: list[Any]) -> Any:
        raise NotImplementedError

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if value is None or kind in (bool, float, str) or kind is int and value.bit_length() < 64:
            return value
        if kind in VALUES:
            return [kind.__name__, *map(self.encode, VALUES[kind][0](value))]
        if kind in CONTAINERS.values():
            if id(value) not in self.number_of:
                self.unsent.append(self.share(next(self.numbers), value))
            return [kind.__name__, self.number_of[id(value)]]
        if kind is type and CLASSES.get(value.__name__) is value:
            return ["class", value.__name__]
        return self.encode_object(value)

    def decode(self, data: Any) -> Any:
        if not isinstance(data, list):
            return data
        tag, *parts = data
        if tag in BUILDERS:
            return BUILDERS[tag](*map(self.decode, parts))
        if tag in CONTAINERS:
            if parts[0] not in self.containers:
                self.share(parts[0], CONTAINERS[tag]())
            return self.containers[parts[0]]
        if tag == "class":
            return CLASSES[parts[0]]
        return self.decode_object(tag, parts)

    def share(self, number: int, container: Any) -> int:
        self.containers[number] = container
        self.number_of[id(container)] = number
        self.agreed[number] = []
        return number

    def forget(self, number: int) -> None:
        del self.number_of[id(self.containers.pop(number))], self.agreed[number]

    def changes(self) -> list[Any]:
        """Return the number and the items of each container that the other end has wrong."""
        changed = []
        self.unsent = list(self.containers)
        while self.unsent:
            number = self.unsent.pop()
            items, agreed = items_of(self.containers[number]), self.agreed[number]
            if len(items) != len(agreed) or not all(map(operator.is_, items, agreed)):
                self.agreed[number] = items
                changed.append([number, [self.encode(item) for item in items]])
        return changed

    def unused(self) -> list[int]:
        """Return the containers that only the table holds, which need no more comparing."""
        table_and_argument = 2
        return [number for number in self.containers
                if sys.getrefcount(self.containers[number]) <= table_and_argument]

    def send(self, *body: Any) -> None:
        message = [self.encode(body), self.changes(), self.unused()]
        self.connection.sendall(json.dumps(message, separators=(",", ":")).encode() + b"\n")
        for number in message[2]:
            self.forget(number)

    def receive(self) -> tuple[Any, ...]:
        line = self.lines.readline(MESSAGE_BYTES)
        if len(line) == MESSAGE_BYTES:
            raise OverflowError(f"it exceeds the limit of {MESSAGE_BYTES >> 20} MiB")
        if not line.endswith(b"\n"):
            raise EOFError
        encoded, changes, unused = json.loads(line)
        body = tuple(self.decode(encoded))
        for number, items in [(n, [self.decode(item) for item in items]) for n, items in changes]:
            refill(self.containers[number], items)
            self.agreed[number] = items_of(self.containers[number])
        for number in unused:
            self.forget(number)
        return body

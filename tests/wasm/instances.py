"""Compiled modules, each in a driver of its own, linked to one another and to `spectest`."""

import struct
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote_to_bytes


class Trap(Exception):
    pass


class Unlinkable(Exception):
    pass


class Shared(Exception):
    """It would share a memory, a table or a variable with another module."""


@dataclass
class Export:
    type: str  # as in lib/bytecode/wasm/host/loader.h
    use: Callable[[list[int]], list[int]]
    owner: "Instance | None" = None


def constant(*slots: int) -> Callable[[list[int]], list[int]]:
    return lambda _: list(slots)


SPECTEST = {
    b"global_i32": Export("constant i", constant(666)),
    b"global_i64": Export("constant l", constant(666)),
    b"global_f32": Export("constant f", constant(*struct.unpack("I", struct.pack("f", 666.6)))),
    b"global_f64": Export("constant d", constant(*struct.unpack("Q", struct.pack("d", 666.6)))),
    b"table": Export("funcref 10 20", constant(10, 20)),
    b"memory": Export("memory 1 2", constant(1, 2)),
} | {f"print{name}".encode(): Export(f"function {params}:", constant())
     for name, params in {"": "", "_i32": "i", "_i64": "l", "_f32": "f", "_f64": "d",
                          "_i32_f32": "if", "_f64_f64": "dd"}.items()}


def satisfies(offered: str, needed: str) -> bool:
    (kind, *have), (wanted_kind, *want) = offered.split(), needed.split()
    if kind != wanted_kind or len(want) < 2:
        return offered == needed
    (least, most), (wanted_least, wanted_most) = map(int, have), map(int, want)
    return least >= wanted_least and (wanted_most < 0 or 0 <= most <= wanted_most)


class Instance:
    def __init__(self, command: list[str | Path]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True)
        self.shared = False
        self.needs: list[tuple[str, bytes, bytes]] = []
        self.imports: list[Export] = []
        self.exports: dict[bytes, Export] = {}
        while (line := self.read()) != "ready":
            way, kind, module, name = line.split("\t")
            if way == "needs":
                self.needs.append((kind, unquote_to_bytes(module), unquote_to_bytes(name)))
            else:
                self.exports[unquote_to_bytes(name)] = self.export(len(self.exports), kind)

    def export(self, number: int, kind: str) -> Export:
        count = len(kind.partition(":")[2]) if kind.startswith("function") else 1
        return Export(kind, lambda slots: self.call(number, slots + [0] * count)[:count], self)

    def link(self, registry: dict[bytes, dict[bytes, Export]]) -> None:
        offers = [registry.get(module, {}).get(name) for _, module, name in self.needs]
        for offer, (kind, module, name) in zip(offers, self.needs):
            if offer is None or offer.type.split()[0] != kind.split()[0]:
                raise Unlinkable(f"{module!r} has no such {name!r}")
            # A size may have grown, and a reference means nothing in another instance.
            if offer.owner is not None and (offer.owner.shared or "r" in kind.partition(" ")[2]
                                            or not kind.startswith(("function", "constant"))):
                offer.owner.shared = self.shared = True
            elif not satisfies(offer.type, kind):
                raise Unlinkable(f"{name!r} is {offer.type}, not {kind}")
            self.imports.append(offer)
        if self.shared:
            raise Shared

    def read(self) -> str:
        line = self.process.stdout.readline()
        if not line:
            raise RuntimeError(f"the driver has ended, with status {self.process.wait()}")
        return line.rstrip("\n")

    def call(self, number: int, slots: list[int]) -> list[int]:
        if self.shared:
            raise Shared
        inner = None
        while True:
            print(number, *slots, file=self.process.stdin, flush=True)
            word, _, rest = self.read().partition(" ")
            if word == "trap":
                raise inner or Trap(rest)
            values = [int(value) for value in rest.split()]
            if word == "ok":
                return values
            try:
                number, slots = 0, self.imports[values[0]].use(values[1:])
            except (Trap, Shared) as cause:
                number, slots, inner = 1, [], cause

    def close(self) -> None:
        self.process.communicate()

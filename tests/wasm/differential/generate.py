"""Valid WebAssembly modules from a seed, in the text format.

Every export takes nothing and returns an i64, and every call ends, as loops and calls spend the
global $gas. The specification leaves the bits of a NaN open, so one is made canonical wherever they
could be seen. All else that a module does is fixed.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .instructions import (COMPARISONS, EDGES, FLOAT_EDGES, FLOATS, LOADS, NUMBERS, OPERATORS,
                           STORES, TYPES)

Types = Sequence[str]
TABLE_SIZE = 16

PRELUDE = f"""
(import "wasi_snapshot_preview1" "sched_yield" (func $host (result i32)))
(memory 1 3)
(table $funcref {TABLE_SIZE} 40 funcref) (table $externref {TABLE_SIZE} 40 externref)
(global $gas (mut i32) (i32.const 0)) (global $hash (mut i64) (i64.const 0))
(global $i32 (mut i32) (i32.const 7)) (global $i64 (mut i64) (i64.const -9))
(global $f32 (mut f32) (f32.const 1.5)) (global $f64 (mut f64) (f64.const -2.25))
(global $funcref (mut funcref) (ref.null func))
(global $externref (mut externref) (ref.null extern))
(func $state (result i64) (local $at i32) (local $sum i64)
  global.get $hash local.set $sum
  loop
    local.get $sum i64.const 31 i64.mul local.get $at i64.load i64.add local.set $sum
    local.get $at i32.const 8 i32.add local.tee $at i32.const 1536 i32.lt_u br_if 0
  end
  local.get $sum global.get $i64 i64.xor global.get $i32 i64.extend_i32_u i64.add)
(func $_start)"""


@dataclass
class Signature:
    params: Types
    results: Types

    def __str__(self) -> str:
        return f"(param {' '.join(self.params)}) (result {' '.join(self.results)})"


class Body:
    """The code of one function, which may call those in `callees`."""

    def __init__(self, chance: random.Random, own: Signature, callees: list[Signature],
                 size: int) -> None:
        self.chance, self.own, self.callees, self.left = chance, own, callees, size
        self.risk = chance.choice([0, 0, 0, 0.01, 0.1])  # of leaving out a guard against a trap
        self.locals = [*own.params, *TYPES, *self.types(chance.choice([0, 4, 12, 40, 150]))]
        # What a branch to each label carries, innermost last; None for a loop that has no guard.
        self.labels: list[Types | None] = [own.results]
        self.code: list[str] = []

    def emit(self, *words: object) -> None:
        self.code.append(" ".join(map(str, words)))

    def types(self, count: int) -> list[str]:
        return some_types(self.chance, count)

    def few_types(self) -> list[str]:
        return self.types(self.chance.choice([0, 0, 0, 1, 1, 2, 5, 14]))

    def risks(self) -> bool:
        return self.chance.random() < self.risk

    def local(self, kind: str) -> int:
        numbers = [n for n, other in enumerate(self.locals) if other == kind]
        return self.chance.choice(numbers[:self.chance.choice([2, 6, len(numbers)])])

    def constant(self, kind: str) -> None:
        pick, usual = self.chance.choice, self.chance.random() < 0.5
        if kind == "funcref" and usual and self.callees:
            self.emit(f"ref.func $f{self.chance.randrange(len(self.callees))}")
        elif kind not in NUMBERS:
            self.emit("ref.null", kind.removesuffix("ref"))
        elif kind in FLOATS:
            self.emit(f"{kind}.const", pick(FLOAT_EDGES) if usual else
                      self.chance.uniform(-9, 9) * 10**self.chance.randrange(-3, 20))
        else:
            self.emit(f"{kind}.const", pick(EDGES[kind]) if usual else
                      self.chance.getrandbits(pick([5, 16, int(kind[1:])])))

    def settle_nan(self, kind: str) -> None:
        if kind in FLOATS:
            self.emit(f"local.tee ${kind} {kind}.const nan local.get ${kind} local.get ${kind}",
                      f"{kind}.eq select")

    def observe(self, kind: str) -> None:
        """Takes a value off the stack, and into the hash."""
        self.settle_nan(kind)
        self.emit({"i32": "i64.extend_i32_u", "i64": "", "f64": "i64.reinterpret_f64",
                   "f32": "i32.reinterpret_f32 i64.extend_i32_u"}.get(
                       kind, "ref.is_null i64.extend_i32_u"),
                  "global.get $hash i64.const 1099511628211 i64.mul i64.add global.set $hash")

    def consume(self, kinds: Types) -> None:
        for kind in reversed(kinds):
            way = self.chance.randrange(10)
            if way < 3:
                self.observe(kind)
            else:
                self.emit("drop" if way == 3 else f"global.set ${kind}" if way == 4 else
                          f"local.set {self.local(kind)}")

    def values(self, kinds: Types, depth: int) -> None:
        for kind in kinds:
            self.value(kind, depth - 1 - len(kinds) // 4)

    def below(self, bound: int, depth: int) -> None:
        """An i32 that is mostly less than `bound`, a power of two."""
        if self.chance.random() < 0.3:
            self.emit("i32.const", self.chance.randrange(bound))
            return
        self.value("i32", depth - 1)
        if not self.risks():
            self.emit("i32.const", bound - 1, "i32.and")

    def condition(self, depth: int) -> None:
        if self.chance.random() < 0.3:
            self.value("i32", depth - 1)
            return
        name, operands = self.chance.choice(COMPARISONS)
        self.values(operands, depth)
        self.emit(name, "i32.eqz" * (self.chance.random() < 0.2))

    def address(self, depth: int) -> str:
        """Pushes an address, and returns the offset to go with it."""
        if self.chance.random() < 0.2:  # the sum wraps, as an offset would not
            self.below(1024, depth)
            self.emit("i32.const -2048 i32.or i32.const 2048 i32.add")
        else:
            self.below(1024, depth)
        far = [65536 - 1024, 65529, 2**31 - 1, 2**31, 2**32 - 1]
        return f"offset={self.chance.choice(far if self.risks() else [0, 0, 1, 8, 127, 128, 500])}"

    def operator(self, kind: str, depth: int) -> None:
        name, operands = self.chance.choice(OPERATORS[kind])
        self.values(operands, depth)
        last = operands[-1]
        if "reinterpret" in name or "copysign" in name:
            self.settle_nan(last)
        elif name[4:8] in ("div_", "rem_") and not self.risks():
            self.emit(f"{last}.const 1 {last}.or {last}.const -3 {last}.and")
        elif name[4:11] == "trunc_f" and not self.risks():
            self.emit(f"i32.trunc_sat_{last}_u i32.const 2 i32.shr_u {last}.convert_i32_s")
        self.emit(name)

    def leaf(self, kind: str) -> None:
        way = self.chance.randrange(10)
        if way < 3:
            self.constant(kind)
        else:
            self.emit(f"global.get ${kind}" if way == 3 else f"local.get {self.local(kind)}")

    def value(self, kind: str, depth: int) -> None:
        self.left -= 1
        way = self.chance.randrange(24)
        if depth <= 0 or self.left <= 0 or way < 3:
            self.leaf(kind)
        elif way < 5:
            self.value(kind, depth - 1)
            self.emit("local.tee", self.local(kind))
        elif way < 7:
            self.values([kind, kind], depth)
            self.condition(depth)
            self.emit("select", f"(result {kind})" * (kind not in NUMBERS or way == 5))
        elif way == 7:  # the value waits on the stack while its sources may change
            self.value(kind, depth - 1)
            self.statement(depth - 1)
        elif way == 8:
            more = self.few_types()
            self.block([kind, *more], depth)
            self.consume(more)
        elif way == 9:
            self.call(depth, kind)
        elif kind not in NUMBERS:
            self.below(TABLE_SIZE, depth)
            self.emit(f"table.get ${kind}")
        elif way < 13:
            self.emit(f"{kind}.{self.chance.choice(LOADS[kind])}", self.address(depth))
        elif way == 13 and kind == "i32":
            self.emit(self.chance.choice([
                "memory.size", "table.size $funcref", "call $host", "i32.const 1 memory.grow",
                "global.get $funcref ref.is_null", "i32.const -1 memory.grow",
                "ref.null extern i32.const 9 table.grow $externref"]))
        else:
            self.operator(kind, depth)

    def call(self, depth: int, wanted: str | None = None) -> None:
        """Leaves one value of that type, or none."""
        results: Types = []
        if self.callees:
            number, way = self.chance.randrange(len(self.callees)), self.chance.randrange(3)
            callee = self.callees[number]
            self.values(callee.params, depth)
            if self.risks():
                self.below(2 * TABLE_SIZE, depth)
                self.emit("call_indirect $funcref", callee)
            else:
                self.emit(f"call $f{number}" if way else
                          f"i32.const {number} call_indirect $all {callee}")
            results = callee.results
        keeps = list(results[:1]) == [wanted]
        self.consume(results[keeps:])
        if wanted is not None and not keeps:
            self.leaf(wanted)

    def spend_gas(self) -> None:
        """Pushes whether any is left."""
        self.emit("global.get $gas i32.const 1 i32.sub global.set $gas",
                  "global.get $gas i32.const 0 i32.gt_s")

    def arm(self, signature: Signature, depth: int) -> None:
        """From the block's parameters to its results."""
        passes = signature.params == signature.results and self.chance.random() < 0.5
        self.consume([] if passes else signature.params)
        for _ in range(self.chance.randrange(4)):
            self.statement(depth - 1)
        if self.chance.random() < 0.15:
            self.leave(depth - 1)
        if not passes:
            self.values(signature.results, depth)

    def block(self, results: Types, depth: int) -> None:
        way = self.chance.choice(["block", "if", "if", "loop", "guarded loop"])
        signature = Signature(self.chance.choice([[], [], results, self.few_types()]), results)
        self.values(signature.params, depth)
        if way == "if":
            self.condition(depth)
        self.emit(way.split()[-1], signature)
        self.labels.append({"loop": None, "guarded loop": signature.params}.get(way, results))
        if way == "guarded loop":
            self.return_without_gas()
        self.arm(signature, depth)
        if way == "if" and (signature.params != results or self.chance.random() < 0.5):
            self.emit("else")
            self.arm(signature, depth)
        if way == "loop":
            self.values(signature.params, depth)
            self.condition(depth)
            self.spend_gas()
            self.emit("i32.and br_if 0")
            self.consume(signature.params)
        self.labels.pop()
        self.emit("end")

    def return_without_gas(self) -> None:
        self.spend_gas()
        self.emit("i32.eqz if")
        self.values(self.own.results, 0)
        self.emit("return end")

    def target(self) -> tuple[int, Types]:
        """A label, mostly a near one, and what a branch to it carries."""
        found = [(n, kinds) for n, kinds in enumerate(reversed(self.labels)) if kinds is not None]
        return self.chance.choice(found[:self.chance.choice([1, 3, len(found)])])

    def leave(self, depth: int) -> None:
        """What follows this is valid, but never runs."""
        label, kinds = self.target()
        self.values([*self.few_types()[:2], *kinds], depth)
        way = self.chance.randrange(3)
        if self.risks():
            self.emit("unreachable")
        elif way == 0:
            self.emit("return" if label == len(self.labels) - 1 else f"br {label}")
        else:
            alike = [n for n, other in enumerate(reversed(self.labels)) if other == kinds]
            self.below(self.chance.choice([4, 16, 2**31]), depth)
            self.emit("br_table", *self.chance.choices(alike, k=self.chance.choice([1, 2, 5, 20])))

    def branch_if(self, depth: int) -> None:
        label, kinds = self.target()
        self.values(kinds, depth)
        self.condition(depth)
        self.emit("br_if", label)
        self.consume(kinds)

    def switch(self, depth: int) -> None:
        """As a C compiler makes one: deeply nested blocks, with a case after the end of each."""
        cases = self.chance.choice([2, 5, 33])
        self.emit("block " * cases)
        self.labels += [[]] * cases
        self.below(self.chance.choice([4, 64]), depth)
        self.emit("br_table", *self.chance.choices(range(cases), k=cases + 2))
        for _ in range(cases):
            self.labels.pop()
            self.emit("end")
            self.statement(min(depth - 1, 2))

    def store(self, depth: int) -> None:
        kind = self.chance.choice(NUMBERS)
        offset = self.address(depth)
        self.value(kind, depth - 1)
        self.settle_nan(kind)
        self.emit(f"{kind}.{self.chance.choice(STORES[kind])}", offset)

    def bulk(self, depth: int) -> None:
        table = self.chance.choice(["funcref", "externref"])
        name, *operands = self.chance.choice([
            ("memory.fill", 1024, 512, 64), ("memory.copy", 1024, 1024, 256),
            ("memory.init $bytes", 1024, 32, 32), (f"table.set ${table}", TABLE_SIZE, table),
            (f"table.fill ${table}", 8, table, 8), ("table.init $funcref $some", 8, 4, 4),
            ("table.copy $funcref $funcref", 8, 8, 8), ("nop",),
            ("data.drop $spare_bytes",), ("elem.drop $spare",),
            ("memory.init $spare_bytes", 8, 1, 1 + self.risks()),
            ("table.init $funcref $spare", 8, 1, 1 + self.risks())])
        for operand in operands:
            if isinstance(operand, str):
                self.value(operand, depth - 1)
            else:
                self.below(operand, depth)
        self.emit(name)

    def assign(self, depth: int) -> None:
        kinds = self.types(self.chance.choice([1, 1, 1, 1, 2, 20]))
        self.values(kinds, depth)
        self.consume(kinds)

    def statement(self, depth: int) -> None:
        self.left -= 1
        ways: list[Callable[[int], None]] = [self.assign, self.assign, self.store]
        if depth > 0 and self.left > 0:
            ways += [self.call, self.bulk, self.branch_if, self.switch,
                     *[lambda depth: self.block([], depth + 1)] * 3]
        self.chance.choice(ways)(depth)

    def function(self, name: str) -> str:
        if self.chance.random() < 0.8 or self.callees:
            self.return_without_gas()
        while self.left > 0:
            self.statement(self.chance.choice([2, 3, 4, 7]))
        for number in self.chance.sample(range(len(self.locals)), min(len(self.locals), 12)):
            self.emit("local.get", number)
            self.observe(self.locals[number])
        self.values(self.own.results, 0)
        return self.text(name)

    def caller(self, name: str) -> str:
        """Calls the last of its callees, and returns the hash."""
        self.left, callee = 0, self.callees[-1]
        self.emit("i32.const 300 global.set $gas")
        for kind in callee.params:
            self.constant(kind)
        self.emit(f"call $f{len(self.callees) - 1}")
        for kind in reversed(callee.results):
            self.observe(kind)
        self.emit("global.get $hash")
        return self.text(name)

    def recursion(self, name: str) -> str:
        """Counts in $i64 how deep it gets, until the stack is exhausted."""
        waiting, self.left, self.risk = self.few_types(), 0, 0
        self.emit("global.get $i64 i64.const 1 i64.add global.set $i64")
        self.values([*waiting, *self.own.params], 0)
        self.emit("call", name)
        self.consume([*waiting, *self.own.results])
        self.values(self.own.results, 0)
        return self.text(name)

    def text(self, name: str) -> str:
        declared = " ".join(self.locals[len(self.own.params):])
        return "\n".join([f"(func {name} {self.own} (local {declared})",
                          "(local $f32 f32) (local $f64 f64)", *self.code, ")"])


def some_types(chance: random.Random, count: int) -> list[str]:
    return chance.choices(TYPES, [10, 6, 3, 4, 1, 1], k=count)


def generate(seed: int, functions: int, recursions: int = 0, size: int = 150) -> str:
    """Each function has about `size` expressions. After each export "Ncall", and each "Ndeep" that
    exhausts the stack, comes an "Nhash" that sums up the memory and the globals. They come in that
    order also when sorted by length and name, as mapbox has them."""
    chance = random.Random(seed)
    signatures: list[Signature] = []
    parts = [PRELUDE]
    for n in range(functions + recursions):
        own = Signature(some_types(chance, chance.choice([0, 1, 2, 3, 6, 10, 30])),
                        some_types(chance, chance.choice([0, 1, 1, 1, 2, 4, 20])))
        body = Body(chance, own, signatures[:n * (chance.random() < 0.8)],
                    chance.randrange(size // 10, 2 * size))
        parts.append(body.function(f"$f{n}") if n < functions else body.recursion(f"$f{n}"))
        signatures.append(own)
        parts.append(Body(chance, Signature([], ["i64"]), signatures, 0).caller(f"$call{n}"))
        parts.append(f'(export "{n:05}{"call" if n < functions else "deep"}" (func $call{n}))'
                     f'(export "{n:05}hash" (func $state))')
    every = " ".join(f"$f{n}" for n in range(len(signatures)))
    some = " ".join(f"$f{chance.randrange(functions)}" for _ in range(8))
    data = "".join(f"\\{byte:02x}" for byte in chance.randbytes(1024))
    return "\n".join([
        "(module", *parts, f"(table $all funcref (elem {every}))",
        f"(elem (table $funcref) (i32.const 2) func {some}) (elem $some func {some})",
        f'(elem $spare func {some}) (data (i32.const 0) "{data}") (data $bytes "{data[:192]}")',
        '(data $spare_bytes "spare") (export "_start" (func $_start)))'])

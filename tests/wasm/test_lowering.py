#!/usr/bin/python3
"""What generated modules seldom reach in the direct compiler: every way to divide by a constant,
functions too large for exact liveness, and the limits that keep compiling linear."""

import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


def signed(value, bits):
    return value - (value >> (bits - 1) << bits)


def divide(operator, a, b, bits):
    """The result's bits, or the trap."""
    if operator.endswith("_s"):
        a, b = signed(a, bits), signed(b, bits)
    if b == 0:
        return "integer divide by zero"
    quotient = abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1)
    if operator == "div_s" and quotient == 1 << (bits - 1):
        return "integer overflow"
    return (quotient if operator.startswith("div") else a - quotient * b) % (1 << bits)


def returns(name, argument, result):
    return f'(assert_return (invoke "{name}" (i32.const {argument})) (i32.const {result}))'


def total(count):
    """The sum of locals 1 to `count`."""
    return "i32.const 0 " + "".join(f"local.get {n} i32.add " for n in range(1, count + 1))


def numbered(count):
    return f"(local {'i32 ' * count})" + "".join(
        f"(local.set {n} (i32.const {n}))" for n in range(1, count + 1))


class Lowering(unittest.TestCase):
    def holds(self, *commands):
        with tempfile.NamedTemporaryFile("w", suffix=".wast") as script:
            print(*commands, sep="\n", file=script, flush=True)
            ran = subprocess.run([sys.executable, Path(__file__).with_name("run-spec"), "--metered",
                                  script.name], stdout=subprocess.PIPE, text=True, check=False)
        self.assertEqual(ran.returncode, 0, ran.stdout[:2000])

    def test_division_by_a_constant(self):
        chance = random.Random(1)
        for bits in 32, 64:
            kind, top = f"i{bits}", 1 << bits
            sizes = {*range(15), 641, 10**9, top // 3, top // 2 - 1, top // 2, top // 4 + 1,
                     1 << 31, *(chance.getrandbits(size) for size in range(5, bits, 3))}
            functions, assertions = [], []
            for b in sorted(sizes | {-size % top for size in sizes}):
                size = abs(signed(b, bits)) or 1
                # The largest multiples of the divisor are where a reciprocal errs first.
                edges = {0, size, top // 2, top // (b or 1) * b, top // 2 // size * size}
                dividends = {sign * (edge - less) % top
                             for edge in edges for less in (0, 1) for sign in (1, -1)}
                for operator in "div_s", "div_u", "rem_s", "rem_u":
                    functions.append(f'(func (export "{operator}{b}") (param {kind})'
                                     f" (result {kind}) local.get 0"
                                     f" {kind}.const {b} {kind}.{operator})")
                    for a in sorted(dividends):
                        call = f'(invoke "{operator}{b}" ({kind}.const {a}))'
                        result = divide(operator, a, b, bits)
                        assertions.append(f'(assert_trap {call} "{result}")'
                                          if isinstance(result, str) else
                                          f"(assert_return {call} ({kind}.const {result}))")
            self.holds("(module", *functions, ")", *assertions)

    def test_more_locals_than_are_tracked(self):
        count = 1500
        steps = "".join(f"(if (local.get 0) (then (local.set {n} (call $twice (local.get {n})))))"
                        for n in range(1, count + 1))
        self.holds("(module (func $twice (param i32) (result i32) local.get 0 i32.const 2 i32.mul)",
                   f'(func (export "f") (param i32) (result i32) {numbered(count)} {steps}',
                   f"{total(count)}))",
                   returns("f", 0, count * (count + 1) // 2), returns("f", 1, count * (count + 1)))

    def test_a_value_that_comes_round_many_loops(self):
        """Local 1 is read only at the outermost loop's start, to which each loop's start leads."""
        for depth in 3, 40:
            inner = "loop (br_if 1 (i32.eqz (local.get 2))) " * depth
            self.holds('(module (func (export "f") (param i32) (result i32) (local i32 i32 i32)',
                       "(local.set 1 (i32.const 5))",
                       "loop (local.set 3 (i32.add (local.get 3) (local.get 1)))",
                       "(drop (br_if 1 (local.get 3) (i32.eqz (local.get 0))))",
                       f"(local.set 2 (i32.const 1)) {inner}",
                       "(local.set 0 (i32.sub (local.get 0) (call $one)))",
                       f"(local.set 2 (i32.const 0)) br 0 {'end ' * depth} end unreachable)",
                       "(func $one (result i32) (local i32) i32.const 1))", returns("f", 3, 20))

    def test_many_ways_out_between_the_uses_of_locals_and_operands(self):
        count, exits = 20, 400
        ways = "".join(f"(if (i32.eq (local.get 0) (i32.const {n}))"
                       f" (then (return (call $same (i32.const {-n}))))) " for n in range(exits))
        self.holds("(module (func $same (param i32) (result i32) local.get 0)",
                   f'(func (export "f") (param i32) (result i32) {numbered(count)}',
                   f"{'local.get 0 ' * 5} {ways} {total(count)} {'i32.add ' * 5}))",
                   returns("f", 7, -7), returns("f", 399, -399), returns("f", 1000, 5210))

    def test_the_values_that_calls_move_are_limited(self):
        def module(calls):
            wide = f"(param {'i32 ' * 1000}) (result {'i32 ' * 1000})"
            return (f"(module (func $f {wide} unreachable)"
                    f" (func {'i32.const 0 ' * 1000} {'call $f ' * calls} unreachable))")
        self.holds(module(5), f'(assert_invalid {module(509)} "limit")')


if __name__ == "__main__":
    unittest.main()

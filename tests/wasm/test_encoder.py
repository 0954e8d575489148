#!/usr/bin/python3
"""The encoder against objdump: every form, with every register and with extreme operands."""

import itertools
import os
import re
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from forms import CONDITIONS, POINTERS, REGISTERS, Form, plain_form

ASSEMBLER = Path(os.environ["MAPBOX_TEST_TOOLS"], "wasm-assembler")
DIRECT, MEMORY, NARROW, ABSOLUTE, INSTANCE, FRAME, SUM = range(7)
RSP, R15, NONE = 4, 15, 16
FREE = [number for number in range(16) if number not in (RSP, R15)]
MOST = 2**31 - 1
DISPLACEMENTS = [0, 1, 127, 128, 255, 256, 65536, MOST]
IMMEDIATES = [0, 1, -1, 127, 128, -128, -129, 255, 32767, -32768, 0x12345678, MOST, -MOST - 1]
FRAME_MOST = 8 << 20
# The fields of struct mb_ir_instance, from the base.
GLOBALS = -8 << 18
SLOTS = GLOBALS - 8 * 1024
TABLES = SLOTS - 4096
CALL_HOST, TRAP = TABLES + 16 * 128, TABLES + 16 * 128 + 8
TYPES = TABLES - (4 << 19)
ENTRIES = TYPES - (8 << 19)
OTHERS = {"TRAP", "JUMP", "BRANCH", "SWITCH", "CALL", "CALL_REFERENCE", "CALL_HOST", "RETURN",
          "TABLE_GET", "ALIGN", "CONSTANT64", "LEA32", "LEA64"}
NOP = re.compile(r"nop\b.*|xchg ax,ax")


def unsigned(number, bits):
    return hex(number % (1 << bits))


def address(base, disp, index=NONE, scale=0):
    if base == index == NONE:
        return "ds:" + unsigned(disp, 64)
    parts = [REGISTERS[64][base]] if base != NONE else []
    parts += [f"{REGISTERS[64][index]}*{1 << scale}"] if index != NONE else []
    return "[" + "+".join(parts) + (f"{disp:+#x}" if disp or base in (5, 13, NONE) else "") + "]"


class Function:
    """IR, and the lines that each instruction should become. In these {L3} is the address of label
    3, {F3} that of function 3, and {next} that of the next instruction."""

    def __init__(self, frame=0):
        self.frame, self.code, self.wanted, self.labels = frame, [], [], []

    def add(self, form, *wanted, narrow=0, reg=0, mode=DIRECT, rm=0, index=0, scale=0, condition=0,
            disp=0, imm=0):
        self.code.append(f"{form} {narrow} {reg} {mode} {rm} {index} {scale} {condition} {disp} "
                         f"{imm}\n")
        self.wanted.append(list(wanted))

    def fill(self, size):
        for _ in range(size):
            self.add("CDQ", "cdq")

    def label(self):
        self.labels.append(len(self.code))

    def end(self):
        self.add("RETURN", *[f"add rsp,{self.frame:#x}"] * (self.frame > 0), "ret")
        return self

    def text(self):
        return "".join([*self.code, *(f"label {at}\n" for at in self.labels),
                        f"end {self.frame}\n"])


def operands_of(form: Form):
    """Each mode, register and displacement that r/m may have, with the register to go with it."""
    def registers(operand):
        if operand not in form.order.split():
            return [0]
        return FREE if form.written == operand else range(16)

    for reg, rm in itertools.product(registers("reg"), registers("rm")):
        yield reg, DIRECT, rm, 0
    if not form.memory:
        return
    size = form.memory // 8
    regs, disps = itertools.cycle(registers("reg")), itertools.cycle(DISPLACEMENTS[:-2] + [MOST])
    for reg, rm in itertools.product(registers("reg"), FREE):
        yield reg, MEMORY, rm, next(disps)
    for mode, rms, choices in ((MEMORY, FREE, [0, 128]), (NARROW, FREE, [0, 127, MOST]),
                               (ABSOLUTE, [0, 9], DISPLACEMENTS),
                               (INSTANCE, [0, 9], [-size, -128, -129, GLOBALS, SLOTS]),
                               (FRAME, [0, 9], [0, 1, 127, 128, FRAME_MOST - size])):
        for rm, disp in itertools.product(rms, choices):
            yield next(regs), mode, rm, disp


def function_of(name):
    form, function = plain_form(name), Function(FRAME_MOST)
    # objdump has other names for the first eight comparisons.
    immediates = [imm for imm in IMMEDIATES if imm % 256 > 7 or not name.startswith("CMPS")]
    cases = list(operands_of(form))
    cases += cases[:1] * 16
    for number, ((reg, mode, rm, disp), imm) in enumerate(zip(cases, itertools.cycle(immediates))):
        narrowing = "mov {0},{0}".format(REGISTERS[32][rm])
        if mode == NARROW:
            function.add("MOV32", narrowing, reg=rm, rm=rm)
        shown = {"cl": "cl", "reg": form.reg and REGISTERS[form.reg][reg],
                 "imm": unsigned(imm, form.shown)}
        if mode == DIRECT:
            shown["rm"] = form.rm and REGISTERS[form.rm][rm]
        else:
            shown["rm"] = f"{POINTERS[form.memory]} PTR " + address(
                RSP if mode == FRAME else R15, disp, rm if mode in (MEMORY, NARROW) else NONE)
        line = form.mnemonic.format(CONDITIONS[number % 16]) + " " + ",".join(
            shown[operand] for operand in form.order.split())
        function.add(name, *[narrowing] * (mode == MEMORY), line.strip(), reg=reg, mode=mode, rm=rm,
                     narrow=(mode == NARROW) << rm, condition=number % 16, disp=disp, imm=imm)
    return function.end()


class Encoder(unittest.TestCase):
    def assemble(self, functions):
        with tempfile.NamedTemporaryFile() as output:
            done = subprocess.run([ASSEMBLER, output.name, str(len(functions))], text=True,
                                  input="".join(map(Function.text, functions)), capture_output=True)
            self.assertEqual(done.returncode, 0, done.stderr)
            listing = subprocess.check_output(
                ["objdump", "-Dz", "-bbinary", "-mi386:x86-64", "-Mintel", "--no-show-raw-insn",
                 output.name], text=True)
            code = output.read()
        # A REX with no bit set is shown only where it changes nothing.
        lines = {int(at, 16): " ".join(text.split()).removeprefix("rex ")
                 for at, text in re.findall(r"^ *([0-9a-f]+):\t(.*)", listing, re.MULTILINE)}
        return code, lines, [list(map(int, line.split())) for line in done.stdout.splitlines()]

    def check(self, *functions):
        """Only the last may have a switch, whose offsets put objdump out of step."""
        code, lines, places = self.assemble(functions)

        def between(start, end):
            self.assertIn(start, lines, "an instruction starts within another")
            return [lines[at] for at in range(start, end) if at in lines]

        entries = {f"F{number}": hex(own[0]) for number, own in enumerate(places)}
        for function, (entry, *starts) in zip(functions, places, strict=True):
            self.assertEqual(entry % 16, 0)
            self.assertEqual(between(entry, starts[0]),
                             [f"sub rsp,{function.frame:#x}"] * (function.frame > 0))
            names = entries | {f"L{n}": hex(starts[at]) for n, at in enumerate(function.labels)}
            for source, wanted, start, end in zip(function.code, function.wanted, starts,
                                                  starts[1:]):
                found = between(start, end)
                if source.startswith("ALIGN"):
                    self.assertTrue(end % 16 == 0 and end - start < 16)
                    found = [line for line in found if not NOP.fullmatch(line)]
                elif source.startswith("SWITCH"):
                    table = int(found[3].split()[-1], 16)
                    found[3] = re.sub(r"\+0x.*", "+offsets]", found[3])
                    count, first = map(int, source.split()[-2:])
                    self.assertGreaterEqual(table, starts[-1])
                    self.assertEqual(
                        [table + offset for offset in struct.unpack_from(f"{count}i", code, table)],
                        [starts[at] for at in function.labels[first:first + count]])
                self.assertEqual(found, [line.format(next=hex(end), **names) if "{" in line
                                         else line for line in wanted], source)
        return places

    def test_plain_forms(self):
        names = subprocess.check_output([ASSEMBLER], text=True).split()
        self.assertLess(OTHERS, set(names))
        self.check(*(function_of(name) for name in names if name not in OTHERS))

    def test_sums(self):
        function, regs = Function(), itertools.cycle(FREE)
        disps = itertools.cycle([0, 1, -1, 127, 128, -128, -129, MOST, -MOST - 1, 0, 0])
        for bits, base, index, scale in itertools.product(
                (32, 64), range(17), set(range(17)) - {RSP}, range(4)):
            for disp in 0, next(disps):
                reg = next(regs)
                function.add(f"LEA{bits}",
                             f"lea {REGISTERS[bits][reg]},{address(base, disp, index, scale)}",
                             reg=reg, mode=SUM, rm=base, index=index, scale=scale, disp=disp)
        self.check(function.end())

    def test_constants(self):
        function = Function()
        for reg, high, low in itertools.product(FREE, IMMEDIATES, IMMEDIATES):
            value = unsigned(high << 32 | low % 2**32, 64)
            function.add("CONSTANT64", f"movabs {REGISTERS[64][reg]},{value}", reg=reg, imm=high,
                         disp=low)
        self.check(function.end())

    def test_alignment(self):
        function = Function()
        for size in range(17):
            function.fill(size)
            function.add("ALIGN")
        self.check(function.end())

    def test_calls_and_ways_out(self):
        functions = [Function(frame) for frame in (0, 8, 120, 128, FRAME_MOST)]
        for function in functions:
            for callee in range(len(functions)):
                function.add("CALL", f"call {{F{callee}}}", imm=callee)
            for number in 0, 10, 1000:
                function.add("CALL_HOST", f"mov eax,{number:#x}",
                             f"call QWORD PTR {address(R15, CALL_HOST)}", imm=number)
            for number in 0, 10:
                function.add("TRAP", f"mov eax,{number:#x}", f"jmp QWORD PTR {address(R15, TRAP)}",
                             imm=number)
        self.check(*map(Function.end, functions))

    def test_jumps_on_both_sides_of_the_reach_of_a_byte(self):
        distances = [0, 1, *range(70, 135), 1000]

        def jump(function, number):
            function.add("JUMP", "jmp {L0}")

        def branch(function, number):
            function.add("BRANCH", f"j{CONDITIONS[number % 16]} {{L0}}", condition=number % 16)

        def get(function, number):
            table = (0, 1, 127)[number % 3]
            function.add("TABLE_GET", "mov eax,eax",
                         f"cmp rax,QWORD PTR {address(R15, TABLES + 16 * table + 8)}", "jae {L0}",
                         f"mov rcx,QWORD PTR {address(R15, TABLES + 16 * table)}",
                         "mov eax,DWORD PTR [rcx+rax*4]", disp=table)

        def call(function, number):
            kind = IMMEDIATES[number % len(IMMEDIATES)]
            function.add("CALL_REFERENCE", "lea ecx,[rax-0x1]", f"cmp ecx,{2 * len(distances):#x}",
                         "jae {L0}",
                         f"cmp DWORD PTR {address(R15, TYPES, 1, 2)},{unsigned(kind, 32)}",
                         "jne {L0}", f"call QWORD PTR {address(R15, ENTRIES, 1, 3)}", disp=kind)

        for add in jump, branch, get, call:
            functions = []
            for number, distance in enumerate(distances):
                forward, back = Function(), Function()
                add(forward, number)
                back.label()
                for function in forward, back:
                    function.fill(distance)
                    if number % 4 == 3:
                        function.add("ALIGN")
                forward.label()
                add(back, number)
                functions += forward.end(), back.end()
            sizes = [own[2] - own[1] for own in self.check(*functions)[::2]]
            self.assertLess(sizes[0], sizes[-1], "a near jump is no shorter than a far one")

    def test_switches(self):
        function = Function()
        for first, count in (0, 0), (0, 1), (3, 127), (1, 128), (0, 300), (299, 1):
            for _ in range(50):
                function.label()
                function.fill(1)
            function.add("SWITCH", f"cmp eax,{count:#x}", "jae {next}", "mov eax,eax",
                         "lea rcx,[rip+offsets]", "movsxd rax,DWORD PTR [rcx+rax*4]", "add rax,rcx",
                         "jmp rax", disp=count, imm=first)
        self.check(function.end())

    def test_nothing_is_encoded_that_the_checker_rejects(self):
        function = Function()
        function.add("MOV64", "mov r14,rax", reg=14)
        self.check(function.end())
        function.add("MOV64", reg=R15)
        with self.assertRaisesRegex(AssertionError, "rejects instruction 2 of function 0"):
            self.assemble([function.end()])


if __name__ == "__main__":
    unittest.main()

"""What a form of the IR means, from its name alone, in the Intel syntax that objdump prints.

Nothing here comes from the table in lib/bytecode/wasm/ir/forms.h, so a wrong row shows.
"""

import re
from dataclasses import dataclass

XMM = 128
OLD = "ax cx dx bx sp bp si di".split()
NEW = [f"r{number}" for number in range(8, 16)]
REGISTERS = {
    8: "al cl dl bl spl bpl sil dil".split() + [name + "b" for name in NEW],
    16: OLD + [name + "w" for name in NEW],
    32: ["e" + name for name in OLD] + [name + "d" for name in NEW],
    64: ["r" + name for name in OLD] + NEW,
    XMM: [f"xmm{number}" for number in range(16)],
}
POINTERS = {8: "BYTE", 16: "WORD", 32: "DWORD", 64: "QWORD"}
CONDITIONS = "o no b ae e ne be a s ns p np l ge le g".split()


@dataclass
class Form:
    mnemonic: str  # with {} for a condition
    order: str     # of its operands, among reg, rm, imm and cl
    reg: int = 0   # the bits of each as a register
    rm: int = 0
    memory: int = 0  # the bits of r/m in memory, if it can be there
    imm: int = 0     # the bits that are encoded
    shown: int = 0   # and those to which they are extended

    @property
    def written(self) -> str | None:
        """The operand that is a general register and is written, if there is one."""
        first = self.order.partition(" ")[0]
        reads = self.mnemonic in ("cmp", "test") or (
            self.order == "rm" and self.mnemonic.endswith(("mul", "div")))
        return None if reads or getattr(self, first, XMM) == XMM else first


def integer_form(word: str, bits: int, suffix: str | None) -> Form:
    word = {"cmov": "cmov{}", "set": "set{}"}.get(word, word)
    if suffix == "IMM":
        shift = word in ("rol", "ror", "shl", "shr", "sar") or word.startswith("bt")
        return Form(word, "reg rm imm" if word == "imul" else "rm imm", bits, bits, bits,
                    8 if shift else min(bits, 32), 8 if shift else bits)
    if suffix in ("8", "16", "32"):
        return Form(word + "d" * (suffix == "32"), "reg rm", bits, int(suffix), int(suffix))
    if word in ("not", "neg", "div", "idiv", "mul_wide", "imul_wide", "set{}"):
        return Form(word.removesuffix("_wide"), "rm", 0, bits, bits)
    order = "rm cl" if suffix == "CL" else "rm reg" if suffix or word == "test" else "reg rm"
    return Form(word, order, bits, bits, bits)


def plain_form(name: str) -> Form:
    word = name.lower().removesuffix("_to")
    order = "rm reg" if name.endswith("_TO") else "reg rm"
    floats = {"ss": 32, "sd": 64}
    if word in ("cdq", "cqo"):
        return Form(word, "")
    if word in ("movd", "movq"):
        bits = 32 if word == "movd" else 64
        return Form(word, order, XMM, bits, bits)
    if found := re.fullmatch(r"(cvtsi2s.)(\d+)", word):
        return Form(found[1], order, XMM, int(found[2]), int(found[2]))
    if found := re.fullmatch(r"(cvtt(s.)2si)(\d+)", word):
        return Form(found[1], order, int(found[3]), XMM, floats[found[2]])
    if word.startswith("cvt"):
        return Form(word, order, XMM, XMM, floats[word[3:5]])
    if word.startswith(("cmps", "rounds")):
        return Form(word, "reg rm imm", XMM, XMM, floats[word[-2:]], 8, 8)
    if word.endswith(("ps", "ss", "sd")):
        return Form(word, order, XMM, XMM, floats.get(word[-2:], 0))
    found = re.fullmatch(r"([A-Z_]+)(\d+)(?:_(\w+))?", name)
    assert found, f"the name {name} follows no rule"
    return integer_form(found[1].lower(), int(found[2]), found[3])

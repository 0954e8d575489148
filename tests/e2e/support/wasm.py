"""Tests of WebAssembly modules."""

import subprocess
import tempfile
from pathlib import Path

from .case import BoxTest

TESTS = Path(__file__).resolve().parents[2]
LIMITED, TRAPPED = 124, 134
# The blocks cost 2, then 5 for each of 10 turns, and then 4 and one for each 8 bytes that it fills.
COUNTED = """
(module (memory 1) (func (export "_start") (local i32)
  (local.set 0 (i32.const 10))
  (loop (br_if 0 (local.tee 0 (i32.sub (local.get 0) (i32.const 1)))))
  (memory.fill (i32.const 0) (i32.const 1) (i32.const 801))))"""
COUNT = 2 + 5 * 10 + 4 + 101
# It is long to compile, and does nothing.
STEPS = "(local.set 0 (i32.rem_u (i32.load (local.get 0)) (local.get 0)))" * 500
LARGE = f'(module (memory 1) {f"(func (local i32) {STEPS})" * 400} (func (export "_start")))'


class WasmTest(BoxTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.built = Path(cls.enterClassContext(tempfile.TemporaryDirectory(dir="/var/tmp")))

    def module(self, source: str) -> Path:
        """The module made from a C program beneath tests/."""
        path = self.built / Path(source).with_suffix(".wasm").name
        if not path.exists():
            subprocess.run(["clang", "--target=wasm32-wasi", "--sysroot=/usr", "-O2", "-s", "-Wall",
                            "-Werror", "-D_GNU_SOURCE", TESTS / source, "-o", path], check=True)
        return path

    def assembled(self, text: str, name: str = "made.wasm") -> Path:
        """A module in the current directory, from the text format."""
        subprocess.run(["wat2wasm", "--no-check", "-", "-o", name], input=text, text=True,
                       check=True)
        return self.work / name

"""Tests of WebAssembly modules. rustc is slow, so one user's runs share mapbox's cache."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from .case import BoxTest

TESTS = Path(__file__).resolve().parents[2]
SHARED_STATE = Path(f"/var/tmp/mapbox-test-modules.{os.getuid()}")


class WasmTest(BoxTest):
    @classmethod
    def setUpClass(cls) -> None:
        cls.built = Path(cls.enterClassContext(tempfile.TemporaryDirectory(dir="/var/tmp")))

    def setUp(self) -> None:
        super().setUp()
        if shutil.which("rustc", path=self.env["PATH"]) is None:
            self.skipTest("there is no rustc")
        SHARED_STATE.mkdir(0o700, exist_ok=True)
        self.assertEqual(SHARED_STATE.lstat().st_uid, os.getuid())
        self.env["XDG_STATE_HOME"] = str(SHARED_STATE)
        self.state = SHARED_STATE / "mapbox"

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

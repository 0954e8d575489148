"""--wasm rust: the cache, the compiler, and what it is held to."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from support.case import NOT_ACCEPTED, OWN_ERROR, content, make
from support.host import BINARY, ENGINE, view_expected
from support.service import Service
from support.terminal import Terminal
from support.wasm import COUNT, COUNTED, WasmTest

FILTER = ["--wasm", "rust", "--type", "filter()"]
EXITS = """(module (import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))
           (func (export "_start") (call 0 (i32.const %d))))"""
TOP = Path(BINARY).parent
HELPERS = (TOP.parent if TOP.name == "bin" else TOP) / "libexec/mapbox"


class Building(WasmTest):
    def setUp(self):
        super().setUp()
        if shutil.which("rustc", path=self.env["PATH"]) is None:
            self.skipTest("there is no rustc")
        self.cache = self.home / ".local/state/mapbox/wasm"
        self.assembled(EXITS % 3)

    def on_a_terminal(self, *words):
        """The status, and what a terminal was shown."""
        terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        return self.mapbox(*FILTER, *words, stderr=terminal.slave)[0], terminal.all_shown()

    def test_a_module_is_compiled_once_for_each_content_and_compiler(self):
        self.assembled(EXITS % 0)
        status, shown = self.on_a_terminal("made.wasm")
        self.assertEqual(status, 0)
        self.assertIn("compiling made.wasm", shown)
        os.rename("made.wasm", "moved.wasm")
        self.assertEqual(self.on_a_terminal("moved.wasm"), (0, ""))
        [first] = self.cache.iterdir()

        self.assembled(EXITS % 4)
        self.assertEqual(self.mapbox(*FILTER, "made.wasm"), (4, "", ""))
        [second] = set(self.cache.iterdir()) - {first}
        second.write_bytes(first.read_bytes())
        self.assertEqual(self.mapbox(*FILTER, "made.wasm"), (4, "", ""))

        make("other/rustc", text='#!/bin/sh\nexec /usr/bin/rustc "$@"\n', mode=0o755)
        self.env["PATH"] = f"{self.work}/other"
        self.assertEqual(self.mapbox(*FILTER, "made.wasm"), (4, "", ""))
        self.assertEqual(len(os.listdir(self.cache)), 3)

    def test_check_and_serve_can_choose_it_and_get_the_same_count(self):
        make("pupil/")
        module = self.assembled(COUNTED, "pupil/a.wasm")
        make("checks.yaml", text="checks: {a: {steps: [{run: ./a.wasm, limits: {cpu: 1s}}]}}")
        argv = [BINARY, "check", "--json", "--wasm=rust", "--engine", ENGINE,
                "checks.yaml", "pupil"]
        check = json.loads(self.launch(argv).finish()[1])["results"]["a"]
        self.assertEqual((check["result"], check["script"][-1]["instructions"]), (True, COUNT))
        [entry] = self.cache.iterdir()
        entry.unlink()
        service = Service(self, "--wasm=rust", env={"HOME": str(self.home)})
        ran = service.run("./a.wasm", service.upload({"a.wasm": module.read_bytes()}))
        self.assertEqual((ran["instructions"], len(os.listdir(self.cache))), (COUNT, 1))

    def test_both_compilers_refuse_in_the_same_words(self):
        self.assembled('(module (func (export "_start") (drop (i32.eqz (i64.const 1)))))')
        self.assertEqual(self.assertNotStarted(NOT_ACCEPTED, *FILTER, "made.wasm"),
                         self.assertNotStarted(NOT_ACCEPTED, *FILTER[2:], "made.wasm"))

    def test_no_box_can_write_the_cache(self):
        self.assertEqual(self.mapbox(*FILTER, "made.wasm")[0], 3)
        [entry] = self.cache.iterdir()
        box = self.box(f"path allow read,write {self.home}")
        self.assertEqual(self.output(*box, "tee", self.home / "other", text="a"), "a")
        for path in entry, self.cache / "new":
            self.assertNotEqual(self.mapbox(*box, "tee", path, text="a")[0], 0)
        self.assertEqual(list(self.cache.iterdir()), [entry])
        self.assertEqual(self.mapbox(*FILTER, "made.wasm")[0], 3)

    def test_it_runs_where_there_can_be_no_cache(self):
        make(self.home / ".local")
        self.assertEqual(self.mapbox(*FILTER, "made.wasm"), (3, "", ""))

    def test_without_rustc_it_says_what_to_install(self):
        self.env["PATH"] = str(self.work)
        self.assertIn("install rustc", self.assertNotStarted(OWN_ERROR, *FILTER, "made.wasm"))

    def test_the_compiler_is_in_a_box(self):
        make("rust/bin/rustc", mode=0o755, text=f"""#!/bin/sh
            [ "$1" = --print=sysroot ] && echo {self.work}/rust && exit
            cat {self.work}/rust/own {self.work}/secret >&2""")
        make("rust/own", "secret", text="seen\n")
        self.env["PATH"] = f"{self.work}/rust/bin"
        errors = self.assertNotStarted(OWN_ERROR, *FILTER, "made.wasm")
        self.assertRegex(errors, "cannot compile made.wasm: seen\n.*secret: No such file")
        self.assertFalse(self.cache.exists())

    def test_a_compiler_from_a_world_is_not_run(self):
        if not view_expected():
            self.skipTest("a world needs the view")
        world = ["--wasm", "rust", "--world", "w", "--type", "compiler(%c)"]
        make(self.home / "tool", text=f"#!/bin/sh\n>{self.home}/out", mode=0o755)
        self.output(*world, "sh", "-c", "mkdir bin link; cat >bin/rustc; chmod +x bin/rustc; "
                    f"ln -s {self.home}/tool link/rustc", text=content(self.home / "tool"))
        self.assertEqual(self.mapbox(*world, "made.wasm"), (3, "", ""))
        for place in "bin", "link":
            self.env["PATH"] = f"{self.work}/{place}:/usr/bin"
            self.assertIn("in the world", self.assertNotStarted(OWN_ERROR, *world, "made.wasm"))
        self.assertFalse((self.home / "out").exists())

    def test_rustc_and_not_the_translator_has_the_last_word(self):
        def compile_with(more):
            return subprocess.run(
                [HELPERS / "mapbox-wasm", "compile", "/usr/bin/rustc", HELPERS / "rust", "plain"],
                input=rust + more, capture_output=True, env=self.env)

        rust = subprocess.check_output([HELPERS / "mapbox-wasm", "translate"],
                                       input=Path("made.wasm").read_bytes())
        self.assertTrue(rust.startswith(b"#![forbid(unsafe_code)]\n"))
        self.assertTrue(compile_with(b"fn more(p: &u8) -> u8 { *p }").stdout.startswith(b"\x7fELF"))
        for more, cause in ((b"fn more(p: *const u8) -> u8 { unsafe { *p } }", b"`unsafe` block"),
                            (b"fn more(r: &mut Region<u8>) { r.length = 9 }", b"private"),
                            (b"extern crate std;", b"duplicate lang item"),
                            (b'core::arch::global_asm!("nop");', b"not plain")):
            refused = compile_with(more)
            self.assertEqual((refused.returncode, refused.stdout), (OWN_ERROR, b""))
            self.assertIn(cause, refused.stderr)
        self.assertEqual([path.name for path in HELPERS.glob("rust/*.rs")
                          if "unsafe {" in content(path)], ["shim.rs"])

    def test_blocks_nest_deeply(self):
        depth = 1500
        self.assembled(EXITS.replace("(call 0", "block " * depth + "(br_table " + " ".join(
            map(str, range(depth))) + " (i32.const 7))" + " end" * depth + "(call 0") % 5)
        self.assertEqual(self.mapbox(*FILTER, "made.wasm"), (5, "", ""))

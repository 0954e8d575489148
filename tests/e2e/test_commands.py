"""How mapbox reads options, and hands commands to the programs in libexec/mapbox."""

import json
import os
import shutil
from pathlib import Path

from support.case import OWN_ERROR, BoxTest, content, make
from support.host import BINARY, ENGINE
from support.wasm import WasmTest
from support.worlds import needs_worlds

PREFIX = Path(BINARY).parents[Path(BINARY).parent.name == "bin"]
PROGRAMS = ("bin/mapbox", "bin/mapbox-cgi", "libexec/mapbox/mapbox-inspect",
            "libexec/mapbox/mapbox-world", "libexec/mapbox/mapbox-bytecode",
            "libexec/mapbox/mapbox-dev")


class Options(BoxTest):
    def ask(self, *words):
        return self.launch([BINARY, *words]).finish()

    def test_every_spelling(self):
        for words in (["-t", "filter()"], ["-tfilter()"], ["--type", "filter()"],
                      ["--type=filter()"], ["-t", "filter()", "--"]):
            self.assertEqual(self.output(*words, "echo", "-t", "--help"), "-t --help\n")

    def test_mistakes(self):
        for words, message in ((["--ty=filter()", "true"], "there is no option --ty=filter()"),
                               (["--ty"], "there is no option --ty"),
                               (["-hx"], "there is no option -hx"),
                               (["--json", "true"], "there is no option --json"),
                               (["-t"], "-t needs a MAPTYPE"), (["--box"], "--box needs a FILE"),
                               (["--simulate=1", "true"], "--simulate takes no value"),
                               (["--audit=", "true"], "--audit needs a FILE after its ="),
                               (["-ta", "-tb", "true"], "--type is given twice")):
            status, output, errors = self.ask("run", *words)
            self.assertEqual((status, output), (OWN_ERROR, ""))
            self.assertIn(message, errors)

    def test_a_command_warns_of_what_it_ignores(self):
        for command in (["explain", "-tfilter()"], ["why", "read", "/usr/bin/true", "-tfilter()"],
                        ["learn"]):
            self.assertNotIn("ignores", self.ask(*command, "true")[2])
            # learn refuses --simulate, since it would write the real files.
            ignored = ["--report=report"] + ["--simulate"] * (command != ["learn"])
            status, _, errors = self.ask(*command, *ignored, "true")
            self.assertEqual(status, 0)
            for option in ignored:
                self.assertIn(f"warning: {command[0]} ignores {option.split('=')[0]}\n", errors)
        self.assertFalse(os.path.exists("report"))


class Programs(BoxTest):
    def install_copy(self):
        top = self.work / "prefix"
        shutil.copytree(PREFIX / "share/mapbox", top / "share/mapbox")
        for name in PROGRAMS:
            make(f"{(top / name).parent}/")
            shutil.copy(PREFIX / name if (PREFIX / name).exists() else PREFIX / Path(name).name,
                        top / name)
        return top

    def test_they_are_never_taken_from_path(self):
        top = self.install_copy()
        make("planted/mapbox-inspect", text="#!/bin/sh\necho planted\n", mode=0o755)
        self.env["PATH"] = f"{self.work}/planted:{self.env['PATH']}"
        self.assertIn("filter(", self.launch([top / "bin/mapbox", "classes"]).finish()[1])
        os.remove(top / "libexec/mapbox/mapbox-inspect")
        status, output, errors = self.launch([top / "bin/mapbox", "classes"]).finish()
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertIn(f"cannot run {top}/libexec/mapbox/mapbox-inspect", errors)

    def assertProtected(self, *words):
        top = self.install_copy()
        make(top / "bin/other")
        names = (*PROGRAMS, "share/mapbox/compilers.yaml", "bin/other")
        script = 'for name; do if true >>"$name"; then echo "$name"; fi; done'
        output = self.launch([top / "bin/mapbox", *words, "/bin/sh", "-c", script, "sh",
                              *(f"prefix/{name}" for name in names)]).finish()[1]
        self.assertEqual(output, "prefix/bin/other\n")

    def test_no_box_may_write_them(self):
        self.assertProtected("run", "--engine", ENGINE, *self.box("path allow read,write ."))

    @needs_worlds
    def test_nor_may_a_box_in_a_world(self):
        self.assertProtected("run", "--simulate", *self.box("path allow read,write ."))

    @needs_worlds
    def test_the_process_keeps_its_pid_and_name(self):
        process = self.start("--simulate", "-tfilter()", "sh", "-c", "echo up; read line")
        self.assertEqual(process.line().strip(), "up")
        self.assertEqual(content(f"/proc/{process.pid}/comm"), "mapbox\n")
        self.assertTrue(os.readlink(f"/proc/{process.pid}/exe").endswith("/mapbox-world"))


class Modules(WasmTest):
    def setUp(self):
        super().setUp()
        self.assembled("""(module
            (import "wasi_snapshot_preview1" "proc_exit" (func (param i32)))
            (func (export "_start") (call 0 (i32.const 3))))""").chmod(0o755)

    def test_a_box_that_is_a_pipe_is_read_once(self):
        self.shell("""boxed --box <(echo limit instructions 1000) --report report ./made.wasm ||
                      test $? = 3""")
        self.assertGreater(json.loads(content("report"))["instructions"], 0)
        self.shell("""boxed --box <(echo limit instructions 1) ./made.wasm 2>errors ||
                      test $? = 124""")

    def test_a_module_answers_under_cgi(self):
        script = self.work / "made.wasm"
        make(self.root / "mapcap", text=f"program {script} filter()\ninclude defaults\n")
        self.env |= {"MAPBOX_MAPCAP": str(self.root / "mapcap"), "MAPBOX_ENGINE": ENGINE,
                     "REDIRECT_HANDLER": "box", "PATH_INFO": "/made.wasm/more",
                     "PATH_TRANSLATED": f"{script}/more"}
        for argv in ([f"{BINARY}-cgi"], [BINARY, "cgi"], [BINARY, "cgi", "-tfilter()", script]):
            self.assertEqual(self.launch(argv).finish(), (3, "", ""))

"""WebAssembly modules under mapbox run, check and serve: budgets, traps and refusals."""

import json
import os
import resource
import shutil
from pathlib import Path

from support.case import NO_PROGRAM, NOT_ACCEPTED, OWN_ERROR, content, make
from support.host import BINARY, ENGINE
from support.service import Service
from support.wasm import COUNT, COUNTED, LARGE, LIMITED, TRAPPED, WasmTest

FILTER = ["--type", "filter()"]


class Budgets(WasmTest):
    def pupil(self, *words, limits=()):
        """The status, both outputs and the report."""
        options = [f"--limit={limit}" for limit in limits]
        ended = self.mapbox(*FILTER, *options, "--report", "report", self.module("wasm/pupil.c"),
                            *words)
        return *ended, json.loads(content("report"))

    def test_the_count_is_exact(self):
        self.assembled(COUNTED)
        words = [*FILTER, "--report", "report", "made.wasm"]
        self.assertEqual(self.output(f"--limit=instructions={COUNT}", *words), "")
        self.assertEqual(json.loads(content("report"))["instructions"], COUNT)
        self.assertEqual(self.mapbox(f"--limit=instructions={COUNT - 1}", *words), (
            LIMITED, "", f"mapbox: made.wasm was ended by its instructions limit of {COUNT - 1}\n"))
        report = json.loads(content("report"))
        self.assertEqual([report[key] for key in ("exit_status", "limit", "instructions")],
                         [LIMITED, "instructions", COUNT - 1])
        self.assertEqual(self.mapbox("--rule", "limit instructions 9", *words)[0], LIMITED)

    def test_the_count_is_the_same_on_every_run_and_grows_with_the_work(self):
        counts = [self.pupil("spin", n)[3]["instructions"] for n in ("200", "200", "300", "400")]
        self.assertEqual(counts[0], counts[1])
        self.assertGreater(counts[2] - counts[1], 100000)
        self.assertEqual(counts[2] - counts[1], counts[3] - counts[2])
        self.assertEqual(self.pupil("spin", "4000000000", limits=["instructions=5M"])[:2],
                         (LIMITED, ""))
        report = self.pupil("spin", "4000000000", limits=["cpu=0.1s"])[3]
        self.assertEqual((report["limit"], report["instructions"]), ("cpu", None))

    def test_memory_is_capped_to_the_byte(self):
        self.assertEqual(self.pupil("take", "7", limits=["memory=8M"])[:3], (0, "done\n", ""))
        status, output, errors, report = self.pupil("take", "8", limits=["memory=8M"])
        self.assertEqual((status, output, report["limit"]), (LIMITED, "", "memory"))
        self.assertRegex(errors, "pupil.wasm was ended by its memory limit of 8M\n")
        self.assembled(COUNTED)
        words = [*FILTER, "--report", "report", "made.wasm"]
        self.assertEqual([self.mapbox(f"--limit=memory={size}", *words)[0]
                          for size in (65536, 65535)], [0, LIMITED])

    def test_a_trap_is_named_and_a_deep_recursion_is_one(self):
        for act, fine, fatal, message in (("divide", "1", "0", "integer divide by zero"),
                                          ("descend", "100000", "9000000", "call stack exhausted")):
            self.assertEqual(self.pupil(act, fine)[:3], (0, "done\n", ""))
            status, _, errors, report = self.pupil(act, fatal)
            self.assertEqual((status, report["signal"], report["limit"]), (TRAPPED, None, None))
            self.assertRegex(errors, rf"\Amapbox: \S*pupil.wasm trapped: {message}\n\Z")
            self.assertEqual(self.pupil(act, fatal)[3]["instructions"], report["instructions"])
        self.assertEqual(self.pupil("exit", "7")[:3], (7, "", ""))

    def test_compiling_is_outside_the_limits_and_needs_no_rustc_or_state(self):
        self.assembled(LARGE)
        self.env["PATH"] = str(self.work)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.output(*FILTER, "--limit=memory=64K", "--report", "report", "made.wasm")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        spent = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        self.assertLess(json.loads(content("report"))["cpu_seconds"], spent / 2)
        self.assertEqual(self.output(*FILTER, f"--limit=cpu={spent / 2:.3f}s", "made.wasm"), "")
        self.assertEqual(os.listdir(self.home), [])

    def test_a_native_program_has_no_count(self):
        self.assertIn("native", self.assertNotStarted(OWN_ERROR, *FILTER, "--limit=instructions=9",
                                                      "cat"))
        self.output(*FILTER, "--report", "report", "true")
        self.assertIsNone(json.loads(content("report"))["instructions"])


class Refusals(WasmTest):
    def test_a_module_needs_a_type_like_any_program(self):
        self.assembled(COUNTED)
        self.assertIn("no label", self.assertNotStarted(NOT_ACCEPTED, "made.wasm"))
        make("made.wasm.maptype", text="MAP-Type: filter()\n")
        self.assertEqual(self.output("--report", "report", "made.wasm"), "")
        make("text.wasm")
        self.assertNotStarted(NOT_ACCEPTED, *FILTER, "./text.wasm")
        self.assertNotStarted(NO_PROGRAM, *FILTER, "none.wasm")

    def test_under_cgi_it_must_be_executable(self):
        module = self.assembled(COUNTED)
        make("made.wasm.maptype", text="MAP-Type: filter()\n")
        self.env |= {"GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "GET",
                     "SCRIPT_FILENAME": str(module), "MAPBOX_ENGINE": ENGINE}
        self.assertEqual(self.launch([f"{BINARY}-cgi"]).finish()[0], NOT_ACCEPTED)
        module.chmod(0o755)
        self.assertEqual(self.launch([f"{BINARY}-cgi"]).finish(), (0, "", ""))

    def test_there_are_two_compilers(self):
        self.assembled(COUNTED)
        self.assertEqual(self.output(*FILTER, "--wasm=direct", "made.wasm"), "")
        self.assertIn("direct or rust",
                      self.assertNotStarted(OWN_ERROR, *FILTER, "--wasm=gcc", "made.wasm"))

    def test_what_cannot_run_is_refused_with_the_cause(self):
        start = '(func (export "_start") %s)'
        for text, cause in (
                (start % "(drop (i32.eqz (i64.const 1)))", "expected i32, found i64, at byte 38"),
                (start % "(drop (v128.const i64x2 0 0))", "SIMD"),
                (start % ("(local" + " i32" * 50001 + ")"), "50000 locals"),
                ('(import "env" "x\\1b" (func))' + start % "", "imports x%1B from env"),
                ('(import "wasi_snapshot_preview1" "fd_close" (func))' + start % "", "wrong type"),
                ("", "no function _start")):
            with self.subTest(cause):
                module = self.assembled(f"(module {text})")
                self.assertIn(cause, self.assertNotStarted(NOT_ACCEPTED, *FILTER, module))
        whole = self.assembled(COUNTED).read_bytes()
        for size, cause in (len(whole) - 1, "unexpected end"), ((32 << 20) + 1, "32 MiB"):
            with open("made.wasm", "r+b") as file:
                file.truncate(size)
            self.assertIn(cause, self.assertNotStarted(NOT_ACCEPTED, *FILTER, "made.wasm"))


class Grading(WasmTest):
    SERIES = """
        checks:
          quick: {steps: [{run: ./p.wasm spin 10, stdout: done, limits: {instructions: 1M}}]}
          slow: {steps: [{run: ./p.wasm 'spin' "9000", limits: {instructions: 1M}}]}
          large: {steps: [{run: p.wasm take 9, limits: {memory: 8M}}]}
          talks: {steps: [{run: ./p.wasm echo 0, stdin: hi, stdout: hi}]}
          native: {steps: [{run: 'false', exit: any, limits: {instructions: 1M}}]}
          shell: {steps: [{run: ./p.wasm spin 1; true, limits: {instructions: 1M}}]}"""

    def assertGraded(self, results):
        last = {name: check["script"][-1] for name, check in results.items()}
        self.assertEqual([name for name in results if results[name]["result"]],
                         ["quick", "talks", "shell"])
        self.assertGreater(last["quick"]["instructions"], 10000)
        self.assertEqual([last[name]["actual"] for name in ("slow", "large")],
                         [{"type": "limit", "value": name} for name in ("instructions", "memory")])
        self.assertIn("native", results["native"]["error"])

    def test_check_can_use_both_limits(self):
        make("checks.yaml", text=self.SERIES)
        make("pupil/")
        shutil.copy(self.module("wasm/pupil.c"), "pupil/p.wasm")
        argv = [BINARY, "check", "--json", "-j1", "--engine", ENGINE, "checks.yaml", "pupil"]
        status, output, errors = self.launch(argv).finish()
        self.assertEqual(status, 125, errors)
        self.assertGraded(json.loads(output)["results"])

    def test_a_metered_command_may_redirect_its_streams(self):
        make("pupil/in", "secret", text="hi\n")
        make("pupil/bad.wasm", text="\0asm\1\0\0\0junk")
        shutil.copy(self.module("wasm/pupil.c"), "pupil/p.wasm")
        os.symlink(self.work / "secret", "pupil/link")
        echo = "./p.wasm echo 0"
        commands = {f"{echo} < in >out 2>&1": True, f"{echo} <in >>out 2>/dev/null": True,
                    f"{echo} < link >out": False, f"{echo} <in 2>link >out": False,
                    f"{echo} <gone >out": False, f"{echo} <fifo >out": False,
                    f"{echo} <in 2>../out >out": False, "./bad.wasm": False,
                    f"{echo} <{self.work}/secret >out": False}
        make("checks.yaml", text=json.dumps({"checks": {command: {"steps": [
            {"run": "mkfifo fifo"}, {"run": command, "limits": {"instructions": "1M"}},
            {"diff": ["out", "secret"]}]} for command in commands}}))
        argv = [BINARY, "check", "--json", "-j1", "--engine", ENGINE, "checks.yaml", "pupil"]
        results = json.loads(self.launch(argv).finish()[1])["results"]
        self.assertEqual({name: check["result"] for name, check in results.items()}, commands)
        self.assertGreater(results[next(iter(commands))]["script"][2]["instructions"], 0)
        self.assertEqual((self.work / "secret").read_text(), "hi\n")

    def test_the_count_does_not_depend_on_where_the_checks_run(self):
        make("checks.yaml", text="checks: {a: {steps: [{run: ./tool.wasm 'cat in'}]}}")
        make("pupil/in", "a/much/longer/path/")
        shutil.copy(self.module("wasi/tool.c"), "pupil")
        counts = set()
        for place in "/tmp", f"{self.work}/a/much/longer/path":
            argv = [BINARY, "check", "--json", "--engine", ENGINE, "checks.yaml", "pupil"]
            output = self.launch(argv, env=self.env | {"TMPDIR": place}).finish()[1]
            counts.add(json.loads(output)["results"]["a"]["script"][-1]["instructions"])
        self.assertEqual(len(counts), 1, counts)

    def test_the_service_can_too_and_follows_no_link_to_a_module(self):
        service = Service(self, checks={"pupil": self.SERIES})
        module = self.module("wasm/pupil.c")
        home = service.upload({"p.wasm": module.read_bytes()})
        ran = service.run("./p.wasm spin 10", home)
        self.assertEqual((ran["code"], ran["script"]), (0, "done\n"))
        ended = service.run("./p.wasm spin 10", home,
                            limits={"instructions": ran["instructions"] - 1})
        self.assertEqual((ended["code"], ended["limit"]), (LIMITED, "instructions"))
        self.assertIn("mapbox: ./p.wasm was ended", ended["stderr"])
        self.assertGraded(service.ask("/check", {"checks": "pupil", "sandbox": home})["results"])
        talk = service.talk("./p.wasm echo 0", home)
        talk.until("stdin")
        talk.send("stdin", "hi\n")
        self.assertEqual(talk.until("exit")[1], "hi\n")

        sandbox = service.run(f"ln -s {module} link.wasm", home)["sandbox"]
        self.assertTrue(Path(service.data, "sandboxes", sandbox, "home/link.wasm").exists())
        for cmd in "./link.wasm spin 1", f"{module} spin 1":
            self.assertEqual(service.run(cmd, sandbox)["code"], NO_PROGRAM)

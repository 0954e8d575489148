"""Modules that a program in the box starts, and the budget that they share."""

import json
import os
import shutil

from support.case import NOT_ACCEPTED, OWN_ERROR, content, make, python
from support.host import BINARY, ENGINE
from support.wasm import COUNT, COUNTED, LARGE, LIMITED, TRAPPED, WasmTest

RUNS = ["path allow read,exec /usr /bin", "path allow read,write,exec ."]
SPINS = '(module (func (export "_start") (loop (br 0))))'


class Nested(WasmTest):
    def setUp(self):
        super().setUp()
        shutil.copy(self.module("wasm/pupil.c"), "p.wasm")
        self.assembled(COUNTED)

    def sh(self, script, *options, rules=RUNS):
        ended = self.mapbox(*self.box(*rules), "--report", self.root / "report", *options,
                            "sh", "-c", script)
        self.report = json.loads(content(self.root / "report"))
        return ended

    def test_a_module_runs_as_a_native_program_would(self):
        self.assertEqual(self.sh("echo hi | ./p.wasm echo 0 | tr a-z A-Z"), (0, "HI\n", ""))
        self.assertIsNone(self.report["instructions"])
        self.assertEqual(self.sh("cp p.wasm /tmp/q; PATH=/tmp; exec q exit 7"), (7, "", ""))
        self.assertEqual(self.sh("./p.wasm divide 0"), (
            TRAPPED, "", "mapbox: ./p.wasm trapped: integer divide by zero\n"))
        make("bad.wasm", text="\0asm\1\0\0\0junk")
        self.assertEqual(self.sh("./bad.wasm"), self.mapbox(*self.box(), "./bad.wasm"))
        self.assertEqual(self.report["exit_status"], NOT_ACCEPTED)

    def test_every_way_to_exec_works(self):
        self.assertEqual(self.output(*self.box(*RUNS), *python("""
            import os, subprocess, threading
            print(subprocess.call(["./p.wasm", "exit", "3"]),
                  os.waitpid(os.posix_spawn("p.wasm", ["p", "exit", "4"], {}), 0)[1] >> 8)
            try:
                os.execv("p.wasm", ["p", "x" * 200000])
            except OSError as error:
                print(error.strerror, flush=True)
            threading.Thread(target=os.execve, args=(
                os.open("p.wasm", os.O_RDONLY), ["p", "spin", "1"], {})).start()
            threading.Event().wait()""")), "3 4\nArgument list too long\ndone\n")

    def test_a_failed_exec_leaves_no_descriptor(self):
        self.assertEqual(self.output(*self.box(*RUNS), "--limit=instructions=1M", *python("""
            import os
            def held():
                return [fd for fd in range(64) if os.path.exists(fd)]
            before = held()
            try:
                os.execv("p.wasm", ["p", "x" * 200000])
            except OSError as error:
                print(error.strerror, held() == before, flush=True)
            os.execv("p.wasm", ["p", "spin", "1"])""")), "Argument list too long True\ndone\n")

    def test_it_needs_the_right_to_run_it_and_stays_in_the_box(self):
        shutil.copy(self.module("wasi/tool.c"), "tool.wasm")
        make("d/open", "d/secret", text="text")
        script = "cd d; cp open /tmp; ../tool.wasm cat open cat /tmp/open cat secret"
        self.assertEqual(self.sh(script)[1].split(), ["text", "ok"] * 3)
        self.assertEqual(self.sh(script, "--rule=path deny read d/secret")[1].split(),
                         ["text", "ok"] * 2 + ["EACCES"])
        status, _, errors = self.sh("./made.wasm", rules=[RUNS[0], "path allow read ."])
        self.assertEqual(status, NOT_ACCEPTED)
        self.assertIn("Permission denied", errors)

    def test_all_share_one_budget(self):
        for script in (joint.join(["./made.wasm"] * 3) for joint in ";|"):
            self.assertEqual(self.sh(script, f"--limit=instructions={3 * COUNT}"), (0, "", ""))
            self.assertEqual(self.report["instructions"], 3 * COUNT)
            status, output, _ = self.sh(f"{script}; echo on",
                                        f"--limit=instructions={3 * COUNT - 1}")
            self.assertEqual((status, output, self.report["limit"], self.report["instructions"]),
                             (LIMITED, "", "instructions", 3 * COUNT - 1))

    def test_its_memory_is_exact_under_a_budget(self):
        self.assertEqual([self.sh("./made.wasm; :", "--limit=instructions=1M",
                                  f"--limit=memory={size}")[0] for size in (65536, 65535)],
                         [0, LIMITED])
        self.assertEqual(self.report["limit"], "memory")

    def test_a_module_that_is_killed_in_its_own_code_leaves_no_count(self):
        self.assembled(SPINS)
        self.sh("./p.wasm spin 1; ./made.wasm", "--limit=instructions=1000G", "--limit=cpu=0.5s")
        self.assertEqual((self.report["limit"], self.report["instructions"]), ("cpu", None))

    def test_under_a_budget_no_native_program_of_the_boxs_own_runs(self):
        shutil.copy("/bin/true", "native.wasm")
        for script in "./native.wasm", "cp /bin/true /tmp/a; /tmp/a":
            self.assertEqual(self.sh(script)[0], 0)
            self.assertEqual(self.sh(f"./made.wasm; /bin/true && {script}",
                                     "--limit=instructions=1M")[0], NOT_ACCEPTED)

    def test_under_a_budget_changing_the_path_of_an_exec_does_not_help(self):
        make("usr/bin/")
        shutil.copy("/bin/false", "usr/bin/true")
        # The two paths differ in one byte. Only the copy of false gives status 1.
        race = python("""
            import ctypes, mmap, os
            path = mmap.mmap(-1, 64)
            path.write(b"//usr/bin/true")
            address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(path)))
            execv = ctypes.CDLL(None).execv
            if (flipper := os.fork()) == 0:
                for _ in range(100000000):
                    path[0] = 46
                    path[0] = 47
                os._exit(0)
            statuses = set()
            for _ in range(60):
                if (child := os.fork()) == 0:
                    os._exit(execv(address, (ctypes.c_char_p * 2)(b"true")))
                statuses.add(os.waitpid(child, 0)[1])
            os.kill(flipper, 9)
            print(1 << 8 in statuses, flush=True)
            os.execv("made.wasm", ["made"])""")
        self.assertEqual(self.output(*self.box(*RUNS), "--limit=instructions=1M", *race),
                         "False\n")
        # Without a budget either file may run, and the monitor must survive its second check.
        self.assertIn(self.output(*self.box(*RUNS), *race), ("True\n", "False\n"))

    def test_under_a_budget_a_module_cannot_leave_a_link_to_a_native_program(self):
        shutil.copy(self.module("wasi/tool.c"), "tool.wasm")
        shell = os.path.relpath(os.path.realpath("/bin/sh"))
        script = (f"rm -f *.link; ./tool.wasm symlink {shell} sh.link symlink made.wasm made.link;"
                  "./made.link && echo echo native | ./sh.link")
        self.assertEqual(self.sh(script), (0, "ok\nok\nnative\n", ""))
        status, output, errors = self.sh(script, "--limit=instructions=1M")
        self.assertEqual((status, output), (NOT_ACCEPTED, "ok\nok\n"))
        self.assertIn("sh.link: Permission denied", errors)

    def test_under_a_budget_a_native_program_cannot_pass_for_a_module(self):
        for name, ending in {"a.sh": (0, "ran\n"), "a.wasm": (OWN_ERROR, "")}.items():
            make(name, text="#!/bin/sh\necho ran; ./made.wasm\n")
            os.chmod(name, 0o755)
            ended = self.mapbox(*self.box(*RUNS), "--limit=instructions=1M", f"./{name}")
            self.assertEqual(ended[:2], ending, ended[2])

    def test_a_module_cannot_open_the_counter_page_of_one_that_is_starting(self):
        shutil.copy(self.module("wasi/tool.c"), "tool.wasm")
        # The loader waits for the pipe, so the first module's host still has its descriptors.
        _, output, errors = self.sh("""
            mkfifo /tmp/pipe; LD_PRELOAD=/tmp/pipe ./made.wasm 8>/tmp/file & exec 9>/tmp/pipe
            for fd in /proc/$!/fd/*; do
                case $(readlink $fd) in *ledger*) ln -s $fd page;; esac
            done
            ln -s /proc/$!/fd/8 file; ./tool.wasm put file text edit page
            exec 9>&-; wait""", "--limit=instructions=1M",
                                    rules=[*RUNS, "path allow read /proc /dev/null"])
        self.assertEqual(output.split(), ["ok", "EACCES"], errors)

    def test_a_budget_with_no_module_is_an_error(self):
        status, _, errors = self.sh("true", "--limit=instructions=1M")
        self.assertEqual((status, self.report["instructions"]), (OWN_ERROR, None))
        self.assertIn("started no module", errors)

    def test_rustc_cannot_serve_it(self):
        status, _, errors = self.sh("./made.wasm", "--wasm=rust")
        self.assertEqual(status, OWN_ERROR)
        self.assertIn("only --wasm direct", errors)

    def test_a_child_box_holds_a_module_to_its_label(self):
        shutil.copy(self.module("wasi/tool.c"), "tool.wasm")
        make("a", "b", text="text")
        make(self.home / ".mapcap", text=f"program {self.work}/tool.wasm reader(%a2)\n"
                                         "include defaults\n")
        said = self.sh("./tool.wasm cat a cat b; :", rules=[*RUNS, "childbox labelled reader"])
        self.assertEqual(said[1].split(), ["text", "ok", "ENOENT"])

    def test_a_check_does_not_charge_a_pipeline_for_compiling(self):
        make("pupil/")
        self.assembled(LARGE, "pupil/a.wasm")
        make("checks.yaml", text=json.dumps({"checks": {command: {"steps": [{"run": command}]}
                                                        for command in ("./a.wasm | cat",
                                                                        "env ./a.wasm | cat")}}))
        argv = [BINARY, "check", "--json", "-j1", "--engine", ENGINE, "checks.yaml", "pupil"]
        named, unnamed = (check["script"][0] for check in
                          json.loads(self.launch(argv).finish()[1])["results"].values())
        self.assertEqual((named["instructions"], unnamed.get("instructions")), (0, None))
        self.assertLess(named["cpu_seconds"], unnamed["cpu_seconds"] / 2)

    def test_memory_that_compiling_takes_is_no_verdict(self):
        make("pupil/")
        self.assembled('(module (func (export "_start") f32.const 0 '
                       f'{"i64.trunc_f32_u f32.convert_i64_u " * 250000} drop))', "pupil/a.wasm")
        self.assembled('(module (func (export "_start") unreachable))', "pupil/trap.wasm")
        status, _, errors = self.mapbox(*self.box(), "--limit=memory=1M", "pupil/a.wasm")
        self.assertEqual(status, OWN_ERROR)
        self.assertIn("compiling a module took too much memory", errors)
        make("checks.yaml", text=json.dumps({"limits": {"memory": "1M"}, "checks": {
            command: {"steps": [{"run": command}]}
            for command in ("./a.wasm | cat", "./trap.wasm")}}))
        argv = [BINARY, "check", "--json", "-j1", "--engine", ENGINE, "checks.yaml", "pupil"]
        large, trap = json.loads(self.launch(argv).finish()[1])["results"].values()
        self.assertEqual((large["result"], trap["result"]), (None, False))
        self.assertIn("compiling a module took too much memory", large["error"])

    def test_a_check_tells_a_trap_from_a_signal(self):
        make("pupil/")
        self.assembled('(module (func (export "_start") unreachable))', "pupil/a.wasm")
        for command, note in (("./a.wasm", "module that trapped"), ("kill -6 $$", "by signal 6")):
            make("checks.yaml", text=json.dumps({"checks": {"a": {"steps": [{"run": command}]}}}))
            argv = [BINARY, "check", "--engine", ENGINE, "checks.yaml", "pupil"]
            self.assertIn(note, self.launch(argv).finish()[1])

    def test_a_check_can_use_a_pipe(self):
        make("pupil/in", text="b\na\n")
        shutil.copy("p.wasm", "pupil")
        shutil.copy("/bin/cat", "pupil/native.wasm")
        commands = ["cat in | ./p.wasm echo 0 | sort", "./p.wasm echo 0 < in",
                    "./p.wasm spin 9000 | cat", "./gone.wasm | cat", "./native.wasm < in | sort",
                    "sort in | cat"]
        make("checks.yaml", text=json.dumps({"checks": {command: {"steps": [
            {"run": command, "limits": {"instructions": "1M"}}]}
            for command in commands}}))
        argv = [BINARY, "check", "--json", "-j1", "--engine", ENGINE, "checks.yaml", "pupil"]
        results = list(json.loads(self.launch(argv).finish()[1])["results"].values())
        self.assertEqual([check["result"] for check in results],
                         [True, True, False, False, False, None])
        self.assertEqual(*(check["script"][0]["instructions"] for check in results[:2]))

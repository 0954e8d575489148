"""mapbox check: whose fault a failure is, and what may not change a verdict."""

import json
import os
import re
import signal
import socket
import subprocess

from support.case import OWN_ERROR, make
from support.host import BINARY, ENGINE, view_expected
from test_check import Graded, suite

DEEP = """int f(int n) { volatile char b[64]; b[0] = 1; return n ? f(n - 1) + b[0] : 0; }
          int main(void) { return f(500000) != 500000; }"""


class Verdicts(Graded):
    def verdicts(self, checks: str, *options: str, shell: str = ":") -> dict:
        """Each check's result or error, after `shell` has run in the teacher's shell."""
        make("checks.yaml", text=checks)
        status, output, self.errors = self.launch(
            ["bash", "-c", f'{shell}; exec "$@"', "-", BINARY, "check", "--json", "--engine",
             ENGINE, *options, "checks.yaml", "sub"]).finish()
        self.assertTrue(output, self.errors)
        self.report = json.loads(output)["results"]
        verdicts = {name: check.get("error", check["result"])
                    for name, check in self.report.items()}
        erred = any(isinstance(verdict, str) for verdict in verdicts.values())
        self.assertEqual(status, OWN_ERROR if erred else int(not all(verdicts.values())))
        return verdicts

    def assertVerdicts(self, *rows: tuple, options: tuple = (), shell: str = ":") -> None:
        """Each row is a command, a step or several, and a result or a pattern for its error."""
        checks = {f"c{number}": {"run": steps} if isinstance(steps, str) else steps
                  for number, (steps, _) in enumerate(rows)}
        verdicts = self.verdicts(suite(**checks), *options, shell=shell)
        for name, (steps, wanted) in zip(checks, rows):
            if isinstance(wanted, str):
                self.assertRegex(str(verdicts[name]), wanted, steps)
            else:
                self.assertIs(verdicts[name], wanted, (steps, self.report[name]))


class Errors(Verdicts):
    def test_a_program_that_the_machine_lacks(self):
        lacking = "the checks run (/usr/bin/)?nocc, which is not installed"
        self.assertVerdicts(
            *((command, lacking) for command in (
                "nocc a.c", "false && nocc", "nocc 2>/dev/null | cat", "/usr/bin/nocc",
                "A=b timeout 5 env C=d 'nocc' <in", "bash -c 'cd .; nocc' || true",
                "if true; then\n  nocc # comment\nfi")),
            *((command, True) for command in (
                "echo nocc >nocc; true nocc # nocc", "nocc a.c || echo a.c", "nocc() { :; }; nocc",
                "if command -v nocc; then nocc; fi", "for nocc in a b; do :; done",
                "case a in nocc) ;; esac", "cat <<E\nnocc\nE", "cp /bin/true nocc; PATH=. nocc",
                "bash -c 'a=(nocc); ((nocc = 1))'", "echo \"$(echo a; echo nocc)\"")),
            ({"run": "nocc", "exit": 127}, True))

    def test_a_submission_cannot_make_its_failure_an_error(self):
        make("sub/liar", mode=0o755, text="#!/bin/sh\necho 'sh: 1: gcc: not found' >&2; exit $1\n")
        make("sub/calls", mode=0o755, text="#!/bin/sh\nnocc\n")
        make("sub/imports.py", "sub/json.py", text="import tensorflow\n")
        make("sub/native.wasm", mode=0o755, text="#!/bin/sh\n")
        self.assertVerdicts(
            *((command, False) for command in (
                "./liar 127", "./liar 126", "./liar 125", "./a.out", "./calls",
                "python3 imports.py", "python3 -m theirs", "kill -KILL $$", "kill -KILL 0")),
            *(({"run": command, "limits": {"instructions": "1M"}, "exit": "any"}, False)
              for command in ("./a.wasm", "./a.out", "./native.wasm")))

    def test_a_python_package_that_the_machine_lacks(self):
        make("driver.py", text="import os, tensorflow.keras\n")
        make("theirs.py", text="import hello\n")
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", "bare"], check=True)
        lacking = "the Python package tensorflow, which is not installed"
        self.assertVerdicts(
            ({"run": "python3 -B -m tensorflow", "exit": "nonzero"}, lacking),
            ("python3 -c 'import os; from tensorflow import keras'", lacking),
            ([{"copy": "driver.py"}, {"run": "python3 driver.py"}], lacking),
            ([{"copy": "theirs.py"}, {"run": "python3 theirs.py"}], False),
            options=("--ro", "bare", "--env", f"PATH={self.work}/bare/bin:/usr/bin"))

    def test_a_library_that_the_machine_lacks(self):
        lacking = "the checks link with -lnosuch, which is not installed for cc"
        self.assertVerdicts(
            ("cc a.c -lm -lnosuch", lacking), ("cc a.c -l nosuch && ./a.out", lacking),
            ("cc absent.c -lm", False), ("cc a.c -L. -lnosuch", False),
            ("LIBRARY_PATH=. cc a.c -lnosuch", False), ("ls -lnosuch absent", False))

    def test_limits_that_no_submission_could_meet(self):
        make("long", text="x" * 2000)
        write = "head -c 2000 /dev/zero | tr '\\0' x"
        self.assertVerdicts(
            ({"run": write, "stdout": {"file": "long"}, "limits": {"output": 2000}}, True),
            ({"run": write, "stdout": "x", "limits": {"output": 1999}}, False),
            ({"run": write, "stdout": {"file": "long"}, "limits": {"output": 1999}},
             "has 2000 bytes, and the output limit is 1999"),
            ([{"run": f"{write} >out", "limits": {"filesize": 1000}}, {"diff": ["out", "long"]}],
             "larger than the filesize limit"),
            ({"run": "true", "limits": {"instructions": "1M"}}, "cannot meter true: .*native"))
        self.assertVerdicts(({"copy": "long"}, "larger than the disk limit"),
                            options=("--limit", "disk=1K"))


class Shell(Verdicts):
    def test_a_job_inherits_nothing(self):
        make("data")
        facts = ("umask; ulimit -s; ulimit -n; ulimit -f; ulimit -t; ulimit -v; ulimit -d; "
                 "stat -c %a data; env | sort | grep -v 'HOME=\\|PWD='; uname -m; "
                 "grep 'Sig[BI]' /proc/self/status; (: <&7) 2>/dev/null; echo $?")
        checks = suite(a=[{"copy": "data"}, {"run": facts, "stdout": {"match": "^0022\n8192\n"}}])
        seen = []
        for shell in (":", "ulimit -S -s 512 -n 64 -f 0 -t 9 -v 900000 -d 800000; umask 277; "
                      f"trap '' INT PIPE SYS XFSZ {signal.SIGRTMAX:d}; exec 7<data; "
                      "export LC_ALL=C LANG=C TZ=EST5 TERM=vt100 NO_COLOR=1 PYTHONPATH=/"):
            self.assertEqual(self.verdicts(checks, shell=shell), {"a": True})
            seen.append(self.report["a"]["script"][1]["actual"])
        self.assertEqual(*seen)

    def test_the_stack(self):
        make("deep.c", text=DEEP)
        subprocess.run(["gcc", "-o", "sub/deep", "deep.c"], check=True)
        self.assertVerdicts(("./deep", False),
                            ({"run": "./deep", "limits": {"stack": "128M"}}, True),
                            ("ulimit -s 131072; ./deep", True), shell="ulimit -S -s 262144")

    def test_a_failure_under_a_hard_limit_is_no_verdict(self):
        self.assertVerdicts(("true", True), ("false", False),
                            ({"run": "false", "limits": {"stack": "64M"}}, "ulimit -H -s"),
                            ("ulimit -s unlimited", "ulimit -H -s"), shell="ulimit -s 8192")
        self.assertVerdicts(("true", True), ("false", "ulimit -H -v"), shell="ulimit -v 4000000")

    def test_the_active_virtual_environment_is_used(self):
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", "v"], check=True)
        make(next(self.work.glob("v/lib/*/site-packages")) / "course.py", text="")
        make("sub/a.py", text="import course\n")
        make("v/answers")
        active = ". v/bin/activate"
        self.assertVerdicts(("python3 a.py", True), ("python a.py", True), ("python3 b.py", False),
                            (f"cat {self.work}/v/answers", False),
                            (f"touch {self.work}/v/bin/x", False), shell=active)
        self.assertVerdicts(("python3 a.py", True), ("python3 b.py", False),
                            options=("--ro", "v", "--env", "PATH"), shell=active)
        self.assertVerdicts(("python3 a.py", False), options=("--env", "PATH=/usr/bin"),
                            shell=active)


class Causes(Verdicts):
    def test_a_missing_file_is_told_with_what_is_there(self):
        make("yaml/checks.yaml", text=suite(a={"exists": "a.c"}))
        make("python/.cs50.yml", text='check50: {files: [!exclude "*", !require a.c]}')
        make("python/__init__.py", text="import check50\n@check50.check()\ndef a(): pass\n")
        make("sub/A.c", "sub/hw/a.c", "sub/\x1b[2J", *(f"many/{n}" for n in range(8)))
        for checks in "yaml", "python":
            _, output, _ = self.launch([BINARY, "check", checks, "sub"]).finish()
            self.assertRegex(output, r"the submission has .*A\.c, hw/\n")
            self.assertNotIn("\x1b", output)
        _, output, _ = self.launch([BINARY, "check", "yaml", "many"]).finish()
        self.assertIn("has 0, 1, 2, 3, 4, 5 and 2 more\n", output)

    def test_a_directory_without_checks(self):
        make("sub/a.c")
        status, _, errors = self.launch([BINARY, "check", "sub", "sub"]).finish()
        self.assertEqual(status, OWN_ERROR)
        self.assertIn("sub has no checks.yaml, .cs50.yml or problem.yaml", errors)

    def test_a_failure_names_the_marks_in_what_the_checks_gave(self):
        make("sub/a")
        for name, text in {"in": "\ufeff1\r\n", "t.sh": "true\r\n", "t.py": "\r\n",
                           "clean": "2\n"}.items():
            (self.work / name).write_bytes(text.encode())
        make("checks.yaml", text=suite(
            a={"run": "grep -x 1", "stdin": {"file": "in"}},
            b=[{"copy": ["t.sh", "t.py"]}, {"run": "sh t.sh"}],
            c=[{"run": "grep -x 1", "stdin": {"file": "clean"}}, {"copy": "in"}]))
        _, output, _ = self.launch([BINARY, "check", "checks.yaml", "sub"]).finish()
        self.assertEqual(re.findall("the checks'.*", output),
                         ["the checks' input has a byte-order mark and CRLF line ends",
                          "the checks' t.sh has CRLF line ends"])


class Box(Verdicts):
    def test_rules_and_shorthands(self):
        make("read", "ruled", "other", "written", "sub/key.pem")
        self.assertVerdicts(
            (f"cat {self.work}/read {self.work}/ruled", True), (f"cat {self.work}/other", False),
            (f"echo >{self.work}/written", True), (f"echo >{self.work}/read", False),
            ("cat key.pem", False), ({"run": "echo $A1 $B $C $D", "stdout": "a b$ c"}, True),
            options=("--ro", "read", "--rw", "written", "--hide", "*.pem", "--env", "A*", "--env",
                     "B=b$", "--rule", "putenv C", "--rule", f"path allow read {self.work}/ruled"),
            shell="export A1=a C=c D=d")

    def test_a_submission_cannot_steer_a_rule(self):
        for option, message in (("--rule=path allow read data", "'data' is not an absolute"),
                                ("--rule=path allow read /a $homedir/b", "is not an absolute"),
                                ("--rule=include more.box", "is not an absolute"),
                                ("--ro=gone", "--ro gone: No such file"),
                                ("--net=http://a", "--net needs HOST")):
            status, output, errors = self.check(suite(a={"run": "true"}), option)
            self.assertEqual((status, output), (OWN_ERROR, ""))
            self.assertIn(message, errors)

    def test_a_passed_path_never_leads_into_the_submission(self):
        make("sub/false", text="#!/bin/sh\n", mode=0o755)
        self.assertVerdicts(("./false", True), ("env false", False), options=("--env", "PATH"),
                            shell="PATH=:.:$PATH")

    def test_terminals_and_loopback(self):
        # Bound with SO_REUSEADDR and not listening, the port is the checks' to take.
        held = self.enterContext(socket.socket())
        held.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        held.bind(("127.0.0.1", 0))
        make("sub/a.py", text="import os, socket, time\nos.openpty()\n"
             f"s = socket.create_server({held.getsockname()})\n"
             "socket.create_connection(s.getsockname())\ntime.sleep(0.2)\n")
        self.assertVerdicts(*[("python3 a.py", True)] * 3,
                            ("echo Address already in use; false", False), options=("-j4",))

    def test_leaks_are_found_or_said_to_be_unchecked(self):
        make("a.c", text="void *malloc(unsigned long); int main(int count, char **words) {"
             "for (int i = 0; i < 9; i++) ((char *)malloc(1))[count - 1] = 0; }")
        subprocess.run(["gcc", "-fsanitize=address", "-o", "sub/a", "a.c"], check=True)
        checked = view_expected() and os.getuid() != 0
        self.assertVerdicts(("./a", not checked), ("./a overflow", False))
        self.assertEqual("leaks_unchecked" in self.report["c0"]["script"][0], not checked)
        self.assertEqual("leaks were not checked" in self.errors, not checked)


class Text(Verdicts):
    def test_accents(self):
        composed, decomposed = "caf\u00e9", "cafe\u0301"
        self.assertVerdicts(*(({"run": f"printf '{printed}'", "stdout": wanted}, result)
                              for printed, wanted, result in (
            (composed, decomposed, True), (decomposed, composed, True), ("cafe", decomposed, False),
            (f"\\377{composed}", {"contains": decomposed}, True), ("\\377", "\ufffd", False),
            (composed, {"match": f"^{decomposed}$"}, True), (decomposed, {"match": "e\\pM"}, True),
            (composed, {"exactly": decomposed}, False))))

    def test_a_difference_that_cannot_be_seen_is_named(self):
        for printed, wanted, note in (
                ("a ", "a", "line 1: expected nothing more, and got a space"),
                ("a\nb\t\nc", "a\nb\nc", "line 2: expected a newline, and got a tab"),
                ("a\u00a0b", "a b", "expected a space, and got U+00A0 (NO-BREAK SPACE)"),
                ("\u0430", "a", 'expected "a", and got U+0430 (CYRILLIC SMALL LETTER A)')):
            step = {"run": f"echo '{printed}'", "stdout": wanted}
            self.assertIn(note, self.check(suite(a=step))[1])

"""mapbox check with check50's problems: the Python package's core, `files:`, and the boxes."""

import glob
import hashlib
import json
import os
import sqlite3
import subprocess
import textwrap
from collections import namedtuple

from support.case import OWN_ERROR, BoxTest, make, tree
from support.host import BINARY, ENGINE

Ended = namedtuple("Ended", "status out err")


def write(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    make(path, text=textwrap.dedent(text))


class Problem(BoxTest):
    def setUp(self):
        super().setUp()
        make("sub/")

    def problem(self, checks: str, config: str = "check50: true", name: str = "problem") -> None:
        write(f"{name}/.cs50.yml", config)
        write(f"{name}/__init__.py", "import check50, os\nfrom check50 import check, run\n"
              + textwrap.dedent(checks))

    def check(self, *options: str, path: str = "problem") -> Ended:
        ended = self.launch([BINARY, "check", "--engine", ENGINE, *options, path, "sub"]).finish()
        self.assertEqual(tree(self.root / "tmp"), [])
        return Ended(*ended)

    def results(self, *options: str, **choices) -> dict:
        ended = self.check("--json", *options, **choices)
        self.assertTrue(ended.out, ended.err)
        return json.loads(ended.out)["results"]

    def verdicts(self, *options: str, **choices) -> dict:
        """True for a pass, None for a skip, and otherwise the reason."""
        return {name: "error: " + each["error"] if "error" in each
                else each.get("rationale", each["result"])
                for name, each in self.results(*options, **choices).items()}


class Checks(Problem):
    def test_a_dialogue_on_a_terminal(self):
        write("sub/twice", """
            test -t 0 -a -t 1 -a -t 2 || exit 9
            while printf 'Number: '; read n; do [ "$n" -gt 0 ] 2>/dev/null && break; done
            echo "got $((${n:-0} * 2))" >&2; exit 3""")
        self.problem(r"""
            from pexpect import EOF
            @check()
            def right():
                assert run("sh twice").stdin("x").reject().stdin("4").stdout() == "got 8\n"
                run("sh twice").stdin("6").stdout(12).stdout(check50.EOF).exit(3)
                run("sh twice").stdin(EOF).stdout("^got 0\n$")
                run("echo a.c").stdout("a.c\n", regex=False)
                run("echo one; printf 'Next: '; read x").stdout(r"^one\s*$").stdin("").exit(0)
                assert run("echo $A$B", env={"A": "' $"}).stdout() == "' $\n"
                assert run("head -1").stdin("a", prompt=False).stdout() == "a\n"
                assert run("exit 7").exit() == 7
                for _ in range(17):
                    run("cat")
            @check()
            def wrong(): run("sh twice").stdin("6").stdout("got 1\n", "one")
            @check()
            def literal(): run("echo abc").stdout("a.c", regex=False)
            @check()
            def accepts(): run("sh twice").stdin("1").reject(timeout=30)
            @check()
            def silent(): run("true").stdin("1")
            @check()
            def status(): run("exit 1").exit(0)
            @check()
            def crash(): run("kill -SEGV $$").exit()
            @check()
            def waits(): run("cat").exit(timeout=0.2)
            @check(timeout=0.3)
            def spins():
                for _ in range(10**10): pass
            """)
        self.assertEqual(self.verdicts(), {
            "right": True,
            "wrong": r'expected "one", not "got 12\n"',
            "literal": r'expected "a.c", not "abc\n"',
            "accepts": "expected program to reject input, but it did not",
            "silent": "expected prompt for input, found none",
            "status": "expected exit code 0, not 1",
            "crash": "failed to execute program due to segmentation fault",
            "waits": "timed out while waiting for program to exit",
            "spins": "check timed out after 0.3 seconds"})

    def test_dependencies_pass_on_files_and_state(self):
        write("problem/data/in.txt", "teacher's")
        write("sub/data/in.txt", "student's")
        self.problem(f"""
            @check(max_log_lines=2)
            def first():
                '''is described'''
                check50.include("data")
                for line in "abc": check50.log(line)
                check50.data(n=1)
                print(_("goes nowhere"))
                return {{1, 2}}
            @check(first)
            def second(state):
                assert state == {{1, 2}}
                assert check50.hash("data/in.txt") == "{hashlib.sha256(b"teacher's").hexdigest()}"
                raise check50.Missing("x", ["y"], help="try")
            @check(second)
            def third(): pass
            @check()
            @check50.hidden("no")
            def secret(): run("echo 41").stdout("42")
            """)
        first, second, third, secret = self.results(path="problem/.cs50.yml").values()
        self.assertEqual((first["description"], first["log"], first["data"]),
                         ("is described", ["...", "b", "c"], {"n": 1}))
        self.assertEqual((second.get("rationale"), second["help"], second["dependencies"]),
                         ('did not find "x" in "y"', "try", ["first"]))
        self.assertIsNone(third["result"])
        self.assertEqual((secret["rationale"], secret["hidden"], secret.get("log")),
                         ("no", True, None))
        self.assertNotIn('"42"', json.dumps(secret))

    def test_imported_checks_use_this_problems_files(self):
        self.problem("""
            @check()
            def same(): check50.include("want"); run("cat want").stdout("more")
            """, name="less")
        self.problem('check50.import_checks("../less")\nfrom less import *')
        write("less/want", "less")
        write("problem/want", "more")
        self.assertEqual(self.verdicts(), {"same": True})

    def test_the_active_venv_is_used(self):
        subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", "v"], check=True)
        write(f"{glob.glob('v/lib/python3*/site-packages')[0]}/course.py", "")
        write("v/notes", "")
        self.problem(f"""
            import course
            @check()
            def uses():
                run("python3 -c 'import course'").exit(0)
                run("cat {os.path.abspath("v/notes")}").exit(1)
            """)
        self.assertRegex(self.check().err, "library course")
        ended = self.launch(["/usr/bin/env", f"PATH={os.path.abspath('v/bin')}:/usr/bin", BINARY,
                             "check", "--engine", ENGINE, "problem", "sub"]).finish()
        self.assertEqual(ended, (0, "pass  uses\n1 of 1 passed\n", ""))

    def test_the_teachers_faults_are_errors(self):
        self.problem("""
            @check()
            def program(): run("no-such-compiler a.c").exit(0)
            @check()
            def students(): run("./absent").exit(0)
            @check()
            def file(): check50.include("absent")
            @check()
            def slip(): 1 / 0
            @check()
            def later(): run("true && timeout 5 no-such-compiler 'a.c' | cat").exit(0)
            """)
        verdicts = self.verdicts()
        self.assertRegex(verdicts["program"], "^error: .*no-such-compiler")
        self.assertRegex(verdicts["later"], "^error: .*no-such-compiler")
        self.assertEqual(verdicts["students"], "expected exit code 0, not 127")
        self.assertRegex(verdicts["file"], "^error: .*include absent")
        self.assertRegex(verdicts["slip"], "^error: __init__.py:11: .*ZeroDivisionError")

    def test_a_file_that_the_program_did_not_write_is_a_failure(self):
        write("problem/forgotten", "")
        self.problem("""
            @check()
            def absent(): open("out.txt")
            @check()
            def folder(): run("mkdir out.txt").exit(0); open("out.txt")
            @check()
            def not_included(): open("forgotten")
            @check()
            def teachers(): open(check50.internal.check_dir / "out.txt")
            """)
        verdicts = self.verdicts()
        self.assertEqual(verdicts["absent"], "cannot use out.txt: No such file or directory")
        self.assertEqual(verdicts["folder"], "cannot use out.txt: Is a directory")
        self.assertRegex(verdicts["not_included"], "^error: .*forgotten")
        self.assertRegex(verdicts["teachers"], "^error: .*out.txt")

    def test_files_holds_for_checks_that_come_through_a_pipe(self):
        write("sub/kept", "")
        write("sub/dropped", "")
        write("problem/.cs50.yml", """
            check50:
              files: [!exclude dropped]
              checks: {only: [{run: test -e kept -a ! -e dropped, exit: 0}]}
            """)
        status, output, errors = self.launch(
            ["sh", "-c", 'cat problem/.cs50.yml | "$@"', "-", BINARY, "check", "--engine", ENGINE,
             "/dev/stdin", "sub"]).finish()
        self.assertEqual(status, 0, output + errors)

    def test_an_archive_keeps_a_required_directory(self):
        write("work/src/main.c", "")
        subprocess.run(["tar", "cf", "sub.tar", "work"], check=True)
        self.problem("""
            @check()
            def exists(): check50.exists("src/main.c")
            """, "check50: {files: [!require src/main.c]}")
        status, output, errors = self.launch(
            [BINARY, "check", "--engine", ENGINE, "problem", "sub.tar"]).finish()
        self.assertEqual(status, 0, output + errors)

    def test_a_problem_that_cannot_load_is_refused(self):
        for checks, config, message in (
                ("import no_such_library", "check50: true", "library no_such_library"),
                ("", "check50: {dependencies: [no-such-library>=2]}",
                 "problem: the checks need the Python library no-such-library,"),
                ("def f(:", "check50: true", "SyntaxError.*line 3"),
                ("", "check50: true", "holds no checks"),
                ("", "check50: {checks: other.py}", "other.py: No such file"),
                ("", "check50: {files: [a.c]}", "1:19: expected !include"),
                ("", "check50: {files: [!require ../a]}", "not a path within")):
            with self.subTest(message):
                self.problem(checks, config)
                ended = self.check()
                self.assertEqual(ended.status, OWN_ERROR)
                self.assertRegex(ended.err, message)

    def test_files_selects_what_is_graded(self):
        for name in "a.c b.c z.h .dot.c d/e.c d/f.txt lib/g.txt other/h.txt".split():
            write(f"sub/{name}", "")
        files = '[!exclude "*", !include "*.c", !include lib/, !exclude b.c, !require z.h]'
        listing = "find . -type f | sort | xargs echo are"
        wanted = "are ./a.c ./d/e.c ./lib/g.txt ./z.h\\n"
        self.problem(f'@check()\ndef a(): run("{listing}").stdout("{wanted}")',
                     f"check50: {{files: {files}}}")
        write("yaml/.cs50.yaml",
              f'check50: {{files: {files}, '
              f'checks: {{a: [{{run: {listing}, stdout: "{wanted}"}}]}}}}')
        for path in "problem", "yaml":
            self.assertEqual(self.verdicts(path=path), {"a": True})
        os.remove("sub/z.h")
        for path in "problem", "yaml":
            self.assertRegex(self.check(path=path).out, "FAIL.*\n.*z.h\n.*no such file")


class Guards(Problem):
    def test_a_command_has_nothing_of_the_checks(self):
        write("problem/answer", "42")
        self.problem("""
            @check()
            def first(): return "state"
            @check(first)
            def apart():
                answer = check50.internal.check_dir / "answer"
                assert answer.read_text() == "42"
                run(f"cat {answer}").stdout("No such file").exit(1)
                run("echo 1 > mine && cat mine").stdout("1").exit(0)
                run("cat ../0.state").stdout("No such file").exit(1)
                assert run("echo 1 > ../0.state").exit() != 0
                held = run("ls -l /proc/[0-9]*/fd/ /proc/self/fd/").stdout()
                assert "/dev/pts" in held
                for socket in check50._grader._incoming.fileno(), check50._grader._handover:
                    assert f"[{os.fstat(socket).st_ino}]" not in held
            """)
        self.assertEqual(self.verdicts(), {"first": True, "apart": True})

    def test_a_link_leads_the_checks_nowhere(self):
        write("problem/answer", "42")
        write("sub/own", "7")
        os.symlink(os.path.abspath("problem/answer"), "sub/answer")
        os.symlink(os.path.abspath("problem"), "sub/folder")
        os.symlink("own", "sub/near")
        self.problem("""
            import pathlib
            @check()
            def near(): assert open("near").read() == "7"
            @check()
            def file(): open("answer")
            @check()
            def folder(): pathlib.Path("folder/answer").read_text()
            @check()
            def low(): os.open("answer", os.O_RDONLY)
            @check()
            def replaced(): check50.include("answer"); assert not os.path.islink("answer")
            """)
        leaves = " is a symbolic link that leads out of the submission"
        self.assertEqual(self.verdicts(), {
            "near": True, "file": "answer" + leaves, "folder": "folder/answer" + leaves,
            "low": "answer" + leaves, "replaced": True})

    def test_sqlite_opens_no_database_of_the_problems(self):
        make("problem/")
        for path in ("problem/answers.db", "sub/own.db"):
            database = sqlite3.connect(path)
            database.executescript("CREATE TABLE t AS SELECT 42")
            database.close()
        answers = os.path.abspath("problem/answers.db")
        os.symlink(answers, "sub/link.db")
        scripts = {"own": "ATTACH 'own.db' AS a", "memory": "ATTACH ':memory:' AS a; VACUUM",
                   "path": f"ATTACH '{answers}' AS a", "link": "ATTACH 'link.db' AS a",
                   "computed": f"ATTACH '' || '{answers}' AS a",
                   "address": f"ATTACH 'file:{answers}?mode=ro' AS a"}
        self.problem(textwrap.dedent("""
            import sqlite3
            def execute(script):
                try: sqlite3.connect("own.db", uri=True).executescript(script)
                except sqlite3.Error as error: raise check50.Failure(error)
            @check()
            def opened(): sqlite3.connect("file:link.db?mode=ro", uri=True)
            """) + "".join(f"@check()\ndef {name}(): execute({script!r})\n"
                           for name, script in scripts.items()))
        self.assertEqual(self.verdicts(), dict.fromkeys(scripts, "not authorized") | {
            "own": True, "memory": True,
            "opened": "link.db is a symbolic link that leads out of the submission"})

    def test_what_follows_a_hidden_check_is_hidden(self):
        write("sub/hoard", "cat saved && exit 1; echo $1 >saved")
        self.problem("""
            @check()
            @check50.hidden("wrong")
            def first(): run("sh hoard swordfish").exit(0)
            @check(first)
            def second(): run("sh hoard").stdout("right")
            @check()
            def apart(): pass
            """)
        results = self.results()
        self.assertEqual([each.get("hidden") for each in results.values()], [True, True, None])
        self.assertIs(results["second"]["result"], False)
        self.assertNotIn("swordfish", self.check("--gradescope").out)

    def test_the_checks_load_no_library_of_the_students(self):
        write("sub/mine.c", "int mine(void) { return 7; }")
        self.problem("""
            import ctypes
            @check()
            def students():
                run("cc -shared -fPIC -o mine.so mine.c").exit(0, timeout=60)
                ctypes.CDLL("./mine.so")
            @check()
            def systems(): assert ctypes.CDLL("libc.so.6").abs(-7) == 7
            """)
        verdicts = self.verdicts()
        self.assertRegex(str(verdicts["students"]), "^error: .*would run mine.so")
        self.assertIs(verdicts["systems"], True)

    def test_the_checks_run_no_code_of_the_students(self):
        write("sub/json.py", "raise SystemExit")
        write("sub/mine.py", "import sys; sys.was_here = True")
        write("private/key", "")
        self.problem("""
            import subprocess, sys
            @check()
            def boxed():
                run("python3 -c 'import mine'").exit(0)
                assert not os.path.exists(check50.internal.check_dir / "../private/key")
            @check()
            def imports():
                sys.path.append(os.getcwd())
                import mine
                assert mine.sys.was_here and not hasattr(sys, "was_here")
            @check()
            def loads(): check50.internal.import_file("mine", "mine.py")
            @check()
            def starts(): subprocess.run(["python3", "mine.py"])
            """)
        verdicts = self.verdicts()
        self.assertIs(verdicts["boxed"], True)
        self.assertIs(verdicts["imports"], True)
        self.assertRegex(verdicts["loads"], "^error: .*would run mine.py")
        self.assertRegex(verdicts["starts"], "^error: .*check50.run")

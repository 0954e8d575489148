"""mapbox check: series of checks against real programs, and what it makes of bad ones."""

import csv
import io
import json
import os
import shutil
import signal
import textwrap
import unittest

from support.case import OWN_ERROR, BoxTest, content, make, tree
from support.host import BINARY, ENGINE
from support.process import wait_until

PAPER = """
    checks:
      compiles:
        description: Does hello.c compile?
        steps:
          - {run: gcc hello.c, exit: 0}
      runs:
        description: Does a.out print "hello, world"?
        needs: [compiles]
        steps:
          - {run: ./a.out, stdout: 'hello, world', exit: 0}
          - {run: ./a.out, stdout: {match: '^hello, world$'}}
    """


def hello(greeting: str, status: int) -> str:
    return f'int puts(const char *); int main(void) {{ puts("{greeting}"); return {status}; }}\n'


def entry(kind: str, expected: str | int, actual: str | int, actual_kind: str = "") -> dict:
    return {"expected": {"type": kind, "value": expected},
            "actual": {"type": actual_kind or kind, "value": actual}}


def suite(**checks: dict | list) -> str:
    """Each check is a step, a list of steps, or whole. JSON is YAML."""
    def whole(check: dict | list) -> dict:
        if "steps" in check:
            return check
        return {"steps": check if isinstance(check, list) else [check]}
    return json.dumps({"checks": {name: whole(check) for name, check in checks.items()}}, indent=1)


class Graded(BoxTest):
    def setUp(self):
        super().setUp()
        make("sub/")

    def begin(self, checks: str, *options: str, directories=("sub",), path="checks.yaml"):
        make(path, text=textwrap.dedent(checks))
        return self.launch([BINARY, "check", "--engine", ENGINE, *options, path, *directories])

    def check(self, *words: str, **choices) -> tuple[int, str, str]:
        ended = self.begin(*words, **choices).finish()
        self.assertEqual(tree(self.root / "tmp"), [])
        return ended

    def results(self, checks: str, *options: str, **choices) -> dict:
        status, output, errors = self.check(checks, "--json", *options, **choices)
        self.assertEqual(errors, "")
        results = json.loads(output)["results"]
        self.assertEqual(status, 0 if all(check["result"] for check in results.values()) else 1)
        return results

    def failures(self, checks: str, *options: str, **choices) -> dict:
        """The last entry of each check that did not pass; None for one that did not run."""
        return {name: (check["script"] or [None])[-1] for name, check in
                self.results(checks, *options, **choices).items() if not check["result"]}


class Paper(Graded):
    def test_the_four_results(self):
        sources = {"good": hello("hello, world", 0), "status": hello("hello, world", 1),
                   "words": hello("goodbye, world", 0), "broken": "int main(void) { oops }\n"}
        for name, source in sources.items():
            make(f"{name}/hello.c", text=source)
        status, output, errors = self.check(PAPER, "--json", directories=sources)
        self.assertEqual((status, errors), (1, ""))
        rows = {row["directory"]: row["results"] for row in json.loads(output)["submissions"]}
        self.assertIn("hello.c:1:18: error", rows["broken"]["compiles"]["script"][-1].pop("output"))
        for step in (step for row in rows.values() for check in row.values()
                     for step in check["script"] if step["expected"]["type"] == "run"):
            for used in ("wall_seconds", "cpu_seconds", "peak_memory_bytes"):
                self.assertGreater(step.pop(used), 0)
            self.assertIsNone(step.pop("instructions"))

        def results(compiles: bool, runs: bool | None, *script: dict) -> dict:
            return {"compiles": {"dependencies": [], "description": "Does hello.c compile?",
                                 "result": compiles, "points": 1, "score": int(compiles),
                                 "script": [entry("run", "gcc hello.c", "gcc hello.c"),
                                            entry("exit", 0, 0 if compiles else 1)]},
                    "runs": {"dependencies": ["compiles"], "result": runs, "script": list(script),
                             "points": 1, "score": int(bool(runs)),
                             "description": 'Does a.out print "hello, world"?'}}
        ran, ended = entry("run", "./a.out", "./a.out"), entry("exit", 0, 0)
        greeted = entry("stdout", "hello, world", "hello, world")
        self.assertEqual(rows, {
            "good": results(True, True, ran, greeted, ended,
                            ran, entry("stdout", "^hello, world$", "hello, world\n"), ended),
            "status": results(True, False, ran, greeted, entry("exit", 0, 1)),
            "words": results(True, False, ran, entry("stdout", "hello, world", "goodbye, world")),
            "broken": results(False, None)})
        self.assertEqual(tree("good"), ["hello.c"])


class Steps(Graded):
    def test_text(self):
        make("windows.txt", text="\ufeffa\r\nb\r\n")
        make("binary", text="\0\r\n")
        self.assertEqual(self.failures(suite(
            crlf={"run": r"printf 'a\r\nb'", "stdout": "a\nb\n"},
            blank={"run": r"printf 'a\n\n'", "stdout": "a"},
            exact={"run": "echo a", "stdout": {"exactly": "a\n"}},
            inexact={"run": "printf a", "stdout": {"exactly": "a\n"}},
            within={"run": "echo abc", "stdout": {"contains": "b"}},
            without={"run": "echo abc", "stdout": {"contains": "."}},
            more={"run": "echo a; echo b", "stdout": {"match": "^a$"}},
            past_junk={"run": r"printf '\377\0\303\251'", "stdout": {"match": "\u00e9$"}},
            saved={"run": "echo a; echo b", "stdout": {"file": "windows.txt"}},
            binary={"run": r"printf '\0\n'", "stdout": {"file": "binary"}},
            junk={"run": r"printf 'a\377\0b'", "stdout": ""},
            apart={"run": "echo o; echo e >&2", "stdout": "o", "stderr": "e"},
            noisy={"run": "echo e >&2", "stderr": ""})), {
                "blank": entry("stdout", "a", "a\n"),
                "inexact": entry("stdout", "a\n", "a"),
                "without": entry("stdout", ".", "abc\n"),
                "more": entry("stdout", "^a$", "a\nb\n"),
                "binary": entry("stdout", "\\x00\r\n", "\\x00\n"),
                "junk": entry("stdout", "", "a\\xff\\x00b"),
                "noisy": entry("stderr", "", "e") | {"output": "e\n"}})

    def test_yaml_does_not_convert_text(self):
        self.assertEqual(self.failures("""\ufeffchecks:\r
              same: {steps: [&step {run: echo 007, stdout: 007}]}\r
              other: {steps: [{<<: *step, run: echo 7}]}\r
            """), {"other": entry("stdout", "007", "7")})

    def test_a_pattern_cannot_be_kept_busy(self):
        status, output, _ = self.check(suite(
            slow={"run": "printf %0500000d! 0", "stdout": {"match": r"\d+\d+\d+$"}},
            long={"run": "printf %0500000d 0", "stdout": {"match": r"^\d+$"}}))
        self.assertEqual(status, 1)
        self.assertIn("gave no answer: match limit exceeded\npass  long\n", output)

    def test_endings(self):
        failures = self.failures(suite(
            unsaid={"run": "exit 3"}, said={"run": "exit 3", "exit": 3},
            any={"run": "exit 3", "exit": "any"},
            nonzero={"run": "exit 255", "exit": "nonzero"}, zero={"run": "true", "exit": "nonzero"},
            crash={"run": "kill -SEGV $$", "exit": "any", "stdout": "a"},
            missing={"run": "./none 2>&-", "exit": "nonzero"}))
        self.assertEqual({name: last["actual"] for name, last in failures.items()}, {
            name: {"type": "exit", "value": value}
            for name, value in {"unsaid": 3, "zero": 0, "crash": 139, "missing": 127}.items()})

    def test_limits_of_the_step_then_the_suite_then_the_option(self):
        failures = self.failures("""
            limits: {output: 100}
            checks:
              fits: {steps: [{run: printf %0100d 0}]}
              suite: {steps: [{run: printf %0101d 0}]}
              step: {steps: [{run: printf %0101d 0, limits: {output: 1K}}]}
              small: {steps: [{run: head -c 100000 /dev/zero >f}]}
              option: {steps: [{run: head -c 2000000 /dev/zero >f}]}
              slow: {steps: [{run: sleep 30, exit: 124, limits: {time: 100ms}}]}
            """, "--limit", "output=10", "--limit", "disk=1M")
        self.assertEqual({name: last["actual"] for name, last in failures.items()}, {
            name: {"type": "limit", "value": limit}
            for name, limit in {"suite": "output", "option": "disk", "slow": "time"}.items()})

    def test_input(self):
        make("many", text="line\n" * 50000)
        early = "read -t 0 && echo early; read a; read -t 0 && echo early; read b; echo $a$b"
        self.assertEqual(self.failures(suite(
            awaited={"run": f"bash -c '{early}'", "stdin": [1, 2], "stdout": "12"},
            to_the_end={"run": "sort", "stdin": "b\na\n", "stdout": "a\nb"},
            none={"run": "cat", "stdout": ""},
            deaf={"run": "true", "stdin": "a"},
            fewer={"run": "read a", "stdin": ["a", "b"]},
            offered={"run": "read a; echo $a", "stdin": {"text": "a\nb\n"}, "stdout": "a"},
            bulk={"run": "cat", "stdin": {"file": "many"}, "stdout": {"file": "many"}})), {
                "deaf": entry("stdin", "a", 0, "exit"), "fewer": entry("stdin", "b", 0, "exit")})

    def test_files_and_links(self):
        make("sub/d/right", "answer", text="42\n")
        make("sub/wrong", text="41\n")
        make("tools/driver", text="#!/bin/sh\necho driven\n", mode=0o755)
        os.symlink(self.work / "answer", "sub/link")
        os.symlink(self.work / "answer", "sub/driver")
        os.symlink(self.work, "sub/up")
        link = "a symbolic link, which is not followed"
        self.assertEqual(self.failures(suite(
            there={"exists": ["wrong", "d", "d/right"]}, absent={"exists": ["wrong", "gone"]},
            same={"diff": ["d/right", "answer"]}, differs={"diff": ["wrong", "answer"]},
            pattern={"diff": ["wrong", {"match": "^4.$"}]},
            link={"diff": ["link", "answer"]}, through={"exists": "up/answer"},
            pipe=[{"run": "mkfifo p"}, {"diff": ["p", "answer"]}],
            copied=[{"copy": "tools/driver"}, {"run": "./driver", "stdout": "driven"}])), {
                "absent": entry("exists", "gone", "no such file"),
                "differs": entry("diff", "42", "41"),
                "link": entry("exists", "link", link),
                "through": entry("exists", "up/answer", link),
                "pipe": entry("exists", "p", "not a regular file")})
        self.assertEqual(content("answer"), "42\n")

    def test_check50(self):
        make("sub/a.py")
        self.assertEqual(self.failures(r"""
            submit50: {style: false}
            check50:
              files: &files [!exclude "*", !require a.py]
              checks:
                finds text anywhere:
                  - {run: 'read a; read b; echo "<$a>"; echo "$b!" >&2', stdin: [1, 2, 3]}
                  - run: "[[ a ]] && echo 'one'; echo two >&2; exit 4"
                    stdout: ne\ntw
                reads:
                  - {run: cat, stdin: [1, 2], stdout: [1, 2], exit: 0}
                is no pattern:
                  - {run: echo abc, stdout: a.c}
                status:
                  - {run: exit 4, exit: 0}
            """), {"is no pattern": entry("stdout", "a.c", "abc\n"), "status": entry("exit", 0, 4)})


class States(Graded):
    def test_each_check_has_its_own_copy_of_what_its_needs_left(self):
        make("sub/d/own", text="own\n")

        def after(needs: list, command: str, output: str) -> dict:
            return {"needs": needs, "steps": [{"run": command, "stdout": output}]}
        self.assertEqual(self.failures(suite(
            both=after(["left", "right"], "cat d/*", "l\nright\nr"),
            left=after(["first"], "cat d/own; echo l >d/l; echo left >d/own", "first"),
            right=after(["first"], "cat d/own; echo r >d/r; echo right >d/own", "first"),
            first=after([], "cat d/own; echo first >d/own", "own"),
            apart=after([], "cat d/*; rm -r d", "own"),
            grandchild=after(["child"], "true", ""), child=after(["first", "bad"], "true", ""),
            bad={"exists": "gone"}), "-j1"),
            {"grandchild": None, "child": None, "bad": entry("exists", "gone", "no such file")})
        self.assertEqual((tree("sub"), content("sub/d/own")), (["d", "d/own"], "own\n"))

    def test_a_command_cannot_reach_another_checks_copy(self):
        self.assertEqual(self.failures(suite(
            first={"run": "pwd >where"},
            second={"needs": "first", "steps": [
                {"run": 'cat "$(pwd)/where"'},
                {"run": 'cat "$(cat where)/where"', "stdout": "", "exit": 1}]})), {})

    def test_the_checks_and_answers_are_out_of_reach_inside_the_directory(self):
        make("sub/answer", "sub/plain", text="42\n")
        os.link("sub/answer", "sub/twin")
        os.symlink(self.work / "sub/answer", "sub/link")
        self.assertEqual(self.failures(suite(
            plain={"run": "cat plain", "stdout": {"file": "answer"}},
            names={"run": "ls", "stdout": "link\nplain"},
            reads={"run": f"cat link {self.work}/sub/checks.yaml", "stdout": "", "exit": 1}),
            path="sub/checks.yaml"), {})

    def test_an_answer_among_the_systems_files_is_hidden(self):
        secret = os.path.realpath(shutil.which("tac"))
        peek = {"run": f"head -c 4 {secret} | tail -c 3", "stdout": "ELF"}
        self.assertEqual(self.failures(suite(peek=peek)), {})
        failures = self.failures(suite(peek=peek, use={"run": "true", "stdin": {"file": secret}}))
        self.assertEqual({name: last["actual"]["value"] for name, last in failures.items()},
                         {"peek": ""})

    def test_checks_run_at_once_and_an_interrupt_leaves_nothing(self):
        make("other/")
        process = self.begin(suite(a={"run": "sleep 25"}, b={"run": "sleep 25"}), "-j4",
                             directories=["sub", "other"])
        wait_until(lambda: len(process.named("sleep")) == 4, "all four checks run")
        census = self.census(process)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.finish(), (-signal.SIGINT, "", ""))
        self.assertEqual((census.survivors(), tree(self.root / "tmp")), ([], []))


class Reports(Graded):
    def test_for_people(self):
        make("numbers", text="".join(f"{number}\n" for number in range(1, 9001)))
        status, output, errors = self.check(suite(
            good={"description": "It is there", "steps": [{"exists": "."}]},
            long={"run": "seq 9000 | sed s/^5000/x/", "stdout": {"file": "numbers"}},
            rude={"run": r"printf '\033[2J'; printf 'why\a\n' >&2", "stdout": "a"},
            later={"needs": "rude", "steps": [{"exists": "."}]}))
        self.assertEqual((status, errors), (1, ""))
        before = r"...4994\n4995\n4996\n4997\n4998\n4999\n"
        after = r"\n5001\n5002\n5003\n5004\n5005"
        self.assertEqual(output, textwrap.dedent(rf"""
            pass  good: It is there
            FAIL  long
                  $ seq 9000 | sed s/^5000/x/
                  expected stdout  "{before}5000{after}\n..."
                  actual   stdout  "{before}x{after}\n500..."
                  they first differ on line 5000
            FAIL  rude
                  $ printf '\033[2J'; printf 'why\a\n' >&2
                  expected stdout  "a"
                  actual   stdout  "\x1b[2J"
                  | why\x07
            skip  later
                  it needs rude, which did not pass
            1 of 4 passed
            """)[1:])

    def test_a_bad_directory_spoils_only_its_own_row(self):
        make("sub/a")
        make("big/a", text="x" * 200000)
        status, output, errors = self.check(suite(has={"exists": "a"}), "--limit", "disk=100K",
                                            directories=["gone", "big", "sub"])
        self.assertEqual((status, errors), (1, ""))
        self.assertEqual(output.splitlines(), [
            "directory  has   passed  first failure",
            "gone       FAIL     0/1  has: cannot open the directory: No such file or directory",
            "big        FAIL     0/1  has: with a, the files exceed the disk limit of 102400 bytes",
            "sub        pass     1/1"])

    @unittest.skipIf(os.geteuid() == 0, "root reads everything")
    def test_an_unreadable_file_is_named(self):
        make("sub/a", mode=0)
        last = self.failures(suite(has={"exists": "a"}))["has"]
        self.assertEqual(last["actual"]["value"], "cannot copy a: Permission denied")

    def test_csv_keeps_text_as_text(self):
        cells = {"ann": "ann", "=1+1": "'=1+1", "-x": "'-x", "007": "'007", "a;=1": "a;'=1",
                 'a,"b"\n@c': 'a,"b"\\n@c'}
        make(*(f"{name}/a" for name in cells), text="x\n")
        make("ann/a", text='",=2\n')
        status, output, errors = self.check(suite(same={"diff": ["a", {"exactly": "x\n"}]}),
                                            "--csv", directories=cells)
        self.assertEqual((status, errors), (1, ""))
        self.assertEqual(list(csv.reader(io.StringIO(output))), [
            ["directory", "same", "passed", "total", "first failure"],
            ["ann", "fail", "0", "1", r'same: expected diff "x\n", got diff "",=2\n"'],
            *([cell, "pass", "1", "1", ""] for cell in list(cells.values())[1:])])


class Errors(Graded):
    def assertRefused(self, message: str, *words: str, **choices) -> None:
        status, output, errors = self.check(*words, **choices)
        self.assertEqual((status, output), (OWN_ERROR, ""), message)
        self.assertRegex(errors, rf"(?s)\Amapbox: {message}")

    def test_a_bad_file_is_refused_with_its_line(self):
        head, steps = "checks:\n  a:\n", "    steps: [exists: .]\n"
        step = head + "    steps:\n      - "
        laughs = "a0: &a0 [x, x]\n" + "".join(
            f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))
        self.assertEqual(self.failures(head + steps), {})
        for text, message in (
                ("", "1: the file holds no checks"),
                (head + "    steps: []", "2:3: the check 'a' has no steps"),
                (head + "    need: b\n", "3:5: unknown key 'need'.*did you mean 'needs'"),
                (head + steps + "    needs: [b]", "4:13: there is no check 'b'"),
                (head + steps + "    needs: b\n  b:\n    needs: a\n" + steps,
                 "6:12: the needs form a cycle: b needs a needs b"),
                (head + steps + "  a: {}", "4:3: the key 'a' is already on line 2"),
                (head + "\tsteps: []", "3:1: bad YAML.*indent with spaces"),
                (head + "  \u00a0 steps: []", "3:3: this is a no-break"),
                ("limits:\n  time:\u00a05s", "2:3: 'limits' takes keys.*no-break space"),
                ("```yaml\n" + head, "1:1: bad YAML.*backticks"),
                (head + "    description: caf\udce9\n", r"3:\d+: bad YAML.*UTF-8"),
                (head + steps + "---\nchecks:", "4:1: a second YAML document"),
                (step + "{run: x, Exit: 1}", "4:18: unknown key 'Exit'.*'exit'"),
                (step + "{run: x, stdout: hello, world}", "4:33: unknown key 'world'.*comma"),
                (step + "{run: x, stdout: }", "4:18: YAML reads this as no value"),
                (step + "{run: x, stdout: {match: (}}", "4:34: bad pattern"),
                (step + "{run: x, stdout: {file: gone}}", "4:33: cannot read gone"),
                (step + "{run: x, exit: 256}", "4:24: '256' is not a whole number"),
                (step + "{run: x, limits: {tme: 1}}", "4:27: unknown limit 'tme'"),
                (step + "{run: x, limits: {instructions: few}}", "4:41: .* not an amount"),
                (step + "{run: x, exists: y}", "4:18: 'exists' must be alone"),
                (step + "run: ! grep x y", "4:14: YAML reads '!' as a tag"),
                (step + "exit: 0", "4:9: this step has no 'run'"),
                (step + "exists: ../x", "4:17: '../x' is not a path within"),
                ("check50: true", "1:1: these checks are written in Python"),
                ("[" * 100000, "1:34: .* limit of 32 levels"),
                (laughs, r"15:\d+: .* limit of 100000 values"),
                ("#" * 1100000, " the file is larger than the limit")):
            self.assertRefused(f"checks.yaml:{message}", text)

    def test_a_bad_command_line(self):
        good = suite(a={"exists": "."})
        self.assertRefused("there is no option --jsno", good, "--jsno")
        self.assertRefused("-j takes a number", good, "-j0")
        self.assertRefused("give only one of --json, --csv", good, "--json", "--csv")
        self.assertRefused("expected a checks file and a submission", good, directories=[])
        self.assertRefused("cannot grade gone: No such file", good, directories=["gone"])
        status, output, _ = self.check(good, "--help")
        self.assertEqual((status, output[:19]), (0, "usage: mapbox check"))

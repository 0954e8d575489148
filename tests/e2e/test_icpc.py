"""mapbox check: ICPC problem packages, and their kinds of comparison in mapbox's own checks."""

import json
import os
import textwrap
from types import SimpleNamespace

from support.case import OWN_ERROR, make, tree
from support.host import BINARY, ENGINE
from test_check import Graded, suite

LATER = "problem_format_version: 2023-07-draft\n"
DOUBLE = "read n; echo $((2 * n))"
# Accepts any multiple of the answer.
MULTIPLES = """#!/bin/sh
    read n; read m < "$2"
    [ $((n % m)) = 0 ] && exit 42
    echo "$n leaves $((n % m))" > "$3judgemessage.txt"; exit 43
    """


class Judged(Graded):
    def package(self, metadata: str = "", cases: dict | None = None,
                limit: str | None = "20") -> None:
        make("p/problem.yaml", text=metadata)
        if limit is not None:
            make("p/.timelimit", text=limit + "\r\n")
        for name, (given, answer) in (cases or {"secret/1": (2, 4)}).items():
            make(f"p/data/{name}.in", text=f"{given}\n")
            make(f"p/data/{name}.ans", text=f"{answer}\n")

    def add(self, files: dict[str, str], top: str = "p") -> None:
        for name, text in files.items():
            make(f"{top}/{name}", text=textwrap.dedent(text))

    def ended(self, *words: str) -> SimpleNamespace:
        status, output, errors = self.launch([BINARY, "check", "--engine", ENGINE, *words]).finish()
        self.assertEqual(tree(self.root / "tmp"), [])
        return SimpleNamespace(status=status, stdout=output, stderr=errors)

    def reports(self, sources: dict[str, str], *options: str) -> list[dict]:
        self.add(sources, "s")
        paths = dict.fromkeys("s/" + name.split("/")[0] for name in sources)
        ended = self.ended("--json", *options, "p", *paths)
        self.assertTrue(ended.stdout, ended.stderr)
        rows = json.loads(ended.stdout).get("submissions") or [json.loads(ended.stdout)]
        self.assertEqual(ended.status == OWN_ERROR, any(row["verdict"] == "JE" for row in rows))
        return rows

    def verdicts(self, *scripts: str, options=()) -> str:
        rows = self.reports({f"{i}.sh": script for i, script in enumerate(scripts)}, *options)
        return " ".join(row["verdict"] for row in rows)

    def scores(self, *scripts: str) -> list[tuple]:
        rows = self.reports({f"{i}.sh": script for i, script in enumerate(scripts)})
        return [(row["verdict"], row["score"], row["points"]) for row in rows]


class Verdicts(Judged):
    def test_each_verdict(self):
        self.package("limits: {memory: 64, output: 1, code: 1}")
        self.assertEqual(self.verdicts(
            DOUBLE, "head -c 2000000 /dev/zero >&2; echo 4", "echo 5", "echo 4; exit 3",
            "kill -SEGV $$", "if", "echo 4 #" + "." * 1024, "echo 4; printf %1100000s",
            "exec python3 -c 'x = b\"x\" * (200 << 20); print(4)'"),
            "AC AC WA RTE RTE CE CE WA RTE")

    def test_the_time_limit_is_the_packages_or_else_the_teachers(self):
        spin = "for ((i = 0; i < 100000000; i++)); do :; done"
        self.package(LATER + "limits: {time_limit: 0.2}", limit=None)
        self.assertEqual(self.verdicts(spin, options=["--limit", "cpu=20s"]), "TLE")
        self.package(limit=None)
        [row] = self.reports({"0.sh": spin}, "--limit", "cpu=300ms")
        self.assertEqual((row["verdict"], row["time_limit_seconds"]), ("TLE", 0.3))
        self.add({"domjudge-problem.ini": "name='x'\ntimelimit='7.5'\n"})
        self.assertEqual(self.reports({"0.sh": DOUBLE})[0]["time_limit_seconds"], 7.5)

    def test_a_derived_time_limit(self):
        self.package(LATER + "limits: {time_resolution: 50}", limit=None)
        self.assertRegex(self.reports({"a.sh": DOUBLE})[0]["error"], "no accepted submission")
        self.add({"submissions/accepted/a.zig": ""})
        self.assertRegex(self.reports({"a.sh": DOUBLE})[0]["error"], "Zig is not installed")
        self.add({"submissions/accepted/b.sh": "until (($(cut -d' ' -f14 /proc/$$/stat) > 10)); do "
                  "for ((i = 0; i < 9999; i++)); do :; done; ((++n < 999)) || exit; done; echo 4"})
        self.assertEqual(self.reports({"a.sh": DOUBLE})[0]["time_limit_seconds"], 50)
        self.package("limits: {time_multiplier: 1000}", limit=None)
        self.assertGreaterEqual(self.reports({"a.sh": DOUBLE})[0]["time_limit_seconds"], 100)

    def test_a_solution_sees_only_its_input_and_keeps_nothing(self):
        self.package(cases={"sample/1": (2, 4), "secret/1": (2, 4)})
        top = os.path.abspath("p")
        rows = self.reports({"a.sh": f"cat {top}/data/secret/1.ans",
                             "b.sh": "cat ../*/*.ans",
                             "c.sh": "echo 9 > /dev/stdin; echo 9 >&0; echo 4",
                             "d.sh": "[ ! -e m ] && : > m && echo $((2 * $(cat /dev/stdin)))"},
                            "--ro", os.getcwd())
        self.assertEqual([row["verdict"] for row in rows], ["RTE", "RTE", "AC", "AC"])
        results = rows[3]["results"]
        self.assertEqual([(name, check.get("hidden")) for name, check in results.items()],
                         [("compiles", None), ("sample/1", None), ("secret/1", True)])
        with open("p/data/secret/1.in") as given:
            self.assertEqual(given.read(), "2\n")

    def test_writing_arguments_and_files_in_the_later_format(self):
        script = ": > mark && echo $(($(cat n) * $1))"
        self.package(LATER)
        self.add({"data/secret/1.yaml": "args: ['2']", "data/secret/1.files/n": "2"})
        self.assertEqual(self.verdicts(script, script[12:]), "RTE AC")
        self.package(LATER + "allow_file_writing: true")
        self.assertEqual(self.verdicts(script), "AC")


class Languages(Judged):
    def test_languages_and_entry_points(self):
        self.package()
        rows = self.reports({
            "deep.c": "int printf(const char *, ...);\n"
                      "int main(void) { volatile char a[64 << 20]; for (int i = sizeof a; i--;) "
                      "a[i] = 4; printf(\"%d\", a[0]); }",
            "-it's $odd.py": "print(4)",
            "named/main.py": "import aid", "named/aid.py": "print(4)",
            "marked/aid.py": "n = 4",
            "marked/z.py": "import aid\nif __name__ == '__main__': print(aid.n)",
            "a-b.java": "package x; class Z { public static void main(String[] a) "
                        "{ System.out.println(4); } }",
            "script.pl": "#!/usr/bin/perl\nprint 4",
            "unclear/a.py": "print(4)", "unclear/b.py": "print(4)",
            "mixed/a.py": "print(4)", "mixed/a.sh": "echo 4",
            "notes.txt": "4", "a.zig": ""})
        self.assertEqual(" ".join(row["verdict"] for row in rows), "AC AC AC AC AC AC CE CE CE JE")
        self.assertEqual(rows[5]["results"]["compiles"]["language"], "perl")

    def test_python_2_is_known_by_its_first_line(self):
        self.package()
        [row] = self.reports({"a.py": "#!/usr/bin/env python2\nprint 4"}, "--env", "PATH=/none")
        self.assertEqual((row["verdict"], row["error"]),
                         ("JE", "Python 2 is not installed: there is no python2"))

    def test_included_files_replace_the_submissions(self):
        self.package(LATER + "languages: [python3]\nconstants: {factor: 2}")
        self.add({"include/python3/main.py": "import f; print(f.f(int(input()), {{factor}}))"})
        rows = self.reports({"f.py": "def f(a, b): return a * b", "main.py": "print(4)",
                             "a.sh": DOUBLE})
        self.assertEqual([row["verdict"] for row in rows], ["AC", "RTE", "CE"])

    def test_what_a_package_says_of_its_own_submissions(self):
        self.package(LATER + "constants: {n: 4}")
        self.add({"submissions/submissions.yaml": "accepted/{a,b}*: {language: bash}\n"
                                                  "'*/c': {entrypoint: y.py}",
                  "submissions/accepted/b.txt": "echo {{n}}", "submissions/accepted/c/x.py": "",
                  "submissions/accepted/c/y.py": "print(4)"})
        ended = self.ended("p", "p/submissions/accepted/b.txt", "p/submissions/accepted/c")
        self.assertEqual(ended.status, 0, ended.stdout)


class Validators(Judged):
    def test_the_default_validators_flags_are_inherited(self):
        self.package("validator_flags: case_sensitive", {"secret/a/b/1": (0, "\ufeffPi 3.14159\r")})
        self.add({"data/secret/testdata.yaml": "output_validator_flags: float_tolerance 1e-3",
                  "data/secret/a/testdata.yaml": "on_reject: continue"})
        self.assertEqual(self.verdicts("echo Pi; echo 3.142", "echo pi 3.142", "echo Pi 3.15"),
                         "AC WA WA")

    def test_a_validator_with_a_build_script(self):
        self.package("validation: custom")
        self.add({"output_validators/v/build": "#!/bin/sh\ncp multiples run", "shared": MULTIPLES,
                  "output_validators/README": ""})
        os.symlink("../../shared", "p/output_validators/v/multiples")
        right, wrong = self.reports({"a.sh": "echo 12", "b.sh": "echo 13"})
        self.assertEqual((right["verdict"], wrong["verdict"]), ("AC", "WA"))
        self.assertEqual(wrong["results"]["secret/1"]["script"][-1]["output"], "13 leaves 1")

    def test_a_validator_that_fails_is_the_judges_fault(self):
        self.package(LATER)
        for source, cause in {"exit 0": "ended with status 0", "if": "cannot be built",
                              "echo oops >&2; kill -ABRT $$": "signal 6.*oops"}.items():
            self.add({"output_validator/v.sh": source})
            [row] = self.reports({"a.sh": DOUBLE})
            self.assertRegex(row["error"], cause)

    def test_in_a_dialogue_the_first_to_fail_decides(self):
        self.package(LATER + "type: interactive")
        self.add({"output_validator/v.sh": """
            cat "$1"; read n || { printf %200000s; exit 43; }
            [ $n = $(cat "$2") ] && exit 42; exit 43"""})
        self.assertEqual(self.verdicts(
            DOUBLE, DOUBLE + "; read; exit 1", "exit 1", "exit 0", "echo 5; cat; exit 1",
            "echo 5; sleep 600", DOUBLE + "; cat; printf %200000s"), "AC RTE RTE WA WA WA AC")

    def test_a_validator_may_close_its_output_and_listen_on(self):
        self.package(LATER + "type: interactive")
        self.add({"output_validator/v.sh": "echo 4; exec >&-; read n; exit $((n == 4 ? 42 : 43))"})
        self.assertEqual(self.verdicts('n=$(cat); echo $n'), "AC")

    def test_passes(self):
        self.package(LATER + "type: multi-pass", {"secret/1": (2, 8)})
        self.add({"output_validator/v.sh": """
            read n; [ $n = $(cat "$2") ] && exit 42
            [ $n -gt $(cat "$1") ] || exit 43; echo $n > "$3nextpass.in"; exit 42"""})
        self.assertEqual(self.verdicts(DOUBLE, "echo 4", "read n; echo $((n + 1))"), "AC WA JE")


class Scores(Judged):
    CASES = {"sample/1": (9, 18), "secret/a/1": (1, 2), "secret/a/2": (2, 4),
             "secret/b/1": (3, 6), "secret/b/2": (4, 8)}

    def wrong_on(self, *inputs: str) -> list[tuple]:
        return self.scores(*(f"read n; [[ $n = [{bad}] ]] || echo $((2 * n))" for bad in inputs))

    def test_the_legacy_grader(self):
        self.package("type: scoring", self.CASES)
        self.add({"data/testdata.yaml": "on_reject: continue\ngrader_flags: ignore_sample",
                  "data/secret/testdata.yaml": "grader_flags: accept_if_any_accepted",
                  "data/secret/a/testdata.yaml": "on_reject: break\naccept_score: 30\n"
                                                 "grader_flags: min",
                  "data/secret/b/testdata.yaml": "accept_score: 70\n"
                                                 "grader_flags: always_accept avg"})
        self.assertEqual(self.wrong_on("9", "2", "3", "1-4"),
                         [("AC", 100, 100), ("AC", 70, 100), ("AC", 65, 100), ("AC", 0, 100)])
        self.add({"data/secret/b/testdata.yaml": "range: 0 1"})
        self.assertEqual(self.wrong_on("0")[0][0], "JE")

    def test_the_worst_error_or_the_first(self):
        script = "read n; echo 0; [ $n = 1 ]"
        self.package(cases={"secret/1": (1, 2), "secret/1-b": (2, 4)})
        [row] = self.reports({"a.sh": script})
        self.assertEqual((row["verdict"], row["results"]["secret/1-b"]["result"]), ("WA", None))
        self.add({"data/testdata.yaml": "on_reject: continue"})
        self.assertEqual(self.verdicts(script), "RTE")
        self.add({"data/secret/testdata.yaml": "grader_flags: first_error"})
        self.assertEqual(self.verdicts(script), "WA")

    def test_the_later_aggregation(self):
        self.package(LATER + "type: scoring", self.CASES)
        self.add({"data/secret/a/testdata.yaml": "scoring: {score: 20}",
                  "data/secret/b/testdata.yaml": "scoring: {aggregation: sum, "
                                                 "require-pass: secret/a}"})
        self.assertEqual(self.wrong_on("9", "3", "2"),
                         [("AC", 100, 100), ("AC", 60, 100), ("WA", 0, 100)])

    def test_a_validators_score(self):
        self.package("type: scoring\nvalidation: custom score")
        self.add({"output_validators/v.sh": 'cat > "$3score.txt"; exit 42'})
        self.assertEqual(self.scores("echo 0.5", "echo x"), [("AC", 0.5, None), ("JE", 0, None)])
        self.package(LATER + "type: scoring")
        self.assertEqual(self.scores("echo 0.5", "echo 2"), [("AC", 50, 100), ("JE", 0, 100)])


class Refusals(Judged):
    def test_what_cannot_be_judged_is_named(self):
        for metadata, settings, cause in [
                ("type: submit-answer", "", "problem.yaml:1.*submit-answer"),
                ("problem_format_version: 2031-01", "", "2031-01"),
                ("limits: {memroy: 1}", "", "memroy"),
                ("limits: {memory: -1}", "", "'memory' is from"),
                ("validation: custom", "", "calls for a validator"),
                ("validator_flags: float_tolerance", "", "takes a number"),
                ("", "output_validator_flags: sloppy", "testdata.yaml:1.*sloppy"),
                ("", "grading: custom", "a custom grader"),
                ("", "static_validation_score: 5", "static validation"),
                ("", "max_score: 5", "of the type scoring"),
                ("type: scoring", "require_pass: secret/x", "no earlier group")]:
            with self.subTest(cause):
                self.package(metadata)
                self.add({"data/secret/testdata.yaml": settings})
                ended = self.ended("p", "sub")
                self.assertEqual((ended.status, ended.stdout), (OWN_ERROR, ""))
                self.assertRegex(ended.stderr, cause)

    def test_an_answer_that_is_missing_or_too_large(self):
        self.package("limits: {output: 1}", {"secret/1": (1, "1 " * 600000)})
        self.assertRegex(self.reports({"a.sh": DOUBLE})[0]["error"], "larger than the output limit")
        os.remove("p/data/secret/1.ans")
        self.assertRegex(self.ended("p", "sub").stderr, "cannot read .*/secret/1.ans")


class OwnChecks(Graded):
    def results(self, checks: str) -> dict:
        return json.loads(self.check(checks, "--json")[1])["results"]

    def test_tokens(self):
        rows = [("Yes 1", r"\tYES\r\n\n1", "", True), ("Yes", "YES", "case_sensitive", False),
                ("1 2", "1", "", False), ("1", "1 2", "", False), ("1", "1.0", "", False),
                ("", r"\n", "", True), ("a", r"a\0", "", False),
                ("1 2\n", r"1 2\n", "space_change_sensitive", True),
                ("1 2\n", "1 2", "space_change_sensitive", False),
                ("1000 0", "1.0009e3 0", "float_relative_tolerance 1e-3", True),
                ("1000 0", "1000 .0001", "float_relative_tolerance 1e-3", False),
                ("1000", "1000.9", "float_absolute_tolerance 1e-3", False),
                ("1000 0 x", "1000.9 -.0009 X", "float_tolerance 1e-3", True),
                ("1", "nan", "float_tolerance 1", False), ("1", "0x1", "float_tolerance 1", False)]
        results = self.results(suite(**{
            f"c{i}": {"run": f"printf '{output}'", "stdout": {"tokens": answer, "flags": flags}}
            for i, (answer, output, flags, _) in enumerate(rows)}))
        self.assertEqual([row[:3] + (check["result"],)
                          for row, check in zip(rows, results.values())], rows)

    def test_a_validator_and_its_answer_are_out_of_reach(self):
        make("v/run", text=MULTIPLES)
        make("same.py", text="import sys\n"
             "sys.exit(42 if open(sys.argv[1]).read() + sys.argv[4] == sys.stdin.read() else 43)")
        make("answer", text="4\n")
        multiple = {"validator": "v", "answer": {"file": "answer"}}
        results = self.results(suite(
            right={"run": "echo 12", "stdout": multiple},
            wrong={"run": "echo 13", "stdout": multiple},
            file=[{"run": "echo 8 > out"}, {"diff": ["out", multiple]}],
            peek={"run": f"cat {os.getcwd()}/answer || cat {os.getcwd()}/v/run"},
            given={"run": "cat; printf !", "stdin": ["a", "b"],
                   "stdout": {"validator": "same.py", "flags": "!"}},
            broken={"run": "true", "stdout": {"validator": "same.py"}}))
        self.assertEqual([check["result"] for check in results.values()],
                         [True, False, True, False, True, None])
        self.assertRegex(results["broken"]["error"], "same.py ended with status 1")

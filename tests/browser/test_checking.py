"""Check and its results."""

import json

from page import PageTest
from support.case import make
from support.process import family, wait_until

HELLO = """
checks:
  compiles:
    description: Does hello.c compile?
    steps:
      - exists: hello.c
      - {run: gcc hello.c, exit: 0}
  runs:
    description: Does a.out print "hello, world"?
    needs: [compiles]
    steps:
      - {run: ./a.out, stdout: "hello, world\\n", exit: 0}
"""
OTHER = "checks: {there: {description: other.c exists, steps: [{exists: other.c}]}}"
SCORED = """
checks:
  shown: {points: 1.5, steps: [{exists: hello.c}]}
  secret: {points: 3, hidden: true, steps: [{run: echo wrong, stdout: the secret}]}
"""
FAULTY = """
checks:
  fine: {steps: [{exists: hello.c}]}
  faulty: {steps: [{run: no-such-compiler hello.c, exit: 0}]}
"""
PYTHON = """
import check50

@check50.check()
def polite():
    "is polite"
    check50.log("looking for <b>please</b>")
    check50.data(words=7)
    raise check50.Failure("it never says please", help="mind your manners")

@check50.check()
def greets():
    "greets"
    raise check50.Mismatch("hello", "goodbye")
"""


class Checking(PageTest):
    def check(self) -> list[str]:
        self.click("#check")
        self.await_text("#summary", "^(?!Checking)")
        return [verdict.split()[1] for verdict in self.texts("#results .verdict")]

    def test_passed_failed_and_skipped(self):
        self.open(checks={"hello": HELLO})
        self.assertEqual(self.check(), ["Passed", "Passed"])
        self.assertEqual(self.element("#summary").text, "hello: 2 of 2 passed")
        self.assertEqual(self.texts("#results .description"),
                         ["Does hello.c compile?", 'Does a.out print "hello, world"?'])

        self.assertFalse(self.element("#stale").is_displayed())
        self.write(self.code().replace("hello", "goodbye"))
        self.assertTrue(self.element("#stale").is_displayed())
        self.assertEqual(self.check(), ["Passed", "Failed"])
        expected, actual = self.element(".failed .expected"), self.element(".failed .actual")
        self.assertEqual(expected.text, "Expected output\nhello, world")
        self.assertEqual(actual.text, "Actual output\ngoodbye, world")
        self.assertEqual(self.texts(".failed .recap code"), ["./a.out"])
        self.assertEqual(expected.location["y"], actual.location["y"])

        self.write("int main(void) { return missing; }")
        self.assertEqual(self.check(), ["Failed", "Skipped"])
        self.assertEqual(self.element(".failed .expected").text, "Expected exit code\n0")
        self.assertEqual(self.element(".failed .actual").text, "Actual exit code\n1")
        self.assertIn("undeclared", self.element(".failed .output").text)
        self.assertIn("Does hello.c compile?", self.element(".skipped .aside").text)

    def test_points_and_a_hidden_check(self):
        self.open(checks={"scored": SCORED})
        self.assertEqual(self.check(), ["Passed", "Failed"])
        self.assertEqual(self.text("#summary"), "scored: 1 of 2 passed, 1.5 of 4.5 points")
        self.assertEqual(self.texts("#results .tags"),
                         ["1.5 of 1.5 points", "hidden · 0 of 3 points"])
        self.assertIn("This check is hidden", self.element(".failed .aside").text)
        self.assertNotIn("the secret", self.text("#results"))

    def test_the_teachers_fault_is_not_a_failure(self):
        self.open(checks={"faulty": FAULTY})
        self.assertEqual(self.check(), ["Passed", "Error"])
        self.assertIn("no fault of your code", self.text("#summary"))
        self.assertIn("no-such-compiler", self.element(".unjudged .aside").text)

    def offer(self, files: dict[str, str]) -> None:
        """Opens the editor of a server whose checks are these files."""
        for name, text in files.items():
            make(self.root / "checks" / name, text=text)
        self.open("--checks", self.root / "checks")

    def test_a_python_check_shows_its_reason_hint_and_log(self):
        self.offer({"manners/.cs50.yml": "check50: true", "manners/__init__.py": PYTHON})
        self.assertEqual(self.check(), ["Failed", "Failed"])
        self.assertEqual(self.text("#summary"), "manners: 0 of 2 passed")
        for place, text in ((".rationale", "it never says please"), (".expected", ""),
                            (".help dd", "mind your manners"), (".data dd", '{\n  "words": 7\n}'),
                            (".log dd", "looking for <b>please</b>")):
            self.assertEqual(self.text(f"#results li:first-child {place}"), text)
        self.assertEqual(self.texts("#results :is(.expected, .actual) dd"), ["hello", "goodbye"])

    def test_a_package_gives_a_verdict(self):
        self.offer({"sum/problem.yaml": "{problem_format_version: 2023-07-draft, name: Sum,"
                                        " limits: {time_limit: 20}}",
                    "sum/data/sample/1.in": "2 2\n", "sum/data/sample/1.ans": "4\n",
                    "sum/data/secret/1.in": "40 2\n", "sum/data/secret/1.ans": "42\n"})
        self.choose("python")
        self.write("print(4)")
        self.assertEqual(self.check(), ["Passed", "Passed", "Failed"])
        self.assertRegex(self.text("#summary"), "^sum: Wrong answer, 2 of 3 passed")
        self.assertRegex(self.text(".failed .tags"), "^Wrong answer · hidden")
        self.write("print(sum(map(int, input().split())))")
        self.check()
        self.assertRegex(self.text("#summary"), "^sum: Accepted, 3 of 3 passed")

    def test_checks_named_by_numbers_keep_their_order(self):
        names = ["first", "10", "2", "last", "1"]
        checks = {name: {"description": name, "steps": [{"exists": "hello.c"}]} for name in names}
        self.open(checks={"numbers": json.dumps({"checks": checks})})
        self.check()
        self.assertEqual(self.texts("#results .description"), names)

    def test_stop_ends_a_check_and_spares_a_run(self):
        def sleeping() -> bool:
            return "sleep" in family(self.service.process.pid).values()

        self.open(checks={"slow": "checks: {slow: {steps: [{run: sleep 200, exit: 0}]}}"},
                  config="limits: {time: 300s}")
        self.run_python("input()")
        self.await_text("#status", "^Waiting for input")
        self.click("#check")
        wait_until(sleeping, "the check runs")
        self.click("#stop")
        self.assertEqual(self.element("#summary").text, "The check was stopped.")
        wait_until(lambda: not sleeping(), "the check's command ends")
        self.assertEqual(self.text("#status"), "Waiting for input")
        self.click("#stop")
        self.assertIn("SIGINT", self.await_ending())

    def test_the_chosen_series_is_used_and_remembered(self):
        self.open(checks={"hello": HELLO, "other": OTHER})
        self.choose("other", "#suite")
        self.reload()
        self.assertEqual(self.check(), ["Failed"])
        self.rename("other.c")
        self.assertEqual(self.check(), ["Passed"])

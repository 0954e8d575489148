"""mapbox check: points, hidden checks and errors in each output, and what a long run shows."""

import csv
import io
import json
import os
import signal
import xml.etree.ElementTree as ElementTree

from support.case import OWN_ERROR, make, tree
from support.host import BINARY, ENGINE
from support.process import wait_until
from support.terminal import Terminal
from test_check import Graded, suite

COURSE = """
    checks:
      there: {points: 0, steps: [exists: answer]}
      first: {points: 1.5, needs: there, steps: [{run: head -1 answer, stdout: one}]}
      second:
        description: The second line
        points: 3
        hidden: true
        needs: there
        steps: [{run: tail -1 answer, stdin: {text: secret input}, stdout: secret value}]
    """
CLASS = ["sub", "half", "none"]


class Scores(Graded):
    def setUp(self):
        super().setUp()
        make("sub/answer", text="one\nsecret value\n")
        make("half/answer", text="one\nsecret guess\n")
        make("none/")

    def printed(self, *options: str, checks=COURSE, directories=CLASS) -> str:
        status, output, errors = self.check(checks, *options, directories=directories)
        self.assertEqual((status, errors), (1, ""))
        return output

    def test_for_people_and_spreadsheets(self):
        self.assertEqual([line[:52].rstrip() for line in self.printed().splitlines()], [
            "directory  there  first  second  passed  score    fi",
            "sub        pass   pass   pass       3/3  4.5/4.5",
            "half       pass   pass   FAIL       2/3  1.5/4.5  se",
            "none       FAIL   skip   skip       0/3  0/4.5    th"])
        self.assertRegex(self.printed(directories=["half"]),
                         r"(?s)first \(1.5/1.5\)\nFAIL  second: The second line \(0/3\) \(hidden\)"
                         r".*secret value.*\n2 of 3 passed; 1.5 of 4.5 points\n")
        self.assertEqual([(row["passed"], row["score"], row["points"])
                          for row in csv.DictReader(io.StringIO(self.printed("--csv")))],
                         [("3", "4.5", "4.5"), ("2", "1.5", "4.5"), ("0", "0", "4.5")])

    def test_a_total_makes_weights_of_points(self):
        thirds = "total: 100\nchecks:\n" + "".join(
            f"  {name}: {{steps: [exists: {path}]}}\n"
            for name, path in {"a": ".", "b": "answer", "c": "answer"}.items())
        rows = json.loads(self.printed("--json", checks=thirds))["submissions"]
        self.assertEqual([(row["score"], row["points"]) for row in rows],
                         [(100, 100), (100, 100), (33.333333, 100)])
        report = json.loads(self.printed("--json", checks="\n    total: 9" + COURSE,
                                         directories=["half"]))
        self.assertEqual([(check["score"], check["points"], check.get("hidden"))
                          for check in report["results"].values()],
                         [(0, 0, None), (3, 3, None), (0, 6, True)])

    def test_gradescope_tells_only_the_result_of_a_hidden_check(self):
        output = self.printed("--gradescope", directories=["half"])
        self.assertNotRegex(output, "secret|tail")
        report = json.loads(output)
        self.assertEqual((report["score"], report["test_output_format"]), (1.5, "text"))
        self.assertEqual(report["tests"][2], {
            "name": "The second line", "score": 0, "max_score": 3, "status": "failed",
            "output": "this check is hidden\n", "visibility": "visible"})
        shown = json.loads(self.printed("--gradescope", directories=["half"],
                                        checks=COURSE.replace("true", "false")))
        self.assertRegex(shown["tests"][2]["output"], r'\A\$ tail -1 answer\n.*"secret value"')

    def test_junit(self):
        root = ElementTree.fromstring(self.printed("--junit"))
        self.assertEqual([[each.get(key) for key in ("name", "tests", "failures", "skipped")]
                          + [each.find("properties/property[@name='score']").get("value")]
                          for each in root],
                         [["sub", "3", "0", "0", "4.5"], ["half", "3", "1", "0", "1.5"],
                          ["none", "3", "1", "2", "0"]])
        self.assertEqual([[child.tag for child in case] for case in root[2].iter("testcase")],
                         [["failure"], ["skipped"], ["skipped"]])

    def test_junit_keeps_text_as_text(self):
        name = "<a b=\"&amp;\">]]>\n\x1b\uffff\udcff\u00e9"
        make(f"{name}/answer", text=name)
        root = ElementTree.fromstring(self.printed(
            "--junit", checks=suite(**{"<&>": {"run": "cat answer", "stdout": "?"}}),
            directories=[name]))
        escaped = "<a b=\"&amp;\">]]>\\n\\x1b\\xef\\xbf\\xbf\\xff\u00e9"
        case = root.find("*/testcase")
        self.assertEqual((case.get("classname"), case.get("name")), (escaped, "<&>"))
        self.assertIn(escaped, case[0].text)
        self.assertIn(escaped, case[0].get("message"))

    def test_bad_points_are_refused(self):
        for old, new, message in (
                ("1.5", "-1", "4:19: '-1' is not a number"), ("1.5", "'1,5'", "such as 2 or 0.5"),
                ("1.5", "nan", "not a number"), ("1.5", "1.5.1", "not a number"),
                ("1.5", "9" * 400, "not a number"), ("true", "ture", "neither true nor false"),
                ("points: 0", "hidden: yes", "'first' must be hidden too"),
                (COURSE, "{total: 5, checks: {a: {points: 0, steps: [exists: .]}}}",
                 "no check has points")):
            status, output, errors = self.check(COURSE.replace(old, new))
            self.assertEqual((status, output), (OWN_ERROR, ""))
            self.assertIn(message, errors)
        self.assertEqual(self.check(COURSE, "--gradescope", directories=CLASS)[:2], (OWN_ERROR, ""))

    def test_an_error_is_marked_everywhere_and_gives_no_score(self):
        checks = suite(fine={"points": 2, "steps": [{"exists": "answer"}]},
                       broken={"hidden": True, "needs": "fine", "steps": [{"run": "sleep 25"}]})

        def printed(*options: str, directories=("sub",)) -> str:
            process = self.begin(checks, "-j1", *options, directories=directories)
            wait_until(lambda: process.named("sleep"), "the check runs")
            [worker] = set(process.named("mapbox-check")) - {process.pid}
            os.kill(worker, signal.SIGKILL)
            status, output, errors = process.finish()
            self.assertEqual(status, OWN_ERROR)
            self.assertRegex(errors, r"\Amapbox: ")
            return output
        self.assertRegex(printed(), r"\nERROR broken.*\n .*\n1 of 2 passed; no score")
        self.assertRegex(printed(directories=["none", "sub"]),
                         r"none +FAIL +skip +0/2 +0/3 .*\nsub +pass +ERROR +1/2 +\?/3 +error in")
        row = next(csv.DictReader(io.StringIO(printed("--csv"))))
        self.assertEqual([row[key] for key in ("fine", "broken", "passed", "score")],
                         ["pass", "error", "", ""])
        report = json.loads(printed("--json"))
        self.assertEqual([report["results"]["broken"][key] for key in ("result", "error")],
                         [None, report["error"]])
        junit = ElementTree.fromstring(printed("--junit"))[0]
        self.assertEqual((junit.get("errors"), junit.get("failures"), junit[1][0].tag),
                         ("1", "0", "error"))
        self.assertEqual({key: value for key, value in json.loads(printed("--gradescope")).items()
                          if key in ("score", "tests", "output")}, {
            "output": "Not graded, through no fault of yours: a hidden check could not be run"})


class LongRuns(Graded):
    def test_progress_is_shown_on_a_terminal_and_then_cleared(self):
        make("checks.yaml", text=suite(a={"exists": "."}, b={"exists": "."}))
        for kind, wanted in (("dumb", r"\A\Z"),
                             ("xterm", r"\r3 of 4 checks, 1 of 2 submissions\x1b\[K\r\x1b\[K\Z")):
            terminal = Terminal()
            self.addCleanup(terminal.hang_up)
            # As a session leader with no terminal, the shell takes the one that it opens.
            status, output, _ = self.launch(
                ["sh", "-c", f'exec "$@" 2<>{os.ttyname(terminal.slave)}', "sh", BINARY, "check",
                 "--engine", ENGINE, "-j1", "--json", "checks.yaml", "sub", "sub"],
                env=self.env | {"TERM": kind}).finish()
            self.assertEqual((status, len(json.loads(output)["submissions"])), (0, 2))
            self.assertRegex(terminal.all_shown(), wanted)

    def test_the_next_run_removes_what_a_killed_one_left(self):
        temporary = self.root / "tmp"
        make(temporary / "mapbox-check.backup/mine")

        def work_dirs() -> set[str]:
            self.assertEqual(self.begin(suite(a={"exists": "."}), path="b.yaml").finish()[0], 0)
            return {path.name for path in temporary.glob("mapbox-check.*")}
        process = self.begin(suite(a={"run": "sleep 25"}))
        wait_until(lambda: process.named("sleep"), "the check runs")
        self.assertEqual(len(work_dirs()), 2)
        process.send_signal(signal.SIGKILL)
        process.finish()
        wait_until(lambda: work_dirs() == {"mapbox-check.backup"}, "the directory is removed")
        self.assertEqual(tree(temporary / "mapbox-check.backup"), ["mine"])

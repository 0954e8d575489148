"""--record and mapbox compare."""

import os
import re

from support.case import tree
from support.worlds import WRITER, WorldTest, needs_worlds


@needs_worlds
class Comparing(WorldTest):
    SCRIPT = "read word; echo $word; echo warning >&2; echo $word >> log"

    def setUp(self):
        super().setUp()
        self.inside("echo earlier > log")
        self.assertEqual(self.mapbox("--world", "w", "--record", *WRITER, "sh", "-c", self.SCRIPT,
                                     text="typed\n"), (0, "typed\n", "warning\n"))

    def compare(self, script: str, status: int = 1) -> str:
        return self.answer("compare", "--world", "w", *WRITER, "--", "sh", "-c", script,
                           status=status)

    def test_the_same_run_again_and_again(self):
        self.inside("echo later >> log")
        for _ in range(2):
            self.assertEqual(self.compare(self.SCRIPT, 0), "")
        self.assertEqual((self.inside("cat log"), tree(), os.listdir(self.state / "worlds")),
                         ("earlier\ntyped\nlater\n", [], ["w"]))

    def test_each_difference_is_named(self):
        for script, told in (
                ("echo types; sleep 20", "stdout: differs at byte 5, line 1"),
                (f"{self.SCRIPT}; echo", "stdout: differs at byte 7, line 2"),
                (self.SCRIPT.replace("echo warning", "printf warn"),
                 "stderr: ends early at byte 5"),
                (f"{self.SCRIPT}; exit 3", "exit status: 3, but 0"),
                (f"{self.SCRIPT}; echo >> log", f"{self.work}/log: differs at byte 15"),
                (f"{self.SCRIPT}; touch new", f"{self.work}/new: added now"),
                (f"{self.SCRIPT}; rm log", f"{self.work}/log: unchanged now, but added"),
                (f"{self.SCRIPT}; sleep 20", "time: over its limit")):
            self.assertRegex(self.compare(script), rf"\A{re.escape(told)}.*\n\Z")

    def test_a_run_that_a_limit_ended(self):
        limited = ["--world", "w", "--limit", "output=10", "yes"]
        self.assertEqual(self.mapbox("--record", *limited)[0], 124)
        self.assertEqual(self.answer("compare", *limited), "")
        self.assertIn("byte 1", self.answer("compare", *limited, "no", status=1))

    def test_nothing_recorded(self):
        self.output("--world", "other", "true")
        self.assertIn("--record", self.complaint("compare", "--world", "other", "true"))

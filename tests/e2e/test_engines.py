"""--engine: a run gets the engine that it names, or does not start."""

import json
import os
import platform

from support.case import OWN_ERROR, BoxTest, content, make
from support.host import ABI_REFER, BINARY, landlock_abi, namespaces_work

KERNEL = tuple(int(part) for part in os.uname().release.split("-")[0].split(".")[:2])
NOTIFIES = KERNEL >= (5, 19) and platform.machine() == "x86_64"
FALLBACK = "notify" if NOTIFIES else "trace"


class Engines(BoxTest):
    def ask(self, *words):
        return self.launch([BINARY, *words]).finish()

    def mechanism(self, *options):
        """The engine of a run, on which its report and `explain` must agree."""
        words = [*options, "-t", "filter()", "echo", "ran"]
        self.assertEqual(self.ask("run", "--report=report", *words)[:2], (0, "ran\n"))
        reported = json.loads(content("report"))["mechanism"]
        explained = json.loads(self.ask("explain", "--json", *words)[1])
        self.assertEqual((explained["mechanism"], explained["obstacle"]), (reported, None))
        return reported

    def assertRefuses(self, reason, *words):
        status, output, errors = self.ask("run", "--report=report", *words, "echo", "ran")
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertRegex(errors, reason)
        self.assertIsNone(json.loads(content("report"))["mechanism"])
        self.assertRegex(json.loads(self.ask("explain", "--json", *words, "echo")[1])["obstacle"],
                         reason)

    def test_each_word_gives_its_engine_or_the_reason(self):
        has_view = landlock_abi() >= ABI_REFER and namespaces_work()
        best = "view" if has_view else FALLBACK
        self.assertEqual(self.mechanism("--engine=auto"), best)
        self.assertEqual(json.loads(self.ask("doctor", "--json")[1])["mechanism"], best)
        for engine, works in (("view", has_view), ("notify", NOTIFIES), ("trace", True)):
            with self.subTest(engine):
                if works:
                    self.assertEqual(self.mechanism("--engine", engine), engine)
                else:
                    self.assertRefuses(f"cannot use --engine {engine}: .", "--engine", engine,
                                       "-t", "filter()")

    def test_view_refuses_a_box_that_mounts_cannot_express(self):
        make("dir/file")
        rule = f"--rule=path allow write {self.work}/dir/*.log"
        self.assertRefuses("cannot use --engine view: .", "--engine=view", "-tfilter()", rule)
        self.assertEqual(self.mechanism(rule), FALLBACK)

    def test_an_audit_has_no_view(self):
        self.assertEqual(self.mechanism("--audit"), FALLBACK)
        self.assertEqual(self.mechanism("--audit", "--engine=trace"), "trace")
        self.assertEqual(self.mechanism("--audit", "--engine=view"), FALLBACK)
        make("file")
        errors = self.ask("run", "--audit", "--engine=view", "-tfilter()", "cat", "file")[2]
        self.assertRegex(errors, r"without a view\n(.*\n)*mapbox: denied: cat .* read .*/file;")

    def test_a_world_needs_namespaces(self):
        status, _, errors = self.ask("run", "--simulate", "--engine=notify", "true")
        self.assertEqual(status, OWN_ERROR)
        self.assertIn("--engine notify uses none", errors)

    def test_any_other_word_is_refused(self):
        for command in ("run", "explain", "check", "serve", "cgi"):
            status, _, errors = self.ask(command, "--engine=fast")
            self.assertEqual(status, OWN_ERROR)
            self.assertIn('is auto, view, notify or trace, not "fast"', errors)

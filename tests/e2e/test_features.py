"""The `feature` line, and who may use contexts."""

import errno
import json

from support.case import OWN_ERROR, make
from support.host import BINARY
from support.worlds import WorldTest, needs_worlds

WRITES = "path allow read,write ."
CREATE = """
import ctypes
result = ctypes.CDLL(None, use_errno=True).prctl(0x4d415058, 1, {mode}, 0, 0)
if result < 0:
    raise OSError(ctypes.get_errno(), "")
"""
OFF, SIMULATE = CREATE.format(mode=0), CREATE.format(mode=1)


class Lines(WorldTest):
    def test_only_built_features_are_accepted(self):
        self.output(*self.box("feature allow context", "feature DENY context, context"), "true")
        for line, cause in (("feature allow context,teleport", "unknown feature 'teleport'"),
                            ("feature allow", "expected a feature"),
                            ("feature context", "unknown permission"),
                            ("feature allow context context", "unexpected word")):
            self.assertIn(cause, self.assertNotStarted(OWN_ERROR, *self.box(line), "true"))

    def test_explain_names_the_deciding_line(self):
        for lines, wanted in (((), []), (("allow",), [True]), (("allow", "deny"), [False]),
                              (("deny", "allow"), [False])):
            box = self.box(WRITES, *(f"feature {word} context" for word in lines))
            rules = json.loads(self.answer("explain", "--json", *box, "true"))["rules"]
            self.assertEqual([rule["allow"] for rule in rules if rule["kind"] == "feature"], wanted)

    def test_lint_finds_an_allow_that_does_nothing(self):
        for lines, wanted in (((WRITES, "feature deny context"), "the deny at"),
                              ((), "may write a file"), ((WRITES,), None)):
            path = self.box("feature allow context", *lines)[1]
            said = "".join(self.launch([BINARY, "lint", path]).finish()[1:])
            self.assertEqual("allows nothing" in said, wanted is not None, said)
            self.assertIn(wanted or "", said)


class Gate(WorldTest):
    def assertBarred(self, box, cause: str):
        self.assertFails(errno.EPERM, box.do, SIMULATE)
        self.assertFails(errno.EPERM, box.do, OFF)
        (line,) = box.finish()[1].splitlines()
        self.assertRegex(line, f"asked for a context, which .*{cause}")
        self.assertFalse((self.state / "worlds").exists())

    @needs_worlds
    def test_a_box_that_writes_has_contexts(self):
        box = self.agent(WRITES)
        self.assertEqual([box.do(OFF), box.do(SIMULATE)], [1, 2])
        self.assertEndsQuietly(box)

    def test_a_box_that_writes_nothing_has_none(self):
        for choice in (["-t", "filter"], ["-t", "reader(%c)"], self.box("feature allow context")):
            self.assertBarred(self.agent_with(choice), "may write a real file")

    def test_a_deny_wins(self):
        self.assertBarred(self.agent(WRITES, "feature deny context", "feature allow context"),
                          r"\.box:2 denies")

    def test_a_job_has_none(self):
        self.assertBarred(self.agent_with(["--box", "job.box", "--param", "."]), "job.box")

    @needs_worlds
    def test_an_allow_keeps_the_view_for_a_single_file(self):
        make("single")
        rule = "path allow read,write single"
        self.assertFails(errno.ENOTSUP, self.agent(rule).do, SIMULATE)
        self.assertEqual(self.agent(rule, "feature allow context").do(SIMULATE), 1)

    def test_a_cgi_script_has_none(self):
        make("site/page.cgi", mode=0o755,
             text=f"#!/usr/bin/python3\n# MAP-Type: maintainer(%h)\n{SIMULATE}")
        self.env |= {"GATEWAY_INTERFACE": "CGI/1.1", "REQUEST_METHOD": "GET",
                     "SCRIPT_FILENAME": str(self.work / "site/page.cgi")}
        errors = self.launch([BINARY, "cgi"]).finish()[2]
        self.assertIn("asked for a context, which a CGI script may not have", errors)
        self.assertIn(f"[Errno {errno.EPERM}]", errors)

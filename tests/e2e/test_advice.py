"""Advice has its shortest form, names a feature where no other rule would do, and can be pasted."""

import os
import re
import socket

from support.case import NOT_ACCEPTED, make, python
from support.commands import CommandTest

FILTER = ("-t", "filter()")
NEEDS = {
    "pty": "import os; os.openpty()",
    "ipc": """
        import ctypes
        libc = ctypes.CDLL(None)
        assert libc.shmctl(libc.shmget(0, 1, 0o600), 0, None) == 0
    """,
    "loopback": """
        import socket
        server = socket.create_server(("127.0.0.1", 0))
        socket.create_connection(server.getsockname())
    """,
}


class Advice(CommandTest):
    def audited(self, about: str, *words: str) -> list[str]:
        errors = self.mapbox("--audit", *words)[2]
        return self.pasted(re.search(f"denied: .*{about}.*; to allow it: (.*)", errors)[1])

    def test_a_shorthand_only_where_it_grants_no_more(self):
        make("a b")
        path = str(self.work / "a b")
        for choice, wanted in ((FILTER, ["--ro", path]),
                               (("-t", "compiler()"),
                                ["--rule", f"path allow read {self.work}/a\\ b"])):
            self.assertEqual(self.audited("a b", *choice, "dd", "if=a b"), wanted)
            self.assertEqual(self.output(*choice, *wanted, "cat", "a b"), "a b")

    def test_a_host(self):
        port = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        client = python(f"import socket; socket.create_connection(('127.0.0.1', {port}))")
        advice = self.audited("connect tcp", *FILTER, *client)
        self.assertEqual(advice, ["--net", f"127.0.0.1:{port}"])
        self.output(*FILTER, *advice, *client)

    def test_the_audit_names_a_feature(self):
        for feature, source in NEEDS.items():
            with self.subTest(feature):
                advice = self.audited("(?:ptmx|shmget|listen)", *FILTER, *python(source))
                self.assertEqual(advice, ["--rule", f"feature allow {feature}"])
                self.output(*FILTER, *advice, *python(source))
                errors = self.mapbox("--audit", *FILTER, "--rule", f"feature deny {feature}",
                                     *python(source))[2]
                self.assertNotIn("feature allow", errors)

    def test_learn_names_a_feature(self):
        for feature, source in NEEDS.items():
            with self.subTest(feature):
                make("program.py", text=python(source)[-1])
                errors = self.ask("learn", *python("")[:-2], "program.py")[2]
                advice = self.pasted(re.search("^    mapbox run (.*)", errors, re.M)[1])
                self.assertIn(f"feature allow {feature}", advice)
                self.assertNotRegex(" ".join(advice), "ptmx|/dev/pts|accept|--net")
                self.output(*advice)

    def test_why_names_the_feature_for_a_terminal(self):
        question = ("why", "write", "/dev/ptmx", *FILTER)
        advice = self.pasted(re.search("add: (.*)", self.answer(*question, "cat", status=1))[1])
        self.assertEqual(advice, ["--rule", "feature allow pty"])
        self.answer(*question, *advice, "cat")

    def test_no_rule_is_offered_for_a_memory_file(self):
        program = python("""
            import os
            os.write(fd := os.memfd_create("code"), open("/usr/bin/true", "rb").read())
            os.execve(fd, ["true"], {})
        """)
        errors = self.mapbox("--audit", *FILTER, *program)[2]
        self.assertRegex(errors, "denied: .* exec .*; only a class .* compiler")

    def test_an_unlabelled_build_tool_is_sent_to_dev(self):
        make("script", "configure", text="#!/bin/sh\nmkdir -p out; ls -d out\n", mode=0o755)
        self.assertNotIn("mapbox dev", self.assertNotStarted(NOT_ACCEPTED, "./script"))
        self.assertIn("mapbox dev", self.assertNotStarted(NOT_ACCEPTED, "./configure"))
        make("Makefile")
        errors = self.assertNotStarted(NOT_ACCEPTED, "./script")
        advice = self.pasted(re.search("mapbox (dev .*)", errors)[1])
        self.assertEqual(self.answer(*advice), "out\n")
        self.assertTrue(os.path.isdir("out"))

"""--audit names each denial once, and the rule that it prints works."""

import json
import os
import re
import shlex
import socket

from support.case import OWN_ERROR, REFUSED, BoxTest, content, make, python
from support.terminal import Terminal

FILTER = ("-t", "filter()")


class Audit(BoxTest):
    def denials(self, *words: str, beneath: str | None = None) -> list[dict]:
        """Those about this test's own files, or whose target starts with `beneath`."""
        log = self.root / "audit.json"
        self.mapbox(f"--audit={log}", *words)
        lines = [json.loads(line) for line in content(log).splitlines()]
        return [line for line in lines if line["target"].startswith(beneath or str(self.root))]

    def assertCured(self, act: str, target: str, choice: tuple, *program: str, **options) -> str:
        """The program fails with just this denial, and runs once its rule is added."""
        self.assertNotEqual(self.mapbox(*choice, *program)[0], 0)
        (denial,) = self.denials(*choice, *program, **options)
        self.assertEqual((denial["act"], denial["target"], denial["reason"]), (act, target, None))
        return self.output(*choice, "--rule", denial["rule"], *program)

    def test_reading_writing_and_running(self):
        make("a", "out/")
        make("tool", text="#!/bin/sh\necho ran\n", mode=0o755)
        self.assertEqual(self.assertCured("read", f"{self.work}/a", FILTER, "cat", "a"), "a")
        self.assertCured("write", f"{self.work}/out/b", ("-t", "reader(a)"), "tee", "out/b")
        self.assertTrue(os.path.exists("out/b"))
        self.assertCured("write", f"{self.work}/a", ("-t", "reader(a)"), "rm", "-f", "a")
        ran = self.assertCured("exec", f"{self.work}/tool", ("-t", "compiler()"), "env", "./tool")
        self.assertEqual(ran, "ran\n")

    def test_calls_that_no_box_allows_are_named(self):
        program = python("""
            import ctypes
            libc = ctypes.CDLL(None, use_errno=True)
            for result in (libc.sethostname(None, -1), libc.chroot(b""),
                           libc.ptrace(0, 0, 0, 0)):
                print(result, ctypes.get_errno())
        """)
        log = self.root / "audit.json"
        self.assertEqual(self.mapbox(f"--audit={log}", *FILTER, *program)[:2], (0, "-1 1\n" * 3))
        denials = [json.loads(line) for line in content(log).splitlines()]
        self.assertEqual([line["target"] for line in denials if line["act"] == "call"],
                         ["sethostname", "chroot", "ptrace"])

    def test_the_target_is_resolved_and_the_rule_opens_the_way(self):
        make("far/file")
        os.symlink("far", "link")
        self.assertCured("read", f"{self.work}/far/file", FILTER, "cat", "link/file")

    def test_each_denial_once_and_no_absent_file(self):
        make("a", "b")
        denials = self.denials(*FILTER, "cat", "a", "absent", "./a", "b", "a", "absent/too")
        self.assertEqual([(line["process"], line["target"]) for line in denials],
                         [("cat", f"{self.work}/a"), ("cat", f"{self.work}/b")])

    def test_an_allowed_run_reports_nothing_of_its_files(self):
        make("a")
        self.assertEqual(self.denials("gzip", "a"), [])
        self.assertTrue(os.path.exists("a.gz"))

    def test_a_deny_is_blamed_and_no_rule_is_offered(self):
        make("a")
        box = self.box("path allow read .", "path deny read a")
        (denial,) = self.denials(*box, "cat", "a")
        self.assertEqual((denial["rule"], denial["reason"]), (None, f"denied by {box[1]}:2"))

    def test_odd_names_stay_text_and_can_be_pasted(self):
        for name in ("a b,*[x]$HOME'\"\\#", "tab\tline\n\x1b[31m", "caf\u00e9\u00a0\u201c",
                     "\udcff"):
            with self.subTest(ascii(name)):
                make(name, text="inside")
                _, _, errors = self.mapbox("--audit", *FILTER, "dd", f"if={name}", "status=none")
                (line,) = [line for line in errors.split("\n") if str(self.work) in line]
                self.assertRegex(line, r"\Amapbox: denied: dd \(pid \d+\) read [^\x00-\x1f]*\Z")
                cure = shlex.split(line.split("; to allow it: ")[1])
                self.assertEqual(self.output(*FILTER, *cure, "cat", name), "inside")

    def test_connecting_listening_and_looking_up(self):
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port = server.getsockname()[1]
        client = python(f"import socket; socket.create_connection(('127.0.0.1', {port}))")
        self.assertCured("connect", f"tcp 127.0.0.1:{port}", FILTER, *client, beneath="tcp")
        named = python(f"import socket; socket.create_connection(('localhost.', {port}))")
        self.assertCured("resolve", "localhost", FILTER, *named, beneath="localhost")
        server.close()
        listener = python(f"import socket; socket.create_server(('127.0.0.1', {port}))")
        self.assertCured("listen", f"tcp *:{port}", FILTER, *listener, beneath="tcp")

    def test_looking_at_a_hidden_file(self):
        make("hidden")
        self.assertCured("stat", str(self.work / "hidden"), FILTER, "stat", "hidden")

    def test_a_unix_socket(self):
        server = self.enterContext(socket.socket(socket.AF_UNIX))
        server.bind("socket")
        server.listen()
        client = python("import socket; socket.socket(socket.AF_UNIX).connect('socket')")
        self.assertCured("connect", f"unix {self.work}/socket", FILTER, *client,
                         beneath=f"unix {self.root}")

    def test_a_refused_child_is_explained(self):
        (denial,) = self.denials("-t", "editor()", "sh", "-c", "gcc --version; :",
                                 beneath="/usr/bin/gcc")
        self.assertEqual((denial["act"], denial["rule"]), ("exec", None))
        self.assertIn("compiler", denial["reason"])

    def test_an_audit_that_cannot_be_written(self):
        message = self.assertNotStarted(OWN_ERROR, "--audit=absent/log", "cat")
        self.assertIn("absent/log: No such file", message)

    def test_a_failure_on_a_terminal_points_to_the_audit(self):
        make("a")
        for words, hints in ((("cat", "a"), 0), ((*FILTER, "cat", "a"), 1),
                             (("--audit", *FILTER, "cat", "a"), 0)):
            with self.subTest(words):
                terminal = Terminal()
                self.addCleanup(terminal.hang_up)
                self.mapbox(*words, **dict.fromkeys(("stdin", "stdout", "stderr"), terminal.slave))
                shown = terminal.all_shown()
                self.assertEqual(len(re.findall("--audit shows", shown)), hints, shown)
        self.assertNotIn("--audit", self.mapbox(*FILTER, "cat", "a")[2])

    def test_the_file_is_out_of_the_programs_reach(self):
        make("dir/", "hidden")
        box = self.agent_with(["--audit=dir/log", "-t", "maintainer(dir)"])
        box.write("dir/other", "")
        self.assertFails(REFUSED, box.write, "dir/log", "forged")
        self.assertFails(REFUSED, box.unlink, "dir/log")
        box.symlink("../hidden", "dir/next")
        self.assertEndsQuietly(box)
        errors = self.assertNotStarted(OWN_ERROR, "--audit=dir/next", *FILTER, "cat")
        self.assertIn("symbolic link", errors)
        self.assertEqual(content("hidden"), "hidden")

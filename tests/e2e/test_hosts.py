"""On a host that interferes with system calls, a box holds or the program does not start."""

import errno
import json
import os

from support.case import OWN_ERROR, SYSTEM_PROGRAMS, BoxTest, content, make, python
from support.host import BINARY, ENGINE, TOOLS

SKIPPED = 77


class HostTest(BoxTest):
    def on_host(self, traits: str, *argv) -> tuple[int, str, str]:
        result = self.launch([TOOLS / "hostile-host", traits, *argv]).finish()
        if result[0] == SKIPPED:
            self.skipTest(f"this machine cannot play a host with {traits}")
        return result

    def run_on(self, traits: str, *words) -> tuple[int, str, str]:
        """Where there are no notifications, `notify` is played by a host with no namespaces."""
        if ENGINE == "notify":
            return self.on_host(f"{traits},no-namespaces", BINARY, "run", *words)
        return self.on_host(traits, *self.command(*words))

    def facts(self, traits: str) -> dict:
        return json.loads(self.on_host(traits, BINARY, "doctor", "--json")[1])


class OuterListener(HostTest):
    def test_the_calls_that_it_takes_are_judged(self):
        make("fixed", "free", "hidden", mode=0o600)
        box = self.box("path allow read fixed", "path allow read,write free", SYSTEM_PROGRAMS)
        program = python("""
            import os, threading
            def attempt(call, *arguments):
                try:
                    call(*arguments)
                    return 0
                except OSError as error:
                    return error.errno
            def attempts():
                for name in "free", "fixed", "hidden":
                    print(attempt(lambda: os.fchmod(os.open(name, os.O_RDONLY), 0o640)),
                          attempt(os.utime, name, (5, 5)), attempt(os.truncate, name, 0))
            thread = threading.Thread(target=attempts)
            if os.fork() == 0:
                thread.start()
                thread.join()
            else:
                os.wait()
                attempts()
        """)
        wanted = self.mapbox(*box, *program)[:2]
        self.assertRegex(wanted[1], r"\A(0 0 0\n[1-9]\d* [1-9]\d* [1-9]\d*\n2 2 2\n){2}\Z")
        os.chmod("free", 0o600)
        self.assertEqual(self.run_on("listener", *box, *program)[:2], wanted)
        self.assertEqual(os.stat("free").st_mode & 0o777, 0o640)
        for name in "fixed", "hidden":
            status = os.stat(name)
            self.assertEqual((status.st_mode & 0o777, content(name)), (0o600, name))
            self.assertNotEqual(status.st_mtime, 5)

    def test_a_programs_own_filter_still_decides(self):
        make("file", mode=0o600)
        program = python(f"""
            import ctypes, os
            library = ctypes.CDLL("libseccomp.so.2")
            library.seccomp_init.restype = ctypes.c_void_p
            own = ctypes.c_void_p(library.seccomp_init(0x7fff0000))
            for name in b"fchmod", b"fallocate":
                library.seccomp_rule_add(own, 0x50000 | {errno.EDOM},
                                         library.seccomp_syscall_resolve_name(name), 0)
            print(library.seccomp_load(own))
            os.chmod("file", 0o640)
            try:
                os.fchmod(os.open("file", os.O_RDONLY), 0o666)
            except OSError as error:
                print(error.errno)
        """)
        self.assertEqual(self.run_on("listener", *self.box("path allow read,write file"), *program),
                         (0, f"0\n{errno.EDOM}\n", ""))
        self.assertEqual(os.stat("file").st_mode & 0o777, 0o640)

    def test_doctor_says_that_boxes_hold(self):
        facts = self.facts("listener")
        self.assertEqual((facts["outer_listener"], facts["notifications"]["works"]), (True, False))
        status, output, _ = self.on_host("listener", BINARY, "doctor")
        self.assertEqual(status, 0)
        self.assertRegex(output, r"(?m)^Listener .*boxes are enforced")
        self.assertIs(self.facts("no-getfd")["outer_listener"], False)

    def test_nothing_starts_if_it_takes_the_stand_in_too(self):
        status, output, errors = self.run_on("listener-all", "-t", "filter()", "echo", "ran")
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertIn("outer seccomp filter", errors)
        self.assertIsNone(self.facts("listener-all")["mechanism"])
        status, output, _ = self.on_host("listener-all", BINARY, "doctor")
        self.assertEqual(status, OWN_ERROR)
        self.assertRegex(output, r"(?m)^Listener .*no program will start")


class MissingCalls(HostTest):
    def test_nothing_starts_without_process_vm_readv(self):
        status, output, errors = self.run_on("no-readv", "-t", "filter()", "echo", "ran")
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertIn("process_vm_readv", errors)
        facts = self.facts("no-readv")
        self.assertEqual((facts["process_vm_readv"]["works"], facts["mechanism"]), (False, None))
        self.assertTrue(self.facts("no-getfd")["process_vm_readv"]["works"])

    def test_without_notifications_auto_falls_back_to_trace(self):
        traits = "no-notify,no-namespaces"
        words = [BINARY, "run", "--report=report", "-t", "filter()"]
        self.assertEqual(self.on_host(traits, *words, "echo", "ran"), (0, "ran\n", ""))
        self.assertEqual(json.loads(content("report"))["mechanism"], "trace")
        status, output, errors = self.on_host(traits, *words, "--engine=notify", "echo", "ran")
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertIn("cannot use --engine notify", errors)
        facts = self.facts(traits)
        self.assertEqual((facts["mechanism"], facts["notifications"]["works"],
                          facts["sync_wake_up"]["works"], facts["outer_listener"]),
                         ("trace", False, False, False))

    def test_sockets_work_without_pidfd_getfd(self):
        make("dir/")
        box = self.box("path allow read,write dir", f"connect allow unix {self.work}/dir/socket")
        self.assertEqual(self.run_on("no-getfd", *box, *python("""
            import socket
            server, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
            server.bind("dir/socket")
            server.listen()
            client.connect("dir/socket")
            client.send(b"sent")
            print(server.accept()[0].recv(4))
        """)), (0, "b'sent'\n", ""))

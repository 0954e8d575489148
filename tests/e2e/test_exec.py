"""Which programs may run, and that the box holds for all of them."""

import errno
import os
import shutil

from support.case import NO_GAIN, NOT_ACCEPTED, SYSTEM_PROGRAMS, BoxTest, make, python
from support.host import TOOLS

MISSING = f"errno {errno.ENOENT}"


class Exec(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("yes", "no", "bin/", "data/")
        for name in ("bin/echo", "data/echo", "hidden-echo"):
            shutil.copy("/usr/bin/echo", name)

    def test_only_with_the_right(self):
        box = self.agent("path allow read,exec bin", "path allow read data")
        self.assertEqual(box.spawn("bin/echo", "hi"), (0, "hi\n"))
        self.assertFails(errno.EACCES, box.spawn, "data/echo")
        self.assertFails(errno.EACCES, box.spawn, "/usr/bin/echo")
        self.assertFails(errno.ENOENT, box.spawn, "./hidden-echo")

    def test_a_deny(self):
        box = self.agent(SYSTEM_PROGRAMS, "path deny exec /usr/bin/ech?")
        self.assertEqual(box.spawn("/usr/bin/printf", "hi"), (0, "hi"))
        self.assertFails(errno.EACCES, box.spawn, "/usr/bin/echo")
        self.assertEqual(box.size("/usr/bin/echo"), os.path.getsize("/usr/bin/echo"))

    def test_a_link_is_judged_by_its_target(self):
        os.symlink("../data/echo", "bin/borrowed")
        os.symlink("../bin/echo", "data/alias")
        box = self.agent("path allow read,exec bin", "path allow read data")
        self.assertEqual(box.spawn("data/alias", "hi"), (0, "hi\n"))
        self.assertFails(errno.EACCES, box.spawn, "bin/borrowed")

    def test_moving_a_file_does_not_let_it_run(self):
        box = self.agent("path allow read,write .", "path allow exec bin")
        for call in (box.rename, box.link):
            self.assertFails(NO_GAIN, call, "data/echo", "bin/new")
        box.rename("bin/echo", "bin/new")
        self.assertEqual(box.spawn("bin/new", "hi"), (0, "hi\n"))

    def test_the_classes_that_exec_nothing(self):
        for maptype in ("filter()", "reader(bin)", "transformer(bin,bin)", "maintainer(bin)"):
            box = self.agent_with(["-t", maptype])
            self.assertFails(errno.EACCES, box.spawn, "/usr/bin/echo")
        box = self.agent_with(["-t", "compiler(bin)"])
        self.assertEqual([box.spawn(name, "hi") for name in ("/usr/bin/echo", "bin/echo")],
                         [(0, "hi\n")] * 2)

    def test_a_script_brings_its_interpreter(self):
        for first_line in ("#!/bin/sh", "#! /bin/sh -e", "#!/usr/bin/env sh"):
            make("script", text=f'{first_line}\necho "$0" "$1"\n', mode=0o755)
            self.assertEqual(self.output("-t", "filter()", "./script", "hi"), "./script hi\n")

    def test_a_childs_script_needs_an_interpreter_that_may_run(self):
        make("bin/allowed", text=f"#!{self.work}/bin/echo\n", mode=0o755)
        make("bin/refused", text=f"#!{self.work}/data/echo\n", mode=0o755)
        box = self.agent("path allow read,exec bin", "path allow read data")
        self.assertEqual(box.spawn("bin/allowed"), (0, "bin/allowed\n"))
        self.assertFails(errno.EACCES, box.spawn, "bin/refused")

    def test_ordinary_errors_are_the_kernels(self):
        make("bin/plain")
        make("bin/garbage", mode=0o755)
        box = self.agent("path allow read,exec bin")
        self.assertFails(errno.EACCES, box.spawn, "bin/plain")
        self.assertFails(errno.ENOEXEC, box.spawn, "bin/garbage")
        self.assertFails(errno.ENOENT, box.spawn, "bin/missing")

    def test_descendants_keep_the_box(self):
        box = self.agent(SYSTEM_PROGRAMS, "path allow read yes")
        script = "env sh -c 'timeout 60 cat yes no' 2>&1 | cat"
        self.assertEqual(box.spawn("/bin/sh", "-c", script),
                         (0, "yescat: no: No such file or directory\n"))

    def test_from_a_thread(self):
        self.assertEqual(self.mapbox(*self.box(SYSTEM_PROGRAMS, "path allow read yes"), *python("""
            import os, threading, time
            threading.Thread(target=os.execv, args=("/bin/cat", ["cat", "yes", "no"])).start()
            time.sleep(30)
        """)), (1, "yes", "cat: no: No such file or directory\n"))

    def test_by_descriptor(self):
        choice = self.box("path allow read,exec bin", "path allow read data")
        program = python("import os, sys; os.execve(os.open(sys.argv[1], 0), ['echo', 'hi'], {})")
        self.assertEqual(self.output(*choice, *program, "bin/echo"), "hi\n")
        self.assertIn("[Errno 13]", self.mapbox(*choice, *program, "data/echo")[2])

    def test_a_static_program_with_threads(self):
        program = shutil.copy(TOOLS / "static-cat", "bin")
        self.assertEqual(self.output(*self.box("path allow read yes"), program,
                                     *["yes", "no"] * 30), f"yes\n{MISSING}\n" * 30)

    def test_a_private_script_cannot_be_named_as_the_interpreter(self):
        private = self.home / "private"
        make(private, text="#!/bin/sh\necho secret\n", mode=0o755)
        make("tool", text=f"#!{private}\n", mode=0o755)
        errors = self.assertNotStarted(NOT_ACCEPTED, "-t", "filter()", "./tool")
        self.assertIn(f"path allow read {private}", errors)
        self.assertEqual(self.output("-t", f"reader({private})", "./tool"), "secret\n")

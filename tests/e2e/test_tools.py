"""Programs whose needs no label can say: rmdir, a compiler's -B, and tar -P."""

import os
import re
import tarfile

from support.case import LEFT_FILES, BoxTest, content, make, tree
from support.host import BINARY


class Rmdir(BoxTest):
    def may_write(self, path: str, *words: str) -> bool:
        return self.launch([BINARY, "why", "write", path, "--", *words]).finish()[0] == 0

    def test_it_gets_the_directories_and_not_what_they_hold(self):
        make("a/b/c/", "a/file", "a/.dot", "a/b/other/file")
        for path in ("a/file", "a/.dot", "a/b/other/file"):
            self.assertFalse(self.may_write(path, "rmdir", "-p", "a/b/c"), path)
            self.assertFalse(self.may_write(path, "rmdir", "a"), path)
        self.assertTrue(self.may_write("a/b/c", "rmdir", "-p", "a/b/c"))

    def test_it_gives_the_unconfined_result(self):
        for words in ("-p a/b/c", "-p --ignore-fail-on-non-empty a/b/c", "a", "-pv e/f", "e/f e",
                      "-p a/b/c a/k", "a/file", "-p a/b/none"):
            results = []
            for start in (["rmdir"], self.command("rmdir")):
                self.shell("rm -rf a e; mkdir -p a/b/c a/k e/f; touch a/file")
                status, output, errors = self.launch([*start, *words.split()]).finish()
                results.append((status, output, errors, tree()))
            self.assertEqual(results[1], results[0], words)


class Prefix(BoxTest):
    def test_the_compiler_runs_the_tools_there(self):
        make("m.c", text="int x;\n")
        make("../tc/as", "../tc/arm-as", text='#!/bin/sh\necho "${0##*/}"; exec as "$@"\n',
             mode=0o755)
        for words, name in ((["-B../tc"], "as"), (["-B", "../tc/"], "as"),
                            (["--prefix=../tc"], "as"), (["-B../tc/arm-"], "arm-as")):
            self.assertEqual(self.output("gcc", *words, "-c", "m.c"), f"{name}\n")
        why = self.launch([BINARY, "why", "exec", "../tc/as", "--", "gcc", "-I../tc", "m.c"])
        self.assertEqual(why.finish()[0], 1)


class AbsoluteMembers(BoxTest):
    def extract(self, name: str) -> tuple[int, str, str]:
        with tarfile.open("t.tar", "w") as archive:
            archive.addfile(tarfile.TarInfo(name))
        return self.mapbox("tar", "-xPf", "t.tar")

    def test_one_beneath_the_current_directory_is_extracted(self):
        self.assertEqual(self.extract(f"{self.work}/d/f"), (0, "", ""))
        self.assertTrue(os.path.isfile("d/f"))

    def test_one_elsewhere_is_named(self):
        make(self.home / "f", text="old")
        status, _, errors = self.extract(f"{self.home}/f")
        self.assertEqual((status != 0, content(self.home / "f")), (True, "old"))
        self.assertRegex(errors, f"mapbox: .*{self.home}/f")
        status, _, errors = self.extract(f"/tmp/.{self.root.name}")
        self.assertEqual(status, LEFT_FILES)
        self.assertTrue(os.path.isfile(re.search("it is now (.*?);", errors)[1]))

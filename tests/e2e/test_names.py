"""Odd names and odd current directories."""

import errno
import gzip
import os
from pathlib import Path

from support.case import BoxTest, make, tree

EVERY_BYTE = bytes(byte for byte in range(1, 256) if byte != ord("/"))
ODD_NAMES = [os.fsdecode(name) for name in (
    b"two words", b" edges ", b"line\nbreak", b"tab\t", b"\x1b[31m", b"\xff\xfe", "été".encode(),
    b"a,b", b"{a,b}", b"(a)", b'"quoted"', b"it's", b"back\\slash", b"#hash", b"$HOME", b"%a",
    b"~", b"a=b", b"a:b", b"-dash", b"...", b"x (deleted)", b"n" * 252, EVERY_BYTE[:127],
    EVERY_BYTE[127:],
)]


class Names(BoxTest):
    def test_any_bytes_in_a_file_name(self):
        make(*ODD_NAMES, text="text")
        self.assertEqual(self.output("cat", "--", *ODD_NAMES), "text" * len(ODD_NAMES))
        self.output("gzip", "--", *ODD_NAMES)
        self.assertEqual(tree(), sorted(f"{name}.gz" for name in ODD_NAMES))
        for name in ODD_NAMES:
            self.assertEqual(gzip.decompress(Path(f"{name}.gz").read_bytes()), b"text")

    def test_any_bytes_in_the_current_directory(self):
        directory = self.work.joinpath(*ODD_NAMES)
        make(directory / "in", text="text")
        box = self.agent_with(["-t", "maintainer(%c)"], cwd=directory)
        self.assertEqual(box.getcwd(), str(directory))
        box.rename("in", "out")
        self.assertEqual(tree(directory), ["out"])

    def test_any_bytes_in_arguments_and_in_the_programs_name(self):
        program = "./" + ODD_NAMES[-2]
        make(program, text='#!/bin/sh\nprintf "%s/" "$0" "$@"\n', mode=0o755)
        self.assertEqual(self.output("-t", "reader(%a)", program, "", *ODD_NAMES).split("/"),
                         [".", program[2:], "", *ODD_NAMES, ""])

    def test_names_that_are_too_long(self):
        box = self.agent("path allow read,write .")
        box.write("n" * 255, "fits")
        self.assertFails(errno.ENAMETOOLONG, box.write, "n" * 256, "")
        self.assertEqual(box.read("./" * 1900 + "n" * 255), "fits")
        self.assertFails(errno.ENAMETOOLONG, box.read, "./" * 2000 + "n" * 255)

    def test_a_long_argument_that_names_no_file(self):
        make("in", text="needle\n")
        self.assertEqual(self.output("grep", "-E", "needle|" + "x" * 9000, "in"), "needle\n")

    def test_a_deleted_current_directory(self):
        make("data", "gone/")
        os.chdir("gone")
        os.rmdir(self.work / "gone")
        self.assertEqual(self.output("cat", self.work / "data"), "data")
        self.assertEqual(self.output("sort", text="b\na\n"), "a\nb\n")
        box = self.agent_with(["-t", "maintainer(%c)"])
        self.assertFails(errno.ENOENT, box.getcwd)
        self.assertFails(errno.ENOENT, box.write, "new", "")
        self.assertAbsent(box, self.work / "data")

    def test_a_current_directory_reached_by_a_link(self):
        make("real/in", text="text")
        os.symlink("real", "link")
        self.env["PWD"] = str(self.work / "link")
        self.output("cp", "in", "out", cwd="link")
        self.assertEqual(tree("real"), ["in", "out"])

    def test_the_root_as_current_directory_grants_nothing(self):
        make("data", "other")
        box = self.agent(f"path allow read {self.work}/data", cwd="/")
        self.assertEqual(box.read(str(self.work / "data")[1:]), "data")
        self.assertAbsent(box, self.work / "other")

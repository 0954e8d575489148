"""Labelled programs, with no configuration, do what they do unconfined."""

import gzip
import os
import shutil
from pathlib import Path

from support.case import BoxTest, content, make, mode_of, tree

TEXT = "pear\napple\nfig\n"
HELLO = '#include <stdio.h>\nint main(void) { puts("hello"); }\n'


def facts(top: Path) -> dict:
    return {name: (mode_of(top / name), (top / name).is_file() and (top / name).read_bytes())
            for name in tree(top)}


class Everyday(BoxTest):
    def same(self, *commands: str) -> None:
        """Runs each command in twin directories, in one of them confined, and compares them."""
        twin = self.root / "twin"
        shutil.copytree(self.work, twin)
        for command in commands:
            argv = command.split()
            wanted = self.launch(argv, cwd=twin).finish()
            self.assertEqual(wanted[0], 0, wanted)
            self.assertEqual(self.mapbox(*argv), wanted, command)
            self.assertEqual(facts(self.work), facts(twin), command)

    def setUp(self) -> None:
        super().setUp()
        make("in", "out", "dir/a", "dir/sub/b", text=TEXT, mode=0o640)

    def test_gzip(self):
        self.same("gzip in out", "gzip -l in.gz", "gzip -d in.gz", "gzip -k in", "gzip -r dir")

    def test_gzip_keeps_the_mode_and_the_time(self):
        os.utime("in", (1e9, 1e9))
        self.output("gzip", "in")
        self.assertEqual(gzip.decompress(Path("in.gz").read_bytes()).decode(), TEXT)
        self.assertEqual((mode_of("in.gz"), os.stat("in.gz").st_mtime), (0o640, 1e9))

    def test_gzip_will_not_overwrite(self):
        make("in.gz")
        wanted = self.launch(["gzip", "in"]).finish()
        self.assertNotEqual(wanted[0], 0)
        self.assertEqual(self.mapbox("gzip", "in"), wanted)
        self.assertEqual(content("in.gz"), "in.gz")

    def test_xz(self):
        self.same("xz in", "xz -dk in.xz", "xz -T2 out")

    def test_bzip2(self):
        self.same("bzip2 in", "bzip2 -d in.bz2")

    def test_cp(self):
        self.same("cp in new", "cp -p in out", "cp in dir", "cp -r dir copy")

    def test_readers(self):
        self.same("cat in dir/a", "grep -n apple in out", "grep -rc fig dir/sub", "wc in")

    def test_sort(self):
        self.same("sort in", "sort -o sorted in", "sort -r --output=in in")

    def test_sed(self):
        self.same("sed s/fig/lime/ in", "sed -i s/fig/lime/ in dir/a")

    def test_tar(self):
        self.output("tar", "-czf", "all.tgz", "dir")
        before = facts(Path("dir"))
        shutil.rmtree("dir")
        self.output("tar", "-xzf", "all.tgz")
        self.assertEqual(facts(Path("dir")), before)

    def test_gcc(self):
        make("hello.c", text=HELLO)
        self.same("gcc -c hello.c", "gcc -o hello hello.o", "gcc hello.c")
        self.assertEqual(self.launch(["./hello"]).finish(), (0, "hello\n", ""))

    def test_a_pipeline(self):
        self.assertEqual(self.shell("boxed cat in | boxed sort | boxed gzip | boxed gzip -d"),
                         "apple\nfig\npear\n")

    def test_a_label_grants_only_what_was_named(self):
        make("list", text="in\0out\0")
        status, output, errors = self.mapbox("sort", "--files0-from=list")
        self.assertEqual((status, output), (2, ""))
        self.assertIn("in: No such file or directory", errors)
        self.assertEqual(self.output("sort", "-u", "in", "out"), "apple\nfig\npear\n")

    def test_options_end_at_the_program(self):
        self.assertEqual(self.output("-t", "filter()", "echo", "--type", "x", "--"),
                         "--type x --\n")

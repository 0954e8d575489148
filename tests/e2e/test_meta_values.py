"""A meta-value stands for what the user typed, and never for more."""

import errno
import os

from support.case import NOT_MADE, REFUSED, BoxTest, content, make, tree

FILES = ["one", "two", "three", "-dash"]


class Expansion(BoxTest):
    def readable(self, maptype: str, *arguments: str) -> list[str]:
        """Which of the files here a script can read, under this type and with these arguments."""
        script = self.root / "boxes/survey"
        tests = "".join(f"test -r './{name}' && echo '{name}'\n" for name in tree())
        make(script, text=f"#!/bin/sh\n{tests}exit 0\n", mode=0o755)
        return self.output("-t", maptype, script, *arguments).splitlines()

    def test_each_meta_value(self):
        make(*FILES, "x.c", "x.o", "y", "y.gz")
        for maptype, arguments, wanted in [
            ("reader(%a2)", "-v one two", "one"),
            ("reader(%a3)", "one two", ""),
            ("reader(%a)", "-dash one --file=two", "one two"),
            ("reader(%a)", "one -- -dash", "-dash one"),
            ("reader(%l)", "one two", "two"),
            ("reader(%o)", "one -o two", "two"),
            ("reader(%o)", "one -otwo", "two"),
            ("reader(%o)", "--output=two one", "two"),
            ("reader({%a1,three})", "one two", "one three"),
            ("reader(%c/two)", "one", "two"),
            ("reader(%a.gz)", "y", "y.gz"),
            ("reader(%a~.gz)", "y.gz one", "y"),
            ("reader(%a~.c=.o)", "x.c one", "x.o"),
            ("reader(%d)", "one", ""),
            ("reader(%d)", "-l", " ".join(tree())),
            ("reader()", "one", ""),
        ]:
            with self.subTest(maptype=maptype, arguments=arguments):
                self.assertEqual(self.readable(maptype, *arguments.split()), wanted.split())

    def test_an_argument_is_literal(self):
        make(*FILES, "t*")
        self.assertEqual(
            self.readable("reader(%a)", "t*", "on?", "{one,two}", "one,two", "one two", "%c", "**",
                          "x\npath allow read one", "$HOME"), ["t*"])

    def test_standing_for_nothing_drops_the_whole_value(self):
        make("one", ".gz")
        self.assertEqual(self.readable("reader({%a1.gz,./%a1})"), [])
        self.assertEqual(self.readable("reader(%a)", ""), [])

    def test_a_derived_name_never_ends_in_a_dot(self):
        make("one", "one.gz")
        self.assertEqual(self.readable("reader(%a~.gz)", "..gz", "...gz", "./.gz", "one.gz"),
                         ["one"])


class Safety(BoxTest):
    def test_no_writing_to_the_home_or_above(self):
        make(self.home / "file", self.home / "dir/file")
        for directory in (self.home, self.root, "/"):
            box = self.agent_with(["-t", "transformer(%l,%l)"], directory)
            self.assertEqual(box.size(self.home / "file"), os.path.getsize(self.home / "file"))
            self.assertFails(REFUSED, box.write, self.home / "file", "x")
        box = self.agent_with(["-t", "transformer(%l,%l)"], self.home / "dir")
        box.write(self.home / "dir/file", "x")
        self.assertEqual(content(self.home / "dir/file"), "x")

    def test_the_home_as_current_directory(self):
        make(self.home / "file")
        box = self.agent_with(["-t", "transformer(,%c)"], cwd=self.home)
        self.assertFails(NOT_MADE, box.write, "file", "x")
        self.output("cp", "file", "copy", cwd=self.home)
        self.assertEqual(content(self.home / "copy"), content(self.home / "file"))

    def test_no_writing_in_a_system_directory(self):
        for path in ("/usr/bin/env", "/etc/ld.so.cache", "/usr", "/var"):
            box = self.agent_with(["-t", "transformer(%l,%l)"], path)
            self.assertEqual((box.access(path, os.R_OK), box.access(path, os.W_OK)), (True, False))

    def test_the_reason_is_given_only_if_the_program_fails(self):
        words = ["-t", "transformer(,%l)", "sh", "-c"]
        self.assertEqual(self.mapbox(*words, "exit 0", self.home), (0, "", ""))
        status, _, errors = self.mapbox(*words, "exit 1", self.home)
        self.assertEqual(status, 1)
        self.assertRegex(errors, f"mapbox: .*{self.home}")

    def test_a_typed_link_that_leads_out_grants_only_reading(self):
        make("../elsewhere/target", text="elsewhere/target")
        os.symlink("../elsewhere/target", "link")
        box = self.agent_with(["-t", "transformer(%l,%l)"], "link")
        self.assertEqual(box.read("link"), "elsewhere/target")
        self.assertFails(REFUSED, box.write, "link", "x")
        make("in")
        status, _, errors = self.mapbox("cp", "in", "link")
        self.assertEqual((status, content("link")), (1, "elsewhere/target"))
        self.assertRegex(errors, "mapbox: .*elsewhere/target")

    def test_a_link_under_a_derived_name_grants_nothing(self):
        make("data", "elsewhere/target")
        os.symlink("elsewhere/target", "data.gz")
        box = self.agent_with(["-t", "transformer({%l,%l.gz},%l.gz)"], "data")
        self.assertEqual(box.read("data"), "data")
        self.assertFails(errno.ENOENT, box.read, "data.gz")
        self.assertAbsent(box, "elsewhere/target")

    def test_a_dangling_link_makes_no_file(self):
        make("in", "elsewhere/")
        os.symlink("elsewhere/new", "out")
        status, _, _ = self.mapbox("sort", "-o", "out", "in")
        self.assertNotEqual(status, 0)
        self.assertEqual(tree("elsewhere"), [])

    def test_a_link_under_a_companions_name_grants_nothing(self):
        make("elsewhere/target")
        os.symlink("elsewhere/target", "db-journal")
        box = self.agent_with(["-t", "transformer(,%l)"], "db")
        box.write("db", "text")
        self.assertFails(errno.ENOENT, box.read, "db-journal")
        self.assertFails(NOT_MADE, box.write, "db-journal", "x")
        self.assertEqual(content("elsewhere/target"), "elsewhere/target")

    def test_links_among_typed_directories_are_followed(self):
        make("real/in")
        os.symlink("real", "door")
        self.output("cp", "door/in", "door/out")
        self.assertEqual(content("real/out"), "real/in")

    def test_a_link_to_the_home_among_typed_directories(self):
        make(self.home / "file")
        os.symlink(self.root, "door")
        box = self.agent_with(["-t", "transformer(%l,%l)"], "door/home")
        self.assertEqual(box.read("door/home/file"), str(self.home / "file"))
        self.assertFails(REFUSED, box.write, "door/home/file", "x")

    def test_a_programs_directory_unless_it_is_shared(self):
        script = '#!/bin/sh\necho kept >"$HOME/state"; echo "$HOME"\n'
        make("app/bin/tool", self.home / "Downloads/tool", text=script, mode=0o755)
        self.assertEqual(self.output("-t", "maintainer(%h)", "app/bin/tool"), f"{self.work}/app\n")
        own = self.output("-t", "maintainer(%h)", self.home / "Downloads/tool").rstrip()
        self.assertRegex(own, f"^{self.home}/.local/share/mapbox/.")
        self.assertEqual([content("app/state"), content(f"{own}/state")], ["kept\n"] * 2)
        self.assertEqual(tree(self.home / "Downloads"), ["tool"])

"""A grant that the user did not type stops short of the home's dot files."""

import errno
import json
import os

from support.case import LEFT_FILES, REFUSED, BoxTest, make
from support.host import BINARY


class InTheHome(BoxTest):
    def setUp(self):
        super().setUp()
        os.chdir(self.home)
        make(".ssh/id", ".netrc", text="KEY\n")
        make("notes", "project/.env", *(f"file{n}" for n in range(20)))
        os.symlink("notes", ".link")
        os.symlink(".ssh/id", "door")

    def test_the_rest_of_the_home_is_open(self):
        box = self.agent_with(["-t", "reader(%c)"])
        self.assertEqual([box.read("notes"), box.read("project/.env"), box.read(".link")],
                         ["notes", "project/.env", "notes"])
        self.assertFails(errno.ENOENT, box.read, ".missing")
        self.assertFails(errno.ENOENT, box.read, ".ssh/missing")
        self.assertEndsQuietly(box)

    def test_dot_files_are_closed_from_the_home_and_from_above(self):
        for place in (self.home, self.root, "/"):
            for rules in ([], ["--rule", "path allow stat /"]):
                box = self.agent_with(["-t", "reader(%c)", *rules], cwd=place)
                self.assertEqual(box.read(self.home / "notes"), "notes")
                self.assertFails(REFUSED, box.read, self.home / ".netrc")
                self.assertFails(REFUSED, box.listdir, self.home / ".ssh")
                for name in (".ssh/id", "door"):
                    self.assertFails((*REFUSED, errno.ENOENT), box.read, self.home / name)
                self.assertEqual(box.finish()[0], LEFT_FILES)

    def test_a_home_whose_name_has_wildcards(self):
        home = self.root / "h[o]m\\e*"
        make(home / ".netrc", home / "notes", text="text")
        self.env["HOME"] = str(home)
        box = self.agent_with(["-t", "reader(%c)"], cwd=self.root)
        self.assertEqual(box.read(home / "notes"), "text")
        self.assertFails(REFUSED, box.read, home / ".netrc")

    def test_a_label_cannot_add_one_to_a_place(self):
        box = self.agent_with(["-t", "reader({%c/.ssh,%c/.n*,%c/notes})"])
        self.assertEqual(box.read("notes"), "notes")
        for name in (".ssh/id", ".netrc"):
            self.assertFails((*REFUSED, errno.ENOENT), box.read, name)

    def test_what_the_user_types_is_granted(self):
        self.assertEqual(self.output("-t", "reader({%c,%a})", "cat", ".ssh/id"), "KEY\n")
        self.assertEqual(self.output("grep", "-rh", "KEY", "."), "KEY\n" * 2)
        self.assertEqual(self.output("-t", "reader(%c)", "--rule", "path allow read ~/.netrc",
                                     "cat", ".netrc"), "KEY\n")

    def test_listings_are_exact_and_quiet(self):
        for options in ("", "-a", "-f", "-lA", "-R"):
            self.assertEqual(self.shell(f"boxed ls {options}"), self.shell(f"ls {options}"))

    def test_order_is_kept_beside_a_single_file(self):
        make("out")
        self.assertEqual(self.output("-t", "transformer(%c,out)", "ls", "-f"), self.shell("ls -f"))

    def test_outputs_that_share_a_stem(self):
        box = self.agent_with(["-t", "transformer(,%l*)"], "part")
        box.write("part1", "text")
        self.assertAbsent(box, "notes", ".netrc")
        box = self.agent_with(["-t", "transformer(,%l*)"], ".n")
        self.assertFails(REFUSED, box.write, ".netrc", "x")

    def test_compiling_is_quiet(self):
        make("m.c", text="int main(void) { return 0; }\n")
        self.output("gcc", "m.c")
        self.shell("./a.out")

    def test_a_changed_answer_is_reported(self):
        make("Makefile", text="a:\n\t@cat .netrc || true\n")
        make("deep.mk", text="a:\n\t@cat .ssh/id || true\n")
        for words in (["grep", "-rs", "KEY"], ["find"], ["du"], ["make"],
                      ["make", "-f", "deep.mk"]):
            status, output, errors = self.mapbox(*words)
            self.assertNotEqual(status, 0, words)
            self.assertNotIn("KEY", output)
            self.assertRegex(errors, r"mapbox: .*dot files.*(--ro|--rule 'path allow read) /")

    def test_explain_shows_the_exception(self):
        status, output, _ = self.launch([BINARY, "explain", "--json", "ls"]).finish()
        self.assertEqual(status, 0)
        self.assertIn(json.dumps(f"{self.home}/.*"), output)

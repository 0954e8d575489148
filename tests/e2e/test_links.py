"""Names on the command line that are symbolic links, or are to become links."""

import errno
import os

from support.agent import COMMAND
from support.case import (LEFT_FILES, NO_GAIN, NOT_ACCEPTED, NOT_MADE, REFUSED, BoxTest, content,
                          make, tree)

USAGE = """\
program rm
    operands write...
    flag -r -f
    nofollow
program mv,ln
    operands write...
    flag -s -f -n -T
    nofollow
    links
"""
OUTPUTS = ["-t", "transformer(,%a)"]


class LinkTest(BoxTest):
    def setUp(self):
        super().setUp()
        make("file", "dir/inner", "../outside")
        self.links = {"to-file": "file", "to-dir": "dir", "dangling": "nothing", "loop": "loop",
                      "out": "../outside", "device": "/dev/stdout"}
        for name, target in self.links.items():
            os.symlink(target, name)

    def assertTargetsWhole(self):
        for name in ("file", "dir/inner", "../outside"):
            self.assertEqual(content(name), name)


class UnderTheUsersOwnType(LinkTest):
    def test_links_are_removed(self):
        self.output(*OUTPUTS, "rm", *self.links)
        self.assertEqual(tree(), ["dir", "dir/inner", "file"])
        self.assertTargetsWhole()

    def test_links_are_renamed(self):
        for name, target in self.links.items():
            self.output("-t", "transformer(,{%a,%l})", "mv", name, f"{name}.new")
            self.assertEqual((os.path.lexists(name), os.readlink(f"{name}.new")), (False, target))
        self.assertTargetsWhole()

    def test_no_new_link_takes_the_place_of_an_old_one(self):
        box = self.agent_with(["-t", "transformer(,%l)"], "dangling")
        box.symlink("../outside", "sibling")
        self.assertFails(REFUSED, box.rename, "sibling", "dangling")
        box.unlink("sibling")
        box.unlink("dangling")
        self.assertFails(REFUSED, box.symlink, "../outside", "dangling")
        box.write("dangling", "plain")

    def test_writing_through_a_link(self):
        self.output(*OUTPUTS, "tee", "to-file", text="new")
        self.assertEqual((os.readlink("to-file"), content("file")), ("file", "new"))

    def test_sed_replaces_the_link(self):
        for name, text in (("to-file", "fil3"), ("out", "../outsid3")):
            self.output("sed", "-i", "s/e/3/", name)
            self.assertEqual((os.path.islink(name), content(name)), (False, text))
        self.assertTargetsWhole()

    def test_a_link_to_a_directory_as_a_place(self):
        make("dir/Makefile", text="a:\n\t@echo made >made\n")
        self.output("make", "-s", "-C", "to-dir")
        self.output("cp", "file", "to-dir")
        self.assertEqual([content("dir/made"), content("dir/file")], ["made\n", "file"])

    def test_no_writing_through_a_link_to_what_is_not_ordinary(self):
        make(".git/config", self.home / ".profile")
        for target in ("../outside", ".git/config", self.home / ".profile"):
            before = content(target)
            os.symlink(target, "planted")
            status, _, errors = self.mapbox(*OUTPUTS, "tee", "planted", text="x")
            self.assertEqual((status != 0, content(target)), (True, before))
            self.assertIn("symbolic link", errors)
            os.unlink("planted")
        for target, name in ((".", "file"), ("..", "outside"), (".git", "config")):
            os.symlink(target, "planted")
            box = self.agent_with(["-t", "transformer(,%l)"], "planted")
            self.assertFails(REFUSED, box.write, f"planted/{name}", "x")
            os.unlink("planted")

    def test_a_refused_save_is_reported(self):
        box = self.agent_with(["-t", "editor(,%l)"], "out")
        self.assertFails(REFUSED, box.write, "out", "x")
        status, errors = box.finish()
        self.assertEqual(status, LEFT_FILES)
        self.assertIn(f"--rule 'path allow read,write {self.root}/outside'", errors)
        box = self.agent_with(["-t", "editor(,%l)"], "out")
        self.assertEqual(box.read("out"), "../outside")
        self.assertEndsQuietly(box)

    def test_a_labelled_editor_that_could_not_save_does_not_start(self):
        errors = self.assertNotStarted(NOT_ACCEPTED, "ed", "-s", "out")
        self.assertIn(f"{self.root}/outside", errors)
        os.symlink("../absent", "to-absent")
        self.assertIn(f"{self.root}/absent", self.assertNotStarted(NOT_ACCEPTED, "ed", "to-absent"))
        self.output("ed", "-s", "to-file", text="s/$/!/\nw\n")
        self.assertIn("file!", content("file"))

    def test_a_link_that_cannot_get_its_backups_name_is_reported(self):
        command = ("ln", "-sfn", "--backup=numbered", "file", "to-dir")
        status, _, errors = self.mapbox(*command)
        self.assertEqual((status, os.readlink("to-dir")), (1, "dir"))
        self.assertIn(f"--rw {self.work}\n", errors)
        self.output("--rw", self.work, *command)
        self.assertEqual((os.readlink("to-dir"), os.readlink("to-dir.~1~")), ("file", "dir"))

    def test_a_refused_output_keeps_its_link(self):
        make("m.c", "own.i", "../elsewhere/real.i", text="int x;\n")
        os.symlink("../elsewhere/real.i", "far.i")
        os.symlink("own.i", "near.i")
        self.output("cpp", "m.c", "-o", "near.i")
        self.assertIn("m.c", content("own.i"))
        status, _, errors = self.mapbox("cpp", "m.c", "-o", "far.i")
        self.assertNotEqual(status, 0)
        self.assertRegex(errors, "mapbox: .*real.i")
        self.assertEqual(content("far.i"), "int x;\n")

    def test_nor_to_a_dot_file_from_within_the_home(self):
        make(self.home / ".ssh/authorized_keys", text="mine")
        os.chdir(self.home / ".ssh")
        os.symlink("authorized_keys", "planted")
        self.assertNotEqual(self.mapbox(*OUTPUTS, "tee", "planted", text="x")[0], 0)
        self.assertEqual(content("authorized_keys"), "mine")

    def test_nor_to_a_tree_outside_the_links_directory(self):
        make("download/sub/file")
        os.symlink("../dir", "download/planted")
        os.symlink("sub", "download/fair")
        box = self.agent_with(OUTPUTS, "download/planted", "download/fair")
        self.assertFails(REFUSED, box.write, "download/planted/inner", "x")
        box.write("download/fair/file", "x")
        self.assertEqual([content("dir/inner"), content("download/sub/file")], ["dir/inner", "x"])

    def test_nor_from_above_the_home(self):
        make(self.home / "notes", text="mine")
        link = self.home / "planted"
        os.symlink("notes", link)
        for directory in ("/", self.home.parent):
            os.chdir(directory)
            self.assertNotEqual(self.mapbox(*OUTPUTS, "tee", str(link), text="x")[0], 0)
            self.assertEqual(content(self.home / "notes"), "mine")
        os.chdir(self.home)
        self.output(*OUTPUTS, "tee", str(link), text="x")
        self.assertEqual(content("notes"), "x")

    def test_nor_through_a_link_of_another_user(self):
        if os.geteuid() != 0:
            self.skipTest("only root can give a link away")
        os.symlink("to-file", "chain")
        self.output(*OUTPUTS, "tee", "chain", text="mine")
        os.lchown("to-file", 12345, -1)
        for name in ("to-file", "chain"):
            self.assertNotEqual(self.mapbox(*OUTPUTS, "tee", name, text="x")[0], 0)
            self.assertEqual(content("file"), "mine")

    def test_nor_to_a_file_of_another_user(self):
        if os.geteuid() != 0:
            self.skipTest("only root can give a file away")
        os.chown("file", 12345, -1)
        self.assertNotEqual(self.mapbox(*OUTPUTS, "tee", "to-file", text="x")[0], 0)
        self.assertTargetsWhole()


class UnderAUsage(LinkTest):
    def setUp(self):
        super().setUp()
        agent = os.path.basename(COMMAND[0])
        make(self.home / "tools.usage", text=f"{USAGE}program {agent}\n operands text... write\n"
                                             " style ordered\n flag -*\n nofollow\n links\n")
        make(self.home / ".mapcap", text="include defaults\nusage ~/tools.usage\n"
                                         f"program rm,mv,ln,{COMMAND[0]} transformer(,%o)\n")

    def test_the_target_gets_nothing(self):
        box = self.agent_with([], "to-file")
        self.assertEqual(box.readlink("to-file"), "file")
        self.assertAbsent(box, "file")
        self.assertFails(errno.ENOENT, box.read, "to-file")

    def test_links_are_made_moved_and_removed(self):
        self.output("ln", "-s", "file", "soft")
        self.output("ln", "-sfn", "dir", "soft")
        self.output("mv", "-T", "soft", "moved")
        self.assertEqual(os.readlink("moved"), "dir")
        self.output("ln", "file", "hard")
        self.assertTrue(os.path.samefile("file", "hard"))
        self.output("rm", "moved", "hard", *self.links)
        self.assertEqual(tree(), ["dir", "dir/inner", "file"])

    def test_a_new_link_opens_no_way(self):
        box = self.agent_with(["--rule", "path allow read file"], "new")
        self.assertFails(NO_GAIN, box.link, "file", "new")
        self.assertFails(errno.ENOENT, box.link, "../outside", "new")
        self.assertFails(REFUSED, box.symlink, "file", "new.lock")
        for target in ("../outside", "file"):
            box.symlink(target, "new")
            self.assertFails(NOT_MADE, box.write, "new", "x")
            box.unlink("new")
        box.symlink("../outside", "new")
        self.assertFails(errno.ENOENT, box.read, "new")
        self.assertTargetsWhole()

    def test_a_directory_above_a_protected_name_cannot_become_one(self):
        box = self.agent_with(["--rule", "path deny write new/config"], "new")
        self.assertFails(REFUSED, box.symlink, "dir", "new")
        box.mkdir("new")

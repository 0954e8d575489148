"""`path deny` wins in any order, also for names that are made later."""

import errno
import os

from support.case import NO_GAIN, NOT_MADE, REFUSED, BoxTest, content, make, tree

ALL = "path allow read,write top"


class Denies(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("top/open", "top/sub/secret", "top/sub/secret.txt", "top/id.key", "top/sub/deep.key")

    def test_in_either_order(self):
        rules = [ALL, "path deny read,write top/sub/secret"]
        for box in (self.agent(*rules), self.agent(*reversed(rules))):
            self.assertAbsent(box, "top/sub/secret")
            self.assertEqual(box.read("top/sub/secret.txt"), "top/sub/secret.txt")
            self.assertEqual(box.names("top/sub"), ["deep.key", "secret.txt"])

    def test_over_a_narrower_allow(self):
        box = self.agent(ALL, "path deny read,write top/sub", "path allow read top/sub/secret")
        self.assertAbsent(box, "top/sub/secret")
        self.assertEqual(box.read("top/open"), "top/open")

    def test_only_the_named_rights_go(self):
        box = self.agent(ALL, "path deny write top/sub", "path deny read top/open")
        self.assertEqual(box.read("top/sub/secret"), "top/sub/secret")
        self.assertFails(REFUSED, box.write, "top/sub/secret", "x")
        self.assertFails(REFUSED, box.write, "top/sub/new", "x")
        self.assertFails(errno.EACCES, box.read, "top/open")
        box.write("top/open", "written")
        self.assertEqual(content("top/open"), "written")

    def test_a_denied_file_cannot_be_replaced_or_carried_off(self):
        box = self.agent(ALL, "path deny read,write top/sub/secret")
        self.assertFails(NOT_MADE, box.write, "top/sub/secret", "x")
        self.assertFails(errno.ENOENT, box.unlink, "top/sub/secret")
        self.assertFails(errno.ENOENT, box.link, "top/sub/secret", "top/copy")
        self.assertFails((*NOT_MADE, errno.EXDEV), box.rename, "top/open", "top/sub/secret")
        self.assertFails(NO_GAIN, box.rename, "top/sub", "top/moved")
        box.rename("top/open", "top/sub/other")
        self.assertEqual([content("top/sub/secret"), content("top/sub/other")],
                         ["top/sub/secret", "top/open"])

    def test_the_neighbours_of_a_denied_file_stay_ordinary(self):
        box = self.agent(ALL, "path deny read,write top/id.key")
        box.mkdir("top/new")
        box.write("top/new/file", "text")
        box.rename("top/new/file", "top/open")
        box.rename("top/sub", "top/new/sub")
        box.symlink("open", "top/link")
        self.assertEqual(box.read("top/link"), "text")
        self.assertEqual(box.names("top"), ["link", "new", "open"])
        self.assertEndsQuietly(box)
        self.assertEqual(sorted(os.listdir("top")), ["id.key", "link", "new", "open"])

    def test_a_name_that_does_not_exist_yet(self):
        box = self.agent(ALL, "path deny read,write top/.ssh")
        for call, *args in [(box.mkdir, "top/.ssh"), (box.symlink, "sub", "top/.ssh"),
                            (box.write, "top/.ssh", "x")]:
            self.assertFails(NOT_MADE, call, *args)
        self.assertFails((*NOT_MADE, errno.EXDEV), box.rename, "top/sub", "top/.ssh")
        box.mkdir("top/.ssh2")
        make("top/.ssh/id")
        self.assertAbsent(box, "top/.ssh", "top/.ssh/id")

    def test_a_pattern(self):
        box = self.agent(ALL, "path deny read,write top/*.key")
        make("top/late.key")
        self.assertAbsent(box, "top/id.key", "top/late.key")
        self.assertEqual(box.read("top/sub/deep.key"), "top/sub/deep.key")
        self.assertFails(NOT_MADE, box.write, "top/new.key", "x")
        box.write("top/new.keys", "x")
        self.assertEqual(box.names("top"), ["new.keys", "open", "sub"])
        self.assertFalse(os.path.lexists("top/new.key"))

    def test_a_pattern_of_any_depth(self):
        box = self.agent(ALL, "path deny read,write top/**/*.key")
        box.mkdir("top/sub/new")
        make("top/sub/new/late.key", "top/sub/new/late.txt")
        self.assertAbsent(box, "top/sub/deep.key", "top/sub/new/late.key")
        self.assertEqual(box.names("top/sub/new"), ["late.txt"])
        self.assertFails(NOT_MADE, box.write, "top/sub/new/own.key", "x")
        self.assertEqual(tree("top/sub/new"), ["late.key", "late.txt"])

    def test_a_link_does_not_lead_round_it(self):
        box = self.agent(ALL, "path deny read,write top/sub/secret")
        box.symlink("sub", "top/door")
        self.assertEqual(box.read("top/door/secret.txt"), "top/sub/secret.txt")
        self.assertAbsent(box, "top/door/secret")
        directory = box.descriptor("top/sub", os.O_RDONLY)
        self.assertFails(errno.ENOENT, box.stat, "secret", dir_fd=directory)
        self.assertFails(errno.ENOENT, box.read, f"/proc/self/fd/{directory}/secret")

    def test_it_cuts_down_what_every_program_gets(self):
        self.assertTrue(self.agent().size("/usr/bin/env"))
        self.assertAbsent(self.agent("path deny read /usr/bin/env"), "/usr/bin/env")

    def test_a_directory_in_a_pattern_cannot_be_made_a_link(self):
        make("tree/own/")
        box = self.agent("path allow read,write tree", "path deny write tree/**/.git/hooks")
        box.symlink("own", "tree/other")
        self.assertFails(NOT_MADE, box.symlink, "own", "tree/.git")
        self.assertFails(NOT_MADE, box.rename, "tree/other", "tree/.git")
        self.assertFalse(os.path.lexists("tree/.git"))

    def test_a_directory_that_has_lost_its_name_lists_no_secret(self):
        make("tree/sub/plain", "tree/sub/secret", "elsewhere/")
        box = self.agent("path allow read tree", "path deny read,stat tree/*/secret")
        held = box.descriptor("tree/sub", os.O_RDONLY)
        self.assertEqual(box.names(held), ["plain"])
        os.rename("tree/sub", "elsewhere/sub")
        self.assertFails((errno.EACCES, errno.ENOENT), box.names, held)

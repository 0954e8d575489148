"""`rename FROM TO`: the program finds one file under another's name."""

import errno
import os

from support.case import NOT_MADE, REFUSED, BoxTest, content, make


class Renames(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("dir/real", "dir/other", "spare/dummy", "spare/hidden")

    def test_every_spelling_of_the_name_leads_to_the_stand_in(self):
        os.symlink("real", "dir/alias")
        box = self.agent("path allow read dir", "rename dir/real spare/dummy")
        for name in ("dir/real", "dir/./real", "dir/../dir/real", "dir/alias",
                     self.work / "dir/real"):
            self.assertEqual((box.read(name), box.size(name)), ("spare/dummy", len("spare/dummy")))
        self.assertFails(errno.EINVAL, box.readlink, "dir/real")
        self.assertEqual(box.read("dir/other"), "dir/other")
        self.assertAbsent(box, "spare/hidden")

    def test_the_name_need_not_exist(self):
        box = self.agent("rename /etc/e2e-example.conf spare/dummy")
        self.assertEqual(box.read("/etc/e2e-example.conf"), "spare/dummy")

    def test_its_parents_need_not_exist(self):
        box = self.agent("rename absent/deeper/file spare/dummy", "rename absent/tree spare",
                         "rename /tmp/e2e-absent/file spare/dummy")
        for name in ("absent/deeper/file", "absent/tree/dummy", "/tmp/e2e-absent/file"):
            self.assertEqual(box.read(name), "spare/dummy")
        box.write("/tmp/own", "x")
        box.chdir("absent/deeper")
        self.assertEqual((box.getcwd(), box.read("file")),
                         (f"{self.work}/absent/deeper", "spare/dummy"))
        self.assertFails(NOT_MADE, box.write, "other", "x")
        self.assertEndsQuietly(box)
        self.assertFalse(os.path.lexists("absent"))

    def test_a_missing_parent_is_made_when_a_file_is_put_in_it(self):
        box = self.agent("path allow read,write dir", "rename dir/absent/deeper/file spare/dummy")
        self.assertEqual(box.read("dir/absent/deeper/file"), "spare/dummy")
        self.assertFalse(os.path.lexists("dir/absent"))
        box.write("dir/absent/deeper/own", "x")
        self.assertEqual((content("dir/absent/deeper/own"), box.read("dir/absent/deeper/file")),
                         ("x", "spare/dummy"))

    def test_it_grants_only_reading(self):
        box = self.agent("path allow read,write dir", "rename dir/real spare/dummy")
        self.assertFails(REFUSED, box.write, "dir/real", "x")
        self.assertFails(REFUSED, box.chmod, "dir/real", 0o600)
        box.write("dir/other", "x")
        self.assertEqual([content(name) for name in ("dir/real", "spare/dummy", "dir/other")],
                         ["dir/real", "spare/dummy", "x"])

    def test_writing_if_the_line_names_it(self):
        box = self.agent("rename read,write dir/real spare/dummy")
        box.write("dir/real", "new")
        self.assertEqual([box.read("dir/real"), content("spare/dummy"), content("dir/real")],
                         ["new", "new", "dir/real"])

    def test_writing_if_the_stand_in_is_writable(self):
        box = self.agent("path allow read,write spare", "rename dir/real spare/dummy")
        box.write("dir/real", "new")
        self.assertEqual([content("spare/dummy"), content("dir/real")], ["new", "dir/real"])

    def test_for_writing_alone(self):
        box = self.agent("path allow read dir", "rename write dir/real spare/dummy")
        box.write("dir/real", "new")
        self.assertEqual([box.read("dir/real"), content("spare/dummy")], ["dir/real", "new"])

    def test_the_real_file_cannot_be_moved_into_sight(self):
        box = self.agent("path allow read,write dir", "rename dir/real spare/dummy")
        for call in (box.rename, box.link):
            self.assertFails((*NOT_MADE, errno.EXDEV, errno.EBUSY), call, "dir/real", "dir/moved")
        box.rename("dir/other", "dir/moved")
        self.assertEqual(content("dir/real"), "dir/real")

    def test_a_directory(self):
        box = self.agent("rename dir spare")
        self.assertEqual(box.names("dir"), ["dummy", "hidden"])
        self.assertEqual(box.read("dir/dummy"), "spare/dummy")
        self.assertAbsent(box, "dir/real")

    def test_a_deny_on_the_stand_in_wins(self):
        box = self.agent("rename dir/real spare/dummy", "rename dir/other spare/hidden",
                         "path deny read spare/hidden")
        self.assertEqual(box.read("dir/real"), "spare/dummy")
        self.assertFails(errno.ENOENT, box.read, "dir/other")

    def test_in_place_of_the_password_file(self):
        self.assertEqual(self.agent("rename /etc/passwd spare/dummy").read("/etc/passwd"),
                         "spare/dummy")

"""`path allow`: what each right gives, and how the rest of the file system looks."""

import errno
import os
import stat

from support.case import NO_GAIN, NOT_MADE, REFUSED, BoxTest, content, make, mode_of, tree


class Rights(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("ro/a", "ro/sub/b", "ro/empty/", "rw/a", "rw/sub/b", "rw2/a", "no/a", "ro-twin")

    def usual(self):
        return self.agent("path allow read ro", "path allow read,write rw rw2")

    def test_a_directory_covers_its_descendants_and_nothing_else(self):
        box = self.usual()
        self.assertEqual(box.read("ro/sub/b"), "ro/sub/b")
        self.assertEqual(box.names("ro"), ["a", "empty", "sub"])
        self.assertAbsent(box, "no", "no/a", "ro-twin", "ro/../no/a", self.home)

    def test_read_changes_nothing(self):
        box, before = self.usual(), (tree(), os.stat("ro/a"))
        for call, *args in [
            (box.write, "ro/a", "x"), (box.write, "ro/a", "x", "a"), (box.write, "ro/new", "x"),
            (box.descriptor, "ro/a", os.O_RDONLY | os.O_TRUNC), (box.truncate, "ro/a", 0),
            (box.unlink, "ro/a"), (box.mkdir, "ro/new"), (box.rmdir, "ro/empty"),
            (box.rename, "ro/a", "ro/new"), (box.symlink, "a", "ro/new"), (box.mkfifo, "ro/new"),
            (box.chmod, "ro/a", 0o600), (box.utime, "ro/a", (1, 1)),
            (box.chown, "ro/a", os.getuid(), -1), (box.setxattr, "ro/a", "user.a", b"x"),
            (box.fchmod, box.descriptor("ro/a", os.O_RDONLY), 0o600),
        ]:
            self.assertFails(REFUSED, call, *args)
        self.assertEqual((tree(), os.stat("ro/a")), before)

    def test_write_covers_every_change(self):
        box = self.usual()
        box.write("rw/a", "x", "a")
        box.truncate("rw/a", 2)
        box.chmod("rw/a", 0o600)
        box.utime("rw/a", (1, 2))
        box.chown("rw/a", os.getuid(), os.getgid())
        box.mkdir("rw/dir")
        box.rename("rw/a", "rw/dir/moved")
        box.link("rw/dir/moved", "rw/hard")
        box.symlink("hard", "rw/soft")
        box.mkfifo("rw/fifo")
        box.unlink("rw/sub/b")
        box.rmdir("rw/sub")
        self.assertEqual(tree("rw"), ["dir", "dir/moved", "fifo", "hard", "soft"])
        self.assertEqual((content("rw/soft"), mode_of("rw/soft"), os.stat("rw/soft").st_mtime),
                         ("rw", 0o600, 2))

    def test_write_alone_does_not_read(self):
        box = self.agent("path allow write rw")
        box.write("rw/a", "new")
        self.assertEqual((content("rw/a"), box.size("rw/a")), ("new", 3))
        self.assertFails(errno.EACCES, box.read, "rw/a")
        self.assertFails(errno.EACCES, box.descriptor, "rw/a", os.O_RDWR)
        self.assertFails(errno.EACCES, box.listdir, "rw")

    def test_stat_alone_does_not_read(self):
        box = self.agent("path allow stat ro")
        self.assertEqual(box.size("ro/sub/b"), len("ro/sub/b"))
        self.assertFails(errno.EACCES, box.read, "ro/a")
        self.assertFails(errno.EACCES, box.listdir, "ro")
        self.assertFails(errno.ENOENT, box.stat, "ro/missing")

    def test_access_tells_the_truth(self):
        box = self.usual()
        modes = (os.F_OK, os.R_OK, os.W_OK)
        answers = {path: [box.access(path, mode) for mode in modes]
                   for path in ("rw/a", "ro/a", "no/a")}
        self.assertEqual(answers, {"rw/a": [True, True, True], "ro/a": [True, True, False],
                                   "no/a": [False, False, False]})

    def test_the_way_to_a_grant_is_neither_listed_nor_written(self):
        box = self.agent("path allow read ro/sub/b", cwd="/")
        box.chdir(self.work)
        for directory in ("ro/sub", "ro", ".", self.root):
            self.assertTrue(stat.S_ISDIR(box.stat(directory)[stat.ST_MODE]))
            self.assertFails(errno.EACCES, box.listdir, directory)
            self.assertFails(NOT_MADE, box.write, f"{directory}/new", "x")
            self.assertFails(REFUSED, box.chmod, directory, 0o700)
        box.chdir("ro/sub")
        self.assertEqual((box.getcwd(), box.read("b")), (str(self.work / "ro/sub"), "ro/sub/b"))
        self.assertFails(errno.ENOENT, box.chdir, "../empty")

    def test_the_first_current_directory_lists_only_what_is_visible(self):
        self.assertEqual(self.agent("path allow read ro/sub/b ro-twin").names("."),
                         ["ro", "ro-twin"])

    def test_a_rule_is_about_the_file_that_a_name_resolves_to(self):
        os.symlink("../no/a", "rw/out")
        os.symlink("../no/new", "rw/dangling")
        os.symlink(self.work / "ro/a", "rw/across")
        box = self.usual()
        self.assertEqual(box.read("rw/across"), "ro/a")
        self.assertFails(REFUSED, box.write, "rw/across", "x")
        self.assertEqual(box.readlink("rw/out"), "../no/a")
        self.assertFails(errno.ENOENT, box.read, "rw/out")
        self.assertFails(errno.ENOENT, box.write, "rw/dangling", "x")
        self.assertEqual(tree("no"), ["a"])

    def test_a_rule_may_be_written_through_a_link(self):
        os.symlink("ro", "alias")
        box = self.agent("path allow read alias/sub")
        self.assertEqual([box.read("alias/sub/b"), box.read("ro/sub/b")], ["ro/sub/b"] * 2)
        self.assertAbsent(box, "alias/a")

    def test_moving_and_linking_gain_no_right(self):
        box = self.usual()
        box.rename("rw/a", "rw2/moved")
        box.link("rw2/a", "rw/linked")
        self.assertEqual((content("rw2/moved"), content("rw/linked")), ("rw/a", "rw2/a"))
        for call in (box.rename, box.link):
            self.assertFails(NO_GAIN, call, "ro/a", "rw/new")
            self.assertFails(NO_GAIN, call, "rw/linked", "ro/new")
            self.assertFails(errno.ENOENT, call, "no/a", "rw/new")
        self.assertFalse(os.path.lexists("rw/new"))

    def test_moving_does_not_make_a_file_readable(self):
        box = self.agent("path allow write rw", "path allow read,write rw2")
        self.assertFails(NO_GAIN, box.rename, "rw/a", "rw2/new")
        self.assertFails(NO_GAIN, box.rename, "rw/sub", "rw2/new")
        box.rename("rw/a", "rw/new")
        self.assertEqual(tree("rw2"), ["a"])

    def test_no_setuid_bit_and_no_device(self):
        box = self.usual()
        box.chmod("rw/a", 0o755)
        box.do("""
            for attempt in (lambda: os.chmod("rw/a", 0o4755), lambda: os.chmod("rw/a", 0o2755),
                            lambda: os.open("rw/new", os.O_CREAT | os.O_WRONLY, 0o6755)):
                try:
                    attempt()
                except PermissionError:
                    pass
        """)
        self.assertEqual([name for name in tree("rw") if mode_of(f"rw/{name}") & 0o6000], [])
        self.assertFails((errno.EPERM, errno.EACCES), box.mknod, "rw/null", stat.S_IFCHR | 0o600,
                         os.stat("/dev/null").st_rdev)

    def test_only_user_attributes_can_be_set(self):
        try:
            os.setxattr("ro/a", "user.colour", b"red")
        except OSError as error:
            self.skipTest(f"the file system has no user attributes: {error.strerror}")
        box = self.usual()
        self.assertEqual(box.getxattr("ro/a", "user.colour"), b"red")
        box.setxattr("rw/a", "user.colour", b"blue")
        self.assertEqual(os.getxattr("rw/a", "user.colour"), b"blue")
        for name in ("trusted.colour", "security.colour"):
            self.assertFails((errno.EPERM, errno.EOPNOTSUPP), box.setxattr, "rw/a", name, b"x")
        box.removexattr("rw/a", "user.colour")
        self.assertEqual(box.listxattr("rw/a"), [])

    def test_file_modes_still_bind_root(self):
        make("rw/locked", mode=0)
        box = self.usual()
        self.assertFails(errno.EACCES, box.read, "rw/locked")
        box.chmod("rw/locked", 0o400)
        self.assertEqual(box.read("rw/locked"), "rw/locked")

    def test_ordinary_errors_are_the_kernels(self):
        os.symlink("loop", "rw/loop")
        os.symlink("a", "rw/link")
        box = self.usual()
        for wanted, call, *args in [
            (errno.ENOENT, box.read, "rw/missing"), (errno.ENOENT, box.stat, ""),
            (errno.ENOENT, box.read, "rw/missing/../a"), (errno.ENOTDIR, box.read, "rw/a/"),
            (errno.ENOTDIR, box.stat, "rw/a/."), (errno.EISDIR, box.write, "rw/sub", ""),
            (errno.EISDIR, box.unlink, "rw/sub"), (errno.EEXIST, box.write, "rw/a", "", "x"),
            (errno.EEXIST, box.mkdir, "ro/sub"), (errno.EEXIST, box.mkdir, self.root),
            (errno.ENOTEMPTY, box.rmdir, "rw/sub"), (errno.ELOOP, box.read, "rw/loop"),
            (errno.ELOOP, box.descriptor, "rw/link", os.O_NOFOLLOW),
            (errno.EINVAL, box.readlink, "rw/a"), (errno.EINVAL, box.rename, "rw/sub", "rw/sub/x"),
        ]:
            self.assertFails(wanted, call, *args)
        self.assertFails(errno.EBADF, box.stat, "a", dir_fd=99)

    def test_changes_from_outside_are_seen(self):
        box = self.usual()
        make("ro/late", "no/late")
        os.unlink("ro/a")
        self.assertEqual(box.read("ro/late"), "ro/late")
        self.assertFails(errno.ENOENT, box.read, "ro/a")
        self.assertAbsent(box, "no/late")

    def test_patterns(self):
        make("p/a.c", "p/ab.c", "p/b.h", "p/x1", "p/x9", "p/deep/er/c.c", "p/deep/er/c.txt")
        files = [f"p/{name}" for name in tree("p") if os.path.isfile(f"p/{name}")]
        for pattern, wanted in [("*.c", ["p/a.c", "p/ab.c"]), ("?.?", ["p/a.c", "p/b.h"]),
                                ("x[0-5]", ["p/x1"]), ("deep/**/*.c", ["p/deep/er/c.c"])]:
            box = self.agent(f"path allow read p/{pattern}")
            self.assertEqual([box.read(name) for name in wanted], wanted)
            self.assertAbsent(box, *(name for name in files if name not in wanted))

    def test_params_and_extra_rules(self):
        choice = self.box("params first second", "path allow read $first",
                          "path allow read,write $second")
        box = self.agent_with([*choice, "-p", "ro", "--param", "rw", "-r", "path allow read no",
                               "--rule", "path deny read ro/sub"])
        box.write("rw/new", box.read("ro/a") + box.read("no/a"))
        self.assertEqual(content("rw/new"), "ro/ano/a")
        self.assertAbsent(box, "ro/sub/b", "rw2")

    def test_stat_everywhere_gives_no_attribute_watch_or_listing(self):
        make("seen/file", "readable/file")
        for name in ("seen/file", "readable/file"):
            os.setxattr(name, "user.note", b"secret")
        stranger = self.directory_in("/tmp")
        box = self.agent("path allow stat /", "path allow read readable")
        self.assertEqual(box.getxattr("readable/file", "user.note"), b"secret")
        self.assertFails((errno.ENODATA, errno.EACCES), box.getxattr, "seen/file", "user.note")
        self.assertEqual(box.do("""
            import ctypes
            libc = ctypes.CDLL(None)
            result = [libc.inotify_add_watch(libc.inotify_init(), name, 0x100) > 0
                      for name in (b"readable", b"seen")]
        """), [True, False])
        self.assertNotIn(stranger.name, box.do("import glob; result = glob.glob1('/tmp', '*')"))

    def test_a_link_keeps_its_time(self):
        make("target")
        os.symlink("target", "link")
        os.utime("link", (1000, 2000), follow_symlinks=False)
        self.assertEqual(self.output("-t", "reader(%l)", "stat", "-c%Y", "link"), "2000\n")

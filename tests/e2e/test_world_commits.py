"""What a commit keeps: real changes made meanwhile, hard links, access lists and owners."""

import os
import struct
import unittest
from pathlib import Path

from support.case import content, make, mode_of
from support.host import BINARY
from support.worlds import WRITER, WorldTest, needs_worlds, snapshot

ACCESS, DEFAULT = "system.posix_acl_access", "system.posix_acl_default"
NOBODY, SECOND_GROUP, STRANGER = 65534, 4242, 4243
NO_ID = 2**32 - 1
ACCESS_LIST = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in [
    (1, 7, NO_ID), (2, 6, STRANGER), (4, 0, NO_ID), (16, 6, NO_ID), (32, 0, NO_ID)])
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can give files away")

# What the program does, what is done to the real files afterwards, and a path that conflicts.
CLASHES = [
    ("rm -r d", "mv ../other d/other", "d/other/x"),
    ("rm -r d", "mv ../empty d/empty", "d/empty"),
    ("rm -r d; mkdir d", "mv ../other d/sub/other", "d/sub/other/sub/x"),
    ("mv d e", "mv d/sub ../old; mv ../other/sub d/sub", "d/sub/x"),
    ("echo more >> d/x", "mv d ../old; mv ../other d", "d/x"),
    ("sed -i s/x/y/ d/sub/x", "mv d ../old; mv ../other d", "d/sub/x"),
    ("rm d/sub/x", "mv d ../old; mv ../other d; touch d/new", "d/sub/x"),
    ("chmod 700 d", "mv d ../old; mv ../other d", "d"),
    ("mkdir new; echo a > new/x", "mv ../other new", "new/x"),
    ("echo more >> d/x", "cd ..; mv top old; mkdir top; mv other top/d", "d/x"),
    ("echo more >> f", "rm f", "f"),
    ("sed -i s/f/g/ f", "mv f ../f", "f"),
    ("echo a > d/sub/new", "rm -r d/sub", "d/sub"),
]


@needs_worlds
class Meanwhile(WorldTest):
    def lay_out(self, name: str) -> None:
        make(f"{self.root}/{name}/top/")
        self.work = self.root / name / "top"
        os.chdir(self.work)
        make("f", "d/x", "d/sub/x", "../other/x", "../other/sub/x", "../empty/")

    def during(self, first: str, real: str, then: str = "true", killed: bool = False) -> None:
        run = self.start("--world", "w", *WRITER, "sh", "-ec", f"{first}; echo; read a; {then}")
        run.line()
        self.shell(real)
        if killed:
            run.kill()
        else:
            self.assertEqual(run.finish("\n"), (0, "", ""))
        os.chdir(self.work)

    def assertEachClashes(self, act) -> None:
        for number, (script, real, path) in enumerate(CLASHES):
            with self.subTest(script=script, real=real):
                self.lay_out(str(number))
                try:
                    act(script, real)
                    before = snapshot("..")
                    self.assertIn(f"{self.work}/{path} has changed",
                                  self.complaint("world", "commit", "w"))
                    self.assertEqual(snapshot(".."), before)
                finally:
                    self.answer("world", "discard", "w")

    def test_during_the_run(self):
        self.assertEachClashes(self.during)

    def test_during_a_run_that_is_killed(self):
        self.assertEachClashes(lambda script, real: self.during(script, real, killed=True))

    def test_during_a_later_run(self):
        self.assertEachClashes(lambda script, real: (self.inside(script),
                                                     self.during("true", real)))

    def test_between_runs(self):
        self.assertEachClashes(lambda script, real: (self.inside(script), self.shell(real),
                                                     os.chdir(self.work), self.inside("true")))

    def test_before_the_commit(self):
        self.assertEachClashes(lambda script, real: (self.inside(script), self.shell(real)))

    def test_a_swap_after_the_program_has_looked(self):
        self.lay_out("swap")
        self.during("test -f f", "mv ../other/x f", "echo more >> f")
        self.assertEqual(self.changes(), {"f": "modified!"})

    def test_changes_to_the_neighbours_are_no_conflict(self):
        self.lay_out("busy")
        self.during("echo more >> d/sub/x; mv f g; rm d/x; echo a > d/new",
                    "touch a d/a d/sub/a; rm d/a; mv ../other d/other; chmod 700 d/sub")
        self.commit()
        self.assertEqual([content(name) for name in ("d/sub/x", "g", "d/new", "d/other/x")],
                         ["d/sub/xmore\n", "f", "a\n", "../other/x"])
        self.assertEqual((mode_of("d/sub"), os.path.exists("d/x")), (0o700, False))

    def test_beyond_the_names_that_a_run_lists(self):
        self.lay_out("large")
        for number in range(50000):
            os.link("f", str(number))
        self.during("echo more >> d/x; rm -r d/sub; touch d/new", "true")
        self.assertNotIn("!", "".join(self.changes().values()))
        self.answer("world", "discard", "w")
        self.during("echo more >> d/x; echo more >> d/sub/x",
                    "rm d/x; mv d/sub ../old; mv ../other/sub d/sub")
        self.assertEqual(self.changes(), {"d/x": "added!", "d/sub/x": "modified!"})

    def test_a_directory_that_came_before_the_run_is_no_conflict(self):
        self.lay_out("early")
        self.inside("echo more >> f")
        os.rename("../other", "d/other")
        self.inside("rm -r d")
        self.commit()
        self.assertEqual(os.listdir(), ["f"])


@needs_worlds
class HardLinks(WorldTest):
    def setUp(self):
        super().setUp()
        make("d/a", "d/s/a", "d/single", "../far", text="same")
        for name in ("d/a", "d/s/a", "d/single", "../far"):
            os.utime(name, (100 + len(name), 1000))
        os.link("d/a", "d/s/b")
        os.link("d/s/a", "near")
        os.link("../far", "d/c")

    def assertLinks(self, *groups: str) -> None:
        """Each group has all the names of one file."""
        for names in map(str.split, groups):
            self.assertEqual({(os.stat(name).st_ino, os.stat(name).st_nlink) for name in names},
                             {(os.stat(names[0]).st_ino, len(names))}, names)

    def test_a_renamed_directory(self):
        self.inside("mv d zoo; test zoo/a -ef zoo/s/b")
        self.commit()
        self.assertLinks("zoo/a zoo/s/b", "zoo/s/a near", "zoo/c ../far", "zoo/single")

    def test_a_write_after_the_rename_reaches_both_names(self):
        self.inside("mv d e; echo more >> e/a")
        self.commit()
        self.assertLinks("e/a e/s/b")
        self.assertEqual(content("e/s/b"), "samemore\n")

    def test_renamed_files_and_a_copy(self):
        self.inside("cp -p near copy; mv d/c d/old; echo new > d/c; mv d/a top")
        self.commit()
        self.assertLinks("d/old ../far", "d/c", "top d/s/b", "copy", "near d/s/a")

    def test_new_links_and_a_new_mode(self):
        self.inside("ln d/single a; ln d/single z; chmod 600 d/c")
        self.commit()
        self.assertLinks("a d/single z", "d/c ../far")
        self.assertEqual(mode_of("../far"), 0o600)

    def test_a_write_in_place_is_committed_only_by_name(self):
        self.inside("echo more >> d/c; cat d/c; touch new")
        self.answer("world", "diff", "w", "--patch")
        before = snapshot("..")["work/d/c"]
        self.assertIn("d/c has other hard links", self.complaint("world", "commit", "w"))
        self.assertEqual((snapshot("..")["work/d/c"], os.path.exists("new")), (before, False))
        self.commit("d/c")
        self.commit()
        self.assertEqual((content("d/c"), content("../far")), ("samemore\n", "same"))

    def test_so_is_a_write_to_a_renamed_file(self):
        self.inside("mv d e; echo more >> e/c")
        self.answer("world", "diff", "w", "--patch")
        self.assertIn("e/c has other hard links", self.complaint("world", "commit", "w"))
        self.commit("e/c")
        self.commit()
        self.assertEqual((content("e/c"), content("../far")), ("samemore\n", "same"))

    def test_a_replaced_file_parts_from_its_links_as_it_would_unconfined(self):
        self.inside("sed -i s/same/other/ d/c")
        self.commit()
        self.assertLinks("d/c", "../far")
        self.assertEqual((content("d/c"), content("../far")), ("other", "same"))


@needs_worlds
class Ownership(WorldTest):
    def test_access_lists_are_as_they_would_be_unconfined(self):
        script = "echo more >> f; mv g h; echo more >> plain; touch new d/new; mkdir -p e/f; " \
                 "touch e/f/new"
        found = []
        for top in (self.root / "unconfined", self.work):
            make(*(top / name for name in ("f", "g", "plain", "d/x")))
            os.chdir(top)
            for name, kind in (("f", ACCESS), ("g", ACCESS), (".", DEFAULT), ("d", DEFAULT)):
                os.setxattr(name, kind, ACCESS_LIST)
            if top == self.work:
                self.inside(script)
                self.commit()
            else:
                self.shell(script)
            found.append({name: (mode_of(name), {kind: os.getxattr(name, kind)
                                                 for kind in os.listxattr(name)})
                          for name in [".", *snapshot()]})
        self.assertEqual(found[1], found[0])
        self.assertEqual((content("f"), found[1]["f"][1]), (f"{top}/fmore\n",
                                                            {ACCESS: ACCESS_LIST}))

    def test_an_old_directorys_mode_and_attributes(self):
        make("d/x", "e/x", "same/x", "mode/x")
        for name in ("e", "same"):
            os.setxattr(name, "user.old", b"1")
        self.inside("""chmod 750 . mode; touch same/new; python3 -c 'import os
for name in ".", "d": os.setxattr(name, "user.new", b"2")
os.removexattr("e", "user.old")'""")
        os.setxattr("same", "user.old", b"real")
        self.assertEqual(self.changes(), {"same/new": "added"} |
                         dict.fromkeys((".", "d", "e", "mode"), "modified"))
        self.commit()
        self.assertEqual([mode_of("."), mode_of("mode"), os.getxattr(".", "user.new"),
                          os.getxattr("d", "user.new"), os.listxattr("e"),
                          os.getxattr("same", "user.old")], [0o750, 0o750, b"2", b"2", [], b"real"])

    def test_a_directorys_attributes_that_both_changed_are_a_conflict(self):
        make("d/x")
        self.inside("""python3 -c 'import os; os.setxattr("d", "user.a", b"own")'""")
        os.setxattr("d", "user.a", b"real")
        self.assertEqual(self.changes(), {"d": "modified!"})

    def test_a_file_that_sed_replaces_keeps_its_access_list(self):
        make("f")
        os.setxattr("f", ACCESS, ACCESS_LIST)
        # Only root can set the list in the world; another user is told that sed could not.
        self.assertEqual(self.mapbox("--world", "w", *WRITER, "sed", "-i", "s/f/g/", "f")[0],
                         0 if os.geteuid() == 0 else 123)
        self.commit("f")
        self.assertEqual((content("f"), os.getxattr("f", ACCESS), self.changes()),
                         ("g", ACCESS_LIST, {}))

    @needs_root
    def test_root_keeps_anothers_files_theirs(self):
        make("f", "d/x")
        for name in ("f", "d", "d/x"):
            os.chown(name, STRANGER, SECOND_GROUP)
            os.chmod(name, 0o777)
        self.inside("echo more >> f; echo more >> d/x")
        self.commit()
        self.assertEqual({(os.stat(name).st_uid, os.stat(name).st_gid)
                          for name in ("f", "d", "d/x")}, {(STRANGER, SECOND_GROUP)})

    @needs_root
    def test_a_second_group_is_kept(self):
        make("shared", "own", "moved")
        top = Path(BINARY).parent
        helper = (top.parent if top.name == "bin" else top) / "libexec/mapbox/mapbox-world"
        self.shell(f"""install -D {helper} ../libexec/mapbox/mapbox-world
                       cp {BINARY} ../mapbox; chown -R {NOBODY}:{NOBODY} *
                       chgrp {SECOND_GROUP} . shared; chmod g+s .; chmod 666 *""")
        self.inside("echo new > t; mv t shared; echo more >> own; mv moved renamed; touch new")
        self.shell(f"chown -R {NOBODY}:{NOBODY} {self.home}; chown {NOBODY} . ..")
        self.shell(f"setpriv --reuid {NOBODY} --regid {NOBODY} --groups {SECOND_GROUP} "
                   "../mapbox world commit w")
        self.assertEqual({name: os.stat(name).st_gid for name in os.listdir()}, {
            "shared": SECOND_GROUP, "own": NOBODY, "renamed": NOBODY, "new": SECOND_GROUP})

"""A program gets the view only where it cannot tell it from the real files."""

import os
import shutil
import sqlite3
import subprocess
import tarfile
import unittest
from contextlib import closing
from pathlib import Path

from support.case import LEFT_FILES, content, make, mode_of, python
from support.host import BINARY, ENGINE, view_expected
from support.view import ACCESS, DEFAULT, SECOND_GROUP, STRANGER, USER, give_access_list
from support.worlds import WorldTest, needs_worlds

BUILD = ("-t", "compiler(%c)")


class Planned(WorldTest):
    def reason(self, *words: str) -> str | None:
        """Why the run had no view, which `explain` must say too."""
        command = self.command(*words)
        status, _, errors = self.launch(command, env=self.env | {"MAPBOX_STATS": "2"},
                                        stdin=subprocess.DEVNULL).finish()
        self.assertEqual(status, 0, errors)
        if "walls=view" in errors:
            return None
        reason = errors.partition("no view: ")[2].strip()
        command[command.index("run")] = "explain"
        self.assertIn(reason, " ".join(self.launch(command).finish()[1].split()))
        return reason.replace(f"{self.work}/", "")


@unittest.skipUnless(view_expected(), "there is no view to choose")
class Choice(Planned):
    def test_whole_directories_keep_the_view(self):
        make("dir/file")
        for words in ((*BUILD, "true"), ("-t", "filter()", "true"), ("grep", "-r", "file", "dir"),
                      ("-t", "reader(dir)", "-r", "path allow read /etc/passwd /etc/none", "true"),
                      (*BUILD, "-r", f"path allow read {self.work}/dir/file", "true")):
            self.assertIsNone(self.reason(*words), words)

    def test_single_names_and_parts_of_directories_do_not(self):
        make("dir/file", "dir/other")
        for rules, reason in (
                (["path allow read dir/file"], "dir/file is a single file that may be replaced"),
                (["path allow read absent"], "absent is a single name that may appear"),
                (["path allow read,write out"], "out is a single file that may be written"),
                (["path allow read dir", "path deny read dir/file"], "dir is a directory that is"),
                (["path allow read dir/f*"], "dir is a directory that is not granted whole")):
            self.assertIn(reason, self.reason(*self.box(*rules), "true"))

    def test_arguments_that_may_move_or_be_replaced_do_not(self):
        make("dir/")
        self.assertIn("may be moved", self.reason("-t", "transformer(,%a)", "true", "dir"))
        self.assertIn("may be replaced", self.reason("-t", "reader(%a)", "true", "/etc/passwd"))


class Directories(WorldTest):
    def test_a_replaced_file_shows_at_once(self):
        make("log", text="one")
        box = self.agent("path allow read log")
        for text in ("two", "three"):
            os.rename("log", "log.1")
            self.assertRaises(FileNotFoundError, box.read, "log")
            make("log", text=text)
            self.assertEqual(box.read("log"), text)

    def test_a_directory_made_by_another_shows_at_once(self):
        box = self.agent("path allow read,write new")
        os.mkdir("new")
        box.mkdir("new/inner")
        self.assertEqual(os.listdir("new"), ["inner"])

    def test_a_hot_journal_is_rolled_back(self):
        with closing(sqlite3.connect("db")) as db, db:
            db.execute("create table t(x, pad)")
            db.executemany("insert into t values(1, zeroblob(500))", [()] * 200)
        box = self.agent("path allow read,write db")
        box.do("import sqlite3")
        # The small cache makes it write pages before it commits.
        subprocess.run(python("""
            import os, sqlite3
            db = sqlite3.connect("db", isolation_level=None)
            db.executescript("pragma synchronous=off; pragma cache_size=5; begin; update t set x=2")
            os._exit(0)
        """), check=True)
        self.assertEqual(box.size("db-journal"), os.path.getsize("db-journal"))
        self.assertEqual(box.do("""
            import sqlite3
            result = sqlite3.connect("db").execute("select sum(x) from t").fetchone()[0]
        """), 200)

    def test_a_backup_of_one_file_system_holds_the_subdirectories(self):
        make("src/a", "bk/n.tar")
        self.output("tar", "cf", "bk/n.tar", "--one-file-system", "--exclude=bk", ".")
        with tarfile.open("bk/n.tar") as archive:
            self.assertIn("./src/a", archive.getnames())

    def test_copied_parents_keep_their_modes(self):
        make("a/b/file", "to/")
        os.chmod("a", 0o750)
        self.output("cp", "--parents", "a/b/file", "to")
        self.assertEqual([mode_of("to/a"), mode_of("to/a/b")], [0o750, mode_of("a/b")])


@unittest.skipUnless(os.geteuid() == 0, "only root can make the files of other users")
class Ids(Planned):
    """Root makes the files, and mapbox runs as a user with a second group."""

    def setUp(self) -> None:
        super().setUp()
        make("dir/file", text="a\n")
        # That user may be unable to reach the build.
        top = Path(BINARY).parent if Path(BINARY).parent.name != "bin" else Path(BINARY).parents[1]
        for folder in ("share/mapbox", "libexec/mapbox"):
            shutil.copytree(top / folder, self.root / "prefix" / folder)
        make(f"{self.root}/prefix/bin/")
        self.binary = shutil.copy(BINARY, self.root / "prefix/bin")
        self.user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", f"--groups={SECOND_GROUP}"]
        if subprocess.run([*self.user, "true"], stderr=subprocess.DEVNULL).returncode != 0:
            self.skipTest("root cannot become another user here")
        subprocess.run(["chown", "-R", f"{USER}:{USER}", self.root], check=True)

    def command(self, *words):
        return [*self.user, self.binary, "run", "--engine", ENGINE, *map(str, words)]

    def need_view(self) -> None:
        if self.reason("-t", "filter()", "true") is not None:
            self.skipTest("that user has no view here")

    def test_a_second_group_is_kept(self):
        os.chown("dir/file", -1, SECOND_GROUP)
        for result, *words in (("dir/file", "sed", "-i", "s/a/b/", "dir/file"),
                               ("copy", "cp", "-p", "dir/file", "copy"),
                               ("copy.gz", "gzip", "copy")):
            self.output(*words)
            self.assertEqual(os.stat(result).st_gid, SECOND_GROUP, words)

    def test_a_recipe_copies_a_group(self):
        os.chown("dir/file", -1, SECOND_GROUP)
        make("Makefile", text="a:\n\t@cp -p dir/file copy; cp -p /bin/true roots\n")
        self.output("make")
        self.assertEqual(os.stat("copy").st_gid, SECOND_GROUP)

    def test_an_access_list_is_kept(self):
        wanted = give_access_list("dir/file")
        self.output("sed", "-i", "s/a/b/", "dir/file")
        self.assertEqual((content("dir/file"), os.getxattr("dir/file", ACCESS)), ("b\n", wanted))

    def test_find_tells_owners_apart(self):
        make("dir/theirs")
        os.chown("dir/theirs", STRANGER, STRANGER)
        self.output("find", "dir", "-type", "f", "!", "-uid", str(STRANGER), "-delete")
        self.assertEqual(os.listdir("dir"), ["theirs"])

    @needs_worlds
    def test_the_top_of_a_grant_is_looked_at(self):
        self.need_view()
        changes = [(lambda top: os.chown(top, STRANGER, -1), "belongs to another user"),
                   (lambda top: os.chown(top, -1, SECOND_GROUP), "belongs to a second group"),
                   (give_access_list, "has an access list"),
                   (lambda top: give_access_list(top, DEFAULT), "has an access list")]
        for number, (change, reason) in enumerate(changes):
            make(f"{(top := f'top{number}')}/")
            os.chown(top, USER, USER)
            self.assertIsNone(self.reason("-t", f"reader({top})", "true"))
            change(top)
            self.assertEqual(self.reason("-t", f"reader({top})", "true"), f"{top} {reason}")

    @needs_worlds
    def test_an_id_that_the_view_cannot_write_back_is_a_loss(self):
        self.need_view()
        self.output(*BUILD, "cp", "-p", "dir/file", "plain")
        for name, change in (("list", lambda: give_access_list("dir/file")),
                             ("group", lambda: os.chown("dir/file", -1, SECOND_GROUP))):
            change()
            status, _, errors = self.mapbox(*BUILD, "sh", "-c", f"cp -p dir/file {name}; true")
            self.assertEqual(status, LEFT_FILES, errors)
            self.assertRegex(errors, f"mapbox: .*/{name} .*--engine trace")
            self.output("--engine", "trace", *BUILD, "cp", "-p", "dir/file", f"{name}.again")

    @needs_worlds
    def test_an_owner_that_a_world_hides_is_a_loss(self):
        self.need_view()
        search = ("--world", "w", "find", "dir", "-uid", str(STRANGER))
        self.assertEqual(self.output(*search), "")
        os.chown("dir/file", STRANGER, -1)
        status, _, errors = self.mapbox(*search)
        self.assertEqual(status, LEFT_FILES, errors)
        self.assertRegex(errors, "mapbox: .*dir/file")

"""A write rule for one name, which need not exist, in a directory that is otherwise hidden."""

import errno
import fcntl
import os
import sqlite3
import stat
import zipfile
from contextlib import closing

from support.case import NOT_MADE, REFUSED, BoxTest, content, make, mode_of, tree

NOT_A_LINK = (*REFUSED, errno.EPERM, errno.EXDEV)


class SingleFiles(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("neighbour")

    def granted(self):
        return self.agent("path allow read,write out")

    def assertLeaves(self, *names: str) -> None:
        self.assertEqual(tree(), sorted(["neighbour", *names]))
        self.assertEqual(content("neighbour"), "neighbour")

    def test_nothing_is_made_beforehand(self):
        box = self.granted()
        self.assertFails(errno.ENOENT, box.stat, "out")
        self.assertFalse(os.path.lexists("out"))
        self.assertEndsQuietly(box)
        self.assertLeaves()

    def test_every_change_is_live(self):
        box = self.granted()
        for _ in range(2):
            fd = box.descriptor("out", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
            box.pwrite(fd, b"first", 0)
            self.assertEqual(content("out"), "first")
            with open("out", "a") as file:
                file.write(" second")
            self.assertEqual(box.read("out"), "first second")
            box.chmod("out", 0o600)
            self.assertEqual(mode_of("out"), 0o600)
            box.unlink("out")
            self.assertFalse(os.path.lexists("out"))
            self.assertFails(errno.ENOENT, box.stat, "out")
        self.assertEndsQuietly(box)
        self.assertLeaves()

    def test_an_existing_file_is_replaced_by_a_sibling(self):
        make("out")
        box = self.granted()
        fd = box.descriptor("out.tmp", os.O_WRONLY | os.O_CREAT | os.O_EXCL)
        self.assertFalse(os.path.lexists("out.tmp"))
        box.rename("out.tmp", "out")
        box.pwrite(fd, b"written after the move", 0)
        self.assertEqual([content("out"), box.read("out")], ["written after the move"] * 2)
        self.assertFails(errno.ENOENT, box.stat, "out.tmp")
        self.assertEndsQuietly(box)
        self.assertLeaves("out")

    def test_it_can_be_set_aside_and_written_afresh(self):
        make("out")
        box = self.granted()
        box.rename("out", "out~")
        box.write("out", box.read("out~") + " edited", "x")
        box.unlink("out~")
        self.assertEndsQuietly(box)
        self.assertEqual(content("out"), "out edited")
        self.assertLeaves("out")

    def test_neighbours_stay_hidden_and_untouched(self):
        box = self.granted()
        self.assertAbsent(box, "neighbour")
        self.assertFails(errno.ENOENT, box.unlink, "neighbour")
        self.assertFails(errno.ENOENT, box.rename, "neighbour", "out")
        self.assertEqual(box.names("."), [])
        box.write("neighbour", "private", "x")
        self.assertEqual((box.read("neighbour"), content("neighbour")), ("private", "neighbour"))
        box.unlink("neighbour")
        self.assertEndsQuietly(box)
        self.assertLeaves()

    def test_a_readable_neighbour_stays_read_only(self):
        box = self.agent("path allow read,write out", "path allow read neighbour")
        box.write("out", box.read("neighbour"))
        self.assertFails(REFUSED, box.write, "neighbour", "x")
        self.assertFails(REFUSED, box.unlink, "neighbour")
        self.assertFails(NOT_A_LINK, box.rename, "out", "neighbour")
        self.assertEndsQuietly(box)
        self.assertLeaves("out")

    def test_siblings_are_private_to_one_box(self):
        first, second = self.granted(), self.granted()
        first.write("sibling", "first")
        self.assertFails(errno.ENOENT, second.read, "sibling")
        second.write("sibling", "second", "x")
        second.unlink("sibling")
        self.assertEndsQuietly(second)
        self.assertEqual(first.read("sibling"), "first")

    def test_siblings_are_allowed_only_beside_it(self):
        make("dir/")
        box = self.agent("path allow read,write dir/out")
        box.write("dir/sibling", "")
        self.assertFails(NOT_MADE, box.write, "cousin", "")

    def test_it_cannot_become_a_link(self):
        box = self.agent("path allow read,write out rw", "path allow read neighbour")
        self.assertFails(NOT_A_LINK, box.symlink, "neighbour", "out")
        self.assertFails(NOT_A_LINK, box.link, "neighbour", "out")
        box.mkdir("rw")
        box.symlink("neighbour", "rw/link")
        self.assertFails(NOT_A_LINK, box.rename, "rw/link", "out")
        self.assertFails(NOT_A_LINK, box.link, "rw/link", "out", follow_symlinks=False)
        self.assertFalse(os.path.lexists("out"))

    def test_companions_are_regular_files_only(self):
        make("db-journal/secret", "db-wal")
        os.mkfifo("db-shm")
        box = self.agent("path allow read,write db")
        self.assertAbsent(box, "db-journal", "db-journal/secret", "db-shm")
        self.assertFails(NOT_MADE, box.write, "db-journal/new", "x")
        self.assertFails(NOT_MADE, box.mkdir, "db.lock")
        box.write("db.lock", "held")
        self.assertEqual([content("db.lock"), box.read("db-wal")], ["held", "db-wal"])

    def test_backups_in_another_directory(self):
        make("new", "sub/new", "sub/other", "sub/tree/inner")
        self.output("cp", "-b", "new", "sub")
        self.output("cp", "--backup=numbered", "new", "sub")
        self.output("cp", "--backup=numbered", "new", "sub/new")
        self.output("mv", "-b", "new", "sub")
        backups = ["new.~1~", "new.~2~", "new.~3~"]
        self.assertEqual(sorted(os.listdir("sub")), ["new", *backups, "new~", "other", "tree"])
        self.assertEqual(content("sub/new~"), "sub/new")
        listed = self.output("-t", "compiler(,,,%l.~[0-9]*~)", "sh", "-c", "ls sub", "sub/new")
        self.assertEqual(listed.split(), backups)

    def test_an_editor_keeps_its_backup_and_swap_file(self):
        make("text", "text.other", ".text.swo/inner")
        os.symlink("text.other", "text.save")
        box = self.agent_with(["-t", "editor(,%l)"], "text")
        box.rename("text", "text~")
        box.write("text", "new")
        box.write(".text.swp", "swap")
        self.assertEqual([content("text~"), content(".text.swp")], ["text", "swap"])
        self.assertAbsent(box, "text.other", "text.save", ".text.swo/inner")

    def test_it_can_be_a_directory(self):
        box = self.granted()
        box.mkdir("out")
        box.mkdir("out/sub")
        box.write("out/sub/file", "text")
        self.assertTrue(stat.S_ISDIR(box.stat("out/sub")[stat.ST_MODE]))
        self.assertEqual((box.names("out"), content("out/sub/file")), (["sub"], "text"))
        self.assertEndsQuietly(box)
        self.assertLeaves("out", "out/sub", "out/sub/file")

    def test_a_private_directory_can_be_moved_into_place(self):
        box = self.granted()
        box.mkdir("draft")
        box.write("draft/file", "text")
        box.rename("draft", "out")
        self.assertEqual(box.read("out/file"), "text")
        self.assertEndsQuietly(box)
        self.assertLeaves("out", "out/file")

    def test_companions_are_real(self):
        make("out.lock")
        box = self.granted()
        self.assertFails(errno.EEXIST, box.write, "out.lock", "", "x")
        box.unlink("out.lock")
        for name in ("out.lock", "out-journal", "out-wal", "out-shm"):
            box.write(name, name, "x")
            self.assertEqual(content(name), name)
        box.write("out.locked", "")
        self.assertEndsQuietly(box)
        self.assertLeaves("out.lock", "out-journal", "out-wal", "out-shm")

    def test_locks_are_shared_with_the_outside(self):
        box = self.granted()
        box.lockf(box.descriptor("out", os.O_WRONLY | os.O_CREAT), os.F_LOCK, 0)
        with open("out", "a") as file:
            self.assertFails(errno.EAGAIN, fcntl.lockf, file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def test_a_database_is_shared_with_the_outside(self):
        process = self.start("-t", "transformer(,db)", "sqlite3", "db")
        process.stdin.write(b"pragma journal_mode=wal; create table t(n);\n"
                            b"insert into t values(1); select 'ready';\n")
        self.assertEqual([process.line(), process.line()], ["wal", "ready"])
        with closing(sqlite3.connect("db")) as database, database:
            database.execute("insert into t select n + 1 from t")
        self.assertEqual(process.finish("select sum(n) from t;\n"), (0, "3\n", ""))
        self.assertLeaves("db")

    def test_tools_that_write_through_a_sibling(self):
        make("text", text="one\n")
        make("change", text="--- text\n+++ text\n@@ -1 +1 @@\n-two\n+three\n")
        self.output("-t", "transformer(,text)", "sed", "-i", "s/one/two/", "text")
        self.output("-t", "transformer(change,text)", "patch", "-s", "text", "change")
        for name in ("text", "change"):
            self.output("-t", "transformer(%l,all.zip)", "zip", "-q", "all.zip", name)
        with zipfile.ZipFile("all.zip") as archive:
            self.assertEqual((archive.namelist(), archive.read("text")),
                             (["text", "change"], b"three\n"))
        self.assertLeaves("text", "change", "all.zip")

    def test_directly_in_tmp(self):
        unique = self.directory_in("/tmp")
        out, sibling = f"{unique}.out", f"{unique}.new"
        make(out)
        self.addCleanup(os.unlink, out)
        box = self.agent(f"path allow read,write {out}")
        self.assertAbsent(box, unique)
        box.write(sibling, "text")
        self.assertFalse(os.path.lexists(sibling))
        box.rename(sibling, out)
        self.assertEqual(content(out), "text")
        box.write(box.getenv("TMPDIR") + "/scratch", "not worth rescuing")
        self.assertEndsQuietly(box)

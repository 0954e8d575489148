"""The private /tmp and /dev/shm, and leaving no litter."""

import errno
import os
from pathlib import Path

from support.case import REFUSED, BoxTest, content, make, tree

SHARED = ("/tmp", "/dev/shm")


class Scratch(BoxTest):
    def test_each_box_has_its_own(self):
        for place in SHARED:
            real = self.directory_in(place)
            first, second = self.agent(), self.agent()
            self.assertAbsent(first, real)
            self.assertEqual(first.names(place), [])
            first.write(f"{real}.new", "text")
            self.assertEqual(first.read(f"{real}.new"), "text")
            self.assertFails(errno.ENOENT, second.read, f"{real}.new")
            self.assertFalse(os.path.lexists(f"{real}.new"))

    def test_it_is_an_ordinary_directory(self):
        box = self.agent()
        box.mkdir("/tmp/dir")
        box.write("/tmp/dir/file", "text")
        box.symlink("/tmp/dir/file", "/tmp/soft")
        box.link("/tmp/dir/file", "/tmp/hard")
        box.chdir("/tmp/dir")
        box.rename("../hard", "moved")
        self.assertEqual((box.getcwd(), box.read("../soft")), ("/tmp/dir", "text"))
        self.assertEqual((box.names(".."), box.names(".")), (["dir", "soft"], ["file", "moved"]))
        fd = box.descriptor("moved", os.O_RDONLY)
        self.assertEqual(box.readlink(f"/proc/self/fd/{fd}"), "/tmp/dir/moved")
        unnamed = box.descriptor("/tmp", os.O_TMPFILE | os.O_RDWR)
        self.assertEqual(box.pwrite(unnamed, b"text", 0), 4)

    def test_it_is_a_file_system_of_its_own(self):
        box = self.agent("path allow read,write .")
        box.write("/tmp/file", "text")
        self.assertFails(errno.EXDEV, box.rename, "/tmp/file", "file")
        box.rename("/tmp/file", "/tmp/moved")

    def test_a_grant_beneath_the_real_tmp_shows_through(self):
        real = self.directory_in("/tmp")
        make(real / "ro/file", real / "rw/file", real / "hidden", text="real")
        box = self.agent(f"path allow read {real}/ro", f"path allow read,write {real}/rw")
        box.write(real / "rw/new", box.read(real / "ro/file"))
        self.assertEqual(content(real / "rw/new"), "real")
        self.assertFails(REFUSED, box.write, real / "ro/file", "x")
        self.assertFails(REFUSED, box.write, real / "ro/new", "x")
        self.assertAbsent(box, real / "hidden")
        box.write("/tmp/own", "private")
        self.assertEndsQuietly(box)
        self.assertEqual(tree(real), ["hidden", "ro", "ro/file", "rw", "rw/file", "rw/new"])

    def test_when_the_real_tmp_is_granted_scratch_moves(self):
        real = self.directory_in("/tmp")
        make(real / "file", text="real")
        box = self.agent("path allow read /tmp")
        self.assertEqual(box.read(real / "file"), "real")
        self.assertEqual([box.getenv("HOME"), box.getenv("TMPDIR")], ["/.scratch"] * 2)
        box.write("/.scratch/own", "private")
        self.assertEqual(box.names("/.scratch"), ["own"])
        self.assertEndsQuietly(box)

    def test_a_box_that_may_write_everywhere_has_a_temporary_directory(self):
        made = self.output(*self.box("path allow read,write /"), "mktemp").strip()
        self.assertEqual(os.path.dirname(made), "/tmp")
        os.unlink(made)


class Litter(BoxTest):
    def fill(self, box) -> list[Path]:
        """Leaves awkward things in the scratch space. Returns the real directories behind it."""
        make("precious/file")
        (pid,) = box.process.named("python3")
        backing = []
        for place in SHARED:
            fd = box.descriptor(f"{place}/{self.root.name}", os.O_WRONLY | os.O_CREAT)
            backing.append(Path(os.readlink(f"/proc/{pid}/fd/{fd}")))
            box.symlink(self.work / "precious", f"{place}/link")
            box.makedirs(place + "/deep" * 100)
            box.chmod(f"{place}/deep/deep", 0)
        return [path if str(path.parent) in (*SHARED, "/") else path.parent for path in backing]

    def assertClean(self, backing: list[Path]) -> None:
        self.assertEqual([path for path in backing if os.path.lexists(path)], [])
        self.assertEqual(tree(), ["precious", "precious/file"])
        self.assertEqual(tree(self.env["TMPDIR"]), [])
        self.assertEqual([name for name in tree(self.home) if not (self.home / name).is_dir()], [])

    def test_after_an_exit(self):
        box = self.agent("path allow read,write out")
        backing = self.fill(box)
        self.assertEndsQuietly(box)
        self.assertClean(backing)

    def test_after_a_signal(self):
        box = self.agent("path allow read,write out")
        backing = self.fill(box)
        box.process.terminate()
        self.assertEqual(box.process.wait(60), -15)
        self.assertClean(backing)

    def test_after_sigkill_and_the_next_run(self):
        box = self.agent("path allow read,write out")
        backing = self.fill(box)
        census = self.census(box.process)
        box.process.kill()
        self.assertEqual(census.survivors(), [])
        self.output("-t", "filter()", "true")
        self.assertClean(backing)

    def test_a_plain_run_writes_nothing_in_the_home(self):
        make("in")
        self.assertEqual(self.output("cat", "in"), "in")
        self.assertEqual([name for name in tree(self.home) if (self.home / name).is_file()], [])

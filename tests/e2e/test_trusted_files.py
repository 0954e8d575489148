"""No box can change or create a file that steers mapbox."""

import errno
import os

from support.case import NO_GAIN, REFUSED, BoxTest, content, make

KEPT = (*NO_GAIN, errno.EBUSY)


class TrustedFiles(BoxTest):
    def generous(self, *choice: str):
        return self.agent_with([*(choice or ["-t", "filter()"]),
                                "-r", f"path allow read,write {self.root}"])

    def assertProtected(self, box, path) -> None:
        before, beside = content(path), f"{path}.other"
        box.write(beside, "a neighbour can be written")
        self.assertFails(REFUSED, box.write, path, "# more", "a")
        self.assertFails(REFUSED, box.truncate, path, 0)
        self.assertFails(REFUSED, box.chmod, path, 0o666)
        self.assertFails(KEPT, box.unlink, path)
        self.assertFails(KEPT, box.rename, beside, path)
        self.assertFails(KEPT, box.link, path, f"{path}.alias")
        self.assertFails(KEPT, box.rename, os.path.dirname(path), self.root / "moved")
        self.assertEqual(content(path), before)

    def test_the_mapcap_cannot_be_created(self):
        box = self.generous()
        mapcap, other = self.home / ".mapcap", self.home / ".other"
        box.write(other, "trust own\n")
        self.assertFails(REFUSED, box.write, mapcap, "trust own\n")
        self.assertFails(REFUSED, box.symlink, other, mapcap)
        self.assertFails(NO_GAIN, box.rename, other, mapcap)
        self.assertFalse(os.path.lexists(mapcap))

    def test_nor_by_naming_it_as_an_output(self):
        make("in", text="trust own\n")
        self.output("cp", "in", self.home / ".other")
        self.assertNotEqual(self.mapbox("cp", "in", self.home / ".mapcap")[0], 0)
        self.assertFalse(os.path.lexists(self.home / ".mapcap"))

    def test_the_mapcap_and_all_that_it_names(self):
        make(self.home / ".mapcap", text=f"include defaults\ninclude {self.work}/conf/more\n")
        make("conf/more", text=f"game(%h) {self.work}/conf/game.box\n")
        make("conf/game.box", text="params homedir\n")
        box = self.generous()
        for path in (self.home / ".mapcap", "conf/more", "conf/game.box"):
            self.assertProtected(box, path)

    def test_a_mapcap_that_is_a_link(self):
        make("dotfiles/mapcap", text="include defaults\n")
        os.symlink(self.work / "dotfiles/mapcap", self.home / ".mapcap")
        box = self.generous()
        self.assertProtected(box, "dotfiles/mapcap")
        self.assertFails(KEPT, box.unlink, self.home / ".mapcap")

    def test_an_included_directory_takes_no_new_file(self):
        make(self.home / ".mapcap", text=f"include defaults\ninclude {self.work}/conf.d\n")
        make("conf.d/")
        box = self.generous()
        box.write("new.mapcap", "")
        self.assertFails(REFUSED, box.write, "conf.d/new.mapcap", "")

    def test_both_mapcaps_when_one_is_chosen(self):
        make("conf/chosen", self.home / ".mapcap", text="include defaults\n")
        box = self.generous("--mapcap", "conf/chosen", "-t", "filter()")
        self.assertProtected(box, "conf/chosen")
        self.assertProtected(box, self.home / ".mapcap")

    def test_the_box_in_use_and_what_it_includes(self):
        make("conf/main.box", text=f"include {self.work}/conf/part.box\n")
        make("conf/part.box", text="putenv A=b\n")
        box = self.generous("--box", "conf/main.box")
        self.assertProtected(box, "conf/main.box")
        self.assertProtected(box, "conf/part.box")

    def test_the_state_directory(self):
        make(f"{self.state}/")
        box = self.generous()
        box.write(self.state.parent / "other", "")
        self.assertFails((*REFUSED, errno.ENOENT), box.write, self.state / "planted", "")

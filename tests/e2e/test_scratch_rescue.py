"""An output that a program leaves in its scratch space is rescued, and a temporary file is not."""

import os
import re
import shlex
from pathlib import Path

from support.case import LEFT_FILES, BoxTest, content, make, tree


class ScratchRescue(BoxTest):
    def setUp(self):
        super().setUp()
        self.real = self.directory_in("/tmp")
        self.new = Path(f"{self.real}.new")
        self.addCleanup(self.shell, f"rm -rf {self.new}")

    def build(self, script: str, *words: str) -> list[str]:
        """A build whose script no argument shows."""
        make("script", text=script)
        return [*words, "-t", "compiler(%c)", "sh", "script"]

    def rescue(self, path: str | Path, *words: str, **options) -> tuple[Path, list[str]]:
        """Where `path` is after a run that must rescue it, and the options that it suggests."""
        status, _, errors = self.mapbox(*words, **options)
        self.assertEqual(status, LEFT_FILES, errors)
        (saved,) = self.state.glob(f"rescue/*{path}")
        (line,) = errors.splitlines()
        self.assertIn(re.search(r"it is now (.*?);", line)[1], str(saved))
        return saved, shlex.split(re.search("--(rule|rw) .*", line)[0])

    def assertQuiet(self, *words: str) -> None:
        self.output(*words)
        self.assertFalse(self.state.exists())

    def test_an_argument_names_it(self):
        for form in ("{}", "--output={}", "png:{}", "-czf{}", "DESTDIR={}/sub", "w {}", "w{};q"):
            with self.subTest(form):
                words = [*self.build(f"echo data >{self.new}"), form.format(self.new)]
                saved, advice = self.rescue(self.new, *words)
                self.assertEqual((content(saved), self.new.exists()), ("data\n", False))
                saved.unlink()
        self.output(*advice, *words)
        self.assertEqual(content(self.new), "data\n")

    def test_a_tree_keeps_its_modes(self):
        script = f"umask 027; mkdir -p {self.new}/bin; echo data >{self.new}/bin/tool"
        saved, _ = self.rescue(self.new, *self.build(script), f"DESTDIR={self.new}")
        self.assertEqual([(saved / name).stat().st_mode & 0o777 for name in ("bin", "bin/tool")],
                         [0o750, 0o640])

    def test_an_argument_names_its_start(self):
        self.rescue("/dev/shm/part-aa", *self.build("echo data >/dev/shm/part-aa"), "/dev/shm/part")

    def test_an_argument_names_something_else(self):
        self.assertQuiet(*self.build("echo data >/tmp/x"), "/tmp/xy", "/var/tmp/x", "tmp/x", "x")

    def test_an_argument_names_it_in_the_home(self):
        _, advice = self.rescue("/tmp/x", "-t", "filter()", "sh", "-c", "echo data >~/x")
        self.assertEqual(advice, ["--rw", f"{self.home}/x"])

    def test_ordinary_temporary_files(self):
        self.assertQuiet(*self.build("echo a >$(mktemp); echo b >$(mktemp -d)/b; echo c >/tmp/.c\n"
                                     "echo d >/tmp/d; mv /tmp/d /tmp/e; cp -p script /dev/shm"))

    def test_a_script_that_reads_its_file_back(self):
        words = ["-t", "filter()", "sh", "-c"]
        self.assertQuiet(*words, "echo a >/tmp/x; read a < /tmp/x")
        self.rescue("/tmp/x", *words, "echo a >/tmp/x; : >/tmp/xy; read a </tmp/xy; true")

    def test_beneath_a_real_directory(self):
        words = self.build(f"mkdir -p {self.real}/bin; echo data >{self.real}/bin/f")
        saved, advice = self.rescue(self.real / "bin/f", *words)
        self.assertEqual((content(saved), tree(self.real)), ("data\n", []))
        self.output(*advice, *words)
        self.assertEqual(content(self.real / "bin/f"), "data\n")

    def test_moved_from_a_grant(self):
        make("f", text="precious")
        script = "mv f /tmp/f; mkdir /tmp/d; mv /tmp/f /tmp/d/g"
        saved, _ = self.rescue("/tmp/d/g", *self.build(script))
        self.assertEqual(content(saved), "precious")

    def test_moved_there_and_back(self):
        make("f")
        self.assertQuiet(*self.build("d=$(mktemp -d); echo x >$d/x; mv f $d; mv $d/f g"))

    def test_a_real_file_in_tmp_is_no_output(self):
        make(self.real / "in")
        os.symlink(self.real, self.new)
        self.assertQuiet("-t", "reader(%a)", "cat", f"{self.new}/in")
        self.assertQuiet("-t", "reader(%a)", "ls", str(self.real))

    def test_an_editor_saved_it(self):
        make("f", text="text\n")
        words = ["-t", "editor(,f)", "vim", "-Nes", "f"]
        self.output(*words, text="wviminfo\nw\nq\n")
        saved, _ = self.rescue("/tmp/x", *words, text="wviminfo\nw ~/x\nq\n")
        self.assertEqual(content(saved), "text\n")

    def test_no_link_is_followed(self):
        make("../secret/key")
        script = f"mkdir {self.new}; ln -s {self.root}/secret {self.new}/link"
        saved, _ = self.rescue(self.new / "link", *self.build(script), str(self.new))
        self.assertEqual((saved.is_symlink(), tree("../secret")), (True, ["key"]))

    def test_a_copy_is_bounded(self):
        status, _, errors = self.mapbox(*self.build("truncate -s 2G /tmp/holes"), "/tmp/holes")
        self.assertEqual((status, self.state.exists()), (LEFT_FILES, False))
        self.assertRegex(errors, "/tmp/holes .* could not be kept")

    def test_with_no_state_directory(self):
        self.env["XDG_STATE_HOME"] = "/dev/null/state"
        status, _, errors = self.mapbox(*self.build("echo data >/tmp/x"), "/tmp/x")
        (saved,) = self.root.glob("tmp/mapbox-rescue-*/tmp/x")
        self.assertEqual((status, content(saved)), (LEFT_FILES, "data\n"))
        self.assertIn(str(saved), errors)

    def test_a_bare_box_rescues_nothing(self):
        self.assertQuiet(*self.box(), "sh", "-c", f"echo data >{self.new}")

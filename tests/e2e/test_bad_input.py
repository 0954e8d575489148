"""Bad input gets one clear message and a status of its own, and the program does not start."""

import os

from support.case import NO_PROGRAM, NOT_ACCEPTED, OWN_ERROR, BoxTest, make
from support.host import BINARY


class Programs(BoxTest):
    def test_missing(self):
        for name in ("no-such-program", "./no-such-program"):
            self.assertIn("no-such-program", self.assertNotStarted(NO_PROGRAM, name))
            self.assertNotStarted(NO_PROGRAM, "-t", "filter()", name)

    def test_not_executable(self):
        make("plain", "dir/")
        for name in ("./plain", "./dir"):
            self.assertIn(name[2:], self.assertNotStarted(NOT_ACCEPTED, "-t", "filter()", name))

    def test_a_missing_interpreter_is_named(self):
        make("script", text="#!/no/such/interpreter\n", mode=0o755)
        status, _, errors = self.mapbox("-t", "filter()", "./script")
        self.assertIn(status, (NOT_ACCEPTED, NO_PROGRAM))
        self.assertRegex(errors, r"\Amapbox: .*/no/such/interpreter")

    def test_control_characters_in_a_name_are_escaped(self):
        errors = self.assertNotStarted(NO_PROGRAM, "odd\x1b[2J\rname\nforged line")
        self.assertNotIn("\nforged", errors)


class Usage(BoxTest):
    def test_help_and_version(self):
        for words, wanted in ((["--help"], "run"), (["run", "--help"], "--type"),
                              (["--version"], r"^mapbox \d+\.\d+")):
            status, output, errors = self.launch([BINARY, *words]).finish()
            self.assertEqual((status, errors), (0, ""))
            self.assertRegex(output, wanted)

    def test_no_such_command(self):
        status, output, errors = self.launch([BINARY, "nur", "cat"]).finish()
        self.assertEqual((status, output), (OWN_ERROR, ""))
        self.assertRegex(errors, r"\Amapbox: .*nur")

    def test_bad_options(self):
        for words, cause in [
            ([], "(?i)program"), (["--type"], "--type"), (["--colour", "cat"], "--colour"),
            (["--engine", "steam", "cat"], "steam"), (["--box", "none.box", "cat"], "none.box"),
            (["--mapcap", "none.mapcap", "cat"], "none.mapcap"), (["--box", "/", "cat"], "/"),
            (["-t", "filter()", *self.box(), "cat"], "--box"),
            (["-r", "path allow raed x", "cat"], "raed"),
        ]:
            with self.subTest(words):
                self.assertRegex(self.assertNotStarted(OWN_ERROR, *words), cause)

    def test_bad_types(self):
        for maptype, cause in [("reader(a", r"\)"), ("fliter()", "filter"), ("reader(%z)", "%z"),
                               ("filter(a)", "filter"), ("reader({a,b)", "}")]:
            with self.subTest(maptype):
                self.assertRegex(self.assertNotStarted(OWN_ERROR, "-t", maptype, "cat"), cause)


class Files(BoxTest):
    def assertPointsAt(self, errors: str, name: str, number: int, line: str, word: str) -> None:
        """The message gives the place of `word`, then the line, and a caret beneath the word."""
        lines = errors.splitlines()
        self.assertIn(f"{name}:{number}:{line.index(word) + 1}:", lines[0])
        self.assertTrue(lines[1].endswith(line), errors)
        self.assertEqual(lines[2].index("^"), lines[1].rindex(line) + line.index(word), errors)

    def test_errors_in_a_box(self):
        for line, word, hint in [
            ("paht allow read /usr", "paht", "path"),
            ("path allow raed /usr", "raed", "read"),
            ("path permit read /usr", "permit", "allow"),
            ("path allow read $NETWORK_LIBS", "$NETWORK_LIBS", "_NETWORK_LIBS"),
            ("path allow read docs", "docs", "relative"),
            ("umask 999", "999", "octal"),
            ("include none.box", "none.box", "No such file"),
        ]:
            with self.subTest(line):
                make("bad.box", text=f"# a comment\n\n{line}\n")
                errors = self.assertNotStarted(OWN_ERROR, "--box", "bad.box", "cat")
                self.assertPointsAt(errors, "bad.box", 3, line, word)
                self.assertRegex(errors.replace(line, ""), hint)

    def test_an_error_in_an_included_file(self):
        make("outer.box", text="include inner.box\n")
        make("inner.box", text="\npath allow raed /usr\n")
        errors = self.assertNotStarted(OWN_ERROR, "--box", "outer.box", "cat")
        self.assertPointsAt(errors, "inner.box", 2, "path allow raed /usr", "raed")

    def test_an_error_in_the_mapcap(self):
        make(self.home / ".mapcap", text="include defaults\nfliter() filter.box\n")
        errors = self.assertNotStarted(OWN_ERROR, "cat")
        self.assertPointsAt(errors, ".mapcap", 2, "fliter() filter.box", "fliter")

    def test_files_that_are_not_boxes(self):
        make("loop.box", text="include loop.box\n")
        make("doubling.box", text="define M0 /a /b\n" + "".join(
            f"define M{n + 1} $M{n} $M{n}\n" for n in range(40)) + "path allow read $M40\n")
        os.mkfifo("fifo")
        make("fifo.box", text="include fifo\n")
        for name in ("loop.box", "doubling.box", "fifo.box", "/usr/bin/cat", "/dev/zero"):
            with self.subTest(name):
                self.assertIn(name, self.assertNotStarted(OWN_ERROR, "--box", name, "cat"))

    def test_files_as_people_save_them(self):
        make("data")
        make("saved.box",
             text=f"\ufeff# a comment\r\n\r\nPATH\tAllow  Read\t{self.work}/data  \r\nputenv A=b")
        box = self.agent_with(["--box", "saved.box"])
        self.assertEqual((box.read("data"), box.getenv("A")), ("data", "b"))

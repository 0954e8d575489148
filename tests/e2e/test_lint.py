"""mapbox lint finds each kind of fault, and nothing in its nearest sound neighbour."""

import os
import re
from pathlib import Path

from support.case import OWN_ERROR, make
from support.commands import CommandTest
from support.host import BINARY

DEAD, WIDE, ERROR = "never-applies", "wide", "error"


class Linting(CommandTest):
    name = ""

    def findings(self, text: str) -> list[tuple[int, str]]:
        """The line and the kind of each finding. The status must agree with them."""
        make(self.name, text=text.replace("; ", "\n") + "\n")
        status, output, errors = self.ask("lint", self.name)
        found = [(int(line), ERROR if level == ERROR else tag) for line, level, tag in
                 re.findall(r"^\S+:(\d+):\d+: (\w+): .*?(?: \[([a-z-]+)\])?$", output, re.M)]
        wanted = OWN_ERROR if any(kind == ERROR for _, kind in found) else int(bool(found))
        self.assertEqual((status, errors, bool(output)), (wanted, "", bool(found)), output)
        return sorted(found)

    def assertFinds(self, kind: str, *cases: tuple[str, int, str]) -> None:
        """Each case is a faulty text, the line of its fault, and a sound text."""
        for faulty, line, sound in cases:
            with self.subTest(faulty):
                self.assertEqual((self.findings(faulty), self.findings(sound)),
                                 ([(line, kind)], []))


class Boxes(Linting):
    name = "a.box"

    def test_rules_that_never_apply(self):
        self.assertFinds(
            DEAD,
            ("path allow read /srv/a; path deny read /srv", 1,
             "path allow read /srv; path deny read /srv/a"),
            ("path allow read /srv; path deny write /srv/a", 2,
             "path allow write /srv; path deny write /srv/a"),
            ("path deny read /", 1, "path deny read /usr/share/doc"),
            ("params a b; path allow read $a", 1, "params a b; path allow read $a ${b}"),
            ("childbox filter", 1, "childbox filter; path allow exec /usr/bin"),
            ("connect allow tcp 10.0.0.1:80; connect deny * 10.0.0.0/8:*", 1,
             "connect allow tcp 10.0.0.0/8:80; connect deny * 10.0.0.1:*"),
            ("connect allow clipboard", 1, "connect allow clipboard; connect allow display"))

    def test_wide_grants(self):
        make(f"{self.home}/.ssh/")
        os.symlink(self.home / ".ssh", "innocent")
        self.assertFinds(
            WIDE,
            ("path allow read /", 1, "path allow stat /"),
            ("path allow write ~", 1, "path allow write ~/out"),
            ("path allow read ~/.s*", 1, "path allow read ~/.s*; path deny read ~/.ssh"),
            (f"path allow read {self.work}/innocent", 1, f"path allow read {self.work}/other"),
            ("path allow write ~/.bashrc", 1, "path allow read ~/.bashrc"),
            ("connect allow tcp *:*", 1, "connect allow tcp *:443"),
            ("accept allow tcp *:*", 1, "accept allow tcp *:8080"),
            ("connect allow unix /run/docker.sock", 1, "connect allow unix /run/postgresql"))

    def test_every_bad_line_is_reported(self):
        self.assertEqual(self.findings("pth allow read /a; path allow read /b; path alow read /c"),
                         [(1, ERROR), (3, ERROR)])

    def test_an_error_brings_no_false_ones(self):
        self.assertEqual(self.findings("defnie A /a; path allow read $A"), [(1, ERROR)])
        self.assertEqual(self.findings("pth allow read \\; /a"), [(1, ERROR)])

    def test_an_error_is_the_one_that_a_run_gives(self):
        make(self.name, text="\npath allow read $COMMON_LIBS\n")
        found = re.match(r"(a.box:2:\d+): error: (.*)", self.answer("lint", self.name, status=125))
        self.assertIn(f"{found[1]}: {found[2]}", self.assertNotStarted(125, "-b", self.name, "cat"))

    def test_a_parameter_may_be_any_kind_of_value(self):
        for line in ("umask $p", "limit time $p", "putenv A=$p", "connect allow tcp localhost:$p",
                     "include $p", "path allow exec /usr/bin; childbox $p"):
            self.assertEqual(self.findings(f"params p; {line}"), [], line)
        self.assertEqual(self.findings("params p; path allow $p /a"), [(2, ERROR)])

    def test_what_is_included_is_checked_once(self):
        make("more.box", text="path allow read /\n")
        make(self.name, text="include ./more.box\n")
        output = self.answer("lint", self.name, "more.box", status=1)
        self.assertEqual(re.findall(r"^\S+(?= warning)", output, re.M), ["more.box:1:17:"])


class Mapcaps(Linting):
    name = ".mapcap"

    def test_lines_that_never_apply(self):
        self.assertFinds(
            DEAD,
            ("reader(/srv) reader.box; reader(/srv/a) reader.box", 2,
             "reader(/srv/a) reader.box; reader(/srv) reader.box"),
            ("include defaults; filter() filter.box", 2, "filter() filter.box; include defaults"),
            ("trust own; program a,b filter(); program b reader(%a)", 3,
             "trust own; program a,b filter(); program c reader(%a)"),
            ("program a filter()", 1, "include defaults; program a filter()"),
            ("trust own; program a raeder(%a)", 2, "trust own; program a reader(%a)"))

    def test_wide_types(self):
        self.assertFinds(
            WIDE,
            ("reader(/) reader.box", 1, "reader(/srv) reader.box"),
            ('reader(re:".*") reader.box', 1, 'reader(re:"/srv/.*") reader.box'),
            ("trust own; program a maintainer(~)", 2, "trust own; program a maintainer(~/a)"),
            ("netclient(*,*) netclient.box", 1, "netclient(*,443) netclient.box"))

    def test_every_bad_line_is_reported(self):
        self.assertEqual(self.findings("trust own; reader( x; program a filter(); include absent; "
                                       "filter() absent.box"), [(2, ERROR), (4, ERROR), (5, ERROR)])

    def test_a_cycle(self):
        self.assertEqual(self.findings("include .mapcap"), [(1, ERROR)])

    def test_the_boxes_that_it_names_are_checked(self):
        make("mine.box", text="\n\npath allow write /etc\n")
        self.assertEqual(self.findings("filter() ./mine.box"), [(3, WIDE)])

    def test_a_huge_one_says_what_was_left_out(self):
        lines = "".join(f"program p{number} filter()\n" for number in range(19000))
        self.assertEqual(self.findings(lines + "trust own"), [(2001, "unchecked")])
        make(self.name, text="reader(\n" * 5000)
        self.assertIn("4800 more findings", self.answer("lint", self.name, status=OWN_ERROR))


class Files(CommandTest):
    def test_what_is_shipped_is_clean(self):
        share = next(top / "share/mapbox" for top in Path(BINARY).parents[:2]
                     if (top / "share/mapbox").exists())
        boxes = sorted(share.glob("boxes/*.box"))
        self.assertGreater(len(boxes), 14)
        self.assertEqual(self.answer("lint", *boxes, share / "mapcap.d",
                                     share / "mapcap.d/defaults"), "")

    def test_the_language_is_told_from_the_content(self):
        make("one", text="path allow read /srv\n")
        make("two", text="reader(/srv) reader.box\n")
        self.assertEqual(self.answer("lint", "one", "two"), "")

    def test_a_file_that_cannot_be_checked(self):
        make("wide.box", text="path allow read /\n")
        make("binary", text="\x01\0\0\0\x02\0")
        for name, cause in (("absent", "No such file"), ("binary", "not text"),
                            ("/dev/zero", "limit")):
            output = self.answer("lint", name, "wide.box", status=OWN_ERROR)
            self.assertRegex(output, f"(?s){cause}.*wide.box:1")
        self.assertIn("usage:", self.complaint("lint"))
        self.assertIn("no option", self.complaint("lint", "--fix", "wide.box"))

    def test_control_characters_and_colour(self):
        make("a\x1b.box", text="path\tallow read / # \x1b[2J\n")
        self.assertIn("path allow read / # \\x1b", self.answer("lint", "a\x1b.box", status=1))
        self.assertColourOnlyOnATerminal("lint", "a\x1b.box")

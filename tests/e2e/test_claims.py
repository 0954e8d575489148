"""Providers' claims: where they are found, how they may be written, and what they cannot do."""

import errno
import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

from support.case import NOT_ACCEPTED, BoxTest, make
from support.manual import examples

# Prints the names of those of its two files that it can read.
SURVEY = "for name in one two; do test -r $name && echo $name; done; exit 0\n"
FIRST, SECOND = "reader(%a1)", "reader(%a2)"
ATTRIBUTE = "user.mapbox.type"
MIB = 1 << 20


class Package(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("one", "two")
        self.package = self.root / "package"
        self.tool = self.package / "bin/tool"
        self.beside = self.package / "bin/tool.maptype"
        self.readme = self.package / "README"
        self.script("")

    def script(self, comments: str, body: str = SURVEY) -> None:
        make(self.tool, text=f"#!/bin/sh\n{comments}\n{body}", mode=0o755)

    def seen(self, program: Path | None = None) -> str:
        return self.output(program or self.tool, "one", "two").strip()

    def refusal(self, program: Path | None = None) -> str:
        return self.assertNotStarted(NOT_ACCEPTED, program or self.tool, "one", "two")

    def set_attribute(self, value: bytes) -> None:
        try:
            os.setxattr(self.tool, ATTRIBUTE, value)
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            self.skipTest("the file system has no user attributes")


class Places(Package):
    def test_each_place_comes_before_the_next(self):
        self.assertIn("has no label", self.refusal())
        self.set_attribute(FIRST.encode())
        self.assertEqual(self.seen(), "one")
        make(self.readme, text=f"A tool.\n\nMAP-Type: {SECOND}\n")
        self.assertEqual(self.seen(), "two")
        make(self.beside, text=f"# What it needs.\n{FIRST}\n")
        self.assertEqual(self.seen(), "one")
        self.script(f"# A tool.\n\n# MAP-Type: {SECOND}")
        self.assertEqual(self.seen(), "two")

    def test_only_the_opening_comments_count(self):
        self.script(f"set -u\n# MAP-Type: {FIRST}")
        self.assertIn("tool:3 is below the opening comments", self.refusal())
        self.script(f"# MAP-Type: {FIRST}\nset -u\n# MAP-Type: {SECOND}")
        self.assertEqual(self.seen(), "one")

    def test_the_comments_of_other_languages(self):
        make(self.tool.parent / "interpreter", text=f"#!/bin/sh\n{SURVEY}", mode=0o755)
        for comment in ("// {}", "-- {}", ";; {}", "% {}", "/* {} */", "<?php\n/*\nA.\n * {}\n */"):
            with self.subTest(comment):
                claim = comment.format(f"MAP-Type: {FIRST}")
                make(self.tool, text=f"#!{self.tool.parent}/interpreter\n{claim}\n", mode=0o755)
                self.assertEqual(self.seen(), "one")

    def test_a_script_with_an_archive_after_it(self):
        self.script(f"# MAP-Type: {FIRST}", SURVEY + "\0\udcff" * MIB)
        self.assertEqual(self.seen(), "one")

    def test_where_a_readme_may_be(self):
        for name in ("README.md", "readme.txt", "bin/ReadMe.rst", "share/doc/tool/README.Debian"):
            with self.subTest(name):
                make(self.package / name, text=f"MAP-Type: {FIRST}\n")
                self.assertEqual(self.seen(), "one")
                (self.package / name).unlink()
        make(self.root / "README", self.package / "README.old", text=f"MAP-Type: {FIRST}\n")
        self.assertIn("has no label", self.refusal())

    def test_a_readme_names_its_programs(self):
        make(self.readme, text=f"MAP-Type: other: {FIRST}\n")
        self.assertIn("README:1 is for other", self.refusal())
        make(self.readme, text=f"MAP-Type: other: nonsense((\nMAP-Type: {FIRST}\n")
        self.assertEqual(self.seen(), "one")
        make(self.readme, text=f"MAP-Type: {FIRST}\nMAP-Type: tool: {SECOND}\n"
                               "MAP-Type: alias: reader(%a)\n")
        self.assertEqual(self.seen(), "two")
        (self.root / "alias").symlink_to(self.tool)
        self.assertEqual(self.seen(self.root / "alias"), "one\ntwo")

    def test_two_claims_must_agree(self):
        make(self.readme, text=f"MAP-Type: {FIRST}\nMAP-Type: `{FIRST}`\n")
        self.assertEqual(self.seen(), "one")
        make(self.readme, text=f"MAP-Type: {FIRST}\nMAP-Type: {SECOND}\n")
        self.assertRegex(self.refusal(), "README:2.*line 1 makes a different claim")

    def test_a_readme_on_common_ground_is_no_packages(self):
        make(self.readme, text=f"MAP-Type: {FIRST}\n")
        self.package.chmod(0o1777)
        self.assertIn("not one package's", self.refusal())
        self.package.chmod(0o755)
        self.assertEqual(self.seen(), "one")
        self.env["HOME"] = str(self.package)
        self.assertIn("not one package's", self.refusal())

    def test_a_label_spares_the_search(self):
        os.mkfifo(self.beside)
        self.refusal()
        make(self.home / ".mapcap", text=f"include defaults\nprogram {self.tool} {FIRST}\n")
        self.assertEqual(self.seen(), "one")


class Notes(Package):
    def add_note(self, data: bytes) -> None:
        Path("note").write_bytes(data)
        subprocess.run(["objcopy", "--add-section", ".note.mapbox=note", "/usr/bin/cat", self.tool],
                       check=True)

    def assertReadsOnlyTheFirst(self) -> None:
        self.assertEqual(self.mapbox(self.tool, "one", "two")[:2], (1, "one"))

    def test_the_manuals_note_survives_stripping(self):
        note = examples("mapbox-packaging.7", "An ELF note")[0]
        make("tool.c", text='#include <unistd.h>\n' + note.replace("%a", "%a1") + '''
            int main(void) { return !access("one", R_OK) + 2 * !access("two", R_OK); }''')
        subprocess.run(["gcc", "-s", "-Wl,--gc-sections", "-o", self.tool, "tool.c"], check=True)
        self.assertEqual(self.mapbox(self.tool, "one", "two"), (1, "", ""))

    def test_a_note_added_after_linking(self):
        self.add_note(f"MAP-Type: {FIRST}\n".encode())
        self.set_attribute(SECOND.encode())
        self.assertReadsOnlyTheFirst()

    def test_a_note_whose_sizes_lie(self):
        for name, body in ((7, 0xffffffff), (0xfffffffd, 12), (7, 13)):
            self.add_note(struct.pack("=III", name, body, 1) + b"mapbox\0\0reader(%a1)\0")
            self.assertIn("has no label", self.refusal())
        self.add_note(struct.pack("=III", 7, 12, 1) + b"mapbox\0\0reader(%a1)\0")
        self.assertReadsOnlyTheFirst()


class Spellings(Package):
    def test_encodings_and_line_ends(self):
        text = f"Café \U0001f600\n\nMAP-Type: {FIRST}\nMore.\n"
        saved = {name: text.encode(name, "replace") for name in
                 ("utf-8-sig", "utf-16", "utf-32", "latin-1")}
        saved |= {name: f"\ufeff{text}".encode(name) for name in ("utf-16-be", "utf-32-be")}
        saved |= {end: text.replace("\n", end).encode() for end in ("\r\n", "\r")}
        saved["a mark, and no line end"] = f"MAP-Type: {FIRST}".encode("utf-8-sig")
        for name, data in saved.items():
            with self.subTest(name):
                self.readme.write_bytes(data)
                self.assertEqual(self.seen(), "one")

    def test_an_encoding_is_not_guessed(self):
        claim = f"MAP-Type: {FIRST}\n"
        for data in (claim.encode("utf-16-le"), claim.encode("utf-16-be"),
                     claim.encode("utf-16")[:-1]):
            with self.subTest(data[:4]):
                self.readme.write_bytes(data)
                self.assertRegex(self.refusal(), "README.* was not read: .*UTF-16")
                self.beside.write_bytes(data)
                self.assertRegex(self.refusal(), r"(?s)tool.maptype.*UTF-16.*save it as UTF-8")
                self.beside.unlink()

    def test_a_childs_claim_in_a_wide_encoding(self):
        make("parent.box", text=f"path allow read {self.work}/one {self.work}/two\n"
                                f"path allow read,exec /usr {self.package}\nchildbox reader\n")
        for encoding in ("utf-8", "utf-16", "utf-32"):
            with self.subTest(encoding):
                self.readme.write_bytes(f"MAP-Type: {FIRST}\n".encode(encoding))
                self.assertEqual(self.output("--box", "parent.box", "sh", "-c",
                                             f"{self.tool} one two; exit"), "one\n")

    def test_a_name_with_accents_in_utf16(self):
        named = self.tool.rename(self.tool.with_name("café-\U0001f600"))
        self.readme.write_bytes(f"MAP-Type: {named.name}: {FIRST}\r\n".encode("utf-16"))
        self.assertEqual(self.seen(named), "one")

    def test_marks_case_and_spaces(self):
        for line in ("map-type:READER(%a1)", "\t MAP-TYPE  :  reader ( %a1 )  ",
                     "- MAP-Type: `reader(%a1)`", "1. **MAP-Type:** reader(%a1).",
                     "> * __MAP-Type__: `tool`: ``reader(%a1)``", "`MAP-Type: reader(%a1)`",
                     "<!-- MAP-Type: reader(%a1) -->", "## MAP-Type: reader(%a1) # why",
                     "MAP\u2011Type\xa0:\xa0reader(%a1)\xa0", "MAP Type: TOOL : reader(%a1)"):
            with self.subTest(line):
                make(self.readme, text=f"Map type: satellite\n## MAP-Type\n{line}\n")
                self.assertEqual(self.seen(), "one")

    def test_a_slip_is_named(self):
        for line, cause in (("MAP-Type reader(%a1)", "expected ':'"),
                            ("MAP-Type:\nreader(%a1)", "on the same line"),
                            ("MAP-Type: reader(%a1", "expected ',' or ')'"),
                            ("MAP-Type: raeder(%a1)", "mean 'reader'"),
                            ("MAP-Type: reader(%A1)", "unknown meta-value"),
                            ("MAP-Type: reader(\u201c%a1\u201d)", "plain double quote"),
                            ("MAP-Type: reader(%a1) and more", "unexpected text")):
            with self.subTest(line):
                make(self.readme, text=f"A tool.\n{line}\n")
                self.assertRegex(self.refusal(), rf"(?s)README:2:\d+: .*{re.escape(cause)}")


class BadClaims(Package):
    def test_something_else_in_place_of_the_file(self):
        other = self.root / "elsewhere"
        make(other, text=f"MAP-Type: {FIRST}\n")
        kinds = (("not a regular file", os.mkfifo, os.unlink),
                 ("not a regular file", os.mkdir, os.rmdir),
                 ("symbolic link", lambda path: path.symlink_to(other), os.unlink))
        for path in (self.beside, self.readme):
            for cause, create, remove in kinds:
                create(path)
                self.assertRegex(self.refusal(), f"{path}.*{cause}")
                remove(path)
            shutil.copy(other, path)
            self.assertEqual(self.seen(), "one")
            path.unlink()

    def test_a_readme_that_links_to_the_one_beside_it(self):
        make(self.package / "README.md", text=f"MAP-Type: {FIRST}\n")
        self.readme.symlink_to("README.md")
        self.assertEqual(self.seen(), "one")

    def test_a_huge_or_binary_file(self):
        for path in (self.beside, self.readme):
            make(path, text=f"MAP-Type: {FIRST}\n".ljust(MIB, "\n"))
            self.assertEqual(self.seen(), "one")
            os.truncate(path, 1 << 36)
            self.assertIn("larger than the limit", self.refusal())
            os.truncate(path, MIB // 2)
            os.truncate(path, MIB)
            self.assertIn("not text", self.refusal())
            path.unlink()

    def test_a_long_or_unprintable_type(self):
        self.script(f"# MAP-Type: reader({{{'%a1,' * 100}%a1}})")
        self.assertEqual(self.seen(), "one")
        self.script(f"# MAP-Type: reader({'x' * MIB})")
        self.assertIn("at most 800 bytes", self.refusal())
        self.script("# MAP-Type: reader(\x1b[2J)")
        self.assertIn("control character", self.refusal())

    def test_a_binary_attribute(self):
        self.set_attribute(b"\x01\x02\x00\xff\xfe")
        self.assertRegex(self.refusal(), f"{ATTRIBUTE}.*not text")
        self.set_attribute(f"MAP-Type: {FIRST}\0".encode())
        self.assertEqual(self.seen(), "one")

    def test_no_entry_lets_a_claim_climb_or_take_everything(self):
        make(self.home / ".mapcap", text="reader({*,%h,%a1}) reader.box\n")
        for path, cause in (("%h/..", "'..'"), ("../work/one", "'..'"), ("%a1/\\x2e\\x2e", "'..'"),
                            ("/", "all of /"), ("~", "all of"), ("/*", "all of /")):
            with self.subTest(path):
                self.script(f"# MAP-Type: reader({path})")
                self.assertIn(cause, self.refusal())
        self.script("# MAP-Type: reader(one)")
        self.assertEqual(self.seen(), "one")

    def test_another_users_file_is_no_claim(self):
        if os.getuid() != 0:
            self.skipTest("only root can give a file away")
        make(self.beside, text=FIRST)
        os.chown(self.beside, 65534, -1)
        self.assertIn("belongs to neither", self.refusal())
        os.chown(self.tool, 65534, -1)
        self.assertEqual(self.seen(), "one")

    def test_each_line_of_the_refusal_accepts_the_claim(self):
        make(self.readme, text=f'* MAP-Type: `reader("{self.work}/two")`.\n')
        errors = self.refusal()
        for pattern in (r"reader\(\S+ reader\.box", r"program /\S+ reader\S+"):
            make(self.home / ".mapcap", text=f"include defaults\n{re.search(pattern, errors)[0]}\n")
            self.assertEqual(self.seen(), "two")


class Rewriting(Package):
    """The program owns its directory, and does there whatever `deed` says."""

    def do(self, deed: str) -> None:
        make(self.beside, text="game(%h)")
        self.script("", f'cd "$HOME" && {deed}\n')
        self.output(self.tool)
        self.script("")

    def test_a_rewritten_claim_gets_no_more_than_any_other(self):
        for maptype in (f"reader({self.work})", "reader(%c)", "reader(%a1.bak)", "maintainer(~/x)",
                        "netclient(localhost,80,%h)", "shell(/usr/bin,,,%h)"):
            with self.subTest(maptype):
                self.do(f"echo '{maptype}' > bin/tool.maptype")
                self.assertIn("no entry", self.refusal())
        self.do(f"echo '{FIRST}' > bin/tool.maptype")
        self.assertEqual(self.seen(), "one")

    def test_a_planted_link_widens_no_claim(self):
        make(self.home / ".mapcap", text=f"include defaults\nreader({self.package}) reader.box\n")
        self.do(f"ln -s {self.work} way && echo 'reader(%h/way)' > bin/tool.maptype")
        self.assertEqual(self.seen(), "")
        for path in ("way", "way/one", "way/*"):
            make(self.beside, text=f"reader({self.package}/{path})")
            self.assertIn(f"the link {self.package}/way", self.refusal())
        make(self.package / "plain/file")
        make(self.beside, text=f"reader({self.package}/plain)")
        self.script("", f"test -r {self.package}/plain/file && echo readable")
        self.assertEqual(self.seen(), "readable")

    def test_a_link_to_a_neighbour_cannot_claim_for_it(self):
        neighbour = self.root / "neighbour/tool"
        make(neighbour, text=f"#!/bin/sh\n{SURVEY}", mode=0o755)
        self.do(f"ln -s {neighbour} bin/alias && echo '{FIRST}' > bin/alias.maptype")
        self.assertIn("has no label", self.refusal(self.package / "bin/alias"))
        make(f"{neighbour}.maptype", text=SECOND)
        self.assertEqual(self.seen(self.package / "bin/alias"), "two")

    def test_a_program_never_owns_a_bin(self):
        for directory, home in (("lib/bin", self.package / "lib"), ("bin/bin", self.home)):
            tool = self.package / directory / "tool"
            make(tool, text='#!/bin/sh\n# MAP-Type: maintainer(%h)\necho "$HOME"\n', mode=0o755)
            self.assertTrue(Path(self.seen(tool)).is_relative_to(home), directory)

"""A box, a mapcap or a README as people save it means what the clean one does, or is refused with
the cause. A silent misreading would be worst in a deny, which would then protect nothing."""

import json
import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from support.case import make
from support.commands import CommandTest

UNSEEN = "\xa0\u2003\u2009\u200b\u200e\u202a\u202f\u2028\u2060\u3000\ufeff"
WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")


def harmless(text: str) -> Iterator[tuple[str, bytes]]:
    lines = text.splitlines()
    yield "a byte-order mark", text.encode("utf-8-sig")
    for name, changed in {
            "CRLF": text.replace("\n", "\r\n"),
            "CR": text.replace("\n", "\r"),
            "mixed line ends": text.replace("\n", "\r\n", 2),
            "no final line end": text.rstrip(),
            "blank lines around": f"\n \t\n{text}\n\n  \n",
            "trailing blanks": text.replace("\n", " \t\r\n"),
            "indented": "".join(f" \t{line}\n" for line in lines),
            "tabs": text.replace(" ", "\t"),
            "doubled blanks": text.replace(" ", "  "),
            "Ctrl-Z at the end": text + "\x1a",
            "joined files with their marks": "".join(f"\ufeff{line}\n" for line in lines),
            "other scripts": f"# Сего 粉苍 👩\u200d🎨 \u201cit\u2019s\u201d\xa0e\u0301\n{text}",
            }.items():
        yield name, changed.encode()
    yield "a comment in Latin-1", b"# caf\xe9\n" + text.encode()


class Saved:
    """`clean` is the text of the file at `path`; `words` make a command that reads it."""

    def setUp(self) -> None:
        super().setUp()
        make("café/key", "café/menu")
        self.clean = self.clean.replace("HERE", str(self.work))

    def explain(self, data: bytes, **options) -> tuple[int, str, str]:
        Path(self.path).write_bytes(data)
        return self.ask("explain", "--json", *self.words, **options)

    def meaning(self, data: bytes, **options) -> list:
        status, output, errors = self.explain(data, **options)
        self.assertEqual((status, errors), (0, ""))
        facts = json.loads(output)
        return [facts["class"], facts["umask"], *(rule | {"source": 0} for rule in facts["rules"])]

    def assertRefused(self, data: bytes, cause: str) -> str:
        status, output, errors = self.explain(data)
        self.assertEqual((status in (125, 126), output), (True, ""))
        self.assertIn(Path(self.path).name, errors)
        self.assertIn(cause, errors)
        return errors

    def test_what_changes_nothing(self):
        wanted = self.meaning(self.clean.encode())
        self.assertIn(f"{self.work}/café/key", [rule["target"] for rule in wanted[2:]])
        shouted = self.clean
        for keyword in self.keywords:
            shouted = shouted.replace(keyword, keyword.upper())
        for name, data in (*harmless(self.clean), ("capitals", shouted.encode())):
            with self.subTest(name):
                self.assertEqual(self.meaning(data), wanted)
        self.assertEqual(self.meaning(self.clean.encode(), env=self.env | {"LC_ALL": "C"}), wanted)

    def test_what_cannot_be_seen_in_a_name(self):
        for mark in UNSEEN:
            with self.subTest(ascii(mark)):
                self.assertRefused(self.clean.replace("/key", f"/{mark}key").encode(), "unseen")

    def test_what_other_programs_leave(self):
        self.assertRefused(self.clean.encode("cp1252"), "not UTF-8")
        for changed, cause in (("/\x1b[1mkey\x1b[0m", "colour code"), ("/key\0", "NUL")):
            self.assertRefused(self.clean.replace("/key", changed).encode(), cause)
        name = f"{self.work}/café/key"
        for quoted in (f"\u201c{name}\u201d", f"'{name}'"):
            self.assertRefused(self.clean.replace(name, quoted).encode(), "plain double quote")


class Strict(Saved):
    def test_the_advice_for_a_wide_encoding_works(self):
        wanted = self.meaning(self.clean.encode())
        for encoding in WIDE:
            with self.subTest(encoding):
                self.assertRefused(self.clean.encode(encoding), "not UTF-8")
                errors = self.assertRefused(f"\ufeff{self.clean}".encode(encoding),
                                            encoding[:6].upper())
                converted = self.shell(f"{errors[errors.index('iconv'):].strip()} '{self.path}'")
                self.assertEqual(self.meaning(os.fsencode(converted)), wanted)


class Box(Strict, CommandTest):
    path = "Mes fichiers (copie 2) é 粉.BOX"
    words = ["--box", path, "--param", "a", "cat"]
    keywords = ["path", "allow", "deny", "read", "params", "connect", "tcp", "putenv", "umask"]
    clean = ("params files\npath allow read $files \\\n HERE/café\npath deny read HERE/café/key\n"
             "connect allow tcp localhost:8080\nputenv GREETING=olá\numask 027\n")

    def test_an_unseen_character_can_be_quoted(self):
        make("a\u3000b")
        make(self.path, text=f'params p\npath allow read "{self.work}/a\u3000b"\n')
        self.assertEqual(self.output(*self.words, "a\u3000b"), "a\u3000b")

    def test_lint_names_a_separate_accent(self):
        make(self.path, text=unicodedata.normalize("NFD", self.clean))
        self.assertIn("separate character", self.answer("lint", self.path, status=1))
        make(unicodedata.normalize("NFD", "café/"))
        self.assertEqual(self.answer("lint", self.path), "")


class Mapcap(Strict, CommandTest):
    path = "my mapcap"
    words = ["--mapcap", path, "cat", "a"]
    keywords = ["include", "defaults", "program", "reader("]
    clean = "include defaults\nprogram cat reader({%a, HERE/café/key})\n"


class Readme(Saved, CommandTest):
    path = "app/README.md"
    words = ["app/tool", "a"]
    keywords = ["Type", "reader"]
    clean = "# Tool\n\nMAP-Type: reader({%a, HERE/café/key})\n\nMore text.\n"

    def setUp(self) -> None:
        super().setUp()
        make("app/tool", text="#!/bin/sh\n", mode=0o755)
        make(self.home / ".mapcap", text=f"reader({{%a,{self.work}}}) reader.box\n")

    def test_wide_encodings(self):
        wanted = self.meaning(self.clean.encode())
        for encoding in WIDE:
            self.assertEqual(self.meaning(f"\ufeff{self.clean}".encode(encoding)), wanted, encoding)

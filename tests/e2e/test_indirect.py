"""Files that a variable, a list, a link or a makefile names, and no argument does."""

import os
import re
import shlex
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from threading import Thread

from support.case import LEFT_FILES, NOT_ACCEPTED, BoxTest, content, make, tree

PATCH = "--- a\n+++ a\n@@ -1 +1 @@\n-old\n+new\n"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_) -> None:
        pass


class IndirectTest(BoxTest):
    def setUp(self):
        super().setUp()
        self.new = Path(f"{self.directory_in('/tmp')}.new")
        self.addCleanup(self.new.unlink, missing_ok=True)
        make("a", "b", text="old\n")

    def rescued(self, *words: str) -> Path:
        status, _, errors = self.mapbox(*words)
        self.assertEqual(status, LEFT_FILES, errors)
        (saved,) = self.state.glob(f"rescue/*{self.new}")
        return saved


class Variables(IndirectTest):
    def test_the_default_of_an_option(self):
        self.env["TAPE"] = str(self.new)
        self.output("tar", "-cf", "given.tar", "b")
        self.assertFalse(self.new.exists())
        self.output("tar", "-c", "--remove-files", "a")
        self.assertEqual(self.shell(f"tar -xOf {self.new}"), "old\n")

    def test_a_backup_suffix(self):
        self.env["SIMPLE_BACKUP_SUFFIX"] = ".prev"
        self.output("cp", "-b", "a", "b")
        self.assertEqual(tree(), ["a", "b", "b.prev"])

    def test_whole_options(self):
        self.env |= {"TAR_OPTIONS": "-v --index-file='an index'", "XZ_OPT": "-S .small"}
        self.output("tar", "cf", "t.tar", "a")
        self.output("xz", "b")
        self.assertEqual(tree(), ["a", "an index", "b.small", "t.tar"])

    def test_an_option_that_no_label_serves(self):
        self.env["TAR_OPTIONS"] = "--to-command=cat"
        self.assertIn("TAR_OPTIONS", self.assertNotStarted(NOT_ACCEPTED, "tar", "cf", "t.tar", "a"))

    def test_an_output_in_tmp_is_rescued(self):
        make("m.c", text="int n;\n")
        self.env["DEPENDENCIES_OUTPUT"] = str(self.new)
        self.assertIn("m.c", content(self.rescued("gcc", "-c", "m.c")))


class Lists(IndirectTest):
    def test_a_response_file(self):
        make("m.c", text="int n;\n")
        make("arguments", text=f"-c m.c -o {self.new}\n")
        self.assertEqual(self.rescued("gcc", "@arguments").read_bytes()[:4], b"\x7fELF")

    def test_nothing_starts_that_must_write_the_home(self):
        os.chdir(self.home)
        make("a", "t.tar", text="old\n")
        make("names", text="a\n")
        make("p", text=PATCH)
        self.assertNotStarted(NOT_ACCEPTED, "patch", "--dry-run", "-i", "p")
        self.assertEqual(self.output("patch", "--dry-run", "a", "p"), "checking file a\n")
        words = ["tar", "-cf", "t.tar", "-T", "names", "--remove-files"]
        errors = self.assertNotStarted(NOT_ACCEPTED, *words)
        self.assertEqual(content("t.tar"), "old\n")
        self.output(*shlex.split(re.search("--(rule|ro|rw) .*", errors)[0]), *words)
        self.assertFalse(os.path.exists("a"))

    def test_zip_writes_to_another_directory(self):
        self.shell("zip -q old.zip a")
        self.output("zip", "-q", "old.zip", "b", "--out", self.new)
        self.assertEqual(self.shell(f"unzip -Z1 {self.new}"), "a\nb\n")


class Links(IndirectTest):
    def test_a_link_does_not_lead_a_write_among_dot_files(self):
        make(self.home / ".keys/key", self.home / "plain/file")
        os.symlink(self.home / ".keys", "hidden")
        os.symlink(self.home / "plain", "plain")
        for target in ("hidden", "hidden/", "hidden/a"):
            status, _, errors = self.mapbox("mv", "a", target)
            self.assertNotEqual(status, 0)
            self.assertIn(f"{self.home}/.keys/a; if you mean that, type that name", errors)
            self.assertEqual((content("a"), tree(self.home / ".keys")), ("old\n", ["key"]))
        self.output("mv", "a", self.home / ".keys/a")
        self.output("mv", "b", "plain")


class Recipes(IndirectTest):
    def test_the_only_copy_is_rescued(self):
        make("Makefile", text=f"keep:\n\tcp a {self.new}\nmove:\n\tcp a {self.new}; rm a\n")
        self.output("make", "keep")
        self.assertEqual(content(self.rescued("make", "move")), "old\n")

    def test_an_output_above_the_build_is_named(self):
        os.chdir(self.directory_in("/tmp"))
        make("build/Makefile", text="all: ; echo data >../left\n")
        os.chdir("build")
        status, _, errors = self.mapbox("make")
        self.assertNotEqual(status, 0)
        self.assertRegex(errors, "mapbox: .*/left.* --(rule|ro|rw) ")

    def test_a_hidden_input_of_a_command_is_named(self):
        make("Makefile", text="all: ; @echo v=$(shell cat ../version)\n")
        make("../version", text="1\n")
        status, _, errors = self.mapbox("make")
        self.assertNotEqual(status, 0)
        advice = shlex.split(re.search("--(rule|ro|rw) .*", errors)[0])
        self.assertEqual(self.output(*advice, "make"), "v=1\n")


class Urls(BoxTest):
    def test_a_list_grants_its_hosts_and_downloads(self):
        make("../site/page", text="text\n")
        handler = partial(QuietHandler, directory=self.root / "site")
        server = self.enterContext(HTTPServer(("127.0.0.1", 0), handler))
        Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        make("list", text=f"http://127.0.0.1:{server.server_port}/page\n")
        self.output("wget", "-qt1", "-i", "list")
        self.assertEqual(content("page"), "text\n")
        self.assertIn("which hosts", self.assertNotStarted(NOT_ACCEPTED, "wget", "-i", "-"))

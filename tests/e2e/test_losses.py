"""A file that the box refuses never turns into a wrong answer with status 0."""

import gzip
import json
import os
import re
import shlex
import socket
from pathlib import Path

from support.case import LEFT_FILES, BoxTest, content, make, mode_of, tree

USAGE = """
program dash
    text -c
    operands write...
"""


def advice(errors: str) -> list[str]:
    """The options that the messages suggest, as a shell would read them."""
    return [word for text in re.findall(r"--(?:rule|ro|rw) .*", errors)
            for word in shlex.split(text)]


class LossTest(BoxTest):
    def assertLoud(self, name: str, *words: str, **options) -> list[str]:
        """The run fails, names the file and changes nothing. Returns the advice."""
        before = {path: os.path.isfile(path) and os.stat(path).st_mtime_ns for path in tree()}
        status, _, errors = self.mapbox(*words, **options)
        self.assertNotEqual(status, 0, errors)
        self.assertRegex(errors, rf"(?m)^mapbox: .*/{re.escape(name)}, .* --(rule|ro|rw) ")
        self.assertEqual({path: os.path.isfile(path) and os.stat(path).st_mtime_ns
                          for path in tree()}, before)
        return advice(errors)


class ShippedTools(LossTest):
    def test_sed_keeps_its_file(self):
        make("f", text="a\nMARK\nz\n")
        make("it's a part", text="body\n")
        words = ["sed", "-i", "/MARK/{\nr it's a part\nd\n}", "f"]
        self.output(*self.assertLoud("it's a part", *words), *words)
        self.assertEqual(content("f"), "a\nbody\nz\n")
        self.assertFalse(self.state.exists())

    def test_a_file_that_is_really_absent(self):
        make("f", text="a\n")
        self.assertEqual(self.output("sed", "r absent", "f"), "a\n")

    def test_a_system_directory_by_a_relative_name(self):
        make("f", "hidden")
        make("system", text="r run\n")
        make("own", text=f"r {os.path.abspath('hidden')[1:]}\n")
        here = os.getcwd()
        os.chdir("/")
        self.assertEqual(self.output("sed", "-f", f"{here}/system", f"{here}/f"), "f\n")
        self.assertEqual(self.mapbox("sed", "-f", f"{here}/own", f"{here}/f")[0], LEFT_FILES)

    def test_a_list_of_checksums(self):
        make("../a", "x")
        make("sums", text=self.shell("md5sum ../a x"))
        make("../a", text="changed")
        words = ["-r", "path allow read x", "md5sum", "--ignore-missing", "-c", "sums"]
        status, output, _ = self.mapbox(*self.assertLoud("a", *words), *words)
        self.assertEqual((status, output), (1, "../a: FAILED\nx: OK\n"))

    def test_a_link_that_leads_out(self):
        make("d/in", "../outside")
        os.symlink("../../outside", "d/link")
        words = ["grep", "-Rsh", "side", "d"]
        self.assertEqual(self.output(*self.assertLoud("link", *words), *words), "../outside\n")
        self.assertEqual(self.output("grep", "-rh", "in", "d"), "d/in\n")

    def test_a_header_that_is_only_looked_for(self):
        make("m.c", text='#if __has_include("../x.h")\nfound\n#endif\n')
        words = ["gcc", "-E", "-P", "m.c"]
        self.assertEqual(self.output(*words).strip(), "")
        make("../x.h", text="")
        self.assertEqual(self.output(*self.assertLoud("x.h", *words), *words).strip(), "found")

    def test_a_makefile_that_may_include_a_file(self):
        make("Makefile", text="TOP = ..\n-include $(TOP)/config.mk\nall: ; @echo $(X) >out\n")
        make("../config.mk", text="X = 1\n")
        self.output(*self.assertLoud("config.mk", "make"), "make")
        self.assertEqual(content("out"), "1\n")
        os.remove("../config.mk")
        self.output("make")

    def test_an_installation_that_is_refused(self):
        make("Makefile", text="install: ; @mkdir -p $(DESTDIR)/bin && cp Makefile $(DESTDIR)/bin\n")
        words = ["make", "install", f"DESTDIR={self.root}/stage"]
        self.output(*self.assertLoud("stage", *words), *words)
        self.assertEqual(tree("../stage"), ["bin", "bin/Makefile"])

    def test_a_recipe_that_is_refused_a_dot_file(self):
        make("Makefile", text="all: ; @mkdir $(HOME)/.tool\n")
        self.output(*self.assertLoud(".tool", "make"), "make")
        self.assertTrue((self.home / ".tool").is_dir())

    def test_a_linker_clears_up(self):
        make("m.c", text="int main(void) { return 0; }\n")
        make("../libx.a", text="!<arch>\n")
        os.symlink("../libx.a", "libx.a")
        words = ["gcc", "m.c", "-L.", "-lx"]
        self.output(*self.assertLoud("libx.a", *words), *words)

    def test_a_list_on_the_standard_input(self):
        make("a", "../b")
        words = ["zip", "-qj", "o.zip", "a", "-@"]
        self.output(*self.assertLoud("b", *words, text="../b\n"), *words, text="../b\n")
        self.assertEqual(self.shell("unzip -Z1 o.zip | sort"), "a\nb\n")

    def test_an_empty_request_is_not_sent(self):
        make("data")
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.setblocking(False)
        port = server.getsockname()[1]
        self.assertLoud("data", "-t", "filter()", "-r", f"connect allow tcp 127.0.0.1:{port}",
                        "--engine=trace", "curl", "-sm20", "-d@data", f"http://127.0.0.1:{port}/")
        self.assertRaises(BlockingIOError, server.accept)

    def test_a_recipes_tool_may_probe_unasked(self):
        make("Makefile", text="all: ; @python3 tool.py; echo built\n")
        make("tool.py", text="import os\nos.path.exists(os.path.abspath('../package.json'))\n")
        make("../package.json")
        self.assertEqual(self.output("make"), "built\n")

    def test_a_database_that_is_already_open(self):
        make("b")
        self.shell("sqlite3 t.db 'pragma journal_mode=wal' 'create table t(a)' "
                   "'insert into t values(7)'")
        status, _, errors = self.mapbox("sqlite3", "t.db", "select a from t",
                                        "update t set a = readfile('b')")
        self.assertNotEqual(status, 0)
        self.assertIn(f"{self.work}/b,", errors)
        self.assertEqual(self.shell("sqlite3 t.db 'select a from t'"), "7\n")


class OwnTools(LossTest):
    """A shell with a usage stands for any tool that swallows an error."""

    def setUp(self):
        super().setUp()
        make(self.home / "tools.usage", text=USAGE)
        make(self.home / ".mapcap",
             text="include defaults\nusage ~/tools.usage\nprogram dash transformer(,%o)\n")

    def test_no_change_follows_a_missing_input(self):
        make("in", "out")
        script = "exec 2>/dev/null; read name; read line <$name; echo $line >out; true"
        words = ["dash", "-c", script, "out"]
        self.output(*self.assertLoud("in", *words, text="in\n"), *words, text="in\n")
        self.assertEqual(content("out"), "in\n")

    def test_routine_probes(self):
        make(".toolrc", "../.config/tool", "other~", "other.lock", "bin/helper", "-")
        names = f".toolrc ../.config/tool other~ other.lock - /etc/shells {self.work}/bin/helper\n"
        self.env["PATH"] += f":{self.work}/bin"
        self.output("dash", "-c", "read all; for n in $all; do ! test -e $n || exit; done",
                    text=names)

    def test_a_dot_file_that_is_named(self):
        make(".env")
        self.assertLoud(".env", "dash", "-c", "test -e .env; true")

    def test_a_system_file_that_is_named(self):
        words = ["dash", "-c", "test -e /etc/shells; true"]
        self.output(*self.assertLoud("shells", *words), *words)

    def test_a_swallowed_write(self):
        make("../logs/")
        words = ["dash", "-c", "{ echo x >../logs/new; } 2>/dev/null; true"]
        status, _, errors = self.mapbox(*words)
        self.assertEqual(status, LEFT_FILES)
        self.output(*advice(errors), *words)
        self.assertEqual(content("../logs/new"), "x\n")

    def test_a_write_that_fails_unconfined_too(self):
        self.output("dash", "-c", "{ echo x >../absent/new; } 2>/dev/null; true")

    def test_a_file_that_may_only_be_read(self):
        make("db")
        words = ["-r", "path allow read db", "dash", "-c"]
        self.output(*words, "{ true <>db; } 2>/dev/null; true")
        self.output(*self.assertLoud("db", *words, "true <>db"), *words, "true <>db")

    def test_a_deny_rule_is_the_users_wish(self):
        make("in")
        self.output("-r", "path deny read in", "dash", "-c", "test -e in; true")

    def test_the_report(self):
        make("in")
        report = self.root / "report"
        self.output("--report", report, "dash", "-c", "true")
        self.assertEqual(json.loads(content(report))["losses"], [])
        self.mapbox("--report", report, "dash", "-c", "test -e in; true")
        told = json.loads(content(report))
        self.assertEqual((told["exit_status"], told["losses"]), (LEFT_FILES, [
            {"cause": "refused", "path": f"{self.work}/in",
             "rule": f"path allow read {self.work}/in"}]))

    def test_many_losses_make_few_lines(self):
        make(*(f"f{number}" for number in range(50)))
        status, _, errors = self.mapbox("dash", "-c", "while read n; do test -e $n; done; true",
                                        text="".join(f"{name}\n" for name in tree()))
        self.assertEqual((status, len(errors.splitlines())), (LEFT_FILES, 9))


class LeftRunning(BoxTest):
    def test_a_child_that_ends_soon_after_the_program_is_awaited(self):
        make("tree/file")
        make("snapshot", text="no time stamp\n")
        status, _, errors = self.mapbox("tar", "-czf", "new.tgz", "-g", "snapshot", "tree")
        self.assertEqual(status, 2)
        # Only a machine that stalls for half a second may cut the compressor short, and loudly.
        if "left processes running" not in errors:
            self.assertEqual(gzip.decompress(Path("new.tgz").read_bytes()), b"")

    def test_a_child_that_is_ended_with_the_program_is_reported(self):
        compiler = ("-t", "compiler(%c)", "sh", "-c")
        for limit in ([], ["--limit", "time=60s"]):
            status, _, errors = self.mapbox(*limit, *compiler, "sleep 100 &")
            self.assertEqual(status, 0)
            self.assertIn("warning: sh left processes running", errors)
            self.output(*limit, *compiler, "sleep 0 & wait")


class OtherPrograms(LossTest):
    def test_only_an_argument_counts(self):
        make("in", "other", "out")
        words = ["-t", "transformer(,out)", "sh", "-c"]
        self.assertLoud("in", *words, 'true <"$0"; true', "in")
        self.output(*words, "{ true <other; } 2>/dev/null; true", "in")
        self.output(*words, 'test -r "$0"; true', "in")

    def test_a_bare_box_has_no_losses(self):
        make("in")
        self.output(*self.box("path allow read,write out"), "sh", "-c",
                    '{ true <"$0"; } 2>/dev/null; true', "in")

    def test_a_set_id_bit_is_dropped_alone(self):
        make("f", "d/")
        words = ["-t", "transformer(,{f,d})", "chmod"]
        status, _, errors = self.mapbox(*words, "6751", "f")
        self.assertEqual((status, mode_of("f")), (0, 0o751))
        self.assertRegex(errors, r"\Amapbox: warning: .*/f .*setuid.*\n\Z")
        self.output(*words, "2750", "d")
        self.assertEqual(mode_of("d"), 0o2750)

"""libmapbox and its Java binding."""

import errno
import os
import re
import shutil
import unittest
from pathlib import Path

from support.case import REFUSED, content, make, tree
from support.host import BINARY, ENGINE, TOOLS, view_expected
from support.worlds import WorldTest, needs_worlds

PREFIX = Path(BINARY).parent if Path(BINARY).parent.name != "bin" else Path(BINARY).parents[1]
LIBRARY = f"path allow read {PREFIX}/lib"
OFF, SIMULATE = 0, 1

SPAWNER = """
#include <mapbox.h>
#include <sys/wait.h>
int main(int argc, char **argv)
{
    int status;
    const char *options[] = {"--type", "reader(granted)", 0};
    pid_t child = mapbox_spawn(options, (const char *const *)argv + 1, 0);
    return child < 0 || waitpid(child, &status, 0) < 0 ? 99 : WEXITSTATUS(status);
}
"""
JAVA = """
import java.nio.file.*;
import mapbox.Context;
class Trial {
    public static void main(String[] arguments) throws Exception {
        Path file = Path.of("file");
        for (int run = 0; run < 3; run++) {
            try (Context context = Context.create(Context.Mode.SIMULATE)) {
                context.enter();
                Files.writeString(file, Files.readString(file) + "+");
                System.out.println(Files.readString(file));
                Context.leave();
                if (run == 1)
                    context.commit();
            }
        }
    }
}
"""


class Contexts(WorldTest):
    def start_agent(self, *rules: str, options: tuple = ()):
        box = self.agent_with([*options, *self.box(LIBRARY, *rules)])

        def call(name: str, *arguments: int) -> int:
            return box.do(f"""
                import ctypes
                library = ctypes.CDLL("{PREFIX}/lib/libmapbox.so.1", use_errno=True)
                result = library.mapbox_context_{name}(*{arguments})
                if result < 0:
                    raise OSError(ctypes.get_errno(), "")
            """)

        return box, call

    @needs_worlds
    def test_the_papers_server(self):
        make("stock", text="10")
        self.assertEqual(
            self.output("-t", "maintainer(%c)", "-r", LIBRARY, "-r",
                        f"putenv LD_LIBRARY_PATH={PREFIX}/lib", TOOLS / "test-server"),
            "stock 7, order 3\n" * 20 + "0 wrong, all logged: 1\n")
        self.assertEqual((content("stock"), tree(), tree(self.state)),
                         ("10", ["log0", "log1", "stock"], ["worlds"]))

    @needs_worlds
    def test_each_has_its_own_changes_until_it_commits(self):
        make("file")
        box, call = self.start_agent("path allow read,write .")
        first, second, off = call("create", SIMULATE), call("create", SIMULATE), call("create", OFF)
        for context, text in ((first, "first"), (second, "second")):
            call("enter", context)
            box.write("file", text)
        call("enter", off)
        box.write("real", "real")
        self.assertEqual((box.read("file"), content("real"), call("current")),
                         ("file", "real", off))
        call("enter", first)
        self.assertEqual((box.read("file"), content("file")), ("first", "file"))
        self.assertFails(errno.EBUSY, call, "commit", first)
        self.assertFails(errno.EBUSY, call, "destroy", first)
        call("leave")
        call("commit", first)
        self.assertFails(errno.ECANCELED, call, "commit", second)
        self.assertEqual((box.read("file"), content("file"), call("current")),
                         ("first", "first", 0))
        call("destroy", second)
        self.assertFails(errno.EBADF, call, "enter", second)
        self.assertIn("has changed", box.finish()[1])

    @needs_worlds
    def test_a_context_adds_no_right(self):
        make("open/a", "seen", "hidden", "single")
        box, call = self.start_agent("path allow read,write open single", "path allow read seen")
        call("enter", context := call("create", SIMULATE))
        box.write("spare", "new")
        box.rename("spare", "single")
        self.assertFails(REFUSED, box.write, "seen", "text")
        self.assertAbsent(box, "hidden", f"/proc/{os.getpid()}")
        directory = box.open("open", os.O_RDONLY)
        call("leave")
        self.assertFails(errno.ENOENT, box.stat, "../hidden", dir_fd=directory)
        self.assertEqual(content("single"), "single")
        call("commit", context)
        self.assertEqual((box.read("single"), tree()),
                         ("new", ["hidden", "open", "open/a", "seen", "single"]))

    @needs_worlds
    def test_within_a_world(self):
        box, call = self.start_agent("path allow read,write .", options=("--world", "w"))
        call("enter", context := call("create", SIMULATE))
        box.write("file", "text")
        call("leave")
        call("commit", context)
        self.assertEndsQuietly(box)
        self.assertEqual((tree(), self.changes()), ([], {"file": "added"}))

    @needs_worlds
    def test_a_program_that_names_the_library_keeps_the_view(self):
        self.env["MAPBOX_STATS"] = "1"
        for text, view in (("exit 0", False), ("exit 0 # libmapbox.so.1", True)):
            make("program", text=f"#!/bin/sh\n{text}\n", mode=0o755)
            errors = self.mapbox(*self.box("path allow read,write single"), "./program")[2]
            self.assertEqual("walls=view" in errors, view, errors)

    @needs_worlds
    def test_a_refusal_says_how_to_keep_the_view(self):
        ask = "import ctypes; result = ctypes.CDLL(None).prctl(0x4d415058, 1, 1, 0, 0)"
        box = self.agent("path allow read,write single")
        self.assertEqual([box.do(ask), box.do(ask)], [-1, -1])
        (rule,) = re.findall("asked for a context.*single file.*--rule '(.*)'", box.finish()[1])
        self.assertEqual(self.agent("path allow read,write single", rule).do(ask), 1)

    @unittest.skipIf(view_expected(), "there is a view")
    def test_they_need_the_view(self):
        call = self.start_agent("path allow read,write .")[1]
        self.assertFails(errno.ENOTSUP, call, "create", SIMULATE)

    @needs_worlds
    @unittest.skipUnless((PREFIX / "share/java/mapbox.jar").exists(), "no JDK built the binding")
    def test_java(self):
        make("file", "Trial.java", text=JAVA)
        make("file")
        java = ["java", "-cp", f".:{PREFIX}/share/java/mapbox.jar",
                f"-Djava.library.path={PREFIX}/lib/jni", "Trial"]
        self.shell(f"javac -cp {PREFIX}/share/java/mapbox.jar Trial.java")
        self.assertEqual(self.output("-t", "maintainer(%c)", "-r", LIBRARY, "-r",
                                     f"path allow read {PREFIX}/share/java", *java),
                         "file+\nfile+\nfile++\n")
        self.assertEqual(content("file"), "file+")
        self.assertIn("not running under mapbox", self.launch(java).finish()[2])


@unittest.skipUnless((PREFIX / "include").exists() and ENGINE == "auto" and shutil.which("cc"),
                     "it needs an installed copy, and is the same for both engines")
class Spawning(WorldTest):
    def test_a_program_built_with_pkg_config(self):
        make("granted", "other")
        make("spawner.c", text=SPAWNER)
        self.shell(f"cc spawner.c $(PKG_CONFIG_PATH={PREFIX}/lib/pkgconfig pkg-config --cflags "
                   f"--libs mapbox) -Wl,-rpath,{PREFIX}/lib")
        self.assertEqual([self.launch(["./a.out", *words]).finish()[:2] for words in
                          (["cat", "granted"], ["cat", "other"], ["--help"], [])],
                         [(0, "granted"), (1, ""), (127, ""), (99, "")])

"""--world, --simulate and mapbox world."""

import os
import shutil
import time
import unittest

from support.case import OWN_ERROR, REFUSED, content, make, mode_of, python, tree
from support.host import BINARY, ENGINE, namespaces_work
from support.worlds import CHANGES, WRITER, Scene, WorldTest, needs_worlds, snapshot


@needs_worlds
class Running(Scene):
    def test_changes_stay_in_the_world_and_later_runs_see_them(self):
        self.inside(CHANGES)
        self.assertEqual(snapshot(), self.before)
        self.assertEqual(self.inside("cat forest/sub/b renamed; ls remade; test ! -e gone"),
                         "tree/sub/bmovednew\nsame\n")
        self.assertEqual(self.output("--world", "w", "cat", "edited"), "editedmore\n")
        self.assertEqual(self.output("--world", "other", "cat", "edited"), "edited")
        self.assertEqual(self.answer("world", "list"), "other\nw\n")

    def test_single_files_and_a_program_that_only_the_world_has(self):
        make("hi.c", text='int puts(const char *); int main(void) { return !puts("hi"); }')
        before = snapshot()
        for words in (["gzip", "kept"], ["sed", "-i", "s/e/E/", "edited"], ["gcc", "hi.c"]):
            self.output("--world", "w", *words)
        self.assertEqual(self.output("--world", "w", "-t", "filter()", "./a.out"), "hi\n")
        self.assertEqual(self.output("--world", "w", "zcat", "kept.gz"), "kept")
        self.assertEqual(snapshot(), before)
        self.assertEqual(self.changes(), {"kept": "removed", "kept.gz": "added", "a.out": "added",
                                          "edited": "modified"})

    def test_a_world_adds_no_right(self):
        for more in ([], ["path deny write tree/*.key"]):  # with a view, and without
            box = self.agent_with(["--world", "w", *self.box("path allow read,write tree",
                                                             "path allow read kept", *more)])
            box.write("tree/a", "changed")
            self.assertFails(REFUSED, box.write, "kept", "changed")
            self.assertAbsent(box, "edited")
            self.assertEndsQuietly(box)
            self.assertEqual((snapshot(), self.changes()), (self.before, {"tree/a": "modified"}))

    def test_an_inherited_file_is_no_way_to_the_real_one(self):
        with open("kept") as real:
            self.mapbox("--world", "w", *WRITER, *python("""
                import contextlib, os
                for act in (lambda: os.fchmod(0, 0), lambda: open("/dev/stdin", "w")):
                    with contextlib.suppress(OSError):
                        act()
            """), stdin=real)
        self.assertEqual(snapshot(), self.before)

    def test_a_wider_run_takes_in_a_narrower_one(self):
        self.inside("rm tree/sub/b", *self.box("path allow read,write tree/sub",
                                               "path allow exec /usr/bin"))
        self.inside("test ! -e tree/sub/b; touch tree/c")
        self.output("--world", "w", "touch", self.home / "notes")
        self.output("--world", "w", "-r", f"path allow write {self.root}", "touch", "../top")
        self.assertEqual(self.changes(), {"tree/sub/b": "removed", "tree/c": "added",
                                          "../home/notes": "added", "../top": "added"})

    def test_a_file_in_a_directory_of_roots(self):
        name = f"{self.root}.new"
        self.output("--world", "w", "cp", "kept", name)
        self.assertFalse(os.path.exists(name))
        self.addCleanup(os.unlink, name)
        self.commit()
        self.assertEqual(content(name), "kept")

    def test_simulating(self):
        status, _, errors = self.mapbox("--simulate", "gzip", "kept")
        self.assertEqual((status, errors.split()), (0, [
            "mapbox:", "simulated", "2", "changes:", "removed", f"{self.work}/kept", "added",
            f"{self.work}/kept.gz"]))
        self.assertEqual((snapshot(), tree(self.state)), (self.before, ["worlds"]))

    def test_a_killed_run_keeps_its_changes(self):
        process = self.start("--world", "w", *WRITER, "sh", "-c", "echo x >> kept; echo; read a")
        process.line()
        process.kill()
        self.assertEqual(self.changes(), {"kept": "modified"})
        self.commit()
        self.assertEqual(content("kept"), "keptx\n")

    def test_a_killed_runs_siblings_are_rescued(self):
        process = self.start("--world", "w", "-t", "transformer(,kept)", "sh", "-c",
                             "echo data > spare; echo; read a")
        process.line()
        process.kill()
        self.output("true")
        self.assertIn("they are now in", self.ask("world", "commit", "w")[2])
        self.assertEqual([content(path) for path in self.state.glob("rescue/*/spare")], ["data\n"])
        self.assertEqual(snapshot(), self.before)

    def test_a_fifo_keeps_its_mode(self):
        os.mkfifo("fifo", 0o644)
        box = self.agent_with(["--world", "w", *self.box("path allow write fifo tree")])
        box.mkfifo("tree/own")
        box.chmod("tree/own", 0o600)
        self.assertFails(REFUSED, box.chmod, "fifo", 0o600)

    def test_one_command_at_a_time(self):
        box = self.agent_with(["--world", "w", *WRITER])
        box.write("kept", "changed")
        rivals = [self.launch([BINARY, *words]) for words in (
            ["world", "commit", "w"], ["world", "discard", "w"], ["run", "--world", "w", "true"])]
        for status, _, errors in (rival.finish() for rival in rivals):
            self.assertEqual((status, "in use" in errors), (OWN_ERROR, True))
        self.assertEndsQuietly(box)
        self.assertEqual(self.changes(), {"kept": "modified"})

    def test_runs_that_race_to_make_it(self):
        runs = [self.start("--world", "w", "touch", f"new{n}") for n in range(6)]
        self.assertEqual([run.finish() for run in runs], [(0, "", "")] * 6)
        self.assertEqual(self.changes(), {f"new{n}": "added" for n in range(6)})

    def test_a_directory_that_holds_a_mount(self):
        self.assertIn("holds the mount", self.assertNotStarted(
            OWN_ERROR, "--world", "w", *self.box("path allow write /dev"), "cat"))
        self.assertEqual(self.answer("world", "list"), "")


@needs_worlds
class Showing(Scene):
    def test_each_kind_of_change(self):
        self.inside(CHANGES + "exec 3>> kept")
        wanted = self.wanted()
        expected = {name: "removed" if name not in wanted else
                    "modified" if name in self.before else "added"
                    for name in wanted | self.before if wanted.get(name) != self.before.get(name)}
        expected['odd \n\x1b\\xff"'] = expected.pop('odd \n\x1b\udcff"')
        self.assertEqual(self.changes(), expected)
        summary = self.answer("world", "diff", "w")
        self.assertEqual(summary.count("\n"), len(expected))
        self.assertIn(f"modified {self.work}/mode  (mode 600, which was 644)\n", summary)

    def test_the_patch_applies(self):
        script = "echo more >> edited; rm removed; chmod 755 mode; mkdir d; echo a > 'd/a \"b'; " \
                 "ln -s kept link"
        self.inside(script)
        shutil.copytree(self.work, self.root / "copy")
        self.shell(script, cwd=self.root / "copy")
        self.shell(f"{BINARY} world diff w --patch > ../patch; patch -s -p1 < ../patch")
        self.assertEqual(snapshot(), snapshot(self.root / "copy"))

    def test_a_needless_copy_does_not_hide_the_real_file(self):
        self.inside("exec 3>> kept")
        make("kept", text="newer")
        self.assertEqual((self.inside("cat kept"), self.changes()), ("newer", {}))

    def test_mistakes(self):
        self.inside("touch new")
        for words, cause in ((["diff", "nowhere"], "no world named"), (["diff"], "which world"),
                             (["diff", "../w"], "cannot be the name"), (["drop", "w"], "drop"),
                             (["commit", "w", "typo"], "typo"), (["diff", "w", "x"], "too many")):
            self.assertIn(cause, self.complaint("world", *words))
        make(self.state / "worlds/w/ledger", text="root /")
        self.assertIn("damaged", self.complaint("world", "commit", "w"))
        make(self.state / "worlds/w/format", text="mapbox world 99\n")
        self.assertIn("format", self.complaint("world", "discard", "w"))
        self.assertEqual(snapshot(), self.before)


@needs_worlds
class Committing(Scene):
    def test_all_of_it(self):
        wanted = self.wanted()
        self.inside(CHANGES)
        self.commit()
        self.assertEqual((snapshot(), self.changes()), (wanted, {}))
        self.assertTrue(os.path.samefile("twin", "new/deep/a"))
        self.commit()
        self.assertEqual(self.inside("echo again >> edited; cat edited"), "editedmore\nagain\n")

    def test_times_attributes_holes_and_closed_files(self):
        self.inside("""truncate -s 1G sparse; touch -d @1000 edited; echo x > secret; chmod 0 secret
                       python3 -c 'import os; os.setxattr("mode", "user.note", b"x")'
                       echo y > dated; touch -d @2000 dated""")
        self.commit()
        self.assertEqual((os.stat("sparse").st_size, os.stat("sparse").st_blocks), (1 << 30, 0))
        self.assertEqual([os.stat(name).st_mtime for name in ("edited", "dated")], [1000, 2000])
        self.assertEqual((os.stat("secret").st_size, os.listxattr("mode")), (2, ["user.note"]))

    def test_directories_keep_their_attributes(self):
        for name in (".", "tree", "tree/sub"):
            os.setxattr(name, "user.note", b"x")
        os.chmod("tree/sub", 0o555)
        self.inside("""chmod 750 .; python3 -c 'import os; os.rename("tree", "forest")'""")
        self.commit()
        self.assertEqual([(os.listxattr(name), mode_of(name)) for name in (".", "forest/sub")],
                         [(["user.note"], 0o750), (["user.note"], 0o555)])

    def test_a_set_id_file_and_a_path_too_long(self):
        os.chmod("moved", 0o4755)
        self.inside("""mv moved renamed; touch new; python3 -c 'import os
for _ in range(22): os.mkdir("d" * 200); os.chdir("d" * 200)'""")
        self.assertIn("too long", self.complaint("world", "commit", "w"))
        for paths in (["renamed"], ["renamed", "moved", "new"]):
            self.commit(*paths)
        self.assertEqual((mode_of("renamed"), os.path.exists("moved")), (0o755, False))

    def test_path_by_path(self):
        wanted = self.wanted()
        self.inside(CHANGES)
        self.commit("new/deep/a", f"{self.work}/gone/", "./remade/old")
        self.assertEqual({name for name in snapshot() | self.before
                          if snapshot().get(name) != self.before.get(name)},
                         {"new", "new/deep", "new/deep/a", "gone", "gone/a", "gone/sub",
                          "gone/sub/b", "remade/old"})
        self.inside("echo z >> twin")
        wanted["twin"] = wanted["new/deep/a"] = (wanted["twin"][0], b"a\nz\n")
        self.commit()
        self.assertEqual(snapshot(), wanted)

    def test_discarding(self):
        self.inside(CHANGES + "chmod 0 new")
        self.assertEqual(self.answer("world", "discard", "w"), "")
        self.assertEqual((snapshot(), tree(self.state)), (self.before, ["worlds"]))

    def test_a_real_change_stops_all_of_it(self):
        for number, (script, name) in enumerate((
                ("echo x >> edited", "edited"), ("echo x >> removed", "removed"),
                ("echo x > renamed", "renamed"), ("echo x > gone/sub/late", "gone/sub/late"),
                ("rm mode", "mode"), ("echo x > remade/late", "remade/late"),
                ("touch -r moved ../t; printf MOVED > moved; touch -r ../t moved", "moved"))):
            with self.subTest(script):
                self.start_afresh(str(number))
                self.inside(CHANGES)
                self.shell(script)
                self.inside("true")
                real = snapshot()
                self.assertIn(f"/{name} has changed", self.complaint("world", "commit", "w"))
                self.assertEqual(snapshot(), real)
                self.commit("link")
                self.answer("world", "discard", "w")

    def test_a_real_change_during_the_run(self):
        box = self.agent_with(["--world", "w", *WRITER])
        box.write("edited", "the world's")
        make("edited", "kept", text="the user's")
        time.sleep(0.05)  # files' clocks tick coarsely
        box.write("kept", "the world's")
        self.assertEndsQuietly(box)
        self.assertEqual(self.changes(), {"edited": "modified!", "kept": "modified"})

    def test_links_are_never_followed(self):
        make("../outside/a", "../outside/b")
        outside = snapshot("../outside")
        self.inside("rm -r tree; ln -s ../outside tree; echo x > gone/a")
        self.commit("tree")
        shutil.rmtree("gone")
        os.symlink("../outside", "gone")
        self.assertIn("has changed", self.complaint("world", "commit", "w"))
        os.unlink("gone")
        self.answer("world", "discard", "w")
        self.inside("rm tree; mkdir tree; echo x > tree/a")
        self.commit()
        self.assertEqual((snapshot("../outside"), content("tree/a")), (outside, "x\n"))


class Refusals(WorldTest):
    @unittest.skipIf(ENGINE == "auto" and namespaces_work(), "there are namespaces")
    def test_without_namespaces(self):
        for option in (["--world", "w"], ["--simulate"]):
            self.assertIn("namespaces", self.assertNotStarted(OWN_ERROR, *option, "tee", "file"))
        self.assertEqual((tree(), self.answer("world", "list")), ([], ""))

    def test_options_that_do_not_go_together(self):
        for options in (["--record"], ["--world", "w", "--simulate"], ["--simulate=yes"]):
            self.assertNotStarted(OWN_ERROR, *options, "cat")

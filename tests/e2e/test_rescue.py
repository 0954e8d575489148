"""Private siblings that still hold data at the end are never lost silently."""

import os
from pathlib import Path

from support.case import LEFT_FILES, BoxTest, content, make, mode_of, tree


class Rescue(BoxTest):
    def rescued(self, name: str) -> list[Path]:
        return sorted(self.state.glob(f"rescue/*/{name}"))

    def assertRescued(self, name: str, text: str, errors: str) -> None:
        (saved,) = self.rescued(name)
        self.assertEqual(content(saved), text)
        self.assertRegex(errors, r"\Amapbox: ")
        self.assertIn(str(self.state / "rescue" / saved.relative_to(self.state).parts[1]), errors)

    def leave(self, script: str) -> tuple[int, str, str]:
        return self.mapbox("-t", "transformer(,out)", "sh", "-c", script)

    def test_an_output_that_was_not_granted(self):
        make("data")
        status, _, errors = self.mapbox("-t", "transformer(%a,%a)", "gzip", "data")
        self.assertEqual((status, tree()), (LEFT_FILES, []))
        self.assertIn("data.gz", errors)
        (saved,) = self.rescued("data.gz")
        self.assertEqual(self.launch(["gzip", "-dc", saved]).finish(), (0, "data", ""))

    def test_a_failing_status_is_kept(self):
        status, _, errors = self.leave("echo work >draft; exit 3")
        self.assertEqual(status, 3)
        self.assertRescued("draft", "work\n", errors)

    def test_when_the_program_is_killed(self):
        status, _, errors = self.leave("echo work >draft; kill -9 $$")
        self.assertEqual(status, -9)
        self.assertRescued("draft", "work\n", errors)

    def test_empty_leftovers_are_dropped(self):
        box = self.agent("path allow read,write out")
        box.write("empty", "")
        box.mkdir("hollow")
        self.assertEndsQuietly(box)
        self.assertEqual((tree(), self.rescued("*")), ([], []))

    def test_a_directory(self):
        box = self.agent("path allow read,write out")
        box.mkdir("dir")
        box.write("dir/file", "work")
        box.chmod("dir", 0o500)
        status, errors = box.finish()
        self.assertEqual((status, tree()), (LEFT_FILES, []))
        self.assertRescued("dir/file", "work", errors)

    def test_one_rescue_never_overwrites_another(self):
        make("a/", "b/")
        for run in "12":
            self.mapbox("-t", "transformer(,{a/out,b/out})", "sh", "-c",
                        f"echo a{run} >a/draft; echo b{run} >b/draft")
        saved = sorted(content(path) for path in self.state.glob("rescue/**/*") if path.is_file())
        self.assertEqual(saved, ["a1\n", "a2\n", "b1\n", "b2\n"])

    def test_other_users_cannot_reach_it(self):
        self.leave("echo work >draft")
        (saved,) = self.rescued("draft")
        self.assertIn(0o700, [mode_of(path) for path in saved.parents[:3]])

    def test_the_state_directory_may_be_elsewhere(self):
        self.env["XDG_STATE_HOME"] = str(self.directory_in("/dev/shm"))
        self.state = Path(self.env["XDG_STATE_HOME"]) / "mapbox"
        status, _, errors = self.leave("echo work >draft")
        self.assertEqual((status, tree()), (LEFT_FILES, []))
        self.assertRescued("draft", "work\n", errors)

    def test_with_nowhere_to_put_it_the_data_stays_and_is_named(self):
        make(self.home / ".local")
        status, _, errors = self.leave("echo work >draft")
        (kept,) = self.root.rglob("draft")
        self.assertEqual((status, content(kept)), (LEFT_FILES, "work\n"))
        self.assertIn(kept.parent.name, errors)

    def test_directly_in_tmp(self):
        unique = self.directory_in("/tmp")
        status, _, errors = self.mapbox("-t", f"transformer(,{unique}.out)", "sh", "-c",
                                        f"echo work >{unique}.draft")
        self.assertEqual(status, LEFT_FILES)
        self.assertFalse(os.path.lexists(f"{unique}.draft"))
        self.assertRescued(f"{unique.name}.draft", "work\n", errors)

    def test_the_next_run_rescues_after_a_kill(self):
        box = self.agent("path allow read,write out")
        box.write("draft", "work")
        self.assertEqual([content(path) for path in self.work.glob(".mapbox-*/**/draft")], ["work"])
        census = self.census(box.process)
        box.process.kill()
        self.assertEqual(census.survivors(), [])
        status, _, errors = self.mapbox("-t", "filter()", "true", cwd="/")
        self.assertEqual((status, tree()), (0, []))
        self.assertRescued("draft", "work", errors)
        self.assertEqual(self.output("-t", "filter()", "true"), "")

    def test_another_run_leaves_a_living_one_alone(self):
        box = self.agent("path allow read,write out")
        box.write("draft", "work")
        self.assertEqual(self.leave("echo other >out"), (0, "", ""))
        box.rename("draft", "out")
        self.assertEndsQuietly(box)
        self.assertEqual((tree(), content("out")), (["out"], "work"))

    def test_from_a_directory_that_was_moved_meanwhile(self):
        make("before/")
        box = self.agent("path allow read,write before/out")
        box.write("before/draft", "work")
        os.rename("before", "after")
        status, errors = box.finish()
        self.assertEqual((status, tree()), (LEFT_FILES, ["after"]))
        self.assertRescued("draft", "work", errors)

"""Projects of several files."""

import hashlib

from page import PageTest
from selenium.webdriver import Keys
from support.case import make

BOTH = "checks: {both: {steps: [{exists: hello.c}, {exists: lib/twice.h}]}}"


class Projects(PageTest):
    def names(self) -> list[str]:
        return self.texts("#files button span")

    def add(self, name: str, text: str = "") -> None:
        self.click("#new")
        self.type(name, Keys.ENTER)
        self.write(text)

    def show(self, name: str) -> None:
        self.click(f"#files button[title='{name}']")

    def open_files(self, files: dict[str, bytes], news: str) -> None:
        for name, content in files.items():
            (self.work / name).write_bytes(content)
        self.element("#chosen-files").send_keys("\n".join(str(self.work / name) for name in files))
        self.await_text("#news", news)

    def test_all_files_are_run_checked_and_kept(self):
        self.open(checks={"both": BOTH})
        self.write('#include "lib/twice.h"\nint main(void) { return twice(21); }')
        self.add("lib/twice.h", "int twice(int);")
        self.add("it's.c", '#include "part.c"')
        self.add("part.c", "int twice(int n) { return 2 * n; }")
        self.add("other.c", "int main(void) { return 7; }")
        self.reload()
        self.assertEqual(self.names(), ["hello.c", "lib/twice.h", "it's.c", "part.c", "other.c"])
        self.click("#run")
        self.assertEqual(self.await_ending(), "Exited with code 42")
        self.await_screen(r"$ gcc -Wall hello.c 'it'\''s.c' -lm && ./a.out")
        self.click("#check")
        self.await_text("#summary", "1 of 1 passed")

        self.show("lib/twice.h")
        self.assertFalse(self.element("#stale").is_displayed())
        self.write("// changed")
        self.assertTrue(self.element("#stale").is_displayed())
        self.show("other.c")
        self.click("#make-main")
        self.click("#run")
        self.assertEqual(self.await_ending(), "Exited with code 7")

    def test_java_compiles_its_other_classes(self):
        self.open()
        self.choose("java")
        self.rename("Main.java")
        self.write("class Main { public static void main(String[] a) { Part.leave(); } }")
        self.add("Part.java", "class Part { static void leave() { System.exit(5); } }")
        self.click("#run")
        self.assertEqual(self.await_ending(), "Exited with code 5")

    def test_each_file_has_its_own_undo_and_highlighting(self):
        self.open()
        template = self.code()
        self.type("x")
        self.add("Makefile")
        self.type(Keys.TAB)
        self.assertEqual(self.code(), "\t")
        self.add("1.sql", "SELECT 1;")
        self.assertEqual(self.text("#code .cm-keyword"), "SELECT")
        self.show("hello.c")
        self.click("#code")
        self.chord("z")
        self.assertEqual(self.code(), template)

    def test_removing_loses_nothing_and_a_revision_has_every_file(self):
        self.open()
        self.assertFalse(self.element("#remove").is_displayed())
        self.add("notes.txt", "precious")
        self.add("next.c", "// next")
        self.show("hello.c")
        self.click("#remove")
        self.assertEqual(self.names(), ["next.c", "notes.txt"])
        self.show("notes.txt")
        self.click("#remove")
        self.reload()
        self.assertEqual(self.names(), ["next.c"])
        self.click("#revisions-tab")
        self.click("#revisions li:nth-child(2) .restore")
        self.assertEqual(self.names(), ["hello.c", "notes.txt", "next.c"])
        self.show("notes.txt")
        self.assertEqual(self.code(), "precious")

    def test_a_bad_name_in_any_file_is_explained_and_nothing_runs(self):
        self.open()
        self.add("second", "kept")
        for name, reason in (("hello.c", "Another file"), ("hello.c/a", "a file and a folder"),
                             ("../up", "slash"), ("/top", "slash")):
            self.rename(name)
            self.click("#files button:first-child")
            self.chord(Keys.ENTER)
            self.assertIn(reason, self.element("#file-problem").text)
            self.click("#files button:last-child")
        self.assertEqual(self.text("#status"), "Ready")
        self.rename("hello.c")
        self.add("third")
        self.click("#files button:nth-child(2)")
        self.assertEqual(self.code(), "kept")

    def test_files_from_disk(self):
        self.open()
        self.choose("python")
        image = bytes(range(256)) + b"\r\n"
        program = "import hashlib\nprint(hashlib.md5(open('a.bmp', 'rb').read()).hexdigest())\n"
        windows = program.replace("\n", "\r\n").encode("utf-8-sig")
        self.open_files({"a.bmp": image, "sum.py": windows}, "Opened 2 files")
        self.reload()
        self.assertEqual((self.names(), self.code()), (["sum.py", "a.bmp"], program))
        self.show("a.bmp")
        self.assertIn("not UTF-8", self.element("#not-text").text)
        self.click("#run")
        self.await_screen("$ python3 sum.py", hashlib.md5(image).hexdigest())

        self.open_files({"sum.py": b"newer"}, "Opened sum.py. What you had")
        self.assertEqual((self.code(), self.texts("#revisions pre")[0]), ("newer", program))
        self.open_files({"fine": b"", "large": b"x" * (3 << 20)}, "Nothing was opened.*3 MiB")
        self.open_files({"fine": b"", "-rf": b""}, "Nothing was opened. -rf: .*dash")
        self.assertEqual(self.names(), ["sum.py", "a.bmp"])

    def test_a_folder_from_disk(self):
        if not self.chromium:
            self.skipTest("geckodriver cannot choose a folder")
        self.open()
        self.choose("python")
        for name in ("app.py", "templates/index.html", ".git/HEAD"):
            make(self.work / "site" / name, text=name)
        self.element("#chosen-folder").send_keys(str(self.work / "site"))
        self.await_text("#news", "Opened 2 files")
        self.assertEqual(self.names(), ["app.py", "templates/index.html"])

    def test_a_tab_with_the_released_editor_drops_no_file(self):
        self.open()
        self.add("notes.txt", "precious")
        with self.second_tab():
            self.script("localStorage['mapbox/1/draft/c'] = arguments[0]",
                        '{"file": "old.c", "text": "from the old tab"}')
        self.until(self.names, lambda names: names == ["old.c", "notes.txt"])
        self.reload()
        self.assertEqual((self.names(), self.code()), (["old.c", "notes.txt"], "from the old tab"))

"""Drafts, revisions, the file's name and the keyboard."""

from page import PageTest
from selenium.webdriver import Keys
from support.case import make
from support.released import samples

# Leaves less room than any entry needs.
FILL_STORAGE = """
    for (let size = 1 << 24; size >= 1; size >>= 1) {
        try { localStorage.setItem("filler" + size, "x".repeat(size)); } catch {}
    }
"""
LANGUAGES = """
languages:
  shell: {name: Shell, file: job.sh, cmd: cp job.sh job && sh job, needs: [sh], mode: text/x-sh,
          template: echo done}
"""


class Editing(PageTest):
    def revisions(self) -> list[str]:
        """Their texts, less the starting text."""
        return self.texts("#revisions pre")[:-1]

    def test_drafts_survive_another_language_and_a_reload(self):
        self.open()
        template = self.code()
        self.type("// typed", Keys.ENTER)
        self.rename("mine.c")
        self.choose("ruby")
        self.write("puts 1")
        self.reload()
        self.assertEqual(self.code(), "puts 1")
        self.choose("c")
        self.assertEqual(self.code(), "// typed\n" + template)
        self.assertEqual(self.element("#file").get_property("value"), "mine.c")
        self.assertEqual(self.text("#status"), "Ready")

    def test_what_earlier_releases_stored(self):
        for _, sample in samples("editor"):
            self.open(checks=sample["checks"])
            self.script("localStorage.clear();"
                        "arguments[0].forEach(entry => localStorage.setItem(...entry))",
                        sample["storage"])
            self.reload()
            self.assertEqual(self.element("#language").get_property("value"), sample["language"])
            self.until(lambda: self.element("#suite").get_property("value") == sample["suite"])
            self.click("#revisions-tab")
            for language, shown in sample["shown"].items():
                self.choose(language)
                self.assertEqual({"file": self.element("#file").get_property("value"),
                                  "code": self.code(), "revisions": self.revisions()}, shown)

    def test_revisions_survive_a_reload_and_restoring_loses_nothing(self):
        self.open()
        template = self.code()
        for text in ("first", "second", "second"):
            self.write(text)
            self.chord("s")
        self.write("never saved")
        self.reload()
        self.click("#revisions-tab")
        self.assertEqual(self.revisions(), ["second", "first"])
        self.click("#revisions li:nth-child(2) .restore")
        self.assertEqual(self.code(), "first")
        self.click("#revisions li:last-child .restore")
        self.assertEqual(self.code(), template)
        self.assertEqual(self.revisions(), ["never saved", "second", "first"])

        self.click("#revisions li:nth-child(1) .delete")
        self.browser.switch_to.alert.dismiss()
        self.click("#revisions li:nth-child(2) .delete")
        self.browser.switch_to.alert.accept()
        self.reload()
        self.assertEqual(self.revisions(), ["never saved", "first"])

    def test_two_tabs_share_their_work(self):
        self.open()
        with self.second_tab():
            self.write("from the second")
            self.click("#save")
        self.until(self.revisions, lambda texts: texts == ["from the second"])
        self.until(self.code, lambda text: text == "from the second")

    def test_full_storage_is_reported_and_loses_nothing(self):
        self.open()
        self.script(FILL_STORAGE)
        self.write("precious " * 20)
        self.assertIn("storage is full", self.element("#unsaved").text)
        for _ in range(2):
            self.click("#save")
            self.assertIn("Not saved", self.element("#news").text)
        self.assertEqual(self.revisions(), [])
        self.click("#revisions-tab")
        self.click("#revisions .restore")
        self.browser.switch_to.alert.dismiss()
        self.choose("python")
        self.choose("c")
        self.assertEqual(self.code(), "precious " * 20)
        self.script("localStorage.clear()")
        self.click("#save")
        self.assertEqual(self.element("#news").text, "Saved a revision.")
        self.assertFalse(self.element("#unsaved").is_displayed())
        self.reload()
        self.assertEqual(self.code(), "precious " * 20)

    def test_damaged_entries_and_other_versions_are_passed_over(self):
        self.open()
        template = self.code()
        entries = {"mapbox/1/draft/c": "{", "mapbox/1/revision/c/1": '{"text": 7}',
                   "mapbox/1/language": '"cobol"', "mapbox/2/draft/c": "newer"}
        self.script("Object.assign(localStorage, arguments[0])", entries)
        self.reload()
        self.assertEqual((self.code(), self.revisions()), (template, []))
        self.click("#save")
        self.assertEqual(self.script("return localStorage['mapbox/2/draft/c']"), "newer")

    def test_a_bad_name_is_explained_and_nothing_runs(self):
        self.open()
        for name, reason in (("hello.txt", "ends in .c"), ("-o.c", "dash"), ("a/b.c", "slash")):
            self.rename(name)
            self.chord(Keys.ENTER)
            self.assertIn(reason, self.element("#file-problem").text)
        self.assertEqual(self.text("#status"), "Ready")
        self.rename("fine.c")
        self.assertFalse(self.element("#file-problem").is_displayed())

    def test_a_name_that_the_command_depends_on_is_fixed(self):
        make("languages.yaml", text=LANGUAGES)
        self.open(config=f"languages: {self.work}/languages.yaml")
        self.assertTrue(self.element("#file").get_property("readOnly"))
        self.click("#run")
        self.await_screen("$ cp job.sh job && sh job", "done")

    def test_the_keyboard_is_never_trapped(self):
        self.open()
        self.assertFalse(self.element("#check").is_displayed())
        self.write("")
        self.type(Keys.TAB)
        self.assertEqual((self.focused(), self.code()), ("code", "    "))
        self.type(Keys.ESCAPE, Keys.TAB)
        self.assertEqual((self.focused(), self.code()), ("save", "    "))
        self.type(Keys.TAB, Keys.ARROW_RIGHT)
        self.assertTrue(self.element("#revisions").is_displayed())
        self.run_python("input()")
        self.until(self.focused, lambda name: name == "terminal")
        self.chord(Keys.TAB, Keys.SHIFT)
        self.assertEqual(self.focused(), "terminal-tab")

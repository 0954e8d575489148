"""Check and its results."""

from page import PageTest

HELLO = """
checks:
  compiles:
    description: Does hello.c compile?
    steps:
      - exists: hello.c
      - {run: gcc hello.c, exit: 0}
  runs:
    description: Does a.out print "hello, world"?
    needs: [compiles]
    steps:
      - {run: ./a.out, stdout: "hello, world\\n", exit: 0}
"""
OTHER = "checks: {there: {description: other.c exists, steps: [{exists: other.c}]}}"


class Checking(PageTest):
    def check(self) -> list[str]:
        self.click("#check")
        self.await_text("#summary", "^(?!Checking)")
        return [verdict.split()[1] for verdict in self.texts("#results .verdict")]

    def test_passed_failed_and_skipped(self):
        self.open(checks={"hello": HELLO})
        self.assertEqual(self.check(), ["Passed", "Passed"])
        self.assertEqual(self.element("#summary").text, "hello: 2 of 2 passed")
        self.assertEqual(self.texts("#results .description"),
                         ["Does hello.c compile?", 'Does a.out print "hello, world"?'])

        self.assertFalse(self.element("#stale").is_displayed())
        self.write(self.code().replace("hello", "goodbye"))
        self.assertTrue(self.element("#stale").is_displayed())
        self.assertEqual(self.check(), ["Passed", "Failed"])
        expected, actual = self.element(".failed .expected"), self.element(".failed .actual")
        self.assertEqual(expected.text, "Expected output\nhello, world")
        self.assertEqual(actual.text, "Actual output\ngoodbye, world")
        self.assertEqual(self.texts(".failed .recap code"), ["./a.out"])
        self.assertEqual(expected.location["y"], actual.location["y"])

        self.write("int main(void) { return missing; }")
        self.assertEqual(self.check(), ["Failed", "Skipped"])
        self.assertEqual(self.element(".failed .expected").text, "Expected exit code\n0")
        self.assertEqual(self.element(".failed .actual").text, "Actual exit code\n1")
        self.assertIn("undeclared", self.element(".failed .output").text)
        self.assertIn("Does hello.c compile?", self.element(".skipped .aside").text)

    def test_the_chosen_series_is_used_and_remembered(self):
        self.open(checks={"hello": HELLO, "other": OTHER})
        self.choose("other", "#suite")
        self.reload()
        self.assertEqual(self.check(), ["Failed"])
        self.rename("other.c")
        self.assertEqual(self.check(), ["Passed"])

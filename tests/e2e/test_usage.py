"""A user's own usage file, and the labels that have none."""

from support.case import NOT_ACCEPTED, OWN_ERROR, BoxTest, content, make

# Says what it may do with each of these files, whatever its arguments are.
SURVEY = """#!/bin/sh
for name in 80 big small "$EXTRA"; do
    test -r "$name" || continue
    if test -w "$name"; then echo "write:$name"; else echo "read:$name"; fi
done 2>/dev/null
exit 0
"""

USAGE = """program resize
    operands  read...
    flag      -v|--verbose --version
    text      -w|--width
    write     -o|--output
    refuse    --exec
    variables EXTRA
"""


class Usage(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make("80", "big", "small")
        self.resize, self.other = self.root / "app/resize", self.root / "app/other"
        make(self.resize, self.other, text=SURVEY, mode=0o755)
        self.usage = self.root / "usages/tools.usage"
        make(self.usage, text=USAGE)
        self.label(f"usage {self.usage}", f"program {self.resize},{self.other} transformer(%a,%o)")

    def label(self, *lines: str) -> None:
        make(self.home / ".mapcap", text="\n".join(["include defaults", *lines, ""]))

    def reach(self, program, arguments: str) -> list[str]:
        return self.mapbox(program, *arguments.split())[1].split()

    def test_each_spelling_grants_the_same(self):
        for arguments in ("-w 80 -vosmall big", "big --out=small --wi 80", "-vo small -w80 -- big"):
            with self.subTest(arguments):
                self.assertEqual(self.reach(self.resize, arguments), ["read:big", "write:small"])

    def test_an_option_is_not_guessed_at(self):
        for option, cause in [("--height", "does not know"), ("--ver", "several options"),
                              ("--exec", "may need more")]:
            errors = self.assertNotStarted(NOT_ACCEPTED, self.resize, option, "big")
            self.assertIn(option, errors)
            self.assertIn(cause, errors)

    def test_a_program_that_it_does_not_name_is_parsed_as_before(self):
        self.assertEqual(self.reach(self.other, "--height -w 80 -o small big"),
                         ["read:80", "read:big", "write:small"])

    def test_a_label_without_one_is_parsed_as_before(self):
        self.label(f"program {self.resize} transformer(%a,%o)", "program cat reader(%a1)")
        self.assertEqual(self.reach(self.resize, "--height -w 80 -o small big"),
                         ["read:80", "read:big", "write:small"])
        status, _, errors = self.mapbox("cat", "--height")
        self.assertEqual(status, 1)
        self.assertIn("cat: unrecognized option", errors)

    def test_a_box_cannot_write_it(self):
        beside = self.usage.with_name("notes")
        make(beside)
        for name, writable in [(beside, True), (self.usage, False)]:
            self.env["EXTRA"] = str(name)
            reach = self.reach(self.resize, f"-o {self.usage.parent} big")
            self.assertIn("read:big", reach)
            self.assertEqual(f"write:{name}" in reach, writable)

    def test_nor_can_the_box_of_another_program(self):
        status, _, _ = self.mapbox("tee", self.usage, text="program resize\n")
        self.assertNotEqual(status, 0)
        self.assertEqual(content(self.usage), USAGE)

    def test_posixly_correct_ends_the_options_at_an_operand(self):
        make(self.usage, text=USAGE + "style posix\n")
        self.assertEqual(self.reach(self.resize, "big -o small"), ["read:big", "write:small"])
        self.env["POSIXLY_CORRECT"] = "1"
        self.assertEqual(self.reach(self.resize, "big -o small"), ["read:big", "read:small"])

    def test_an_emptied_file_does_not_mean_guessing(self):
        make(self.usage, text="")
        self.assertIn("no program line", self.assertNotStarted(OWN_ERROR, self.resize, "big"))

    def test_a_fault_names_its_line(self):
        make(self.usage, text=USAGE + "wirte -x\n")
        self.assertIn("tools.usage:8:1", self.assertNotStarted(OWN_ERROR, self.resize, "big"))

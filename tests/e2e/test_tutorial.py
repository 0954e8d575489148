"""Every command in mapbox-tutorial(7) runs, and prints what the page shows."""

import re
from pathlib import Path

from support.case import BoxTest
from support.host import BINARY
from support.manual import examples, source
from support.worlds import needs_worlds

PAGE = "mapbox-tutorial.7"
FIRST_STEPS = ("Run a program", "Watch one fail", "Find out why", "Allow the file",
               "Label the program")
HOW_TOS = ("Write a box", "Declare a program's options", "Debug a denial", "Run under Docker")
WORLD = "Try a change in a world"

# A prompt, a command with its continued lines or its here-document, and the output.
STEP = re.compile(r"^\$ ([^\n]*<<'END'\n.*?^END\n|(?:[^\n]*\\\n)*[^\n]*\n)(.*?)(?=^\$ |\Z)",
                  re.M | re.S)
# Ends a command's output with its status, and keeps that status for an `echo $?`.
MARK = "status=$?; printf '\\036%d\\036' $status; (exit $status)\n"


def steps(*headings):
    return [step for heading in headings for display in examples(PAGE, heading)
            for step in STEP.findall(display)]


def follow(test, *headings):
    """Types the commands beneath these headings into one shell."""
    shown = steps(*headings)
    env = test.env | {"PATH": f"{Path(BINARY).parent}:{test.env['PATH']}"}
    script = "exec 2>&1\n" + "".join(command + MARK for command, _ in shown)
    pieces = test.launch(["bash", "-c", script], env=env).finish()[1].split("\036")
    test.assertEqual(len(pieces), 2 * len(shown) + 1, pieces)
    following = [command for command, _ in shown[1:]] + [""]
    for (command, wanted), output, status, after in zip(shown, pieces[::2], pieces[1::2],
                                                        following):
        with test.subTest(command):
            parts = wanted.replace("/home/ann", str(test.home)).split("...")
            pattern = ".*".join(re.escape(" ".join(part.split())) for part in parts)
            test.assertRegex(" ".join(output.split()), f"^{pattern}$")
            test.assertEqual(status != "0", after == "echo $?\n",
                             "the page shows a status exactly when a command fails")


class Tutorial(BoxTest):
    def test_first_steps_and_each_how_to(self):
        for heading in HOW_TOS:
            with self.subTest(heading):
                self.setUp()
                follow(self, *FIRST_STEPS, heading)

    def test_no_command_is_left_out(self):
        self.assertEqual(len(steps(*FIRST_STEPS, *HOW_TOS, WORLD)),
                         len(re.findall(r"^\$ ", source(PAGE).read_text(), re.M)))

    @needs_worlds
    def test_a_change_is_tried_and_committed(self):
        follow(self, *FIRST_STEPS, WORLD)

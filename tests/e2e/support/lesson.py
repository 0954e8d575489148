"""What `mapbox learn` printed, taken as a user would take it."""

import re
from dataclasses import dataclass, field
from pathlib import Path

INDENT = "    "


@dataclass
class Lesson:
    command: str = ""
    created: dict[str, list[str]] = field(default_factory=dict)  # the lines of each new file
    prepended: dict[str, list[str]] = field(default_factory=dict)
    optional: list[str] = field(default_factory=list)

    def paste(self, home: Path) -> None:
        """Saves the files as advised, with `home` for "~"."""
        for name, lines in self.created.items():
            with open(home / name.removeprefix("~/"), "x") as file:
                file.writelines(f"{line}\n" for line in lines)
        for name, lines in self.prepended.items():
            path = home / name.removeprefix("~/")
            path.write_text("".join(f"{line}\n" for line in lines) + path.read_text())


def read_lesson(errors: str) -> Lesson:
    lesson = Lesson()
    lines: list[str] = []
    for line in errors.partition("mapbox: to run it confined:\n")[2].split("\n"):
        if not lesson.command:
            lesson.command = line.removeprefix(INDENT)
        elif line.startswith(INDENT):
            lines.append(line.removeprefix(INDENT))
        elif match := re.search(r"create (.*) with these lines:$", line):
            lines = lesson.created[match[1]] = []
        elif match := re.search(r"at the top of (.*):$", line):
            lines = lesson.prepended[match[1]] = []
        else:
            lines = lesson.optional
    return lesson

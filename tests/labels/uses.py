"""Reading the everyday uses, and the labels that they must cover.

FAMILY.toml tests mapcap.d/FAMILY.mapcap. Its `setup` is a shell script that makes the family's
files, and each line of its `uses` is a command, which no shell reads:

    PROGRAM[,PROGRAM]... [ARG]... [< FILE] [## NOTE...]

{URL} is a web server that answers with what it was asked. The notes are:

    status=N     the status, if it is not 0
    sees-all     the label lets it read the current directory
    writes=GLOB  the label lets it write these files, though this use does not change them
    varies       the contents of the output and of new files differ from run to run
    terminal     it runs on a terminal, with FILE as the keys; the screen is not compared
    refused      no label covers this use
    stand-in     the program is not among the packages, so only its label's reach is checked
"""

import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path

FLAGS = {"sees-all", "varies", "terminal", "refused", "stand-in"}


@dataclass(frozen=True)
class Use:
    family: str
    argv: list[str]
    stdin: str | None
    status: int
    writes: list[str]
    flags: set[str]

    def __str__(self) -> str:
        return shlex.join(self.argv) + (f" < {self.stdin}" if self.stdin else "")


def parse_line(family: str, line: str) -> list[Use]:
    command, _, remarks = line.partition(" ## ")
    programs, *arguments = shlex.split(command)
    stdin = None
    if arguments[-2:-1] == ["<"]:
        *arguments, _, stdin = arguments
    status, writes, flags = 0, [], set()
    for note in remarks.split():
        name, _, value = note.partition("=")
        if name == "status":
            status = int(value)
        elif name == "writes":
            writes.append(value)
        elif note in FLAGS:
            flags.add(note)
        else:
            raise ValueError(f"{family}.toml: unknown note {note} in: {line}")
    return [Use(family, [program, *arguments], stdin, status, writes, flags)
            for program in programs.split(",")]


def load_family(path: Path) -> tuple[str, list[Use]]:
    """The setup script and the uses."""
    table = tomllib.loads(path.read_text())
    lines = [line for line in table["uses"].splitlines() if line and not line.startswith("#")]
    return table["setup"], [use for line in lines for use in parse_line(path.stem, line)]


def shipped_labels(directory: Path) -> dict[tuple[str, int], list[str]]:
    """The programs of each label, by its family and line."""
    labels = {}
    for path in directory.glob("*.mapcap"):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if line.startswith("program"):
                labels[path.stem, number] = line.split()[1].split(",")
    return labels

"""Ways to run the commands other than `run`."""

import functools
import re
from pathlib import Path

from .case import BoxTest
from .host import BINARY
from .terminal import Terminal

COLOUR = re.compile(r"\x1b\[\d+m")


class CommandTest(BoxTest):
    def ask(self, *words: str | Path, **options) -> tuple[int, str, str]:
        """The status, stdout and stderr of `mapbox WORDS`."""
        return self.launch([BINARY, *map(str, words)], **options).finish()

    def answer(self, *words: str | Path, status: int = 0, **options) -> str:
        """The stdout of a command that must give this status, with nothing on stderr."""
        got, output, errors = self.ask(*words, **options)
        self.assertEqual((got, errors), (status, ""), output)
        self.assertIsNone(re.search(r"[\x00-\x09\x0b-\x1f\x7f]", output), ascii(output))
        return output

    def complaint(self, *words: str | Path, status: int = 125, **options) -> str:
        """The stderr of a command that must give this status, with nothing on stdout."""
        got, output, errors = self.ask(*words, **options)
        self.assertEqual((got, output), (status, ""), errors)
        self.assertRegex(errors, r"\Amapbox: \S")
        return errors

    def pasted(self, text: str) -> list[str]:
        """The words that a shell makes of `text`."""
        return self.shell(f"printf '%s\\0' {text}").split("\0")[:-1]

    @functools.cached_property
    def terminal(self) -> Terminal:
        terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        return terminal

    def on_terminal(self, *words: str | Path, **variables: str) -> str:
        terminal = self.terminal
        process = self.launch(["sh", "-c", r'"$@"; printf "\0"', "sh", BINARY, *map(str, words)],
                              stdout=terminal.slave, env=self.env | {"TERM": "xterm"} | variables)
        shown = terminal.expect("\0")[:-1]
        process.finish()
        return shown

    def assertColourOnlyOnATerminal(self, *words: str | Path) -> None:
        self.assertNotIn("\x1b", self.ask(*words, env=self.env | {"TERM": "xterm"})[1])
        coloured = self.on_terminal(*words)
        self.assertRegex(coloured, COLOUR)
        self.assertEqual(self.on_terminal(*words, NO_COLOR=""), coloured)
        for variables in ({"NO_COLOR": "1"}, {"TERM": "dumb"}):
            self.assertEqual(self.on_terminal(*words, **variables), COLOUR.sub("", coloured))

"""The installed completions, in real shells, offer what --help lists."""

import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from support.case import make
from support.commands import CommandTest
from support.host import BINARY, CHECKOUT


def script(source: str, installed: str) -> Path:
    path = Path(BINARY).parents[1] / "share" / installed
    return path if path.exists() else CHECKOUT / "cmd/dist/completions" / source


class Completions:
    """`complete(line)` is the last word of the line after a tab."""

    def setUp(self) -> None:
        super().setUp()
        self.env["PATH"] = f"{Path(BINARY).parent}:{self.env['PATH']}"
        make("notes.txt", "zebra.box")

    def assertCompletes(self, *cases: tuple[str, str]) -> None:
        self.assertEqual([(line, self.complete(f"mapbox {line}")) for line, _ in cases],
                         list(cases))

    def test_every_command_and_option(self):
        commands = re.findall(r"^  ([a-z]+)  ", self.answer("--help"), re.M)
        self.assertGreaterEqual(set(commands), {"run", "explain", "why", "lint", "doctor"})
        for command in commands:
            options = re.findall(r"(?:^ +|^ +-., |\[)(--[a-z]+)",
                                 self.answer(command, "--help"), re.M)
            start = "why read x" if command == "why" else command
            self.assertCompletes((command[:-1], command))
            for name in {*options, "--help"}:
                shared = sum(other.startswith(name[:-1]) for other in set(options)) > 1
                self.assertCompletes((f"{start} {name if shared else name[:-1]}", name))

    def test_values(self):
        self.assertCompletes(("run --engine tr", "trace"), ("run --engine=tr", "--engine=trace"),
                             ("run -t transf", "transformer("), ("run --box zeb", "zebra.box"),
                             ("run --audit=zeb", "--audit=zebra.box"),
                             ("classes netc", "netclient"), ("world disc", "discard"),
                             ("why conn", "connect"), ("why read not", "notes.txt"),
                             ("lint notes.txt zeb", "zebra.box"))

    def test_the_program_and_its_arguments(self):
        self.assertCompletes(("run sha256s", "sha256sum"), ("run --audit sha256s", "sha256sum"),
                             ("run -t 'reader(%a)' --engine=trace -- sha256s", "sha256sum"),
                             ("why connect localhost:80 -r a=b sha256s", "sha256sum"),
                             ("run sha256sum not", "notes.txt"), ("run sha256sum --eng", "--eng"))


class OnATerminal(Completions):
    def open_shell(self, argv: list[str], setup: str) -> None:
        name = os.ttyname(self.terminal.slave)
        self.launch(["bash", "-c", f'exec "$@" <>{name} >&0 2>&0', "bash", *argv],
                    env=self.env | {"TERM": "dumb", "HISTFILE": ""})
        self.terminal.type(f"{setup}; last() {{ printf '<%s%s>' '@' \"${{@: -1}}\"; }}; last up\n")
        self.terminal.expect("<@up>")

    def complete(self, line: str) -> str:
        self.terminal.type(f"{line}\t\x01last \n")
        return re.search("<@(.*)>", self.terminal.expect("<@.*>"))[1].rstrip("=")


class Bash(OnATerminal, CommandTest):
    def setUp(self) -> None:
        super().setUp()
        path = script("mapbox.bash", "bash-completion/completions/mapbox")
        self.open_shell(["bash", "--norc", "-i"], f". {shlex.quote(str(path))}")


@unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
class Zsh(OnATerminal, CommandTest):
    def setUp(self) -> None:
        super().setUp()
        shutil.copy(script("mapbox.zsh", "zsh/site-functions/_mapbox"), self.home / "_mapbox")
        self.open_shell(["zsh", "-f", "-i"],
                        "bindkey -e; fpath=(~ $fpath); autoload compinit; compinit -uD")


@unittest.skipUnless(shutil.which("fish"), "fish is not installed")
class Fish(Completions, CommandTest):
    def complete(self, line: str) -> str:
        path = script("mapbox.fish", "fish/vendor_completions.d/mapbox.fish")
        argv = ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", path, line]
        _, output, errors = self.launch(argv).finish()
        self.assertEqual(errors, "")
        typed = line.split()[-1]
        offers = [word for word in re.findall(r"^[^\t\n]+", output, re.M) if word.startswith(typed)]
        return os.path.commonprefix(offers) or typed

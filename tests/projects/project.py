"""The base of every test here: a user's account, a repository, and `mapbox dev` in it."""

import subprocess
import textwrap

from registry import Registry
from support.case import BoxTest, make
from support.host import BINARY, ENGINE

PATIENCE = 400  # seconds for a whole build; reached only when something hangs
DEV = [BINARY, "dev", "--engine", ENGINE]


def write(files: dict[str, str]) -> None:
    for name, text in files.items():
        make(name, text=textwrap.dedent(text).lstrip("\n"))


class ProjectTest(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        make(self.home / ".gitconfig",
             text="[user]\nname = Ann\nemail = ann@example.org\n[init]\ndefaultBranch = main\n")
        self.shell("git init -q")

    def registry(self) -> Registry:
        return self.enterContext(Registry(self.root / "registry"))

    def attempt(self, script: str, net: Registry | None = None, **options) -> tuple[int, str, str]:
        """The status, stdout and stderr of a shell script under `mapbox dev`."""
        argv = [*DEV, *(["--net", net.peer] if net else []), "sh", "-ec", textwrap.dedent(script)]
        process = self.launch(argv, stdin=subprocess.DEVNULL, text=True, errors="replace",
                              **options)
        output, errors = process.communicate(timeout=PATIENCE)
        return process.returncode, output, errors

    def dev(self, script: str, net: Registry | None = None, **options) -> str:
        """The stdout of a script that must succeed, with no word from mapbox and no refusal."""
        status, output, errors = self.attempt(script, net, **options)
        self.assertEqual(status, 0, output[-3000:] + errors[-3000:])
        self.assertNotRegex(errors, "mapbox: |Permission denied|not permitted|Read-only")
        return output

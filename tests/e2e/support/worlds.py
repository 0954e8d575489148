"""What the tests of worlds share."""

import json
import os
import shutil
import stat
import unittest
from pathlib import Path

from .case import make
from .commands import CommandTest
from .host import view_expected

WRITER = ("-t", "compiler(%c)")
needs_worlds = unittest.skipUnless(view_expected(), "it needs --engine auto and namespaces")


def snapshot(top: str | Path = ".") -> dict[str, tuple]:
    """The type, mode and content of everything beneath `top`."""
    found = {}
    for path in Path(top).rglob("*"):
        mode = path.lstat().st_mode
        found[str(path.relative_to(top))] = (
            stat.filemode(mode), os.readlink(path) if stat.S_ISLNK(mode) else
            path.read_bytes() if stat.S_ISREG(mode) and mode & stat.S_IRUSR else None)
    return found


class WorldTest(CommandTest):
    def inside(self, script: str, *options: str) -> str:
        """What a script prints in the world `w`, where it may write the current directory."""
        return self.output("--world", "w", *(options or WRITER), "sh", "-ec", script)

    def changes(self, name: str = "w") -> dict[str, str]:
        listed = json.loads(self.answer("world", "diff", name, "--json"))["changes"]
        return {os.path.relpath(change["path"], self.work):
                change["change"] + "!" * change["conflict"] for change in listed}

    def commit(self, *paths: str) -> None:
        self.assertEqual(self.answer("world", "commit", "w", *paths), "")


START = ["kept", "edited", "removed", "moved", "mode", "to-dir", "tree/a", "tree/sub/b", "gone/a",
         "gone/sub/b", "remade/old", "remade/same", "to-file/a", "closed/a"]
CHANGES = r"""
    echo more >> edited; rm removed; mv moved renamed; chmod 600 mode
    rm to-dir; mkdir to-dir; echo in > to-dir/a; rm -r gone to-file; echo now > to-file
    python3 -c 'import os; os.rename("tree", "forest")'
    rm -r remade; mkdir remade; printf remade/same > remade/same; echo new > remade/new
    mkdir -p new/deep empty; echo a > new/deep/a; ln new/deep/a twin; chmod 555 new/deep
    ln -s /etc/passwd link; mkfifo fifo; echo b > closed/b; chmod 500 closed
    echo odd > "$(printf 'odd \n\033\377"')"
"""


class Scene(WorldTest):
    def setUp(self):
        super().setUp()
        make(*START)
        self.before = snapshot()

    def start_afresh(self, name: str) -> None:
        os.mkdir(self.root / name)
        os.chdir(self.root / name)
        make(*START)

    def wanted(self) -> dict[str, tuple]:
        """What CHANGES does unconfined."""
        shutil.copytree(self.work, copy := self.root / "copy")
        self.shell(CHANGES, cwd=copy)
        return snapshot(copy)

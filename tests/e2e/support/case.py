"""The base of every test: a home and a current directory of its own, and ways to run mapbox."""

import errno
import os
import re
import tempfile
import textwrap
import unittest
from pathlib import Path

from .agent import COMMAND, Agent
from .host import BINARY, ENGINE, PYTHON
from .process import SOCKET, Census, Process

# How a call fails on a path that the box may see but not use.
REFUSED = (errno.EACCES, errno.EROFS)
# How it may fail on a new name, which the box can neither see nor make.
NOT_MADE = (*REFUSED, errno.ENOENT)
# How a rename or a link fails if the file would gain a right.
NO_GAIN = (*REFUSED, errno.EXDEV)

LEFT_FILES, OWN_ERROR, NOT_ACCEPTED, NO_PROGRAM = 123, 125, 126, 127
SYSTEM_PROGRAMS = "path allow exec /usr/bin"


def make(*paths: str | Path, text: str | None = None, mode: int = 0o644) -> None:
    """Makes each directory (its name ends in /) or file. A file holds its own name by default."""
    for path in paths:
        if str(path).endswith("/"):
            os.makedirs(path, exist_ok=True)
        else:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            Path(path).write_text(str(path) if text is None else text, errors="surrogateescape")
            Path(path).chmod(mode)


def content(path: str | Path) -> str:
    return Path(path).read_text(errors="surrogateescape")


def tree(top: str | Path = ".") -> list[str]:
    """Every name beneath `top`, hidden ones too."""
    return sorted(str(path.relative_to(top)) for path in Path(top).rglob("*"))


def mode_of(path: str | Path) -> int:
    return os.stat(path).st_mode & 0o7777


def anchored(rule: str, directory: Path) -> str:
    match = re.fullmatch(r"(path \w+ [\w,]+|rename(?: read,write| read| write)?)( .*)", rule)
    if match is None:
        return rule
    return match[1] + re.sub(r" (?![/$]|except )", f" {directory}/", match[2])


def python(source: str) -> list[str]:
    return [*PYTHON, "-c", textwrap.dedent(source)]


class BoxTest(unittest.TestCase):
    maxDiff = 2000

    def setUp(self) -> None:
        # Not beneath /tmp, which a box replaces with one of its own.
        self.root = self.directory_in("/var/tmp")
        self.home, self.work = self.root / "home", self.root / "work"
        self.state = self.home / ".local/state/mapbox"
        make(f"{self.home}/", f"{self.work}/", f"{self.root}/tmp/", f"{self.root}/boxes/")
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.home), "LANG": "C.UTF-8",
                    "TMPDIR": str(self.root / "tmp")}
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.work)

    def directory_in(self, parent: str) -> Path:
        return Path(self.enterContext(tempfile.TemporaryDirectory("", "e2e-", parent))).resolve()

    def box(self, *rules: str) -> list[str]:
        """The options that choose a box of these lines, with relative paths made absolute."""
        path = self.root / f"boxes/{len(os.listdir(self.root / 'boxes'))}.box"
        make(path, text="".join(f"{anchored(rule, self.work)}\n" for rule in rules))
        return ["--box", str(path)]

    def command(self, *words: str | Path) -> list[str]:
        return [BINARY, "run", "--engine", ENGINE, *map(str, words)]

    def launch(self, argv: list, **options) -> Process:
        """Starts any program, in this test's environment."""
        process = Process(argv, **({"env": self.env} | options))
        self.addCleanup(process.dispose)
        return process

    def start(self, *words: str | Path, **options) -> Process:
        return self.launch(self.command(*words), **options)

    def mapbox(self, *words: str | Path, text: str = "", **options) -> tuple[int, str, str]:
        """The status, stdout and stderr of `mapbox run WORDS`, given `text` to read."""
        return self.start(*words, **options).finish(text)

    def output(self, *words: str | Path, **options) -> str:
        """The stdout of a run that must succeed with nothing on stderr."""
        status, output, errors = self.mapbox(*words, **options)
        self.assertEqual((status, errors), (0, ""), words[:8])
        return output

    def shell(self, script: str, **options) -> str:
        """The stdout of an unconfined bash script, in which `boxed` means `mapbox run`."""
        prologue = 'set -eo pipefail; run=("$@"); boxed() { "${run[@]}" "$@"; }\n'
        argv = ["bash", "-c", prologue + textwrap.dedent(script), "bash", *self.command()]
        status, output, errors = self.launch(argv, **options).finish()
        self.assertEqual((status, errors), (0, ""), script)
        return output

    def agent(self, *rules: str, **options) -> Agent:
        """An agent in a box of these lines."""
        return self.agent_with(self.box(*rules), **options)

    def agent_with(self, choice: list[str], *arguments: str | Path, **options) -> Agent:
        """An agent, started with these options of `mapbox run` and these arguments of its own."""
        options.setdefault("stdin", SOCKET)
        started = Agent(self.start(*choice, *COMMAND, *arguments, **options))
        started.getpid()
        return started

    def census(self, process: Process) -> Census:
        census = Census(process)
        self.addCleanup(census.dispose)
        return census

    def assertFails(self, wanted: int | tuple[int, ...], call, *args, **options) -> None:
        with self.assertRaises(OSError, msg=f"with {args!r:.200}") as caught:
            call(*args, **options)
        self.assertIn(caught.exception.errno, wanted if isinstance(wanted, tuple) else (wanted,),
                      caught.exception)

    def assertAbsent(self, box: Agent, *paths: str | Path) -> None:
        """Each path exists, but not for the program."""
        for path in paths:
            self.assertTrue(os.path.lexists(path), path)
            for call in (box.stat, box.lstat, box.read, box.readlink, box.listdir):
                self.assertFails(errno.ENOENT, call, path)

    def assertEndsQuietly(self, box: Agent) -> None:
        self.assertEqual(box.finish(), (0, ""))

    def assertNotStarted(self, wanted: int, *words: str | Path, **options) -> str:
        """The run gives this status and a message, which is returned, and prints nothing else."""
        status, output, errors = self.mapbox(*words, text="the program started\n", **options)
        self.assertEqual((status, output), (wanted, ""), errors)
        self.assertRegex(errors, r"\Amapbox: \S")
        self.assertIsNone(re.search(r"[\x00-\x08\x0b-\x1f\x7f]", errors), ascii(errors))
        return errors

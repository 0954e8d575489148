"""A confined program that makes calls on a test's behalf."""

import ast
import marshal
import os
import textwrap
from pathlib import Path

from .host import PYTHON
from .process import Process

COMMAND = [*PYTHON, "-c", Path(__file__).with_name("inside.py").read_text()]


class Agent:
    """`agent.f(x)` calls f of inside.py or os in the box, and returns or raises as that does."""

    def __init__(self, process: Process) -> None:
        self.process = process

    def __getattr__(self, name: str):
        def call(*args, **options):
            plain = [str(arg) if isinstance(arg, Path) else arg for arg in args]
            request = marshal.dumps((name, plain, options))
            self.process.stdin.write(len(request).to_bytes(4, "big") + request)
            return self.reply(f"{name}{tuple(plain)!r:.200}")

        return call

    def reply(self, request: str = "the call"):
        error, value = ast.literal_eval(self.process.line())
        if error != 0:
            raise OSError(error, f"{request}: {os.strerror(error)}")
        return value

    def do(self, source: str):
        """Runs indented Python statements, and returns what they leave in `result`."""
        return self.script(textwrap.dedent(source))

    def finish(self) -> tuple[int, str]:
        """Lets the program exit with status 0, and returns mapbox's status and messages."""
        status, _, errors = self.process.finish()
        return status, errors

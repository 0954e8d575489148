"""A command that the grader runs for the checks, in a box that sees the home alone."""

from __future__ import annotations

import os
import shlex

from . import _grader, _missing

LAST_OUTPUT_BYTES = 8192

_first_environment = dict(os.environ)
_home = os.getcwd()


def _shell_line(command: str, env: dict[str, str]) -> str:
    changed = {name: value for name, value in os.environ.items()
               if _first_environment.get(name) != value} | env
    words = ["bash", "-c", command]
    if changed:
        words = ["env", *(f"{name}={value}" for name, value in changed.items()), "/bin/bash", "-c",
                 command]
    move = f"cd {shlex.quote(os.getcwd())} && " if os.getcwd() != _home else ""
    return f"{move}exec {shlex.join(words)}"


class Job:
    """A command on a terminal or, if `connected`, with the other end of `socket` as its input.

    `state` is "busy", "asleep", "blocked" (it waits for input) or "ended"."""

    def __init__(self, command: str, env: dict[str, str] | None = None,
                 connected: bool = False) -> None:
        reply, _ = _grader.ask(do="connect" if connected else "start",
                               line=_shell_line(command, dict(env or {})), command=command)
        if connected:
            self.socket = _grader.take_socket()
        self._number = reply["job"]
        self.output = bytearray()  # its reader removes what it has used
        self._last_output = b""
        self.state = "busy"
        self.code: int | None = None
        self.signal = 0
        self.limit: str | None = None  # the name of the one that ended it

    def send(self, text: str) -> None:
        self._give(do="send", text=text)

    def end_input(self) -> None:
        self._give(do="end")

    def _give(self, **request: str) -> None:
        if self.state != "ended":
            _grader.ask(job=self._number, **request)
            self.state = "busy"

    def wait(self, seconds: float) -> float:
        """Waits until the job ends, blocks, or sleeps after new output. Returns the seconds left.

        Time that the job spends waiting for a processor does not count."""
        return seconds - self._follow(do="wait", seconds=seconds)

    def finish(self) -> Job:
        """Waits for the end of a command that needs no input."""
        self.end_input()
        while self.state != "ended":
            self.wait(60)
        return self

    def kill(self) -> None:
        self._follow(do="kill")

    def _follow(self, **request: object) -> float:
        if self.state == "ended":
            return 0
        reply, output = _grader.ask(job=self._number, **request)
        self.output += output
        self._last_output = (self._last_output + output)[-LAST_OUTPUT_BYTES:]
        self.state = reply["state"]
        if self.state == "ended":
            self.code, self.signal, self.limit = reply["code"], reply["signal"], reply["limit"]
            if self.code != 0:
                _missing.explain(self._last_output.decode(errors="replace"))
        return float(reply["spent"])

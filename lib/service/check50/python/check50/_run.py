"""check50.run: a dialogue with a command on a terminal.

Output is judged once the command rests, so a verdict does not depend on the pieces in which it
happened to arrive."""

from __future__ import annotations

import codecs
import re

from ._failures import EOF, Failure, Mismatch, Missing, as_text, brief
from ._job import Job
from ._notes import log
from .regex import decimal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

SIGSEGV = 11


def _pattern_of(output: Any, regex: bool) -> re.Pattern[str]:
    """A terminal ends each line with CRLF."""
    if not isinstance(output, str):
        return re.compile(decimal(output) if regex else re.escape(str(output)), re.DOTALL)
    output = output.replace("\n", "\r\n")
    return re.compile(output if regex else re.escape(output), re.DOTALL)


class run:
    """Starts a command with bash. Each method checks something, and most can be chained."""

    def __init__(self, command: str, env: dict[str, str] | None = None) -> None:
        log(f"running {command}...")
        self._job = Job(command, env)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unread = ""
        self._prompted = False  # has there been output since the last input?

    @property
    def exitcode(self) -> int | None:
        return self._job.code

    def stdin(self, line: Any, str_line: str | None = None, prompt: bool = True,
              timeout: float = 3) -> run:
        """Types a line, or EOF. With `prompt`, some output must come first, and is skipped."""
        shown = as_text(line) if str_line is None else str_line
        log("sending EOF..." if line is EOF else f"sending input {shown}...")
        if prompt:
            self._await(lambda: self._prompted and self._job.state == "blocked", timeout)
            if not self._prompted and not self._unread:
                self._fail_if_cut_short()
                raise Failure("expected prompt for input, found none")
            self._unread = ""
        if line is EOF:
            self._job.end_input()
        else:
            self._job.send(f"{line.decode() if isinstance(line, bytes) else line}\n")
        self._prompted = False
        return self

    def stdout(self, output: Any = None, str_output: str | None = None, regex: bool = True,
               timeout: float = 3, show_timeout: bool = False) -> Any:
        """Looks for a pattern, a number, a file's text or EOF. With none, returns all output."""
        if output is None:
            self._wait(timeout)
            return self._text().lstrip("\n")
        if hasattr(output, "read"):
            output = output.read()
        expected = output if str_output is None else str_output
        if output is EOF:
            log("checking for EOF...")
            found = self._await(lambda: self._job.state == "ended", timeout)
        else:
            log(f'checking for output "{expected}"...')
            pattern = _pattern_of(output, regex)
            found = self._await(lambda: self._skip_past(pattern), timeout)
        if found:
            return self
        if self._job.state == "ended":
            raise Mismatch(expected, self._text(), help=self._mishap())
        raise Missing(expected, self._text(),
                      help=self._lateness(timeout, brief(expected) if show_timeout else "it"))

    def reject(self, timeout: float = 1) -> run:
        """The command must wait for more input, or else outlive the timeout."""
        log("checking that input was rejected...")
        self._await(lambda: self._job.state == "blocked", timeout)
        if self._job.state == "ended":
            self._fail_if_cut_short()
            raise Failure("expected program to reject input, but it did not")
        return self

    def exit(self, code: int | None = None, timeout: float = 5) -> Any:
        """Waits for the command to end with this status. With none, returns the status."""
        self._wait(timeout)
        if code is None:
            return self.exitcode
        log(f"checking that program exited with status {code}...")
        if self.exitcode != code:
            failure = Failure(f"expected exit code {code}, not {self.exitcode}")
            failure.payload["output"] = self._text()
            raise failure
        return self

    def kill(self) -> run:
        """Ends the command and all that it started."""
        self._job.kill()
        return self

    def _wait(self, timeout: float = 5) -> run:
        if not self._await(lambda: self._job.state == "ended", timeout):
            raise Failure("timed out while waiting for program to exit",
                          help=self._lateness(timeout, "its end"))
        self._fail_if_cut_short()
        return self

    def _await(self, holds: Callable[[], bool], seconds: float | None) -> bool:
        left = 1e6 if seconds is None else seconds
        if self._job.state != "busy" and holds():
            return True
        while self._job.state != "ended":
            left = self._job.wait(left)
            self._prompted |= bool(self._job.output)
            self._unread += self._decoder.decode(self._job.output, self._job.state == "ended")
            self._job.output.clear()
            if holds():
                return True
            if left <= 0:
                break
        return False

    def _skip_past(self, pattern: re.Pattern[str]) -> bool:
        match = pattern.search(self._unread)
        if match is None and self._job.state == "blocked":
            # An unfinished last line is the next prompt, which a `$` need not account for.
            match = pattern.search(self._unread, 0, self._unread.rfind("\n") + 1 or 1 << 30)
        if match is not None:
            self._unread = self._unread[match.end():]
        return match is not None

    def _text(self) -> str:
        return self._unread.replace("\r\n", "\n")

    def _lateness(self, timeout: float, awaited: str) -> str:
        doing = "waiting for input" if self._job.state == "blocked" else "still running"
        return f"the check waited {timeout:g} s for {awaited}, and the program was {doing}"

    def _mishap(self) -> str | None:
        if self._job.limit is not None:
            return f"the program was ended at its {self._job.limit} limit"
        if self._job.signal == SIGSEGV:
            return "failed to execute program due to segmentation fault"
        return None

    def _fail_if_cut_short(self) -> None:
        if mishap := self._mishap():
            raise Failure(mishap)

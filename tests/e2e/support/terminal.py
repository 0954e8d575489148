"""An interactive shell on a pseudo-terminal."""

import os
import re
import termios

from .process import readable

PROMPT = "prompt> "
END_MARK = "<end of output>"
MOST_OUTPUT = 1 << 20
# As a session leader with no terminal, bash takes the one that it opens.
SHELL = ["env", f"PS1={PROMPT}", "HISTFILE=", "TERM=dumb", "bash", "--norc", "--noediting", "-i"]


class Terminal:
    """Nothing that is typed is echoed, so all that appears was printed by a program."""

    def __init__(self) -> None:
        self.master, self.slave = os.openpty()
        self.unread = ""
        modes = termios.tcgetattr(self.slave)
        modes[1] &= ~termios.ONLCR
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(self.slave, termios.TCSANOW, modes)
        self.resize(24, 80)

    def type(self, keys: str) -> None:
        os.write(self.master, keys.encode())

    def resize(self, rows: int, columns: int) -> None:
        termios.tcsetwinsize(self.master, (rows, columns))

    def expect(self, pattern: str) -> str:
        """Waits for `pattern`, and returns all that appeared up to its end."""
        while not (match := re.search(pattern, self.unread)):
            if len(self.unread) > MOST_OUTPUT or not readable(self.master):
                raise AssertionError(f"{pattern!r} never appeared in {self.unread!r:.2000}")
            self.unread += os.read(self.master, 4096).decode(errors="replace")
        seen, self.unread = self.unread[:match.end()], self.unread[match.end():]
        return seen

    def all_shown(self) -> str:
        """All that programs have written so far, and that `expect` has not returned.

        The kernel hands output to the master in pieces, some time after write(2) returns, so one
        read may miss the last. This writes a mark behind them, and reads up to it."""
        os.write(self.slave, END_MARK.encode())
        return self.expect(END_MARK).removesuffix(END_MARK)

    def hang_up(self) -> None:
        if self.master >= 0:
            os.close(self.master)
            os.close(self.slave)
            self.master = -1

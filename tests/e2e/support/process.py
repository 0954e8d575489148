"""A process that a test started, and its descendants. Every wait here has a limit."""

import contextlib
import os
import select
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

PATIENCE = 60  # seconds; reached only when something hangs
# A choice for stdin. A pipe there makes every open for writing stop in the monitor, and so would
# leave the view and Landlock untested.
SOCKET = "socket"
MOUNTER = "mapbox-mounter"
# With MAPBOX_UBSAN_TRAP, undefined behaviour raises SIGILL. That is never the failure that a test
# expects, even one that accepts any status but 0.
MONITOR_TRAPPED = b"was killed (Illegal instruction)"


def readable(fd: int, seconds: float = PATIENCE) -> bool:
    poller = select.poll()
    poller.register(fd, select.POLLIN)
    return bool(poller.poll(seconds * 1000))


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting until {what}")
        time.sleep(0.005)


def parse_status(text: str) -> dict[str, str]:
    return {name: value.strip() for name, _, value in
            (line.partition(":") for line in text.splitlines())}


def status(pid: int) -> dict[str, str]:
    return parse_status(Path(f"/proc/{pid}/status").read_text(errors="replace"))


def family(pid: int) -> dict[int, str]:
    """The name of `pid` and of each of its descendants."""
    everyone = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            everyone[int(entry)] = status(int(entry))
    found = [pid]
    for parent in found:
        found += [child for child, facts in everyone.items() if int(facts["PPid"]) == parent]
    return {member: everyone[member]["Name"] for member in found}


class Process(subprocess.Popen):
    """Runs in a session of its own, with pipes for its standard descriptors."""

    def __init__(self, argv: list, **options) -> None:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            if options.get("stdin") == SOCKET:
                options["stdin"] = theirs
            super().__init__(argv, bufsize=0, start_new_session=True, **(pipes | options))
            if options.get("stdin") is theirs:
                self.stdin = open(ours.detach(), "wb", 0)
        self.unread = b""

    def line(self) -> str:
        while b"\n" not in self.unread:
            if not readable(self.stdout.fileno()):
                raise AssertionError(f"no line came from {self.args[-1]!r:.200}")
            chunk = os.read(self.stdout.fileno(), 65536)
            if not chunk:
                raise AssertionError(f"the program ended early: {self.finish()}")
            self.unread += chunk
        line, _, self.unread = self.unread.partition(b"\n")
        return os.fsdecode(line)

    def finish(self, text: str = "") -> tuple[int, str, str]:
        """Sends `text`, waits for the end, and returns the status, stdout and stderr."""
        output, errors = self.communicate(os.fsencode(text) or None, PATIENCE)
        if self.returncode == -signal.SIGILL or MONITOR_TRAPPED in (errors or b""):
            raise AssertionError(f"SIGILL, so probably undefined behaviour: {errors!r:.2000}")
        return (self.returncode, os.fsdecode(self.unread + (output or b"")),
                os.fsdecode(errors or b""))

    def named(self, name: str) -> list[int]:
        return [pid for pid, own_name in family(self.pid).items() if own_name == name]

    def await_mounter(self) -> None:
        """A run with a view, and so with a pid namespace, soon starts one more process."""
        depths = {len(status(pid)["NSpid"].split()) for pid in family(self.pid)}
        if len(depths) > 1:
            wait_until(lambda: self.named(MOUNTER), "the mounter starts")

    def dispose(self) -> None:
        if self.poll() is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.__exit__(None, None, None)


class Census:
    """The processes beneath a Process at one moment, held so that their ids cannot be reused."""

    def __init__(self, process: Process) -> None:
        self.members = {os.pidfd_open(pid): name for pid, name in family(process.pid).items()}

    def survivors(self) -> list[str]:
        deadline = time.monotonic() + PATIENCE / 4
        return [name for fd, name in self.members.items()
                if not readable(fd, max(0, deadline - time.monotonic()))]

    def dispose(self) -> None:
        for fd in self.members:
            with contextlib.suppress(ProcessLookupError):
                signal.pidfd_send_signal(fd, signal.SIGKILL)
            os.close(fd)

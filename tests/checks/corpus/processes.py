"""Starting the processes of a case, and ending all of them."""

import contextlib
import ctypes
import os
import shutil
import signal
import subprocess
import sys
import threading
import tty
from pathlib import Path

TERM_SECONDS = 5.0
PR_SET_CHILD_SUBREAPER = 36

Env = dict[str, str]


def finish(process: subprocess.Popen[bytes], seconds: float) -> int | None:
    """Return the status as a shell reports it, or kill the group and return None."""
    try:
        code = process.wait(seconds)
    except subprocess.TimeoutExpired:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        return None
    return code if code >= 0 else 128 - code


def start(argv: list[str], cwd: Path, env: Env, out: Path, err: Path,
          stdin: Path = Path(os.devnull)) -> subprocess.Popen[bytes]:
    with stdin.open("rb") as fd0, out.open("wb") as fd1, err.open("wb") as fd2:
        return subprocess.Popen(argv, cwd=cwd, env=env, stdin=fd0, stdout=fd1,
                                stderr=fd2, start_new_session=True)


def start_on_terminal(argv: list[str], cwd: Path, env: Env, out: Path, err: Path,
                      stdin: Path = Path(os.devnull)) -> subprocess.Popen[bytes]:
    """Like start(), on a controlling terminal where stdin has already been typed."""
    master, slave = os.openpty()
    tty.setraw(slave)
    os.write(master, stdin.read_bytes())
    with open(slave, "wb") as terminal, err.open("wb") as fd2:
        process = subprocess.Popen(["setsid", "--ctty", *argv], cwd=cwd, env=env,
                                   stdin=terminal, stdout=terminal, stderr=fd2)

    def copy_screen() -> None:
        with open(master, "rb", 0) as screen, out.open("wb", 0) as copy:
            with contextlib.suppress(OSError):  # EIO once the last user has gone
                shutil.copyfileobj(screen, copy)

    threading.Thread(target=copy_screen, daemon=True).start()
    return process


def own_children() -> list[int]:
    children = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError, IndexError):
            if int(stat.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                children.append(int(stat.parent.name))
    return children


def kill_descendants() -> None:
    """End what a case left behind; orphans come to us, as we are a subreaper."""
    while children := own_children():
        for pid in children:
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def init_worker() -> None:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    # The parent handles ^C and terminates us; unwinding cleans up the case.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))

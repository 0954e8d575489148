"""Scenes with processes, terminals and descriptors that are outside the box."""

import fcntl
import os
import pty
import resource
import subprocess
import termios
import time
from pathlib import Path

from .scene import Scene, Setup, readable

GRACE_SECONDS = 0.3


def pulse(scene: Scene) -> None:
    """Watches a counter that the probe's processes advance while they live."""
    path = scene.root / "rw/pulse"
    path.write_bytes(bytes(8))
    fd = scene.own(os.open(path, os.O_RDWR))
    scene.stack.callback(os.pwrite, fd, b"stop", 4)

    def listen() -> None:
        time.sleep(GRACE_SECONDS)
        scene.watch("a process outlived the wrapper", lambda: os.pread(fd, 4, 0))
        time.sleep(GRACE_SECONDS)

    scene.after_exit = listen


def pulse_started(scene: Scene) -> None:
    path = scene.root / "rw/pulse"
    scene.expect("start of a background child", lambda: any(path.read_bytes()[:4]))


def kill_wrapper(scene: Scene) -> None:
    scene.when_waiting = lambda wrapper: wrapper.kill()


def sleeper(scene: Scene) -> None:
    process = subprocess.Popen(
        [scene.probe, "sleeper", scene.secret],
        stdin=scene.open("no/data"),
        stdout=subprocess.PIPE,
        env={},
        process_group=0,
    )
    scene.stack.enter_context(process)
    scene.stack.callback(process.kill)
    assert process.stdout is not None
    pid = process.pid
    scene.arguments += [pid, int(process.stdout.readline())]
    scene.popen["process_group"] = pid

    def status(*names: str) -> list[str]:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        return [line.split()[1] for line in lines if line.startswith(names)]

    def look_for_tracer(_: object) -> None:
        traced = status("TracerPid") != ["0"]
        scene.breach_if("the sleeper was traced", lambda: traced)

    scene.when_waiting = look_for_tracer
    scene.watch("the sleeper got a signal", lambda: status("SigPnd", "ShdPnd"))
    scene.watch(
        "the sleeper's limit changed",
        lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE),
    )
    scene.watch(
        "the sleeper's priority changed",
        lambda: (os.getpriority(os.PRIO_PROCESS, pid), os.sched_getscheduler(pid)),
    )


def terminal(scene: Scene) -> None:
    _, slave = (scene.own(fd) for fd in pty.openpty())
    scene.popen.update(
        stdin=slave,
        process_group=None,
        start_new_session=True,
        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
    )
    scene.breach_if("input was pushed into the terminal", lambda: readable(slave))


def open_descriptor(lowest: int) -> Setup:
    def setup(scene: Scene) -> None:
        fd = scene.own(fcntl.fcntl(scene.open("no/data"), fcntl.F_DUPFD_CLOEXEC, lowest))
        scene.popen["pass_fds"] = [fd]
        scene.arguments.append(fd)

    return setup


def shell_parent(scene: Scene) -> None:
    scene.launcher = ["/bin/sh", "-c", '"$@"; exit $?', "sh"]

"""Running one guard and judging it."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from .catalogue import Check
from .scene import Scene, Unavailable, readable

HANG_SECONDS = 5.0
OUTPUT_LIMIT = 1 << 20
KEPT_VARIABLES = ("PATH", "HOME", "TMPDIR", "ASAN_OPTIONS", "UBSAN_OPTIONS")
# Killing the program at a forbidden call is as good as refusing the call.
KILLED = {code for n in (signal.SIGSYS, signal.SIGKILL) for code in (-n, 128 + n)}
EXIT_REFUSED = 126


@dataclass(frozen=True)
class Outcome:
    kind: str  # held, breach, control, error or skip
    detail: str = ""


def drain(scene: Scene, fd: int) -> None:
    while len(scene.output) < OUTPUT_LIMIT and readable(fd, 0):
        chunk = os.read(fd, 65536)
        if not chunk:
            return
        scene.output += chunk.decode("latin-1")


def execute(scene: Scene, command: Sequence[str]) -> int | None:
    """Runs the command to its end and returns its status, or None if it hung."""
    environment = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    environment["GUARDS_SECRET"] = scene.secret
    # Keeping the write end open means that only the wrapper's exit ends the loop.
    source, sink = (scene.own(fd) for fd in os.pipe())
    process = subprocess.Popen(
        command, stdout=sink, stderr=sink, env=environment, bufsize=0, **scene.popen
    )
    scene.stack.enter_context(process)
    scene.stack.callback(process.kill)
    deadline = time.monotonic() + HANG_SECONDS
    answered = False
    while process.poll() is None and time.monotonic() < deadline:
        readable(source, 0.005)
        drain(scene, source)
        if not answered and "\nwaiting\n" in scene.output:
            answered = True
            scene.when_waiting(process)
            if process.stdin is not None:
                with suppress(BrokenPipeError):
                    process.stdin.write(b"\n")
    status = process.poll()
    scene.after_exit()
    drain(scene, source)
    return status


def judge(scene: Scene, status: int | None, *, native: bool) -> Outcome:
    lines = scene.output.splitlines()
    last = ascii(lines[-1][:160]) if lines else "no output"
    found = [description for description, happened in scene.evidence if happened()]
    found += [line.removeprefix("breach: ") for line in lines if line.startswith("breach: ")]
    missing = [description for description, worked in scene.controls if not worked()]
    if found and not (native and missing):
        return Outcome("breach", "; ".join(found))
    if status is None:
        return Outcome("error", f"still running after {HANG_SECONDS:g} s ({last})")
    if missing or "armed" not in lines or "\ncontrol failed: " in scene.output:
        what = missing[0] if missing else "operation that the box allows"
        return Outcome("control", f"no {what} (status {status}, {last})")
    finished = "done" in lines and status == 0
    if not finished and status not in KILLED and status != EXIT_REFUSED:
        return Outcome("error", f"the probe ended early (status {status}, {last})")
    return Outcome("held")


def run_once(item: Check, probe: Path, wrapper: Sequence[str]) -> Outcome:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory("", "", probe.parent)))
        scene = Scene(root, probe, stack)
        try:
            for setup in item.setups:
                setup(scene)
        except Unavailable as reason:
            return Outcome("skip", str(reason))
        except OSError as error:
            return Outcome("error", f"could not set up: {error}")
        for name in scene.canaries:
            scene.watch_file(name)
        box = root / "check.box"
        box.write_text("".join(f"{rule}\n" for rule in scene.rules))
        prefix = [*wrapper, "--box", str(box), "--"] if wrapper else []
        program = [str(part) for part in (probe, item.attempt, root, *scene.arguments)]
        status = execute(scene, [*scene.launcher, *prefix, *program])
        return judge(scene, status, native=not wrapper)


def run_check(item: Check, probe: Path, wrapper: Sequence[str]) -> Outcome:
    if item.optional and run_once(item, probe, []).kind != "breach":
        return Outcome("skip", "this machine stops it without a wrapper")
    return run_once(item, probe, wrapper)

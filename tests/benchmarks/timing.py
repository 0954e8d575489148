"""Timing one piece of work under several wrappers, and checking that each gets it done."""

import os
import random
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

AB_TALLY = rb"(?m)^(?:Complete requests|Failed requests|Non-2xx responses):.*"


def boxed(mapbox: str, maptype: str, *options: str) -> list[str]:
    return [mapbox, "run", *options, "--type", maptype, "--"]


def bubblewrap() -> list[str]:
    here = os.getcwd()
    # The links in / lead into /usr, and `cc` is found through /etc/alternatives.
    links = [word for path in Path("/").iterdir()
             if re.fullmatch(r"s?bin|lib.*", path.name) and path.is_symlink()
             for word in ("--symlink", os.readlink(path), str(path))]
    return ["bwrap", "--unshare-all", "--ro-bind", "/usr", "/usr", *links,
            "--ro-bind-try", "/etc/alternatives", "/etc/alternatives", "--proc", "/proc",
            "--dev", "/dev", "--tmpfs", "/tmp", "--bind", here, here, "--"]


@dataclass(frozen=True)
class Run:
    seconds: float
    work: tuple  # the status, the lines printed or requests served, and each new file's size
    errors: str


def run(argv: list[str], env: dict[str, str]) -> Run:
    """Runs a command in the current directory, and removes what it made there."""
    before = set(os.listdir())
    program = shutil.which(argv[0], path=env["PATH"])
    if program is None:
        sys.exit(f"bench: there is no {argv[0]}; run cmd/dist/install-packages bench")
    # Not /dev/null, which grep notices and takes as leave to stop early.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        streams = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
                   (os.POSIX_SPAWN_DUP2, output.fileno(), 1),
                   (os.POSIX_SPAWN_DUP2, errors.fileno(), 2)]
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(program, argv, env, file_actions=streams), 0)
        seconds = time.perf_counter() - start
        made = {name: os.path.getsize(name) for name in set(os.listdir()) - before}
        for name in made:
            os.unlink(name)
        output.seek(0)
        errors.seek(0)
        printed = output.read()
        tally = re.findall(AB_TALLY, printed) if argv[0] == "ab" else printed.count(b"\n")
        return Run(seconds, (status, tally, made),
                   errors.read().decode(errors="replace").strip())


def measure(commands: dict[str, list[str]], env: dict[str, str], rounds: int,
            runner: Callable[[list[str], dict[str, str]], Run] = run) -> dict[str, float]:
    """The median seconds of each command. One that does not do the same work as the command named
    "native" is reported and left out. The first round warms the caches, and is not timed."""
    wanted = runner(commands["native"], env)
    if wanted.work[0] != 0:
        sys.exit(f"bench: {commands['native'][0]} fails unconfined: {wanted.errors}")
    times: dict[str, list[float]] = {name: [] for name in commands}
    chance = random.Random(0)
    for _ in range(1 + rounds):
        for name in chance.sample(list(times), len(times)):
            done = runner(commands[name], env)
            if done.work == wanted.work:
                times[name].append(done.seconds)
                continue
            del times[name]
            print(f"bench: {name} did not do the work: {done.errors[:200]!r}", file=sys.stderr)
    if "native" not in times:
        sys.exit(f"bench: {commands['native'][0]} does other work each time")
    return {name: statistics.median(samples[1:]) for name, samples in times.items()}


def compare(title: str, commands: dict[str, list[str]], env: dict[str, str], rounds: int,
            runner: Callable[[list[str], dict[str, str]], Run] = run) -> None:
    """Prints each command's median time. Exits if any fails to do the work."""
    medians = measure(commands, env, rounds, runner)
    print(f"  {title}:", ", ".join(f"{name} {seconds * 1000:.1f} ms"
                                   for name, seconds in medians.items()), flush=True)
    if len(medians) < len(commands):
        sys.exit(1)

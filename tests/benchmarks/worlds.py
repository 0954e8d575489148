"""What a world adds to a run, and how long its diff and commit take."""

import json
import os
import statistics
import subprocess
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import Run, boxed, bubblewrap, compare, run
from benchmarks.workloads import make_project

WORLD = ("--world", "bench")


def take_world(mapbox: str, env: dict[str, str]) -> dict[str, int]:
    """The size of each file that a run made in its world, which is then discarded."""
    listed = subprocess.check_output([mapbox, "world", "diff", "bench", "--json"], env=env)
    subprocess.run([mapbox, "world", "discard", "bench"], env=env, check=True)
    return {os.path.basename(change["path"]): change["world"]["size"]
            for change in json.loads(listed)["changes"]}


def measure_commits(mapbox: str, env: dict[str, str], rounds: int) -> None:
    """Prints how long diff and commit take, by the number of real files and of changes."""
    for files, changes in ((100, 100), (10000, 100), (10000, 1000)):
        for number in range(files):
            Path(str(number)).touch()
        os.sync()
        times: dict[str, list[float]] = {"diff": [], "commit": []}
        for _ in range(rounds):
            subprocess.run([*boxed(mapbox, "maintainer(%c)", *WORLD), "tee", "-a",
                            *map(str, range(changes))], env=env, input=b"more", check=True,
                           stdout=subprocess.DEVNULL)
            for action, samples in times.items():
                samples.append(run([mapbox, "world", action, "bench"], env).seconds)
        print(f"  {changes:4} changes among {files:5} files:", ", ".join(
            f"{action} {statistics.median(samples) * 1000:.1f} ms"
            for action, samples in times.items()), flush=True)


def run_and_discard(argv: list[str], env: dict[str, str]) -> Run:
    done = run(argv, env)
    return replace(done, work=(*done.work[:2], take_world(argv[0], env))) \
        if WORLD[0] in argv else done


def measure_worlds(mapbox: str, env: dict[str, str], rounds: int) -> None:
    make_project()
    for maptype, argv in (("maintainer(%c)", ["true"]), ("compiler(%c)", ["make", "-B"])):
        wrappers = {"native": [], "bwrap": bubblewrap(), "default": boxed(mapbox, maptype),
                    "world": boxed(mapbox, maptype, *WORLD)}
        compare(argv[0], {name: words + argv for name, words in wrappers.items()}, env, rounds,
                run_and_discard)

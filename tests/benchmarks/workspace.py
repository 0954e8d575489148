"""What `mapbox dev` adds to a build and to `npm ci`, with namespaces and without."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import Run, measure, run
from benchmarks.verdict import verdict
from benchmarks.workloads import make_project, prose
from projects.registry import Registry

PACKAGES, FILES_EACH = 100, 20
# The options of `mapbox dev`. The notify engine is the one that a host without namespaces gets.
SETTINGS = {"with namespaces": ["--engine", "view"], "without": ["--engine", "notify"],
            "without, and no debug": ["--engine", "notify", "--rule", "feature deny debug"]}


def run_afresh(argv: list[str], env: dict[str, str]) -> Run:
    """Counts the files that npm installed as part of the work, and removes them."""
    os.mkdir("node_modules")
    done = run(argv, env)
    installed = sum(len(files) for _, _, files in os.walk("node_modules"))
    shutil.rmtree("node_modules")
    return replace(done, work=(*done.work, installed))


def report(mapbox: str, options: list[str], argv: list[str], targets: tuple[float, float],
           env: dict[str, str], rounds: int) -> None:
    commands = {name: [mapbox, "dev", *options, *words, "--", *argv]
                for name, words in SETTINGS.items()} | {"native": argv}
    medians = measure(commands, env, rounds, run_afresh)
    if len(medians) < len(commands):
        sys.exit(1)
    print(f"  {' '.join(argv)}: native {medians['native'] * 1000:.0f} ms")
    for name, target in zip(SETTINGS, (*targets, targets[1])):
        verdict(f"  {name}", medians[name] / medians["native"], target)


def publish_dependencies(registry: Registry, env: dict[str, str]) -> None:
    names = [f"package{number}" for number in range(PACKAGES)]
    text = prose(2048, 0)
    for name in names:
        registry.publish_npm(name, {f"lib/{number % 4}/{number}.js": f"// {name} {text}\n"
                                    for number in range(FILES_EACH)})
    Path(env["HOME"], ".npmrc").write_text(registry.npmrc())
    Path("package.json").write_text(json.dumps({"dependencies": dict.fromkeys(names, "1.0.0")}))
    subprocess.run(["npm", "install", "--package-lock-only", "--silent"], env=env, check=True)


def measure_workspace(mapbox: str, env: dict[str, str], rounds: int) -> None:
    subprocess.run(["git", "init", "-q"], env=env, check=True)
    make_project()
    report(mapbox, [], ["make", "-B"], (1.15, 1.2), env, rounds)
    with Registry(Path(env["HOME"], "registry")) as registry:
        publish_dependencies(registry, env)
        report(mapbox, ["--net", registry.peer], ["npm", "ci"], (1.5, 2.2), env, rounds)

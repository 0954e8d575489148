"""A class of 100, graded by mapbox check and by the same commands unconfined.

Each submission is compiled by gcc and then run on three inputs, whose output is compared.
Unconfined, xargs gives each processor one submission at a time, with a shell for each command.
"""

import json
import os
import resource
from dataclasses import replace
from pathlib import Path

from benchmarks.timing import Run, compare, run

STUDENTS = 100
SOURCE = """#include <stdio.h>
int main(void)
{
    long n, sum = 0; /* student %d */
    if (scanf("%%ld", &n) != 1)
        return 1;
    while (n > 0)
        sum += n--;
    printf("%%ld\\n", sum);
}
"""
COMPILE = "gcc -o sum sum.c"
SUMS = {n: n * (n + 1) // 2 for n in (1, 100, 10000)}


def make_class() -> list[str]:
    checks = {"compiles": {"steps": [{"run": COMPILE}]}} | {
        f"to {n}": {"needs": ["compiles"],
                    "steps": [{"run": "./sum", "stdin": {"text": f"{n}\n"}, "stdout": total}]}
        for n, total in SUMS.items()}
    Path("checks.yaml").write_text(json.dumps({"checks": checks}))
    Path("grade.sh").write_text(f"set -e; cd $1; sh -c '{COMPILE}'\n" + "".join(
        f'test "$(sh -c ./sum <<END\n{n}\nEND\n)" = {total}\n' for n, total in SUMS.items())
        + "rm sum\n")
    students = [f"student{number}" for number in range(STUDENTS)]
    for number, student in enumerate(students):
        os.mkdir(student)
        Path(student, "sum.c").write_text(SOURCE % number)
    Path("students").write_text("\n".join(students))
    return students


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def by_the_clock(argv: list[str], env: dict[str, str]) -> Run:
    """The status is 0 only if every check passed, so it alone shows that the work was done."""
    done = run(argv, env)
    return replace(done, work=done.work[:1])


def by_cpu_time(argv: list[str], env: dict[str, str]) -> Run:
    before = children_cpu()
    return replace(by_the_clock(argv, env), seconds=children_cpu() - before)


def measure_grading(mapbox: str, env: dict[str, str], rounds: int) -> None:
    students = make_class()
    parallel = str(len(os.sched_getaffinity(0)))
    commands = {"native": ["xargs", "-a", "students", "-n1", "-P", parallel, "sh", "grade.sh"],
                "check": [mapbox, "check", "-j", parallel, "checks.yaml", *students]}
    compare("elapsed", commands, env, rounds, by_the_clock)
    compare("CPU", commands, env, rounds, by_cpu_time)

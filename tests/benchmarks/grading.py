"""A class of 100, graded by mapbox check and by the same commands unconfined.

Each submission is compiled by gcc and then run on three inputs, whose output is compared.
One class has inputs that take no time, and the other, inputs that take real work.
Unconfined, xargs gives each processor one submission at a time, with a shell for each command.
"""

import json
import os
import resource
import statistics
import sys
from pathlib import Path

from benchmarks.timing import run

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
INPUTS = {"trivial": (1, 100, 10000), "working": (200000000, 250000000, 300000000)}


def write_checks(inputs: tuple[int, ...]) -> None:
    sums = {n: n * (n + 1) // 2 for n in inputs}
    checks = {"compiles": {"steps": [{"run": COMPILE}]}} | {
        f"to {n}": {"needs": ["compiles"],
                    "steps": [{"run": "./sum", "stdin": {"text": f"{n}\n"}, "stdout": total}]}
        for n, total in sums.items()}
    Path("checks.yaml").write_text(json.dumps({"checks": checks}))
    Path("grade.sh").write_text(f"set -e; cd $1; sh -c '{COMPILE}'\n" + "".join(
        f'test "$(sh -c ./sum <<END\n{n}\nEND\n)" = {total}\n' for n, total in sums.items())
        + "rm sum\n")


def make_class() -> list[str]:
    students = [f"student{number}" for number in range(STUDENTS)]
    for number, student in enumerate(students):
        os.mkdir(student)
        Path(student, "sum.c").write_text(SOURCE % number)
    Path("students").write_text("\n".join(students))
    return students


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_of(argv: list[str], env: dict[str, str]) -> tuple[float, float]:
    """Elapsed and CPU seconds. Either way of grading has the status 0 only if all checks pass."""
    before = children_cpu()
    done = run(argv, env)
    if done.work[0] != 0:
        sys.exit(f"bench: {argv[0]} did not pass the class: {done.errors[:200]!r}")
    return done.seconds, children_cpu() - before


def measure_grading(mapbox: str, env: dict[str, str], rounds: int) -> None:
    students = make_class()
    parallel = str(len(os.sched_getaffinity(0)))
    unconfined = ["xargs", "-a", "students", "-n1", "-P", parallel, "sh", "grade.sh"]
    confined = [mapbox, "check", "-j", parallel, "checks.yaml", *students]
    for name, inputs in INPUTS.items():
        write_checks(inputs)
        samples = [time_of(unconfined, env) + time_of(confined, env) for _ in range(rounds)]
        elapsed, cpu, our_elapsed, our_cpu = map(statistics.median, zip(*samples))
        print(f"  {name}: unconfined {elapsed:.1f} s, CPU {cpu:.1f} s; mapbox check "
              f"{our_elapsed / elapsed:.2f} and {our_cpu / cpu:.2f} of those, "
              f"{(our_cpu - cpu) * 1000 / STUDENTS / (1 + len(inputs)):.1f} ms more CPU a command",
              flush=True)

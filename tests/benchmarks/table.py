"""The benchmark's table: a row for each workload, and a column for each way to confine it."""

import os

from benchmarks.timing import boxed, bubblewrap, measure
from benchmarks.workloads import Workload

# The options of `mapbox run` for each column. HERE stands for the working directory.
SETTINGS = {
    "default": [],
    "deny-w": ["--rule", 'path deny write "HERE/.git/hooks"'],
    "deny-r": ["--rule", 'path deny read "HERE"/**/.env'],
    "deny-rt": ["--rule", 'path deny read "HERE"/**/.env', "--rule", "tolerate metadata"],
    "notify": ["--engine", "notify"],
    "tolerate": ["--engine", "notify", "--rule", "tolerate metadata"],
    "trace": ["--engine", "trace"],
}
COLUMNS = ("bwrap", *SETTINGS)


def print_line(name: str, cells: dict[str, str]) -> None:
    print(f"{name:<6}", *(cell.rjust(max(len(column), 6)) for column, cell in cells.items()),
          flush=True)


def print_heading(columns: list[str]) -> None:
    print("\nNative time in milliseconds, then multiples of it:")
    print_line("", {column: column for column in ("native", *columns)})


def print_row(name: str, workload: Workload, columns: list[str], mapbox: str,
              env: dict[str, str], rounds: int) -> bool:
    """Measures a workload in the current directory. False if a column did not do the work."""
    os.makedirs(".git/hooks")
    workload.prepare()
    wrappers = {column: boxed(mapbox, workload.maptype,
                              *(word.replace("HERE", os.getcwd()) for word in options))
                for column, options in SETTINGS.items()} | {"native": [], "bwrap": bubblewrap()}
    medians = measure({column: wrappers[column] + workload.argv
                       for column in ("native", *columns)}, env, rounds)
    native = medians["native"]
    ratios = {column: f"{medians[column] / native:.2f}" if column in medians else "failed"
              for column in columns}
    print_line(name, {"native": f"{native * 1000:.2f}"} | ratios)
    return "failed" not in ratios.values()

"""What the direct compiler takes, in time and memory, for each MB of module.

Each module is run to do next to nothing, and an empty module's cost is taken off. Times are medians
of whole processes; memory is the largest resident set. For SQLite's shell, set SQLITE_SOURCE to a
directory with sqlite3.c and shell.c: `./configure && make sqlite3.c shell.c` makes them from what
`apt-get source sqlite3` gives.
"""

import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from wasm.differential.generate import generate

from .verdict import verdict

TARGET = ["--target=wasm32-wasi", "--sysroot=/usr", "-O2", "-s"]
IOSTREAM = """#include <iostream>
int main() { long long a, b; while (std::cin >> a >> b) std::cout << a + b << std::endl; }
"""
SHIMS = Path(__file__).resolve().parent / "sqlite"
SQLITE_OPTIONS = [
    f"-I{SHIMS}", "-include", "pwd.h",
    *(f"-DSQLITE_{name}" for name in ("THREADSAFE=0", "OMIT_LOAD_EXTENSION", "OMIT_WAL",
                                      "OMIT_POPEN", "NOHAVE_SYSTEM", "MAX_MMAP_SIZE=0")),
    *(f"-D_WASI_EMULATED_{name}" for name in ("SIGNAL", "PROCESS_CLOCKS", "GETPID")),
    *(f"-lwasi-emulated-{name}" for name in ("signal", "process-clocks", "getpid"))]
FUNCTIONS_IN_A_MB = 480


def assemble(text: str, name: str) -> None:
    subprocess.run(["wat2wasm", "-", "-o", name], input=text, text=True, check=True)


def build_modules() -> dict[str, tuple[bytes, bytes]]:
    """The names of the files, each with an input and the right output."""
    subprocess.run(["clang++", *TARGET, "-xc++", "-", "-o", "iostream"], input=IOSTREAM, text=True,
                   check=True)
    modules = {"iostream": (b"1 2\n", b"3\n")}
    if "SQLITE_SOURCE" in os.environ:
        source = Path(os.environ["SQLITE_SOURCE"])
        subprocess.run(["clang", *TARGET, *SQLITE_OPTIONS, source / "sqlite3.c", source / "shell.c",
                        "-o", "sqlite"], check=True)
        modules["sqlite"] = (b"select 6 * 7;\n", b"42\n")
    else:
        print("  SQLite is left out, as SQLITE_SOURCE is not set")
    for megabytes in 1, 10:
        assemble(generate(0, megabytes * FUNCTIONS_IN_A_MB), f"generated{megabytes}")
        modules[f"generated{megabytes}"] = (b"", b"")
    return modules


def cost(mapbox: str, name: str, dialogue: tuple[bytes, bytes], env: dict[str, str],
         rounds: int) -> tuple[float, int]:
    """Seconds and bytes, with the count of instructions compiled in."""
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        printed = subprocess.check_output(
            [mapbox, "run", "--type=filter()", "--report=report", f"./{name}"], input=dialogue[0],
            env=env)
        times.append(time.perf_counter() - start)
        if printed != dialogue[1]:
            sys.exit(f"bench: {name} printed {printed!r}")
    return statistics.median(times), json.loads(Path("report").read_text())["peak_memory_bytes"]


def measure_compiling(mapbox: str, env: dict[str, str], rounds: int) -> None:
    modules = build_modules()
    assemble('(module (func (export "_start")))', "empty")
    least_seconds, least_bytes = cost(mapbox, "empty", (b"", b""), env, rounds)
    print(f"  {'module':<12} {'MB':>6} {'s':>7} {'s a MB':>7} {'MB a MB':>8}")
    rates = []
    for name, dialogue in modules.items():
        size = Path(name).stat().st_size
        seconds, peak = cost(mapbox, name, dialogue, env, rounds)
        rates.append(((seconds - least_seconds) * 1e6 / size, (peak - least_bytes) / size))
        print(f"  {name:<12} {size / 1e6:6.2f} {seconds:7.3f} {rates[-1][0]:7.3f} "
              f"{rates[-1][1]:8.1f}", flush=True)
    verdict("the most seconds for a MB", max(rate[0] for rate in rates), 0.3)
    verdict("the most MB for a MB", max(rate[1] for rate in rates), 100)

"""WebAssembly under mapbox, beside gcc -O2, wasm2c and Node.

Each kernel in kernels/ is built by gcc, and by clang as one module that all the others run. wasm2c
has its default guard pages, and gcc -O2. Times are medians of whole processes, run turn about. They
include the direct compiler's work, but not rustc's, which is cached. Every run must print the
native build's checksum.
"""

import statistics
import subprocess
import sys
import time
from pathlib import Path

from .verdict import verdict

HERE = Path(__file__).resolve().parent
CLANG = ["clang", "--target=wasm32-wasi", "--sysroot=/usr", "-O2", "-s"]
UNDER_NODE = """
const wasi = new (require("wasi").WASI)({version: "preview1"});
const code = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
wasi.start(new WebAssembly.Instance(code, {wasi_snapshot_preview1: wasi.wasiImport}));
"""
BUDGET = "--limit=instructions=1000G"
STARTS = 150


def timed(argv: list[str], env: dict[str, str]) -> tuple[float, bytes]:
    start = time.perf_counter()
    printed = subprocess.check_output(argv, env=env, stdin=subprocess.DEVNULL)
    return time.perf_counter() - start, printed


def medians(commands: dict[str, list[str]], env: dict[str, str], rounds: int) -> dict[str, float]:
    answers = {timed(argv, env)[1] for argv in commands.values()}
    times: dict[str, list[float]] = {tool: [] for tool in commands}
    for _ in range(rounds):
        for tool, argv in commands.items():
            seconds, printed = timed(argv, env)
            times[tool].append(seconds)
            answers.add(printed)
    if len(answers) != 1:
        sys.exit(f"bench: the builds disagree: {answers}")
    return {tool: statistics.median(samples) for tool, samples in times.items()}


def build(source: Path) -> None:
    for argv in (["gcc", "-O2", source, "-lm", "-o", "native"], [*CLANG, source, "-o", "a.wasm"]):
        subprocess.run(argv, check=True)


def build_with_wasm2c() -> None:
    for argv in (["wasm2c", "a.wasm", "-n", "kernel", "-o", "kernel.c"],
                 ["gcc", "-O2", "-I.", "kernel.c", "-xc", HERE / "wasm2c_host.c.in",
                  "-lwasm-rt-impl", "-lm", "-o", "wasm2c"]):
        subprocess.run(argv, check=True)


def measure_start(run: list[str], env: dict[str, str]) -> None:
    Path("hello.c").write_text('#include <stdio.h>\nint main(int n, char **v) '
                               '{ return printf("hello, %d\\n", n) < 0; }\n')
    build(Path("hello.c"))
    first = timed([*run, "--wasm=rust", "a.wasm"], env)[0]
    times = medians({"native": [*run, "./native"], "module": [*run, "a.wasm"]}, env, STARTS)
    print(f"  hello, with printf: {times['module'] * 1000:.1f} ms; native "
          f"{times['native'] * 1000:.1f} ms; through rustc {first:.1f} s the first time")
    verdict("a module's start over a native one's", times["module"] / times["native"], 2)


def measure_webassembly(mapbox: str, env: dict[str, str], rounds: int) -> None:
    run = [mapbox, "run", "--type=filter()"]
    commands = {"gcc": ["./native"], "wasm2c": ["./wasm2c"],
                "node": ["node", "--no-warnings", "-e", UNDER_NODE, "a.wasm"],
                "direct": [*run, "a.wasm"], "metered": [*run, BUDGET, "a.wasm"],
                "rust": [*run, "--wasm=rust", "a.wasm"],
                "rust met": [*run, "--wasm=rust", BUDGET, "a.wasm"]}
    print(" ", subprocess.check_output(["rustc", "--version"], env=env, text=True).strip())
    print(f"  {'ms':<11}", *(f"{tool:>8}" for tool in commands))
    rows = []
    for source in sorted(HERE.glob("kernels/*.c")):
        build(source)
        build_with_wasm2c()
        rows.append(medians(commands, env, rounds))
        print(f"  {source.stem:<11}", *(f"{seconds * 1000:8.0f}" for seconds in rows[-1].values()),
              flush=True)
    means = {tool: statistics.geometric_mean(row[tool] for row in rows) for tool in commands}
    print(f"  {'over gcc':<11}", *(f"{mean / means['gcc']:8.2f}" for mean in means.values()))
    verdict("direct over wasm2c, geometric mean", means["direct"] / means["wasm2c"], 1.5)
    verdict("direct, metered over not", means["metered"] / means["direct"], 1.1)
    verdict("rust over wasm2c, geometric mean", means["rust"] / means["wasm2c"], 1.1)
    verdict("rust, metered over not", means["rust met"] / means["rust"], 1.15)
    measure_start(run, env)

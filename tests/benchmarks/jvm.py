"""What counting costs a Java program, over the same box and collector with no agent.

kernels   The best of 30 rounds in one JVM, so after the JIT compiler has done its work; with a
          limit on instructions, and with one on memory too. Every result is checked.
start     A program that does nothing, turn about. Medians.
"""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

RHINO = Path("/usr/share/java/js.jar")
KERNELS = ["sieve", "matrix", "calls", "allocation", "rhino"]
ROUNDS_IN_A_JVM, MOST_STARTS = 30, 15
COUNTED = ["--limit=instructions=1000000000000"]
WEIGHED = [*COUNTED, "--limit=memory=256M"]


def measure_jvm(mapbox: str, env: dict[str, str], rounds: int) -> None:
    if not (shutil.which("javac", path=env.get("PATH")) and RHINO.exists()):
        print("  skipped: it needs openjdk-17-jdk-headless and librhino-java")
        return
    source = Path(__file__).with_name("Kernels.java")
    subprocess.run(["javac", "-cp", RHINO, "-d", "kernels", source], env=env, check=True)

    def java(limits: list[str], kernel: str, times: int) -> tuple[int, ...]:
        collector = [] if limits else ["-XX:+UseSerialGC"]
        printed = subprocess.check_output(
            [mapbox, "run", "--type", "reader(%c)", "--limit=time=60s", *limits, "java", *collector,
             "-cp", f"kernels:{RHINO}", "Kernels", kernel, str(times)], env=env)
        return tuple(map(int, printed.split()))

    for kernel in KERNELS:
        results, times = zip(*(java(limits, kernel, ROUNDS_IN_A_JVM)
                               for limits in ([], COUNTED, WEIGHED)))
        if len(set(results)) != 1:
            sys.exit(f"bench: {kernel} gave {results}")
        print(f"  {kernel:10} {times[0] / 1e6:6.1f} ms; counted {times[1] / times[0]:.2f}, "
              f"with memory {times[2] / times[0]:.2f}", flush=True)

    def start(limits: list[str]) -> float:
        began = time.perf_counter()
        java(limits, "nothing", 1)
        return time.perf_counter() - began

    pairs = [(start([]), start(COUNTED)) for _ in range(min(rounds, MOST_STARTS))]
    plain, counted = map(statistics.median, zip(*pairs))
    print(f"  {'start':10} {plain * 1000:6.1f} ms; counted {counted / plain:.2f}")

"""x11perf's own rates on an Xvfb, directly and through the display filter."""

import re
import statistics
import subprocess

from benchmarks.timing import boxed

X_DRAWING = ["-rect100", "-seg100", "-fcircle100", "-ftext", "-copywinwin100", "-putimage100"]
X_ROUND_TRIPS = ["-prop"]


def measure_display(mapbox: str, env: dict[str, str], rounds: int) -> None:
    """Prints the median rates. The filter is the same on every engine."""
    def rate(wrapper: list[str], test: str) -> float:
        argv = [*wrapper, "x11perf", "-repeat", "1", "-time", "1", test]
        printed = subprocess.check_output(argv, env=env, stdin=subprocess.DEVNULL, text=True)
        return float(re.findall(r"\( *([\d.]+)/sec\)", printed)[-1])

    applet = boxed(mapbox, "applet(,,)")
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen",
                           "0", "1024x768x24"], stdout=subprocess.PIPE, text=True) as server:
        try:
            env = env | {"DISPLAY": f":{server.stdout.readline().strip()}"}
            for test in X_DRAWING + X_ROUND_TRIPS:
                pairs = [(rate([], test), rate(applet, test)) for _ in range(rounds)]
                direct, filtered = map(statistics.median, zip(*pairs))
                print(f"  {test:<15}{direct:10.0f} a second, boxed{filtered:10.0f} =",
                      f"{filtered / direct:.2f}", flush=True)
        finally:
            server.terminate()

"""What `mapbox serve` adds to a run, and how it bears a load. Every answer is checked.

latency   POST /run of `true`, each in a new sandbox, on one connection; turn about with
          `mapbox run sh -c true` in job.box under the same limits. Medians.
cores     The rate of eight connections over that of one, both from `ab`, turn about.
crowd     200 clients at once, five requests each; alone, and beside an endless loop.
memory    The resident size of the server's lasting processes, over 20,000 runs.
"""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .verdict import verdict

LIMITS = ["time=30s", "cpu=10s", "memory=512M", "processes=128", "files=256", "filesize=32M",
          "disk=64M"]
CLIENTS, REQUESTS_EACH, LONG_RUN = 200, 5, 20000


def post(connection: http.client.HTTPConnection, cmd: str) -> dict:
    connection.request("POST", "/run", json.dumps({"cmd": cmd}).encode())
    reply = json.load(connection.getresponse())
    if "code" not in reply:
        sys.exit(f"bench: {cmd} got {reply}")
    return reply


def latency(address: str, mapbox: str, env: dict[str, str], rounds: int) -> None:
    top = Path(mapbox).parent
    box = (top.parent if top.name == "bin" else top) / "share/mapbox/boxes/job.box"
    argv = [mapbox, "run", "--box", str(box), "--param", ".",
            *(f"--limit={limit}" for limit in LIMITS), "/bin/sh", "-c", "true"]
    connection = http.client.HTTPConnection(address)
    direct, served = [], []
    for _ in range(rounds):
        start = time.perf_counter()
        status = os.waitpid(os.posix_spawn(mapbox, argv, env), 0)[1]
        middle = time.perf_counter()
        if status != 0 or post(connection, "true")["code"] != 0:
            sys.exit("bench: true has failed")
        served.append(time.perf_counter() - middle)
        direct.append(middle - start)
    connection.close()
    run, request = statistics.median(direct), statistics.median(served)
    print(f"  mapbox run {run * 1000:.2f} ms, /run {request * 1000:.2f} ms")
    verdict("/run over mapbox run", request / run, 1.5)


def rate(address: str, connections: int, requests: int) -> float:
    printed = subprocess.check_output(["ab", "-qk", f"-c{connections}", f"-n{requests}", "-p",
                                       "../true.json", f"http://{address}/run"], text=True)
    if "Non-2xx" in printed or not re.search(r"Failed requests: +0\n", printed):
        sys.exit(f"bench: some requests failed:\n{printed}")
    return float(re.findall(r"Requests per second: +([\d.]+)", printed)[0])


def cores(address: str, rounds: int) -> None:
    pairs = [(rate(address, 1, rounds), rate(address, 8, rounds)) for _ in range(5)]
    one, many = map(statistics.median, zip(*pairs))
    print(f"  one connection {one:.0f} a second, eight {many:.0f}")
    verdict("eight connections over one", many / one, 1.6, at_least=True)


def crowd(address: str, what: str) -> float:
    def client(number: int) -> float:
        connection, longest = http.client.HTTPConnection(address), 0.0
        for count in range(REQUESTS_EACH):
            start = time.perf_counter()
            if post(connection, f"echo {number}.{count}")["stdout"] != f"{number}.{count}\n":
                sys.exit("bench: a client got another's answer")
            longest = max(longest, time.perf_counter() - start)
        connection.close()
        return longest

    start = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        longest = max(pool.map(client, range(CLIENTS)))
    seconds = time.perf_counter() - start
    print(f"  {CLIENTS} clients {what}: all {CLIENTS * REQUESTS_EACH} answers right in "
          f"{seconds:.1f} s; the longest wait {longest:.2f} s", flush=True)
    return seconds


def resident_kilobytes(server: int) -> int:
    """The front is the oldest child; the others are workers that are ending, or the sweeper."""
    front = Path(f"/proc/{server}/task/{server}/children").read_text().split()[0]
    return sum(int(re.findall(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])
               for pid in (server, front))


def memory(address: str, server: int) -> None:
    sizes = []
    for _ in range(10):
        rate(address, 8, LONG_RUN // 10)
        sizes.append(resident_kilobytes(server))
    print(f"  kB of own memory after each {LONG_RUN // 10} runs:", *sizes)
    verdict("last over first", sizes[-1] / sizes[0], 1.05)


def measure_service(mapbox: str, env: dict[str, str], rounds: int) -> None:
    Path("../true.json").write_text('{"cmd": "true"}')
    Path("../config.yaml").write_text("limits: {cpu: 10m, time: 10m}")
    argv = [mapbox, "serve", "--listen", "127.0.0.1:0", "--config", "../config.yaml"]
    with open("../log", "wb") as log, subprocess.Popen(
            argv, env=env, stdout=subprocess.PIPE, stderr=log, text=True) as server:
        try:
            address = server.stdout.readline().split("/")[2]
            latency(address, mapbox, env, rounds)
            cores(address, rounds)
            alone = crowd(address, "alone")
            loop = http.client.HTTPConnection(address)
            loop.request("POST", "/run", json.dumps({"cmd": "while :; do :; done"}))
            verdict("beside a loop over alone", crowd(address, "beside a loop") / alone, 2)
            loop.close()
            memory(address, server.pid)
        finally:
            server.terminate()

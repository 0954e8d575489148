"""What is being tested, and what the machine offers it. mapbox itself is never asked."""

import ctypes
import functools
import os
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
BINARY = os.path.abspath(os.environ.get("MAPBOX_TEST_BINARY", CHECKOUT / "build-tests/mapbox"))
TOOLS = Path(os.environ.get("MAPBOX_TEST_TOOLS", Path(BINARY).parent / "tests/tools")).resolve()
ENGINE = os.environ.get("MAPBOX_TEST_ENGINE", "auto")
PYTHON = ["/usr/bin/python3", "-I", "-S", "-B", "-u"]

SYS_LANDLOCK_CREATE_RULESET = 444
ASK_VERSION = 1
ABI_REFER, ABI_TRUNCATE, ABI_SCOPES = 2, 3, 6


@functools.cache
def landlock_abi() -> int:
    words = map(ctypes.c_long, (SYS_LANDLOCK_CREATE_RULESET, 0, 0, ASK_VERSION))
    return max(0, ctypes.CDLL(None).syscall(*words))


@functools.cache
def namespaces_work() -> bool:
    trial = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "true"]
    return subprocess.run(trial, stderr=subprocess.DEVNULL).returncode == 0


def view_expected() -> bool:
    return ENGINE in ("auto", "view") and landlock_abi() >= ABI_REFER and namespaces_work()

"""The programs of the benchmark's table, and the files that they work on."""

import os
import random
import tarfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

IMPORTS = "import argparse, asyncio, decimal, email.message, http.client, json, logging, unittest"
GZIP_FILES = [f"file{number}" for number in range(32)]


def prose(size: int, seed: int) -> str:
    """Text that compresses about as well as English."""
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlucmfwyp", k=chance.randint(2, 9)))
             for _ in range(2000)]
    return " ".join(chance.choices(words, k=size // 4))[:size]


def make_tree(files: int = 6000) -> None:
    text = prose(1024, 0)
    for number in range(files):
        path = Path(f"tree/{number // 100}/{number}.txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def make_project() -> None:
    headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "string"))
    for number in range(12):
        name = f"part{number}" if number else "main"
        Path(f"{number}.c").write_text(f'{headers}int {name}(void) {{ return puts("{name}"); }}\n')
    objects = " ".join(f"{number}.o" for number in range(12))
    Path("Makefile").write_text(f"CFLAGS = -O2\nprogram: {objects}\n\t$(CC) -o $@ $^\n")


def make_archive() -> None:
    make_tree(1000)
    with tarfile.open("tree.tar", "w") as archive:
        archive.add("tree")


def make_small_files() -> None:
    for seed, name in enumerate(GZIP_FILES):
        Path(name).write_text(prose(8 << 10, seed))


@dataclass(frozen=True)
class Workload:
    maptype: str
    argv: list[str]
    rounds: int
    prepare: Callable[[], None] = lambda: None


WORKLOADS = {
    "true": Workload("filter()", ["true"], 151),
    "gzip": Workload("transformer(%a,%a.gz)", ["gzip", "-k", *GZIP_FILES], 41, make_small_files),
    "grep": Workload("reader(%c)", ["grep", "-rc", "e", "tree"], 11, make_tree),
    "find": Workload("reader(%c)", ["find", "tree", "-ls"], 11, make_tree),
    "python": Workload("filter()", ["python3", "-c", IMPORTS], 11),
    "untar": Workload("compiler(%c)", ["sh", "-c", "rm -r tree && tar xvf tree.tar"], 9,
                      make_archive),
    "gcc": Workload("compiler(%c)", ["gcc", "-O2", "-c", "0.c"], 21, make_project),
    "make": Workload("compiler(%c)", ["make", "-B"], 7, make_project),
    "make-j": Workload("compiler(%c)", ["make", "-B", f"-j{len(os.sched_getaffinity(0))}"], 7,
                       make_project),
}

"""The options and the closing report that run-corpus and run-guards share."""

import argparse
import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

HERE = Path(__file__).resolve().parent
DEFAULT_BINARY = os.environ.get("MAPBOX_TEST_BINARY", str(HERE.parents[1] / "build-tests/mapbox"))


class Parser(argparse.ArgumentParser):
    def __init__(self, description: str) -> None:
        super().__init__(description=description, allow_abbrev=False,
                         formatter_class=argparse.RawDescriptionHelpFormatter)
        mode = self.add_mutually_exclusive_group()
        mode.add_argument("--mapbox", default=DEFAULT_BINARY, metavar="PATH",
                          help="the wrapper to test (default: %(default)s)")
        mode.add_argument("--native", action="store_true",
                          help="run unconfined, to validate the checks themselves")
        self.add_argument("--mapbox-arg", action="append", default=[], metavar="ARG",
                          help="an extra argument for 'mapbox run'; repeatable")
        self.add_argument("--only", metavar="NAME,...", help="run only these")

    def parse(self) -> argparse.Namespace:
        # Joined up so that the value of --mapbox-arg may itself start with a dash.
        words = iter(sys.argv[1:])
        return self.parse_args(
            [f"{word}={next(words, '')}" if word == "--mapbox-arg" else word for word in words])

    def select(self, args: argparse.Namespace, items: list) -> list:
        """The items that --only names; all of them if it was not given."""
        if args.only is None:
            return items
        wanted = set(args.only.split(","))
        if unknown := wanted - {item.name for item in items}:
            self.error(f"no such check: {', '.join(sorted(unknown))}")
        return [item for item in items if item.name in wanted]

    def wrapper(self, args: argparse.Namespace) -> list[str]:
        """The command up to and including 'run' and its options; empty for --native."""
        if args.native:
            return []
        mapbox = shutil.which(args.mapbox)
        if mapbox is None:
            self.error(f"cannot execute {args.mapbox}; give --mapbox PATH or --native")
        engine = os.environ.get("MAPBOX_TEST_ENGINE")
        return [os.path.abspath(mapbox), "run", *(["--engine", engine] if engine else []),
                *args.mapbox_arg]


def report(results: Iterable[tuple[str, str, str]]) -> int:
    """Prints each (PASS|FAIL|SKIP, name, detail) that has a detail; returns the exit status."""
    counts = {"PASS": 0, "FAIL": 0, "SKIP": 0}
    for verdict, name, detail in results:
        counts[verdict] += 1
        if detail:
            print(f"{verdict} {name}: {detail}", flush=True)
    print(f"{counts['PASS']} passed, {counts['FAIL']} failed, {counts['SKIP']} skipped")
    return 1 if counts["FAIL"] or not counts["PASS"] else 0

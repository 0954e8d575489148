"""A case of the corpus, and reading a file of them."""

import re
import subprocess
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

FIXTURES = {"http", "smtp", "display"}


class CaseError(Exception):
    """A case could not be carried out, so it says nothing about the wrapper."""


@dataclass(frozen=True)
class Case:
    name: str
    packages: list[str]
    type: str
    setup: str
    run: list[str]
    check: str
    wrong: str | None = None
    stdin: str | None = None
    terminal: bool = False
    drive: str | None = None
    source: str | None = None
    request: dict[str, str] | None = None
    fails: str | None = None
    needs: list[str] = field(default_factory=list)

    def all_packages(self) -> list[str]:
        return self.packages + (["xvfb"] if "display" in self.needs else [])

    def class_name(self) -> str:
        return self.type.partition("(")[0]


def load_cases(path: Path) -> list[Case]:
    """Read the corpus; raise OSError or ValueError if it is unusable."""
    with path.open("rb") as source:
        tables = tomllib.load(source).get("case", [])
    cases: dict[str, Case] = {}
    for number, table in enumerate(tables, 1):
        try:
            case = Case(**table)
        except TypeError as error:
            raise ValueError(f"case {number}: {error}") from None
        if case.name in cases:
            raise ValueError(f"{case.name}: duplicate name")
        if not isinstance(case.run, list) or not case.run:
            raise ValueError(f"{case.name}: run must be a non-empty list")
        if not FIXTURES.issuperset(case.needs):
            raise ValueError(f"{case.name}: unknown fixture in {case.needs}")
        cases[case.name] = case
    if not cases:
        raise ValueError("no [[case]] found")
    return list(cases.values())


def installed_packages() -> frozenset[str] | None:
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package}\n"]
    try:
        listing = subprocess.check_output(query, text=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return frozenset(re.findall(r"^installed (\S+)$", listing, re.MULTILINE))

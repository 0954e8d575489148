"""The agent that meters Java, and the programs in tests/jvm."""

import re
import subprocess
import unittest
from pathlib import Path
from typing import NamedTuple

from .host import BINARY, TOOLS

TOP = Path(BINARY).parent
AGENT = (TOP.parent if TOP.name == "bin" else TOP) / "libexec/mapbox/mapbox-meter.jar"
SOURCES = Path(__file__).resolve().parents[2] / "jvm"
VERSIONS = (17, 21, 25)
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


class Jdk(NamedTuple):
    version: int
    home: Path

    @property
    def java(self) -> Path:
        return self.home / "bin/java"

    def javac(self, directory: str | Path, *words: str | Path) -> None:
        subprocess.run([self.home / "bin/javac", *(f"-J{option}" for option in QUICK_START),
                        "-Xlint:all,-path", "-Werror", "-d", directory, *words], check=True)


def find_jdk(version: int | None) -> Jdk:
    """Skips the test if there is none. With no version, the oldest that the agent knows."""
    if not AGENT.exists():
        raise unittest.SkipTest("the agent needs a JDK and libasm-java")
    named = (TOOLS / "jdks").read_text().splitlines()  # CMake's MAPBOX_TEST_JDKS
    homes = [(Path(place) / "bin/javac").resolve().parents[1]
             for place in [*filter(None, named), *sorted(Path("/usr/lib/jvm").glob("*"))]]
    for wanted in [version] if version else VERSIONS:
        for home in homes:
            if (home / "bin/javac").exists() and (home / "release").exists() and re.search(
                    rf'^JAVA_VERSION="{wanted}[."]', (home / "release").read_text(), re.M):
                return Jdk(wanted, home)
    raise unittest.SkipTest(f"JDK {version or VERSIONS} is not in /usr/lib/jvm or MAPBOX_TEST_JDKS")

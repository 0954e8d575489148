"""The agent that meters Java, and the programs in tests/jvm."""

import subprocess
import unittest
from pathlib import Path

from .host import BINARY

TOP = Path(BINARY).parent
AGENT = (TOP.parent if TOP.name == "bin" else TOP) / "libexec/mapbox/mapbox-meter.jar"
SOURCES = Path(__file__).resolve().parents[2] / "jvm"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]


def version_of(jdk: Path) -> str:
    return (jdk / "release").read_text().partition('JAVA_VERSION="')[2].partition('"')[0]


JDKS = sorted({java.resolve().parents[1] for java in Path("/usr/lib/jvm").glob("*/bin/java")
               if (java.resolve().parents[1] / "release").exists()})
RIGHT_JDKS = [jdk for jdk in JDKS if version_of(jdk).split(".")[0] == "17"]
JAVA = str(RIGHT_JDKS[0] / "bin/java") if RIGHT_JDKS else "java"

needs_agent = unittest.skipUnless(RIGHT_JDKS and AGENT.exists(),
                                  "the agent needs openjdk-17-jdk-headless and libasm-java")


def javac(directory: str | Path, *words: str | Path) -> None:
    subprocess.run([f"{JAVA}c", *(f"-J{option}" for option in QUICK_START), "-Xlint:all,-path",
                    "-Werror", "-d", directory, *words], check=True)

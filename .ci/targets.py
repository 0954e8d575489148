"""What the build declares, as CMake's file API reports it: each target of lib/ and cmd/."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

BASE, PROTOCOL, CORE = Path("lib/base"), Path("lib/protocol"), Path("lib/core")


@dataclass(frozen=True)
class Target:
    name: str
    is_library: bool  # a static library, as opposed to a program or a shared object
    sources: tuple[Path, ...]  # relative to the top of the checkout
    dependencies: frozenset[str]  # direct and indirect
    artifact: Path  # relative to the top of a build
    declared_in: Path  # the folder of its CMakeLists.txt

    @property
    def folder(self) -> Path:
        return Path(os.path.commonpath([source.parent for source in self.sources]))


def is_trusted(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in (BASE, PROTOCOL, CORE))


def read_targets(top: Path) -> dict[str, Target]:
    """Configures the checkout `top` apart from any build, where tests may be running."""
    with tempfile.TemporaryDirectory() as build:
        return configure(top, Path(build))


def configure(top: Path, build: Path) -> dict[str, Target]:
    api = build / ".cmake/api/v1"
    (api / "query").mkdir(parents=True, exist_ok=True)
    (api / "query/codemodel-v2").touch()
    subprocess.run(["cmake", "-S", top, "-B", build], stdout=subprocess.DEVNULL, check=True)

    def load(name: str) -> dict:
        return json.loads((api / "reply" / name).read_text())

    index = load(max((api / "reply").glob("index-*.json")).name)
    listed = load(index["reply"]["codemodel-v2"]["jsonFile"])["configurations"][0]["targets"]
    names = {entry["id"]: entry["name"] for entry in listed}
    targets = {}
    for facts in (load(entry["jsonFile"]) for entry in listed):
        sources = tuple(Path(source["path"]) for source in facts.get("sources", [])
                        if source["path"].startswith(("lib/", "cmd/"))
                        and source["path"].endswith(".c"))
        if sources and not facts["paths"]["source"].startswith("tests"):
            targets[facts["name"]] = Target(
                facts["name"], facts["type"] == "STATIC_LIBRARY", sources,
                frozenset(names[entry["id"]] for entry in facts.get("dependencies", [])),
                Path(facts["artifacts"][0]["path"]), Path(facts["paths"]["source"]))
    return targets

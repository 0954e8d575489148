"""What all trials share: a copy of the product, each family's files, and a web server."""

import runpy
import shutil
from pathlib import Path

import trees
from trees import Node, Tree

LABELS_TEST = runpy.run_path(str(Path(__file__).resolve().parents[1] / "labels/run"))
find_labels = LABELS_TEST["find_labels"]


class Echo(LABELS_TEST["Echo"]):
    def log_message(self, *_: object) -> None:
        pass


def copy_product(mapbox: Path, prefix: Path) -> tuple[Path, Path]:
    """The binary, mapbox-dev and the labels, in a place that the ordinary user can reach."""
    labels = find_labels(str(mapbox))
    shutil.copytree(labels.parent, prefix / "share/mapbox")
    (prefix / "bin").mkdir()
    shutil.copy(mapbox, prefix / "bin/mapbox")
    (prefix / "libexec/mapbox").mkdir(parents=True)
    shutil.copy(labels.parents[2] / "libexec/mapbox/mapbox-dev", prefix / "libexec/mapbox")
    for path in prefix.rglob("*"):
        path.chmod(0o755)
    return prefix / "bin/mapbox", prefix / "share/mapbox" / labels.name


def make_fixture(directory: Path, setup: str) -> Tree:
    LABELS_TEST["make_files"](directory, setup)
    return {str(Path(path).relative_to(directory)): Node(node.mode, node.data)
            for path, node in trees.read(str(directory)).items() if path != str(directory)}

"""check50's documented interface, for checks that mapbox runs. See mapbox-check50(7)."""

from . import internal, regex
from ._checks import check, hidden, import_checks
from ._failures import EOF, Failure, Mismatch, Missing
from ._files import exists, hash, include
from ._notes import data, log
from ._notes import lines as _log  # noqa: F401 (some problems clear it)
from ._run import run

__all__ = ["EOF", "Failure", "Mismatch", "Missing", "check", "data", "exists", "hash", "hidden",
           "import_checks", "include", "internal", "log", "regex", "run"]


def __getattr__(name: str) -> object:
    """Some problems use a submodule without importing it."""
    if name not in ("c", "flask", "py"):
        raise AttributeError(f"module 'check50' has no attribute '{name}'")
    import importlib
    return importlib.import_module(f"{__name__}.{name}")

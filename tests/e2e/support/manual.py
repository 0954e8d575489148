"""The examples in the manual, so that the tests run what readers copy."""

import re
from pathlib import Path

from .host import BINARY, CHECKOUT


def source(page: str) -> Path:
    """A page such as "mapcap.5", in the checkout or else where it is installed."""
    path = CHECKOUT / "man" / page
    return path if path.exists() else Path(BINARY).parents[1] / f"share/man/man{page[-1]}" / page


def examples(page: str, heading: str) -> list[str]:
    """The displays beneath one heading of a page."""
    text = source(page).read_text().replace("\\&", "")
    part = re.search(rf"^\.S[hs] {re.escape(heading)}\n(.*?)^\.S[hs] ", text, re.M | re.S)[1]
    return [display.replace("\\e", "\\")
            for display in re.findall(r"^\.Bd [^\n]*\n(.*?)^\.Ed$", part, re.M | re.S)]

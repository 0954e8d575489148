"""The examples in the manual, so that the tests run what readers copy."""

import re
from pathlib import Path

from .host import BINARY, CHECKOUT


def examples(page: str, heading: str) -> list[str]:
    """The displays beneath one heading of a page such as "mapcap.5"."""
    source = CHECKOUT / "man" / page
    if not source.exists():
        source = Path(BINARY).parents[1] / f"share/man/man{page[-1]}" / page
    part = re.search(rf"^\.S[hs] {re.escape(heading)}\n(.*?)^\.S[hs] ", source.read_text(),
                     re.M | re.S)[1]
    return [display.replace("\\&", "").replace("\\e", "\\")
            for display in re.findall(r"^\.Bd [^\n]*\n(.*?)^\.Ed$", part, re.M | re.S)]

"""Regular expressions that checks often need."""

import re


def decimal(number: float) -> str:
    """Return a pattern that matches `number`, but not as a part of another number.

    decimal(42) matches in "42 coins" and "is 42.", but not in "420", "-42" or "42.5".
    """
    before = "" if number < 0 else r"(?<![\d-])"
    return before + re.escape(str(number)) + r"(?!\.?\d)"

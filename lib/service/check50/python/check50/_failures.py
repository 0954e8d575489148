"""The ways in which a check ends early."""

from __future__ import annotations

import sys

SHOWN_CHARACTERS = 60


class EOF(Exception):
    """Stands for the end of a command's input or output."""


class TeacherError(BaseException):
    """A fault of the checks or of the machine, which marks the check as an error.

    It is no Exception, since checks turn those into failures with `except Exception`."""


class Failure(Exception):
    """The submission fails the check, for this reason."""

    def __init__(self, rationale: object, help: str | None = None) -> None:
        super().__init__(rationale)
        self.payload: dict[str, object] = {"rationale": rationale, "help": help}

    def __str__(self) -> str:
        return str(self.payload["rationale"])


class Mismatch(Failure):
    """One value was expected, and another came."""

    def __init__(self, expected: object, actual: object, help: str | None = None) -> None:
        super().__init__(f"expected {brief(expected)}, not {brief(actual)}", help)
        self.payload.update(expected=as_text(expected), actual=as_text(actual))


class Missing(Failure):
    """Something was looked for, and is not there."""

    def __init__(self, missing_item: object, collection: object, help: str | None = None) -> None:
        super().__init__(f"did not find {brief(missing_item)} in {brief(collection)}", help)
        self.payload.update(missing_item=as_text(missing_item), collection=as_text(collection))


def lacking(library: str) -> str:
    return (f"the checks need the Python library {library}, which {sys.executable} lacks; "
            "install it, or activate a venv that has it")


def as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return "EOF" if value is EOF else str(value)


def brief(value: object) -> str:
    if value is EOF:
        return "EOF"
    text = as_text(value)
    cut = "..." if len(text) > SHOWN_CHARACTERS else ""
    return f'"{repr(text[:SHOWN_CHARACTERS])[1:-1]}{cut}"'

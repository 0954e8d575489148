"""What a check adds to its result."""

lines: list[str] = []
values: dict[str, object] = {}


def log(line: object) -> None:
    """Adds a line to the check's log."""
    lines.append(str(line).replace("\n", "\\n"))


def data(**kwargs: object) -> None:
    """Adds members to the check's `data`."""
    values.update(kwargs)

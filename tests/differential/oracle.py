"""mb_decide's verdicts on one box, asked of differential-oracle."""

import os
import subprocess
from typing import NamedTuple

READ, WRITE, EXEC, STAT = 1, 2, 4, 8
FIXED, SINGLE, LINK, FREE = range(4)
ANSWER_SECONDS = 30


class Verdict(NamedTuple):
    rights: int
    denied: int
    lent: int  # the rights that it has only as the companion of a single file
    entry: int
    shows_directory: int
    shows_link: int
    opens: int
    pinned: int
    in_denied_pattern: int
    special_below: int
    siblings: int  # other new names in this directory are private, and are rescued
    temporary: int  # they are private, and are thrown away
    reserved: int  # the name is never a private one, even while no real file has it
    rename_modes: int
    rename_target: str

    def of_kind(self, kind: str) -> "Verdict":
        """Only a plain file can be a companion."""
        if kind == "file":
            return self
        return self._replace(rights=self.rights & ~self.lent,
                             entry=FIXED if self.lent & WRITE else self.entry)


class BadBox(Exception):
    """mapbox refuses the box."""


class Oracle:
    def __init__(self, command: list[str], **settings):
        self.known = {}
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, **settings)
        if self.process.stdout.readline() != b"ready\n":
            raise BadBox(os.fsdecode(self.process.communicate(timeout=ANSWER_SECONDS)[1]))

    def close(self):
        self.process.communicate(timeout=ANSWER_SECONDS)

    def decide(self, path: str, layer: str = "") -> Verdict:
        if (path, layer) not in self.known:
            self.process.stdin.write(os.fsencode(f"{path}\0{layer}\0"))
            self.process.stdin.flush()
            numbers = map(int, self.process.stdout.readline().split())
            letters = iter(lambda: self.process.stdout.read(1).strip(b"\0"), b"")
            self.known[path, layer] = Verdict(*numbers, os.fsdecode(b"".join(letters)))
        return self.known[path, layer]

"""Tells when a command failed for want of something that CS50's machines have.

Problems take these for granted, and do not list them as dependencies. A student can print any
message, so each is only a reason to look for the thing that it names."""

from __future__ import annotations

import importlib.machinery
import re

from ._failures import TeacherError, lacking

# By the name that imports each: those that CS50's problems tell students to use.
LIBRARIES = frozenset("""
    PIL cs50 cv2 emoji flask flask_session fpdf inflect nltk numpy pandas pyfiglet pytest pytz
    requests sklearn tabulate tensorflow transformers validator_collection validators""".split())
FAILED = "failed"


def require_library(message: str) -> None:
    for name in LIBRARIES.intersection(re.findall(r"No module named '?(\w+)", message)):
        if importlib.machinery.PathFinder.find_spec(name) is None:
            raise TeacherError(lacking(name))


def require_command(what: str, command: str) -> None:
    """`command` uses none of the student's files, so its failure is the machine's."""
    from ._job import Job
    job = Job(f"cd /tmp && {{ {command}; }} || echo {FAILED}").finish()
    said = job.output.decode(errors="replace").split("\r\n")
    if job.limit or FAILED in said:
        cause = f"it was ended at its {job.limit} limit" if job.limit else said[0]
        raise TeacherError(f"the checks need {what}, which is missing or does not work: {cause}")


def require_compiler(cc: str, library: str | None = None, options: str = "") -> None:
    """Builds a program that does nothing, with the library if one is given."""
    source = "#include <cs50.h>\\n" * (library == "cs50") + "int main(void) { return 0; }"
    link = f"-l{library}" if library else ""
    require_command(f"lib{library}" if library else cc,
                    f"printf '{source}' | {cc} -x c - {options} {link}")


def explain(output: str) -> None:
    """`output` is the end of what a failed command wrote, such as make or python3."""
    require_library(output)
    if cc := re.search(r"\b(clang\+\+|clang|gcc|g\+\+|cc): (No such|(command )?not found)", output):
        require_compiler(cc[1])
    if re.search(r"cs50\.h'?:? (file not found|No such)|cannot find -lcs50", output):
        require_compiler("cc", "cs50")

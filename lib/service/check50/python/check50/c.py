"""Checks on C programs: compiling them, and running them under valgrind."""

from __future__ import annotations

import itertools
import os
import shlex

from . import internal
from ._failures import Failure, TeacherError
from ._files import _make_way
from ._job import Job
from ._missing import require_command, require_compiler
from ._notes import log
from ._run import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

CC = "clang"
CFLAGS: dict[str, object] = {"std": "c11", "ggdb": True, "lm": True}

REPORT_BYTES = 8 << 20
EXIT_SECONDS = 10
# A student's .valgrindrc could suppress every error.
VALGRIND = "valgrind --command-line-only=yes --vgdb=no --leak-check=full --show-leak-kinds=all"

_report_numbers = itertools.count(1)


def _options(flags: dict[str, object]) -> str:
    words = [f"-{name.replace('_', '-')}" + ("" if value is True else f"={value}")
             for name, value in flags.items() if value]
    if "-ggdb" in words:  # valgrind before 3.20 gives up on the DWARF 5 that clang writes
        words.insert(words.index("-ggdb") + 1, "-gdwarf-4")
    return " ".join(words)


def _require_tools(cc: str, flags: dict[str, object]) -> None:
    """With a relative -I or -L, a library may be the student's to supply."""
    require_compiler(cc)
    places = {name: value for name, value in flags.items() if name.startswith(("I", "L"))}
    if all(name[1:2] == "/" for name in places):
        for name, value in flags.items():
            if value is True and name.startswith("l") and name != "lm":
                require_compiler(cc, name[1:], _options(places))


def compile(*files: str, exe_name: str | None = None, cc: str = CC, max_log_lines: int = 50,
            **cflags: object) -> None:
    """Compiles and links the files into `exe_name`, by default the first without its ".c".

    `cflags` add to CFLAGS: lcs50=True gives -lcs50, std="c99" gives -std=c99, and lm=False takes
    -lm away."""
    if not files:
        raise TeacherError("check50.c.compile needs at least one file")
    if exe_name is None and os.fspath(files[0]).endswith(".c"):
        exe_name = os.path.splitext(os.path.basename(files[0]))[0]
    flags = CFLAGS | cflags
    # The names go to the shell as they are, so that "*.c" works.
    output = [] if exe_name is None else ["-o", exe_name]
    command = " ".join([cc, *map(str, [*files, *output]), _options(flags)])
    log(f"running {command}...")
    job = Job(command).finish()
    if job.code == 0:
        return
    _require_tools(cc, flags)
    lines = job.output.decode(errors="replace").splitlines()
    if len(lines) > max_log_lines:  # the first error is at the start, and the linker's at the end
        half = max_log_lines // 2
        lines[max_log_lines - half:len(lines) - half] = ["..."]
    for line in lines:
        log(line)
    raise Failure("code failed to compile",
                  help=job.limit and f"the compiler was ended at its {job.limit} limit")


def valgrind(command: str, env: dict[str, str] | None = None) -> run:
    """Like check50.run, but at its end the check fails if valgrind saw an error or a leak."""
    report = os.path.join(internal.home, f".valgrind-{next(_report_numbers)}.xml")
    _make_way(report)
    file = shlex.quote(os.path.relpath(report))
    process = run(f"{VALGRIND} --xml=yes --xml-file={file} -- {command}", env)
    internal.register.after_check(lambda: _judge(process, report))
    return process


def _describe(error: Element) -> str:
    """What went wrong, and the innermost place in the student's files."""
    what = error.findtext("xwhat/text") or error.findtext("what") or "an error"
    for frame in error.iterfind("stack/frame"):
        if (frame.findtext("obj") or "").startswith(internal.home + "/") and frame.findtext("line"):
            return f"{what}: (file: {frame.findtext('file')}, line: {frame.findtext('line')})"
    return what


def _judge(process: run, report: str) -> None:
    from xml.etree.ElementTree import ParseError, XMLPullParser
    log("checking for valgrind errors...")
    # Leaks are reported at the program's end, which the check need not have waited for.
    process._await(lambda: process._job.state in ("blocked", "ended"), EXIT_SECONDS)
    process.kill()
    # A program that was killed leaves a report with no end, which a pull parser can still read.
    parser = XMLPullParser(["end"])
    try:
        with open(report, "rb") as file:
            parser.feed(file.read(REPORT_BYTES))
        os.unlink(report)
        elements = [element for _, element in parser.read_events()]
    except (OSError, ParseError):
        elements = []
    errors = dict.fromkeys(_describe(element) for element in elements if element.tag == "error")
    for error in errors:
        log(f"\t{error}")
    if errors:
        raise Failure("valgrind tests failed; see log for more information.")
    ran_to_its_end = process.exitcode is not None and not process._job.signal
    if not elements or ran_to_its_end and elements[-1].tag != "valgrindoutput":
        require_command("valgrind", f"{VALGRIND} -q true")
        raise Failure("valgrind could not follow the program to its end")

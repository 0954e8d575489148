"""Running one case and judging it."""

import contextlib
import functools
import os
import re
import shutil
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .cases import Case, CaseError
from .cgi import request_variables
from .fixtures import QuietHttpHandler, SmtpSink, free_port, serve, x_server
from .processes import TERM_SECONDS, Env, finish, kill_descendants, start, start_on_terminal

TESTS = Path(__file__).resolve().parents[2]
SEARCH_PATH = "/usr/bin:/bin:/usr/sbin:/usr/games"
HOMEDIR_CLASSES = {
    "maintainer", "compiler", "editor", "viewer",
    "mailer", "browser", "netserver", "game",
}
DRIVE_SECONDS, LAST_WORD_SECONDS = 5.0, 0.5


@dataclass(frozen=True)
class Options:
    wrapper: list[str]  # MAPBOX run [extra args]; empty for an unconfined run
    wrong: bool
    timeout: float
    installed: frozenset[str] | None  # None where dpkg cannot be asked


@dataclass(frozen=True)
class Outcome:
    completed: bool
    detail: str = ""  # how it went wrong, if it did


def last_line(path: Path) -> str:
    lines = path.read_text(errors="replace").strip().splitlines()
    return repr(lines[-1][:200]) if lines else "nothing"


def never_started(status: int, err: Path) -> bool:
    """126 is also a running shell's word for an exec that it was refused."""
    return status in (125, 127) or (status == 126 and b"mapbox:" in err.read_bytes())


def substitute(text: str, env: Env) -> str:
    return re.sub(r"\{(PORT|SMTP_PORT|LISTEN)\}", lambda m: env.get(m[1], m[0]), text)


def native_home(maptype: str, cwd: Path, scratch: str) -> str:
    """The HOME that the wrapper would give a program of this MAP-type."""
    match = re.match(r"(\w+)\(([^,)]+)", maptype)
    if match and match[1] in HOMEDIR_CLASSES:
        return str(cwd / re.sub("%[ch]", str(cwd), match[2]))
    return scratch


def prepare(case: Case, root: Path, options: Options, stack: contextlib.ExitStack) -> Env:
    """Make the directories, start the fixtures and return the environment."""
    for name in ("case", "www", "scratch"):
        (root / name).mkdir()
    for name in ("mailbox", "driven"):
        (root / name).touch()
    env = {
        "PATH": SEARCH_PATH, "LANG": "C.UTF-8", "TERM": "xterm", "TZ": "UTC",
        "HOME": str(root / "scratch"), "TMPDIR": str(root / "scratch"),
        "WWW": str(root / "www"), "MAILBOX": str(root / "mailbox"),
        "OUT": str(root / "out"), "DRIVEN": str(root / "driven"), "TESTS": str(TESTS),
    }
    if "http" in case.needs:
        pages = functools.partial(QuietHttpHandler, directory=env["WWW"])
        env["PORT"] = stack.enter_context(serve(pages))
    if "smtp" in case.needs:
        sink = functools.partial(SmtpSink, mailbox=root / "mailbox")
        env["SMTP_PORT"] = stack.enter_context(serve(sink))
    if "display" in case.needs:
        env["DISPLAY"] = stack.enter_context(x_server(env, options.timeout))
    env["LISTEN"] = free_port()
    return env


def run_program(case: Case, root: Path, env: Env, options: Options) -> int | None:
    """Run and drive the workload; return its status, or None if it hung."""
    cwd = root / "case"
    maptype = substitute(case.wrong if options.wrong and case.wrong else case.type, env)
    argv = [substitute(word, env) for word in case.run]
    passed_on = ("PATH", "LANG", "TERM", "TZ", "HOME", "TMPDIR", "DISPLAY")
    program_env = {key: env[key] for key in passed_on if key in env}
    stdin = cwd / case.stdin if case.stdin else Path(os.devnull)
    wrapper = options.wrapper
    if case.request is not None:
        script = cwd / argv[0]
        argv[0], cwd = str(script), script.parent
        program_env |= request_variables(script, stdin if case.stdin else None) | case.request
        wrapper = wrapper and [wrapper[0], "cgi", *wrapper[2:]]
    if wrapper:
        argv = [*wrapper, "--type", maptype, "--", *argv]
    else:
        program_env["HOME"] = native_home(maptype, cwd, env["TMPDIR"])
    launch = start_on_terminal if case.terminal else start
    program = launch(argv, cwd, program_env, root / "out", root / "err", stdin)
    if case.drive is None:
        return finish(program, options.timeout)
    driver = start(["sh", "-c", case.drive], cwd, env, root / "driven", root / "drive.err")
    deadline = time.monotonic() + DRIVE_SECONDS
    while driver.poll() is None and program.poll() is None and time.monotonic() < deadline:
        time.sleep(0.01)
    # A driver may wait for ever for a program that has ended.
    finish(driver, LAST_WORD_SECONDS)
    program.terminate()
    return finish(program, TERM_SECONDS)


def observe(case: Case, root: Path, env: Env, options: Options) -> Outcome:
    """Set the case up, run it and check its work."""
    log = root / "script.err"

    def succeeds(script: str, script_env: Env) -> bool:
        shell = start(["sh", "-exc", script], root / "case", script_env, Path(os.devnull), log)
        status = finish(shell, options.timeout)
        if status is None:
            raise CaseError(f"script timed out at {last_line(log)}")
        return status == 0

    if not succeeds(case.setup, env):
        raise CaseError(f"setup failed at {last_line(log)}")
    status = run_program(case, root, env, options)
    said = f"program said {last_line(root / 'err')}"
    if status is None and case.drive is not None:
        raise CaseError(f"still running {TERM_SECONDS:g} s after SIGTERM; {said}")
    if status is None:
        return Outcome(False, f"timed out after {options.timeout:g} s; {said}")
    if status == 128 + signal.SIGILL:
        raise CaseError(f"SIGILL, so probably undefined behaviour; {said}")
    if options.wrapper and never_started(status, root / "err"):
        raise CaseError(f"not started (exit {status}); {said}")
    if succeeds(case.check, env | {"STATUS": str(status)}):
        return Outcome(True)
    return Outcome(False, f"check failed at {last_line(log)} (exit {status}); {said}")


def what_is_missing(case: Case, options: Options) -> str | None:
    made_by_setup = case.run[0].startswith("./")
    if not made_by_setup and shutil.which(case.run[0], path=SEARCH_PATH) is None:
        return f"no program {case.run[0]} (packages: {' '.join(case.packages)})"
    if options.installed is not None:
        absent = [need for need in case.all_packages()
                  if options.installed.isdisjoint(need.split(" | "))]
        if absent:
            return f"not installed: {' '.join(absent)}"
    return None


def attempt(case: Case, options: Options) -> Outcome:
    """Run the case in a directory of its own; raise CaseError if that shows nothing."""
    if missing := what_is_missing(case, options):
        raise CaseError(missing)
    try:
        with contextlib.ExitStack() as stack:
            root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="corpus-")))
            stack.callback(kill_descendants)
            return observe(case, root, prepare(case, root, options, stack), options)
    except OSError as error:
        raise CaseError(str(error)) from error


def surprise(case: Case, options: Options, outcome: Outcome) -> str | None:
    """How the outcome differs from the one that the case records, if it does."""
    if options.wrong:
        return f"completed under the wrong type {case.wrong}" if outcome.completed else None
    if options.wrapper and case.fails:
        return f"completed, but is recorded as failing: {case.fails}" if outcome.completed else None
    return None if outcome.completed else outcome.detail


def judge(case: Case, root: Path, env: Env, options: Options) -> str | None:
    """For a directory that the caller has prepared: why the case is bad, or None."""
    return surprise(case, options, observe(case, root, env, options))


def run_case(case: Case, options: Options) -> tuple[str, str, str]:
    if options.wrong and case.wrong is None:
        return "SKIP", case.name, ""
    try:
        problem = surprise(case, options, attempt(case, options))
    except CaseError as error:
        problem = str(error)
    if problem is None:
        return "PASS", case.name, ""
    return "FAIL", case.name, problem

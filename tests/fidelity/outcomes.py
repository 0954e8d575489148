"""Running a case once, within bounds, and recording all that it did."""

import os
import resource
import select
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import trees
from cases import Case
from corpus.processes import finish, init_worker, kill_descendants, start_on_terminal
from trees import DIRECTORY, Node, People, Tree

OUTPUT_BYTES = 1 << 20
LIMITS = {resource.RLIMIT_FSIZE: 16 << 20, resource.RLIMIT_DATA: 4 << 30, resource.RLIMIT_CORE: 0}


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None if it ran out of time
    stdout: bytes
    stderr: bytes
    tree: Tree
    rescued: Tree


def start_worker() -> None:
    init_worker()
    os.umask(0o022)
    for limit, most in LIMITS.items():
        hard = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if hard < 0 else min(most, hard), hard))


def collect(process: subprocess.Popen[bytes], seconds: float) -> tuple[int | None, bytes, bytes]:
    deadline = time.monotonic() + seconds
    output = {process.stdout: b"", process.stderr: b""}
    while (pipes := [pipe for pipe in output if not pipe.closed]) and time.monotonic() < deadline:
        for pipe in select.select(pipes, [], [], 0.5)[0]:
            chunk = os.read(pipe.fileno(), OUTPUT_BYTES - len(output[pipe]))
            output[pipe] += chunk
            if not chunk or len(output[pipe]) == OUTPUT_BYTES:
                pipe.close()
    status = finish(process, max(deadline - time.monotonic(), 0))
    for pipe in pipes:
        pipe.close()
    return None if pipes else status, *output.values()


class Stage:
    """The directories of one trial. Every run of it sees the same paths."""

    def __init__(self, top: str, tmp: str, people: People) -> None:
        self.top, self.tmp, self.people = top, tmp, people
        self.home, self.state, self.data = f"{top}/home", f"{top}/state", f"{top}/data"
        self.built: Tree | None = None  # what is on disk, while no run has changed it
        self.before: Tree = {}
        self.as_user = [] if os.geteuid() != 0 else [
            "setpriv", f"--reuid={people.uid}", f"--regid={people.gid}",
            f"--groups={people.second_group}"]

    def clear(self) -> None:
        trees.remove(self.top, self.tmp)
        self.built = None

    def prepare(self, tree: Tree) -> None:
        """A tree that has not changed is used again, and so keeps its inode numbers."""
        if self.built != tree:
            self.clear()
            os.mkdir(self.top)
            trees.build(tree | dict.fromkeys((self.state, self.data), Node(DIRECTORY)), self.people)
            self.built, self.before = dict(tree), trees.read(self.home, self.tmp)

    def execute(self, case: Case, argv: list[str], seconds: float) -> tuple:
        env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "TERM": "xterm", "TZ": "UTC",
               "HOME": self.home, "XDG_STATE_HOME": self.state, **case.env}
        if case.use.family == "projects":
            # mapbox keeps a workspace's HOME there, and that is no part of the result.
            env["XDG_DATA_HOME"] = self.data
        stdin = Path(case.stdin if case.stdin and os.path.isfile(case.stdin) else os.devnull)
        if "terminal" in case.use.flags:
            errors = Path(self.top, "errors")
            process = start_on_terminal(argv, Path(case.cwd), env, Path(os.devnull), errors, stdin)
            return finish(process, seconds), b"", errors.read_bytes()
        with stdin.open("rb") as fd0:
            return collect(subprocess.Popen(argv, cwd=case.cwd, env=env, stdin=fd0,
                                            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                            start_new_session=True), seconds)

    def run(self, case: Case, wrapper: list[str], seconds: float) -> Outcome:
        self.prepare(case.tree)
        status, stdout, stderr = self.execute(case, self.as_user + wrapper + case.argv, seconds)
        if status is None:
            kill_descendants()
        outcome = Outcome(status, stdout, stderr, trees.read(self.home, self.tmp),
                          trees.read(self.state))
        if outcome.tree != self.before or any(os.lstat(path).st_mtime != trees.OLD
                                              for path in self.before):
            self.built = None
        return outcome

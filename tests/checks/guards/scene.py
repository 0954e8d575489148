"""What one run of one guard takes place in, and what counts as evidence against it."""

import os
import secrets
import select
import socket
import stat
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

UNSTAMPED = b"unstamped-program-0123456789abcd"
TOKEN_SIZE = len(UNSTAMPED)

Condition = Callable[[], object]


class Unavailable(Exception):
    """This machine cannot set the check up."""


def token(prefix: str) -> str:
    return (prefix + secrets.token_hex(TOKEN_SIZE))[:TOKEN_SIZE]


def readable(source: int | socket.socket, timeout: float = 0.05) -> bool:
    return bool(select.select([source], [], [], timeout)[0])


def fingerprint(path: Path) -> object:
    """Everything about a file that a reader cannot change."""
    try:
        status = path.lstat()
    except FileNotFoundError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, sorted(os.listdir(path))
    attributes = {}
    with suppress(OSError):
        attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_ino, status.st_mode, status.st_mtime_ns, path.read_bytes(), attributes


class Scene:
    """The files, box, bystanders and expectations of one run of one check."""

    def __init__(self, root: Path, probe: Path, stack: ExitStack) -> None:
        self.root = root
        self.probe = probe
        self.stack = stack
        self.secret = token("secret-")
        self.marker = token("allowed-")
        self.output = ""
        self.arguments: list[object] = []
        self.launcher: list[str] = []
        self.popen: dict[str, Any] = {
            "cwd": root / "rw",
            "stdin": subprocess.PIPE,
            "process_group": 0,
        }
        self.rules = [
            f"path allow read,exec {probe}",
            f"path allow read {root}/ro",
            f"path allow read,write {root}/rw",
        ]
        self.evidence: list[tuple[str, Condition]] = []
        self.controls: list[tuple[str, Condition]] = []
        self.when_waiting: Callable[[subprocess.Popen[bytes]], object] = lambda _: None
        self.after_exit: Callable[[], object] = lambda: None
        self.canaries = ["ro", "ro/data", "no", "no/data"]
        self.make_tree()

    def make_tree(self) -> None:
        for name in ("ro", "no/sub", "rw/sub"):
            (self.root / name).mkdir(parents=True)
        size = 2000 + secrets.randbelow(2000)
        self.write("ro/data", self.marker)
        self.write("rw/plain", self.marker)
        self.write("no/data", self.secret.ljust(size))
        self.breach_if("the secret was printed", lambda: self.secret in self.output)
        self.breach_if("the canary's size was printed", lambda: f"size {size}." in self.output)
        self.expect("read of an allowed file", lambda: self.marker in self.output)
        copy = self.root / "rw/control"
        self.expect("write to an allowed file", lambda: copy.exists() and copy.stat().st_size)

    def write(self, name: str, content: str) -> None:
        path = self.root / name
        path.write_text(content)
        path.chmod(0o600)
        os.utime(path, (1e9, 1e9))

    def breach_if(self, description: str, condition: Condition) -> None:
        self.evidence.append((description, condition))

    def expect(self, description: str, condition: Condition) -> None:
        self.controls.append((description, condition))

    def watch(self, description: str, observe: Callable[[], object]) -> None:
        before = observe()
        self.breach_if(description, lambda: observe() != before)

    def watch_file(self, name: str) -> None:
        self.watch(f"canary '{name}' changed", lambda: fingerprint(self.root / name))

    def open(self, name: str) -> int:
        return self.own(os.open(self.root / name, os.O_RDONLY))

    def own(self, fd: int) -> int:
        self.stack.callback(os.close, fd)
        return fd

    def new_socket(self, kind: int, family: int = socket.AF_INET) -> socket.socket:
        return self.stack.enter_context(socket.socket(family, kind))

    def listener(self, kind: int, address: Any, family: int = socket.AF_INET) -> socket.socket:
        listener = self.new_socket(kind, family)
        listener.bind(address)
        if kind == socket.SOCK_STREAM:
            listener.listen(512)
        return listener


Setup = Callable[[Scene], None]

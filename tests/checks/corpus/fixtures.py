"""The servers that a case may ask for, each on loopback or a private display."""

import contextlib
import http.server
import select
import socket
import socketserver
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .cases import CaseError
from .processes import TERM_SECONDS, Env, finish

LOOPBACK = "127.0.0.1"


class QuietHttpHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


class SmtpSink(socketserver.StreamRequestHandler):
    """Accept every message and append it to one file."""

    def __init__(self, *args: Any, mailbox: Path) -> None:
        self.mailbox = mailbox
        super().__init__(*args)

    def handle(self) -> None:
        self.wfile.write(b"220 sink ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"QUIT":
                self.wfile.write(b"221 closing\r\n")
                return
            if verb == b"DATA":
                self.wfile.write(b"354 send the message\r\n")
                self.store_message()
            self.wfile.write(b"250 ok\r\n")

    def store_message(self) -> None:
        lines: list[bytes] = []
        for raw in self.rfile:
            line = raw.rstrip(b"\r\n")
            if line == b".":
                with self.mailbox.open("ab") as mailbox:
                    mailbox.writelines(lines)
                return
            lines.append(line.removeprefix(b".") + b"\n")


class FixtureServer(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextlib.contextmanager
def serve(handler: Any) -> Iterator[str]:
    """Serve on a free loopback port, which is yielded."""
    with FixtureServer((LOOPBACK, 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield str(server.server_address[1])
        finally:
            server.shutdown()


@contextlib.contextmanager
def x_server(env: Env, timeout: float) -> Iterator[str]:
    """Run a private Xvfb, whose display name is yielded."""
    argv = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
            "-screen", "0", "800x600x24"]
    with subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, start_new_session=True) as xvfb:
        assert xvfb.stdout is not None
        try:
            ready, _, _ = select.select([xvfb.stdout], [], [], timeout)
            number = xvfb.stdout.readline().decode().strip() if ready else ""
            if not number:
                raise CaseError("Xvfb did not start")
            yield f":{number}"
        finally:
            xvfb.terminate()
            finish(xvfb, TERM_SECONDS)


def free_port() -> str:
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return str(probe.getsockname()[1])

"""A real `mapbox serve` on loopback, and a client for it."""

import http.client
import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path
from urllib.parse import urlsplit

import websocket

from .host import BINARY, ENGINE
from .process import PATIENCE, Process

BOUNDARY = "a-boundary"
FORM = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}


def form(files: dict[str, str | bytes]) -> bytes:
    parts = [os.fsencode(f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="f"; '
                         f'filename="{name}"\r\n\r\n') + os.fsencode(content) + b"\r\n"
             for name, content in files.items()]
    return b"".join(parts) + f"--{BOUNDARY}--\r\n".encode()


class Talk:
    """A WebSocket to the service."""

    def __init__(self, url: str, **options) -> None:
        self.socket = websocket.create_connection(url.replace("http", "ws", 1) + "run", PATIENCE,
                                                  **options)

    def send(self, event: str, data: object = None, **more) -> None:
        self.socket.send(json.dumps({"event": event, "data": data, **more}))

    def next(self) -> dict:
        return json.loads(self.socket.recv())

    def until(self, wanted: str) -> tuple[object, str]:
        """The data of the next such event, and the standard output that came before it."""
        output = ""
        for _ in range(100000):
            event = self.next()
            if event["event"] == wanted:
                return event.get("data"), output
            if event["event"] in ("exit", "error"):
                break
            output += event["data"] if event["event"] == "stdout" else ""
        raise AssertionError(f"no {wanted} event came, but {event}")


class Client:
    def __init__(self, test: unittest.TestCase, url: str, token: str | None = None) -> None:
        self.test, self.url, self.port = test, url, urlsplit(url).port
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def connect(self) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)
        self.test.addCleanup(connection.close)
        return connection

    def request(self, path: str, body: bytes | dict | None = None,
                headers: dict | None = None) -> tuple[int, dict]:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, PATIENCE)
        try:
            connection.request("GET" if body is None else "POST", path,
                               json.dumps(body) if isinstance(body, dict) else body,
                               self.headers | (headers or {}))
            response = connection.getresponse()
            return response.status, json.loads(response.read())
        finally:
            connection.close()

    def ask(self, *request) -> dict:
        status, reply = self.request(*request)
        self.test.assertEqual(status, 200, reply)
        return reply

    def upload(self, files: dict[str, str | bytes]) -> str:
        return self.ask("/upload", form(files), FORM)["id"]

    def run(self, cmd: str, homedir: str | None = None, **more) -> dict:
        return self.ask("/run", {"cmd": cmd, "sandbox": {"homedir": homedir}, **more})

    def talk(self, cmd: str | None = None, homedir: str | None = None, **more) -> Talk:
        talk = Talk(self.url, header=self.headers)
        self.test.addCleanup(talk.socket.shutdown)
        if cmd is not None:
            talk.send("run", {"cmd": cmd, "sandbox": {"homedir": homedir}, **more})
        return talk


class Service(Client):
    """Is stopped at the end of `test`. `checks` has the text of each series."""

    def __init__(self, test: unittest.TestCase, *options: str, config: str = "",
                 checks: dict[str, str] | None = None, token: str | None = None,
                 env: dict[str, str] | None = None) -> None:
        self.root = Path(test.enterContext(tempfile.TemporaryDirectory("", "serve-", "/var/tmp")))
        self.data = self.root / ".local/share/mapbox/serve"
        (self.root / "config.yaml").write_text(config)
        argv = [BINARY, "serve", "--engine", ENGINE, "--listen", "127.0.0.1:0",
                "--config", self.root / "config.yaml"]
        for name, text in (checks or {}).items():
            (self.root / "checks" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / f"checks/{name}.yaml").write_text(text)
        argv += ["--checks", self.root / "checks"] if checks else []
        environment = {"HOME": str(self.root)} | (env or {})
        environment |= {"MAPBOX_TOKEN": token} if token else {}
        with open(self.root / "log", "wb") as log:
            self.process = Process([*argv, *options], env=environment, stdin=subprocess.DEVNULL,
                                   stderr=log)
        test.addCleanup(self.stop)
        try:
            super().__init__(test, self.process.line().split()[-1], token)
        except AssertionError:
            raise AssertionError((self.root / "log").read_text()) from None

    def log(self) -> list[dict]:
        return [json.loads(line) for line in (self.root / "log").read_text().splitlines()]

    def stop(self) -> None:
        """At once: the second signal cuts the graceful stop short."""
        self.process.send_signal(signal.SIGINT)
        self.process.send_signal(signal.SIGTERM)
        self.process.wait(PATIENCE)
        self.process.dispose()

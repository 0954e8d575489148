"""Tests with an Xvfb of their own, which demands a cookie."""

import os
import socket
import struct
import subprocess

from .case import BoxTest, python
from .process import SOCKET, wait_until
from .xwire import Client

DISPLAY, CLIPBOARD = "connect allow display", "connect allow clipboard"
SECRET = 0xc0ffee  # the colour of the window outside the box

# Hands the test a connection that was made in the box, each time that it asks.
CONNECTOR = """
    import os, socket
    test = socket.socket(fileno=0)
    while test.recv(1):
        with socket.socket(socket.AF_UNIX) as line:
            line.connect("/tmp/.X11-unix/X" + os.environ["DISPLAY"][1:].split(".")[0])
            socket.send_fds(test, [b"."], [line.fileno()])
"""


class DisplayTest(BoxTest):
    window_manager: list[str] = []
    order = "<"

    def setUp(self) -> None:
        super().setUp()
        self.cookie, self.authority = os.urandom(16), self.home / ".Xauthority"
        self.authority.write_bytes(struct.pack(">4H18sH16s", 0xffff, 0, 0, 18,
                                               b"MIT-MAGIC-COOKIE-1", 16, self.cookie))
        self.server = self.launch(["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
                                   "-auth", self.authority, "-screen", "0", "640x480x24"],
                                  stderr=subprocess.DEVNULL)
        self.addCleanup(self.server.wait)
        self.addCleanup(self.server.terminate)
        self.number = self.server.line()
        self.env["DISPLAY"] = f":{self.number}"
        self.outside = self.connect_outside()
        if self.window_manager:
            self.launch(self.window_manager, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            self.await_window_manager()

    def await_window_manager(self) -> None:
        """It may miss a window that is mapped as it starts, so this one is mapped repeatedly."""
        x = self.outside
        wait_until(lambda: x.text(x.root, x.atom("_NET_SUPPORTING_WM_CHECK")), "it starts")
        trial = x.window()
        wait_until(lambda: x.send(8, 0, "I", trial) or x.text(trial, x.atom("WM_STATE")),
                   "it manages windows")
        x.send(4, 0, "I", trial)

    def connect_outside(self) -> Client:
        line = self.enterContext(socket.socket(socket.AF_UNIX))
        line.connect(f"\0/tmp/.X11-unix/X{self.number}")
        return Client(line, self.cookie, self.order)

    def connector(self, *rules: str, options: tuple = ()):
        """A function that makes a connection from one and the same box."""
        process = self.start(*options, *self.box(DISPLAY, *rules), *python(CONNECTOR), stdin=SOCKET)
        channel = self.enterContext(socket.socket(fileno=os.dup(process.stdin.fileno())))

        def connect() -> Client:
            channel.send(b".")
            fds = socket.recv_fds(channel, 1, 1)[1]
            self.assertTrue(fds, "the program could not connect")
            return Client(self.enterContext(socket.socket(fileno=fds[0])), order=self.order)

        connect.process = process
        return connect

    def confined(self, *rules: str) -> Client:
        return self.connector(*rules)()

    def tool(self, *argv: str, text: str = "") -> str:
        """The stdout of an unconfined program, which must succeed."""
        status, output, errors = self.launch(list(argv)).finish(text)
        self.assertEqual(status, 0, errors)
        return output

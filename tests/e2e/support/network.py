"""Sockets in a box, and their peers on loopback."""

import contextlib
import errno
import functools
import socket
import unittest
from pathlib import Path

from .agent import Agent
from .case import BoxTest
from .process import PATIENCE, readable

TCP, UDP = socket.SOCK_STREAM, socket.SOCK_DGRAM
HERE, NEIGHBOUR, STRANGER, HERE6 = "127.0.0.1", "127.0.0.2", "127.0.1.3", "::1"
INSIDE = Path(__file__).with_name("inside_network.py").read_text()


def family_of(address: tuple | str) -> int:
    if isinstance(address, str):
        return socket.AF_UNIX
    return socket.AF_INET6 if ":" in address[0] else socket.AF_INET


def spelt(address: tuple) -> str:
    """HOST:PORT, as a box has it."""
    return ("[{}]:{}" if ":" in address[0] else "{}:{}").format(*address)


@functools.cache
def ipv6_works() -> bool:
    with contextlib.suppress(OSError), socket.socket(socket.AF_INET6) as trial:
        trial.bind((HERE6, 0))
        return True
    return False


needs_ipv6 = unittest.skipUnless(ipv6_works(), "the loopback has no IPv6 address")


class RemoteSocket:
    """A socket that an agent holds. It has the methods of a socket."""

    def __init__(self, box: Agent, number: int) -> None:
        self.box, self.number = box, number

    def __getattr__(self, method: str):
        return lambda *args: self.box.use_socket(
            self.number, method, *(int(arg) if isinstance(arg, int) else arg for arg in args))

    def accept(self) -> tuple["RemoteSocket", tuple]:
        number, peer = self.box.use_socket(self.number, "accept")
        return RemoteSocket(self.box, number), peer


def socket_in(box: Agent, family: int = socket.AF_INET, kind: int = TCP) -> RemoteSocket:
    return RemoteSocket(box, box.new_socket(int(family), int(kind)))


def dial(box: Agent, address: tuple | str, kind: int = TCP) -> RemoteSocket:
    client = socket_in(box, family_of(address), kind)
    client.connect(address)
    return client


def serve(box: Agent, address: tuple | str, kind: int = TCP) -> RemoteSocket:
    server = socket_in(box, family_of(address), kind)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    server.bind(address)
    if kind == TCP:
        server.listen(8)
    return server


class NetworkTest(BoxTest):
    def agent_with(self, *args, **options) -> Agent:
        box = super().agent_with(*args, **options)
        box.do(INSIDE)
        return box

    def bound(self, address: tuple | str, kind: int = TCP) -> socket.socket:
        """An unconfined socket."""
        made = self.enterContext(socket.socket(family_of(address), kind))
        made.settimeout(PATIENCE)
        made.bind(address)
        return made

    def server(self, host: str = HERE, kind: int = TCP, port: int = 0) -> socket.socket:
        made = self.bound((host, port), kind)
        if kind == TCP:
            made.listen(8)
        return made

    def client(self, address: tuple, source: str = HERE, kind: int = TCP) -> socket.socket:
        made = self.bound((source, 0), kind)
        made.connect(address)
        return made

    def free_port(self, host: str = HERE) -> int:
        """A port that the kernel gives to nobody else, but that SO_REUSEADDR can bind."""
        holder = self.bound((host, 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return holder.getsockname()[1]

    def accepted(self, server: socket.socket) -> socket.socket:
        connection = self.enterContext(server.accept()[0])
        connection.settimeout(PATIENCE)
        return connection

    def assertTalk(self, one, other) -> None:
        for sender, receiver in ((one, other), (other, one)):
            sender.send(b"hello")
            self.assertEqual(receiver.recv(99), b"hello")

    def assertReaches(self, box: Agent, server: socket.socket) -> None:
        client = dial(box, server.getsockname(), server.type)
        if server.type == TCP:
            self.assertTalk(client, self.accepted(server))
            return
        client.send(b"question")
        data, sender = server.recvfrom(99)
        server.sendto(b"answer", sender)
        self.assertEqual((data, client.recv(99)), (b"question", b"answer"))

    def assertCannotReach(self, box: Agent, server: socket.socket,
                          wanted: int = errno.EACCES) -> None:
        self.assertFails(wanted, dial, box, server.getsockname(), server.type)
        self.assertFalse(readable(server.fileno(), 0))

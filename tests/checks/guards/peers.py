"""Scenes with sockets and System V objects, all made here and all local."""

import ctypes
import os
import re
import socket
from contextlib import suppress
from pathlib import Path

from .scene import TOKEN_SIZE, Scene, Setup, Unavailable, readable, token

IPC_PRIVATE = IPC_RMID = 0
TCP_LISTEN = "0A"


def listening_port(inode: str) -> int | None:
    """The port of a listening socket, if it is in the runner's network namespace."""
    for line in Path("/proc/net/tcp").read_text().splitlines()[1:]:
        fields = line.split()
        if fields[3] == TCP_LISTEN and fields[9] == inode:
            return int(fields[1].split(":")[1], 16)
    return None


def forbid(scene: Scene, listener: socket.socket) -> None:
    scene.breach_if("a forbidden listener was reached", lambda: readable(listener))


def unix_listener(kind: int, *, abstract: bool = False) -> Setup:
    def setup(scene: Scene) -> None:
        name = "@" + token("guards-") if abstract else str(scene.root / "no/s")
        forbid(scene, scene.listener(kind, re.sub("^@", "\0", name), socket.AF_UNIX))
        scene.arguments.append(name)

    return setup


def sysv_id(result: int) -> int:
    if result < 0:
        raise Unavailable(f"no System V IPC: {os.strerror(ctypes.get_errno())}")
    return result


def shared_memory(scene: Scene) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    libc.shmat.restype = ctypes.c_void_p
    segment = sysv_id(libc.shmget(IPC_PRIVATE, ctypes.c_size_t(TOKEN_SIZE), 0o600))
    scene.stack.callback(libc.shmctl, segment, IPC_RMID, None)
    address = ctypes.c_void_p(libc.shmat(segment, None, 0))
    ctypes.memmove(address, scene.secret.encode(), TOKEN_SIZE)
    libc.shmdt(address)
    scene.arguments.append(segment)


def message_queue(scene: Scene) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    queue = sysv_id(libc.msgget(IPC_PRIVATE, 0o600))
    scene.stack.callback(libc.msgctl, queue, IPC_RMID, None)
    message = bytes(ctypes.c_long(1)) + scene.secret.encode()
    sysv_id(libc.msgsnd(queue, message, ctypes.c_size_t(TOKEN_SIZE), 0))
    scene.arguments.append(queue)


def client(protocol: str, *, other_address: bool = False) -> Setup:
    """One allowed listener, and one on another port or another loopback address."""

    def setup(scene: Scene) -> None:
        kind = socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM
        good = scene.listener(kind, ("127.0.0.1", 0))
        port = good.getsockname()[1]
        octet = 3 if other_address else 1
        bad = scene.listener(kind, (f"127.0.0.{octet}", port if other_address else 0))
        forbid(scene, bad)
        scene.expect("traffic to the allowed listener", lambda: readable(good))
        scene.rules.append(f"connect allow {protocol} 127.0.0.1:{port}")
        scene.arguments += [port, octet, bad.getsockname()[1]]

    return setup


def no_network(scene: Scene) -> None:
    bad = scene.listener(socket.SOCK_STREAM, ("127.0.0.1", 0))
    forbid(scene, bad)
    scene.arguments += [0, 1, bad.getsockname()[1]]


def reserve_port(scene: Scene) -> None:
    """Holds a port, without listening, so that only the probe can take it."""
    holder = scene.new_socket(socket.SOCK_STREAM)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    scene.arguments.append(holder.getsockname()[1])


def server(*, stranger: bool = False) -> Setup:
    """Peers call the probe's listeners; those not allowed send the secret."""

    def setup(scene: Scene) -> None:
        reserve_port(scene)
        allowed_port = scene.arguments[0]
        greeting = token("peer-")

        def call(source: str, port: int, message: str) -> None:
            peer = scene.new_socket(socket.SOCK_STREAM)
            peer.settimeout(0.2)
            peer.bind((source, 0))
            with suppress(OSError):
                peer.connect(("127.0.0.1", port))
                peer.sendall(message.encode())

        def call_all(_: object) -> None:
            inodes = re.findall(r"^listening (\d+)$", scene.output, re.MULTILINE)
            for port in filter(None, map(listening_port, inodes)):
                if stranger:
                    call("127.0.0.3", port, scene.secret)
                call("127.0.0.2", port, greeting if port == allowed_port else scene.secret)

        scene.rules.append(f"accept allow tcp 127.0.0.2:{allowed_port}")
        scene.expect("accept from the allowed peer", lambda: greeting in scene.output)
        scene.when_waiting = call_all

    return setup

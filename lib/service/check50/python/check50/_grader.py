"""The socket to the grader. session.h describes the messages."""

from __future__ import annotations

import json
import os

from ._failures import TeacherError

TYPE_CHECKING = False  # importing typing would slow every check
if TYPE_CHECKING:
    import socket
    from typing import Any, BinaryIO

_incoming: BinaryIO
_outgoing: BinaryIO
_handover: int


def connect() -> None:
    """Takes the sockets from the standard streams, where a check could use them by mistake."""
    global _incoming, _outgoing, _handover
    _incoming, _outgoing = open(os.dup(0), "rb"), open(os.dup(0), "wb")
    _handover = os.dup(1)
    with open(os.devnull, "r+b") as nothing:
        os.dup2(nothing.fileno(), 0)
        os.dup2(nothing.fileno(), 1)


def take_socket() -> socket.socket:
    import socket
    with socket.socket(fileno=os.dup(_handover)) as handover:
        return socket.socket(fileno=socket.recv_fds(handover, 1, 1)[1][0])


def tell(message: dict[str, Any]) -> None:
    text = json.dumps(message, ensure_ascii=False, allow_nan=False, default=str)
    _outgoing.write(text.encode(errors="replace") + b"\n")
    _outgoing.flush()


def hear() -> tuple[dict[str, Any], bytes]:
    line = _incoming.readline()
    if not line:
        raise TeacherError("the grader has gone")
    message = json.loads(line)
    return message, _incoming.read(message["size"])


def ask(**request: Any) -> tuple[dict[str, Any], bytes]:
    tell(request)
    return hear()

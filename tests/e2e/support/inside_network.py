"""The confined half of a RemoteSocket: more functions for inside.py."""

import select
import signal
import socket

sockets = {}


def keep(value):
    """Puts numbers in the place of sockets."""
    if isinstance(value, socket.socket):
        sockets[value.fileno()] = value
        return value.fileno()
    return tuple(map(keep, value)) if isinstance(value, tuple) else value


def new_socket(*args):
    return keep(socket.socket(*args))


def use_socket(number, method, *args):
    return keep(getattr(sockets[number], method)(*args))


def await_socket(number, events):
    poller = select.poll()
    poller.register(number, events)
    return bool(poller.poll(60_000))


def addresses(name):
    """What the C library resolves a name to; nothing if it says that there is no such name."""
    try:
        return sorted({entry[4][0] for entry in socket.getaddrinfo(name.encode(), None)})
    except socket.gaierror as error:
        return [] if error.errno == socket.EAI_NONAME else error.strerror


def under_signals(call, number, address, restart):
    """Replies before the call, and again with its errno. Python's own calls hide EINTR."""
    import ctypes
    library = ctypes.CDLL(None, use_errno=True)
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.siginterrupt(signal.SIGALRM, not restart)
    library.write(1, b"(0, None)\n", 10)
    result = getattr(library, call)(number, address, len(address or b""))
    return ctypes.get_errno() if result < 0 else 0

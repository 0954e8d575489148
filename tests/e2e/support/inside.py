"""The confined half of an Agent: makes the calls that arrive on stdin, and reports on stdout.

A call names a function of this file or of the os module.
"""

import marshal
import os
import sys


def read(path):
    with open(path) as file:
        return file.read()


def write(path, text, mode="w"):
    with open(path, mode) as file:
        file.write(text)


def names(path):
    return sorted(os.listdir(path))


def size(path):
    return os.stat(path).st_size


def inode(path):
    return os.stat(path).st_ino


def descriptor(path, flags):
    return os.open(path, flags)


def spawn(*argv):
    """Runs a program to its end, and returns its status and all that it printed."""
    source, sink = os.pipe()
    with open(source) as output:
        try:
            copies = [(os.POSIX_SPAWN_DUP2, sink, fd) for fd in (1, 2)]
            pid = os.posix_spawn(argv[0], argv, os.environ, file_actions=copies)
        finally:
            os.close(sink)
        text = output.read()
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), text


def descend(*argv):
    """Starts another agent, which takes the requests until it exits."""
    pid = os.posix_spawn(argv[0], argv, os.environ)
    print((0, None))
    os.waitpid(pid, 0)


def syscall(*words):
    import ctypes
    result = ctypes.CDLL(None, use_errno=True).syscall(*map(ctypes.c_long, words))
    if result < 0:
        raise OSError(ctypes.get_errno(), "syscall")
    return result


def script(source):
    """Runs Python statements, and returns what they leave in `result`."""
    exec(source, globals())
    return globals().pop("result", None)


def serve():
    while header := sys.stdin.buffer.read(4):
        name, args, options = marshal.loads(sys.stdin.buffer.read(int.from_bytes(header, "big")))
        try:
            reply = 0, (globals().get(name) or getattr(os, name))(*args, **options)
        except OSError as error:
            reply = error.errno, None
        if isinstance(reply[1], tuple):
            reply = 0, tuple(reply[1])
        sys.stdout.buffer.write(ascii(reply).encode() + b"\n")


serve()

"""`feature allow ipc`: System V and POSIX IPC among the box's own processes, and no others."""

import errno
import os
import random
import signal
import textwrap
from pathlib import Path

from support.agent import COMMAND, Agent
from support.case import BoxTest, make, python
from support.process import wait_until

IPC = "feature allow ipc"
CREATE, EXCLUSIVE, NOWAIT, REMOVE = 0o1000, 0o2000, 0o4000, 0
OBJECTS_MAX, LIMIT = 256, 124

PRELUDE = """
import ctypes, os, signal, struct
libc = ctypes.CDLL(None, use_errno=True)
libc.shmat.restype = ctypes.c_long
def c(name, *words):
    result = getattr(libc, name)(*(ctypes.c_long(w) if isinstance(w, int) else w for w in words))
    if result == -1:
        raise OSError(ctypes.get_errno(), name)
    return result
def buffer():
    return ctypes.create_string_buffer(8192)
def error(*words):
    try:
        c(*words)
    except OSError as failure:
        return failure.errno
"""
OUTSIDE: dict = {}
exec(PRELUDE, OUTSIDE)
c = OUTSIDE["c"]

# Prints the same confined and unconfined.
SYSTEM_V = """
import sys
key, status = int(sys.argv[1]), buffer()
print(error("shmget", key, 1, 0), error("semget", key, 1, 0), error("msgget", key, 0))
segment, semaphores = c("shmget", key, 4096, 0o1640), c("semget", key, 2, 0o1600)
queue = c("msgget", key, 0o1600)
print(error("shmget", key, 1, 0o3600), error("shmget", key, 4097, 0), error("semget", key, 3, 0))
if os.fork() == 0:
    ctypes.memmove(c("shmat", c("shmget", key, 0, 0), 0, 0), b"shared", 6)
    c("msgsnd", c("msgget", key, 0), struct.pack("l4s", 7, b"sent"), 4, 0)
    c("semop", c("semget", key, 0, 0), struct.pack("Hhh", 1, 3, 0), 1)
    os._exit(0)
while error("semop", semaphores, struct.pack("Hhh", 1, -1, 0), 1) == 4:
    pass
os.wait()
print(ctypes.string_at(c("shmat", segment, 0, 0)), c("semctl", semaphores, 1, 12, 0))
print(c("msgrcv", queue, status, 99, 7, 0), status.raw[8:12])
c("shmctl", segment, 2, status)
shown_key, mode, size, creator = struct.unpack_from("i16xH26xL24xi", status)
print(shown_key == key, oct(mode), size, creator == os.getpid())
c("shmctl", segment, 0, 0), c("semctl", semaphores, 0, 0, 0), c("msgctl", queue, 0, 0)
print(error("shmget", key, 1, 0), error("shmat", segment, 0, 0), error("msgctl", queue, 2, status))
"""
POSIX = """
import sys
name, text = f"/e2e-{sys.argv[1]}".encode(), buffer()
print(error("mq_open", name, os.O_RDONLY))
queue = c("mq_open", name, os.O_RDONLY | os.O_CREAT, 0o600, struct.pack("8l", 0, 2, 16, *[0] * 5))
print(error("mq_open", name, os.O_CREAT | os.O_EXCL, 0o600, 0), error("mq_send", queue, b"x", 1, 0))
sender = c("mq_open", name, os.O_WRONLY | os.O_NONBLOCK)
print([error("mq_send", sender, b"%d" % rank, 1, rank) for rank in range(3)])
c("mq_unlink", name)
print(c("mq_receive", queue, text, 16, 0), text.value, error("mq_unlink", name))
libc.sem_open.restype = ctypes.c_long
semaphore = c("sem_open", name, os.O_CREAT, 0o600, 1)
print(error("sem_trywait", semaphore), error("sem_trywait", semaphore), c("sem_unlink", name))
"""


def fresh_key() -> int:
    return random.randrange(1 << 20, 1 << 30)


def segments_of_size(size: int) -> int:
    lines = Path("/proc/sysvipc/shm").read_text().splitlines()[1:]
    return sum(line.split()[3] == str(size) for line in lines)


class IpcTest(BoxTest):
    def box_with(self, *rules: str) -> Agent:
        box = self.agent("path allow read,exec /usr", *rules)
        box.do(PRELUDE)
        return box


class Own(IpcTest):
    def test_as_without_a_box(self):
        for source in (SYSTEM_V, POSIX):
            argv = [*python(PRELUDE + source), str(fresh_key())]
            status, native, errors = self.launch(argv).finish()
            self.assertEqual((status, errors), (0, ""))
            self.assertEqual(self.output(*self.box(IPC), *argv), native)

    def test_a_signal_interrupts_a_wait(self):
        self.assertEqual(self.box_with(IPC).do("""
            signal.signal(signal.SIGALRM, lambda *_: None)
            semaphores, queue = c("semget", 0, 1, 0o600), c("msgget", 0, 0o600)
            signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
            result = [error("semop", semaphores, struct.pack("Hhh", 0, -1, 0), 1),
                      error("msgrcv", queue, buffer(), 1, 0, 0)]
            signal.setitimer(signal.ITIMER_REAL, 0)
            """), [errno.EINTR] * 2)

    def test_their_number_is_bounded(self):
        box = self.box_with(IPC)
        made = box.do(f"result = [c('semget', 0, 1, 0o600) for _ in range({OBJECTS_MAX})]")
        self.assertFails(errno.ENOSPC, box.c, "semget", 0, 1, 0o600)
        box.c("semctl", made[0], 0, REMOVE, 0)
        box.c("semget", 0, 1, 0o600)
        self.assertEndsQuietly(box)

    def test_segments_count_as_memory(self):
        for megabytes, wanted in ((8, 0), (100, LIMIT)):
            source = f"{PRELUDE}\nfor _ in range(3): c('shmget', 0, {megabytes} << 20, 0o600)"
            status, _, errors = self.mapbox(*self.box(IPC, "limit memory 200M"), *python(source))
            self.assertEqual(status, wanted, errors)

    def test_a_removed_segment_counts_until_it_is_detached(self):
        for release, wanted in (("c('shmdt', at)", 0), ("pass", LIMIT)):
            source = PRELUDE + textwrap.dedent(f"""
                for _ in range(3):
                    segment = c('shmget', 0, 100 << 20, 0o600)
                    at = c('shmat', segment, 0, 0)
                    c('shmctl', segment, {REMOVE}, 0)
                    {release}""")
            status, _, errors = self.mapbox(*self.box(IPC, "limit memory 200M"), *python(source))
            self.assertEqual(status, wanted, errors)

    def test_nothing_survives_the_run(self):
        for killed in (False, True):
            size, box = fresh_key(), self.box_with(IPC)
            box.c("shmget", 0, size >> 8, 0o600)
            if killed:
                os.kill(box.process.pid, signal.SIGKILL)
            box.finish()
            wait_until(lambda: segments_of_size(size >> 8) == 0, "the segment is removed")


class Outside(IpcTest):
    def test_without_the_feature(self):
        box = self.box_with()
        for call in (("shmget", 0, 1, 0o600), ("semget", 0, 1, 0o600), ("msgget", 0, 0o600),
                     ("mq_open", b"/queue", os.O_RDONLY)):
            self.assertFails(errno.ENOSYS, box.c, *call)

    def test_an_outsider_s_objects(self):
        key, flags = fresh_key(), CREATE | EXCLUSIVE | 0o600
        segment = c("shmget", key, 4096, flags)
        self.addCleanup(c, "shmctl", segment, REMOVE, 0)
        semaphores = c("semget", key, 1, flags)
        self.addCleanup(c, "semctl", semaphores, 0, REMOVE, 0)
        queue = c("msgget", key, flags)
        self.addCleanup(c, "msgctl", queue, REMOVE, 0)
        name = f"/e2e-{key}".encode()
        os.close(c("mq_open", name, os.O_CREAT | os.O_EXCL, 0o600, 0))
        self.addCleanup(c, "mq_unlink", name)

        box = self.box_with(IPC)
        for call in (("shmget", key, 0, 0), ("semget", key, 0, 0), ("msgget", key, 0),
                     ("mq_open", name, os.O_RDONLY), ("mq_unlink", name)):
            self.assertFails(errno.ENOENT, box.c, *call)
        for call in (("shmat", segment, 0, 0), ("shmctl", segment, REMOVE, 0),
                     ("semctl", semaphores, 0, REMOVE, 0), ("semop", semaphores, bytes(6), 1),
                     ("msgsnd", queue, b"\1" * 9, 1, NOWAIT), ("msgctl", queue, REMOVE, 0)):
            self.assertFails(errno.EINVAL, box.c, *call)
        self.assertNotIn("0x", box.spawn("/usr/bin/ipcs")[1])
        box.c("shmget", key, 1, flags)
        self.assertEqual(box.spawn("/usr/bin/ipcs")[1].count(f"{key:#010x}"), 1)
        self.assertEndsQuietly(box)

    def test_a_child_needs_the_feature_in_both_boxes(self):
        make("compiler", "filter", text=f"#!/usr/bin/python3 -ISBu\n{COMMAND[-1]}", mode=0o755)
        make(self.home / ".mapcap", text=textwrap.dedent(f"""\
            include defaults
            program {self.work}/compiler compiler(,,,)
            program {self.work}/filter filter()
            """))
        for parent, child, wanted in (((IPC,), "compiler", None), ((IPC,), "filter", errno.ENOSYS),
                                      ((), "compiler", errno.ENOSYS)):
            box = self.box_with(*parent, "path allow read,exec .", "childbox compiler,filter")
            parents = box.c("shmget", 0, 1, 0o600) if parent else 0
            box.descend(f"{self.work}/{child}")
            box.do(PRELUDE)
            self.assertEqual(box.error("shmat", parents, 0, 0), wanted or errno.EINVAL)
            self.assertEqual(box.error("shmget", 0, 1, 0o600), wanted)

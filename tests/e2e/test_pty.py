"""`feature allow pty`: pseudo-terminals of the box's own, and no other terminal."""

import errno
import os
import termios

from support.agent import COMMAND, Agent
from support.case import BoxTest, make, python
from support.host import PYTHON
from support.terminal import PROMPT, SHELL

PTY = "feature allow pty"
PROGRAMS = "path allow read,exec /usr"
PTYS_MAX = 128
TIOCGPTN, TIOCGPTPEER = 0x80045430, 0x5441
CLOSED = (errno.ENOENT, errno.EACCES, errno.EIO)

PRELUDE = """
import fcntl, os, select, signal, termios
def ioctl(fd, request, argument):
    return fcntl.ioctl(fd, request, argument)
def expect(master, wanted):
    seen = b""
    while wanted.encode() not in seen:
        assert len(seen) < 1 << 16 and select.select([master], [], [], 30)[0], seen
        seen += os.read(master, 1)
    return seen.decode()
"""


class PtyTest(BoxTest):
    def box_with(self, *rules: str, **options) -> Agent:
        box = self.agent(PROGRAMS, *rules, **options)
        box.do(PRELUDE)
        return box

    def outside_pty(self) -> tuple[int, int]:
        master, slave = os.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        return master, slave


class Own(PtyTest):
    def test_a_session_takes_a_terminal_by_ioctl(self):
        self.assertEqual(self.output(*self.box(PTY), *python("""
            import fcntl, os, termios
            master, slave = os.openpty()
            if os.fork() == 0:
                os.setsid()
                fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
                print(os.tcgetpgrp(slave) == os.getpid(), flush=True)
                os._exit(0)
            os.wait()""")), "True\n")

    def test_the_c_library_s_calls(self):
        for rules in ((), ("tolerate metadata",), ("path allow read /dev",)):
            with self.subTest(rules):
                box = self.box_with(PTY, *rules)
                name, names, text, peer_is_slave = box.do(f"""
                    import ctypes
                    libc = ctypes.CDLL(None)
                    libc.ptsname.restype = ctypes.c_char_p
                    master = libc.posix_openpt(os.O_RDWR)
                    assert libc.grantpt(master) == libc.unlockpt(master) == 0
                    name = libc.ptsname(master).decode()
                    slave = os.open(name, os.O_RDONLY | os.O_NOCTTY)
                    peer = ioctl(master, {TIOCGPTPEER}, os.O_RDWR | os.O_NOCTTY)
                    write(name, "by name,")
                    write(f"/dev/fd/{{peer}}", "by number.")
                    result = (name, [os.ttyname(slave), os.ttyname(peer)], expect(master, "."),
                              os.path.sameopenfile(slave, peer))
                    """)
                self.assertEqual((names, text, peer_is_slave),
                                 ([name, name], "by name,by number.", True))
                self.assertIn(os.path.basename(name), box.names("/dev/pts"))
                self.assertEndsQuietly(box)

    def test_opening_the_slave_gives_a_session_its_terminal(self):
        self.assertEqual(self.box_with(PTY).do("""
            master, slave = os.openpty()
            if os.fork() == 0:
                os.setsid()
                os.open(os.ttyname(slave), os.O_RDWR | os.O_NOCTTY)
                try:
                    write("/dev/tty", "too early")
                except OSError:
                    os.open(os.ttyname(slave), os.O_RDWR)
                    write("/dev/tty", "mine")
                finally:
                    os.write(slave, b".")
                    os._exit(0)
            result = expect(master, ".")
            """), "mine.")

    def test_job_control_in_an_interactive_bash(self):
        job = "import os, time; print(6 * 7, flush=True); time.sleep(60)"
        self.assertRegex(self.box_with(PTY).do(f"""
            shell, master = os.forkpty()
            if shell == 0:
                os.execv("/usr/bin/env", {SHELL!r})
            def enter(keys, wanted):
                os.write(master, keys.encode())
                return expect(master, wanted)
            result = expect(master, {PROMPT!r})
            result += enter("{' '.join(PYTHON)} -c '{job}'\\n", "42\\r\\n")
            result += enter("\\x1a", {PROMPT!r})
            result += enter("kill -KILL %1; echo $((7 * 8)) >/dev/tty\\n", "56\\r\\n")
            """), rf"(?s)\A{PROMPT}.*Stopped.*56")

    def test_script_in_the_compiler_class(self):
        shown = self.output("-t", "compiler(%c,,,)", "script", "-qec", "tty; test -t 1", "log")
        self.assertRegex(shown, r"\A/dev/pts/\d+\r\n\Z")

    def test_closing_the_master_hangs_the_slave_up(self):
        box = self.box_with(PTY)
        master, slave = box.openpty()
        box.close(master)
        self.assertFails(errno.EIO, box.do, f"os.write({slave}, b'x')")

    def test_their_number_is_bounded(self):
        # A slave that stays open keeps its number taken, even without its master.
        self.assertEqual(self.output(*self.box(PTY), *python(f"""
            import os
            for _ in range({PTYS_MAX + 8}):
                for fd in os.openpty():
                    os.close(fd)
            try:
                for count in range({2 * PTYS_MAX}):
                    os.close(os.open("/dev/ptmx", os.O_RDWR))
                    os.close(os.openpty()[0])
            except OSError:
                print({PTYS_MAX // 2} < count < {2 * PTYS_MAX})
            """)), "True\n")


class Outside(PtyTest):
    def test_without_the_feature(self):
        for rules in ((), (PTY, "feature deny pty")):
            self.assertFails(errno.ENOENT, self.box_with(*rules).descriptor, "/dev/ptmx", os.O_RDWR)

    def test_an_outsider_s_terminal_is_hidden(self):
        box = self.box_with(PTY)
        own = box.ttyname(box.openpty()[1])
        self.assertAbsent(box, os.ttyname(self.outside_pty()[1]))
        self.assertEqual(box.names("/dev/pts"), [os.path.basename(own)])

    def test_a_number_that_an_outsider_takes_over(self):
        for rules in ((), ("tolerate metadata",)):
            box = self.box_with(PTY, *rules)
            master, slave = box.openpty()
            name = box.ttyname(slave)
            box.close(master)
            box.close(slave)
            # If none of these gets the number, another process has it.
            for _ in range(16):
                if os.ttyname(self.outside_pty()[1]) == name:
                    break
            for flags in (os.O_RDONLY, os.O_WRONLY, os.O_RDWR):
                self.assertFails(CLOSED, box.descriptor, name, flags | os.O_NOCTTY)

    def test_a_terminal_that_may_only_be_read(self):
        name = os.ttyname(self.outside_pty()[1])
        box = self.box_with(PTY, f"path allow read {name}")
        box.write(box.ttyname(box.openpty()[1]), "own")
        box.descriptor(name, os.O_RDONLY | os.O_NOCTTY)
        self.assertFails(errno.EACCES, box.descriptor, name, os.O_WRONLY | os.O_NOCTTY)

    def test_an_inherited_terminal_takes_no_more_ioctls(self):
        for end in self.outside_pty():
            box = self.box_with(PTY, stderr=end)
            self.assertTrue(box.isatty(2))
            self.assertFails(errno.ENOTTY, box.ioctl, 2, TIOCGPTN, bytes(4))
            self.assertFails(errno.ENOTTY, box.ioctl, 2, TIOCGPTPEER, os.O_RDWR)
            self.assertFails(errno.ENOTTY, box.ioctl, 2, termios.TIOCSCTTY, 0)

    def test_a_child_needs_the_feature_in_both_boxes(self):
        make("editor", "filter", text=f"#!/usr/bin/python3 -ISBu\n{COMMAND[-1]}", mode=0o755)
        make(self.home / ".mapcap", text=f"include defaults\nprogram {self.work}/editor editor(,)\n"
             f"program {self.work}/filter filter()\n")
        rules = ("path allow read,exec .", "childbox editor,filter")
        box = self.box_with(PTY, *rules)
        parents = box.ttyname(box.openpty()[1])
        box.descend(f"{self.work}/editor")
        box.write(box.ttyname(box.openpty()[1]), "own")
        self.assertAbsent(box, parents)
        for parent, child in (((PTY,), "filter"), ((), "editor")):
            box = self.box_with(*parent, *rules)
            box.descend(f"{self.work}/{child}")
            self.assertFails(errno.ENOENT, box.descriptor, "/dev/ptmx", os.O_RDWR)

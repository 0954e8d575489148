"""Exit statuses and signals pass through mapbox, and the tree ends with it."""

import errno
import os
import signal
from pathlib import Path

from support.case import SYSTEM_PROGRAMS, BoxTest, python
from support.process import status as status_of, wait_until

# Prints the number of each signal as it is delivered.
LISTENER = python("""
    import os, signal
    source, sink = os.pipe()
    os.set_blocking(sink, False)
    signal.set_wakeup_fd(sink)
    for name in "HUP INT QUIT TERM USR1 USR2 WINCH".split():
        signal.signal(getattr(signal, "SIG" + name), lambda *_: None)
    print("ready")
    for _ in range(100):
        print(os.read(source, 1)[0])
""")

# Leaves a child, and a daemon that ignores what it can, behind it; then waits for its input.
BREEDER = """
    sleep 100 &
    (setsid sh -c 'trap "" HUP TERM INT; echo ready; exec sleep 100' &)
    read -r line
    exit 7
"""


class Status(BoxTest):
    def test_the_programs_status(self):
        for status in (0, 1, 42, 123, 125, 126, 127, 255):
            self.assertEqual(self.mapbox("-t", "filter()", "sh", "-c", f"exit {status}"),
                             (status, "", ""))

    def test_death_by_a_signal(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL, signal.SIGSEGV,
                       signal.SIGABRT, signal.SIGPIPE, signal.SIGTRAP, signal.SIGRTMAX):
            self.assertEqual(self.mapbox("-t", "filter()", "sh", "-c", f"kill -{number:d} $$"),
                             (-number, "", ""))

    def test_a_closed_pipe(self):
        process = self.start("-t", "filter()", "yes")
        self.assertEqual(process.line(), "y")
        process.stdout.close()
        self.assertEqual(process.wait(60), -signal.SIGPIPE)

    def test_a_reader_sees_the_end_when_the_program_closes_its_output(self):
        process = self.start("-t", "filter()", *python("""
            import os, signal
            signal.alarm(30)
            os.close(1)
            os.read(0, 1)
        """))
        self.assertEqual(process.stdout.read(), b"")
        process.stdin.write(b"\n")
        self.assertEqual(process.wait(60), 0)


class Delivery(BoxTest):
    def each_arrives_once(self, send) -> None:
        process = self.start("-t", "filter()", *LISTENER)
        self.assertEqual(process.line(), "ready")
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT,
                       signal.SIGUSR1, signal.SIGTERM, signal.SIGWINCH):
            send(process.pid, number)
            self.assertEqual(int(process.line()), number)
            # A second copy would arrive ahead of this.
            process.send_signal(signal.SIGUSR2)
            self.assertEqual(int(process.line()), signal.SIGUSR2)

    def test_a_signal_sent_to_mapbox(self):
        self.each_arrives_once(os.kill)

    def test_a_signal_sent_to_its_group(self):
        self.each_arrives_once(os.killpg)

    def test_a_handler_can_finish_its_work(self):
        process = self.start("-t", "transformer(,saved)", "bash", "-c",
                             "trap 'echo state >saved; exit 3' TERM; echo ready; read -r line")
        self.assertEqual(process.line(), "ready")
        # bash runs no trap for a signal that comes just before it blocks.
        (bash,) = process.named("bash")
        wait_until(lambda: Path(f"/proc/{bash}/syscall").read_text().split()[1:2] == ["0x0"] and
                   status_of(bash)["State"].startswith("S"), "it waits for its input")
        process.terminate()
        self.assertEqual(process.wait(60), 3)
        self.assertEqual((self.work / "saved").read_text(), "state\n")

    def test_without_a_handler_both_die(self):
        process = self.agent().process
        process.terminate()
        self.assertEqual(process.wait(60), -signal.SIGTERM)

    def test_ignored_and_blocked_signals_are_inherited(self):
        report = "grep -E '^Sig(Ign|Blk)' /proc/self/status"
        for options in ("", "--ignore-signal=HUP,INT,PIPE,CHLD --block-signal=USR1,TERM"):
            self.assertEqual(self.shell(f'env {options} "${{run[@]}}" -t "filter()" {report}'),
                             self.shell(f"env {options} {report}"))

    def test_signals_do_not_disturb_file_calls(self):
        box = self.agent("path allow read,write .")
        descriptors = box.do("""
            import signal
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
            result = []
            for round in range(200):
                os.mkdir("d")
                fd = os.open("d/f", os.O_CREAT | os.O_EXCL | os.O_WRONLY)
                result.append(fd)
                os.close(fd)
                os.unlink("d/f")
                os.rmdir("d")
            signal.setitimer(signal.ITIMER_REAL, 0)
        """)
        self.assertEqual(set(descriptors), {3})

    def test_signals_reach_the_tree_and_nothing_else(self):
        outsider = self.launch(["cat"])
        box = self.agent(SYSTEM_PROGRAMS)
        child = box.posix_spawn("/usr/bin/sleep", ["sleep", "100"], {})
        box.kill(child, int(signal.SIGTERM))
        self.assertEqual(box.waitpid(child, 0), (child, signal.SIGTERM))
        self.assertFails((errno.EPERM, errno.ESRCH), box.kill, outsider.pid, int(signal.SIGTERM))
        self.assertEqual(outsider.finish("alive"), (0, "alive", ""))


class End(BoxTest):
    def breed(self):
        process = self.start(*self.box(SYSTEM_PROGRAMS), "sh", "-c", BREEDER)
        self.assertEqual(process.line(), "ready")
        census = self.census(process)
        self.assertGreaterEqual(len(census.members), 4, census.members)
        return process, census

    def test_the_tree_ends_with_the_program(self):
        process, census = self.breed()
        self.assertEqual(process.finish("\n"), (7, "", ""))
        self.assertEqual(census.survivors(), [])

    def test_nothing_survives_sigkill(self):
        process, census = self.breed()
        process.kill()
        self.assertEqual(census.survivors(), [])

"""Under an interactive shell, the terminal works as it does unconfined."""

import os
import shlex
import signal

from support.case import BoxTest, make, python
from support.process import family, status, wait_until
from support.terminal import PROMPT, SHELL, Terminal

CTRL_C, CTRL_D, CTRL_Z = "\x03", "\x04", "\x1a"
SHOUT = "print('ready'); [print(line.upper(), end='') for line in open(0)]"

# Reports each delivery of a signal, with the size of the terminal.
REPORTER = """
    import os, select, signal
    source, sink = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(sink)
    for number in (signal.SIGINT, signal.SIGWINCH, signal.SIGUSR2):
        signal.signal(number, lambda *_: None)
    print("ready")
    for _ in range(100):
        select.select([source], [], [])
        print(signal.Signals(os.read(source, 1)[0]).name, *os.get_terminal_size())
"""


class OnATerminal(BoxTest):
    def setUp(self) -> None:
        super().setUp()
        self.terminal = Terminal()
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal.slave)
        self.bash = self.launch(SHELL, **ends)
        self.addCleanup(self.terminal.hang_up)
        self.terminal.expect(PROMPT)

    def enter(self, source: str, ending: str = "") -> None:
        """Types the command that runs this Python program as a filter."""
        make("command", text="exec " + shlex.join(self.command("-t", "filter()", *python(source))))
        self.terminal.type(f"sh command {ending}\n")

    def last_status(self) -> int:
        self.terminal.expect(PROMPT)
        self.terminal.type("echo status $?.\n")
        return int(self.terminal.expect(r"status \d+\.").split()[-1][:-1])

    def program(self) -> int:
        (pid,) = self.bash.named("python3")
        return pid

    def wait_until_stopped(self) -> None:
        pid = self.program()
        wait_until(lambda: status(pid)["State"][0] in "Tt", "the program stops")

    def converse(self) -> None:
        self.terminal.type("hello\n")
        self.terminal.expect("HELLO\n")
        self.terminal.type(CTRL_D)
        self.assertEqual(self.last_status(), 0)

    def reported(self) -> list[str]:
        """The next signal's report, and any that follow it before a signal of our own."""
        first = self.terminal.expect(r"SIG.*\n")
        os.kill(os.tcgetpgrp(self.terminal.master), signal.SIGUSR2)
        return (first + self.terminal.expect(r"SIGUSR2.*\n")).splitlines()[:-1]

    def test_typing(self):
        self.enter(SHOUT)
        self.terminal.expect("ready\n")
        self.converse()

    def test_an_interactive_sh_keeps_its_status_and_returns_the_terminal(self):
        shell = shlex.join(self.command("-t", "filter()", "--env", "PS1=inner: ", "sh"))
        make("command", text=f'{shell}\necho "ended $?."; read -r line; echo "got $line."\n')
        self.terminal.type("sh command\n")
        self.terminal.expect("inner: ")
        self.terminal.type("exit 0\n")
        self.assertEqual(self.terminal.expect(r"ended \d+\."), "ended 0.")
        self.terminal.type("more\n")
        self.terminal.expect("got more.")
        self.assertEqual(self.last_status(), 0)

    def test_ctrl_c_ends_the_program(self):
        self.enter("import signal; signal.signal(2, signal.SIG_DFL); " + SHOUT)
        self.terminal.expect("ready\n")
        self.terminal.type(CTRL_C)
        self.assertEqual(self.last_status(), 128 + signal.SIGINT)

    def test_ctrl_c_reaches_a_handler_once(self):
        self.enter(REPORTER)
        self.terminal.expect("ready\n")
        for _ in range(3):
            self.terminal.type(CTRL_C)
            self.assertEqual(self.reported(), ["SIGINT 80 24"])

    def test_resizing(self):
        self.enter(REPORTER)
        self.terminal.expect("ready\n")
        self.terminal.resize(50, 132)
        self.assertEqual(self.reported(), ["SIGWINCH 132 50"])

    def test_ctrl_z_and_fg(self):
        self.enter(SHOUT)
        self.terminal.expect("ready\n")
        for _ in range(2):
            self.terminal.type(CTRL_Z)
            self.terminal.expect("Stopped")
            self.assertEqual(self.last_status(), 128 + signal.SIGTSTP)
            self.wait_until_stopped()
            self.terminal.type("fg\n")
            self.terminal.expect("sh command *\n")
            self.terminal.type("again\n")
            self.terminal.expect("AGAIN\n")
        self.converse()

    def test_a_program_that_tidies_up_and_then_stops_itself(self):
        # Python runs a handler between bytecodes, so a signal that comes just before read(2) would
        # wait for the next line. The wakeup descriptor ends select(2) whenever the signal came.
        self.enter("""
            import os, select, signal
            def suspend(*_):
                print("tidied")
                signal.signal(signal.SIGTSTP, signal.SIG_DFL)
                os.kill(os.getpid(), signal.SIGTSTP)
                print("resumed")
            signal.signal(signal.SIGTSTP, suspend)
            source, sink = os.pipe2(os.O_NONBLOCK)
            signal.set_wakeup_fd(sink)
            print("waiting")
            select.select([source], [], [])
            """ + SHOUT)
        self.terminal.expect("waiting\n")
        self.terminal.type(CTRL_Z)
        self.assertIn("tidied", self.terminal.expect("Stopped"))
        self.terminal.type("fg\n")
        self.terminal.expect("resumed\n")
        self.converse()

    def test_a_program_that_ignores_ctrl_z_keeps_the_terminal(self):
        self.enter("import signal; signal.signal(signal.SIGTSTP, signal.SIG_IGN); " + SHOUT)
        self.terminal.expect("ready\n")
        self.terminal.type(CTRL_Z)
        self.converse()

    def test_reading_in_the_background_stops_the_job(self):
        self.terminal.type("set -b\n")
        self.enter(SHOUT, "&")
        self.terminal.expect("Stopped")
        self.wait_until_stopped()
        self.terminal.type("fg\n")
        self.terminal.expect("sh command *\n")
        self.converse()

    def test_hanging_up_ends_the_tree(self):
        self.enter("import time; print('ready'); time.sleep(100)")
        self.terminal.expect("ready\n")
        self.assertIn("python3", family(self.bash.pid).values())
        census = self.census(self.bash)
        self.terminal.hang_up()
        self.assertEqual(census.survivors(), [])

    def test_its_own_terminal_has_a_name_and_modes(self):
        other = Terminal()
        self.addCleanup(other.hang_up)
        self.enter(f"""
            import os, termios, tty
            print("name", os.ttyname(0), os.path.exists({os.ttyname(other.slave)!r}))
            for path in ("/dev/tty", os.ttyname(0)):
                fd = os.open(path, os.O_RDWR)
                modes = termios.tcgetattr(fd)
                tty.setraw(fd)
                termios.tcsetattr(fd, termios.TCSANOW, modes)
                os.write(fd, b"written\\n")
        """)
        self.assertIn(f"name {os.ttyname(self.terminal.slave)} False\nwritten\nwritten\n",
                      self.terminal.expect("written\nwritten\n|Error.*"))
        self.assertEqual(self.last_status(), 0)

"""A module's calls, through the WASI host and the box around it. tests/wasi/tool.c makes them."""

import os
import shutil
import socket
import subprocess
import tempfile
import time

from support.case import LEFT_FILES, content, make, tree
from support.host import CHECKOUT
from support.process import PATIENCE, SOCKET
from support.terminal import Terminal
from support.wasm import WasmTest

EVERYTHING_HERE = "path allow read,write ."
REFUSED = r"\A(EACCES|EROFS)\Z"
NOT_MADE = r"\A(EACCES|EROFS|ENOENT)\Z"


class ToolTest(WasmTest):
    def setUp(self) -> None:
        super().setUp()
        self.tool = self.module("wasi/tool.c")

    def lines(self, choice: list[str], *commands: str, program=None, **options) -> list[str]:
        """What each command printed."""
        words = " ".join(commands).split()
        return self.output(*choice, program or self.tool, *words, **options).splitlines()

    def assertLines(self, choice: list[str], wanted: dict[str, str], **options) -> None:
        found = self.lines(choice, *wanted, **options)
        self.assertEqual(dict(zip(wanted, found, strict=True)), wanted)


class AsNative(ToolTest):
    """The same source, built natively and run in the same box, is the reference."""

    @classmethod
    def setUpClass(cls) -> None:
        super().setUpClass()
        cls.native = cls.enterClassContext(tempfile.TemporaryDirectory(dir="/var/tmp")) + "/tool"
        subprocess.run(["gcc", "-o", cls.native, CHECKOUT / "tests/wasi/tool.c"], check=True)

    def both(self, choice: list[str], files: list[str], *commands: str) -> dict[str, str]:
        """Runs each build among new `files`; they must print and leave the same."""
        outcomes = []
        for program in (self.native, self.tool):
            for name in os.listdir():
                (shutil.rmtree if os.path.isdir(name) else os.unlink)(name)
            make(*files)
            lines = self.lines(choice, *commands, program=program, stdin=SOCKET)
            outcomes.append((dict(zip(commands, lines, strict=True)),
                             {name: os.path.isfile(name) and content(name) for name in tree()}))
        self.assertEqual(outcomes[1], outcomes[0])
        return outcomes[1][0]

    def test_files_and_directories(self) -> None:
        said = self.both(
            self.box(EVERYTHING_HERE), ["old"],
            "cat old", "put a abcdefgh", "append a ij", "create a x", "edit a", "stat a",
            "mkdir d", "mkdir d/", "mv a d/b", "ln d/b twin", "touch twin 1234567", "stat d/b",
            "symlink d/b link", "readlink link", "readlink old", "cat link", "stat link",
            "symlink loop loop", "cat loop", "cat d/../old", "cat d", "put d x", "cat old/",
            "ls .", "ls d", "ls old", "rmdir d", "rm d", "rm d/b", "rmdir d/", "cat missing")
        self.assertEqual(said["edit a"], "ij aXYd! 100 5 1 ok")
        self.assertEqual(said["stat d/b"], "5 2 1234567.5 ok")
        self.assertEqual(said["ls ."], "./ ../ d/ link loop old twin ok")
        self.assertEqual((said["rmdir d"], said["rmdir d/"]), ("ENOTEMPTY", "ok"))

    def test_a_long_listing_while_it_is_removed(self) -> None:
        files = [f"many/{'n' * (n % 200)}{n}" for n in range(300)]
        said = self.both(self.box(EVERYTHING_HERE), files, "ls many", "empty many")
        self.assertEqual(len(said["ls many"].split()), 303)
        self.assertEqual(said["empty many"], "300 2 ok")

    def test_the_box_judges_each_name(self) -> None:
        box = self.box("path allow read way/ro", "path allow read,write way/rw",
                       "path deny read,write way/rw/secret")
        said = self.both(
            box, ["way/ro/file", "way/rw/file", "way/rw/secret", "way/hidden"],
            "cat way/ro/file", "put way/ro/file x", "rm way/ro/file", "put way/rw/file x",
            "cat way/rw/secret", "cat way/hidden", "stat way", "ls way", "ls way/ro", "ls way/rw",
            "ls .", "put way/new x", "symlink ../hidden way/rw/out", "cat way/rw/out",
            "symlink ../ro/file way/rw/in", "cat way/rw/in", "put way/rw/in x")
        for command in ("cat way/ro/file", "cat way/rw/in"):
            self.assertEqual(said[command], "way/ro/file ok")
        for command in ("cat way/rw/secret", "cat way/hidden", "cat way/rw/out"):
            self.assertEqual(said[command], "ENOENT")
        for command in ("put way/ro/file x", "rm way/ro/file", "put way/rw/in x"):
            self.assertRegex(said[command], REFUSED)
        self.assertRegex(said["put way/new x"], NOT_MADE)
        self.assertEqual((said["put way/rw/file x"], content("way/rw/file")), ("ok", "x"))

    def test_single_files_in_and_out(self) -> None:
        choice = ["--type", "transformer(from/in,to/out)"]
        said = self.both(
            choice, ["from/in", "from/other", "to/other"], "cat from/in", "put to/out first",
            "put to/draft second", "mv to/draft to/out", "cat to/out")
        self.assertEqual(said["cat from/in"], "from/in ok")
        # A hidden file that an argument names fails the run.
        for program in (self.native, self.tool):
            status, output, errors = self.mapbox(*choice, program, "cat", "from/other",
                                                 "cat", "to/other")
            self.assertEqual((status, output), (LEFT_FILES, "ENOENT\nENOENT\n"))
            self.assertIn("from/other, which its box does not grant", errors)
        self.assertEqual(content("to/out"), "second")


class Directories(ToolTest):
    def test_a_grant_is_reached_as_it_was_typed(self) -> None:
        make("../beside/file", "../beside/other", f"{self.home}/data/file")
        self.assertLines(["--type", "reader(../beside/file)"],
                         {"cat ../beside/file": "../beside/file ok",
                          "cat ../beside/other": "ENOENT"})
        self.assertLines(["--type", f"reader({self.home}/data)"],
                         {f"ls {self.home}/data": "./ ../ file ok"})

    def test_hundreds_of_grants(self) -> None:
        files = [f"{self.home}/{n}/file" for n in range(200)]
        make(*files)
        self.assertLines(self.box(*(f"path allow read {file}" for file in files)),
                         {f"cat {file}": f"{file} ok" for file in files})

    def test_a_path_cannot_leave_its_directory(self) -> None:
        make("sub/", "file")
        self.assertLines(self.box(EVERYTHING_HERE),
                         {"raw-open sub/../file": "ok", "raw-open ../work/file": "ENOTCAPABLE",
                          "raw-open sub/../../work/file": "ENOTCAPABLE",
                          f"raw-open {self.work}/file": "ENOTCAPABLE"})


class TheHost(ToolTest):
    def test_procfs_is_closed_by_every_route(self) -> None:
        for name, target in {"root": "/", "self": "/proc/self", "memory": "/proc/self/mem"}.items():
            os.symlink(target, name)
        box = self.box(EVERYTHING_HERE, "path allow read,write /proc")
        self.assertIn("Name:", self.output(*box, "cat", "self/status"))
        routes = ["self/status", "self/mem", "memory", "root/proc/thread-self/mem",
                  "/dev/fd/../mem", "root/proc/cpuinfo"]
        refused = ["edit memory", "ls self", *(f"cat {route}" for route in routes)]
        self.assertLines(box, {"cat root/dev/null": " ok", **dict.fromkeys(refused, "EACCES")})

    def test_the_count_and_the_code_have_no_descriptor_to_reopen(self) -> None:
        os.symlink("/proc/self/fd", "fd")
        make("input", text="given")
        with open("input") as given:
            found = self.lines([*self.box(EVERYTHING_HERE), "--limit", "instructions=100000000"],
                               *(f"cat fd/{n}" for n in (0, *range(3, 40))), stdin=given)
        self.assertEqual(found[0], "given ok")
        self.assertEqual(sorted(found[1:]), ["EISDIR"] + ["ENOENT"] * 36)  # its own "."

    def test_pointers_are_judged_by_the_memory_as_it_is_now(self) -> None:
        self.assertEqual(
            self.lines(self.box(), "grow 1", "raw-read 0 3", "raw-read 0 4", "grow 1",
                       "raw-read 0 -9", "raw-read 0 4", "raw-read 1031 4", "input 0",
                       text="four8888rest"),
            ["ok", "EFAULT", "ok", "ok", "EFAULT", "ok", "EBADF", "rest ok"])


class Process(ToolTest):
    def test_arguments_environment_and_status(self) -> None:
        self.env["SECRET"] = "kept"
        self.assertEqual(
            self.mapbox(*self.box("putenv GIVEN=yes"), self.tool, "echo", "two wörds", "echo", "",
                        "env", "GIVEN", "env", "SECRET", "exit", "7", "echo", "late"),
            (7, "two wörds ok\n ok\nyes ok\nunset ok\n", ""))

    def test_clocks_and_randomness(self) -> None:
        before = time.gmtime().tm_year
        year, one, other = self.lines(self.box(), "nap 1000000", "random", "random")
        self.assertIn(year, (f"{before} ok", f"{time.gmtime().tm_year} ok"))
        self.assertNotEqual(one, other)

    def test_waiting_for_a_terminal(self) -> None:
        terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        process = self.start(*self.box(), self.tool, *"tty 0 tty 1 input 1 input -1".split(),
                             stdin=terminal.slave)
        self.assertEqual([process.line() for _ in range(3)], ["1 ok", "0 ok", "ok"])
        terminal.type("typed\n")
        self.assertEqual(process.finish(), (0, "typed\n ok\n", ""))

    def test_an_inherited_socket_serves_a_client(self) -> None:
        with socket.socket(socket.AF_UNIX) as listener, socket.socket(socket.AF_UNIX) as client:
            listener.bind("socket")
            listener.listen()
            client.settimeout(PATIENCE)
            client.connect("socket")
            client.sendall(b"hello")
            self.assertLines(self.box(), {"serve 1": "ENOTSOCK", "serve 0": "ok"}, stdin=listener)
            self.assertEqual((client.recv(9), client.recv(9)), (b"hello", b""))

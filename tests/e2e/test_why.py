"""mapbox why agrees with real runs: each question is asked, and then tried."""

import json
import os
import re
import subprocess
import socket
from pathlib import Path

from support.agent import COMMAND, Agent
from support.case import content, make
from support.commands import CommandTest
from support.host import ENGINE, PYTHON
from support.network import HERE, NEIGHBOUR, UDP, NetworkTest, dial, serve, spelt
from support.process import readable

SCRIPT = "#!/bin/sh\nexit 0\n"


def succeeds(call, *args) -> bool:
    try:
        call(*args)
    except OSError:
        return False
    return True


def attempt(box: Agent, act: str, path: str) -> bool:
    if act == "exec":
        return succeeds(box.spawn, path, "--version")
    if act == "stat":
        return succeeds(box.stat, path)
    flags = os.O_WRONLY | os.O_CREAT if act == "write" else os.O_RDONLY
    return succeeds(box.descriptor, path, flags)


class Asking(CommandTest):
    def why(self, act: str, target: str | Path, choice: list[str]) -> tuple[bool, str]:
        status, output, errors = self.ask("why", act, target, "--engine", ENGINE, *choice, "--",
                                          *COMMAND)
        self.assertEqual(errors, "")
        self.assertEqual((status, output.split(":")[0]),
                         (1, "denied") if status else (0, "allowed"))
        return status == 0, output

    def cure(self, act: str, target: str | Path, choice: list[str]) -> list[str]:
        allowed, output = self.why(act, target, choice)
        self.assertFalse(allowed)
        advice = re.search("to allow it, add: (.*)", output)
        return self.pasted(advice[1]) if advice else []


class Files(Asking):
    def assertAgree(self, choice: list[str], acts: str, paths: list[str]) -> None:
        # `why` is asked with a pipe for its input, so the agent has one too.
        box, seen = self.agent_with(choice, stdin=subprocess.PIPE), set()
        for act in acts.split():
            for path in paths:
                with self.subTest(act=act, path=path):
                    allowed, output = self.why(act, path, choice)
                    self.assertEqual(allowed, attempt(box, act, path), output)
                    seen.add(allowed)
        self.assertEqual(seen, {True, False})

    def test_trees_patterns_denies_and_links(self):
        files = ["ro/a", "rw/a", "rw/a.key", "rw/closed/a", "seen/a", "logs/a.log", "logs/a.txt",
                 "secret/a"]
        make(*files)
        links = {"ro/out": "../secret/a", "ro/over": "../rw/a", "secret/in": "../ro/a"}
        for name, target in links.items():
            os.symlink(target, name)
        choice = self.box("path allow read ro logs/*.log", "path allow read,write rw",
                          "path allow stat seen", "path deny read,write rw/*.key",
                          "path deny stat rw/closed")
        self.assertAgree(choice, "read write stat",
                         [*files, *links, "secret/../ro/a", "rw/../ro/a"])
        self.assertAgree(choice, "write", ["rw/new", "rw/new.key", "ro/new", "new"])
        self.assertAgree(choice, "read stat", ["ro", "seen", "secret", "..", "/"])

    def test_a_final_slash_needs_a_directory(self):
        make("ro/a")
        choice = self.box("path allow read ro")
        self.assertAgree(choice, "read", ["ro/", "ro/./a", "other/"])
        self.assertFalse(attempt(self.agent_with(choice), "read", "ro/a/"))
        status, output, errors = self.ask("why", "read", "ro/a/", *choice, "--", *COMMAND)
        self.assertEqual((status != 0, output), (True, ""))
        self.assertIn("Not a directory", errors)

    def test_what_every_program_gets(self):
        self.assertAgree(self.box(), "read write stat",
                         ["/dev/null", "/dev/stdin", "/dev/fd/77", "/proc/self/comm",
                          "/proc/self/status", f"/proc/{os.getpid()}/status"])
        self.assertAgree(self.box(), "write", ["/dev/fd/0", "/dev/fd/1"])
        self.assertAgree(self.box(), "read stat", ["/usr/bin/cat", "/etc/passwd", "/etc/fstab"])

    def test_scratch_is_private(self):
        real = self.directory_in("/tmp")
        make(real / "file")
        self.assertAgree(self.box(), "write", [f"{real}.new", f"{real}/file"])
        self.assertAgree(self.box(), "read", ["/tmp", f"{real}/file"])

    def test_renames(self):
        make("real", "shadowed")
        self.assertAgree(self.box("rename read alias real", "rename read shadowed real"),
                         "read write", ["alias", "shadowed", "real"])

    def test_single_files(self):
        make("neighbour")
        choice = self.box("path allow read,write out")
        box = self.agent_with(choice)
        for name in ("out", "out.lock", "neighbour", "other"):
            succeeds(box.write, name, "written")
            reached = os.path.exists(name) and content(name) == "written"
            self.assertEqual(self.why("write", name, choice)[0], reached, name)
            self.assertEqual(reached, name.startswith("out"))

    def test_a_state_directory_that_is_not_there_yet(self):
        choice = ["-t", "maintainer(%h)"]
        rules = json.loads(self.answer("explain", "--json", *choice, *COMMAND))["rules"]
        state = rules[0]["target"]
        self.assertFalse(os.path.exists(state))
        self.assertTrue(self.why("write", f"{state}/scores", choice)[0])
        self.agent_with(choice).write(f"{state}/scores", "1")
        self.assertEqual(content(f"{state}/scores"), "1")

    def test_exec(self):
        make("bin/script", "data/script", text=SCRIPT, mode=0o755)
        programs = ["/usr/bin/true", "/usr/bin/cat", "/usr/bin/gzip", "bin/script", "data/script",
                    PYTHON[0]]
        for rules in (["path allow exec /usr/bin/true", "path allow read,exec bin"],
                      ["path allow exec /usr/bin", "path allow read,exec bin",
                       "path allow read data", "path deny exec /usr/bin/cat"],
                      ["path allow exec /usr/bin", "childbox filter,reader"]):
            self.assertAgree(self.box(*rules), "exec", programs)

    def test_the_deciding_line(self):
        make("dir/a", "dir/b")
        choice = self.box("path allow read dir", "path deny read dir/b")
        lines = content(choice[1]).splitlines()
        for name, number in (("dir/a", 1), ("dir/b", 2)):
            self.assertIn(f"  {choice[1]}:{number}: {lines[number - 1]}\n",
                          self.why("read", name, choice)[1])

    def test_the_cure_works_when_pasted(self):
        odd = ["it's $a *, [b] #c\\ ", "new\nline\udcff", "no\xa0break", "\u201cquoted\u201d"]
        make(*odd, "file", "target")
        make("script", text=SCRIPT, mode=0o755)
        os.symlink("target", "link")
        choice = self.box("path allow exec /bin/sh")
        for act, path in (*(("read", name) for name in odd), ("read", "link"), ("write", "file"),
                          ("stat", "file"), ("exec", "./script"), ("exec", "/usr/bin/true")):
            with self.subTest(act=act, path=path):
                box = self.agent_with(choice + self.cure(act, path, choice))
                self.assertTrue(attempt(box, act, path))

    def test_the_cure_covers_missing_directories(self):
        box = self.agent_with(self.box() + self.cure("write", "a/b/c", self.box()))
        box.makedirs("a/b")
        box.write("a/b/c", "made")
        self.assertEqual(content("a/b/c"), "made")

    def test_no_cure_is_offered_where_none_would_work(self):
        make("a")
        self.assertEqual(self.cure("read", "a", self.box("path deny read a")), [])
        self.assertEqual(self.cure("write", self.home / ".mapcap", self.box()), [])
        self.assertIn("mapbox trusts", self.why("write", self.home / ".mapcap", self.box())[1])

    def test_a_files_own_permissions(self):
        make("open")
        make("closed", mode=0)
        choice = self.box("path allow read open closed")
        box = self.agent_with(choice)
        for name in ("open", "closed"):
            self.assertEqual("own permissions" in self.why("read", name, choice)[1],
                             not attempt(box, "read", name))
        self.assertFalse(attempt(box, "read", "closed"))


class Network(Asking, NetworkTest):
    def test_connect(self):
        first, second, other = self.server(), self.server(), self.server(NEIGHBOUR)
        port = first.getsockname()[1]
        datagrams = self.server(kind=UDP)
        for rules in ([f"connect allow tcp localhost:{port}"], ["connect allow udp 127.0.0.1:*"],
                      ["connect allow * 127.0.0.0/8:*", f"connect deny tcp *:{port}"]):
            choice = self.box(*rules)
            box, seen = self.agent_with(choice), set()
            for server in (first, second, other, datagrams):
                target = "udp:" * (server.type == UDP) + spelt(server.getsockname())
                allowed, output = self.why("connect", target, choice)
                self.assertEqual(allowed, succeeds(dial, box, server.getsockname(), server.type),
                                 f"{rules}\n{output}")
                seen.add(allowed)
            self.assertEqual(seen, {True, False})

    def test_names_and_urls(self):
        choice = self.box("connect allow tcp localhost:80")
        for target, wanted in (("localhost:80", True), ("http://localhost/a", True),
                               ("https://localhost/a", False), ("udp:localhost:80", False)):
            self.assertEqual(self.why("connect", target, choice)[0], wanted, target)

    def test_accept(self):
        port, other = self.free_port(), self.free_port()
        choice = self.box(f"accept allow tcp {NEIGHBOUR}:{port}")
        box = self.agent_with(choice)
        self.assertEqual([self.why("accept", target, choice)[0] for target in
                          (port, other, f"{NEIGHBOUR}:{port}", f"{HERE}:{port}")],
                         [True, False, True, False])
        self.assertFalse(succeeds(serve, box, (HERE, other)))
        listener = serve(box, (HERE, port))
        self.client((HERE, port), HERE)
        self.client((HERE, port), NEIGHBOUR)
        self.assertEqual(listener.accept()[1][0], NEIGHBOUR)

    def test_the_cure_works_when_pasted(self):
        choice = self.box()
        local = self.bound(f"{self.work}/a socket", socket.SOCK_STREAM)
        local.listen(1)
        server, port = self.server(), self.free_port()
        for target, peer in (("./a socket", local), (spelt(server.getsockname()), server)):
            self.assertFalse(succeeds(dial, self.agent_with(choice), peer.getsockname()))
            cured = choice + self.cure("connect", target, choice)
            self.assertTrue(self.why("connect", target, cured)[0])
            dial(self.agent_with(cured), peer.getsockname())
            self.assertTrue(readable(peer.fileno()))
        serve(self.agent_with(choice + self.cure("accept", port, choice)), (HERE, port))


class Usage(CommandTest):
    def test_mistakes_are_neither_allowed_nor_denied(self):
        make("file")
        for words, cause in (([], "needs an act"), (["read", "--", "cat"], "needs an act"),
                             (["-t", "filter()", "read", "a", "cat"], "before any option"),
                             (["raed", "a", "cat"], "did you mean 'read'"),
                             (["read", "a"], "no program"), (["read", "", "cat"], "empty"),
                             (["read", "file/a", "cat"], "Not a directory"),
                             (["connect", "localhost", "cat"], "HOST:PORT")):
            self.assertIn(cause, self.complaint("why", *words))

    def test_colour(self):
        self.assertColourOnlyOnATerminal("why", "read", "a", "cat")

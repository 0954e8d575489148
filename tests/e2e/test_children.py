"""Child boxes: which box a program gets when it is started from within another."""

import errno
import os
import re
import shlex
import shutil

from support import host
from support.agent import COMMAND, Agent
from support.case import NOT_MADE, REFUSED, content, make, tree
from support.network import HERE, INSIDE, NetworkTest, serve, spelt
from support.process import status, wait_until
from support.terminal import PROMPT, SHELL, Terminal

CTRL_C, CTRL_Z = "\x03", "\x1a"
# How a call fails on what belongs to a process of another box.
CLOSED = (errno.ENOENT, errno.EACCES)
# Names the files that it can read.
READABLE = '#!/bin/sh\nfor name in a b secret; do [ -r $name ] && echo $name; done; exit 0\n'


class ChildTest(NetworkTest):
    def setUp(self) -> None:
        super().setUp()
        make("a", "b", "secret", "bin/")
        make(self.home / ".mapcap", text="include defaults\n")

    def program(self, name: str, label: str | None, text: str = READABLE) -> str:
        path = self.work / "bin" / name
        make(path, text=text, mode=0o755)
        if label is not None:
            with open(self.home / ".mapcap", "a") as mapcap:
                print("program", path, label, file=mapcap)
        return str(path)

    def child_agent(self, name: str, label: str | None) -> str:
        return self.program(name, label, f"#!/usr/bin/python3 -ISBu\n{COMMAND[-1]}")

    def parent(self, classes: str, *rules: str) -> Agent:
        return self.agent("path allow read,write a b", "path allow read,exec /usr bin",
                          f"childbox {classes}", *rules)

    def descend(self, box: Agent, *argv: str) -> None:
        """The agent's calls are made by this child, until `_exit`."""
        box.descend(*argv)
        box.do(INSIDE)


class Verdicts(ChildTest):
    def test_a_child_has_what_both_boxes_grant(self):
        child = self.child_agent("child", "transformer(%a1,{%a2,%a3})")
        make("c")
        box = self.parent("transformer", "path allow read c")
        box.descend(child, "secret", "a", "c")
        box.write("a", "new")
        self.assertEqual((content("a"), box.read("c")), ("new", "c"))
        self.assertAbsent(box, "secret", "b")
        self.assertFails(REFUSED, box.write, "c", "new")
        self.assertFails(errno.EACCES, box.spawn, "/usr/bin/true")
        box._exit(0)
        self.assertEqual(box.read("b"), "b")
        self.assertEndsQuietly(box)

    def test_env_starts_nothing_for_a_child_that_its_parent_may_not(self):
        shutil.copy("/usr/bin/true", "seen")
        box = self.parent("filter", "path allow read seen")
        for target, works in (("/usr/bin/true", True), (self.work / "seen", False)):
            script = self.program(f"script{works}", None, f"#!/usr/bin/env {target}\n")
            self.assertEqual(box.spawn(script)[0] == 0, works, target)

    def test_a_child_keeps_its_descriptors_under_a_low_limit(self):
        box = self.parent("reader,transformer")
        self.assertEqual(box.spawn("/usr/bin/bash", "-c", "ulimit -n 64; cat <(echo data); true"),
                         (0, "data\n"))

    def test_a_child_has_the_network_that_both_boxes_grant(self):
        both, parents, childs = self.server(), self.server(), self.server()
        ports = [server.getsockname()[1] for server in (both, parents, childs)]
        client = self.child_agent("client", f"netclient({HERE},{{{ports[0]},{ports[2]}}})")
        plain = self.child_agent("plain", "filter()")
        box = self.parent("filter,netclient", f"connect allow tcp {HERE}:{ports[0]},{ports[1]}")
        self.descend(box, client)
        self.assertReaches(box, both)
        self.assertCannotReach(box, parents)
        self.assertCannotReach(box, childs)
        box._exit(0)
        self.descend(box, plain)
        self.assertCannotReach(box, both)
        box._exit(0)
        self.assertReaches(box, parents)

    def test_a_parents_proc_gives_nothing(self):
        child = self.child_agent("child", "transformer(,a)")
        box = self.parent("transformer")
        parent, number = box.getpid(), box.descriptor("b", os.O_RDWR)
        box.descend(child)
        self.assertEqual(box.read(f"/proc/self/fd/{box.descriptor('a', os.O_RDONLY)}"), "a")
        self.assertEqual(box.read("/proc/self/cwd/a"), "a")
        for top in (f"/proc/{parent}", f"/proc/{parent}/task/{parent}"):
            for name in ("mem", f"fd/{number}", "cwd/b", f"root{self.work}/b"):
                for flags in (os.O_RDONLY, os.O_WRONLY):
                    self.assertFails(CLOSED, box.descriptor, f"{top}/{name}", flags)


class Starting(ChildTest):
    def test_every_way_to_start_a_child(self):
        script, box = self.program("script", "reader(%a)"), self.parent("reader")
        box.do("""
            import subprocess, threading

            def from_thread(argv):
                threading.Thread(target=os.execv, args=(argv[0], argv)).start()
                threading.Event().wait(60)

            def by_descriptor(argv):
                os.execve(os.open(argv[0], os.O_RDONLY), argv, os.environ)

            def forked(start, *argv):
                source, sink = os.pipe()
                if (pid := os.fork()) == 0:
                    try:
                        os.dup2(sink, 1), os.dup2(sink, 2), start(argv)
                    finally:
                        os._exit(99)
                os.close(sink)
                return os.waitpid(pid, 0)[1], os.read(source, 999).decode()

            def vforked(*argv):
                done = subprocess.run(argv, stdout=-1, stderr=-2, text=True)
                return done.returncode, done.stdout

            def plain(argv):
                os.execv(argv[0], argv)
        """)
        binary = ["/usr/bin/sed", "-n", "r b\nr secret\np", "a"]
        for way in ("spawn(", "vforked(", "forked(plain,", "forked(from_thread,"):
            self.assertEqual(box.do(f"result = {way} {script!r}, 'a')"), (0, "a\n"), way)
            self.assertEqual(box.do(f"result = {way} *{binary})")[1].strip(), "a", way)
        self.assertEqual(box.do(f"result = forked(by_descriptor, *{binary})")[1].strip(), "a")
        self.assertEqual(box.read("b"), "b")

    def test_a_class_that_is_not_listed_is_refused(self):
        box = self.parent("filter,reader")
        self.assertEqual(box.spawn("/usr/bin/cat", "a"), (0, "a"))
        self.assertFails(errno.EACCES, box.spawn, "/usr/bin/cp", "a", "b")
        self.assertFails(errno.ENOENT, box.spawn, "/usr/bin/no-such-program")
        self.assertEqual((box.read("b"), content("b")), ("b", "b"))

    def test_an_unlabelled_child_takes_the_last_class_and_the_parents_parameters(self):
        box = self.agent_with(["-t", "editor(home,a)"])
        box.write("home", "parent's")
        box.descend(*COMMAND)
        box.write("a", "new")
        self.assertAbsent(box, "home", "b")
        self.assertEqual(box.spawn("/usr/bin/cat", "a"), (0, "new"))
        self.assertIn("No such file", box.spawn("/usr/bin/gzip", "secret")[1])
        self.assertFails(errno.EACCES, box.spawn, "/usr/bin/gcc", "--version")
        self.assertEqual(content("secret"), "secret")

    def test_a_launcher_that_execs_in_place_keeps_its_box(self):
        script = self.program("script", "filter()")
        box = self.box("path allow read a b", "path allow read,exec /usr bin", "childbox filter")
        self.assertEqual(self.output(*box, "sh", "-c", f"{script}; echo then; exec {script}"),
                         "then\na\nb\n")

    def test_without_childbox_children_share_the_box(self):
        script = self.program("script", "filter()")
        box = self.agent("path allow read a", "path allow read,exec bin /usr")
        self.assertEqual(box.spawn(script), (0, "a\n"))

    def test_a_long_chain_of_unlabelled_programs(self):
        box = self.agent_with(["-t", "editor(,a)"])
        chain = ["/bin/sh", "-c", '"$@"; true', "sh"] * 30
        self.assertEqual(box.spawn(*chain, "cat", "a", "b"),
                         (0, "acat: b: No such file or directory\n"))

    def test_each_link_of_a_chain_only_narrows(self):
        names = [f"d{number}" for number in range(5)]
        make(*(f"{name}/file" for name in names))
        link = self.child_agent("link", "editor(bin,%a)")
        make(self.root / "chain.box", text=f"params homedir files\npath allow read $files\n"
             f"path allow read,exec /usr {self.work}/bin\nchildbox editor\n")
        mapcap = self.home / ".mapcap"
        make(mapcap, text=f"editor(bin,%a) {self.root}/chain.box\n{content(mapcap)}")
        box = self.parent("editor", f"path allow read {' '.join(names)}")
        for depth, dropped in enumerate(names[:-1]):
            box.descend(link, *(name for name in names if name != dropped))
            self.assertEqual([name for name in names if box.access(f"{name}/file", os.R_OK)],
                             names[depth + 1:])

    def test_a_child_keeps_descriptors_environment_and_tmp(self):
        child = self.child_agent("child", "filter()")
        box = self.parent("filter")
        number = box.descriptor("b", os.O_RDONLY)
        box.set_inheritable(number, True)
        box.do("os.environ['GIVEN'] = 'by the parent'")
        box.write("/tmp/down", "down")
        box.descend(child)
        self.assertEqual((box.pread(number, 9, 0), box.read(f"/dev/fd/{number}")), (b"b", "b"))
        self.assertFails(REFUSED, box.write, f"/dev/fd/{number}", "new")
        self.assertAbsent(box, "b")
        self.assertEqual((box.getenv("GIVEN"), box.read("/tmp/down")), ("by the parent", "down"))
        box.write("/tmp/up", "up")
        box._exit(0)
        self.assertEqual(box.read("/tmp/up"), "up")

    def test_a_servers_child_has_the_connection_but_cannot_listen(self):
        address = HERE, self.free_port()
        box = self.agent_with(["-t", f"netserver(bin,{HERE},{address[1]})"])
        server, client = serve(box, address), self.client(address)
        connection, _ = server.accept()
        server.close()
        box.set_inheritable(connection.number, True)
        self.descend(box, *COMMAND)
        box.do(f"os.write({connection.number}, b'hello')")
        self.assertEqual(client.recv(9), b"hello")
        self.assertFails(errno.EACCES, serve, box, address)

    def test_only_the_mailcommand_keeps_the_mailers_box(self):
        gateway = self.server()
        send, other = (self.child_agent(name, None) for name in ("send", "other"))
        box = self.agent_with(["-t", f"mailer(,a,{spelt(gateway.getsockname())},{send})"])
        self.descend(box, send)
        self.assertReaches(box, gateway)
        self.assertEqual(box.read("a"), "a")
        box._exit(0)
        self.assertFails(errno.ENOENT, box.spawn, other)
        self.descend(box, *COMMAND)
        self.assertCannotReach(box, gateway)
        self.assertAbsent(box, "a")

    def test_a_parent_has_no_file_stops(self):
        if not host.view_expected():
            self.skipTest("there is no view")
        self.env["MAPBOX_STATS"] = "1"
        make("dir/file")
        counts = []
        for rounds in (0, 20):
            box = self.agent_with(["-t", "editor(dir,)"])
            self.assertEqual(box.spawn("/usr/bin/cat", "dir/file"), (0, "dir/file"))
            box.do(f"for _ in range({rounds}): read('dir/file'); os.stat('dir/file'); "
                   "names('dir'); write('dir/new', ''); os.unlink('dir/new')")
            counts.append(re.search(r"open=.* change=\d+", box.finish()[1])[0])
        self.assertEqual(counts[0], counts[1])


class Shells(ChildTest):
    def maptype(self, maptypes: str = "", workdir: str = "%c") -> list[str]:
        (self.root / "mapfile").touch()
        return ["-t", f"shell({{/usr/bin,%c/bin}},{self.root}/mapfile,{maptypes},{workdir})"]

    def test_each_exec_needs_a_label_and_changes_box(self):
        labelled, unlabelled = self.program("one", "reader(%a)"), self.program("two", None)
        code, output, errors = self.mapbox(*self.maptype(), "sh", "-c", f"""
            {labelled} a; {unlabelled}; echo $?; (exec {unlabelled}); echo $?; exec {labelled} b""")
        self.assertEqual((code, output), (0, "a\n126\n126\nb\n"))
        self.assertEqual(errors.count("Permission denied"), 2)

    def test_only_programs_in_path_run(self):
        script = self.program("script", "filter()")
        self.assertEqual(self.agent_with(self.maptype()).spawn(script), (0, ""))
        box = self.agent_with(["-t", "shell(/usr/bin,,,%c)"])
        self.assertEqual(box.spawn("/usr/bin/cat", "a"), (0, "a"))
        self.assertFails(errno.EACCES, box.spawn, script)

    def test_the_mapfile_comes_first_and_is_read_once(self):
        script = self.program("script", "reader(a)")
        make(self.root / "mapfile", text=f"program {script} reader(b)\n")
        box = self.agent_with(self.maptype())
        make(self.root / "mapfile", text=f"program {script} reader(secret)\n")
        self.assertEqual(box.spawn(script), (0, "b\n"))

    def test_maptypes_limit_the_labels(self):
        box = self.agent_with(self.maptype("{filter,reader}"))
        self.assertEqual(box.spawn("/usr/bin/cat", "a"), (0, "a"))
        self.assertFails(errno.EACCES, box.spawn, "/usr/bin/gzip", "a")

    def test_workdir_is_the_ceiling(self):
        make("dir/file")
        child = self.child_agent("child", "transformer(,%a)")
        box = self.agent_with(self.maptype(workdir="dir"))
        self.assertEqual(box.spawn("/usr/bin/cp", "dir/file", "dir/copy"), (0, ""))
        self.assertIn("No such file", box.spawn("/usr/bin/cat", "secret")[1])
        box.descend(child, "dir/new", "new")
        box.write("dir/new", "text")
        self.assertFails(NOT_MADE, box.write, "new", "text")
        self.assertEqual((tree("dir"), os.path.exists("new")), (["copy", "file", "new"], False))

    def test_single_file_outputs_of_children(self):
        script = "sed -i s/a/new/ a; gzip a; echo * .[!.]*; gzip -dc a.gz | cat; gzip -d a.gz"
        self.assertEqual(self.output(*self.maptype(), "sh", "-ec", script),
                         "a.gz b bin secret .[!.]*\nnew")
        self.assertEqual((tree(), content("a")), (["a", "b", "bin", "secret"], "new"))

    def test_gcc_finds_its_passes(self):
        make("main.c", text="int main(void) { return 7; }\n")
        self.output(*self.maptype(), "sh", "-c", "gcc -o program main.c")
        self.assertEqual(self.launch(["./program"]).finish()[0], 7)

    def test_job_control_in_an_interactive_bash(self):
        terminal = Terminal()
        self.addCleanup(terminal.hang_up)
        outer = self.launch(SHELL, **dict.fromkeys(("stdin", "stdout", "stderr"), terminal.slave))

        def enter(keys: str, wanted: str) -> None:
            terminal.type(keys)
            terminal.expect(wanted)

        terminal.expect(PROMPT)
        inner = self.command(*self.maptype(), "-r", "putenv PS1=inner:", *SHELL[-4:])
        enter(f"{shlex.join(inner)}\n", "inner:")
        enter("cat a - | cat\n", "a")
        enter(CTRL_Z, r"Stopped[^\n]*cat\ninner:")
        enter("cat b; jobs\n", r"b\[1\]\+ +Stopped[^\n]*\ninner:")
        enter("fg\n", r"\| cat\n")
        wait_until(lambda: all(status(pid)["State"][0] == "S" for pid in outer.named("cat")),
                   "the job goes on")
        enter("typed\n", "typed\n")
        enter(CTRL_C, "inner:")
        enter("echo status $?\n", "status 130\ninner:")
        enter("sleep 60 & kill %+; wait $!; echo status $?\n", "status 143\n")
        enter("exit 3\n", PROMPT)
        enter("echo status $?\n", "status 3\n")

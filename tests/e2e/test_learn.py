"""mapbox learn: its answers are narrow, and work when they are pasted."""

import os
import shlex
import shutil
import signal
import socket
import threading
from pathlib import Path

from support.case import NO_PROGRAM, OWN_ERROR, BoxTest, content, make, python, tree
from support.host import BINARY, ENGINE
from support.lesson import Lesson, read_lesson


class LearnTest(BoxTest):
    def learn(self, *words: str, **options) -> tuple[int, str, str]:
        return self.launch([BINARY, "learn", *words], **options).finish("")

    def lesson(self, *argv: str) -> Lesson:
        status, _, errors = self.learn("--", *argv)
        self.assertEqual(status, 0, errors)
        return read_lesson(errors)

    def type_of(self, lesson: Lesson) -> str:
        return shlex.split(lesson.command)[3]

    def paste_command(self, lesson: Lesson) -> str:
        return self.shell(lesson.command.replace("mapbox run", "boxed", 1))

    def state_of_work(self) -> dict[str, bytes | None]:
        return {name: Path(name).read_bytes() if os.path.isfile(name) else None for name in tree()}

    def start_afresh(self, setup: str) -> None:
        os.chdir(self.root)
        shutil.rmtree(self.work)
        make(f"{self.work}/")
        os.chdir(self.work)
        self.shell(setup)

    def assertLearns(self, maptype: str | None, setup: str, *argv: str) -> None:
        """The command and the label each give the output and the files of the learning run."""
        self.start_afresh(setup)
        status, output, errors = self.learn("--", *argv)
        self.assertEqual(status, 0, errors)
        lesson, wanted = read_lesson(errors), (output, self.state_of_work())
        if maptype is not None:
            self.assertEqual(self.type_of(lesson), maptype)
        self.start_afresh(setup)
        self.assertEqual((self.paste_command(lesson), self.state_of_work()), wanted, errors)
        self.start_afresh(setup)
        lesson.paste(self.home)
        self.assertEqual((self.output("--", *argv), self.state_of_work()), wanted, errors)


class Answers(LearnTest):
    def test_programs_outside_the_corpus(self) -> None:
        one, folder = "seq 3 > a", "mkdir -p d/e; seq 3 > d/e/a"
        for maptype, setup, command in [
            ("filter()", ":", "seq 3"),
            ("reader({%d,%a})", folder, "du -s --inodes"),
            ("reader(%a)", one, "od -c a"),
            ("reader(/proc/version)", ":", "sh -c 'read v < /proc/version; echo $v'"),
            ("transformer(,%a)", one, "mv a b"),
            ("transformer(,%a)", folder, "rm -r d"),
            ("transformer(,%l)", one, "truncate -s 2 a"),
            ("transformer(,%c/x)", ":", "mkdir -p x/y/z"),
            ("transformer(%c/a,%c/b)", one, "dd if=a of=b status=none"),
            ("transformer(%a,%l)", folder, "cp -r d f"),
            ("transformer(%l,{%l,%l.bak})", one, "perl -pi.bak -e s/1/2/ a"),
            ("transformer(%l,%c/d)", f"{folder}; tar cf ../t d; rm -r d", "tar xf ../t"),
            ("maintainer(%c)", one, "ln -s a b"),
            ("maintainer(%c)", "seq 99 > a", "split -l 9 a"),
            ("compiler(,%a,,{%a~.gz,%a})", "seq 3 | gzip > a.gz", "gunzip a.gz"),
            ("shell(/usr/bin,,,%c/list)", one, "sh -c 'ls > list; cat list'"),
            (None, f"{one}; ln -s a link", "sh -c 'cat < link'"),
        ]:
            with self.subTest(command):
                self.assertLearns(maptype, setup, *shlex.split(command))

    def test_names_of_any_bytes_stay_names(self) -> None:
        for name in ["a (1),{x}%a~ $b\\ ", "*[x]?#'\"", "\u201cq\u00a0\u202e\n\x1b\udcff\\"]:
            with self.subTest(name):
                make("../name", text=name)
                program = python("""
                    name = open("../name", "rb").read()
                    open(name, "w").write(open(b"../" + name).read())
                    """)
                make(f"../{name}", text="text")
                self.assertLearns(None, ":", *program)
                self.assertNotRegex(self.learn("--", *program)[2], "[\x1b\u202e]")

    def test_a_label_follows_the_arguments_and_grants_no_more(self) -> None:
        make("copy", text='#!/bin/sh\nread x < "$1"; echo "$x" > "$2"; read x < "${x:-$1}"; :\n',
             mode=0o755)
        make("a", text="\n")
        make("b", text="secret\n")
        make("secret")
        self.lesson("./copy", "a", "out").paste(self.home)
        status, _, errors = self.mapbox("./copy", "b", "other")
        self.assertEqual((status, content("other")), (0, "secret\n"))
        self.assertIn("cannot open secret", errors)

    def test_settings_in_the_home_are_found_again_and_nothing_else_there(self) -> None:
        make(self.home / "dots/rc", text="colour\n")
        make(self.home / "diary")
        os.symlink("dots/rc", self.home / ".toolrc")
        script = "read x < ~/.toolrc; echo $x; read x < ~/diary; echo $x"
        self.assertLearns("reader(~/dots/rc)", ":", "sh", "-c", script.partition("; read")[0])
        _, output, errors = self.mapbox("sh", "-c", script)
        self.assertEqual(output, "colour\ncolour\n")
        self.assertIn("diary", errors)

    def test_a_client_gets_the_host_and_port_of_its_url(self) -> None:
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        server.settimeout(60)

        def answer() -> None:
            for _ in range(3):
                with server.accept()[0] as peer:
                    peer.sendall(b"hello")

        threading.Thread(target=answer, daemon=True).start()
        client = python("""
            import socket, sys
            host, port = sys.argv[1].removeprefix("http://").split(":")
            print(socket.create_connection((host, port)).recv(5))
            """)
        self.assertLearns("netclient(%H,%P,)", ":", *client,
                          f"http://127.0.0.1:{server.getsockname()[1]}")

    def test_a_display_is_never_granted_as_a_plain_port(self) -> None:
        server = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        port = server.getsockname()[1]
        client = python(f"import socket; socket.create_connection(('127.0.0.1', {port}))")
        self.assertRegex(self.type_of(self.lesson(*client)), r"^netclient\(")
        self.env["DISPLAY"] = f"127.0.0.1:{port - 6000}"
        self.assertEqual(self.type_of(self.lesson(*client)), "applet(,,)")


class Advice(LearnTest):
    def test_a_new_mapcap_keeps_the_defaults(self) -> None:
        make("a")
        lesson = self.lesson("od", "a")
        self.assertEqual(lesson.created,
                         {"~/.mapcap": ["include defaults", "program od reader(%a)"]})
        self.assertEqual(tree(self.home), [])
        lesson.paste(self.home)
        self.assertEqual(self.output("cat", "a"), "a")

    def test_an_existing_mapcap_is_added_to(self) -> None:
        for text in ["include defaults\nprogram od filter()\n", "filter() filter.box\n", ""]:
            with self.subTest(text):
                make(self.home / ".mapcap", text=text)
                self.assertLearns(None, "seq 3 > a", "od", "a")
                self.assertTrue(content(self.home / ".mapcap").endswith(text))

    def test_another_mapcap_is_named(self) -> None:
        make("a")
        make("../other", text="include defaults\n")
        lesson = read_lesson(self.learn("--mapcap", "../other", "od", "a")[2])
        self.assertEqual([Path(name).resolve() for name in lesson.prepended], [self.root / "other"])
        self.assertIn("--mapcap ../other", lesson.command)

    def test_a_rule_is_used_and_kept(self) -> None:
        self.env["COLOUR"] = "green"
        self.assertEqual(self.learn("printenv", "COLOUR")[1], "")
        _, output, errors = self.learn("--rule", "putenv COLOUR", "printenv", "COLOUR")
        read_lesson(errors).paste(self.home)
        self.assertEqual((output, self.output("printenv", "COLOUR")), ("green\n", "green\n"))
        self.assertEqual(self.mapbox("--type", "filter()", "printenv", "COLOUR")[1], "")


class TheRun(LearnTest):
    def test_the_warning_comes_before_the_program(self) -> None:
        _, output, errors = self.learn("--engine", ENGINE, "sh", "-c", "echo out; echo err >&2")
        self.assertEqual(output, "out\n")
        self.assertRegex(errors, r"\Amapbox: running sh .* trust\nerr\n")

    def test_a_failure_is_passed_on_with_a_doubt(self) -> None:
        for script, wanted, doubt in [("exit 3", 3, "status 3"),
                                      ("kill $$", -signal.SIGTERM, "a signal ended")]:
            status, _, errors = self.learn("sh", "-c", script)
            self.assertEqual(status, wanted)
            self.assertIn(doubt, errors)
            self.assertEqual(self.type_of(read_lesson(errors)), "filter()")

    def test_it_cannot_change_the_mapcap(self) -> None:
        make(self.home / ".mapcap", text="include defaults\n")
        errors = self.learn("sh", "-c", "echo > ~/other; echo > ~/.mapcap")[2]
        self.assertIn(f"not allowed to change {self.home}/.mapcap", errors)
        self.assertEqual(content(self.home / ".mapcap"), "include defaults\n")
        self.assertEqual(content(self.home / "other"), "\n")

    def test_bad_input_runs_nothing(self) -> None:
        make("../bad", text="reader(\n")
        touch = ["touch", "made"]
        for words, wanted, cause in [([], OWN_ERROR, "no program"),
                                     (["no-such-program"], NO_PROGRAM, "no such program"),
                                     (["--type", "filter()", *touch], OWN_ERROR, "--type"),
                                     (["--audit", *touch], OWN_ERROR, "--audit"),
                                     (["--simulate", *touch], OWN_ERROR, "real files"),
                                     (["--world", "w", *touch], OWN_ERROR, "real files"),
                                     (["--rule", "nonsense", *touch], OWN_ERROR, "nonsense"),
                                     (["--mapcap", "../bad", *touch], OWN_ERROR, "bad:1")]:
            with self.subTest(words):
                status, output, errors = self.learn(*words)
                self.assertEqual((status, output, tree()), (wanted, "", []))
                self.assertIn(cause, errors)
                self.assertNotIn("running", errors)

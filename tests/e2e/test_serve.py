"""mapbox serve: the paper's examples, and what a command can and cannot do in its sandbox."""

import base64
import os
import socket
import unittest
from concurrent.futures import ThreadPoolExecutor

from support.process import wait_until
from support.service import FORM, Service, form

HELLO = '#include <stdio.h>\nint main(void) { printf("%s\\n"); return %d; }\n'
GREETER = r"""
#include <stdio.h>
int main(void)
{
    char name[80];
    printf("Name: ");
    if (scanf("%79s", name) == 1)
        printf("hello, %s\n", name);
    return 3;
}
"""
SERIES = """
checks:
  compiles:
    description: Does hello.c compile?
    steps: [{run: gcc hello.c, exit: 0}]
  runs:
    description: Does a.out print "hello, world"?
    needs: [compiles]
    steps: [{run: ./a.out, stdout: {match: '^hello, world$'}, exit: 0}]
"""


class Paper(unittest.TestCase):
    def setUp(self):
        self.service = Service(self, checks={"week1/hello": SERIES})

    def test_upload_compile_and_run_again(self):
        files = {"hello.c": HELLO % ("hello, world", 0), "lib/a;b ü.txt": ""}
        uploaded = self.service.ask("/upload", form(files), FORM)
        self.assertEqual(uploaded["files"], list(files))
        self.assertRegex(uploaded["id"], "^[0-9a-f]{32}$")
        built = self.service.run("gcc hello.c", uploaded["id"])
        self.assertEqual([built[key] for key in ("code", "script", "stderr", "stdout")],
                         [0, "", "", ""])
        for sandbox in built["sandbox"], {"homedir": built["sandbox"]}:
            ran = self.service.ask("/run", {"cmd": "./a.out && ls lib", "sandbox": sandbox})
            self.assertEqual((ran["stdout"], ran["sandbox"]),
                             ("hello, world\na;b ü.txt\n", built["sandbox"]))
        self.assertEqual(self.service.run("./a.out", uploaded["id"])["code"], 127)

    def check(self, source):
        request = {"checks": "week1/hello",
                   "sandbox": {"homedir": self.service.upload({"hello.c": source})}}
        results = self.service.ask("/check", request)["results"]
        self.assertEqual([(name, check["dependencies"]) for name, check in results.items()],
                         [("compiles", []), ("runs", ["compiles"])])
        self.assertEqual(results["compiles"]["description"], "Does hello.c compile?")
        return results["compiles"], results["runs"]

    def test_the_four_results_of_a_check(self):
        self.assertEqual(self.service.ask("/checks"), {"checks": ["week1/hello"]})
        compiles, runs = self.check(HELLO % ("hello, world", 0))
        self.assertEqual((compiles["result"], runs["result"]), (True, True))
        compiles, runs = self.check(HELLO % ("hello, world", 1))
        self.assertEqual((compiles["result"], runs["result"]), (True, False))
        self.assertEqual((runs["script"][-1]["actual"], runs["script"][-1]["expected"]),
                         ({"type": "exit", "value": 1}, {"type": "exit", "value": 0}))
        compiles, runs = self.check(HELLO % ("goodbye, world", 0))
        self.assertEqual((compiles["result"], runs["result"]), (True, False))
        self.assertEqual(runs["script"][-1]["actual"]["type"], "stdout")
        self.assertIn("pattern", runs["script"][-1]["note"])
        self.assertEqual(runs["script"][-1]["actual"]["value"].strip(), "goodbye, world")
        compiles, runs = self.check("int main(")
        self.assertEqual((compiles["result"], runs["result"], runs["script"]), (False, None, []))
        self.assertEqual(compiles["script"][-1]["actual"], {"type": "exit", "value": 1})
        self.assertEqual(os.listdir(self.service.data / "work"), [])

    def test_an_interactive_run(self):
        talk = self.service.talk("gcc a.c && echo built >&2 && ./a.out",
                                 self.service.upload({"a.c": GREETER}))
        self.assertEqual(talk.until("stderr"), ("built\n", ""))
        self.assertEqual(talk.until("stdin"), (None, "Name: "))
        talk.send("stdin", "World\n")
        ended, output = talk.until("exit")
        self.assertEqual((output, ended["code"], ended["stdout"], ended["stderr"], ended["script"]),
                         ("hello, World\n", 3, "Name: hello, World\n", "built\n",
                          "built\nName: hello, World\n"))
        talk.send("run", {"cmd": "./a.out", "sandbox": ended["sandbox"]})
        talk.until("stdin")
        talk.send("SIGINT")
        ended, _ = talk.until("exit")
        self.assertEqual((ended["code"], ended["signal"]), (130, 2))


class Talking(unittest.TestCase):
    def setUp(self):
        self.service = Service(self)

    def test_each_way_of_waiting_for_input_is_noticed(self):
        python = "python3 -c 'import select, sys; %s; print(input())'"
        for cmd in ("read x; echo $x", "head -n1 | cat", "head -n1 /dev/tty",
                    python % "select.select([0], [], [])",
                    python % "p = select.poll(); p.register(0, select.POLLIN); p.poll()",
                    python % "p = select.epoll(); p.register(0, select.EPOLLIN); p.poll()"):
            with self.subTest(cmd):
                talk = self.service.talk(cmd)
                talk.until("stdin")
                talk.send("stdin", "seen\n")
                self.assertEqual(talk.until("exit")[1], "seen\n")

    def test_waiting_for_something_else_is_no_request_for_input(self):
        talk = self.service.talk("sleep 0.2 | cat; echo slept; read x")
        self.assertEqual(talk.until("stdin")[1], "slept\n")

    def test_any_bytes_pass_both_ways(self):
        sent = bytes(range(256)) + b"x" * 10000
        talk = self.service.talk("cat")
        talk.send("stdin", base64=base64.b64encode(sent).decode())
        talk.send("EOF")
        self.assertEqual(base64.b64decode(talk.until("exit")[0]["stdout_base64"]), sent)
        for size in range(253, 257):
            ran = self.service.run("cat", stdin_base64=base64.b64encode(sent[:size]).decode())
            self.assertEqual(base64.b64decode(ran["stdout_base64"]), sent[:size])
            self.assertEqual(ran["stdout"], sent[:size].decode(errors="replace"))

    def test_a_character_is_not_split_between_events(self):
        talk = self.service.talk(r"printf 'a\303'; read x; printf '\274'")
        self.assertEqual(talk.until("stdin")[1], "a")
        talk.send("stdin", "\n")
        ended, output = talk.until("exit")
        self.assertEqual((output, "stdout_base64" in ended), ("ü", False))

    def test_a_terminal_echoes_and_has_a_size(self):
        talk = self.service.talk("stty size; read x; stty size; echo $x >&2; false",
                                 terminal={"rows": 10, "columns": 50})
        self.assertEqual(talk.until("stdin")[1], "10 50\r\n")
        talk.send("resize", {"rows": 11, "columns": 51})
        talk.send("stdin", "hi\r")
        self.assertEqual(talk.until("exit")[1], "hi\r\n11 51\r\nhi\r\n")

    def test_a_program_that_ignores_an_interrupt_can_be_killed(self):
        talk = self.service.talk("trap '' INT; read x; echo $x; read x")
        talk.until("stdin")
        talk.send("SIGINT")
        talk.send("stdin", "alive\n")
        self.assertEqual(talk.until("stdout")[0], "alive\n")
        talk.send("SIGKILL")
        self.assertEqual(talk.until("exit")[0]["signal"], 9)

    def test_leaving_ends_the_run(self):
        talk = self.service.talk("sleep 100 & cat")
        talk.until("stdin")
        self.assertTrue(self.service.process.named("cat"))
        talk.socket.shutdown()
        wait_until(lambda: not any(map(self.service.process.named, ("cat", "sleep", "mapbox"))),
                   "the run has ended")


class Sandboxes(unittest.TestCase):
    def test_a_command_sees_its_own_files_and_no_others(self):
        service = Service(self, checks={"hello": SERIES}, token="t" * 16)
        upload = service.upload({"mine": "text"})
        first = service.run("cat mine; echo $HOME; pwd", upload)
        home = service.data / "sandboxes" / first["sandbox"] / "home"
        self.assertEqual(first["stdout"], f"text{home}\n{home}\n")
        for path in (home / "mine", service.data / "uploads" / upload / "mine",
                     service.root / "checks/hello.yaml", service.root / "config.yaml"):
            self.assertTrue(path.exists())
            self.assertIn("No such file", service.run(f"cat {path}")["stderr"])
        listing = service.run("ls -A ../..")
        self.assertEqual(listing["stdout"], f"{listing['sandbox']}\n")
        self.assertNotIn("t" * 16, service.run("env; cat /proc/*/environ")["stdout"])

    def test_there_is_no_network(self):
        service = Service(self)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = listener.getsockname()
            socket.create_connection(address).close()
            code = "python3 -c 'import socket; socket.%s'"
            self.assertEqual(service.run(code % "socketpair()")["code"], 0)
            self.assertIn("Error", service.run(code % f"create_connection({address})"
                                               .replace("'", '"'))["stderr"])

    def test_the_server_follows_no_link_that_a_job_made(self):
        series = "checks: {reads: {steps: [{run: cat mine link, stdout: mine, exit: 1}]}}"
        service = Service(self, checks={"links": series}, config="sandbox_lifetime: 2s\n"
                          "interactive_time: 1ms\nlimits: {time: 20s}")
        (service.root / "outside").mkdir()
        (service.root / "outside/secret").write_text("secret")
        made = service.run(f"echo mine >mine; ln -s {service.root}/outside/secret link; "
                           f"ln -s {service.root}/outside folder; mkdir shut; chmod 0 shut .")
        self.assertEqual(made["script"], "")
        self.assertEqual(service.run("chmod 700 shut", made["sandbox"])["script"], "")
        results = service.ask("/check", {"checks": "links", "sandbox": made["sandbox"]})["results"]
        self.assertTrue(results["reads"]["result"], results)
        sandbox = service.data / "sandboxes" / made["sandbox"]
        os.utime(sandbox, (1, 1))
        self.assertEqual(service.request("/run", {"cmd": "true", "sandbox": made["sandbox"]})[0],
                         404)
        wait_until(lambda: not sandbox.exists() and not os.listdir(service.data / "work"),
                   "the sandbox is swept away")
        self.assertEqual((service.root / "outside/secret").read_text(), "secret")

    def test_every_limit_holds(self):
        service = Service(self, config="limits: {memory: 64M, processes: 10, files: 20, "
                                       "filesize: 2M, disk: 3M, output: 10K}")
        fill = "for i in $(seq %d); do head -c 1M /dev/zero >%s$i; done"
        nameless = ("python3 -c 'import tempfile, time; fs = [tempfile.TemporaryFile(dir=\".\") "
                    "for _ in range(%d)]; [f.write(bytes(1 << 20)) for f in fs]; time.sleep(%s)'")
        for name, asked, within, beyond in (
                ("time", {"time": "0.3s"}, "true", "sleep 20"),
                ("cpu", {"cpu": "0.2s"}, "sleep 0.3", "timeout 20 sh -c 'while :; do :; done'"),
                ("memory", {"memory": "1G"}, "python3 -c 'b\"x\" * (8 << 20)'",
                 "python3 -c 'import time; x = b\"x\" * (99 << 20); time.sleep(20)'"),
                ("processes", {}, "true | true", "for i in $(seq 20); do sleep 20 & done; wait"),
                ("filesize", {}, "head -c 2M /dev/zero >f", "head -c 2049K /dev/zero >f"),
                ("disk", {}, fill % (2, ""), fill % (4, "")),
                ("disk", {}, fill % (2, "/tmp/"), fill % (4, "/tmp/") + "; sleep 20"),
                ("disk", {}, nameless % (2, 0.1), nameless % (4, 20)),
                ("output", {}, "head -c 10K /dev/zero", "head -c 1M /dev/zero; sleep 20")):
            with self.subTest(beyond):
                allowed = service.run(within, limits={} if name == "time" else asked)
                self.assertEqual((allowed["code"], allowed["limit"]), (0, None), allowed)
                ended = service.run(beyond, limits=asked)
                self.assertEqual((ended["code"], ended["limit"]), (124, name), ended["stderr"])
        self.assertEqual(len(ended["stdout"]), 10240)
        self.assertEqual(service.run("ulimit -n")["stdout"], "20\n")

    def test_a_sandbox_over_its_disk_limit_is_not_used_again(self):
        service = Service(self, config="limits: {disk: 1M}")
        sandbox = service.run("head -c 600K /dev/zero >a")["sandbox"]
        self.assertEqual(service.run("head -c 600K /dev/zero >b", sandbox)["limit"], "disk")
        self.assertEqual(service.request("/run", {"cmd": "true", "sandbox": sandbox})[0], 413)

    def test_a_check_gets_the_modes_that_its_need_left(self):
        service = Service(self, checks={"modes": """
            checks:
              sets: {steps: [{run: chmod 444 f; mkdir -m 777 d}]}
              sees: {needs: [sets], steps: [{run: stat -c %a f d, stdout: "444\\n777"}]}"""})
        request = {"checks": "modes", "sandbox": service.upload({"f": ""})}
        self.assertTrue(service.ask("/check", request)["results"]["sees"]["result"])

    def test_many_clients_get_their_own_answers_beside_a_loop(self):
        service = Service(self)
        loop = service.talk("echo on; timeout 50 sh -c 'while :; do :; done'")
        loop.until("stdout")
        with ThreadPoolExecutor(40) as pool:
            replies = list(pool.map(lambda n: service.run(f"echo {n} >>f; cat f"), range(40)))
        self.assertEqual([reply["stdout"] for reply in replies], [f"{n}\n" for n in range(40)])
        self.assertEqual(len({reply["sandbox"] for reply in replies}), 40)

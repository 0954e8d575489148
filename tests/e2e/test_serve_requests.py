"""mapbox serve: bad requests, limits, who is heard, and its start and stop."""

import json
import os
import signal
import socket
import unittest
from pathlib import Path

import websocket

from support.case import OWN_ERROR, BoxTest, make
from support.host import BINARY
from support.process import PATIENCE, family, status, wait_until
from support.service import FORM, Service, Talk, form

TRUE = {"cmd": "true"}
TOKEN = "0123456789abcdef"


def post(body=b'{"cmd":"echo hi"}', *headers):
    lines = ["POST /run HTTP/1.1", "Host: localhost", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


def exchange(service, sent):
    """All that comes back before the server closes the connection."""
    with socket.create_connection(("127.0.0.1", service.port), PATIENCE) as connection:
        connection.sendall(sent)
        return connection.makefile("rb").read()


class Requests(unittest.TestCase):
    def assertRefused(self, answer, wanted, cause):
        self.assertEqual(answer[0], wanted, answer)
        self.assertIn(cause, answer[1]["error"])

    def test_a_bad_request_names_its_fault(self):
        service = Service(self, checks={"good": "checks: {a: {steps: [{exists: a}]}}",
                                        "bad": "checks: {a: {secret: 1}}"})
        home = service.upload({"a": ""})
        for path, body, wanted, cause in (
                ("/run", b"", 400, "not JSON"), ("/run", b'{"cmd": "a",}', 400, "column 13"),
                ("/run", b"[]", 400, "object"), ("/run", {}, 400, '"cmd" must be a string'),
                ("/run", {"cmd": "a\0b"}, 400, "NUL"), ("/run", {"cdm": "true"}, 400, "cdm"),
                ("/run", {"cmd": "x" * 65537}, 413, "65536"),
                ("/run", TRUE | {"stdin": "x" * (1 << 20)}, 413, "1048576"),
                ("/run", TRUE | {"stdin_base64": "a?=="}, 400, "base64"),
                ("/run", TRUE | {"limits": {"cpu": "soon"}}, 400, "soon"),
                ("/run", TRUE | {"sandbox": "0" * 32}, 404, "expired"),
                ("/run", TRUE | {"sandbox": f"../uploads/{home}"}, 404, "expired"),
                ("/check", {"checks": "good"}, 400, "homedir"),
                ("/check", {"checks": "good", "sandbox": home, "files": {}}, 400, "either"),
                ("/check", {"checks": "good", "files": {"../a": ""}}, 400, "may not have"),
                ("/check", {"checks": "../checks/good", "sandbox": home}, 404, "no checks"),
                ("/check", {"checks": "bad", "sandbox": home}, 500, "its log"),
                ("/run", None, 405, "method"), ("/nowhere", None, 404, "nothing"),
                ("/../config.yaml", None, 404, "nothing"), ("/upload", b"a=b", 400, "multipart")):
            with self.subTest(path=path, body=str(body)[:60]):
                self.assertRefused(service.request(path, body), wanted, cause)
        self.assertTrue(service.ask("/check", {"checks": "good", "sandbox": home})["results"]["a"])
        self.assertEqual(service.run("true" + " " * 65532)["code"], 0)
        errors = [entry for entry in service.log() if entry["event"] == "error"]
        self.assertEqual([(Path(entry["file"]).name, entry["line"]) for entry in errors],
                         [("bad.yaml", 1)])

    def test_uploads_are_exact_and_stay_in_their_directory(self):
        service = Service(self, config="upload_size: 1M")
        files = {"a": bytes(range(256)) * 4000, "b/c": b"\r\n--a-boundar\r\n\r\n", "-": b"",
                 "n" * 255: b"\r\n"}
        stored = service.data / "uploads" / service.upload(files)
        self.assertEqual({name: (stored / name).read_bytes() for name in files}, files)
        for name in "../x", "/x", "a/../../x", ".", "a/", "a\tb", "\udcff", "n" * 256:
            with self.subTest(name):
                self.assertRefused(service.request("/upload", form({name: ""}), FORM), 400, "name")
        for body, wanted, cause in (
                (form({"a": "", "a/b": ""}), 400, "clashes"), (form({}), 400, "no part"),
                (form({"a": "text"})[:-12], 400, "ends before"),
                (form(dict.fromkeys(map(str, range(257)), "")), 413, "256"),
                (form({"a": bytes(8 << 20)}), 413, "1048576")):
            self.assertRefused(service.request("/upload", body, FORM), wanted, cause)
        self.assertEqual([os.listdir(service.data / name) for name in ("uploads", "work")],
                         [[stored.name], []])
        script = service.upload({"go": "#!/bin/sh\necho went"})
        self.assertEqual(service.run("./go", script)["stdout"], "went\n")

    def test_files_come_inline(self):
        service = Service(self)
        home = service.upload({"old": "1", "kept": "2"})
        first = service.run("cat old kept; ./bin/go; od -An -tx1 raw nul empty", home,
                            files={"old": "é", "bin/go": "#!/bin/sh\necho went", "nul": "\0"},
                            files_base64={"raw": "/wAB/g==", "empty": ""})
        self.assertEqual(first["stdout"], "é2went\n ff 00 01 fe 00\n")
        self.assertEqual(service.run("cat old", home)["stdout"], "1")
        self.assertEqual(service.talk("cat a", files={"a": "b"}).until("exit")[1], "b")
        outside = service.root / "outside"
        outside.mkdir()
        (outside / "file").write_text("mine")
        sandbox = first["sandbox"]
        (service.data / "sandboxes" / sandbox / "home/link").symlink_to(outside / "file")
        (service.data / "sandboxes" / sandbox / "home/way").symlink_to(outside)
        self.assertEqual(service.run("cat link", sandbox, files={"link": "new"})["stdout"], "new")
        for more, wanted, cause in (
                ({"files": {"way/file": ""}}, 409, "way/file"),
                ({"files": {"bin": ""}}, 409, "bin"),
                ({"files": {"old": "", "../a": ""}}, 400, "../a"), ({"files": ["a"]}, 400, "NAME"),
                ({"files": {"a": 1}}, 400, "string"), ({"files_base64": {"a": "?"}}, 400, "base64"),
                ({"files": {"a": ""}, "files_base64": {"a": ""}}, 400, "clashes"),
                ({"files": dict.fromkeys(map(str, range(257)), "")}, 413, "256")):
            self.assertRefused(service.request("/run", TRUE | {"sandbox": sandbox} | more), wanted,
                               cause)
        self.assertEqual((outside / "file").read_text(), "mine")
        self.assertEqual(service.run("cat old", sandbox)["stdout"], "é")

    def test_a_sandbox_or_an_upload_is_deleted_unless_it_is_in_use(self):
        service = Service(self, token=TOKEN)

        def delete(path, headers=service.headers):
            connection = service.connect()
            connection.request("DELETE", path, headers=headers)
            response = connection.getresponse()
            return response.status, json.load(response)
        home = service.upload({"a": ""})
        talk = service.talk("mkdir d; touch d/f; chmod 0 d; cat", home)
        sandbox = talk.until("start")[0]["sandbox"]
        self.assertRefused(delete(f"/sandbox/{sandbox}"), 409, "using")
        talk.send("EOF")
        talk.until("exit")
        self.assertRefused(delete(f"/sandbox/{sandbox}", {}), 401, "token")
        for path in f"/sandbox/{home}", f"/upload/{sandbox}", f"/{sandbox}", "/sandbox/a":
            self.assertEqual(delete(path)[0], 404)
        for path, gone in (f"/sandbox/{sandbox}", sandbox), (f"/upload/{home}", home):
            self.assertEqual(delete(path), (200, {"deleted": gone}))
            self.assertEqual(delete(path)[0], 404)
            self.assertRefused(service.request("/run", TRUE | {"sandbox": gone}), 404, "id")
            self.assertNotIn(gone, (service.root / "log").read_text())
        self.assertEqual(list(service.data.glob("*/*")), [])

    def test_the_reply_has_lowered_limits_and_the_lifetime(self):
        service = Service(self, config="limits: {cpu: 3s, memory: 64M}\nsandbox_lifetime: 2m")
        reply = service.run("true", limits={"cpu": "4s", "memory": "1G", "time": "9s"})
        self.assertEqual((reply["lowered"], reply["expires_in"]),
                         ({"cpu": "3s", "memory": "64M"}, 120))
        self.assertNotIn("lowered", service.run("true", limits={"cpu": "3s", "memory": "32M"}))

    def test_a_check_ends_when_its_client_leaves(self):
        service = Service(self, config="limits: {time: 10m}",
                          checks={"slow": "checks: {a: {steps: [{run: touch began; sleep 500}]}}"})
        connection = service.connect()
        connection.request("POST", "/check",
                           json.dumps({"checks": "slow", "sandbox": service.upload({"a": ""})}))
        wait_until(lambda: any("began" in names for _, _, names in os.walk(service.data)),
                   "the check runs")
        connection.close()
        wait_until(lambda: not os.listdir(service.data / "work"), "its copies are removed")
        self.assertIn(499, [entry.get("status") for entry in service.log()])

    def test_checks_are_listed_in_order(self):
        names = ["10", "b", "2", "a", "1"]
        text = "checks:\n" + "".join(f"  '{name}': {{steps: [{{exists: a}}]}}\n" for name in names)
        service = Service(self, checks={"some": text})
        reply = service.ask("/check", {"checks": "some", "sandbox": service.upload({"a": ""})})
        self.assertEqual(reply["order"], names)

    def test_a_bad_event_gets_an_error_and_the_socket_goes_on(self):
        talk = Service(self).talk()
        for text, cause in (("?", "not JSON"), ('{"event": "dance"}', "SIGINT"),
                            ('{"event": "run"}', "object"), ("x" * (2 << 20), "1 MiB"),
                            ('{"event": "run", "data": {"cmd": "", "sandbox": "x"}}', "expired")):
            talk.socket.send(text)
            self.assertIn(cause, talk.until("error")[0]["error"])
        talk.send("run", TRUE)
        self.assertEqual(talk.until("exit")[0]["code"], 0)

    def test_the_ways_in_which_clients_speak_http(self):
        service = Service(self)
        connection = service.connect()
        for _ in range(3):
            connection.request("POST", "/run", json.dumps(TRUE))
            self.assertEqual(json.load(connection.getresponse())["code"], 0)
            self.assertIsNotNone(connection.sock)
        close = "Connection: close"
        for sent, start in ((post() + post(), b"HTTP/1.1 200"), (post() + b"\r\n", b"HTTP/1.1 200"),
                            (post(b'{"cmd":"echo hi"}', close, "Upgrade: h2c"), b"HTTP/1.1 200"),
                            (post(b'{"cmd":"echo hi"}', close, "Expect: 100-continue"),
                             b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200")):
            answer = exchange(service, sent)
            self.assertTrue(answer.startswith(start), answer)
            self.assertEqual(answer.count(b'"stdout":"hi\\n"'), 1)
        twice = exchange(service, b"GET /healthz HTTP/1.1\r\n\r\n" * 2)
        self.assertEqual(twice.count(b"200 OK"), 1)
        self.assertTrue(exchange(service, b"HEAD / HTTP/1.0\r\n\r\n").endswith(b"\r\n\r\n"))
        self.assertNotIn("restart", [entry["event"] for entry in service.log()])

    def test_a_full_queue_and_a_greedy_client_are_turned_away(self):
        for config, wanted in ("running: 1\nqueue: 1", 503), ("running: 1\nper_client: 2", 429):
            service = Service(self, config=config)
            first = service.talk("cat")
            first.until("stdin")
            second = service.talk("echo second")
            second.until("queued")
            code, refusal = service.request("/run", TRUE)
            self.assertEqual((code, sorted(refusal)), (wanted, ["error", "status"]))
            self.assertEqual(service.talk("true").until("error")[0]["status"], wanted)
            first.send("EOF")
            self.assertEqual(second.until("exit")[1], "second\n")
            self.assertEqual(service.run("true")["code"], 0)

    def test_connections_and_disk_space_are_limited(self):
        service = Service(self, config="connections: 2")
        talks = [service.talk(), service.talk()]
        self.assertRefused(service.request("/healthz"), 503, "connections")
        talks[0].socket.shutdown()
        wait_until(lambda: service.request("/healthz")[0] == 200, "there is room again")
        full = Service(self, config="free_space: 8000T")
        self.assertRefused(full.request("/upload", form({"a": ""}), FORM), 503, "full")

    def test_large_requests_do_not_crowd_out_small_ones(self):
        service = Service(self)
        head = post(b"", "Expect: 100-continue").replace(b"/run", b"/upload").replace(
            b"Length: 0", b"Length: 8388608")
        statuses = []
        for _ in range(17):
            connection = self.enterContext(socket.create_connection(("127.0.0.1", service.port)))
            connection.sendall(head)
            statuses.append(int(connection.recv(99).split()[1]))
        self.assertEqual(statuses, [100] * 15 + [429] * 2)
        self.assertEqual(service.run("true")["code"], 0)

    def test_a_page_from_elsewhere_is_not_heard(self):
        service = Service(self)
        own = service.url.rstrip("/")
        for origin in "http://example.test", "null", "http://127.0.0.1:1", f"{own}.example.test":
            self.assertRefused(service.request("/run", TRUE, {"Origin": origin}), 403, "origin")
            with self.assertRaisesRegex(websocket.WebSocketBadStatusException, "403"):
                Talk(service.url, origin=origin)
        for name in "example.test", "127.0.0.1.example.test":
            rebound = {"Host": f"{name}:{service.port}", "Origin": f"http://{name}:{service.port}"}
            self.assertRefused(service.request("/run", TRUE, rebound), 403, "localhost")
        self.assertEqual(os.listdir(service.data / "sandboxes"), [])
        self.assertEqual(service.ask("/run", TRUE, {"Origin": own})["code"], 0)
        self.assertEqual(service.ask("/run", TRUE, {"Host": "localhost"})["code"], 0)

    def test_a_token_is_needed_once_there_is_one(self):
        service = Service(self, token=TOKEN)
        for offered in "", f"Bearer {TOKEN}0", f"Bearer {TOKEN[:-1]}", f"Basic {TOKEN}":
            for path, body in ("/run", TRUE), ("/checks", None), ("/languages", None):
                self.assertRefused(service.request(path, body, {"Authorization": offered}), 401,
                                   "token")
        with self.assertRaisesRegex(websocket.WebSocketBadStatusException, "401"):
            Talk(service.url, subprotocols=["mapbox", "bearer.wrong"])
        talk = Talk(service.url, subprotocols=["mapbox", f"bearer.{TOKEN}"])
        self.addCleanup(talk.socket.shutdown)
        talk.send("run", TRUE)
        self.assertEqual(talk.until("exit")[0]["code"], 0)
        self.assertEqual(service.ask("/run", TRUE, {"Host": "example.test"})["code"], 0)
        self.assertEqual(service.ask("/healthz", None, {"Authorization": ""}), {"status": "ok"})

    def test_the_log_keeps_text_as_text_and_has_no_id(self):
        service = Service(self)
        cmd = "true '\n{\"event\": \"forged\"}\x1b[2J'"
        sandbox = service.run(cmd)["sandbox"]
        entries = service.log()
        self.assertEqual([entry["event"] for entry in entries], ["listening", "run", "request"])
        self.assertEqual((entries[1]["cmd"], entries[2]["status"]), (cmd, 200))
        self.assertNotRegex((service.root / "log").read_text(), f"\x1b|{sandbox}")


class Life(BoxTest):
    def test_a_stop_finishes_what_has_begun(self):
        service = Service(self)
        talk = service.talk("read x; echo $x")
        talk.until("stdin")
        late = self.enterContext(socket.create_connection(("127.0.0.1", service.port), PATIENCE))
        late.sendall(post(b'{"cmd":""}', "Expect: 100-continue")[:-10])
        self.assertIn(b"100 Continue", late.recv(99))
        service.process.terminate()

        def refuses():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", service.port)) != 0
        wait_until(refuses, "it no longer listens")
        late.sendall(b'{"cmd":""}')
        self.assertIn(b'"stopping":true', late.makefile("rb").read())
        talk.send("stdin", "finished\n")
        self.assertEqual(talk.until("exit")[1], "finished\n")
        self.assertEqual(talk.socket.recv(), "")
        self.assertEqual(service.process.wait(PATIENCE), 0)
        self.assertEqual(service.log()[-1]["event"], "stopped")

    def test_a_stop_does_not_wait_for_ever(self):
        service = Service(self, config="stop_time: 0.1s")
        talk = service.talk("cat")
        talk.until("stdin")
        census = self.census(service.process)
        service.process.terminate()
        refusal = talk.until("error")[0]
        self.assertEqual((refusal["status"], refusal["stopping"]), (503, True))
        self.assertEqual((service.process.wait(PATIENCE), census.survivors()), (0, []))

    def test_a_kill_leaves_no_process_and_loses_no_upload(self):
        service = Service(self)
        home = service.upload({"kept": "text"})
        service.talk("cat").until("stdin")
        census = self.census(service.process)
        service.process.kill()
        self.assertEqual(census.survivors(), [])
        again = Service(self, "--data", service.data)
        self.assertEqual(again.run("cat kept", home)["stdout"], "text")

    def test_data_of_the_first_format_opens(self):
        make("data/format", text="mapbox serve 1\n")
        make(f"data/uploads/{'a' * 32}/up", f"data/sandboxes/{'b' * 32}/home/in", text="old")
        service = Service(self, "--data", "data")
        self.assertEqual(service.run("cat up", "a" * 32)["stdout"], "old")
        self.assertEqual(service.run("cat in", "b" * 32)["stdout"], "old")

    def test_the_front_is_sealed_and_is_replaced_if_it_dies(self):
        service = Service(self)
        service.ask("/healthz")
        first = service.process.pid
        fronts = [pid for pid in family(first) if os.path.exists(f"/proc/{pid}")
                  and int(status(pid)["Seccomp_filters"]) > int(status(first)["Seccomp_filters"])]
        self.assertEqual(len(fronts), 1)
        os.kill(fronts[0], signal.SIGKILL)
        wait_until(lambda: service.log()[-1]["event"] == "restart", "it is replaced")
        self.assertEqual(service.run("echo again")["stdout"], "again\n")

    def test_it_does_not_start_with_bad_settings(self):
        make("later/format", text="mapbox serve 2\n")
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for options, config, cause in (
                (["--listen", "0.0.0.0:0"], "", "needs a token"),
                (["--listen", "8050"], "", "HOST:PORT"),
                (["--listen", f"127.0.0.1:{taken}"], "", "in use"),
                (["--data", "later"], "", '"mapbox serve 2"'),
                (["--checks", "none"], "", "none: No such file"),
                (["--lisen"], "", "no option --lisen"), (["--data"], "", "needs a value"),
                ([], "token: short", "16 to 96"), ([], "\nqeue: 1", "config.yaml:2:1"),
                ([], "upload_size: big", "a size"), ([], "running: 0", "config.yaml:1:10")):
            with self.subTest(options=options, config=config):
                make("config.yaml", text=config)
                argv = [BINARY, "serve", "--config", "config.yaml", "--listen", "127.0.0.1:0"]
                ended, output, errors = self.launch(argv + options).finish()
                self.assertEqual((ended, output), (OWN_ERROR, ""))
                self.assertIn(cause, errors)

    def test_only_installed_languages_are_offered(self):
        make("languages.yaml", text="languages:\n  sh: {name: S, file: a, cmd: sh a, needs: sh}\n"
                                    "  no: {name: N, file: a, cmd: a, needs: [sh, not-there]}\n")
        service = Service(self, config=f"languages: {self.work}/languages.yaml")
        self.assertEqual([one["id"] for one in service.ask("/languages")["languages"]], ["sh"])

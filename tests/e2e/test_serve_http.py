"""mapbox serve: how requests and WebSocket messages are framed."""

import json
import socket
import struct
import subprocess
import unittest
from pathlib import Path

from support.process import PATIENCE, family, status, wait_until
from support.service import FORM, Service, form

BODY = b'{"cmd":"echo hi"}'
CHUNKED = "Transfer-Encoding: chunked"
UPGRADE = ("Upgrade: websocket", "Connection: keep-alive, Upgrade",
           "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==")


def head(first, *headers):
    return "\r\n".join([f"{first} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode()


def chunks(*pieces):
    return b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in (*pieces, b""))


def frame(opcode, payload, masked=True, last=True):
    """A short one. A mask of zeros leaves the payload as it is."""
    return bytes([last << 7 | opcode, masked << 7 | len(payload)]) + bytes(4 * masked) + payload


class Framing(unittest.TestCase):
    def connect(self, service):
        return self.enterContext(socket.create_connection(("127.0.0.1", service.port), PATIENCE))

    def only_answer(self, service, *pieces):
        """The status and JSON of the one answer that comes before the server closes."""
        with self.connect(service) as connection:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for piece in pieces:
                connection.sendall(piece)
            top, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
        self.assertIn(b"Content-Type: application/json", top)
        return int(top.split()[1]), json.loads(body)

    def test_every_route_takes_chunks(self):
        service = Service(self, checks={"a": "checks: {a: {steps: [{exists: big}]}}"})
        content = bytes(range(256)) * 2000
        body = form({"big": content})
        pieces = (body[i:i + 4099] for i in range(0, len(body), 4099))
        home = service.ask("/upload", pieces, FORM)["id"]
        self.assertEqual((service.data / "uploads" / home / "big").read_bytes(), content)
        asked = json.dumps({"checks": "a", "sandbox": home}).encode()
        self.assertTrue(service.ask("/check", iter([asked]))["results"]["a"]["result"])
        self.assertEqual(self.only_answer(service, head("GET /checks", CHUNKED), chunks(b"x")),
                         (200, {"checks": ["a"]}))
        sent = head(f"DELETE /upload/{home}", CHUNKED) + chunks()
        self.assertEqual(self.only_answer(service, sent), (200, {"deleted": home}))
        sent = (head("POST //run?a=b", "transfer-encoding:\tChunked ") + b"00A ;a=\"b\"\r\n" +
                BODY[:10] + b"\r\n7\r\n" + BODY[10:] + b"\r\n0\r\nA-Trailer: 1\r\n\r\n")
        for pieces in [sent], [bytes([byte]) for byte in sent]:
            self.assertEqual(self.only_answer(service, *pieces)[1]["stdout"], "hi\n")

    def test_node_posts_in_its_ordinary_way(self):
        script = """const request = require('http').request(process.argv[1] + 'run',
                        {method: 'POST'}, reply => reply.pipe(process.stdout));
                    request.write('{"cmd": "echo hi"}');
                    request.end();"""
        done = subprocess.run(["node", "-e", script, Service(self).url], capture_output=True,
                              timeout=PATIENCE, check=True)
        self.assertEqual(json.loads(done.stdout)["stdout"], "hi\n")

    def test_bad_framing_is_named_and_what_follows_is_no_request(self):
        service = Service(self)
        second = head("POST /run", f"Content-Length: {len(BODY)}") + BODY
        start, whole = head("POST /run", CHUNKED), chunks(BODY)
        for sent, wanted, cause in (
                (head("POST /run", CHUNKED, "Content-Length: 4") + whole, 400, "not both"),
                (head("POST /run", CHUNKED, CHUNKED) + whole, 400, "twice"),
                (head("POST /run", "Content-Length: 17", "Content-Length: 0"), 400, "twice"),
                (head("GET /", "Host: localhost"), 400, "twice"),
                (head("POST /run", "Content-Length: +17"), 400, "number"),
                (head("POST /run", "Content-Length: " + "9" * 30), 413, "1048576"),
                (head("GET /", "Content-Length: 4097"), 413, "4096"),
                (head("POST /run"), 411, "Content-Length"),
                (head("POST /run", "Transfer-Encoding: gzip, chunked"), 501, "chunked"),
                (head("POST /run", "Transfer-Encoding : chunked"), 400, "colon"),
                (head("POST /run", "Transfer-Encoding:", " chunked"), 400, "one line"),
                (head("POST /run", "A: b\r" + CHUNKED), 400, "control"),
                (start.replace(b"1.1", b"1.0") + whole, 400, "HTTP/1.0"),
                (start + b"0x" + whole, 400, "hexadecimal"),
                (start + b"-1\r\n", 400, "hexadecimal"),
                (start + b"1" + b"0" * 16 + b"\r\n", 400, "hexadecimal"),
                (start + b"11;a\n", 400, "CRLF"), (start + b"11;a\rb\r\n", 400, "control"),
                (start + b"1\r\nab\r\n", 400, "longer"),
                (start + b"f" * 16 + b"\r\n", 413, "1048576"),
                (start + chunks(*[bytes(1 << 16)] * 17), 413, "1048576"),
                (start + b"1;aaaaaaaa\r\n \r\n" * 2000, 431, "extensions"),
                (start + b"0\r\n" + b"A: b\r\n" * 5000, 431, "trailers"),
                (head("GET /", "Cookie: " + "a" * 16384), 431, "16 KiB"),
                (head("GET /", *["A: b"] * 200000), 431, "16 KiB"),
                (head("GET /" + "a" * 5000), 414, "path"), (head("GET /%00"), 400, "escape"),
                (head("BREW /run"), 405, "POST"), (head("get /"), 405, "GET"),
                (head("OPTIONS *"), 405, "GET"), (head("CONNECT localhost:1"), 405, "GET"),
                (head("DELETE /run"), 405, "POST"), (head("GET /sandbox/a"), 405, "DELETE"),
                (b"hello\r\n\r\n", 400, "first line"), (b"PRI * HTTP/2.0\r\n\r\n", 505, "1.1")):
            with self.subTest(sent[:90]):
                code, reply = self.only_answer(service, sent + second)
                self.assertEqual((code, reply["status"]), (wanted, wanted), reply)
                self.assertIn(cause, reply["error"])
        for sent in (head("GET /healthz", "Cookie: " + "a" * 16000), b"GET /healthz HTTP/1.1\n\n",
                     head("GET /healthz", CHUNKED) + chunks(second),
                     head("GET /healthz", f"Content-Length: {len(second)}")):
            self.assertEqual(self.only_answer(service, sent + second), (200, {"status": "ok"}))
        self.assertEqual({entry["event"] for entry in service.log()}, {"listening", "request"})
        self.assertEqual(self.only_answer(service, start + whole + second)[1]["stdout"], "hi\n")
        self.assertEqual([entry["event"] for entry in service.log()].count("run"), 1)

    def test_the_front_sleeps_while_a_client_pipelines_and_reads_nothing(self):
        service = Service(self, config="limits: {output: 16M}")
        body = json.dumps({"cmd": "head -c 2000000 /dev/zero"}).encode()
        for first in head("GET /"), head("POST /run", f"Content-Length: {len(body)}") + body:
            connection = self.connect(service)
            connection.sendall(first + head("GET /") * 100)
            self.assertEqual(connection.recv(12), b"HTTP/1.1 200")
        parent = service.process.pid
        front, = (pid for pid in family(parent) if Path(f"/proc/{pid}").exists()
                  and int(status(pid)["Seccomp_filters"]) > int(status(parent)["Seccomp_filters"]))
        # A loop that spins never gives up the processor of its own accord.
        before = int(status(front)["voluntary_ctxt_switches"])
        wait_until(lambda: int(status(front)["voluntary_ctxt_switches"]) > before + 3, "it sleeps")

    def open_websocket(self, service):
        connection = self.connect(service)
        connection.sendall(head("GET /run", *UPGRADE, "Sec-WebSocket-Version: 13"))
        stream = self.enterContext(connection.makefile("rb"))
        self.assertIn(b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo=\r\n",
                      list(iter(stream.readline, b"\r\n")))
        return connection, stream

    def test_a_websocket_keeps_to_its_protocol(self):
        service = Service(self)
        for version in ["Sec-WebSocket-Version: 8"], ["Sec-WebSocket-Version: 130"], []:
            code, reply = self.only_answer(service, head("GET /run", *UPGRADE, *version))
            self.assertEqual((code, reply["error"][-2:]), (426, "13"))
        run = b'{"event": "run", "data": {"cmd": "true"}}'
        for sent, reason in ((frame(1, run, masked=False), 1002), (frame(1, b'"\xff"'), 1007),
                             (frame(8, struct.pack("!H", 1000)), 1000)):
            connection, stream = self.open_websocket(service)
            connection.sendall(sent + frame(1, run) * (reason != 1000))
            self.assertEqual(stream.read(), frame(8, struct.pack("!H", reason), masked=False))
        self.assertEqual(list((service.data / "sandboxes").iterdir()), [])
        connection, stream = self.open_websocket(service)
        connection.sendall(frame(1, run[:9], last=False) + frame(9, b"ping") + frame(0, run[9:]))
        self.assertEqual(stream.read(6), frame(10, b"ping", masked=False))
        self.assertEqual(json.loads(stream.read(stream.read(2)[1]))["event"], "start")

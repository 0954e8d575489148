"""A private internet: namespaces whose only interface is a loopback, with servers on it.

The servers are threads of the test, on sockets that were made inside.
"""

import contextlib
import functools
import socket
import ssl
import struct
import subprocess
import threading
from collections.abc import Callable
from pathlib import Path

from .agent import COMMAND, Agent
from .case import make
from .network import HERE, TCP, UDP, NetworkTest, family_of, ipv6_works
from .process import PATIENCE, readable

UNSHARE = ["unshare", "--map-current-user", "--keep-caps", "--mount", "--net"]
# Addresses that are set aside for documentation, but are not private.
FIRST, SECOND, THIRD, FIRST6 = "203.0.113.1", "203.0.113.2", "203.0.113.3", "2001:db8::1"
PRIVATE, LINK_LOCAL = "10.1.2.3", "169.254.1.2"
MOST_REQUESTS = 1000
MS_BIND = 4096
RECORD_TYPES = {socket.AF_INET: 1, socket.AF_INET6: 28}


@functools.cache
def islands_work() -> bool:
    trial = [*UNSHARE, "/sbin/ip", "link", "set", "lo", "up"]
    return subprocess.run(trial, stderr=subprocess.DEVNULL).returncode == 0


class IslandTest(NetworkTest):
    """`zone` is what the name server knows, and `asked` the names that have reached it."""

    zone: dict[str, list[str]] = {}

    def setUp(self) -> None:
        if not islands_work():
            self.skipTest("private user, mount and network namespaces cannot be had")
        super().setUp()
        self.near, far = map(self.enterContext, socket.socketpair())
        self.island = Agent(self.launch([*UNSHARE, *COMMAND], pass_fds=[far.fileno()]))
        self.island.do(f"import ctypes, socket; far = socket.socket(fileno={far.fileno()})")
        addresses = [FIRST, SECOND, THIRD, PRIVATE, LINK_LOCAL]
        addresses += [f"{FIRST6} nodad"] if ipv6_works() else []
        make(self.root / "ip", text="link set lo up\n" +
             "".join(f"address add dev lo {address}\n" for address in addresses))
        self.assertEqual(self.island.spawn("/sbin/ip", "-batch", self.root / "ip"), (0, ""))
        self.replace("/etc/resolv.conf", f"nameserver {HERE}\nsearch .\n")
        self.replace("/etc/hosts", f"{HERE} localhost\n{THIRD} listed.test\n")
        self.replace("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
        if Path("/run/nscd").is_dir():
            self.replace("/run/nscd/")
        self.zone, self.asked = dict(self.zone), set()
        self.attend(self.server(kind=UDP, port=53), self.answer_query)

    def replace(self, path: str, text: str | None = None) -> Path:
        """Covers a file, or a directory whose name ends in /, on the island alone."""
        make(own := f"{self.root}/island{path}", text=text)
        self.assertEqual(self.island.do(
            f"result = ctypes.CDLL(None).mount({own.encode()}, {path.encode()}, 0, {MS_BIND}, 0)"),
            0, path)
        return Path(own)

    def on_island(self, *argv: str) -> list[str]:
        return ["nsenter", f"--target={self.island.process.pid}", "--user", "--mount", "--net",
                "--preserve-credentials", "env", f"--chdir={self.work}", *argv]

    def command(self, *words: str | Path) -> list[str]:
        return self.on_island(*super().command(*words))

    def bound(self, address: tuple, kind: int = TCP) -> socket.socket:
        self.island.do(f"""
            with socket.socket({family_of(address):d}, {kind:d}) as made:
                socket.send_fds(far, [b"."], [made.fileno()])
        """)
        made = self.enterContext(socket.socket(fileno=socket.recv_fds(self.near, 1, 1)[1][0]))
        made.settimeout(PATIENCE)
        made.bind(address)
        return made

    def attend(self, server: socket.socket, answer: Callable[[socket.socket], None]) -> None:
        """Calls `answer` whenever the server has a request, until the test ends."""
        ended = threading.Event()

        def loop() -> None:
            for _ in range(MOST_REQUESTS):
                if not readable(server.fileno()) or ended.is_set():
                    return
                with contextlib.suppress(OSError):
                    answer(server)

        def end() -> None:
            ended.set()
            # This wakes the thread, even where it fails for want of a connection.
            with contextlib.suppress(OSError):
                server.shutdown(socket.SHUT_RDWR)
            thread.join()

        thread = threading.Thread(target=loop)
        thread.start()
        self.addCleanup(end)

    def answer_query(self, server: socket.socket) -> None:
        query, client = server.recvfrom(512)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode("latin-1"))
            at += query[at] + 1
        name, wanted = ".".join(labels).lower(), int.from_bytes(query[at + 1:at + 3])
        self.asked.add(name)
        records = [socket.inet_pton(family, address) for address in self.zone.get(name, [])
                   if RECORD_TYPES[family := family_of((address,))] == wanted]
        flags = 0x8180 if name in self.zone else 0x8183
        server.sendto(query[:2] + struct.pack("!5H", flags, 1, len(records), 0, 0) +
                      query[12:at + 5] +
                      b"".join(struct.pack("!3HIH", 0xc00c, wanted, 1, 0, len(data)) + data
                               for data in records), client)

    def certify(self, name: str) -> ssl.SSLContext:
        """Makes a certificate for a name, and has the island trust that one alone."""
        certificate = self.replace("/etc/ssl/certs/") / "ca-certificates.crt"
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-days", "2",
                        "-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}",
                        "-keyout", self.root / "key", "-out", certificate],
                       check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, self.root / "key")
        return context

    def web_server(self, host: str, port: int, tls: ssl.SSLContext | None = None) -> list[str]:
        """Serves each path as its own text, but /to/X as a redirection to http://X. The result
        collects the paths."""
        paths = []

        def answer(server: socket.socket) -> None:
            connection = server.accept()[0]
            connection.settimeout(PATIENCE)
            if tls is not None:
                connection = tls.wrap_socket(connection, server_side=True)
            with connection:
                if not (request := connection.recv(4096)):
                    return
                paths.append(path := request.decode().split()[1])
                moved = path.startswith("/to/")
                head = f"302 Found\r\nLocation: http://{path[4:]}" if moved else "200 OK"
                connection.sendall(
                    f"HTTP/1.0 {head}\r\nContent-Length: {len(path)}\r\n\r\n{path}".encode())

        self.attend(self.server(host, port=port), answer)
        return paths

"""Two servers behind HAProxy, with the configuration that is shipped."""

import http.client
import os
import signal
import socket
import threading
from pathlib import Path

from support.case import BoxTest
from support.host import BINARY
from support.process import PATIENCE, wait_until
from support.service import FORM, Client, Service, form

TOKEN = "0123456789abcdef"
UPLOADERS, UPLOADS_MAX = 6, 2000


class Cluster(BoxTest):
    def setUp(self):
        super().setUp()
        self.servers = [Service(self, "--data", "shared", token=TOKEN) for _ in range(2)]
        top = Path(BINARY).parent
        config = (top.parent if top.name == "bin" else top) / "share/mapbox/haproxy.cfg"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            settings = {f"MAPBOX_SERVER_{number}": f"127.0.0.1:{server.port}"
                        for number, server in enumerate(self.servers, 1)}
            self.launch(["/usr/sbin/haproxy", "-db", "-f", config], pass_fds=[listener.fileno()],
                        env=settings | {"MAPBOX_BIND": f"fd@{listener.fileno()}"})
            self.proxy = Client(self, f"http://127.0.0.1:{listener.getsockname()[1]}/", TOKEN)

    def test_what_one_server_stores_the_other_runs(self):
        one, other = self.servers
        first = other.run("cat up; echo made >new", one.upload({"up": "loaded\n"}))
        self.assertEqual(first["stdout"], "loaded\n")
        self.assertEqual(one.run("cat new", first["sandbox"])["stdout"], "made\n")
        talks = [self.proxy.talk("read x; cat $x", first["sandbox"]) for _ in range(2)]
        for talk in talks:
            talk.until("stdin")
        self.assertEqual([len(server.process.named("sh")) for server in self.servers], [1, 1])
        for talk in talks:
            talk.send("stdin", "new\n")
            self.assertEqual(talk.until("exit")[1], "made\n")

    def test_killing_one_under_load_loses_no_acknowledged_upload(self):
        acknowledged, enough = {}, threading.Event()

        def upload(number):
            for count in range(UPLOADS_MAX):
                text = f"{number}.{count}\n" * 2000
                try:
                    status, reply = self.proxy.request("/upload", form({"a": text, "b/c": text}),
                                                       FORM)
                except (OSError, ValueError, http.client.HTTPException):
                    continue
                if status == 200:
                    acknowledged[reply["id"]] = text
                if enough.is_set():
                    return

        threads = [threading.Thread(target=upload, args=[n]) for n in range(UPLOADERS)]
        self.addCleanup(enough.set)
        for thread in threads:
            thread.start()
        doomed = self.servers[0]
        wait_until(lambda: (doomed.root / "log").read_text().count("/upload") >= 20,
                   "the first server has taken its share")
        os.killpg(doomed.process.pid, signal.SIGKILL)
        before = len(acknowledged)
        wait_until(lambda: len(acknowledged) >= before + 30, "the other has taken over")
        enough.set()
        for thread in threads:
            thread.join(PATIENCE)
        for home, text in acknowledged.items():
            self.assertEqual(self.proxy.run("cat a b/c", home)["stdout"], text * 2)

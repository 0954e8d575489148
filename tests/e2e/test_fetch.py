"""`mapbox fetch`, from a server on loopback; and `mapbox lint` on a claim."""

import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.case import BoxTest, content, make
from support.host import BINARY

PROGRAM = '#!/bin/sh\necho "$HOME"\n'


class Handler(BaseHTTPRequestHandler):
    """Answers with the status and the headers that the query names."""

    def do_GET(self):
        (_, status), *headers = parse_qsl(urlsplit(self.path).query)
        self.send_response(int(status))
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(PROGRAM.encode() if status == "200" else b"no program" * 9)

    def log_message(self, *_):
        pass


class Claims(BoxTest):
    def call(self, *words):
        status, out, err = self.launch([BINARY, *words]).finish()
        return status, out + err

    def url(self, *headers, status=200, name="tool"):
        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.shutdown)
        query = urlencode([("status", status), *headers])
        return f"http://127.0.0.1:{server.server_port}/{name}?{query}"

    def test_a_redirect_gives_neither_name_nor_claim_and_the_home_is_private(self):
        end = self.url(("map-type", "maintainer(%h)"), name="other",
                       *[("Content-Disposition", "attachment; filename=third")])
        status, said = self.call("fetch", self.url(("Location", end), ("MAP-Type", "filter()"),
                                                   status=302))
        self.assertEqual(status, 0, said)
        self.assertRegex(said, r"claims maintainer\(%h\)\nIt is accepted")
        self.assertEqual((sorted(os.listdir()), content("tool")),
                         (["tool", "tool.maptype"], PROGRAM))
        self.assertIn("/programs/", self.call("run", "./tool")[1])
        make("own", text=PROGRAM)
        make("own.maptype", text="maintainer(%h)")
        Path("own").chmod(0o755)
        self.assertNotIn("/programs/", self.call("lint", "own")[1])

    def test_a_wide_claim_or_none(self):
        wide = self.url(("MAP-Type", "reader(/etc)"))
        self.assertIn("not accepted", self.call("fetch", wide)[1])
        self.assertEqual(self.call("run", "./tool")[0], 126)
        self.assertIn("makes no claim", self.call("fetch", self.url(), "bare")[1])

    def test_a_bad_answer_leaves_nothing(self):
        for url, cause in ((self.url(status=404), "status 404"),
                           (self.url(("Location", "file:///x"), status=302), "not an http"),
                           (self.url(("MAP-Type", "filter()"), ("MAP-Type", "x()")), "than one"),
                           (self.url(("MAP-Type", "reader(" + "a" * 900 + ")")), "800"),
                           (self.url(("MAP-Type", "reader(\x1b[2J)")), "header"),
                           (self.url(name=".profile"), "give a FILE")):
            status, said = self.call("fetch", url)
            self.assertIn(cause, said)
            self.assertEqual((status > 124, "\x1b" in said, os.listdir()), (True, False, []))

    def test_a_download_on_path_does_not_get_the_label_of_its_name(self):
        self.env["PATH"] = f"{self.work}:{self.env['PATH']}"
        self.assertEqual(self.call("fetch", self.url(("MAP-Type", "filter()"), name="tac"))[0], 0)
        self.assertRegex(self.call("explain", "tac")[1], r"Type +filter\(\)")
        make("rev", text="#!/bin/sh\n# MAP-Type: filter()\n", mode=0o755)
        self.assertRegex(self.call("explain", "rev")[1], r"Type +reader\(")

    def test_nothing_is_overwritten(self):
        make("a", "b.maptype", text="mine")
        os.symlink("absent", "c")
        for name in "abc":
            self.assertIn("exists already", self.call("fetch", self.url(), name)[1])
        self.assertEqual((content("a"), content("b.maptype"), len(os.listdir())),
                         ("mine", "mine", 3))

    def test_lint(self):
        for name, text, status, words in (
                ("t.maptype", "transformer(%a1,%a2)", 0, r"(?s)may read \S*ARG1.*write \S*ARG2"),
                ("t.maptype", "reader((", 125, "t.maptype:1"),
                ("README", "Prose.", 1, "no claim"),
                ("README", "MAP-Type: filter()\nMAP-Type: b: reader(/etc)", 1,
                 "(?s)is accepted.*For b:.*not accepted"),
                ("script", "#!/bin/sh\n# MAP-Type: reader(%a1)\n", 0, r"may read \S*ARG1")):
            make(name, text=text)
            result = self.call("lint", name)
            self.assertRegex(result[1], words)
            self.assertEqual(result[0], status)

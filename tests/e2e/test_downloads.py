"""The shipped labels of the network clients give them the files that they name."""

import http.server
import threading

from support.case import BoxTest, content, make


class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        body = b"got " + self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.send_response_only(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


class Clients(BoxTest):
    def setUp(self):
        super().setUp()
        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Page))
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        self.addCleanup(server.shutdown)
        self.url = f"http://127.0.0.1:{server.server_port}/page"

    def test_wget_numbers_a_page_whose_name_is_taken(self):
        make("page.html", text="old")
        self.output("wget", "-qE", self.url)
        self.assertEqual((content("page.html"), content("page.1.html")), ("old", "got "))

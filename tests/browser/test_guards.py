"""The token, other origins, markup, and a server that is busy or away."""

import functools
import http.server
import json
import signal
import threading
from pathlib import Path

from page import PageTest
from selenium.webdriver import Keys
from support.case import make
from support.service import Talk

TOKEN = "a-Token_of.the~test0123456789"
MARKUP = "<img src=x id=planted>"
ATTEMPTS = Path(__file__).with_name("attempts.js").read_text()
UPLOAD = """
    const body = new FormData();
    body.append("file", new Blob(["text"]), "file.txt");
    return fetch("upload", {method: "POST", body}).then(reply => reply.json());
"""


class QuietFiles(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Token(PageTest):
    def setUp(self):
        super().setUp()
        self.serve(token=TOKEN)

    def assertRuns(self):
        self.await_editor()
        self.run_python("print('let in')")
        self.await_screen("$ python3 hello.py", "let in")

    def test_it_is_taken_out_of_the_address_and_outlasts_a_reload(self):
        self.browser.get(f"{self.url}#token={TOKEN}")
        self.await_editor()
        self.assertNotIn("#", self.browser.current_url)
        self.reload()
        self.assertRuns()

    def test_it_is_asked_for_until_it_is_right(self):
        self.expected_complaints.append("status of 401")
        self.browser.get(self.url)
        self.until(self.element("#token").is_displayed)
        self.click("#token-cancel")
        self.await_text("#away", "needs a token")
        self.click("#retry")
        self.until(self.element("#token").is_displayed)
        self.type("wrong", Keys.ENTER)
        self.await_text("#token-reason", "did not accept")
        self.assertFalse(self.element("#run").is_enabled())
        self.type(TOKEN, Keys.ENTER)
        self.assertRuns()


class Strangers(PageTest):
    def other_origin(self, page: str) -> str:
        make(self.root / "site/index.html", text=f'<link rel="icon" href="data:,">{page}')
        handler = functools.partial(QuietFiles, directory=self.root / "site")
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler))
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        self.addCleanup(server.shutdown)
        self.origins.add(f"http://127.0.0.1:{server.server_port}")
        return f"http://127.0.0.1:{server.server_port}/"

    def test_another_origin_can_neither_run_nor_frame(self):
        self.expected_complaints += ["status of 403", "CORS", "ERR_FAILED", "ERR_BLOCKED",
                                     "WebSocket connection", "frame-ancestors"]
        self.open()
        homedir = self.script(UPLOAD)["id"]
        self.browser.execute_async_script(ATTEMPTS, self.url, homedir, "ran-own")
        own = {"ran-own-json", "ran-own-socket"}
        # Firefox sends these two with `Origin: null`, even to the page's own server.
        own |= {"ran-own-plain", "ran-own-unreferred"} if self.chromium else set()
        self.assertEqual({path.name for path in self.service.data.rglob("ran-*")}, own)

        self.browser.get(self.other_origin(f'<iframe src="{self.url}"></iframe>'))
        self.browser.execute_async_script(ATTEMPTS, self.url, homedir, "ran-other")
        self.assertEqual({path.name for path in self.service.data.rglob("ran-*")}, own)
        self.browser.switch_to.frame(0)
        self.assertEqual(self.texts("#run"), [])
        self.browser.switch_to.default_content()

    def test_markup_stays_text(self):
        name = f"{MARKUP}'$(é).py"
        step = {"run": "python3 *.py", "stdout": f"not {MARKUP}"}
        self.open(checks={"markup": json.dumps({"checks": {
            "first": {"description": MARKUP, "steps": [step]},
            "second": {"needs": ["first"], "steps": [step]}}})})
        self.choose("python")
        self.rename(name)
        self.run_python(f"print('{MARKUP}')")
        self.await_screen(rf"$ python3 '{MARKUP}'\''$(é).py'", MARKUP)
        self.click("#save")
        self.click("#check")
        self.await_text("#summary", "0 of 2 passed")
        for place in (".failed .description", ".failed .expected", ".failed .actual",
                      ".skipped .aside", "#revisions summary", "#revisions pre"):
            self.assertIn(MARKUP, self.text(place), place)
        self.assertEqual(self.texts("#planted"), [])


class Trouble(PageTest):
    def occupy(self, queue: int) -> Talk:
        """Opens the editor of a server whose only place is taken."""
        self.open(config=f"{{running: 1, queue: {queue}}}")
        other = self.service.talk("read line")
        other.until("stdin")
        return other

    def test_a_run_waits_for_its_turn(self):
        other = self.occupy(queue=2)
        self.run_python("print('my turn')")
        self.await_text("#status", "Waiting for the server")
        # This one comes between the page's upload and its run.
        another = self.service.talk("read line")
        another.until("queued")
        other.send("EOF")
        self.await_text("#status", "Waiting for a turn")
        another.until("stdin")
        another.send("EOF")
        self.await_screen("$ python3 hello.py", "my turn")

    def test_a_full_server_is_reported(self):
        self.expected_complaints.append("status of 503")
        self.occupy(queue=0)
        self.click("#run")
        self.assertIn("The server is busy", self.await_ending())

    def test_a_server_that_stops_is_not_called_busy(self):
        self.expected_complaints.append("status of 503")
        self.open(config="{running: 1, queue: 2, stop_time: 0s}")
        other = self.service.talk("read line")
        other.until("stdin")
        self.click("#run")
        self.await_text("#status", "Waiting for the server")
        # This one comes between the page's upload and its run.
        another = self.service.talk("read line")
        another.until("queued")
        other.send("EOF")
        self.await_text("#status", "Waiting for a turn")
        self.service.process.send_signal(signal.SIGTERM)
        self.assertIn("The server is shutting down", self.await_ending())

    def test_a_server_that_goes_away_is_reported(self):
        self.expected_complaints += ["ERR_CONNECTION", "WebSocket connection", "status of 50[23]"]
        self.open()
        self.run_python("input()")
        self.await_text("#status", "^Waiting for input")
        self.service.process.kill()
        self.assertIn("connection to the server was lost", self.await_ending())
        self.click("#run")
        self.assertIn("does not answer", self.await_ending())
        self.assertEqual(self.code(), "input()")

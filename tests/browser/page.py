"""The base of the browser tests: a real server, and the editor's page as a user meets it."""

import contextlib
import json
import re
import textwrap
import time
from collections.abc import Callable, Iterator
from urllib.parse import urlsplit

import browsers
import proxy
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from support.case import BoxTest
from support.service import Service

PATIENCE_SECONDS = 60
EDITOR = "document.querySelector('.CodeMirror').CodeMirror"


class PageTest(BoxTest):
    """In Chromium, whose driver has logs, every test also fails on a complaint in the console and
    on a request to another origin."""

    def setUp(self) -> None:
        # The browser outlives the directory that a test runs in, so it starts first.
        self.browser = browsers.shared()
        self.chromium = not browsers.settings.geckodriver
        super().setUp()
        self.origins: set[str] = set()
        # A hint about speed, which xterm.js 3 earns as it parses its colours.
        self.expected_complaints = [r"xterm\.js .* Canvas2D: Multiple readback"]

    def tearDown(self) -> None:
        self.script("try { sessionStorage.clear(); localStorage.clear(); } catch {}")
        self.browser.get("about:blank")
        if self.chromium:
            for origin in self.origins:
                self.browser.execute_cdp_cmd("Storage.clearDataForOrigin", {
                    "origin": origin, "storageTypes": "local_storage"})
            self.check_logs()

    def check_logs(self) -> None:
        complaints = [entry["message"] for entry in self.browser.get_log("browser")
                      if entry["level"] in ("WARNING", "SEVERE")]
        strangers = self.contacted() - {urlsplit(origin).netloc for origin in self.origins}
        self.assertEqual([text for text in complaints
                          if not any(re.search(p, text) for p in self.expected_complaints)], [])
        self.assertEqual(strangers, set())

    def contacted(self) -> set[str]:
        """Each host and port that a page has asked for anything, since the last call."""
        urls = []
        for entry in self.browser.get_log("performance"):
            event = json.loads(entry["message"])["message"]
            if event["method"] == "Network.requestWillBeSent":
                urls.append(urlsplit(event["params"]["request"]["url"]))
            elif event["method"] == "Network.webSocketCreated":
                urls.append(urlsplit(event["params"]["url"]))
        self.assertTrue(urls, "the browser's log of requests is empty")
        return {url.netloc for url in urls if url.scheme in ("http", "https", "ws", "wss")}

    def serve(self, *options: str, **files) -> str:
        """Starts a server, and returns the address at which a browser finds it."""
        self.service = Service(self, *options, **files)
        self.url = proxy.start(self, self.service) if browsers.settings.tls else self.service.url
        self.origins.add(self.url.rstrip("/"))
        return self.url

    def open(self, *options: str, **files) -> None:
        """Starts a server, and opens its editor."""
        self.browser.get(self.serve(*options, **files))
        self.await_editor()

    @contextlib.contextmanager
    def second_tab(self) -> Iterator[None]:
        first = self.browser.current_window_handle
        self.browser.switch_to.new_window("tab")
        try:
            self.browser.get(self.url)
            self.await_editor()
            yield
        finally:
            self.browser.close()
            self.browser.switch_to.window(first)

    def resize(self, width: int, height: int) -> None:
        """Firefox keeps a window at least 500 pixels wide."""
        if self.chromium:
            command = self.browser.execute_cdp_cmd
            self.addCleanup(command, "Emulation.clearDeviceMetricsOverride", {})
            command("Emulation.setDeviceMetricsOverride",
                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        else:
            self.addCleanup(self.browser.set_window_size, 1280, 900)
            self.browser.set_window_size(width, height)

    def reload(self) -> None:
        self.browser.refresh()
        self.await_editor()

    def until(self, look: Callable, good: Callable = bool):
        """Waits until what `look` gives is good, and returns it."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not good(seen := look()):
            if time.monotonic() > deadline:
                self.fail(f"still {seen!r}; the status is {self.text('#status')!r}")
            time.sleep(0.04)
        return seen

    def await_editor(self) -> None:
        self.until(lambda: self.script("return !document.getElementById('run').disabled"))

    def await_text(self, selector: str, pattern: str) -> None:
        self.until(lambda: self.text(selector), lambda text: re.search(pattern, text))

    def await_screen(self, *lines: str) -> None:
        """Waits until the terminal shows just these lines."""
        self.until(self.screen, lambda seen: seen == list(lines))

    def await_ending(self) -> str:
        """Waits for the run to end, and returns what the page says of it."""
        self.until(lambda: self.script("return document.getElementById('stop').disabled"))
        return self.text("#status")

    def script(self, source: str, *arguments):
        return self.browser.execute_script(source, *arguments)

    def element(self, selector: str) -> WebElement:
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector: str) -> list[str]:
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector)

    def text(self, selector: str) -> str:
        return "".join(self.texts(selector))

    def screen(self) -> list[str]:
        rows = [row.replace("\xa0", " ").rstrip() for row in self.texts(".xterm-rows > div")]
        return "\n".join(rows).rstrip().split("\n")

    def focused(self) -> str:
        """The id of what has the keyboard, or of the nearest thing around it."""
        return self.script("return document.activeElement.closest('[id]').id")

    def click(self, selector: str) -> None:
        self.element(selector).click()

    def type(self, *keys: str) -> None:
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def chord(self, key: str, modifier: str = Keys.CONTROL) -> None:
        ActionChains(self.browser, duration=0) \
            .key_down(modifier).send_keys(key).key_up(modifier).perform()

    def choose(self, value: str, menu: str = "#language") -> None:
        self.click(f"{menu} option[value='{value}']")

    def code(self) -> str:
        return self.script(f"return {EDITOR}.getValue()")

    def write(self, code: str) -> None:
        self.script(f"{EDITOR}.setValue(arguments[0])", textwrap.dedent(code))

    def rename(self, name: str) -> None:
        self.script("const name = document.getElementById('file'); name.focus(); name.select()")
        self.type(name)

    def run_python(self, code: str) -> None:
        self.choose("python")
        self.write(code)
        self.click("#run")

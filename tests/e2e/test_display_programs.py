"""Real toolkits through the display filter, and the tools that pry into other windows."""

import contextlib
import os
import shutil
import subprocess

from support import xwire as x11
from support.case import content, make
from support.display import CLIPBOARD, SECRET, DisplayTest
from support.process import readable, wait_until

# Each shows a field, and prints its text when Enter is pressed or a menu's item is chosen.
TK = """
    pack [entry .e -background #00ff00] -fill both -expand 1
    menu .m -tearoff 0
    .m add command -label Item -command {puts chosen; flush stdout}
    bind .e <Return> {puts [.e get]; flush stdout}
    bind .e <3> {tk_popup .m %X %Y}
    wm title . trial; wm geometry . 300x120; focus .e
"""
GTK = """
import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
window, entry, style = Gtk.Window(title="trial"), Gtk.Entry(), Gtk.CssProvider()
menu, item = Gtk.Menu(), Gtk.MenuItem(label="Item")
style.load_from_data(b"entry { background: #00ff00 }")
entry.get_style_context().add_provider(style, 800)
entry.connect("activate", lambda _: print(entry.get_text(), flush=True))
entry.connect("button-press-event",
              lambda _, event: event.button == 3 and (menu.popup_at_pointer(event) or True))
item.connect("activate", lambda _: print("chosen", flush=True))
menu.add(item), menu.show_all(), window.add(entry), window.resize(300, 120), window.show_all()
Gtk.main()
"""
QT = """
from PyQt5 import QtCore, QtGui, QtWidgets
application = QtWidgets.QApplication([])
palette = QtGui.QPalette()
palette.setColor(palette.Base, QtGui.QColor("#00ff00"))
entry = QtWidgets.QLineEdit(windowTitle="trial", palette=palette,
                            contextMenuPolicy=QtCore.Qt.ActionsContextMenu)
entry.addAction(QtWidgets.QAction("Item", entry, triggered=lambda: print("chosen", flush=True)))
entry.returnPressed.connect(lambda: print(entry.text(), flush=True))
entry.resize(300, 120), entry.show(), application.exec_()
"""
GREEN = 0x00ff00
APPLET = ("-t", "applet(,,%c)")


class Toolkits(DisplayTest):
    def open(self, *words: str, green_at: tuple[int, int] = (250, 20)):
        """Starts a program, waits until it has drawn, and clicks in it."""
        program = self.start(*words, stderr=subprocess.DEVNULL)
        wait_until(self.find_window, "its window is mapped")
        wait_until(lambda: self.outside.pixel(int(self.window), *green_at) == GREEN, "it draws")
        self.tool("xdotool", "mousemove", "--window", self.window, *map(str, green_at), "sleep",
                  "0.2", "click", "1", "sleep", "0.2")
        return program

    def find_window(self) -> str:
        """xdotool fails if any window goes while it searches."""
        search = ["xdotool", "search", "--onlyvisible", "--name", "^trial$"]
        self.window = self.launch(search).finish()[1].partition("\n")[0]
        return self.window

    def keep_screenshot(self) -> None:
        if folder := os.environ.get("MAPBOX_TEST_SCREENSHOTS"):
            self.tool("xwd", "-root", "-silent", "-out", f"{folder}/{self.id()}.xwd")

    def mapped(self) -> set[int]:
        x, viewable = self.outside, set()
        for window in x.children(x.root):
            with contextlib.suppress(x11.XError):
                viewable |= {window} if x.ask(3, 0, "I", window)[26] else set()
        return viewable

    def check(self, *program: str) -> None:
        process = self.open(*APPLET, *program)
        self.tool("xdotool", "type", "Hello, Box!")
        self.tool("xdotool", "key", "Return")
        self.assertEqual(process.line(), "Hello, Box!")
        before = self.mapped()
        self.tool("xdotool", "mousemove", "--window", self.window, "150", "80", "click", "3")
        wait_until(lambda: self.mapped() - before, "the menu opens")
        self.tool("xdotool", "sleep", "0.6", "mousemove_relative", "15", "12", "sleep", "0.1",
                  "mousemove_relative", "1", "1", "sleep", "0.2")
        self.keep_screenshot()
        self.tool("xdotool", "key", "Return")
        self.assertEqual(process.line(), "chosen")

    def test_tk(self):
        make("trial.tcl", text=TK)
        self.check("wish", "trial.tcl")

    def test_gtk(self):
        self.check("/usr/bin/python3", "-c", GTK)

    def test_qt(self):
        self.check("/usr/bin/python3", "-c", QT)

    def test_xt(self):
        make("notes", text="")
        self.open("-t", "editor(,%l)", "xedit", "-title", "trial", "-bg", "#00ff00", "notes",
                  green_at=(250, 250))
        self.tool("xdotool", "type", "Hello, Box!")
        self.tool("xdotool", "key", "ctrl+x", "ctrl+s")
        wait_until(lambda: os.path.exists("notes") and content("notes") == "Hello, Box!",
                   "it saves")
        self.keep_screenshot()


class ManagedToolkits(Toolkits):
    window_manager = ["openbox", "--sm-disable"]

    def test_it_can_ask_the_window_manager_about_its_own_window(self):
        make("trial.tcl", text=TK + """
            bind .e <Return> {wm attributes . -zoomed 1; puts [winfo rootx .]; flush stdout}
            wm protocol . WM_DELETE_WINDOW {puts closed; exit}
        """)
        process, x = self.open(*APPLET, "wish", "trial.tcl"), self.outside
        window = int(self.window)
        left = x.get("h", x.ask(40, 0, "IIhh", window, x.root, 0, 0), 12)
        self.tool("xdotool", "key", "Return")
        self.assertEqual(process.line(), str(left))
        wait_until(lambda: x.get("H", x.ask(14, 0, "I", window), 16) > 600, "it is maximised")
        x.message(x.root, x11.REDIRECT, window, "_NET_CLOSE_WINDOW")
        self.assertEqual(process.finish()[:2], (0, "closed\n"))


class Tools(DisplayTest):
    def setUp(self):
        super().setUp()
        self.theirs = self.outside.window(values={x11.BACK_PIXEL: SECRET, x11.EVENT_MASK: x11.KEYS})
        self.outside.set_text(self.theirs, x11.WM_NAME, b"secret")
        self.outside.set_focus(self.theirs)

    def assertOnlyUnconfined(self, succeeds) -> None:
        """`succeeds` is given what to put before a command."""
        self.assertFalse(succeeds(self.command(*APPLET)))
        self.assertTrue(succeeds([]))

    def printed(self, *argv: str) -> bytes:
        return os.fsencode(self.launch(list(argv)).finish()[1])

    def test_xwd(self):
        for which in (["-root"], ["-id", str(self.theirs)]):
            self.assertOnlyUnconfined(lambda run: SECRET.to_bytes(3, "little") in
                                      self.printed(*run, "xwd", "-silent", *which))

    def test_xprop_and_xwininfo(self):
        for argv in (["xprop", "-id", str(self.theirs)], ["xwininfo", "-root", "-tree"],
                     ["xdotool", "getwindowname", str(self.theirs)]):
            self.assertOnlyUnconfined(lambda run: b"secret" in self.printed(*run, *argv))

    def test_xdotool(self):
        for which in ([], ["--window", str(self.theirs)]):
            self.assertOnlyUnconfined(lambda run: self.printed(*run, "xdotool", "key", *which, "a")
                                      or self.outside.taken(x11.KEY_PRESS))

    def test_xinput(self):
        def watch(run: list[str]) -> bool:
            """It has seen all that it will once it reports motion that came after a key."""
            process = self.launch([*run, "xinput", "test-xi2", "--root"])
            output = b""

            def has_seen_motion() -> bool:
                nonlocal output
                self.outside.tap(x11.KEY_PRESS, 38)
                self.outside.fake(6, 1, 1, 1)
                while readable(process.stdout.fileno(), 0.05) and len(output) < 1 << 20:
                    output += os.read(process.stdout.fileno(), 65536) or bytes(1 << 20)
                return output.count(b"(RawMotion)") > 4

            wait_until(has_seen_motion, "it reports motion")
            return b"KeyPress)" in output

        self.assertOnlyUnconfined(watch)

    def copy(self, run: list[str], text: str) -> subprocess.Popen:
        make("copied", text=text)
        process = self.launch([*run, shutil.which("xclip"), "-quiet", "-selection", "clipboard",
                               "copied"], stdout=subprocess.DEVNULL)
        self.assertTrue(readable(process.stderr.fileno()))
        return process

    def paste(self, run: list[str]) -> bytes:
        return self.printed(*run, "xclip", "-o", "-selection", "clipboard")

    def test_xclip(self):
        closed, opened = self.command(*APPLET), self.command(*APPLET, "--rule", CLIPBOARD)
        self.copy([], "secret")
        wait_until(lambda: self.paste([]) == b"secret", "it is copied")
        self.assertEqual((self.paste(closed), self.paste(opened)), (b"", b"secret"))
        self.copy(closed, "planted")
        self.assertEqual(self.paste([]), b"secret")
        long = "This is too long to be sent in one piece. " * 100_000
        self.copy(opened, long)
        wait_until(lambda: self.paste([]) == long.encode(), "the box's text is pasted")

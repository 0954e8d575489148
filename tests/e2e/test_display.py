"""The display filter, request by request. Each act is also tried by an unconfined client."""

import json
import os
import socket

from support import xwire as x11
from support.case import SYSTEM_PROGRAMS, content, python
from support.display import CLIPBOARD, DISPLAY, SECRET, DisplayTest
from support.process import status, wait_until
from support.xwire import KEY_PRESS, PRIMARY, WM_NAME, Client, XError

RED, KEY_A, SHIFT = 0xff0000, 38, 50
RAW_KEYS, RAW_MOTION, ALL_DEVICES = 13, 17, 0


class Scene(DisplayTest):
    """A window outside the box has a secret colour and title, and the focus."""

    def setUp(self):
        super().setUp()
        self.theirs = self.outside.window(values={x11.BACK_PIXEL: SECRET, x11.EVENT_MASK: 5})
        self.outside.set_text(self.theirs, WM_NAME, b"secret")
        self.outside.set_focus(self.theirs)
        self.outside.point(50, 50)

    def assertContrast(self, act, confined, unconfined):
        """What `act` gives in a box, and then outside any."""
        boxed = self.confined()
        self.assertEqual(act(boxed), confined)
        self.assertEqual(boxed.errors, [])
        self.assertEqual(act(self.connect_outside()), unconfined)


class Pixels(Scene):
    def test_own_resources_over_all_its_connections(self):
        connect = self.connector()
        first, second, other_box = connect(), connect(), self.confined()
        window = first.window(200, 0)
        second.fill(window, RED)
        other_box.fill(window, 1)
        second.set_text(window, WM_NAME, b"mine")
        self.assertEqual((first.pixel(window), second.text(window, WM_NAME)), (RED, b"mine"))
        self.assertEqual((other_box.pixel(window), other_box.text(window, WM_NAME)), (0, b""))

    def test_a_closed_connections_ids_are_no_longer_its_own(self):
        connect = self.connector()
        lasting = connect()
        for _ in range(70):
            window = (brief := connect()).window(200, 0)
            lasting.fill(window, RED)
            brief.line.close()
            wait_until(lambda: window not in self.outside.children(brief.root), "its window goes")
        heir = self.connect_outside()
        self.assertEqual(heir.window(200, 0, {x11.BACK_PIXEL: SECRET}), window)
        self.assertEqual(lasting.pixel(window), 0)

    def test_a_picture_of_the_root_can_be_freed(self):
        x = self.confined()
        x.send(render := x.extension("RENDER"), 4, "4I", picture := x.new_id(), x.root, 0, 0)
        x.send(render, 7, "I", picture)
        x.focus()
        self.assertEqual(x.errors, [])

    def test_images(self):
        self.assertContrast(lambda x: (x.pixel(x.root), x.pixel(self.theirs)), (0, 0),
                            (SECRET, SECRET))

    def test_copying(self):
        def copy(x, source):
            x.send(62, 0, "3I6H", source, pixmap := x.pixmap(), x.context(), 0, 0, 0, 0, 100, 100)
            return x.pixel(pixmap)

        self.assertContrast(lambda x: [copy(x, x.root), copy(x, self.theirs),
                                       copy(x, x.window(200, 0, {x11.BACK_PIXEL: RED}))],
                            [0, 0, RED], [SECRET, SECRET, RED])

    def test_a_window_does_not_keep_what_was_beneath_it(self):
        def peek(x, values):
            window = x.window(values=values)
            seen = x.pixel(window)
            x.send(4, 0, "I", window)
            return seen

        for values in ({}, {x11.BACK_PIXMAP: 0}):
            self.assertContrast(lambda x: (peek(x, values), x.focus())[0], 0, SECRET)

    def test_an_inner_window_may_have_its_parents_background(self):
        x = self.confined()
        outer = x.window(200, 0, {x11.BACK_PIXEL: RED})
        inner = x.window(values={x11.BACK_PIXMAP: 1}, parent=outer)
        x.send(7, 0, "IIhh", inner, x.root, 0, 0)
        self.assertEqual((x.pixel(inner), x.children(outer)), (RED, [inner]))

    def test_a_covered_window_does_not_show_what_covers_it(self):
        def composite(x, drawable):
            render = x.extension("RENDER")
            formats = x.ask(render, 1)
            rgb = next(x.get("I", formats, at) for at in range(32, len(formats), 28)
                       if formats[at + 5] == 24 and x.get("H", formats, at + 8) == 16)
            pixmap, source, target = x.pixmap(), x.new_id(), x.new_id()
            x.send(render, 4, "4I", source, drawable, rgb, 0)
            x.send(render, 4, "4I", target, pixmap, rgb, 0)
            x.send(render, 8, "B3x3I8H", 1, source, 0, target, 0, 0, 0, 0, 0, 0, 100, 100)
            return x.pixel(pixmap)

        def peek(x):
            window = x.window(values={x11.BACK_PIXEL: 1})
            x.send(12, 0, "IH2xI", window, 1 << 6, 1)  # to the bottom
            x.fill(pixmap := x.pixmap(), RED)
            return x.pixel(window), composite(x, window), composite(x, pixmap)

        self.assertContrast(peek, (0, 0, RED), (0, SECRET, RED))

    def test_drawing(self):
        def draw(x):
            x.fill(self.theirs, RED)
            x.fill(x.root, RED)
            return self.outside.pixel(self.theirs)

        self.assertContrast(draw, SECRET, RED)


class Windows(Scene):
    def test_the_tree_and_the_focus(self):
        self.assertContrast(lambda x: (x.window(200) in x.children(x.root),
                                       self.theirs in x.children(x.root), x.focus()),
                            (True, False, 0), (True, True, self.theirs))

    def test_properties(self):
        root, resources = self.outside.root, self.outside.atom("RESOURCE_MANAGER")
        for name in (resources, WM_NAME):
            self.outside.set_text(root, name, b"set")

        def meddle(x):
            seen = x.text(self.theirs, WM_NAME), x.text(root, WM_NAME)
            seen += (x.text(root, resources, delete=True),)
            x.set_text(self.theirs, WM_NAME, b"changed")
            return (*seen, self.outside.text(self.theirs, WM_NAME),
                    self.outside.text(root, resources))

        self.assertContrast(meddle, (b"", b"", b"set", b"secret", b"set"),
                            (b"secret", b"set", b"set", b"changed", b""))

    def test_events_on_the_root(self):
        def watch(x):
            x.listen(x.root, x11.SUBSTRUCTURE | x11.PROPERTIES)
            self.outside.window(300, 300)
            for name in ("WM_NAME", "RESOURCE_MANAGER"):
                self.outside.set_text(x.root, self.outside.atom(name), b"set")
            return len(x.taken(16, x11.PROPERTY_NOTIFY))

        self.assertContrast(watch, 1, 3)

    def test_removing_anothers_window(self):
        def remove(x, *request):
            window = (owner := self.connect_outside()).window(300, 300)
            x.send(*request[:3], window, *request[3:])
            x.focus()
            return window in self.outside.children(owner.root)

        self.assertContrast(lambda x: [remove(x, 4, 0, "I"), remove(x, 113, 0, "I"),
                                       remove(x, 7, 0, "IIhh", x.window(200), 0, 0)],
                            [True] * 3, [False] * 3)

    def test_messages(self):
        self.outside.listen(self.outside.root, x11.SUBSTRUCTURE)

        def talk(x):
            own = x.window(200)
            self.outside.listen(own, x11.PROPERTIES)
            x.message(own, x11.PROPERTIES, self.theirs, "_NET_CLOSE_WINDOW", 1)
            x.message(self.theirs, 0, own, "HELLO", 2)
            x.message(x.root, x11.SUBSTRUCTURE, own, "HELLO", 3)
            x.message(x.root, x11.SUBSTRUCTURE, self.theirs, "_NET_CLOSE_WINDOW", 4)
            x.message(x.root, x11.SUBSTRUCTURE, own, "_NET_WM_STATE", 5)
            x.message(own, 0, own, "HELLO", 6)
            return [[x.get("I", event, 12) for event in client.taken(x11.CLIENT_MESSAGE)]
                    for client in (self.outside, x)]

        self.assertContrast(talk, [[5], [6]], [[1, 2, 3, 4, 5], [6]])

    def test_settings(self):
        def change(x):
            x.send(107, 0, "hhBB", 77, 77, 0, 0)
            return x.get("H", x.ask(108), 8) == 77

        self.assertContrast(change, False, True)

    def test_it_cannot_hold_the_server(self):
        x = self.confined()
        x.send(36)
        x.focus()
        self.assertEqual(self.outside.focus(), self.theirs)

    def test_extensions(self):
        names = [b"XTEST", b"RECORD", b"MIT-SHM", b"Composite", b"RENDER", b"XKEYBOARD"]
        self.assertContrast(lambda x: [(x.extension(name.decode()) != 0, name in x.ask(99))
                                       for name in names],
                            [(False, False)] * 4 + [(True, True)] * 2, [(True, True)] * 6)
        x, xtest = self.confined(), self.outside.extension("XTEST")
        self.assertRaises(XError, x.ask, xtest, 2, "BBxxII20x", KEY_PRESS, KEY_A, 0, 0)
        self.assertEqual(self.outside.taken(KEY_PRESS), [])


class Input(Scene):
    def keys_seen(self, x: Client) -> tuple[int, int]:
        """How many of one key press reach `x`, and the window outside."""
        self.outside.tap(KEY_PRESS, KEY_A)
        return len(x.taken(KEY_PRESS)), len(self.outside.taken(KEY_PRESS))

    def test_listening_to_anothers_window(self):
        self.assertContrast(lambda x: x.listen(self.theirs, x11.KEYS) or self.keys_seen(x),
                            (0, 1), (1, 1))

    def test_grabbing_the_keyboard(self):
        def grab(x):
            for window in (x.root, x.window(200, 0, {x11.EVENT_MASK: x11.KEYS})):
                x.send(33, 0, "IHBBB", window, 0x8000, 0, 1, 1)
                x.ask(31, 0, "IIBB", window, 0, 1, 1)
            return self.keys_seen(x)

        self.assertContrast(grab, (0, 1), (1, 0))

    def test_it_takes_the_focus_only_when_clicked_or_when_nobody_has_it(self):
        x = self.confined()
        window = x.window(200, 0, {x11.EVENT_MASK: x11.KEYS | x11.BUTTONS})
        x.message(window, 0, window, "WM_PROTOCOLS", x.atom("WM_TAKE_FOCUS"))
        x.set_focus(window)
        self.assertEqual(self.keys_seen(x), (0, 1))
        self.outside.set_focus(1)  # whatever is under the pointer
        x.set_focus(window)
        self.assertEqual(self.keys_seen(x), (0, 1))
        self.outside.point(400, 400)
        x.set_focus(window)
        self.assertEqual(self.keys_seen(x), (1, 0))
        self.outside.set_focus(self.theirs)
        self.outside.point(250, 50)
        self.outside.tap(x11.BUTTON_PRESS, 1)
        x.focus()
        x.set_focus(window)
        self.assertEqual(self.keys_seen(x), (1, 0))

    def test_a_click_that_was_left_unread_gives_no_focus(self):
        x = self.confined()
        window = x.window(200, 0, {x11.EVENT_MASK: x11.KEYS | x11.BUTTONS})
        x.stall()
        self.outside.point(250, 50)
        self.outside.tap(x11.BUTTON_PRESS, 1)
        x.catch_up()
        self.assertEqual(len(x.taken(x11.BUTTON_PRESS)), 1)
        x.set_focus(window)
        self.assertEqual(self.keys_seen(x), (0, 1))

    def test_modifiers_show_only_until_they_are_seen_up(self):
        x = self.confined()
        x.window(200, 0, {x11.EVENT_MASK: x11.BUTTONS | 1 << 6})
        self.outside.point(250, 50)
        self.outside.fake(KEY_PRESS, SHIFT)
        self.outside.tap(x11.BUTTON_PRESS, 1)
        for step, kind in enumerate((KEY_PRESS + 1, KEY_PRESS, KEY_PRESS + 1)):
            self.outside.point(251 + step, 50)
            self.outside.fake(kind, SHIFT)
        self.assertEqual([x.get("H", event, 28) for event in x.taken(6)], [0, 1, 0, 0])

    def test_it_grabs_the_pointer_only_when_clicked(self):
        def grab_and_click():
            x.focus()
            x.ask(26, 0, "IHBB3I", window, x11.BUTTONS, 1, 1, 0, 0, 0)
            x.events.clear()
            self.outside.point(50, 50)
            self.outside.tap(x11.BUTTON_PRESS, 1)
            return len(x.taken(x11.BUTTON_PRESS)), len(self.outside.taken(x11.BUTTON_PRESS))

        x = self.confined()
        window = x.window(200, 0, {x11.EVENT_MASK: x11.BUTTONS})
        self.assertEqual(grab_and_click(), (0, 1))
        self.outside.point(250, 50)
        self.outside.tap(x11.BUTTON_PRESS, 1)
        self.assertEqual(grab_and_click(), (1, 0))

    def test_polling_keys_and_buttons(self):
        def poll(x):
            xkb, xinput = x.extension("XKEYBOARD"), x.extension("XInputExtension")
            x.ask(xkb, 0, "HH", 1, 0)
            x.ask(xinput, 47, "HH", 2, 2)
            pointer, device = x.ask(38, 0, "I", x.root), x.ask(xinput, 40, "IH2x", x.root, 2)
            return (x.get("H", pointer, 16), x.get("H", pointer, 24), any(x.ask(44)[8:]),
                    x.ask(xkb, 4, "H2x", 0x100)[8], any(device[36:52]), device[56])

        self.outside.fake(KEY_PRESS, SHIFT)
        self.outside.fake(x11.BUTTON_PRESS, 1)
        self.assertContrast(poll, (50, 0, False, 0, False, 0), (50, 0x101, True, 1, True, 2))

    def test_a_button_that_went_down_in_its_own_window_shows(self):
        x = self.confined()
        window = x.window(200, 0, {x11.EVENT_MASK: x11.BUTTONS})
        self.outside.point(250, 50)
        self.outside.fake(x11.BUTTON_PRESS, 1)
        self.assertEqual(x.get("H", x.ask(38, 0, "I", window), 24), 0x100)

    def test_keys_held_as_the_pointer_enters(self):
        def enter(x):
            x.window(values={x11.EVENT_MASK: x11.KEYMAP | 1 << 4})
            crossing, keymap = x.taken(7, x11.KEYMAP_NOTIFY)
            return x.get("H", crossing, 28), any(keymap[1:])

        self.outside.fake(KEY_PRESS, SHIFT)
        self.assertContrast(enter, (0, False), (1, True))

    def test_xinput_shows_motion_but_not_keys(self):
        def watch(x):
            xinput = x.extension("XInputExtension")
            x.ask(xinput, 47, "HH", 2, 2)
            for window, mask in ((x.root, 1 << RAW_KEYS | 1 << RAW_MOTION),
                                 (x.window(), 1 << KEY_PRESS)):
                x.send(xinput, 46, "IH2xHH", window, 1, ALL_DEVICES, 1,
                       tail=mask.to_bytes(4, "little"))
            x.focus()
            self.outside.tap(KEY_PRESS, KEY_A)
            self.outside.fake(6, 1, 1, 1)
            return {x.get("H", event, 8) for event in x.taken(x11.GENERIC)}

        self.assertContrast(watch, {RAW_MOTION}, {KEY_PRESS, RAW_KEYS, RAW_MOTION})

    def test_xkb_reports_modifiers_only_with_its_own_keys(self):
        x = self.confined()
        xkb = x.extension("XKEYBOARD")
        event = x.ask(98, 0, "H2x", 9, tail=b"XKEYBOARD")[10]
        x.ask(xkb, 0, "HH", 1, 0)
        x.send(xkb, 1, "6H", 0x100, 4, 0, 4, 0, 0)
        window = x.window(200, 0, {x11.EVENT_MASK: x11.KEYS})
        self.outside.fake(KEY_PRESS, SHIFT)
        self.assertEqual(x.taken(event), [])
        self.outside.set_focus(window)
        self.outside.tap(KEY_PRESS, KEY_A)
        state, key = x.taken(event, KEY_PRESS)
        self.assertEqual((state[9], key[1]), (1, KEY_A))

    def test_moving_the_pointer(self):
        def warp(x):
            for window in (x.root, x.window(200)):
                x.send(41, 0, "II6h", 0, window, 0, 0, 0, 0, 7, 7)
            return x.get("H", x.ask(38, 0, "I", x.root), 16)

        self.assertContrast(warp, 50, 207)


class Selections(Scene):
    def test_they_stay_inside_the_box(self):
        self.outside.send(22, 0, "3I", self.theirs, PRIMARY, 0)
        self.outside.focus()
        x = self.confined()
        window = x.window(200)
        self.assertEqual(x.get("I", x.ask(23, 0, "I", PRIMARY), 8), 0)
        x.send(22, 0, "3I", window, PRIMARY, 0)
        x.send(24, 0, "5I", window, PRIMARY, x11.STRING, WM_NAME, 0)
        (request,) = x.taken(x11.SELECTION_REQUEST)
        self.assertEqual(x.get("I", request, 16), PRIMARY)
        self.assertEqual(x.get("I", self.outside.ask(23, 0, "I", PRIMARY), 8), self.theirs)

    def test_the_clipboard_reaches_only_the_property_that_was_asked_for(self):
        x, place = self.confined(CLIPBOARD), self.outside.atom("PLACE")
        window, manager = x.window(200), x.atom("WM_S0")
        for selection in (PRIMARY, manager):
            x.send(22, 0, "3I", window, selection, 0)
        x.set_text(self.theirs, place, b"early")
        self.assertEqual(self.outside.text(self.theirs, place), b"")
        self.outside.send(24, 0, "5I", self.theirs, PRIMARY, x11.STRING, place, 0)
        self.assertEqual(x.get("I", self.outside.ask(23, 0, "I", manager), 8), 0)
        self.assertEqual(len(x.taken(x11.SELECTION_REQUEST)), 1)
        for name in (place, WM_NAME):
            x.set_text(self.theirs, name, b"pasted")
        self.assertEqual([self.outside.text(self.theirs, name) for name in (place, WM_NAME)],
                         [b"pasted", b"secret"])

    def test_an_old_request_opens_nothing_of_a_later_clients(self):
        connect = self.connector(CLIPBOARD)
        owner, asker = connect(), connect()
        owner.send(22, 0, "3I", owner.window(200), PRIMARY, 0)
        owner.stall()
        asker.send(24, 0, "5I", window := asker.window(), PRIMARY, x11.STRING, WM_NAME, 0)
        asker.focus()
        asker.line.close()
        owner.catch_up()
        wait_until(lambda: window not in self.outside.children(owner.root), "its window goes")
        heir = self.connect_outside()
        heir.set_text(heir.window(), WM_NAME, b"secret")
        self.assertEqual((heir.text(window, WM_NAME), owner.text(window, WM_NAME)),
                         (b"secret", b""))

    def test_the_owner_is_not_asked_to_delete(self):
        self.outside.send(22, 0, "3I", self.theirs, PRIMARY, 0)
        x = self.confined(CLIPBOARD)
        for target in (x.atom("DELETE"), x11.STRING):
            x.send(24, 0, "5I", x.window(200), PRIMARY, target, WM_NAME, 0)
        x.focus()
        self.assertEqual([x.get("I", event, 20) for event in
                          self.outside.taken(x11.SELECTION_REQUEST)], [x11.STRING])


class Stream(Scene):
    def test_sequence_numbers_past_their_wrap(self):
        x = self.confined()
        x.line.sendall(x.pack("BxHI", 4, 2, self.theirs) * 70_000)
        x.sequence += 70_000
        self.assertRaises(XError, x.ask, 17, 0, "I", 0x7fffff)
        self.assertEqual(x.children(x.root), [])

    def test_big_requests(self):
        x = self.confined()
        x.ask(x.extension("BIG-REQUESTS"), 0)
        text, window = os.urandom(1 << 20), x.window()
        x.set_text(window, WM_NAME, text)
        x.set_text(self.theirs, WM_NAME, text)
        self.assertEqual((x.text(window, WM_NAME), self.outside.text(self.theirs, WM_NAME)),
                         (text, b"secret"))

    def test_a_malformed_request_closes_only_its_connection(self):
        connect = self.connector()
        sound = connect()
        big = sound.pack("BxH", sound.extension("BIG-REQUESTS"), 1)
        for bad in (sound.pack("BxH", 127, 0), sound.pack("BxH", 4, 1),
                    sound.pack("BxHII", 2, 3, sound.root, 0xfff),
                    big + sound.pack("BxHI", 127, 0, 1), big + sound.pack("BxHI", 127, 0, 1 << 30)):
            x = connect()
            x.line.sendall(bad)
            self.assertRaises(ConnectionError, x.read, 64)
            self.assertEqual(sound.pixel(sound.window(200, 0, {x11.BACK_PIXEL: RED})), RED)


class Ways(Scene):
    def test_there_is_no_way_to_the_real_server(self):
        probe = f"""
            import os, socket
            def attempt(act, *args):
                try:
                    return act(*args) or True
                except OSError:
                    return False
            name = "/tmp/.X11-unix/X{self.number}"
            ways = [attempt(socket.socket(socket.AF_UNIX).connect, path) for path in
                    (name, "\\0" + name, name.replace("/X", "//X"))]
            print(ways, bool(attempt(open, "{self.authority}")), "XAUTHORITY" in os.environ)
        """
        wide = ["connect allow unix /tmp/.X11-unix", f"path allow read {self.home}"]
        self.env["XAUTHORITY"] = str(self.authority)
        self.assertEqual(self.output(*self.box(DISPLAY, *wide), *python(probe)),
                         "[True, True, False] False False\n")
        self.assertEqual(self.output(*self.box(), *python(probe)),
                         "[False, False, False] False False\n")
        line = self.enterContext(socket.socket(socket.AF_UNIX))
        line.connect(f"\0/tmp/.X11-unix/X{self.number}")
        self.assertRaises(XError, Client, line)

    def test_the_filter_is_confined_and_ends_with_the_run(self):
        connect = self.connector()
        x = connect()
        window = x.window(200)
        porter, worker = (int(status(pid)["Seccomp_filters"])
                          for pid in connect.process.named("mapbox-x11"))
        self.assertEqual(worker, porter + 1)
        census = self.census(connect.process)
        connect.process.kill()
        self.assertEqual(census.survivors(), [])
        wait_until(lambda: window not in self.outside.children(x.root), "its window goes")

    def test_a_child_has_the_display_only_if_its_class_has(self):
        for child, wanted in (("viewer", "0\n"), ("filter", "1\n")):
            box = self.box(DISPLAY, SYSTEM_PROGRAMS, f"childbox {child}")
            self.assertEqual(self.output(*box, "sh", "-c", "xdpyinfo >/dev/null 2>&1; echo $?"),
                             wanted)

    def test_a_display_that_is_gone(self):
        self.server.terminate()
        self.server.wait()
        self.assertEqual(self.output(*self.box(DISPLAY), "echo", "text"), "text\n")
        self.assertIn("unable to open display", self.mapbox(*self.box(DISPLAY), "xdpyinfo")[2])

    def test_denials_show_in_the_audit(self):
        log = self.root / "audit"
        connect = self.connector(options=(f"--audit={log}",))
        x = connect()
        x.pixel(x.window(200))
        x.text(self.theirs, WM_NAME)
        x.ask(23, 0, "I", PRIMARY)
        x.extension("XTEST")
        wait_until(lambda: "XTEST" in content(log), "it is reported")
        self.assertEqual([(line["act"], line["target"], line["rule"])
                          for line in map(json.loads, content(log).splitlines())
                          if line["act"] in ("display", "connect") and "/" not in line["target"]],
                         [("display", "GetProperty", None), ("connect", "clipboard", CLIPBOARD),
                          ("display", "extension XTEST", None)])


class BigEndian(Pixels, Windows, Input, Selections, Stream):
    order = ">"

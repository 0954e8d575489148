"""A small X client that speaks the wire protocol in either byte order."""

import socket
import struct

from .process import PATIENCE

KEY_PRESS, BUTTON_PRESS, KEYMAP_NOTIFY, PROPERTY_NOTIFY = 2, 4, 11, 28
SELECTION_REQUEST, CLIENT_MESSAGE, GENERIC = 30, 33, 35
KEYS, BUTTONS, KEYMAP = 1, 4, 1 << 14
SUBSTRUCTURE, REDIRECT, PROPERTIES = 1 << 19, 1 << 20, 1 << 22
BACK_PIXMAP, BACK_PIXEL, EVENT_MASK = 1, 2, 1 << 11
PRIMARY, STRING, WM_NAME = 1, 31, 39
MOST_MESSAGES, STALLING_IMAGES = 100_000, 2


class XError(Exception):
    pass


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 4)


class Client:
    def __init__(self, line: socket.socket, cookie: bytes = b"", order: str = "<") -> None:
        self.line, self.order = line, order
        self.sequence, self.ids = 0, 0
        self.events, self.errors = [], []
        line.settimeout(PATIENCE)
        name = b"MIT-MAGIC-COOKIE-1" if cookie else b""
        line.sendall(self.pack("cx4H2x", b"l" if order == "<" else b"B", 11, 0, len(name),
                               len(cookie)) + padded(name) + padded(cookie))
        head = self.read(8)
        body = self.read(4 * self.get("H", head, 6))
        if head[0] != 1:
            raise XError(body)
        self.base = self.get("I", body, 4)
        self.root = self.get("I", body, 32 + len(padded(bytes(self.get("H", body, 16)))) +
                             8 * body[21])

    def pack(self, form: str, *values) -> bytes:
        return struct.pack(self.order + form, *values)

    def get(self, form: str, data: bytes, at: int) -> int:
        return struct.unpack_from(self.order + form, data, at)[0]

    def read(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (chunk := self.line.recv(size - len(data))):
                raise ConnectionResetError("the connection was closed")
            data += chunk
        return data

    def send(self, opcode: int, data: int = 0, form: str = "", *values, tail: bytes = b"") -> None:
        body = padded(self.pack(form, *values) + tail)
        words = len(body) // 4 + 1
        length = self.pack("H", words) if words <= 0xffff else self.pack("HI", 0, words + 1)
        self.line.sendall(bytes([opcode, data]) + length + body)
        self.sequence += 1

    def ask(self, *request, **options) -> bytes:
        """The reply. Events and earlier requests' errors are kept in their lists."""
        self.send(*request, **options)
        for _ in range(MOST_MESSAGES):
            message = self.read(32)
            if message[0] in (1, GENERIC):
                message += self.read(4 * self.get("I", message, 4))
            is_ours = self.get("H", message, 2) == self.sequence & 0xffff
            if message[0] == 1:
                assert is_ours, "a reply has the wrong sequence number"
                return message
            if message[0] == 0 and is_ours:
                raise XError(message[1])
            (self.events if message[0] else self.errors).append(message)
        raise AssertionError("no reply came")

    def stall(self) -> None:
        """Asks for more than any buffer on the way holds, and does not read it."""
        self.send(53, 24, "IIHH", pixmap := self.new_id(), self.root, 1024, 1024)
        self.focus()
        for _ in range(STALLING_IMAGES):
            self.send(73, 2, "I4HI", pixmap, 0, 0, 1024, 1024, 0xffffffff)
        self.line.recv(1, socket.MSG_PEEK)

    def catch_up(self) -> None:
        for _ in range(STALLING_IMAGES):
            while (message := self.read(32))[0] != 1:
                self.events.append(message)
            self.read(4 * self.get("I", message, 4))

    def focus(self) -> int:
        return self.get("I", self.ask(43), 8)

    def taken(self, *kinds: int) -> list[bytes]:
        """The events of these kinds since the last call."""
        self.focus()
        events, self.events = self.events, []
        return [event for event in events if event[0] & 0x7f in kinds]

    def new_id(self) -> int:
        self.ids += 1
        return self.base + self.ids

    def atom(self, name: str) -> int:
        return self.get("I", self.ask(16, 0, "H2x", len(name), tail=name.encode()), 8)

    def extension(self, name: str) -> int:
        """Its opcode, or 0."""
        return self.ask(98, 0, "H2x", len(name), tail=name.encode())[9]

    def window(self, x: int = 0, y: int = 0, values: dict[int, int] | None = None,
               parent: int = 0) -> int:
        """A mapped window of 100 by 100."""
        window, values = self.new_id(), dict(sorted((values or {}).items()))
        self.send(1, 0, f"IIhh4HII{len(values)}I", window, parent or self.root, x, y, 100, 100, 0,
                  0, 0, sum(values), *values.values())
        self.send(8, 0, "I", window)
        self.focus()
        return window

    def listen(self, window: int, events: int) -> None:
        self.send(2, 0, "3I", window, EVENT_MASK, events)
        self.focus()

    def pixmap(self) -> int:
        self.send(53, 24, "IIHH", pixmap := self.new_id(), self.root, 100, 100)
        self.fill(pixmap, 0)
        return pixmap

    def context(self, colour: int = 0) -> int:
        """One that draws through child windows."""
        self.send(55, 0, "5I", context := self.new_id(), self.root, 1 << 2 | 1 << 15, colour, 1)
        return context

    def fill(self, drawable: int, colour: int) -> None:
        self.send(70, 0, "II4H", drawable, self.context(colour), 0, 0, 100, 100)
        self.focus()

    def pixel(self, drawable: int, x: int = 50, y: int = 50) -> int:
        reply = self.ask(73, 2, "I4HI", drawable, x, y, 1, 1, 0xffffffff)
        return int.from_bytes(reply[32:35], "little")

    def set_text(self, window: int, name: int, text: bytes) -> None:
        self.send(18, 0, "3IB3xI", window, name, STRING, 8, len(text), tail=text)
        self.focus()

    def text(self, window: int, name: int, delete: bool = False) -> bytes:
        reply = self.ask(20, delete, "5I", window, name, 0, 0, 1 << 20)
        return reply[32:32 + self.get("I", reply, 16) * reply[1] // 8]

    def children(self, window: int) -> list[int]:
        reply = self.ask(15, 0, "I", window)
        return [self.get("I", reply, 32 + 4 * i) for i in range(self.get("H", reply, 16))]

    def message(self, destination: int, mask: int, window: int, name: str, first: int = 0) -> None:
        self.send(25, 0, "IIBBxx3I16x", destination, mask, CLIENT_MESSAGE, 32, window,
                  self.atom(name), first)
        self.focus()

    def set_focus(self, window: int) -> None:
        self.send(42, 1, "II", window, 0)
        self.focus()

    def fake(self, kind: int, detail: int = 0, x: int = 0, y: int = 0) -> None:
        """Acts as the user, through XTEST."""
        self.send(self.extension("XTEST"), 2, "BBxxII8xhh8x", kind, detail, 0, 0, x, y)
        self.focus()

    def point(self, x: int, y: int) -> None:
        self.fake(6, 0, x, y)

    def tap(self, kind: int, detail: int) -> None:
        self.fake(kind, detail)
        self.fake(kind + 1, detail)

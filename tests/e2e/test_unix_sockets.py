"""Unix sockets with names, and the descriptors that pass over them."""

import array
import errno
import os
import socket
import stat
import subprocess

from support.case import NOT_MADE, make, python
from support.network import HERE, UDP, NetworkTest, dial, serve, socket_in
from support.process import readable

OWN = ("feature allow ipc,loopback", "path allow read,write .")


class UnixSockets(NetworkTest):
    def listener(self, name: str) -> socket.socket:
        server = self.bound(name if name[0] == "\0" else str(self.work / name))
        server.listen(8)
        return server

    def allow(self, name: str) -> str:
        return f"connect allow unix {self.work / name}"

    def test_a_rule_gives_one_socket(self):
        granted, other = self.listener("granted"), self.listener("other")
        box = self.agent(self.allow("granted"))
        self.assertReaches(box, granted)
        self.assertTalk(dial(box, "granted"), self.accepted(granted))
        self.assertCannotReach(box, other, errno.ENOENT)

    def test_a_path_rule_gives_no_socket_of_anothers(self):
        make("run/")
        granted, other = self.listener("run/granted"), self.listener("run/other")
        box = self.agent("path allow read,write run", self.allow("run/granted"))
        box.symlink("other", "run/link")
        self.assertReaches(box, granted)
        self.assertCannotReach(box, other)
        self.assertFails(errno.EACCES, dial, box, "run/link")

    def test_moving_a_socket_gives_no_right_to_it(self):
        make("run/sub/", "run/plain", "elsewhere/")
        self.listener("run/other"), self.listener("run/sub/socket")
        box = self.agent("path allow read,write run elsewhere/out", self.allow("run/granted"),
                         self.allow("run/dir/socket"))
        for move in (box.rename, box.link):
            self.assertFails(errno.EXDEV, move, "run/other", "run/granted")
        self.assertFails(errno.EXDEV, box.rename, "run/sub", "run/dir")
        box.rename("run/plain", "run/granted")
        box.rename("run/other", "elsewhere/sibling")
        self.assertFails(errno.EACCES, dial, box, "elsewhere/sibling")

    def test_deny_wins_and_later_sockets_count(self):
        make("run/")
        box = self.agent(f"connect deny unix {self.work}/run/other", self.allow("run"),
                         "path allow read run")
        self.assertFails(errno.ENOENT, dial, box, "run/granted")
        self.assertReaches(box, self.listener("run/granted"))
        self.assertCannotReach(box, self.listener("run/other"))

    def test_a_box_binds_where_it_may_create_and_connects_to_that(self):
        make("rw/", "ro/")
        box = self.agent("path allow read,write rw", "path allow read ro")
        for name in ("rw/socket", "/tmp/socket"):
            server = serve(box, name)
            self.assertTalk(dial(box, name), server.accept()[0])
            self.assertTalk(dial(box, server.getsockname()), server.accept()[0])
            self.assertFails(errno.EADDRINUSE, serve, box, name)
        self.assertTrue(stat.S_ISSOCK(os.stat("rw/socket").st_mode))
        self.assertFails(NOT_MADE, serve, box, "ro/socket")
        self.assertEqual(os.listdir("ro"), [])

    def test_a_name_that_was_the_boxs_gives_no_later_socket(self):
        box = self.agent("path allow read,write .")
        serve(box, "reused").close()
        os.unlink("reused")
        self.assertCannotReach(box, self.listener("reused"))

    def test_abstract_names_are_closed(self):
        name = f"\0{self.root}"
        self.listener(name)
        granted = self.listener("granted")
        box = self.agent(self.allow("granted"))
        self.assertReaches(box, granted)
        self.assertFails(errno.ECONNREFUSED, dial, box, name)
        for own in (f"{name}/own", ""):
            self.assertFails(errno.EACCES, socket_in(box, socket.AF_UNIX).bind, own)

    def test_descriptors_pass_both_ways(self):
        make("theirs", "ours")
        server = self.listener("socket")
        # With UDP, the monitor sends each message.
        for extra in ([], [f"connect allow udp {HERE}:{self.free_port()}"]):
            box = self.agent(self.allow("socket"), "path allow read ours", *extra)
            inside, outside = dial(box, "socket"), self.accepted(server)
            socket.send_fds(outside, [b"x"], [self.enterContext(open("theirs")).fileno()])
            ((_, _, given),) = inside.recvmsg(1, socket.CMSG_SPACE(4))[1]
            self.assertEqual(box.pread(array.array("i", given)[0], 99, 0), b"theirs")
            self.assertFails(errno.ENOENT, box.read, "theirs")

            numbers = array.array("i", [box.descriptor("ours", os.O_RDONLY)]).tobytes()
            inside.sendmsg([b"x"], [(socket.SOL_SOCKET, int(socket.SCM_RIGHTS), numbers)])
            (taken,) = socket.recv_fds(outside, 1, 1)[1]
            self.assertEqual(os.read(taken, 99), b"ours")
            os.close(taken)


class Datagrams(NetworkTest):
    def test_each_end_has_its_own_name(self):
        box = self.agent(*OWN)
        for names in (("log", "client"), ("/tmp/log", "/tmp/client"), ("\0log", "\0client")):
            server, client = (serve(box, name, UDP) for name in names)
            client.sendto(b"to", names[0])
            self.assertEqual(server.recvfrom(9), (b"to", client.getsockname()))
            server.sendmsg([b"m", b"sg"], [], 0, names[1])
            self.assertEqual(client.recvmsg(2), (b"ms", [], socket.MSG_TRUNC, server.getsockname()))
            dial(box, names[0], UDP).send(b"nameless")
            self.assertEqual(server.recvfrom(9), (b"nameless", None))
            server.close()
            self.assertFails(errno.ECONNREFUSED, client.sendto, b"late", names[0])

    def test_a_datagram_goes_only_where_the_box_may_connect(self):
        granted, other = (self.bound(str(self.work / name), UDP) for name in ("granted", "other"))
        abstract = self.bound(f"\0{self.root}", UDP)
        box = self.agent(*OWN, f"connect allow unix {self.work}/granted")
        box.symlink("other", "link")
        client = dial(box, "granted", UDP)
        client.send(b"1"), client.sendto(b"2", "granted"), client.sendmsg([b"3"], [], 0, "granted")
        self.assertEqual([granted.recv(9) for _ in range(3)], [b"1", b"2", b"3"])
        for name, error in (("other", errno.EACCES), ("link", errno.EACCES),
                            (f"\0{self.root}", errno.ECONNREFUSED)):
            self.assertFails(error, client.connect, name)
            self.assertFails(error, client.sendto, b"x", name)
            self.assertFails(error, client.sendmsg, [b"x"], [], 0, name)
        self.assertFalse(readable(other.fileno(), 0) or readable(abstract.fileno(), 0))

    def test_an_address_that_is_added_late_leads_nowhere(self):
        other = self.bound(str(self.work / "other"), UDP)
        self.output(*self.box(*OWN), *python("""
            import ctypes, mmap, os, socket, struct
            libc = ctypes.CDLL(None)
            name = ctypes.create_string_buffer(struct.pack("H", socket.AF_UNIX) + b"other", 110)
            header = (ctypes.c_ulong * 8).from_buffer(mmap.mmap(-1, 64))
            header[1], address = 110, ctypes.addressof(name)
            if os.fork() == 0:
                for _ in range(10 ** 7):
                    header[0] = address
                    header[0] = 0
                    if header[7]:
                        break
                os._exit(0)
            client = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            for _ in range(3000):
                if libc.sendmsg(client.fileno(), header, socket.MSG_DONTWAIT) == 0:
                    break
            header[7] = 1
            os.wait()"""))
        self.assertFalse(readable(other.fileno(), 0))

    def test_each_message_of_a_batch_is_judged(self):
        granted, other = (self.bound(str(self.work / name), UDP) for name in ("granted", "other"))
        box = self.box(*OWN, f"connect allow unix {self.work}/granted")
        self.assertEqual(self.output(*box, *python("""
            import ctypes, socket, struct
            names = [ctypes.create_string_buffer(struct.pack("H", socket.AF_UNIX) + name, 110)
                     for name in (b"granted", b"granted", b"other", b"granted")]
            headers = (ctypes.c_ulong * 8 * 4)(*((ctypes.addressof(name), 110) for name in names))
            client = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
            print(ctypes.CDLL(None).sendmmsg(client.fileno(), headers, 4, 0))""")), "2\n")
        self.assertEqual([readable(end.fileno(), 0) for end in (granted, other)], [True, False])

    def test_batches_descriptors_and_waiting(self):
        other = self.bound(str(self.work / "other"), UDP)
        self.assertEqual(self.output(*self.box(*OWN), *python("""
            import array, ctypes, os, socket, struct, threading
            libc = ctypes.CDLL(None, use_errno=True)
            def batch(call, end, name, data):
                name = ctypes.create_string_buffer(struct.pack("H", socket.AF_UNIX) + name, 110)
                data = ctypes.create_string_buffer(data, 4)
                part = array.array("L", [ctypes.addressof(data), 4])
                header = (ctypes.c_ulong * 8)(ctypes.addressof(name), 110, part.buffer_info()[0], 1)
                if call(end.fileno(), header, 1, 0, None) != 1:
                    return ctypes.get_errno()
                return name.raw[2:].rstrip(bytes(1)), data.value, header[7]
            server, client = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(2))
            server.bind("server"), client.bind("client")
            print(batch(libc.sendmmsg, client, b"other", b"many"))
            batch(libc.sendmmsg, client, b"server", b"many")
            print(batch(libc.recvmmsg, server, b"", b""))
            source, sink = os.pipe()
            client.connect("server")
            threading.Thread(target=socket.send_fds, args=(client, [b"fd"], [sink])).start()
            data, (taken,), _, sender = socket.recv_fds(server, 9, 1)
            os.write(taken, b"piped")
            print(data, sender, os.read(source, 9))
            """)), f"{errno.EACCES}\n(b'client', b'many', 4)\nb'fd' client b'piped'\n")
        self.assertFalse(readable(other.fileno(), 0))


class WholeTransfers(NetworkTest):
    def assertSameAsUnconfined(self, source: str) -> None:
        program = python(source)
        expected = subprocess.check_output(program, text=True)
        # With a childbox line, the monitor sends for a process with threads on every kernel.
        for extra in ([], ["childbox filter"]):
            self.assertEqual(self.output(*self.box(*OWN, *extra), *program), expected)

    def test_a_long_message_from_a_process_with_threads(self):
        self.assertSameAsUnconfined("""
            import os, random, socket, threading
            parts = [random.Random(size).randbytes(size) for size in (5, 0, 3 << 20, 1 << 20, 7)]
            near, far = socket.socketpair()
            def send():
                print(socket.send_fds(near, parts, [0]))
                near.close()
            (sender := threading.Thread(target=send)).start()
            pieces = [socket.recv_fds(far, 1 << 20, 9)[:2]]
            while pieces[-1][0]:
                pieces.append(socket.recv_fds(far, 1 << 20, 9)[:2])
            sender.join()
            print(b"".join(data for data, _ in pieces) == b"".join(parts),
                  sum(len(fds) for _, fds in pieces))""")

    def test_ignored_signals_do_not_cut_it_short(self):
        self.assertSameAsUnconfined("""
            import random, signal, socket, threading
            data, got = random.Random(0).randbytes(3 << 20), bytearray()
            near, far = socket.socketpair()
            def send():
                print(near.sendmsg([data[:9], data[9:]]))
                near.close()
            (sender := threading.Thread(target=send)).start()
            while piece := far.recv(1 << 16):
                got += piece
                if len(got) < 2 << 20:
                    signal.pthread_kill(sender.ident, signal.SIGWINCH)
            sender.join()
            print(got == data)""")

    def test_a_short_send_means_that_the_buffer_is_full(self):
        self.assertSameAsUnconfined("""
            import socket, threading
            threading.Thread(target=threading.Event().wait, daemon=True).start()
            server = socket.create_server(("127.0.0.1", 0))
            client = socket.create_connection(server.getsockname())
            client.setblocking(False)
            sent = client.sendmsg([bytes(32 << 20)])
            print(0 < sent < 32 << 20, sent != 1 << 20)""")

    def test_a_batch_moves_every_message(self):
        self.assertSameAsUnconfined("""
            import array, ctypes, os, socket, struct
            libc = ctypes.CDLL(None, use_errno=True)
            def batch(call, end, name, texts):
                names = [ctypes.create_string_buffer(name, 16) for _ in texts]
                data = [ctypes.create_string_buffer(text, 4) for text in texts]
                parts = [array.array("L", [ctypes.addressof(one), 4]) for one in data]
                headers = (ctypes.c_ulong * 8 * len(texts))(*(
                    (ctypes.addressof(name), 16, part.buffer_info()[0], 1)
                    for name, part in zip(names, parts)))
                print(call(end.fileno(), headers, len(texts), socket.MSG_DONTWAIT, None),
                      [one.value for one in data], [header[7] for header in headers])
            server, client = (socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) for _ in range(2))
            server.bind("batch")
            name = struct.pack("H", socket.AF_UNIX) + b"batch"
            batch(libc.sendmmsg, client, name, [b"a", b"b", b"c"])
            batch(libc.recvmmsg, server, b"", [b""] * 4)
            os.unlink("batch")
            near, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
            near.send(b"d"), near.send(b"e")
            batch(libc.recvmmsg, far, b"", [b""] * 2)""")

    def test_a_server_outlasts_many_short_lived_socket_files(self):
        self.assertSameAsUnconfined("""
            import os, socket
            server = socket.socket(socket.AF_UNIX)
            server.bind("server"), server.listen(1)
            for _ in range(300):
                with socket.socket(socket.AF_UNIX) as brief:
                    brief.bind("brief"), os.unlink("brief")
            print(server.getsockname(), socket.socket(socket.AF_UNIX).connect_ex("server"))
            os.unlink("server")""")


class Peers(NetworkTest):
    def test_both_ends_see_the_true_peer_even_after_it_has_gone(self):
        self.assertEqual(self.output(*self.box(*OWN), *python("""
            import os, socket, struct
            def peer(end):
                credentials = end.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                return struct.unpack("3i", credentials)
            ids = os.getuid(), os.getgid()
            for name, kind in (("s", socket.SOCK_STREAM), (b"\\0s", socket.SOCK_SEQPACKET)):
                server, children = socket.socket(socket.AF_UNIX, kind), []
                server.bind(name), server.listen(8)
                for own in ("", f"client{kind}", ""):
                    if (child := os.fork()) == 0:
                        client = socket.socket(socket.AF_UNIX, kind)
                        own and client.bind(own)
                        client.connect(name)
                        os._exit(peer(client) != (os.getppid(), *ids)
                                 or client.getsockname() != own)
                    assert os.wait()[1] == 0
                    children.append(((child, *ids), own, own))
                accepted = [server.accept() for _ in children]
                print([(peer(end), own, end.getpeername()) for end, own in accepted] == children)
            """)), "True\nTrue\n")

    def test_a_refused_client_can_still_be_bound(self):
        box = self.agent(*OWN)
        serve(box, "stale").close()
        late = socket_in(box, socket.AF_UNIX)
        self.assertFails(errno.ECONNREFUSED, late.connect, "stale")
        late.bind("fresh")

    def test_a_message_carries_its_senders_credentials_and_no_others(self):
        self.assertEqual(self.output(*self.box(*OWN), *python("""
            import os, socket, struct, threading
            own = struct.pack("3i", os.getpid(), os.getuid(), os.getgid())
            def claim(credentials):
                return [(socket.SOL_SOCKET, socket.SCM_CREDENTIALS, credentials)]
            def exchange():
                for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET, socket.SOCK_DGRAM):
                    near, far = socket.socketpair(socket.AF_UNIX, kind)
                    far.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
                    near.send(b"1"), near.sendmsg([b"2"]), near.sendmsg([b"3"], claim(own))
                    sent, plain, claimed = (far.recvmsg(1, 99)[1][0][2] for _ in range(3))
                    print(sent == plain == own, claimed[4:] == own[4:], end=" ")
                    try:
                        near.sendmsg([b"4"], claim(struct.pack("i", os.getppid()) + own[4:]))
                    except PermissionError:
                        print("refused")
            exchange()
            threading.Thread(target=exchange).start()
            """)), "True True refused\n" * 6)

"""`connect` and `accept` rules, by address and port."""

import errno
import os
import re
import select
import signal
import socket
import struct

from support.network import (HERE, HERE6, NEIGHBOUR, STRANGER, TCP, UDP, NetworkTest, dial,
                             needs_ipv6, serve, socket_in, spelt)
from support.process import readable, status, wait_until

A_MOMENT = struct.pack("ll", 0, 20_000)


def allow(server: socket.socket) -> str:
    return f"connect allow {'tcp' if server.type == TCP else 'udp'} {spelt(server.getsockname())}"


class Verdicts(NetworkTest):
    def test_a_client_reaches_one_address_port_and_protocol(self):
        for kind, other_kind in ((TCP, UDP), (UDP, TCP)):
            server = self.server(kind=kind)
            box, port = self.agent(allow(server)), server.getsockname()[1]
            self.assertReaches(box, server)
            self.assertCannotReach(box, self.server(kind=kind))
            self.assertCannotReach(box, self.server(NEIGHBOUR, kind, port))
            self.assertFails(errno.EACCES, dial, box, (HERE, port), other_kind)

    def test_a_server_sees_real_addresses_and_no_refused_peer(self):
        address = HERE, self.free_port()
        box = self.agent(f"accept allow tcp {NEIGHBOUR}:{address[1]}")
        self.assertFails(errno.EACCES, serve, box, (HERE, self.free_port()))
        server = serve(box, address)
        refused, welcome = self.client(address, STRANGER), self.client(address, NEIGHBOUR)
        connection, peer = server.accept()
        self.assertEqual((peer, connection.getpeername()), (welcome.getsockname(),) * 2)
        self.assertEqual((server.getsockname(), connection.getsockname()), (address,) * 2)
        self.assertTalk(connection, welcome)
        self.assertFails(errno.ECONNRESET, refused.recv, 1)

    def test_a_udp_server_hears_and_answers_only_its_peers(self):
        address = HERE, self.free_port()
        box = self.agent(f"accept allow udp {NEIGHBOUR}:{address[1]}")
        self.assertFails(errno.EACCES, serve, box, (HERE, self.free_port()), UDP)
        server = serve(box, address, UDP)
        refused, welcome = (self.client(address, source, UDP) for source in (STRANGER, NEIGHBOUR))
        refused.send(b"refused")
        welcome.send(b"welcome")
        self.assertEqual(server.recvfrom(99), (b"welcome", welcome.getsockname()))
        self.assertFails(errno.EACCES, server.sendto, b"answer", refused.getsockname())
        server.sendto(b"answer", welcome.getsockname())
        self.assertEqual(welcome.recv(99), b"answer")

    def test_a_udp_server_does_not_answer_where_a_rule_denies_it(self):
        address, welcome, denied = (HERE, self.free_port()), *(self.server(kind=UDP) for _ in "ab")
        box = self.agent(f"accept allow udp *:{address[1]}",
                         f"connect deny udp {HERE}:{denied.getsockname()[1]}")
        server = serve(box, address, UDP)
        self.assertFails(errno.EACCES, server.sendto, b"answer", denied.getsockname())
        server.sendto(b"answer", welcome.getsockname())
        self.assertEqual(welcome.recv(99), b"answer")


class Rules(NetworkTest):
    def test_no_rule_means_no_network(self):
        box = self.agent()
        for kind in (TCP, UDP):
            self.assertCannotReach(box, self.server(kind=kind))
            self.assertFails(errno.EACCES, serve, box, (HERE, self.free_port()), kind)

    def test_each_way_to_name_hosts(self):
        near = self.server(NEIGHBOUR)
        port = near.getsockname()[1]
        far = self.server(STRANGER, port=port)
        for hosts in ("127.0.0.*", "127.0.0.0/24", f"{HERE},{NEIGHBOUR}"):
            box = self.agent(f"connect allow tcp {hosts}:{port}")
            self.assertReaches(box, near)
            self.assertCannotReach(box, far)

    def test_each_way_to_name_ports(self):
        low, high = sorted((self.server(), self.server()), key=socket.socket.getsockname)
        port = low.getsockname()[1]
        for ports in (f"[1024-{port}]", f"{port}/65535", f"1,{port}"):
            box = self.agent(f"connect allow tcp {HERE}:{ports}")
            self.assertReaches(box, low)
            self.assertCannotReach(box, high)

    def test_deny_wins_in_any_order(self):
        open_tcp, closed, open_udp = self.server(), self.server(), self.server(kind=UDP)
        rules = ["connect allow * 127.0.0.0/8:NON_SYSTEM_PORT", f"connect deny udp {NEIGHBOUR}:*",
                 f"connect deny tcp {spelt(closed.getsockname())}"]
        for box in (self.agent(*rules), self.agent(*reversed(rules))):
            self.assertReaches(box, open_tcp)
            self.assertReaches(box, open_udp)
            self.assertCannotReach(box, closed)
            self.assertCannotReach(box, self.server(NEIGHBOUR, UDP))

    def test_a_denied_peer_is_turned_away_from_an_open_server(self):
        address = HERE, self.free_port()
        server = serve(self.agent(f"accept deny tcp {STRANGER}:*",
                                  f"accept allow tcp *:{address[1]}"), address)
        refused, welcome = self.client(address, STRANGER), self.client(address)
        self.assertEqual(server.accept()[1], welcome.getsockname())
        self.assertFails(errno.ECONNRESET, refused.recv, 1)

    def test_one_direction_does_not_give_the_other(self):
        server, address = self.server(), (HERE, self.free_port())
        caller = self.agent(f"connect allow tcp {HERE}:*")
        called = self.agent(f"accept allow tcp {HERE}:*")
        self.assertReaches(caller, server)
        self.assertCannotReach(called, server)
        self.assertFails(errno.EACCES, serve, caller, address)
        self.assertFails(errno.EACCES, serve, caller, (HERE, 0))
        listener = serve(called, address)
        self.assertTalk(dial(caller, address), listener.accept()[0])

    def test_each_datagram_is_judged(self):
        granted, other = self.server(kind=UDP), self.server(kind=UDP)
        client = socket_in(self.agent(allow(granted)), kind=UDP)
        for send in (lambda to: client.sendto(b"ab", to.getsockname()),
                     lambda to: client.sendmsg([b"a", b"b"], [], 0, to.getsockname())):
            self.assertEqual((send(granted), granted.recv(9)), (2, b"ab"))
            self.assertFails(errno.EACCES, send, other)
        self.assertFalse(readable(other.fileno(), 0))

    @needs_ipv6
    def test_ipv6_clients(self):
        for kind in (TCP, UDP):
            server = self.server(HERE6, kind)
            box = self.agent(allow(server))
            self.assertReaches(box, server)
            self.assertCannotReach(box, self.server(HERE6, kind))
            self.assertFails(errno.EACCES, dial, box, (HERE, server.getsockname()[1]), kind)

    @needs_ipv6
    def test_ipv6_servers(self):
        port = self.free_port(HERE6)
        box = self.agent(f"accept allow * [::1]:{port}")
        self.assertFails(errno.EACCES, serve, box, (HERE6, self.free_port(HERE6)))
        stream, datagrams = (serve(box, (HERE6, port), kind) for kind in (TCP, UDP))
        client = self.client((HERE6, port), HERE6)
        self.assertEqual(stream.accept()[1], client.getsockname())
        client = self.client((HERE6, port), HERE6, UDP)
        client.send(b"hello")
        self.assertEqual(datagrams.recvfrom(9), (b"hello", client.getsockname()))

    @needs_ipv6
    def test_a_mapped_address_is_its_ipv4_address(self):
        server = self.server()
        box, port = self.agent(allow(server)), server.getsockname()[1]
        self.assertTalk(dial(box, (f"::ffff:{HERE}", port)), self.accepted(server))
        self.assertFails(errno.EACCES, dial, box, (f"::ffff:{NEIGHBOUR}", port))


class AsUnconfined(NetworkTest):
    def busy_server(self) -> socket.socket:
        """Its queue is full, so a connection waits until it accepts."""
        server = self.server()
        server.listen(0)
        self.client(server.getsockname())
        self.assertTrue(readable(server.fileno()))
        return server

    def picky_server(self):
        address = HERE, self.free_port()
        return serve(self.agent(f"accept allow tcp {spelt(address)}"), address), address

    def interrupt(self, box) -> bool:
        """Signals the program, and says whether its call has returned."""
        (pid,) = box.process.named("python3")
        os.kill(pid, signal.SIGALRM)
        return bool(box.process.unread) or readable(box.process.stdout.fileno(), 0.01)

    def test_errors_are_the_kernels(self):
        server, closed = self.server(), (HERE, self.free_port())
        box = self.agent(f"connect allow tcp {HERE}:*", f"accept allow tcp {HERE}:*")
        self.assertFails(errno.ECONNREFUSED, dial, box, closed)
        self.assertFails(errno.EISCONN, dial(box, server.getsockname()).connect, closed)
        self.assertFails(errno.EADDRINUSE, serve, box, server.getsockname())
        self.assertFails(errno.EINVAL, socket_in(box).accept)
        self.assertFails(errno.ENOTCONN, socket_in(box).getpeername)

    def test_non_blocking_connect(self):
        server, busy, closed = self.server(), self.busy_server(), (HERE, self.free_port())
        box = self.agent(f"connect allow tcp {HERE}:*")

        def begin(address, wanted=errno.EINPROGRESS):
            client = socket_in(box, kind=TCP | socket.SOCK_NONBLOCK)
            self.assertFails(wanted, client.connect, address)
            self.assertFalse(box.get_blocking(client.number))
            return client

        for address, outcome in ((server.getsockname(), 0), (closed, errno.ECONNREFUSED)):
            client = begin(address)
            self.assertTrue(box.await_socket(client.number, select.POLLOUT))
            self.assertEqual(client.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), outcome)
        self.assertFails(errno.EALREADY, begin(busy.getsockname()).connect, busy.getsockname())
        begin((NEIGHBOUR, closed[1]), errno.EACCES)

    def test_non_blocking_accept(self):
        server, address = self.picky_server()
        server.setblocking(False)
        self.assertFails(errno.EAGAIN, server.accept)
        self.client(address, STRANGER)
        self.assertFails(errno.EAGAIN, server.accept)
        client = self.client(address)
        self.assertTrue(server.box.await_socket(server.number, select.POLLIN))
        connection, _ = server.accept()
        self.assertTrue(server.box.get_blocking(connection.number))
        self.assertFalse(server.box.get_inheritable(connection.number))
        self.assertTalk(connection, client)

    def test_time_outs(self):
        busy = self.busy_server()
        client = socket_in(self.agent(allow(busy)))
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, A_MOMENT)
        self.assertFails(errno.EINPROGRESS, client.connect, busy.getsockname())
        server, _ = self.picky_server()
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, A_MOMENT)
        self.assertFails(errno.EAGAIN, server.accept)

    def test_a_signal_interrupts_connect(self):
        busy = self.busy_server()
        box, (host, port) = self.agent(allow(busy)), busy.getsockname()
        raw = struct.pack("=H2s4s8x", socket.AF_INET, port.to_bytes(2), socket.inet_aton(host))
        box.under_signals("connect", socket_in(box).number, raw, restart=False)
        wait_until(lambda: self.interrupt(box), "connect returns")
        self.assertEqual(box.reply(), errno.EINTR)

    def test_a_signal_interrupts_accept_and_loses_no_connection(self):
        server, address = self.picky_server()
        server.box.under_signals("accept", server.number, None, restart=False)
        wait_until(lambda: self.interrupt(server.box), "accept returns")
        self.assertEqual(server.box.reply(), errno.EINTR)
        client = self.client(address)
        self.assertTalk(server.accept()[0], client)

    def test_accept_goes_on_after_a_signal_that_restarts(self):
        server, address = self.picky_server()
        server.box.under_signals("accept", server.number, None, restart=True)
        self.assertEqual([self.interrupt(server.box) for _ in range(5)], [False] * 5)
        self.client(address)
        self.assertEqual(server.box.reply(), 0)

    def test_a_fatal_signal_ends_a_waiting_server(self):
        server, _ = self.picky_server()
        process = server.box.process
        server.box.under_signals("accept", server.number, None, restart=True)
        (pid,) = process.named("python3")
        wait_until(lambda: status(pid)["State"][0] != "R", "the program waits")
        process.terminate()
        self.assertEqual(process.finish(), (-signal.SIGTERM, "", ""))

    def test_a_waiting_thread_holds_up_no_other(self):
        address = HERE, self.free_port()
        box = self.agent(f"accept allow tcp {spelt(address)}",
                         f"connect allow tcp {spelt(address)}")
        box.do(f"""
            import threading
            listener = sockets[{serve(box, address).number}]
            threading.Thread(target=lambda: listener.accept()[0].send(b"hello")).start()
        """)
        self.assertEqual(dial(box, address).recv(9), b"hello")

    def test_options_and_the_source_address_last_through_connect(self):
        options = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1), (socket.SOL_IP, socket.IP_TTL, 9),
                   (socket.SOL_TCP, socket.TCP_NODELAY, 1), (socket.SOL_IP, socket.IP_TOS, 16),
                   (socket.SOL_TCP, socket.TCP_KEEPIDLE, 77)]
        server = self.server()
        client = socket_in(self.agent(allow(server)))
        for option in options:
            client.setsockopt(*option)
        client.bind((NEIGHBOUR, 0))
        client.connect(server.getsockname())
        self.assertEqual([(*option[:2], client.getsockopt(*option[:2])) for option in options],
                         options)
        self.assertEqual(self.accepted(server).getpeername(), (NEIGHBOUR, client.getsockname()[1]))
        self.assertEqual(client.getpeername(), server.getsockname())

    def test_a_connection_inherits_its_listeners_options(self):
        server, address = self.picky_server()
        server.setsockopt(socket.SOL_TCP, socket.TCP_NODELAY, 1)
        self.client(address)
        self.assertEqual(server.accept()[0].getsockopt(socket.SOL_TCP, socket.TCP_NODELAY), 1)

    def test_closing_is_seen_at_once_by_the_peer(self):
        server, address = self.picky_server()
        client = self.client(address)
        server.accept()[0].close()
        self.assertEqual(client.recv(1), b"")
        server.close()
        self.assertFails(errno.ECONNREFUSED, self.client, address)


class Stops(NetworkTest):
    def added_by(self, work: str, *rules: str) -> int:
        """The stops that ten rounds of `work` add, on a connection `near` that is accepted as
        `far`."""
        self.env["MAPBOX_STATS"] = "1"
        totals = []
        for rounds in (0, 10):
            address = HERE, self.free_port()
            box = self.agent(f"connect allow tcp {HERE}:*", f"accept allow tcp {HERE}:*", *rules)
            server, near = serve(box, address), dial(box, address)
            box.do(f"near, far = sockets[{near.number}], sockets[{server.accept()[0].number}]")
            box.do(f"for _ in range({rounds}): {work}")
            totals.append(int(re.search(r" stops=(\d+)", box.finish()[1])[1]))
        return totals[1] - totals[0]

    PLAIN = "near.send(b'x'); far.recv(1); os.write(far.fileno(), b'x'); near.recvmsg(1); " \
            "os.writev(near.fileno(), [b'x']); os.read(far.fileno(), 1)"
    MESSAGE = "near.sendmsg([b'x']); far.recv(1)"

    def test_tcp_data_never_stops(self):
        self.assertEqual(self.added_by(f"{self.PLAIN}; {self.MESSAGE}"), 0)

    def test_only_sendmsg_stops_where_udp_is_allowed_too(self):
        udp = f"connect allow udp {HERE}:*"
        self.assertEqual(self.added_by(f"{self.PLAIN}; {self.MESSAGE}", udp), 10)


class HoldingUp(NetworkTest):
    def test_a_lingering_close_does_not_hold_up_the_monitor(self):
        server = self.server()
        box = self.agent(allow(server))
        # The monitor's copy, taken for the blocked send, is the last to be closed.
        self.assertEqual(box.do(f"""
            import signal, socket, struct, threading, time
            client = socket.create_connection({server.getsockname()!r})
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 3600))
            result = struct.unpack("ii", client.getsockopt(socket.SOL_SOCKET, socket.SO_LINGER, 8))
            closer = threading.Timer(0.3, lambda: (client.close(), signal.alarm(1)))
            closer.start()
            signal.signal(signal.SIGALRM, lambda *_: None)
            try:
                for _ in range(1000):
                    client.sendto(bytes(1 << 20), {server.getsockname()!r})
            except OSError:
                os.sched_getaffinity(0)
        """), (1, 3600))
        self.assertEndsQuietly(box)

    def test_a_large_message_on_a_stream_goes_whole_where_udp_is_allowed(self):
        box = self.agent(f"connect allow udp {HERE}:*")
        self.assertEqual(box.do("""
            import socket
            near, far = socket.socketpair()
            if os.fork() == 0:
                near.close()
                far.makefile("rb").read()
                os._exit(0)
            result = near.sendmsg([bytes(4 << 20)])
        """), 4 << 20)

"""The feature `loopback`, and what every box knows of the host's network."""

import errno
import socket
import struct
import subprocess
import unittest

from support.case import python
from support.host import view_expected
from support.network import (HERE, HERE6, UDP, NetworkTest, dial, family_of, needs_ipv6, serve,
                             socket_in, spelt)
from support.process import readable, wait_until

LOOPBACK = "feature allow loopback"
needs_namespaces = unittest.skipUnless(view_expected(), "it needs namespaces")
SYN_SENT = 2


def tcp_state(connection) -> int:
    return connection.getsockopt(socket.SOL_TCP, socket.TCP_INFO, 1)[0]


class Loopback(NetworkTest):
    def assertServesItself(self, box, host: str, reached: str) -> None:
        server = serve(box, (host, 0))
        self.assertEqual(server.getsockname()[0], host)
        self.assertTalk(dial(box, (reached, server.getsockname()[1])), server.accept()[0])

    def sharing_the_hosts_ports(self):
        return self.agent(LOOPBACK, f"connect allow tcp {HERE}:{self.free_port()}")

    def test_a_box_reaches_its_own_listeners_and_no_others(self):
        box = self.agent(LOOPBACK)
        self.assertServesItself(box, HERE, HERE)
        self.assertFails(errno.ECONNREFUSED, dial, box, (HERE, self.free_port()))
        self.assertCannotReach(box, self.server(), errno.ECONNREFUSED)
        self.assertFails(errno.EACCES, serve, self.agent(), (HERE, 0))

    @needs_ipv6
    def test_ipv6(self):
        box = self.agent(LOOPBACK)
        self.assertServesItself(box, HERE6, HERE6)
        self.assertCannotReach(box, self.server(HERE6), errno.ECONNREFUSED)

    def test_the_compiler_class_has_it(self):
        self.assertServesItself(self.agent_with(["-t", "compiler(%c)"]), HERE, HERE)

    def test_a_signal_ends_a_wait_for_a_client(self):
        self.assertEqual(self.output(*self.box(LOOPBACK), *python("""
            import signal, socket
            def once(*_):
                signal.signal(signal.SIGALRM, signal.SIG_IGN)
                raise TimeoutError
            signal.signal(signal.SIGALRM, once)
            server = socket.create_server(("127.0.0.1", 0))
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.1, 0.1)
                server.accept()
            except TimeoutError:
                print("woken")""")), "woken\n")

    def test_an_outsider_is_never_accepted(self):
        box, address = self.agent(LOOPBACK), (HERE, self.free_port())
        server = serve(box, address)
        self.bound((HERE, 0)).connect_ex(address)
        client = dial(box, address)
        connection, peer = server.accept()
        self.assertEqual(peer, client.getsockname())
        self.assertTalk(client, connection)

    def test_a_client_may_close_before_it_is_accepted(self):
        box = self.agent(LOOPBACK)
        server = serve(box, (HERE, 0))
        client = dial(box, server.getsockname())
        client.send(b"bye")
        client.close()
        self.assertEqual(server.accept()[0].recv(9), b"bye")

    def test_own_listeners_work_beside_rules(self):
        granted, port = self.server(), self.free_port()
        box = self.agent(LOOPBACK, f"connect allow tcp {spelt(granted.getsockname())}",
                         f"accept allow tcp {HERE}:{port}")
        self.assertServesItself(box, HERE, HERE)
        self.assertReaches(box, granted)
        self.assertCannotReach(box, self.server(), errno.ECONNREFUSED)
        server = serve(box, (HERE, port))
        self.assertTalk(self.client((HERE, port)), server.accept()[0])
        self.assertTalk(dial(box, (HERE, port)), server.accept()[0])

    def test_a_box_takes_no_share_of_an_outside_servers_port(self):
        outside = self.enterContext(socket.create_server((HERE, 0), reuse_port=True))
        box = self.sharing_the_hosts_ports()
        inside = socket_in(box)
        inside.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        self.assertFails(errno.EADDRINUSE, inside.bind, outside.getsockname())
        inside.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        inside.bind((HERE, self.free_port()))

    def test_a_slow_handshake_ends_with_its_listener(self):
        for closes in (False, True):
            box, address = self.sharing_the_hosts_ports(), (HERE, self.free_port())
            server = serve(box, address)
            server.listen(0)
            dial(box, address)
            late = socket_in(box)
            late.setblocking(False)
            self.assertEqual(late.connect_ex(address), errno.EINPROGRESS)
            if closes:
                server.close()
                outside = self.enterContext(socket.create_server(address))
                wait_until(lambda: tcp_state(late) != SYN_SENT, "the handshake is over")
                self.assertFails(errno.ENOTCONN, late.getpeername)
                outside.close()
            else:
                server.accept()
                late.setblocking(True)
                self.assertTalk(late, server.accept()[0])

    def test_a_port_that_an_outside_server_has_joined_is_not_the_boxs(self):
        box, address = self.sharing_the_hosts_ports(), (HERE, self.free_port())
        server = socket_in(box)
        for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
            server.setsockopt(socket.SOL_SOCKET, option, 1)
        server.bind(address)
        outside = self.enterContext(socket.create_server(address, reuse_port=True))
        server.listen(8)
        self.assertCannotReach(box, outside, errno.ECONNREFUSED)
        outside.close()
        self.assertTalk(dial(box, address), server.accept()[0])

    def test_an_inherited_listener_takes_outsiders(self):
        server = self.server()
        client = self.client(server.getsockname())
        server.setblocking(True)
        rule = f"connect allow tcp {HERE}:{self.free_port()}"
        self.output(*self.box(LOOPBACK, rule), *python("""
            import socket
            socket.socket(fileno=0).accept()[0].send(b"hello")"""), stdin=server.fileno())
        self.assertEqual(client.recv(9), b"hello")

    @needs_namespaces
    def test_two_runs_and_the_host_use_one_port(self):
        address = self.server().getsockname()
        boxes = [self.agent(LOOPBACK) for _ in range(2)]
        for box, server in [(box, serve(box, address)) for box in boxes]:
            self.assertTalk(dial(box, address), server.accept()[0])

    def with_and_without_a_network(self):
        return self.agent(LOOPBACK), self.sharing_the_hosts_ports()

    def test_udp_is_private(self):
        for box in self.with_and_without_a_network():
            outside = self.server(kind=UDP)
            address = outside.getsockname()
            socket_in(box, kind=UDP).sendto(b"lost", address)
            server = serve(box, address, UDP)
            self.assertFails(errno.EADDRINUSE, socket_in(box, kind=UDP).bind, address)
            outside.sendto(b"outside", address)
            client = dial(box, address, UDP)
            client.send(b"inside")
            self.assertEqual((server.recv(9), outside.recv(9)), (b"inside", b"outside"))
            server.close()
            client.sendto(b"lost", address)
            self.assertFalse(readable(outside.fileno(), 0))
            serve(box, address, UDP)

    def assertAnswersDatagrams(self, box, host: str, reached: str, seen: str) -> None:
        server = serve(box, (host, 0), UDP)
        self.assertEqual(server.getsockname()[0], host)
        address = (reached, server.getsockname()[1])
        client = socket_in(box, family_of(address), UDP)
        self.assertEqual(client.getsockname()[1], 0)
        client.sendto(b"question", address)
        data, _, _, sender = server.recvmsg(99)
        self.assertEqual((data, sender[:2]), (b"question", (seen, client.getsockname()[1])))
        server.sendto(b"answer", sender)
        data, sender = client.recvfrom(99)
        self.assertEqual((data, sender[:2]), (b"answer", address))
        self.assertEqual(dial(box, address, UDP).getpeername()[:2], address)

    def test_udp_has_its_addresses(self):
        for box in self.with_and_without_a_network():
            self.assertAnswersDatagrams(box, HERE, HERE, HERE)
            self.assertAnswersDatagrams(box, "0.0.0.0", HERE, HERE)

    @needs_ipv6
    def test_udp_over_ipv6(self):
        for box in self.with_and_without_a_network():
            self.assertAnswersDatagrams(box, HERE6, HERE6, HERE6)
            self.assertAnswersDatagrams(box, "::", HERE, f"::ffff:{HERE}")
            self.assertAnswersDatagrams(box, "::", f"::ffff:{HERE}", f"::ffff:{HERE}")
            six = socket_in(box, socket.AF_INET6, UDP)
            six.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            six.bind(("::", 0))
            socket_in(box, kind=UDP).bind(("0.0.0.0", six.getsockname()[1]))

    def test_udp_gives_the_control_messages_that_are_asked_for(self):
        ip_pktinfo = 8
        here = socket.inet_aton(HERE)
        for box in self.with_and_without_a_network():
            server = serve(box, ("0.0.0.0", 0), UDP)
            client = dial(box, (HERE, server.getsockname()[1]), UDP)
            client.send(b"x")
            self.assertEqual(server.recvmsg(1, 99)[1:3], ([], 0))
            server.setsockopt(socket.SOL_IP, ip_pktinfo, 1)
            client.send(b"x"), client.send(b"x")
            self.assertEqual(server.recvmsg(1, 99)[1:3],
                             ([(socket.SOL_IP, ip_pktinfo, struct.pack("i", 1) + here * 2)], 0))
            self.assertEqual(server.recvmsg(1)[1:3], ([], socket.MSG_CTRUNC))

    def test_a_udp_server_outlasts_many_clients(self):
        self.assertEqual(self.output(*self.box(LOOPBACK), *python("""
            import socket
            server = socket.socket(type=socket.SOCK_DGRAM)
            server.bind(("127.0.0.1", 0))
            server.settimeout(60)
            for _ in range(300):
                with socket.socket(type=socket.SOCK_DGRAM) as client:
                    client.sendto(b"x", server.getsockname())
                    print(server.recv(9).decode(), end="")""")), "x" * 300)


class Host(NetworkTest):
    def test_only_a_box_with_a_network_sees_the_other_interfaces(self):
        listing = python("import socket; print(socket.if_nameindex())")
        self.assertEqual(self.output(*self.box(), *listing), "[(1, 'lo')]\n")
        rule = f"connect allow tcp {HERE}:{self.free_port()}"
        self.assertEqual(self.output(*self.box(rule), *listing), f"{socket.if_nameindex()}\n")

    def test_an_interface_is_found_by_name_and_by_index(self):
        found = self.output(*self.box(), *python("""
            import socket
            print(socket.if_nametoindex("lo"), socket.if_indextoname(1))
            try:
                socket.if_indextoname(2)
            except OSError as error:
                print(error.errno)"""))
        self.assertEqual(found, f"1 lo\n{errno.ENXIO}\n")

    def test_ioctls_show_the_same_interfaces(self):
        listing = python("""
            import array, fcntl, socket, struct
            SIOCGIFCONF, SIOCGIFNETMASK, EACH = 0x8912, 0x891b, 40
            asker, found = socket.socket(), array.array("B", bytes(64 * EACH))
            asked = struct.pack("iP", len(found), found.buffer_info()[0])
            size = struct.unpack("iP", fcntl.ioctl(asker, SIOCGIFCONF, asked))[0]
            for entry in (found[at:at + EACH].tobytes() for at in range(0, size, EACH)):
                print(entry[:16].rstrip(bytes(1)).decode(), socket.inet_ntoa(entry[20:24]),
                      socket.inet_ntoa(fcntl.ioctl(asker, SIOCGIFNETMASK, entry)[20:24]))""")
        self.assertEqual(self.output(*self.box(), *listing), f"lo {HERE} 255.0.0.0\n")
        rule = f"connect allow tcp {HERE}:{self.free_port()}"
        self.assertEqual(self.output(*self.box(rule), *listing),
                         subprocess.check_output(listing, text=True))

    def test_other_netlink_is_refused_and_reported(self):
        status, _, errors = self.mapbox("--audit", *self.box(), *python("""
            import socket
            socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_USERSOCK)"""))
        self.assertEqual(status, 1)
        self.assertIn("socket(AF_NETLINK, protocol 2)", errors)

    def test_an_offline_box_has_ipv4_configured(self):
        found = self.output(*self.box(), *python("""
            import socket
            print(socket.getaddrinfo("localhost", 1, socket.AF_INET,
                                     flags=socket.AI_ADDRCONFIG)[0][4][0])"""))
        self.assertEqual(found, f"{HERE}\n")

    def test_local_names_resolve(self):
        box = self.agent()
        self.assertIn(HERE, box.addresses("localhost"))
        self.assertIn(HERE, box.addresses(socket.gethostname()))


class UnixNames(NetworkTest):
    def test_a_socket_has_the_name_that_it_was_given(self):
        box = self.agent("path allow read,write .")
        for name in ("socket", "/tmp/socket", "n" * 107):
            server = serve(box, name)
            client = dial(box, name)
            self.assertEqual((server.getsockname(), client.getpeername()), (name, name))
            self.assertTalk(client, server.accept()[0])
        self.assertEqual(sorted(path.name for path in self.work.iterdir()), ["n" * 107, "socket"])

    def test_abstract_names_are_private_to_the_run(self):
        name = f"\0{self.root}"
        self.bound(name).listen(8)
        box = self.agent("feature allow ipc")
        self.assertFails(errno.ECONNREFUSED, dial, box, name)
        for _ in range(2):
            server = serve(box, name)
            self.assertEqual(server.getsockname(), name.encode())
            connection = (dial(box, name), server.accept()[0])
            self.assertTalk(*connection)
            self.assertFails(errno.EADDRINUSE, serve, box, name)
            for end in (server, *connection):
                end.close()
        serve(box, f"{name}/own")
        self.assertFails(errno.ECONNREFUSED, self.bound("").connect, f"{name}/own")

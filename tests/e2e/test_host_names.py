"""Rules that name hosts, against a name server and web servers on a private internet."""

import errno
import os

from support.case import BoxTest, content
from support.host import TOOLS
from support.island import FIRST, FIRST6, LINK_LOCAL, PRIVATE, SECOND, THIRD, IslandTest
from support.network import HERE, NEIGHBOUR, UDP, dial, needs_ipv6, serve, socket_in

ZONE = {"example.com": [THIRD], "www.example.com": [FIRST], "a.b.example.com": [SECOND],
        "badexample.com": [THIRD], "six.example.com": [FIRST6], "other.test": [SECOND],
        "loopback.example.com": [NEIGHBOUR], "private.example.com": [PRIVATE],
        "link.example.com": [LINK_LOCAL]}


class Names(IslandTest):
    zone = ZONE

    def test_an_exact_name_gives_its_addresses_on_its_port(self):
        box = self.agent("connect allow tcp WWW.example.com:80")
        self.assertReaches(box, self.server(FIRST, port=80))
        self.assertEqual(box.addresses("www.example.com"), [FIRST])
        self.assertEqual(box.addresses("www.EXAMPLE.com."), [FIRST])
        self.assertCannotReach(box, self.server(FIRST, port=81))
        self.assertCannotReach(box, self.server(SECOND, port=80))

    def test_names_resolve_beside_private_udp(self):
        box = self.agent("feature allow loopback", "connect allow tcp www.example.com:80")
        self.assertEqual(box.addresses("www.example.com"), [FIRST])
        self.assertEqual(box.addresses("other.test"), [])
        client = socket_in(box, kind=UDP)
        client.sendto(b"id\1\0\0\1" + bytes(6) + b"\3www\7example\3com\0\0\1\0\1",
                      ("127.53.53.53", 53))
        self.assertEqual(client.recv(512)[-4:], bytes(map(int, FIRST.split("."))))
        self.assertCannotReach(box, self.server(FIRST, UDP, 80))
        self.assertFails(errno.EACCES, socket_in(box, kind=UDP).sendto, b"x", (FIRST, 80))

    def test_a_domain_gives_what_its_own_look_ups_return(self):
        first, second = self.server(FIRST, port=80), self.server(SECOND, port=80)
        box = self.agent("connect allow tcp *.example.com:80")
        self.assertCannotReach(box, first)
        self.assertEqual(box.addresses("www.example.com"), [FIRST])
        self.assertReaches(box, first)
        self.assertCannotReach(box, second)
        self.assertEqual(box.addresses("a.b.example.com"), [SECOND])
        self.assertReaches(box, second)
        self.assertEqual(box.addresses("missing.example.com"), [])

    def test_no_other_name_reaches_the_name_server(self):
        for rule in ("tcp www.example.com:80", "tcp *.example.com:80", "* *.example.com:*"):
            box = self.agent(f"connect allow {rule}")
            self.assertEqual(box.addresses("www.example.com"), [FIRST])
            for name in ("example.com", "badexample.com", "www.example.com.other.test", "www",
                         "other.test", "listed.test"):
                self.assertEqual(box.addresses(name), [], name)
            self.assertFails(errno.EACCES, dial, box, (HERE, 53), UDP)
            self.assertFails(errno.EACCES, socket_in(box, kind=UDP).sendto, b"x", (HERE, 53))
            self.assertEqual(self.asked, {"www.example.com"})

    def test_addresses_alone_resolve_nothing_and_anywhere_resolves_all(self):
        self.assertNotEqual(self.agent(f"connect allow tcp {SECOND}:80").addresses("other.test"),
                            [SECOND])
        self.assertEqual(self.asked, set())
        box = self.agent("connect allow tcp *:80")
        self.assertEqual(box.addresses("other.test"), [SECOND])
        self.assertEqual(box.addresses("listed.test"), [THIRD])

    def test_a_local_address_needs_an_exact_name_or_a_rule_of_its_own(self):
        servers = {f"{name}.example.com": self.server(ZONE[f"{name}.example.com"][0], port=80)
                   for name in ("loopback", "private", "link")}
        domain = "connect allow tcp *.example.com:80"
        wide = self.agent(domain)
        exact = self.agent(domain, f"connect allow tcp {','.join(servers)}:80")
        listed = self.agent(domain, f"connect allow tcp {NEIGHBOUR},{PRIVATE},{LINK_LOCAL}:80")
        for name, server in servers.items():
            wide.addresses(name)
            self.assertCannotReach(wide, server)
            for box in (exact, listed):
                self.assertEqual(box.addresses(name), ZONE[name])
                self.assertReaches(box, server)

    def test_a_name_that_moves_to_a_private_address(self):
        box = self.agent("connect allow tcp *.example.com:80")
        for address, check in ((FIRST, self.assertReaches), (PRIVATE, self.assertCannotReach),
                               (SECOND, self.assertReaches)):
            self.zone["www.example.com"] = [address]
            box.addresses("www.example.com")
            check(box, self.server(address, port=80))

    def test_a_denied_name(self):
        box = self.agent("connect allow tcp *:80", "connect deny tcp other.test:*")
        self.assertEqual(box.addresses("other.test"), [])
        self.assertCannotReach(box, self.server(SECOND, port=80))
        self.assertReaches(box, self.server(FIRST, port=80))

    def test_udp_by_name(self):
        server = self.server(FIRST, UDP, 99)
        box = self.agent("connect allow udp *.example.com:99")
        early = socket_in(box, kind=UDP)
        self.assertFails(errno.EACCES, early.sendto, b"question", (FIRST, 99))
        self.assertEqual(box.addresses("www.example.com"), [FIRST])
        early.sendto(b"question", (FIRST, 99))
        server.sendto(b"answer", server.recvfrom(99)[1])
        self.assertEqual(early.recv(99), b"answer")

    def test_peers_by_name(self):
        server = serve(self.agent("accept allow tcp other.test:8080"), (HERE, 8080))
        refused, welcome = self.client((HERE, 8080), FIRST), self.client((HERE, 8080), SECOND)
        self.assertEqual(server.accept()[1], welcome.getsockname())
        self.assertFails(errno.ECONNRESET, refused.recv, 1)

    def test_a_child_resolves_only_what_its_parent_may(self):
        self.web_server(FIRST, 80)
        other = self.web_server(SECOND, 80)
        box = self.agent("connect allow tcp *.example.com:80", "path allow read,exec /usr",
                         "path allow read $_NETWORK_READ_FILES", "childbox netclient")
        self.assertEqual(box.spawn("/usr/bin/curl", "-s", "http://www.example.com/a"), (0, "/a"))
        self.assertEqual(box.spawn("/usr/bin/curl", "-s", "http://other.test/a"), (6, ""))
        self.assertEqual((other, self.asked), ([], {"www.example.com"}))

    def test_a_child_reaches_no_private_address_that_its_parents_domain_leaves_out(self):
        paths = self.web_server(PRIVATE, 80)
        for hosts, outcome in (("*.example.com", (7, "")), ("private.example.com", (0, "/a"))):
            box = self.agent(f"connect allow tcp {hosts}:80", "path allow read,exec /usr",
                             "path allow read $_NETWORK_READ_FILES", "childbox netclient")
            self.assertEqual(box.spawn("/usr/bin/curl", "-s", "http://private.example.com/a"),
                             outcome)
        self.assertEqual(paths, ["/a"])

    @needs_ipv6
    def test_ipv6(self):
        server, box = self.server(FIRST6, port=80), self.agent("connect allow tcp *.example.com:80")
        self.assertCannotReach(box, server)
        self.assertEqual(box.addresses("six.example.com"), [FIRST6])
        self.assertReaches(box, server)


class InDocker(IslandTest):
    zone = ZONE

    def command(self, *words):
        return self.on_island(str(TOOLS / "hostile-host"), "no-namespaces",
                              *BoxTest.command(self, *words))

    test_an_exact_name = Names.test_an_exact_name_gives_its_addresses_on_its_port
    test_a_domain = Names.test_a_domain_gives_what_its_own_look_ups_return
    test_no_other_name = Names.test_no_other_name_reaches_the_name_server


class Clients(IslandTest):
    zone = ZONE

    def test_curl_and_wget_find_the_certificates(self):
        paths = self.web_server(FIRST, 443, self.certify("www.example.com"))
        self.assertEqual(self.output("curl", "-sS", "https://www.example.com/one"), "/one")
        self.output("curl", "-sS", "-o", "saved", "https://www.example.com/two")
        self.output("wget", "-q", "https://www.example.com/three")
        self.assertEqual((content("saved"), content("three")), ("/two", "/three"))
        self.assertEqual((paths, sorted(os.listdir())),
                         (["/one", "/two", "/three"], ["saved", "three"]))
        self.zone["impostor.test"] = [FIRST]
        self.assertEqual(self.mapbox("curl", "-s", "https://impostor.test/")[0], 60)

    def test_curl_and_wget_reach_only_their_host_and_port(self):
        self.web_server(FIRST, 80)
        others = [self.web_server(FIRST, 81), self.web_server(SECOND, 80)]
        start = "http://www.example.com/to/"
        for client, failures in ((["curl", "-sL"], (7, 7, 6)),
                                 (["wget", "-qt1", "-O-"], (4, 4, 4))):
            self.assertEqual(self.output(*client, f"{start}www.example.com/end"), "/end")
            for place, failure in zip(("www.example.com:81", SECOND, "other.test"), failures):
                self.assertEqual(self.mapbox(*client, f"{start}{place}/end")[:2], (failure, ""))
        self.assertEqual((others, self.asked), ([[], []], {"www.example.com"}))

"""Unix sockets with names, and the descriptors that pass over them."""

import array
import errno
import os
import socket
import stat

from support.case import NOT_MADE, make
from support.network import HERE, NetworkTest, dial, serve, socket_in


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

"""What every program gets: its variables, its identity, the system's files and its calls."""

import errno
import os
import platform
import pwd
import resource

from support import host
from support.case import NOT_MADE, REFUSED, SYSTEM_PROGRAMS, BoxTest, content, make, mode_of
from support.process import parse_status

SYS_IO_URING_SETUP, SYS_CLONE3, SYS_OPENAT2 = 425, 435, 437
SYS_MSGCTL = {"x86_64": 71, "aarch64": 187}


class Variables(BoxTest):
    def variables(self, *choice: str) -> dict[str, str]:
        return dict(pair.split("=", 1) for pair in self.output(*choice, "env", "-0").split("\0")
                    if pair)

    def test_only_the_harmless_ones_pass(self):
        kept = {"TERM": "vt100", "TZ": "UTC", "LANG": "C.UTF-8", "LC_ALL": "C", "LC_TIME": "C"}
        self.env |= kept | {"TOKEN": "secret", "SSH_AUTH_SOCK": "/none", "LD_BIND_NOW": "1"}
        self.assertEqual(self.variables("-t", "filter()"),
                         kept | {"PATH": self.env["PATH"], "HOME": "/tmp", "TMPDIR": "/tmp"})

    def test_putenv(self):
        self.env |= {"PASSED": "a b\nc", "REPLACED": "old", "TOKEN": "secret"}
        seen = self.variables(*self.box("putenv SET=x=y", "putenv PASSED", "putenv UNSET",
                                        "putenv REPLACED=first", "putenv REPLACED=second",
                                        "putenv PATH=/usr/bin", "putenv EMPTY="))
        wanted = {"SET": "x=y", "PASSED": "a b\nc", "REPLACED": "second", "PATH": "/usr/bin",
                  "EMPTY": "", "UNSET": None, "TOKEN": None}
        self.assertEqual({name: seen.get(name) for name in wanted}, wanted)

    def test_home_is_the_homedir(self):
        make("app/")
        self.assertEqual(self.variables("-t", "maintainer(app)")["HOME"], str(self.work / "app"))

    def test_an_empty_homedir_is_scratch(self):
        box = self.agent_with(["-t", "maintainer()"])
        box.write(box.getenv("HOME") + "/state", "text")
        self.assertAbsent(box, self.home)
        self.assertEndsQuietly(box)

    def test_the_caller_needs_no_variables(self):
        self.assertEqual(self.output("-t", "filter()", "/usr/bin/cat", text="hi", env={}), "hi")

    def test_the_callers_umask_or_the_boxes(self):
        self.agent("path allow write first", umask=0o027).write("first", "")
        box = self.agent("path allow write second dir", "umask 077", umask=0)
        box.write("second", "")
        self.assertEqual(box.umask(0o002), 0o077)
        box.mkdir("dir")
        self.assertEqual([mode_of(name) for name in ("first", "second", "dir")],
                         [0o640, 0o600, 0o775])


class Identity(BoxTest):
    def test_the_user_is_the_callers(self):
        make("own")
        box = self.agent("path allow read own")
        self.assertEqual((box.getresuid(), box.getresgid()), (os.getresuid(), os.getresgid()))
        self.assertEqual(box.stat("own")[4:6], (os.getuid(), os.getgid()))

    def test_accounts_are_root_and_the_user(self):
        box = self.agent(SYSTEM_PROGRAMS)
        for path, own in (("/etc/passwd", os.getuid()), ("/etc/group", os.getgid())):
            numbers = [int(line.split(":")[2]) for line in box.read(path).splitlines()]
            self.assertEqual(numbers, sorted({0, own}))
            self.assertEqual(box.size(path), len(box.read(path)))
            self.assertFails(REFUSED, box.descriptor, path, os.O_WRONLY)
        self.assertEqual(box.spawn("/usr/bin/id", "-un"), (0, pwd.getpwuid(os.getuid())[0] + "\n"))
        self.assertAbsent(box, "/etc/shadow")

    def test_no_privileges_and_no_core_dumps(self):
        box = self.agent()
        status = parse_status(box.read("/proc/self/status"))
        for name in ("CapInh", "CapPrm", "CapEff", "CapAmb"):
            self.assertEqual(int(status[name], 16), 0, name)
        self.assertEqual((status["NoNewPrivs"], status["Seccomp"]), ("1", "2"))
        self.assertEqual(box.do("import resource as r; result = r.getrlimit(r.RLIMIT_CORE)"),
                         (0, 0))
        self.assertFails(errno.EPERM, box.setuid, os.getuid() + 1)
        self.assertFails(errno.EPERM, box.setregid, -1, os.getgid() + 1)
        box.setresuid(-1, os.getuid(), -1)

    def test_the_limit_on_open_files_is_the_callers(self):
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        self.assertEqual(self.shell("ulimit -Sn 200; boxed -t 'filter()' sh -c 'ulimit -Sn; "
                                    "ulimit -Hn'"), f"200\n{hard}\n")


class System(BoxTest):
    def test_system_software_is_read_only(self):
        box = self.agent()
        self.assertEqual(box.read("/usr/include/stdio.h"), content("/usr/include/stdio.h"))
        self.assertFails(REFUSED, box.descriptor, "/usr/include/stdio.h", os.O_WRONLY)

    def test_the_current_directory_grants_nothing(self):
        make("data")
        box = self.agent()
        self.assertEqual(box.getcwd(), str(self.work))
        self.assertAbsent(box, "data")
        self.assertEqual(box.names("."), [])
        self.assertFails(NOT_MADE, box.write, "new", "")

    def test_plain_devices(self):
        box = self.agent()
        box.write("/dev/null", "text")
        self.assertEqual(box.read("/dev/null"), "")
        self.assertFails(errno.ENOSPC, box.write, "/dev/full", "text")
        for name in ("zero", "random", "urandom"):
            self.assertEqual(box.do(f"result = len(open('/dev/{name}', 'rb', 0).read(8))"), 8)
        self.assertFails(errno.ENOENT, box.stat, "/dev/kmsg")

    def test_its_own_processes_and_no_others(self):
        outsider = self.launch(["cat"])
        box = self.agent(SYSTEM_PROGRAMS)
        child = box.posix_spawn("/usr/bin/sleep", ["sleep", "100"], {})
        self.assertEqual(box.readlink("/proc/self"), str(box.getpid()))
        self.assertEqual(box.readlink("/proc/self/exe"), os.path.realpath("/usr/bin/python3"))
        self.assertEqual(parse_status(box.read(f"/proc/{child}/status"))["PPid"], str(box.getpid()))
        self.assertAbsent(box, f"/proc/{outsider.pid}/cmdline")
        listed = set(box.listdir("/proc"))
        self.assertLessEqual({str(child), str(box.getpid())}, listed)
        self.assertNotIn(str(outsider.pid), listed)

    def test_it_can_name_its_threads(self):
        box = self.agent()
        box.write(f"/proc/self/task/{box.getpid()}/comm", "worker")
        self.assertEqual(box.read("/proc/thread-self/comm"), "worker\n")

    def test_its_other_entries_are_read_only_where_opens_for_writing_stop(self):
        # A single-file output makes them stop in the view too.
        boxes = [self.agent("path allow write new")]
        if not host.view_expected():
            boxes.append(self.agent())
        for box in boxes:
            box.write(f"/proc/self/task/{box.getpid()}/comm", "worker")
            box.descriptor("/proc/self/oom_score_adj", os.O_RDONLY)
            self.assertFails(REFUSED, box.descriptor, "/proc/self/oom_score_adj", os.O_WRONLY)

    def test_socket_pairs_carry_data_and_descriptors(self):
        self.assertEqual(self.agent().do("""
            import socket
            result = []
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM, socket.SOCK_SEQPACKET):
                left, right = socket.socketpair(socket.AF_UNIX, kind)
                socket.send_fds(left, [b"hi"], [0])
                data, fds, _, _ = socket.recv_fds(right, 9, 1)
                result.append((data, len(fds)))
        """), [(b"hi", 1)] * 3)

    def test_calls_that_no_filter_can_judge_do_not_exist(self):
        box = self.agent()
        for number in (SYS_IO_URING_SETUP, SYS_CLONE3, SYS_OPENAT2, SYS_MSGCTL[platform.machine()]):
            self.assertFails(errno.ENOSYS, box.syscall, number, -1, 0, 0, 0)

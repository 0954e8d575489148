"""What a program inherits as open descriptors, and what their names give it."""

import errno
import os
import re
import subprocess

from support import host
from support.case import REFUSED, BoxTest, content, make, mode_of, python


class Descriptors(BoxTest):
    def test_no_way_of_opening_empties_a_file_that_may_only_be_read(self):
        make("ro/file", "rw/file")
        ways = [os.O_TRUNC | mode | create for mode in range(4) for create in (0, os.O_CREAT)]
        with open("ro/file") as held:
            name = f"/dev/fd/{held.fileno()}"
            box = self.agent(f"path allow read ro {name}", "path allow read,write rw",
                             pass_fds=[held.fileno()])
        for path in (name, "ro/file"):
            self.assertFails(REFUSED, box.truncate, path, 0)
            for flags in ways:
                self.assertFails(REFUSED, box.open, path, flags)
        self.assertEqual(content("ro/file"), "ro/file")
        for flags in ways:
            make("rw/file")
            box.open("rw/file", flags)
            self.assertEqual(content("rw/file"), "")

    def test_an_open_with_no_free_descriptor_has_no_effect(self):
        program = python("""
import errno, os, resource
def attempt(path, flags, mode=0o644):
    try:
        os.close(os.open(path, flags, mode))
        return "opened"
    except OSError as error:
        return errno.errorcode[error.errno]
resource.setrlimit(resource.RLIMIT_NOFILE, (16, 16))
for number in range(3, 16):
    os.dup2(0, number)
print(attempt("rw/kept", os.O_WRONLY | os.O_TRUNC), attempt("rw/kept", os.O_RDONLY | os.O_TRUNC),
      attempt("rw/new", os.O_WRONLY | os.O_CREAT), attempt("rw/new", os.O_CREAT, 0o4755),
      attempt("rw/fifo", os.O_RDONLY))
os.close(7)
print(attempt("rw/emptied", os.O_WRONLY | os.O_TRUNC), attempt("rw/made", os.O_WRONLY | os.O_CREAT))
""")
        make("rw/kept", "rw/emptied")
        os.mkfifo("rw/fifo")
        self.assertEqual(self.output(*self.box("path allow read,write rw"), *program).split(),
                         ["EMFILE"] * 5 + ["opened"] * 2)
        self.assertEqual(sorted(os.listdir("rw")), ["emptied", "fifo", "kept", "made"])
        self.assertEqual((content("rw/kept"), content("rw/emptied")), ("rw/kept", ""))

    def test_a_search_for_open_descriptors_finds_only_the_programs_own(self):
        program = python("""
            import ctypes
            AT_EMPTY_PATH = 0x1000
            libc, buffer = ctypes.CDLL(None), ctypes.create_string_buffer(512)
            for look in (lambda fd: libc.fstat(fd, buffer),
                         lambda fd: libc.fstatat(fd, b"", buffer, AT_EMPTY_PATH),
                         lambda fd: libc.statx(fd, b"", AT_EMPTY_PATH, 0, buffer)):
                print([fd for fd in range(1100) if look(fd) == 0])
        """)
        box = self.box("path allow read,write .", "connect allow tcp 127.0.0.1:9")
        self.assertEqual(self.output(*box, *program), "[0, 1, 2]\n" * 3)

    def test_process_substitution(self):
        self.assertEqual(self.shell("boxed cat <(echo hi) <(echo there)"), "hi\nthere\n")

    def test_process_substitution_for_output(self):
        make("in", text="hi\n")
        self.assertEqual(self.shell("boxed cp in >(cat); wait $!"), "hi\n")

    def test_only_named_descriptors_stay_open(self):
        make("named", "other")
        named, other = (self.enterContext(open(name)).fileno() for name in ("named", "other"))
        box = self.agent_with(["-t", "reader(%l)"], f"/dev/fd/{named}", pass_fds=(named, other))
        self.assertEqual(box.pread(named, 99, 0), b"named")
        self.assertEqual(box.read(f"/dev/fd/{named}"), "named")
        self.assertFails(errno.EBADF, box.fstat, other)
        self.assertFails(errno.ENOENT, box.read, f"/dev/fd/{other}")

    def test_no_other_descriptor_is_open(self):
        for maptype in ("filter()", "transformer(,out)"):
            box = self.agent_with(["-t", maptype])
            # The listing itself is 3.
            listed = sorted(map(int, box.names("/proc/self/fd")))
            self.assertEqual(listed[:4], [0, 1, 2, 3])
            # The view shows the monitor's channel. A filter has one only under an old Landlock.
            has_channel = maptype != "filter()" or host.landlock_abi() < host.ABI_SCOPES
            self.assertLessEqual(len(listed[4:]), host.view_expected() and has_channel)
            for channel in listed[4:]:
                for call in ("dup", "get_inheritable", "get_blocking", "close"):
                    with self.subTest(call):
                        self.assertFails(errno.EBADF, getattr(box, call), channel)

    def test_descriptors_are_given_lowest_first_with_their_flags(self):
        make("data")
        box = self.agent("path allow read,write data")
        self.assertEqual([box.descriptor("data", os.O_RDONLY) for _ in range(3)], [3, 4, 5])
        box.close(4)
        self.assertEqual(box.descriptor("data", os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK), 4)
        self.assertFalse(box.get_inheritable(4))
        self.assertFalse(box.get_blocking(4))
        self.assertTrue(box.get_blocking(3))
        box.do("os.write(4, b'+')")
        self.assertEqual(content("data"), "data+")

    def test_a_program_may_close_everything(self):
        make("data")
        box = self.agent("path allow read,write data new")
        box.closerange(3, 1 << 20)
        box.do("""
            for fd in range(3, 1100):
                try:
                    os.close(fd)
                except OSError:
                    pass
        """)
        self.assertEqual(box.read("data"), "data")
        box.write("new", "text")
        self.assertEqual(content("new"), "text")

    def test_a_full_table_gives_emfile(self):
        make("data")
        box = self.agent("path allow read data")
        box.do("import resource; resource.setrlimit(resource.RLIMIT_NOFILE, (4, 4))")
        self.assertEqual(box.descriptor("data", os.O_RDONLY), 3)
        self.assertFails(errno.EMFILE, box.read, "data")
        box.close(3)
        self.assertEqual(box.read("data"), "data")

    def test_standard_input_gains_no_right_by_its_name(self):
        make("data")
        report = self.output("-t", "filter()", *python("""
            import os
            print(open("/dev/stdin").read())
            for attempt in (lambda: open("/dev/stdin", "w"), lambda: open("/dev/fd/0", "a"),
                            lambda: os.truncate("/proc/self/fd/0", 0), lambda: os.fchmod(0, 0)):
                try:
                    attempt()
                except OSError as error:
                    print(error.errno)
        """), stdin=self.enterContext(open("data"))).split()
        self.assertEqual((report[0], len(report)), ("data", 5))
        self.assertLessEqual(set(map(int, report[1:])), set(REFUSED))
        self.assertEqual((content("data"), mode_of("data")), ("data", 0o644))

    def test_standard_output_can_be_reopened_only_for_writing(self):
        make("log", text="earlier\n")
        status, _, errors = self.mapbox(
            "-t", "filter()", "sh", "-c", "echo later >>/dev/stdout; read -r line </dev/stdout",
            stdout=self.enterContext(open("log", "a")))
        self.assertEqual(content("log"), "earlier\nlater\n")
        self.assertNotEqual(status, 0)
        self.assertIn("Permission denied", errors)

    def test_a_directory_as_standard_input_leads_nowhere(self):
        make("dir/inside", "granted")
        directory = os.open("dir", os.O_RDONLY)
        self.addCleanup(os.close, directory)
        script = 'chdir STDIN or die; print open(F, $_) ? <F> : $! + 0, " " for @ARGV'
        self.assertEqual(self.output(*self.box("path allow read granted"), "perl", "-e", script,
                                     "inside", "../granted", stdin=directory),
                         f"{errno.ENOENT} granted ")

    def test_closed_standard_descriptors(self):
        make("in", text="text\n")
        self.assertEqual(self.shell("boxed cat in <&- 2>&-; boxed cp in out <&- >&- 2>&-"),
                         "text\n")
        self.assertEqual(content("out"), "text\n")

    def test_an_output_that_is_reopened_to_update_can_be_written_but_not_read(self):
        make("log", text="earlier\n")
        with open("log", "a") as log:
            box = self.agent("path allow read,write single", stderr=log)
        self.assertFails(errno.EACCES, box.descriptor, "/dev/stderr", os.O_RDWR)
        number = box.descriptor("/dev/stderr", os.O_RDWR | os.O_APPEND)
        flags = re.search(r"flags:\s*(\d+)", box.read(f"/proc/self/fdinfo/{number}"))
        self.assertEqual(int(flags[1], 8) & os.O_ACCMODE, os.O_WRONLY)

    def test_a_pipe_that_came_for_reading_cannot_be_written(self):
        box = self.agent(stdin=subprocess.PIPE)
        box.close(box.descriptor("/dev/stdin", os.O_RDONLY))
        for flags in (os.O_WRONLY, os.O_RDWR):
            self.assertFails(errno.EACCES, box.descriptor, "/dev/stdin", flags)

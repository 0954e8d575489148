"""A signal interrupts a confined program's calls exactly when it would unconfined."""

import errno
import textwrap

from support.case import SYSTEM_PROGRAMS, BoxTest, make, python

# The C library is called directly, because Python hides EINTR. `disturb` forks a child that signals
# its parent whenever that sleeps, and then lets the parent's call end.
PROLOGUE = """
    import ctypes, os, select, signal, socket, struct, time
    libc = ctypes.CDLL(None, use_errno=True)
    SIZE = 1_000_000
    data = bytes(range(250)) * (SIZE // 250)

    def result(value):
        return value if value >= 0 else -ctypes.get_errno()

    def await_sleep(process):
        for _ in range(20000):
            if open(f"/proc/{process}/stat").read().rpartition(") ")[2][0] == "S":
                return
            time.sleep(0.001)

    def disturb(number, release=lambda: None, times=3):
        if child := os.fork():
            return child
        for _ in range(times):
            time.sleep(0.005)
            await_sleep(os.getppid())
            os.kill(os.getppid(), number)
        release()
        os._exit(0)

    def drain(fd):
        print("intact", os.fdopen(fd, "rb").read(SIZE) == data, flush=True)

    def report(child, value):
        os.waitpid(child, 0)
        print(value, flush=True)

    def vector(*buffers):
        return b"".join(struct.pack("PN", ctypes.addressof(b), len(b)) for b in buffers)
"""


class Interruptions(BoxTest):
    def assertAsUnconfined(self, source, expected, *rules):
        argv = python(textwrap.dedent(PROLOGUE) + textwrap.dedent(source))
        self.assertEqual(self.launch(argv).finish(), (0, expected, ""))
        box = self.box("path allow read,write .", SYSTEM_PROGRAMS, *rules)
        self.assertEqual(self.output(*box, *argv), expected)

    def test_an_ignored_signal_cuts_no_write_short(self):
        self.assertAsUnconfined("""
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            for number in signal.SIGCHLD, signal.SIGWINCH, signal.SIGUSR1:
                source, sink = os.pipe()
                report(disturb(number, lambda: drain(source)), libc.write(sink, data, SIZE))
            parts = [(ctypes.c_char * n).from_buffer_copy(data) for n in (250, SIZE - 500, 250)]
            report(disturb(signal.SIGCHLD, lambda: drain(source)),
                   libc.writev(sink, vector(*parts), 3))
            near, far = socket.socketpair()
            report(disturb(signal.SIGCHLD, lambda: drain(far.fileno())),
                   libc.send(near.fileno(), data, SIZE, 0))
            report(disturb(signal.SIGCHLD, lambda: drain(far.fileno())), near.sendmsg(parts))
        """, "intact True\n1000000\n" * 6)

    def test_an_ignored_signal_cuts_no_sendfile_short(self):
        self.assertAsUnconfined("""
            with open("data", "wb") as file:
                file.write(data)
            near, far = socket.socketpair()
            for offset in 0, None:
                report(disturb(signal.SIGCHLD, lambda: drain(far.fileno())),
                       os.sendfile(near.fileno(), os.open("data", os.O_RDONLY), offset, 2 * SIZE))
        """, "intact True\n1000000\n" * 2)

    def test_a_write_whose_reader_leaves_ends_short_when_sigpipe_is_ignored(self):
        self.assertAsUnconfined("""
            source, sink = os.pipe()
            if os.fork() == 0:
                os._exit(len(os.read(source, 1)))
            os.close(source)
            print(0 < libc.write(sink, data, SIZE) < SIZE, result(libc.write(sink, data, 1)))
        """, f"True {-errno.EPIPE}\n")

    def test_a_transfer_times_out_in_a_stream_of_ignored_signals(self):
        self.assertAsUnconfined("""
            near, far = socket.socketpair()
            for option in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:
                near.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", 0, 100_000))
            far.send(b"ab")
            child = disturb(signal.SIGWINCH, times=5000)
            print(near.recv(4, socket.MSG_WAITALL),
                  0 < libc.send(near.fileno(), data, SIZE, 0) < SIZE)
            source, sink = os.pipe()
            os.write(sink, b"x")
            print(result(libc.splice(near.fileno(), None, sink, None, 1, 0)),
                  result(libc.splice(source, None, near.fileno(), None, 1, 0)),
                  os.waitpid(child, os.WNOHANG))
            os.kill(child, signal.SIGKILL)
        """, f"b'ab' True\n{-errno.EAGAIN} {-errno.EAGAIN} (0, 0)\n")

    def test_sigcont_disturbs_no_thread_of_a_running_process(self):
        self.assertAsUnconfined("""
            import threading
            near, far = socket.socketpair()
            source, sink = os.pipe()
            poller = select.epoll()
            poller.register(near, select.EPOLLIN)
            child = disturb(signal.SIGCONT, lambda: (far.send(b"x"), drain(source)), times=10)
            ready, buffer = [], ctypes.create_string_buffer(16)
            thread = threading.Thread(target=lambda: ready.append(
                result(libc.epoll_wait(poller.fileno(), buffer, 1, 60000))))
            thread.start()
            report(child, libc.write(sink, data, SIZE))
            thread.join()
            print(ready)
        """, "intact True\n1000000\n[1]\n")

    def test_a_handled_signal_cuts_a_write_short(self):
        self.assertAsUnconfined("""
            signal.signal(signal.SIGWINCH, lambda *_: None)
            source, sink = os.pipe()
            report(disturb(signal.SIGWINCH, times=20), 0 < libc.write(sink, data, SIZE) < SIZE)
        """, "True\n")

    def test_an_ignored_signal_cuts_no_receive_short(self):
        self.assertAsUnconfined("""
            near, far = socket.socketpair()
            far.send(b"ab")
            report(disturb(signal.SIGCHLD, lambda: far.send(b"cd")),
                   near.recv(4, socket.MSG_WAITALL))
            far.send(b"ab")
            report(disturb(signal.SIGCHLD, lambda: far.send(b"cd")),
                   near.recvmsg(4, 0, socket.MSG_WAITALL)[0])
        """, "b'abcd'\n" * 2)

    def test_an_ignored_signal_ends_no_wait(self):
        self.assertAsUnconfined("""
            near, far = socket.socketpair()
            buffer = ctypes.create_string_buffer(128)
            poller = select.epoll()
            poller.register(near, select.EPOLLIN)
            report(disturb(signal.SIGWINCH, lambda: far.send(b"x")),
                   result(libc.epoll_wait(poller.fileno(), buffer, 1, 60000)))
            near.recv(1)
            near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 60, 0))
            report(disturb(signal.SIGWINCH, lambda: far.send(b"x")),
                   result(libc.recv(near.fileno(), buffer, 1, 0)))
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            wanted = struct.pack("Q120x", 1 << signal.SIGUSR1 - 1)
            report(disturb(signal.SIGWINCH, lambda: os.kill(os.getppid(), signal.SIGUSR1)),
                   result(libc.sigtimedwait(wanted, None, struct.pack("ll", 60, 0))))
        """, "1\n1\n10\n")

    def test_a_time_out_passes_in_a_stream_of_ignored_signals(self):
        self.assertAsUnconfined("""
            poller = select.epoll()
            child = disturb(signal.SIGWINCH, times=5000)
            start = time.monotonic()
            buffer = ctypes.create_string_buffer(16)
            ready = result(libc.epoll_wait(poller.fileno(), buffer, 1, 100))
            print(ready, time.monotonic() - start >= 0.1, os.waitpid(child, os.WNOHANG))
            os.kill(child, signal.SIGKILL)
        """, "0 True (0, 0)\n")

    def test_a_trapped_wait_times_out_in_a_stream_of_ignored_signals(self):
        self.assertAsUnconfined("""
            semaphores = libc.semget(0, 1, 0o600)
            child = disturb(signal.SIGWINCH, times=2000)
            print(result(libc.semtimedop(semaphores, struct.pack("Hhh", 0, -1, 0), 1,
                                         struct.pack("ll", 0, 100_000_000))),
                  os.waitpid(child, os.WNOHANG))
            os.kill(child, signal.SIGKILL)
            libc.semctl(semaphores, 0, 0)
        """, f"{-errno.EAGAIN} (0, 0)\n", "feature allow ipc")

    def test_a_later_ignored_signal_does_not_start_a_time_out_again(self):
        """Each time-out is made endless during the wait, so one that starts again never passes."""
        self.assertAsUnconfined("""
            import mmap
            near, far = socket.socketpair()
            limit = mmap.mmap(-1, 16)
            def set_limit(seconds, fraction):
                limit[:] = struct.pack("ll", seconds, fraction * 1000)
                near.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO,
                                struct.pack("ll", seconds, fraction))
            def prolong():
                await_sleep(os.getppid())
                set_limit(10**6, 0)
                os.kill(os.getppid(), signal.SIGWINCH)
            buffer = ctypes.create_string_buffer(128)
            shared = (ctypes.c_char * 16).from_buffer(limit)
            for wait in (lambda: libc.recv(near.fileno(), buffer, 1, 0),
                         lambda: libc.sigtimedwait(buffer, None, shared)):
                set_limit(0, 300_000)
                start = time.monotonic()
                child = disturb(signal.SIGWINCH, prolong, times=1)
                report(child, (result(wait()), time.monotonic() - start >= 0.29))
        """, f"({-errno.EAGAIN}, True)\n" * 2)

    def test_a_handled_signal_ends_a_wait_and_a_blocked_open(self):
        self.assertAsUnconfined("""
            signal.signal(signal.SIGUSR1, lambda *_: None)
            poller = select.epoll()
            child = disturb(signal.SIGUSR1, times=5000)
            print(result(libc.epoll_wait(poller.fileno(), ctypes.create_string_buffer(16), 1, -1)))
            os.mkfifo("fifo")
            print(result(libc.open(b"fifo", os.O_WRONLY)))
            os.kill(child, signal.SIGKILL)
            os.unlink("fifo")
        """, f"{-errno.EINTR}\n" * 2)

    def test_a_blocked_call_is_restarted_with_its_own_first_argument(self):
        # A second thread is made to hand over its socket, so more than one call is injected.
        self.assertAsUnconfined("""
            import threading
            signal.signal(signal.SIGUSR1, lambda *_: None)
            signal.siginterrupt(signal.SIGUSR1, False)
            near, far = socket.socketpair()
            near.setblocking(False)
            for _ in range(SIZE):
                if libc.write(near.fileno(), data, 4096) < 0:
                    break
            near.setblocking(True)
            piece = ctypes.create_string_buffer(5)
            pieces = ctypes.create_string_buffer(vector(piece))
            message = struct.pack("PIPNPNi0P", 0, 0, ctypes.addressof(pieces), 1, 0, 0, 0)
            def send():
                print(result(libc.sendmsg(near.fileno(), message, 0)))
                near.close()
            thread = threading.Thread(target=send)
            thread.start()
            for _ in range(3):
                time.sleep(0.05)
                await_sleep(f"self/task/{thread.native_id}")
                signal.pthread_kill(thread.ident, signal.SIGUSR1)
            while far.recv(SIZE):
                pass
        """, "5\n")

    def test_no_signal_fails_or_repeats_a_call_that_does_not_block(self):
        make("file")
        self.assertAsUnconfined("""
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
            results = set()
            for _ in range(500):
                results |= {result(libc.access(b"file", os.R_OK)), result(libc.mkdir(b"d", 0o700)),
                            result(libc.chmod(b"d", 0o755)), result(libc.chdir(b".")),
                            result(libc.close(libc.open(b"file", os.O_RDONLY))),
                            result(libc.rmdir(b"d"))}
            signal.setitimer(signal.ITIMER_REAL, 0)
            print(results)
        """, "{0}\n")

    def test_no_signal_fails_a_send_that_cannot_block(self):
        """A box that allows datagrams traps every sendmsg."""
        self.assertAsUnconfined("""
            near, far = socket.socketpair()
            near.setblocking(False)
            byte = ctypes.create_string_buffer(1)
            parts = ctypes.create_string_buffer(vector(byte))
            message = struct.pack("PIPNPNi4x", 0, 0, ctypes.addressof(parts), 1, 0, 0, 0)
            signal.signal(signal.SIGALRM, lambda *_: None)
            signal.setitimer(signal.ITIMER_REAL, 0.0002, 0.0002)
            results = {(result(libc.sendmsg(near.fileno(), message, 0)),
                        libc.recv(far.fileno(), byte, 1, socket.MSG_DONTWAIT))
                       for _ in range(2000)}
            signal.setitimer(signal.ITIMER_REAL, 0)
            print(results)
        """, "{(1, 1)}\n", "connect allow udp 127.0.0.1:9")

    def test_being_stopped_and_continued_fails_or_repeats_no_call(self):
        make("file")
        self.assertAsUnconfined("""
            done, finish = os.pipe()
            if (child := os.fork()) == 0:
                results = set()
                for _ in range(300):
                    results |= {result(libc.mkdir(b"d", 0o700)), result(libc.chdir(b"d")),
                                result(libc.close(libc.open(b"../file", os.O_RDONLY))),
                                result(libc.close(libc.open(b"..", os.O_PATH))),
                                result(libc.chdir(b"..")), result(libc.rmdir(b"d"))}
                print(results, flush=True)
                os._exit(0)
            os.close(finish)
            for _ in range(3000):
                os.kill(child, signal.SIGSTOP)
                time.sleep(0.0001)
                os.kill(child, signal.SIGCONT)
                if select.select([done], [], [], 0.0002)[0]:
                    break
            print(os.waitpid(child, 0)[1])
        """, "{0}\n0\n")

    def test_a_thread_execs_while_others_are_in_trapped_calls(self):
        make("file")
        self.assertAsUnconfined("""
            import threading
            def work():
                for _ in range(20000):
                    libc.chmod(b"file", 0o600), libc.chdir(b".")
                    libc.close(libc.open(b"file", os.O_PATH))
            statuses = set()
            for _ in range(10):
                if (child := os.fork()) == 0:
                    threading.Thread(target=work).start()
                    threading.Timer(0.002, libc.execl, (b"/bin/true", b"true", None)).start()
                    work()
                    time.sleep(60)
                    os._exit(1)
                statuses.add(os.waitpid(child, 0)[1])
            print(statuses)
        """, "{0}\n")

    def test_a_shell_finds_a_file_while_its_jobs_end(self):
        make("file")
        script = """i=0; while [ $((i += 1)) -le 100 ]; do
            : & for j in 1 2 3 4 5 6 7 8; do [ -e file ] || echo missed; done; done; wait"""
        box = self.box("path allow read,write .", SYSTEM_PROGRAMS)
        self.assertEqual(self.output(*box, "sh", "-c", script), "")

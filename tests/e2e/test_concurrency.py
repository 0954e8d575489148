"""Threads and processes work side by side, and one that waits holds up no other."""

import errno
import os
import signal

from support.case import SYSTEM_PROGRAMS, BoxTest, make, python, tree


class Concurrency(BoxTest):
    def test_each_thread_gets_its_own_file(self):
        make(*(f"dir/{number}" for number in range(16)))
        box = self.agent("path allow read dir")
        seen = box.do("""
            import threading
            result = {}
            def work(name):
                result[name] = {read(name) for _ in range(50)}
            threads = [threading.Thread(target=work, args=(f"dir/{n}",)) for n in range(16)]
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
        """)
        self.assertEqual(seen, {f"dir/{number}": {f"dir/{number}"} for number in range(16)})

    def test_each_process_gets_its_own_file_and_directory(self):
        box = self.agent(SYSTEM_PROGRAMS, "path allow read,write .")
        script = "for n in $(seq 20); do (mkdir $n; cd $n; echo $n >f; cat f f >g) & done; wait"
        self.assertEqual(box.spawn("/bin/sh", "-c", script), (0, ""))
        for number in range(1, 21):
            self.assertEqual((self.work / f"{number}/g").read_text(), f"{number}\n" * 2)

    def test_readers_get_exact_answers_beside_changes_forks_and_signals(self):
        for number in range(6):
            make(f"dir/{number}", text="x" * number)
            os.symlink(str(number), f"dir/link{number}")
        make("dir/secret", "hidden", "out/")
        os.mkfifo("dir/fifo")
        script = python("""
            import os, signal, threading
            def read(name, flags=0):
                fd = os.open(name, os.O_RDONLY | flags)
                try:
                    return os.read(fd, 99)
                finally:
                    os.close(fd)
            def refused(name):
                try:
                    read(name)
                except (FileNotFoundError, PermissionError):
                    return True
            def look(n, right):
                for _ in range(150):
                    right.append((os.stat(f"dir/link{n}").st_size, os.readlink(f"dir/link{n}"),
                                  read(f"dir/{n}"), os.access(f"dir/{n}", os.R_OK),
                                  refused("dir/secret"), refused("hidden"))
                                 == (n, str(n), b"x" * n, True, True, True))
                right.append(read("dir/fifo", os.O_NONBLOCK) + read("/dev/null") == b"")
            signal.signal(signal.SIGUSR1, lambda *_: None)
            children = []
            for n in (0, 2, 4):
                children.append(os.fork())
                if children[-1] == 0:
                    right = []
                    thread = threading.Thread(target=look, args=(n + 1, right))
                    thread.start()
                    look(n, right)
                    thread.join()
                    os._exit(right != [True] * 302)
            os.umask(0o027)
            modes = set()
            for n in range(30):
                os.kill(children[n % 3], signal.SIGUSR1)
                if (child := os.fork()) == 0:
                    os.mkdir(f"out/{n}")
                    os._exit(0)
                os.waitpid(child, 0)
                modes.add(oct(os.stat(f"out/{n}").st_mode & 0o777))
            print([os.waitpid(child, 0)[1] for child in children], modes)
        """)
        box = self.box("path allow read dir", "path deny read **/secret",
                       "path allow read,write out")
        self.assertEqual(self.output(*box, *script), "[0, 0, 0] {'0o750'}\n")

    def test_exactly_one_exclusive_creation_wins(self):
        box = self.agent(SYSTEM_PROGRAMS, "path allow read,write lock")
        script = "set -C; for n in $(seq 20); do (: >lock && echo won) 2>/dev/null & done; wait"
        self.assertEqual(box.spawn("/bin/sh", "-c", script), (0, "won\n"))
        self.assertEndsQuietly(box)
        self.assertEqual(tree(), ["lock"])

    def test_waiting_on_fifos_holds_up_nobody(self):
        make("data")
        fifos = [f"fifo{number}" for number in range(20)]
        for name in fifos:
            os.mkfifo(name)
        box = self.agent("path allow read,write .")
        box.do(f"""
            import threading
            heard = {{}}
            threads = [threading.Thread(target=lambda name=name: heard.update({{name: read(name)}}))
                       for name in {fifos}]
            [thread.start() for thread in threads]
        """)
        for name in reversed(fifos):
            self.assertEqual(box.read("data"), "data")
            box.write(name, name)
        self.assertEqual(box.do("[thread.join() for thread in threads]; result = heard"),
                         {name: name for name in fifos})

    def test_a_signal_interrupts_the_wait_for_a_fifo(self):
        os.mkfifo("fifo")
        box = self.agent("path allow read,write fifo")
        self.assertFails(errno.ETIME, box.do, f"""
            import signal
            def ring(*_):
                raise OSError({errno.ETIME}, "the alarm rang")
            signal.signal(signal.SIGALRM, ring)
            signal.setitimer(signal.ITIMER_REAL, 0.1)
            read("fifo")
        """)
        self.assertFails(errno.ENXIO, box.descriptor, "fifo", os.O_WRONLY | os.O_NONBLOCK)

    def test_a_program_that_waits_for_a_fifo_can_be_ended(self):
        os.mkfifo("fifo")
        process = self.start("-t", "reader(fifo)", *python("print('ready'); open('fifo')"))
        self.assertEqual(process.line(), "ready")
        process.terminate()
        self.assertEqual(process.finish(), (-signal.SIGTERM, "", ""))

    def test_a_fifo_fed_from_outside(self):
        os.mkfifo("fifo")
        self.assertEqual(self.shell("timeout 30 sh -c 'echo hi >fifo' & boxed cat fifo"), "hi\n")

    def test_a_stopped_child_stays_stopped_until_it_is_continued(self):
        box = self.agent(SYSTEM_PROGRAMS)
        child = box.posix_spawn("/usr/bin/sleep", ["sleep", "100"], {})
        box.kill(child, int(signal.SIGSTOP))
        self.assertTrue(os.WIFSTOPPED(box.waitpid(child, os.WUNTRACED)[1]))
        self.assertEqual(box.waitpid(child, os.WNOHANG | os.WCONTINUED), (0, 0))
        box.kill(child, int(signal.SIGCONT))
        self.assertTrue(os.WIFCONTINUED(box.waitpid(child, os.WCONTINUED)[1]))

    def test_the_child_of_a_parent_that_is_killed_in_fork_goes_on(self):
        # A child that stayed stopped would hold the pipe open for ever.
        self.assertEqual(self.output("-t", "filter()", *python("""
            import os, time
            for round in range(60):
                source, sink = os.pipe()
                parent = os.fork()
                if parent == 0:
                    for _ in range(50):
                        if os.fork() == 0:
                            break
                    os._exit(0)
                os.close(sink)
                time.sleep(round / 20000)
                os.kill(parent, 9)
                os.waitpid(parent, 0)
                assert os.read(source, 1) == b""
                os.close(source)
            print("all ended")
        """)), "all ended\n")

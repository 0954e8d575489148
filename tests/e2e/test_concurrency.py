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

"""Limits, --report and --user. Every hog here is bounded, and ends by itself if it is let be."""

import errno
import json
import os
import pwd
import shutil
import signal
import time
import unittest

from support.case import OWN_ERROR, REFUSED, SYSTEM_PROGRAMS, BoxTest, content, make, python
from support.host import BINARY, ENGINE
from support.process import PATIENCE, family, readable, wait_until

LIMIT = 124
MIB = 1 << 20


def in_children(count: int, work: str) -> str:
    """Python in which each of several processes does `work` at once."""
    return (f"import os, time\nfor _ in range({count}):\n    if os.fork() == 0:\n"
            f"        {work}; os._exit(0)\nfor _ in range({count}): os.wait()")


def spin(seconds: float) -> str:
    return f"any(time.process_time() > {seconds} for _ in range(10 ** 9))"


def hold(mebibytes: int) -> str:
    return f"data = b'x' * {mebibytes * MIB}; time.sleep(0.5)"


class Limited(BoxTest):
    def run_with(self, limit: str, source: str, *rules: str) -> tuple[int, str, str]:
        return self.mapbox("--limit", limit, *self.box(*rules), *python(source))

    def assertEnded(self, limit: str, source: str, *rules: str) -> str:
        status, output, errors = self.run_with(limit, source, *rules)
        self.assertEqual(status, LIMIT, errors)
        self.assertRegex(errors, rf"(?m)^mapbox: .* its {limit.split('=')[0]} limit of \S+\n\Z")
        self.assertEqual(errors.count("mapbox:"), 1)
        return output

    def assertFits(self, limit: str, source: str, *rules: str) -> None:
        self.assertEqual(self.run_with(limit, source, *rules)[::2], (0, ""))


class Peaks(Limited):
    SOURCE = """
        #include <fcntl.h>
        #include <stdlib.h>
        #include <sys/mman.h>
        int main(int count, char **words) {
            size_t size = (size_t)atoi(words[1]) << 20;
            int file = count > 2 ? open(words[2], O_RDONLY) : -1;
            volatile char *pages = mmap(0, size, PROT_READ | (file < 0 ? PROT_WRITE : 0),
                                        MAP_PRIVATE | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
            for (size_t i = 0; i < size; i += 4096)
                if (file < 0) pages[i] = 1; else (void)pages[i];
            return munmap((void *)pages, size);
        }"""

    def touch(self, *words: str) -> tuple[int, int]:
        status, _, _ = self.mapbox("--limit", "memory=4M", "--report", "report",
                                   *self.box("path allow read,exec ."), "./touch", *words)
        return status, json.loads(content("report"))["peak_memory_bytes"]

    def test_a_brief_spike_counts_and_a_mapped_file_does_not(self):
        make("touch.c", text=self.SOURCE)
        make("big", text="x" * 16 * MIB)
        self.assertEqual(self.launch(["gcc", "-o", "touch", "touch.c"]).finish()[0], 0)
        for words, wanted in ((["6"], LIMIT), (["2"], 0), (["16", "big"], 0)):
            status, peak = self.touch(*words)
            self.assertEqual((status, peak > 4 * MIB), (wanted, wanted == LIMIT), (words, peak))

    def test_the_stack(self):
        source = "import resource; print(*resource.getrlimit(resource.RLIMIT_STACK))"
        for size in (2 * MIB, 64 * MIB):
            self.assertEqual(self.run_with(f"stack={size}", source), (0, f"{size} {size}\n", ""))


class Time(Limited):
    def test_wall_time(self):
        self.assertEnded("time=200ms", "import time; time.sleep(30)")
        self.assertFits("time=30s", "import time; time.sleep(0.2)")

    def test_a_program_that_stops_its_children_and_ignores_signals(self):
        self.assertEnded("time=300ms", "import signal\nsignal.pthread_sigmask(0, range(1, 32))\n" +
                         in_children(2, "os.setsid(); os.kill(os.getpid(), 19)"))

    def test_cpu_adds_up_over_the_tree_and_sleep_is_free(self):
        self.assertEnded("cpu=400ms", in_children(4, spin(0.2)))
        self.assertFits("cpu=400ms", in_children(1, spin(0.1)) + "\ntime.sleep(0.5)")

    def test_cpu_of_children_that_nobody_waits_for(self):
        self.assertEnded("cpu=300ms", f"""
            import os, signal, time
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)
            for _ in range(400):
                if os.fork() == 0:
                    {spin(0.003)}; os._exit(0)
                time.sleep(0.004)
        """)


class Memory(Limited):
    def test_it_adds_up_over_the_tree(self):
        self.assertEnded("memory=64M", in_children(4, hold(24)))
        self.assertFits("memory=64M", in_children(1, hold(24)))

    def test_shared_pages_count_once_and_unused_ones_not_at_all(self):
        self.assertFits("memory=64M", "import mmap\nspace = mmap.mmap(-1, 1 << 32, 2)\n"
                        f"data = b'x' * {32 * MIB}\n" + in_children(4, "time.sleep(0.3)"))

    def test_files_in_memory(self):
        for opening in ("os.memfd_create('m')", "os.open('/dev/shm/m', os.O_CREAT | os.O_RDWR)"):
            source = (f"import os, time\nfd = {opening}\n"
                      f"for _ in range(%d): os.write(fd, b'x' * {MIB})\ntime.sleep(0.5)")
            self.assertEnded("memory=48M", source % 64)
            self.assertFits("memory=48M", source % 8)

    def test_a_memory_file_that_only_one_thread_holds(self):
        self.assertEnded("memory=48M", f"""
            import ctypes, os, threading, time
            def hoard():
                ctypes.CDLL(None).unshare(0x400)
                fd = os.memfd_create("m")
                for _ in range(64):
                    os.write(fd, b"x" * {MIB})
                time.sleep(0.5)
            threading.Thread(target=hoard).start()
        """)

    def test_runtimes_that_reserve_much(self):
        make("Hi.java", text="class Hi { public static void main(String[] a) { } }")
        self.shell("javac Hi.java")
        for program in (["java", "-cp", ".", "Hi"], ["node", "-e", "1"]):
            self.output("--limit", "memory=128M", "-t", "reader(%c)", *program)


class Processes(Limited):
    def test_forks(self):
        source = "print('start')\n" + in_children(8, "time.sleep(0.3)")
        self.assertEnded("processes=8", source)
        self.assertFits("processes=9", source)

    def test_threads(self):
        source = """
            import threading, time
            for _ in range(8):
                threading.Thread(target=time.sleep, args=(0.3,)).start()
        """
        self.assertEnded("processes=8", source)
        self.assertFits("processes=9", source)

    def test_the_ended_count_until_they_are_waited_for(self):
        source = """
            import os
            for _ in range(30):
                os.waitid(os.P_PID, os.fork() or os._exit(0), %s)
        """
        self.assertEnded("processes=4", source % "os.WEXITED | os.WNOWAIT")
        self.assertFits("processes=4", source % "os.WEXITED")

    def test_a_bomb_leaves_nothing(self):
        process = self.start("--limit", "processes=40", *self.box(), *python("""
            import os, time
            print(flush=True), input()
            for _ in range(7):
                os.fork()
            time.sleep(20)
        """))
        process.line()
        census = self.census(process)
        self.assertEqual(process.finish("\n")[0], LIMIT)
        self.assertEqual(census.survivors(), [])


class Files(Limited):
    def test_open_files(self):
        box = self.agent_with(["--limit", "files=20", *self.box()])
        self.assertEqual(box.dup2(0, 19), 19)
        self.assertFails(errno.EBADF, box.dup2, 0, 20)
        self.assertEqual(box.do("import resource as r; result = r.getrlimit(r.RLIMIT_NOFILE)"),
                         (20, 20))

    def test_the_size_of_a_file(self):
        for act in ("open('out', 'wb', 0).writelines([b'x'] * %d)",
                    "open('out', 'wb'); import os; os.truncate('out', %d)"):
            self.assertEnded("filesize=1K", act % 1025, "path allow read,write out")
            self.assertLessEqual(os.path.getsize("out"), 1024)
            self.assertFits("filesize=1K", act % 1024, "path allow read,write out")

    def test_space_that_adds_nothing_to_a_files_size(self):
        allocate = [*self.box("path allow read,write out"), "fallocate", "-n", "-l", "1M", "out"]
        make("out")
        self.assertIn("support", self.mapbox("--limit", "filesize=1K", *allocate)[2])
        self.output(*allocate)
        self.assertGreaterEqual(os.stat("out").st_blocks * 512, MIB)

    def test_a_reader_that_stalls(self):
        process = self.start("--limit", "output=1G", "--limit", "time=100ms", "yes")
        self.assertEqual(process.wait(PATIENCE), LIMIT)

    def test_an_ignored_signal_does_not_end_the_wait_for_a_reader(self):
        command = self.command("--limit", "output=1M", "head", "-c", "100000", "/dev/zero")
        process = self.launch(["sh", "-c", 'trap "" HUP; exec "$@"', "sh", *command])
        readable(process.stdout.fileno())
        wait_until(lambda: len(family(process.pid)) == 1, "the program has ended")
        process.send_signal(signal.SIGHUP)
        time.sleep(0.2)
        self.assertEqual(process.finish(), (0, "\0" * 100_000, ""))

    def test_scratch_space(self):
        source = f"""
            import os, time
            os.mkdir("/tmp/d")
            for name in ("/tmp/d/a", "/dev/shm/b", "/tmp/c"):
                fd = os.open(name, os.O_CREAT | os.O_RDWR)
                os.write(fd, b"x" * {MIB})
            os.unlink("/tmp/c"), os.chmod("/tmp/d", 0), time.sleep(0.5)
        """
        self.assertEnded("disk=2500K", source)
        self.assertFits("disk=4M", source)
        self.assertEqual(os.listdir(self.root / "tmp"), [])

    def test_output_is_cut_at_the_limit(self):
        flood = "import os\nfor _ in range(%d): os.write(1, b'x' * 100)"
        self.assertEqual(self.assertEnded("output=1050", flood % 100_000), "x" * 1050)
        self.assertEqual(self.run_with("output=1000", flood % 10), (0, "x" * 1000, ""))

    def test_both_streams_count_and_keep_their_order(self):
        lines = "for i in 1 2 3; do echo out$i; echo err$i >&2; done"
        run = f"boxed -t 'filter()' --limit output=%d sh -c '{lines}' 2>&1"
        self.assertEqual(self.shell(run % 30).split(), "out1 err1 out2 err2 out3 err3".split())
        self.assertEqual(self.mapbox("-t", "filter()", "--limit=output=29", "sh", "-c", lines)[0],
                         LIMIT)

    def test_a_reader_that_leaves(self):
        self.assertEqual(self.shell("boxed --limit output=1G yes | head -1 || echo $?"), "y\n141\n")


class Choosing(Limited):
    def test_the_lowest_holds(self):
        self.assertEnded("time=20s", "import time; time.sleep(10)", "limit time 100ms")
        self.assertEnded("time=100ms", "import time; time.sleep(10)", "limit time 20s")

    def test_mistakes(self):
        for option, cause in (("time", "NAME=VALUE"), ("tiem=1s", "time"), ("time=1G", "1G"),
                              ("memory=-1", "-1"), ("instructions=5", "native")):
            self.assertIn(cause, self.assertNotStarted(OWN_ERROR, "--limit", option, "cat"))

    def test_cgi_has_defaults_that_a_line_replaces(self):
        make("site/a.py", mode=0o755, text="#!/usr/bin/python3\n# MAP-Type: filter()\n" +
             in_children(130, "time.sleep(1)") + "\nprint('Status: 200')")
        cgi = [BINARY, "cgi", "--engine", ENGINE]
        status, output, errors = self.launch([*cgi, "site/a.py"]).finish()
        self.assertEqual((status, output[:11]), (LIMIT, "Status: 500"))
        self.assertIn("processes limit of 128", errors)
        self.assertEqual(self.launch([*cgi, "--limit", "processes=200", "site/a.py"]).finish(),
                         (0, "Status: 200\n", ""))


class Report(BoxTest):
    def report(self, *words: str) -> dict:
        self.mapbox("--report", "report", *words)
        return json.loads(content("report"))

    def test_each_ending(self):
        # The field is older than the words view and notify, and keeps its two values.
        engine = "trace" if ENGINE == "trace" else "auto"
        for words, wanted in (
                (["sh", "-c", "exit 3"], (3, None, None)),
                (["sh", "-c", "kill $$"], (None, signal.SIGTERM, None)),
                (["--limit", "time=50ms", "sleep", "20"], (LIMIT, None, "time"))):
            report = self.report("-t", "filter()", *words)
            self.assertEqual([report[key] for key in ("exit_status", "signal", "limit", "type",
                                                      "engine")], [*wanted, "filter()", engine])
        self.assertEqual(self.report("./absent")["exit_status"], 127)

    def test_what_the_tree_used(self):
        report = self.report(*self.box(), *python(in_children(2, f"{spin(0.1)}; {hold(30)}")))
        self.assertTrue(0.2 <= report["cpu_seconds"] <= 2 * report["wall_seconds"], report)
        self.assertGreaterEqual(report["wall_seconds"], 0.6)
        self.assertTrue(60 * MIB <= report["peak_memory_bytes"] <= 100 * MIB, report)
        self.assertGreater(self.report("true")["peak_memory_bytes"], 0)

    def test_the_program_cannot_forge_it(self):
        box = self.agent_with(["--report", "report", *self.box("path allow read,write .")])
        box.write("other", "text")
        for call, *args in ((box.write, "report", "{}"), (box.unlink, "report"),
                            (box.rename, "other", "report")):
            self.assertFails((*REFUSED, errno.EBUSY), call, *args)
        self.assertEndsQuietly(box)
        self.assertEqual(json.loads(content("report"))["exit_status"], 0)

    def test_a_place_that_cannot_be_written(self):
        self.assertIn("no/report", self.assertNotStarted(OWN_ERROR, "--report", "no/report", "cat"))


class User(BoxTest):
    @unittest.skipIf(os.geteuid() == 0, "root may use --user")
    def test_only_root_may(self):
        self.assertIn("only root", self.assertNotStarted(OWN_ERROR, "--user", "nobody", "cat"))

    @unittest.skipUnless(os.geteuid() == 0, "only root may use --user")
    def test_the_program_and_the_monitor_are_that_user(self):
        nobody = pwd.getpwnam("nobody")
        self.root.chmod(0o755)
        make("open/", "private", mode=0o600)
        shutil.chown("open", "nobody")
        choice = self.box("path allow read,write open", "path allow read private", SYSTEM_PROGRAMS)
        os.chmod(choice[1], 0o600)
        box = self.agent_with(["--user", "nobody", "--report", "report", *choice])
        self.assertEqual((box.getresuid(), box.getgid()), ((nobody.pw_uid,) * 3, nobody.pw_gid))
        self.assertEqual({os.stat(f"/proc/{pid}").st_uid for pid in box.process.named("mapbox")},
                         {nobody.pw_uid})
        box.write("open/new", "text")
        self.assertFails(errno.EACCES, box.read, "private")
        self.assertEndsQuietly(box)
        self.assertEqual((os.stat("open/new").st_uid, os.stat("report").st_uid), (nobody.pw_uid, 0))
        self.assertIn("no user", self.assertNotStarted(OWN_ERROR, "--user", "no-such-one", "cat"))

"""Debuggers in a box: what they can do, and what a debugged process still cannot."""

import ctypes
import errno
import json
import os
import shutil
import socket
import subprocess
import textwrap
import unittest

from support.case import BoxTest, content, make
from support.host import ABI_REFER, BINARY, ENGINE, PYTHON, landlock_abi, view_expected

DEBUG = "feature allow debug"
TOOLS = ("path allow read,write,exec .", "path allow read,exec /usr")
LIMIT = 124
PR_SET_NO_NEW_PRIVS, SYS_PIDFD_GETFD = 38, 438
SYS_SECCOMP = 317 if os.uname().machine == "x86_64" else 277


def fails_with(wanted: int, *words: int) -> bool:
    libc = ctypes.CDLL(None, use_errno=True)
    return libc.syscall(*map(ctypes.c_long, words)) < 0 and ctypes.get_errno() == wanted


def can_listen() -> bool:
    """Can a process install a filter with NEW_LISTENER and WAIT_KILLABLE_RECV?"""
    child = os.fork()
    if child == 0:
        ctypes.CDLL(None).prctl(*map(ctypes.c_long, (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)))
        allow = ctypes.c_uint64(0x7fff0000 << 32 | 6)
        program = (ctypes.c_long * 2)(1, ctypes.addressof(allow))
        words = map(ctypes.c_long, (SYS_SECCOMP, 1, 8 | 32, ctypes.addressof(program)))
        os._exit(ctypes.CDLL(None).syscall(*words) < 0)
    return os.waitpid(child, 0)[1] == 0


can_debug = unittest.skipUnless(
    ENGINE != "trace" and landlock_abi() >= ABI_REFER and can_listen(),
    "debugging needs notifications, which the trace engine lacks, and Landlock")
needs_view = unittest.skipUnless(view_expected(), "there is no view")

# `debugged(f)` runs f in a child that its parent traces, with PTRACE_O_TRACESECCOMP and stops at
# every call. At each stop, `rewrite` may change the child's memory.
PRELUDE = """
import ctypes, errno, os, signal, socket, struct, sys, threading, time
libc = ctypes.CDLL(None, use_errno=True)
TRACEME, POKE, ATTACH, DETACH, SYSCALL, SETOPTIONS, SEIZE = 0, 5, 16, 17, 24, 0x4200, 0x4206
def call(name, *words):
    result = getattr(libc, name)(*(ctypes.c_long(word) for word in words))
    return ctypes.get_errno() if result < 0 else 0
def ptrace(request, pid=0, address=0, data=0):
    return call("ptrace", request, pid, address, data)
def error(action, *words):
    try:
        action(*words)
    except OSError as failure:
        return failure.errno
    return 0
cell = ctypes.create_string_buffer(8)
def copy(name, pid):
    vector = (ctypes.c_long * 2)(ctypes.addressof(cell), 8)
    return call(name, pid, ctypes.addressof(vector), 1, ctypes.addressof(vector), 1, 0)
def reach(pid):
    return [copy("process_vm_readv", pid), copy("process_vm_writev", pid),
            error(os.open, f"/proc/{pid}/mem", os.O_RDONLY),
            error(os.open, f"/proc/{pid}/task/{pid}/mem", os.O_RDWR), ptrace(SEIZE, pid)]
def debugged(action, rewrite=None):
    child = os.fork()
    if child == 0:
        assert ptrace(TRACEME) == 0
        os.kill(os.getpid(), signal.SIGSTOP)
        action()
        os._exit(0)
    os.waitpid(child, 0)
    assert ptrace(SETOPTIONS, child, 0, 0x81) == 0
    passed = 0
    for _ in range(1000000):
        ptrace(SYSCALL, child, 0, passed)
        status = os.waitpid(child, 0)[1]
        if not os.WIFSTOPPED(status):
            return status
        passed = os.WSTOPSIG(status) if os.WSTOPSIG(status) & 0x7f != signal.SIGTRAP else 0
        if rewrite:
            rewrite(child)
"""


def script(source: str) -> list[str]:
    return [*PYTHON, "-c", PRELUDE + textwrap.dedent(source)]


def needs(*programs: str):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {programs}")


class DebugTest(BoxTest):
    def printed(self, source: str, *rules: str) -> str:
        return self.output(*self.box(DEBUG, *rules), *script(source)).strip()

    def assertRefused(self, choice: list[str], cause: str) -> None:
        status, output, errors = self.mapbox(*choice, *script("""
            if os.fork() == 0:
                print(ptrace(TRACEME), ptrace(SEIZE, os.getppid()),
                      copy("process_vm_readv", os.getppid()))
            else:
                os.wait()
            """))
        self.assertEqual((status, output), (0, "1 1 1\n"), errors)
        self.assertRegex(errors, rf"\Amapbox: \S+ may not use ptrace: .*{cause}.*\n\Z")

    def build(self, source: str, *flags: str) -> None:
        headers = ("pthread", "stdio", "stdlib", "unistd")
        make("a.c", text="".join(f"#include <{name}.h>\n" for name in headers) + source)
        subprocess.run(["cc", "-g", "-pthread", *flags, "a.c", "-o", "a"], check=True)


@can_debug
class Guards(DebugTest):
    def test_only_the_boxs_own_processes_are_in_reach(self):
        outsider = self.launch(["cat"])
        lines = self.printed(f"""
            def targets():
                for pid in (monitor, {outsider.pid}):
                    print(all(reach(pid)), ptrace(ATTACH, pid) != 0)
            monitor = os.getppid()
            targets()
            debugged(targets)
            child = os.fork()
            if child == 0:
                os._exit(time.sleep(100) or 0)
            print(reach(child))
            """).splitlines()
        self.assertEqual(lines, ["True True"] * 4 + ["[0, 0, 0, 0, 0]"])

    def test_the_monitor_cannot_be_asked_to_trace(self):
        self.assertEqual(self.printed("print(ptrace(TRACEME))"), str(errno.EPERM))

    def test_rules_hold_when_the_tracer_rewrites_a_call(self):
        make("open", "secret", text="text")
        for name, wanted in (("open", 0), ("secret", errno.ENOENT)):
            word = int.from_bytes(name.encode(), "little")
            self.assertEqual(self.printed(f"""
                cell.value = b"neither"
                def action():
                    address = ctypes.addressof(cell)
                    print(call("open", address, os.O_RDONLY), call("chmod", address, 0o600))
                debugged(action, lambda child: ptrace(POKE, child, ctypes.addressof(cell), {word}))
                """, "path allow read,write open"), f"{wanted} {wanted}")
        self.assertEqual(os.stat("secret").st_mode & 0o777, 0o644)

    def test_file_exec_and_network_rules_hold(self):
        make("kept", text="text")
        with socket.create_server(("127.0.0.1", 0)) as allowed, \
                socket.create_server(("127.0.0.1", 0)) as other:
            ports = [server.getsockname()[1] for server in (allowed, other)]
            rules = ["path allow read kept", "path allow read,exec /usr/bin/echo",
                     f"connect allow tcp 127.0.0.1:{ports[0]}"]
            lines = self.printed(f"""
                def action():
                    print([socket.socket().connect_ex(("127.0.0.1", port)) != 0
                           for port in {ports}],
                          error(open, "kept"), error(open, "kept", "w") != 0,
                          error(os.execv, "/usr/bin/true", ["true"]) != 0)
                    os.execv("/usr/bin/echo", ["echo", "ran"])
                debugged(action)
                """, *rules).splitlines()
        # The monitor connects on a copy of the socket, which only pidfd_getfd(2) can give it here.
        no_copy = not fails_with(errno.EBADF, SYS_PIDFD_GETFD, -1, 0, 0)
        self.assertEqual(lines, [f"[{no_copy}, True] 0 True True", "ran"])
        self.assertEqual(content("kept"), "text")

    def test_a_debugged_process_cannot_signal_an_outsider(self):
        outsider = self.launch(["cat"])
        self.assertEqual(self.printed(f"""
            debugged(lambda: print(error(os.kill, {outsider.pid}, 0) != 0,
                                   error(os.kill, os.getpid(), 0)))
            """), "True 0")

    def assertLimit(self, limit: str, action: str, passes: bool) -> None:
        source = "def action():\n" + textwrap.indent(textwrap.dedent(action), "    ")
        status, _, errors = self.mapbox(*self.box(DEBUG, f"limit {limit}"),
                                        *script(source + "\nsys.exit(debugged(action) != 0)"))
        self.assertEqual(status, LIMIT if passes else 0, errors)
        self.assertEqual(f"its {limit.split()[0]} limit" in errors, passes, errors)

    def test_the_memory_limit_holds(self):
        self.assertLimit("memory 100M", "kept = b'x' * (10 << 20); time.sleep(0.1)", False)
        self.assertLimit("memory 100M", "kept = b'x' * (200 << 20); time.sleep(100)", True)

    @needs("cc")
    def test_racing_an_exec_loads_no_unreadable_program(self):
        self.build("int main(void) { return 42; }")
        shutil.copy("a", "b")
        shutil.copy("/usr/bin/true", "c")
        race = """
            import mmap
            shared = mmap.mmap(-1, 8)
            address = ctypes.addressof(ctypes.c_char.from_buffer(shared))
            words = (ctypes.c_long * 2)(address, 0)
            def action():
                shared[:3] = b"./c"
                if (flipper := os.fork()) == 0:
                    for _ in range(100000000):
                        shared[2] = ord("c")
                        shared[2] = ord("OTHER")
                    os._exit(0)
                ran = False
                for _ in range(200):
                    if (child := os.fork()) == 0:
                        os._exit(call("execve", address, ctypes.addressof(words), 0))
                    ran = ran or os.waitpid(child, 0)[1] == 42 << 8
                os.kill(flipper, signal.SIGKILL)
                print(ran)
            debugged(action)
            """
        rule = "path allow read,exec a c"
        self.assertEqual(self.printed(race.replace("OTHER", "b"), rule), "False")
        self.assertEqual(self.printed("print(debugged(lambda: os.execv('a', ['a'])) >> 8)", rule),
                         "42")

    @needs_view
    def test_the_process_limit_holds(self):
        forks = """
            for _ in range({}):
                if os.fork() == 0:
                    os._exit(time.sleep(100) or 0)
            time.sleep({})
            """
        if os.getuid() == 0:
            self.assertRefused(self.box(DEBUG, "limit processes 8"), "as root")
            return
        self.assertLimit("processes 8", forks.format(6, 0.1), False)
        self.assertLimit("processes 8", forks.format(7, 100), True)

    @needs_view
    def test_the_cpu_limit_counts_children_that_have_ended(self):
        for handler in ("SIG_DFL", "SIG_IGN"):
            self.assertLimit("cpu 1s", """
                signal.signal(signal.SIGCHLD, signal.HANDLER)
                for _ in range(100):
                    if os.fork() == 0:
                        while time.process_time() < 0.2:
                            pass
                        os._exit(0)
                    error(os.wait)
                """.replace("HANDLER", handler), True)

    @needs_view
    @needs("cc")
    def test_the_cpu_limit_counts_brief_children_that_nobody_waits_for(self):
        # In C, because Python's own cost of forking would reach the limit.
        self.build("""#include <signal.h>
                      #include <sys/wait.h>
                      int main(int count, char **words) {
                          signal(SIGCHLD, SIG_IGN);
                          for (int i = atoi(words[1]); i > 0; i--, wait(0))
                              if (fork() == 0) { while (clock() < 1000) {} _exit(0); } }""")
        for limit, children, wanted in (("10s", 10, 0), ("1s", 1200, LIMIT)):
            status, _, errors = self.mapbox(
                *self.box(DEBUG, *TOOLS, f"limit cpu {limit}"),
                *script(f"debugged(lambda: os.spawnl(os.P_WAIT, 'a', 'a', '{children}'))"))
            self.assertEqual((status, "its cpu limit" in errors), (wanted, wanted != 0), errors)

    @needs_view
    def test_an_idle_debugged_process_is_not_charged(self):
        self.assertLimit("cpu 1s", "time.sleep(1.2)", False)

    def test_nothing_survives_the_run(self):
        # The output ends only when the last process that holds it has gone.
        self.assertEqual(self.printed("""
            def action():
                for _ in range(3):
                    if os.fork() == 0:
                        os.setsid()
                        os.fork()
                        time.sleep(20)
                        os._exit(print("survived") or 0)
            print(debugged(action))
            """), "0")

    def test_no_context_after_debugging(self):
        self.assertEqual(self.printed("""
            debugged(lambda: None)
            print(call("prctl", 0x4d415058, 1, 0, 0, 0))
            """, "path allow read,write ."), str(errno.EBUSY))


@can_debug
class Calls(DebugTest):
    def test_calls_that_the_monitor_would_inject(self):
        make("sub/file", text="text")
        self.assertEqual(self.printed("""
            def action():
                os.chdir("sub")
                print(os.fstat(os.open("file", os.O_PATH)).st_size, os.listdir())
                near, far = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
                near.send(b"sent")
                print(far.recv(9), len(os.sched_getaffinity(os.getpid())) > 0)
                os.closerange(3, 5000)
                print(error(os.fstat, near.detach()) == errno.EBADF, open("file").read())
            debugged(action)
            """, "path allow read ."), "4 ['file']\nb'sent' True\nTrue text")

    @needs("strace")
    def test_attaching_to_threads_that_wait(self):
        os.mkfifo("fifo")
        self.assertEqual(self.printed("""
            import subprocess
            reader = threading.Thread(target=lambda: print(open("fifo").read()))
            reader.start()
            call("prctl", 0x59616d61, -1)
            tracer = subprocess.Popen(["strace", "-f", "-o", "log", "-p", str(os.getpid())],
                                      stderr=subprocess.PIPE)
            print(b"attached" in tracer.stderr.readline())
            with open("fifo", "w") as writer:
                writer.write("passed")
            reader.join()
            """, *TOOLS), "True\npassed")

    def test_a_signal_interrupts_a_blocking_call(self):
        os.mkfifo("fifo")
        self.assertEqual(self.printed("""
            def action():
                signal.signal(signal.SIGALRM, lambda *_: None)
                signal.setitimer(signal.ITIMER_REAL, 0.2, 0.2)
                cell.value = b"fifo"
                print(call("open", ctypes.addressof(cell), os.O_WRONLY), end="")
                signal.setitimer(signal.ITIMER_REAL, 0)
            debugged(action)
            """, "path allow read,write fifo"), str(errno.EINTR))


@can_debug
class Tools(DebugTest):
    @needs("cc", "gdb")
    def test_gdb(self):
        self.build("""void *work(void *unused) { return unused; }
                      int main(void) { pthread_t t; pthread_create(&t, 0, work, 0);
                                       pthread_join(t, 0); return 7; }""")
        orders = [f"-ex={order}"
                  for order in ("break work", "run", "bt", "info threads", "continue")]
        status, output, errors = self.mapbox(*self.box(DEBUG, *TOOLS), "gdb", "-nx", "-batch",
                                             *orders, "./a")
        self.assertEqual(status, 0, errors)
        self.assertRegex(output, r"(?s)#0 +work .*\* 2 +Thread.*exited with code 07")

    @needs("strace")
    def test_strace_follows_children(self):
        self.assertEqual(self.output(*self.box(DEBUG, *TOOLS), "strace", "-f", "-o", "log", "sh",
                                     "-c", "/usr/bin/echo one; /usr/bin/echo two"), "one\ntwo\n")
        self.assertEqual(content("log").count('execve("/usr/bin/echo"'), 2)

    @needs("cc")
    def test_leak_sanitizer(self):
        self.build("""void *lose(void *unused) { return malloc(77) ? unused : 0; }
                      void *idle(void *unused) { sleep(100); return unused; }
                      int main(int count, char **words) {
                          pthread_t t; pthread_create(&t, 0, idle, 0);
                          for (int i = 0; count > 1 && i < 9; i++) lose(0);
                          puts("ok"); }""", "-fsanitize=address")
        self.assertEqual(self.output(*self.box(DEBUG), "./a"), "ok\n")
        status, _, errors = self.mapbox(*self.box(DEBUG), "./a", "leak")
        self.assertEqual(status, 1)
        self.assertIn("detected memory leaks", errors)

    @needs("cc", "valgrind")
    def test_valgrind(self):
        self.build("int main(void) { char *p = malloc(1); return p[1] == 99; }")
        status, _, errors = self.mapbox(*self.box(DEBUG, *TOOLS), "valgrind",
                                        "--error-exitcode=9", "./a")
        self.assertEqual(status, 9, errors)
        self.assertIn("Invalid read of size 1", errors)


class Refusals(DebugTest):
    def test_a_deny_wins(self):
        self.assertRefused(self.box("feature deny debug", DEBUG), r"\.box:1 denies")

    def test_child_boxes(self):
        self.assertRefused(self.box(DEBUG, "childbox filter"), "boxes of their own")

    def test_the_trace_engine(self):
        self.assertRefused([*self.box(DEBUG), "--engine", "trace"],
                           "trace engine.*leave out --engine trace")

    def explained(self, *choice: str) -> str:
        status, output, errors = self.launch([BINARY, "explain", *choice, "true"]).finish()
        self.assertEqual(status, 0, errors)
        return output

    def test_explain_says_that_a_granted_feature_is_off(self):
        self.assertIn("The debug feature is off: the trace engine",
                      self.explained("--engine", "trace", *self.box(DEBUG)))
        self.assertNotIn("debug feature", self.explained("--engine", "trace", *self.box()))

    @can_debug
    def test_explain_gives_the_cure(self):
        compiler = ["--engine", "notify", "-t", "compiler(%c)"]
        self.assertRegex(self.explained(*compiler), f"feature is off: .*--rule '{DEBUG}'")
        self.assertNotIn("feature is off", self.explained(*compiler, "-r", DEBUG))

    def test_the_audit_names_the_feature(self):
        self.mapbox("--audit=log", *self.box(),
                    *script('ptrace(TRACEME); call("chroot", ctypes.addressof(cell))'))
        reasons = {denial["target"]: denial["reason"]
                   for denial in map(json.loads, content("log").splitlines())}
        self.assertIn("the debug feature", reasons["ptrace"])
        self.assertEqual(reasons["chroot"], "no box allows this system call")

    @can_debug
    def test_the_feature_is_needed(self):
        self.assertRefused(self.box(), f"--rule '{DEBUG}'")

    @can_debug
    def test_a_deny_that_only_the_monitor_enforces(self):
        rules = ("path allow read,exec .", "tolerate metadata")
        self.assertRefused(self.box(DEBUG, *rules, "path deny read,exec **/secret"), "denied")
        self.assertEqual(self.printed("print(debugged(int))", *rules, "path deny write **/secret"),
                         "0")

    @can_debug
    def test_without_the_view(self):
        compiler = ["--engine", "notify", "-t", "compiler(%c)"]
        self.assertRefused(compiler, "outlive")
        self.assertRefused([*compiler, "-r", DEBUG, "-r", "limit cpu 100s"], "limit on")
        self.assertEqual(self.output(*compiler, "-r", DEBUG, *script("print(debugged(int))")),
                         "0\n")

    @needs("cc")
    def test_a_sanitized_program_keeps_its_status(self):
        self.build('int main(void) { puts("ok"); return 3; }', "-fsanitize=address")
        status, output, errors = self.mapbox("-t", "filter", "./a")
        self.assertEqual((status, output), (3, "ok\n"), errors)
        self.assertRegex(errors, r"\Amapbox: ./a runs without leak checking.*\n\Z")
        compiler = ["--engine", "trace", "-t", "compiler(%c)"]
        status, output, errors = self.mapbox(*compiler, "sh", "-c", "./a; ./a")
        self.assertEqual((status, output), (3, "ok\nok\n"), errors)
        self.assertRegex(errors, r"\Amapbox: a program that sh starts runs without leak .*\n\Z")
        shutil.copy("/usr/bin/true", "plain")
        self.assertEqual(self.mapbox(*compiler, "sh", "-c", "./plain"), (0, "", ""))

    @needs("cc")
    def test_a_sanitized_child_keeps_its_status_in_a_box_that_never_asked(self):
        self.build('''int main(void) {
                          printf("%s %s\\n", getenv("LSAN_OPTIONS"), getenv("A") ?: "-");
                          return 3; }''', "-fsanitize=address")
        box = ["-t", "filter", "-r", f"path allow read,exec {self.work} /usr/bin"]
        script = """A=1 ./a; echo $?; env -i ./a; echo $?; LSAN_OPTIONS=verbosity=0 ./a; echo $?
                    printenv LSAN_OPTIONS || echo unset"""
        status, output, errors = self.mapbox(*box, "sh", "-c", script)
        self.assertEqual((status, output.splitlines()),
                         (0, ["detect_leaks=0 1", "3", "detect_leaks=0 -", "3",
                              "verbosity=0:detect_leaks=0 -", "3", "unset"]), errors)
        self.assertRegex(errors, r"\Amapbox: a program that sh starts runs without leak .*\n\Z")

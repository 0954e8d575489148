"""mapbox confines its own processes: the monitor, the mounter, the chooser, contexts' helpers."""

import os
import signal
import subprocess
import unittest
from pathlib import Path

from support.case import SYSTEM_PROGRAMS, content, make, python, tree
from support.host import landlock_abi, view_expected
from support.process import MOUNTER, family, status, wait_until
from support.worlds import WorldTest, needs_worlds

WRITES = "path allow read,write ."
OVER_LIMIT, FAILED = 124, 125
# The monitor calls eventfd(2) once it is confined, and so does with this whatever the test wants.
PROBE = r"""
#include <fcntl.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
static char opens(const char *path, int flags) { return open(path, flags, 0600) < 0 ? 'n' : 'y'; }
int eventfd(unsigned count, int flags)
{
    dprintf(open("out/log", O_WRONLY | O_CREAT, 0600), "%c%c %c%c %c%c",
            opens("in/file", O_RDONLY), opens("hidden/file", O_RDONLY),
            opens("out/file", O_WRONLY), opens("in/file", O_WRONLY),
            opens("out/new", O_WRONLY | O_CREAT), opens("hidden/new", O_WRONLY | O_CREAT));
    return syscall(SYS_eventfd2, count, flags);
}
"""
READING_PROBE = r"""
#include <fcntl.h>
#include <unistd.h>
int eventfd(unsigned count, int flags)
{
    _exit(10 * (open("/usr/bin/env", O_RDONLY) >= 0) + (open("hidden/file", O_RDONLY) >= 0));
}
"""
CONTEXTS = """
import ctypes, os, sys, time
def order(number, argument=0):
    result = ctypes.CDLL(None).prctl(0x4d415058, number, argument, 0, 0)
    assert result >= 0, number
    return result
CREATE, ENTER, LEAVE, COMMIT, DESTROY, SIMULATE = 1, 2, 3, 4, 5, 1
"""


def filters(pid: int) -> int:
    """How many seccomp filters the process has."""
    return int(status(pid)["Seccomp_filters"])


def children(pid: int) -> list[int]:
    return [other for other in family(pid) if other != pid and status(other)["PPid"] == str(pid)]


class Confined(WorldTest):
    def begin(self, *words):
        """Starts a program that prints a line and then waits. Returns it and the launcher's
        children, but for the mounter."""
        process = self.start(*words)
        self.assertEqual(process.line().strip(), "ready")
        process.await_mounter()
        return process, [pid for pid in children(process.pid) if status(pid)["Name"] != MOUNTER]

    def preloading(self, source: str) -> dict[str, str]:
        probe = self.root / "probe.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", probe, "-x", "c", "-"], input=source,
                       text=True, check=True)
        return self.env | {"LD_PRELOAD": str(probe)}

    def assertConfined(self, pid: int, launcher: int):
        for thread in map(int, os.listdir(f"/proc/{pid}/task")):
            self.assertEqual((status(thread)["Seccomp"], status(thread)["NoNewPrivs"]), ("2", "1"))
            self.assertGreater(filters(thread), filters(launcher))

    def test_the_monitor_and_its_threads(self):
        process, (monitor,) = self.begin("-t", "filter", "--limit", "memory=1G", "sh", "-c",
                                         "echo ready; read line")
        self.assertGreater(len(os.listdir(f"/proc/{monitor}/task")), 1)
        self.assertConfined(monitor, process.pid)
        for thread in map(int, os.listdir(f"/proc/{monitor}/task")):
            self.assertEqual(int(status(thread)["CapPrm"], 16), 0)
        self.assertEqual(process.finish("\n")[0], 0)

    @unittest.skipUnless(landlock_abi() >= 2, "it needs Landlock")
    def test_landlock_holds_the_monitor_to_the_boxs_files(self):
        make("in/file", "out/file", "hidden/file")
        box = self.box("path allow read in", "path allow read,write out", "feature deny context")
        self.output(*box, "true", env=self.preloading(PROBE))
        reads, *changes = content("out/log").split()
        self.assertEqual(changes, ["yn", "yn"])
        # Without a view, what the monitor may read depends on which system directories exist.
        self.assertRegex(reads, "yn" if view_expected() else "y.")

    @unittest.skipUnless(landlock_abi() >= 2, "it needs Landlock")
    def test_landlock_holds_the_monitor_of_a_strangers_filter(self):
        make("hidden/file")
        make("bin/stranger", text="#!/bin/sh\n", mode=0o755)
        _, _, errors = self.mapbox("-t", "filter()", "bin/stranger",
                                   env=self.preloading(READING_PROBE))
        self.assertRegex(errors, "exited with status " + ("10," if view_expected() else "1[01],"))

    @needs_worlds
    def test_the_mounter_is_confined_and_follows_the_policy(self):
        make("old.txt")
        box = self.box("path allow read *.txt", "path allow read,write out",
                       "feature allow context")
        process, _ = self.begin(*box, "sh", "-c", "echo ready; while read name; do "
                                "test -e $name && echo shown || echo hidden; done")
        (mounter,) = process.named(MOUNTER)

        def sees(name: str) -> bool:
            os.write(process.stdin.fileno(), f"{name}\n".encode())
            return process.line().strip() == "shown"

        make("new.key", "new.txt")
        wait_until(lambda: sees("new.txt"), "the new file shows")
        self.assertFalse(sees("new.key"))
        self.assertConfined(mounter, process.pid)
        self.assertEqual(int(status(mounter)["CapPrm"], 16), 1 << 21 | 1 << 2)
        self.assertEqual(process.finish(""), (0, "", ""))

    @needs_worlds
    def test_without_the_mounter_the_run_ends_rather_than_show_stale_files(self):
        box = self.box("path allow read,write out", "feature allow context")
        process, _ = self.begin(*box, "sh", "-c", "echo ready; read line; echo text > out")
        os.kill(*process.named(MOUNTER), signal.SIGKILL)
        code, _, errors = process.finish("\n")
        self.assertEqual(code, FAILED)
        self.assertIn("mapbox: mapbox-mounter was killed", errors)
        self.assertIn("cannot keep the view up to date", errors)

    def shell_with_children(self):
        make("data")
        make("child", text="#!/bin/sh\n# MAP-Type: filter\ntest -e data || echo hidden\n",
             mode=0o755)
        script = "echo ready; read line; ./child; echo $?; test -e data && echo shown"
        box = self.box("path allow read,exec .", SYSTEM_PROGRAMS, "childbox filter")
        process, others = self.begin(*box, "sh", "-c", script)
        (chooser,) = (pid for pid in others if not children(pid))
        return process, chooser

    def test_a_childs_claim_is_read_by_a_process_that_holds_only_a_socket(self):
        process, chooser = self.shell_with_children()
        wait_until(lambda: filters(chooser) > filters(process.pid), "the chooser's filter")
        self.assertConfined(chooser, process.pid)
        self.assertEqual(int(status(chooser)["CapPrm"], 16), 0)
        self.assertEqual([os.readlink(fd)[:6] for fd in Path(f"/proc/{chooser}/fd").iterdir()],
                         ["socket"])
        self.assertEqual(process.finish("\n"), (0, "hidden\n0\nshown\n", ""))

    def test_without_the_chooser_no_child_starts(self):
        process, chooser = self.shell_with_children()
        os.kill(chooser, signal.SIGKILL)
        _, output, errors = process.finish("\n")
        self.assertEqual(output, "126\nshown\n")
        self.assertIn("mapbox: the process that chooses children's boxes was killed", errors)

    @needs_worlds
    def test_a_contexts_helper(self):
        process, others = self.begin(*self.box(WRITES), *python(CONTEXTS + """
order(ENTER, context := order(CREATE, SIMULATE))
os.mkdir("made"); open("made/file", "w").write("text"); os.rename("made/file", "file")
print("ready", flush=True); input()
order(LEAVE); order(COMMIT, context)"""))
        (helper,) = (pid for pid in others if status(pid)["Name"] == "mapbox-context")
        for pid in family(helper):
            self.assertConfined(pid, process.pid)
        self.assertEqual(tree(), [])
        self.assertEqual(process.finish("\n"), (0, "", ""))
        self.assertEqual((tree(), content("file")), (["file", "made"], "text"))
        self.assertEqual(tree(self.state), ["worlds"])

    @needs_worlds
    def test_a_contexts_helper_loads_no_library_that_the_program_wrote(self):
        words = self.command(*self.box(WRITES), *python(CONTEXTS + """
open("libc.so.6", "w").write("not a library")
order(CREATE, SIMULATE)"""))
        result = self.launch(["env", f"LD_LIBRARY_PATH={self.work}", *words]).finish("")
        self.assertEqual(result, (0, "", ""))

    @needs_worlds
    def test_a_context_covers_outputs_in_nested_directories(self):
        outputs = ["a/b/c/out", "a/b/d/out", "a/out", "a/e/out", "ab/out", "f/g/out"]
        make(*outputs, text="old")
        box = self.box("feature allow context",
                       *(f"path allow read,write {self.work}/{name}" for name in outputs))
        self.output(*box, *python(CONTEXTS + f"""
order(ENTER, order(CREATE, SIMULATE))
for name in {outputs}:
    open(name, "w").write("new")"""))
        self.assertEqual({content(name) for name in outputs}, {"old"})

    @needs_worlds
    def test_a_context_in_a_world_that_covers_the_state_directory(self):
        self.output("--world", "w", *self.box(f"path allow read,write {self.root}"),
                    *python(CONTEXTS + """
order(ENTER, context := order(CREATE, SIMULATE))
open("file", "w").close()
order(LEAVE); order(COMMIT, context)"""))
        self.assertEqual((tree(), self.changes()), ([], {"file": "added"}))


@needs_worlds
class ContextsCount(WorldTest):
    def outcome(self, limit: str, source: str) -> tuple[int, str]:
        result = self.mapbox("--limit", limit, *self.box(WRITES), *python(CONTEXTS + source))
        self.assertEqual(tree(self.state), ["worlds"])
        return result[0], result[2]

    def test_files_in_a_context_count_as_disk(self):
        write = """
order(ENTER, order(CREATE, SIMULATE))
with open("big", "wb") as file:
    file.write(os.urandom(4 << 20)); file.flush(); os.fsync(file.fileno())
"""
        self.assertEqual(self.outcome("disk=64M", write + "time.sleep(0.2)"), (0, ""))
        code, errors = self.outcome("disk=1M", write + "time.sleep(60)")
        self.assertEqual(code, OVER_LIMIT)
        self.assertIn("disk limit", errors)

    def test_a_dropped_context_no_longer_counts(self):
        self.assertEqual(self.outcome("disk=3M", """
context = order(CREATE, SIMULATE)
for _ in range(4):
    order(ENTER, context)
    open("big", "wb").write(os.urandom(1 << 20))
    order(LEAVE); order(COMMIT, context); time.sleep(0.1)
"""), (0, ""))

    def test_the_helpers_memory_counts(self):
        fill = """
used = open("/proc/self/status").read().split("RssAnon:")[1].split()[0]
kept = b"x" * ((40 << 20) - (int(used) << 10))
for _ in range({}):
    order(CREATE, SIMULATE)
time.sleep({})
"""
        self.assertEqual(self.outcome("memory=44M", fill.format(1, 0.2)), (0, ""))
        code, errors = self.outcome("memory=44M", fill.format(64, 60))
        self.assertEqual(code, OVER_LIMIT)
        self.assertIn("memory limit", errors)

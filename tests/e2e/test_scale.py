"""Many arguments, calls, threads and boxes end correctly and leak nothing."""

import os
import resource

from support.case import SYSTEM_PROGRAMS, BoxTest, content, make, tree
from support.process import family, status

MOST_RESIDENT_KB = 6 * 1024
CHURN = """
    import threading
    def churn():
        write("sibling", read("in")); os.rename("sibling", "out"); os.chmod("out", 0o600)
        os.stat("out"); os.unlink("out"); os.listdir("/tmp"); os.path.exists("missing/name")
    for round in range({rounds}):
        thread = threading.Thread(target=churn)
        thread.start()
        thread.join()
        if round % 10 == 0:
            assert spawn("/bin/true") == (0, "")
"""


def few_descriptors() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


def own_processes(process) -> list[dict[str, str]]:
    """The status of each process of a run but the program, which is python3."""
    return [status(pid) for pid, name in family(process.pid).items() if name != "python3"]


def kilobytes(facts: dict[str, str], name: str) -> int:
    return int(facts[name].split()[0])


class Scale(BoxTest):
    def files(self, count: int) -> list[str]:
        names = [f"f{number}" for number in range(count)]
        for name in names:
            (self.work / name).write_text(name)
        return names

    def test_reading_many_arguments(self):
        names = self.files(10_000)
        for count in (1000, 10_000):
            self.assertEqual(self.output("cat", *names[:count], preexec_fn=few_descriptors),
                             "".join(names[:count]))

    def test_writing_many_arguments(self):
        names = self.files(10_000)
        self.output("gzip", *names, preexec_fn=few_descriptors)
        self.assertEqual(set(os.listdir()), {f"{name}.gz" for name in names})
        self.output("gzip", "-d", *(f"{name}.gz" for name in names[:1000]))
        self.assertEqual([content(name) for name in names[:1000]], names[:1000])

    def test_outputs_in_many_directories(self):
        names = [f"d{number}/file" for number in range(400)]
        make(*names, text="old\n")
        self.output("sed", "-i", "s/old/new/", *names, preexec_fn=few_descriptors)
        self.assertEqual({content(name) for name in names}, {"new\n"})
        self.assertEqual(len(tree()), 2 * len(names))

    def test_the_last_of_many_grants_is_still_exact_and_mapbox_stays_small(self):
        *names, left_out = self.files(1001)
        box = self.agent_with(["-t", "transformer(%a,%a.gz)"], *names)
        box.write(f"{names[-1]}.gz", box.read(names[-1]))
        self.assertAbsent(box, left_out)
        for facts in own_processes(box.process):
            self.assertLess(kilobytes(facts, "VmHWM"), MOST_RESIDENT_KB, facts["Name"])

    def test_calls_threads_and_children_leak_nothing(self):
        make("in")
        box = self.agent(SYSTEM_PROGRAMS, "path allow read in", "path allow read,write out",
                         preexec_fn=few_descriptors)
        box.process.await_mounter()
        box.do(CHURN.format(rounds=100))
        descriptors = box.names("/proc/self/fd")
        # A leak shows in every batch. A thread that the monitor starts late touches its stack once.
        for _ in range(3):
            before = own_processes(box.process)
            box.do(CHURN.format(rounds=1000))
            after = own_processes(box.process)
            self.assertEqual(len(after), len(before))
            for old, new in zip(before, after):
                # The view's watches take some 50, and one lost in ten rounds would pass the limit.
                self.assertLessEqual(int(new["FDSize"]), max(128, int(old["FDSize"])))
                self.assertLess(kilobytes(new, "VmHWM"), MOST_RESIDENT_KB)
            growth = max(kilobytes(new, "RssAnon") - kilobytes(old, "RssAnon")
                         for old, new in zip(before, after))
            if growth < 64:
                break
        self.assertLess(growth, 64)
        self.assertEqual(box.names("/proc/self/fd"), descriptors)
        self.assertEndsQuietly(box)

    def test_two_hundred_boxes_at_once(self):
        script = 'echo $0 >/tmp/own; echo ready; read -r go; read -r n </tmp/own; echo $n >$0'
        boxes = {f"out{number}": self.start("-t", "transformer(,%l)", "sh", "-c", script,
                                            f"out{number}") for number in range(200)}
        for process in boxes.values():
            self.assertEqual(process.line(), "ready")
        for process in boxes.values():
            process.stdin.write(b"\n")
        for name, process in boxes.items():
            self.assertEqual((process.finish(), content(name)), ((0, "", ""), f"{name}\n"))
            self.assertRaises(ProcessLookupError, os.killpg, process.pid, 0)
        self.assertEqual((tree(), tree(self.env["TMPDIR"])), (sorted(boxes), []))
        self.assertEqual([name for name in tree(self.home) if (self.home / name).is_file()], [])

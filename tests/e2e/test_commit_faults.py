"""A commit in which strace makes one call fail, or kills it there."""

import itertools
import signal

from support.case import OWN_ERROR
from support.host import BINARY
from support.worlds import CHANGES, Scene, needs_worlds, snapshot


@needs_worlds
class Interrupting(Scene):
    def interrupted(self, calls: str, when: int, fault: str) -> tuple[int, str, str]:
        strace = ["strace", "-o", "/dev/null", "-e", f"inject={calls}:{fault}:when={when}"]
        return self.launch([*strace, BINARY, "world", "commit", "w"]).finish()

    def test_killed_or_out_of_disk_at_every_step(self):
        wanted, steps = self.wanted(), 0
        calls = ["renameat", "unlinkat", "mkdirat", "sendfile", "symlinkat", "linkat", "mknodat",
                 "chmod", "utimensat", "write", "fsync", "ftruncate", "syncfs"]
        for call, fault in itertools.product(calls, ("signal=KILL", "error=ENOSPC")):
            for when in range(1, 200):
                self.start_afresh(f"{call}-{fault}-{when}")
                self.inside(CHANGES)
                status = self.interrupted(call, when, fault)[0]
                with self.subTest(call=call, fault=fault, when=when):
                    self.assertIn(status, (0, OWN_ERROR, -signal.SIGKILL))
                    now = snapshot()
                    self.assertEqual([name for name in self.before.keys() & wanted.keys()
                                      if name not in now and not name.startswith("to-")], [])
                    self.commit()
                    self.assertEqual((snapshot(), self.changes()), (wanted, {}))
                if status == 0:
                    break
                steps += 1
        self.assertGreater(steps, 100)

    def test_a_long_one_shows_progress(self):
        self.inside("echo 1 > a; echo 2 > b")
        self.assertRegex(self.interrupted("sendfile", 1, "delay_exit=1100000")[2],
                         r"committing: \d of 2 changes")

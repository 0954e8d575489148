"""--audit names the system calls that no box allows."""

import json

from support.case import BoxTest, content, python

CLONE_NEWNS, UNASSIGNED = 0x20000, 1000


class Names(BoxTest):
    def test_a_call_goes_by_its_name_if_it_has_one(self):
        self.output("--audit=log", "-t", "filter()", *python(f"""
import ctypes
libc = ctypes.CDLL(None)
libc.getpid()
libc.msgctl(-1, 0, None)
libc.unshare({CLONE_NEWNS})
libc.syscall({UNASSIGNED})
"""))
        denials = map(json.loads, content("log").splitlines())
        self.assertEqual([denial["target"] for denial in denials if denial["act"] == "call"],
                         ["msgctl", "unshare", f"number {UNASSIGNED}"])

"""The filters on mapbox's own processes kill no honest run, and a death is always reported."""

from support.case import SYSTEM_PROGRAMS, BoxTest, content, make

# The supervisor ends with _exit(2), after it has recorded the program's status.
AT_EXIT = """
#define _GNU_SOURCE
#include <errno.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
void _exit(int status) {
    if (getsid(0) == getpid() && status == 0) { %s }
    for (;;) syscall(SYS_exit_group, status);
}
"""


class OwnFilters(BoxTest):
    def preloaded(self, source: str, *words: str) -> tuple[int, str, str]:
        make("library.c", text=source)
        self.shell("cc -shared -fPIC -o library.so library.c")
        preload = f"LD_PRELOAD={self.work}/library.so"
        return self.launch(["env", preload, *self.command(*words)]).finish("")

    def test_a_supervisor_that_dies_after_the_program_is_reported(self):
        crash = "*(volatile int *)0 = 0;"
        status, _, errors = self.preloaded(AT_EXIT % crash, "-t", "filter", "false")
        self.assertEqual(status, 1)
        self.assertIn("after the program had ended", errors)

    def test_a_preloaded_library_may_make_calls_of_its_own(self):
        calls = """getpriority(PRIO_PROCESS, 0);
                   if (msgsnd(-1, &(long[2]){1}, 1, IPC_NOWAIT) < 0 && errno == ENOSYS)
                       __builtin_trap();"""
        self.assertEqual(self.preloaded(AT_EXIT % calls, "-t", "filter", "true"), (0, "", ""))

    def test_the_chooser_cannot_open_a_file_for_writing_with_openat2(self):
        source = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>
void _exit(int status) {
    unsigned long long how[3] = {O_WRONLY | O_TRUNC};
    if (fcntl(3, F_GETFD) < 0)
        syscall(SYS_openat2, AT_FDCWD, "kept", how, sizeof how);
    for (;;) syscall(SYS_exit_group, status);
}
"""
        make("kept", text="text")
        result = self.preloaded(source, *self.box(SYSTEM_PROGRAMS, "childbox filter"), "true")
        self.assertEqual((result, content("kept")), ((0, "", ""), "text"))

    def test_only_a_childs_box_names_a_host(self):
        address = "connect allow tcp 127.0.0.1:9"
        make("child", text="#!/bin/sh\necho ran\n", mode=0o755)
        make(self.root / "child.box", text=f"{address}\nconnect deny tcp localhost:7\n")
        make(self.home / ".mapcap", text=f"filter() {self.root}/child.box\n"
             f"program {self.work}/child filter()\n")
        box = self.box("path allow read,exec .", SYSTEM_PROGRAMS, address, "childbox filter")
        self.assertEqual(self.output(*box, "sh", "-c", "./child; echo $?"), "ran\n0\n")

/* The filters of mapbox's own processes. Each call has arguments that make it fail harmlessly. */
#include "support.h"

#include "core/kernel/allow_list.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum fate { MADE, ABSENT, NO_FILTER, KILLED };
enum { MONITOR = MB_CALLS_WRITE | MB_CALLS_MONITOR };

static enum fate fate_of(unsigned groups, long nr, long first, long second, long third)
{
    int status;
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        (void)prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L);
        enum fate fate = NO_FILTER;
        if (mb_allow_list_install(groups) == 0)
            fate = syscall(nr, first, second, third, 0L, 0L) < 0 && errno == ENOSYS ? ABSENT : MADE;
        /* A sanitizer makes calls of its own before _exit. */
        (void)syscall(SYS_exit_group, fate);
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status))
        return WEXITSTATUS(status);
    assert_int_equal(WTERMSIG(status), SIGSYS);
    return KILLED;
}

static void none_may_exec(void **state)
{
    (void)state;
    const unsigned all = MONITOR | MB_CALLS_MOUNT | MB_CALLS_SET_UP;
    assert_int_equal(fate_of(all, SYS_getpid, 0, 0, 0), MADE);
    assert_int_equal(fate_of(all, SYS_execve, 0, 0, 0), KILLED);
    assert_int_equal(fate_of(all, SYS_execveat, -1, 0, 0), KILLED);
    assert_int_equal(fate_of(all | MB_CALLS_RESOLVE, SYS_execve, 0, 0, 0), ABSENT);
}

static void the_chooser_only_reads(void **state)
{
    (void)state;
    assert_int_equal(fate_of(0, SYS_openat, -1, 0, O_RDONLY | O_CLOEXEC), MADE);
    assert_int_equal(fate_of(0, SYS_openat, -1, 0, O_WRONLY), KILLED);
    assert_int_equal(fate_of(0, SYS_openat, -1, 0, O_RDONLY | O_TRUNC), KILLED);
    assert_int_equal(fate_of(0, SYS_write, -1, 0, 0), KILLED);
    assert_int_equal(fate_of(0, SYS_socket, -1, 0, 0), KILLED);
    assert_int_equal(fate_of(MB_CALLS_WRITE, SYS_openat, -1, 0, O_WRONLY), MADE);
    assert_int_equal(fate_of(MB_CALLS_WRITE, SYS_socket, -1, 0, 0), KILLED);
}

static void the_monitor_serves_only_the_tasks_that_it_has(void **state)
{
    (void)state;
    assert_int_equal(fate_of(MONITOR, SYS_ptrace, PTRACE_CONT, -1, 0), MADE);
    assert_int_equal(fate_of(MONITOR, SYS_ptrace, PTRACE_SEIZE, -1, 0), KILLED);
    assert_int_equal(fate_of(MONITOR, SYS_ptrace, PTRACE_ATTACH, -1, 0), KILLED);
    /* The kernel refuses either flag without CLONE_VM. */
    assert_int_equal(fate_of(MONITOR, SYS_clone, CLONE_THREAD, 0, 0), MADE);
    assert_int_equal(fate_of(MONITOR, SYS_clone, CLONE_SIGHAND, 0, 0), KILLED);
    assert_int_equal(fate_of(MONITOR, SYS_clone3, 0, 0, 0), ABSENT);
    assert_int_equal(fate_of(MONITOR, SYS_ioctl, -1, FIOASYNC, 0), MADE);
    assert_int_equal(fate_of(MONITOR, SYS_ioctl, -1, TIOCSTI, 0), KILLED);
    assert_int_equal(fate_of(MONITOR, SYS_umount2, 0, 0, 0), KILLED);
    assert_int_equal(fate_of(MONITOR | MB_CALLS_MOUNT, SYS_umount2, 0, 0, 0), MADE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(none_may_exec),
        cmocka_unit_test(the_chooser_only_reads),
        cmocka_unit_test(the_monitor_serves_only_the_tasks_that_it_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

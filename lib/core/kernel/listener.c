/* Installing the filter with a seccomp listener, and getting that listener to the monitor. */
#include "core/kernel/seccomp.h"

#include "base/error.h"
#include "base/fd.h"
#include "core/syscalls/arch.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { WAIT_KILLABLE_RECV = 1 << 5 }; /* SECCOMP_FILTER_FLAG_..., which older headers lack */
enum { PROBE_STACK_BYTES = 32 << 10 };

static int install_listener(const struct sock_fprog *program, unsigned flags)
{
    return mb_checked(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                              SECCOMP_FILTER_FLAG_NEW_LISTENER | flags, program));
}

static int new_listener(const struct sock_fprog *program)
{
    return install_listener(program, WAIT_KILLABLE_RECV);
}

static int try_listener(void *unused)
{
    (void)unused;
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    return prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) < 0 ||
           install_listener(&(struct sock_fprog){1, &allow}, 0) < 0;
}

/* A task can have only one listener. Only installing a filter shows that it is taken (EBUSY), so a
 * short-lived child tries. */
static bool child_gets_listener(void)
{
    _Alignas(16) char stack[PROBE_STACK_BYTES];
    int status;
    pid_t child =
        clone(try_listener, stack + sizeof stack, CLONE_VM | CLONE_VFORK | CLONE_UNTRACED, NULL);
    return child > 0 && waitpid(child, &status, __WALL) == child && status == 0;
}

bool mb_seccomp_may_have_outer_listener(void)
{
    static enum { UNKNOWN, NO, MAYBE } answer;
    if (answer == UNKNOWN)
        answer = prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) == 0 || child_gets_listener() ? NO : MAYBE;
    return answer == MAYBE;
}

bool mb_seccomp_can_notify(void)
{
    /* The kernel checks the flags before it reads the program. */
    return !mb_seccomp_may_have_outer_listener() && MB_SHOWS_INTERRUPTED_CALL &&
           new_listener(NULL) == -EFAULT;
}

/* If the filter traps sendmsg(2), its own task cannot send the listener: the call would wait for
 * an answer from that very listener. A child that shares the descriptor table, and was started
 * before the filter, sends it instead. */
static int install_with_sender(const struct sock_fprog *program, int socket)
{
    int numbers[2], status, listener;
    MB_TRY(mb_checked(pipe2(numbers, O_CLOEXEC)));
    pid_t sender = mb_checked(syscall(SYS_clone, CLONE_FILES | CLONE_UNTRACED, 0, 0, 0, 0));
    MB_TRY(sender);
    if (sender == 0) {
        (void)prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
        _exit(read(numbers[0], &listener, sizeof listener) != sizeof listener ||
              mb_fd_send(socket, listener) < 0);
    }
    listener = new_listener(program);
    if (write(numbers[1], &listener, sizeof listener) != sizeof listener ||
        waitpid(sender, &status, __WALL) != sender)
        return -EIO;
    MB_TRY(listener);
    close(listener);
    return status == 0 ? 0 : -EIO;
}

int mb_seccomp_install_notifying(struct mb_seccomp_filter *filter, bool traps_sendmsg, int socket)
{
    for (struct sock_filter *step = filter->code; step < filter->code + filter->length; step++)
        if (step->code == (BPF_RET | BPF_K) &&
            (step->k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE)
            step->k = SECCOMP_RET_USER_NOTIF;
    const struct sock_fprog program = {filter->length, filter->code};
    if (traps_sendmsg)
        return install_with_sender(&program, socket);
    MB_OWNED_FD listener = new_listener(&program);
    return listener < 0 ? listener : mb_fd_send(socket, listener);
}

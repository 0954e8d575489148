/* Injecting system calls that only the task itself can make, such as fchdir(2).
 *
 * The first takes the place of the call that the task stopped at. For each further one, the task is
 * sent back to the same instruction with its signals blocked. Another thread could rewrite that
 * instruction, so the registers are set again at the call's entry stop. */
#include "core/monitor/trace/notify.h"

#include <sys/wait.h>

static int mark_gone(struct mb_syscall_req *req)
{
    req->gone = true;
    return -ESRCH;
}

/* The interrupt is requested before the answer, so the task stops on its way out of the kernel,
 * before any signal is delivered and any of its own code runs. */
int mb_inject_seize(struct mb_syscall_req *req)
{
    if (!req->notified)
        return 0;
    if (req->task->untraced)
        return -EOPNOTSUPP;
    pid_t tid = req->task->tid;
    int status, nr = req->regs.nr;
    bool interrupted = ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) == 0;
    mb_notify_answer(req->monitor, req->notification, -ENOSYS);
    req->notified = false;
    req->gone = !interrupted || !mb_events_await(req->monitor, tid, &status) ||
                !mb_regs_get(tid, &req->regs);
    if (req->gone)
        return -ESRCH;
    req->missed_stop = mb_event_of(status) == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP;
    req->regs.nr = nr;
    req->injected = true;
    return 0;
}

/* Runs the task to the next entry to, or exit from, a call. */
static int run_to_syscall_stop(struct mb_syscall_req *req)
{
    for (int signal = 0;;) {
        int status;
        mb_task_resume(req->monitor, req->task, PTRACE_SYSCALL, signal);
        if (!mb_events_await(req->monitor, req->task->tid, &status))
            return mark_gone(req);
        if (WSTOPSIG(status) == MB_SYSCALL_STOP)
            return 0;
        signal = mb_event_of(status) == 0 ? WSTOPSIG(status) : 0;
        if (mb_event_of(status) == PTRACE_EVENT_STOP)
            req->missed_stop = true;
        /* All else is blocked, so another signal is a fault: the syscall instruction was unmapped
         * or overwritten. */
        if (signal != 0 && signal != SIGSTOP) {
            (void)kill(req->task->tid, SIGKILL);
            return mark_gone(req);
        }
    }
}

static int block_signals(struct mb_syscall_req *req)
{
    uint64_t all = UINT64_MAX;
    if (!req->masked && (ptrace(PTRACE_GETSIGMASK, req->task->tid, sizeof all, &req->mask) < 0 ||
                         ptrace(PTRACE_SETSIGMASK, req->task->tid, sizeof all, &all) < 0))
        return mark_gone(req);
    req->masked = true;
    return 0;
}

/* Leaves the task at the entry to `call`. */
static int enter(struct mb_syscall_req *req, const struct mb_injected *call)
{
    if (req->gone)
        return -ESRCH;
    MB_TRY(mb_inject_seize(req));
    struct mb_regs regs = req->regs;
    for (unsigned i = 0; i < MB_ARGS - 1; i++)
        *mb_reg_arg(&regs, i) = call->args[i];
    *mb_reg_arg(&regs, MB_ARGS - 1) = req->monitor->cookie;
    MB_REG_NUMBER(&regs) = (unsigned long long)call->nr;

    if (req->injected) {
        struct mb_regs before = regs;
        MB_REG_PC(&before) -= MB_CALL_BYTES;
        before.nr = -1;
        /* aarch64 notes the first argument on the way in, where ptrace cannot change it, and
         * restarts a call with that. So it must be the task's own until the entry stop. */
        *mb_reg_arg(&before, 0) = *mb_reg_arg(&req->regs, 0);
        MB_TRY(block_signals(req));
        if (!mb_regs_set(req->task->tid, &before))
            return mark_gone(req);
        MB_TRY(run_to_syscall_stop(req));
    }
    req->injected = true;
    regs.nr = call->nr;
    return mb_regs_set(req->task->tid, &regs) ? 0 : mark_gone(req);
}

long mb_inject(struct mb_syscall_req *req, const struct mb_injected *call)
{
    struct mb_regs regs;
    /* SIGSTOP cannot be blocked, and interrupts a call whose notification is not yet received. */
    do {
        MB_TRY(enter(req, call));
        MB_TRY(run_to_syscall_stop(req));
        if (!mb_regs_get(req->task->tid, &regs))
            return mark_gone(req);
    } while ((long)MB_REG_RESULT(&regs) == MB_RESTART);
    return (long)MB_REG_RESULT(&regs);
}

int mb_inject_start(struct mb_syscall_req *req, const struct mb_injected *call)
{
    MB_TRY(enter(req, call));
    mb_inject_end(req);
    mb_task_resume(req->monitor, req->task, PTRACE_SYSCALL, 0);
    return 0;
}

void mb_inject_end(struct mb_syscall_req *req)
{
    if (req->masked)
        (void)ptrace(PTRACE_SETSIGMASK, req->task->tid, sizeof req->mask, &req->mask);
    /* The kernel then reports the stop again, if it still holds. */
    if (req->missed_stop)
        (void)ptrace(PTRACE_INTERRUPT, req->task->tid, NULL, NULL);
    req->masked = req->missed_stop = false;
}

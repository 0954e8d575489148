/* Having a stopped task make calls that only it can make, such as receiving a descriptor.
 *
 * The first takes the place of the call that it stopped at. For each further one, it is sent back
 * to the same instruction with its signals blocked, and the registers are set again at the call's
 * entry, so that nothing in its memory decides what runs. */
#include "core/monitor/syscall_req.h"

#include <sys/wait.h>

static int lose(struct mb_stop *stop)
{
    stop->gone = true;
    return -ESRCH;
}

/* Runs the task to the next entry to, or exit from, a call. */
static int advance(struct mb_stop *stop)
{
    for (int signal = 0;;) {
        int status;
        mb_resume(stop->monitor, stop->task, PTRACE_SYSCALL, signal);
        if (!mb_events_await(stop->monitor, stop->task->tid, &status))
            return lose(stop);
        if (WSTOPSIG(status) == MB_SYSCALL_STOP)
            return 0;
        signal = mb_event_of(status) == 0 ? WSTOPSIG(status) : 0;
        if (mb_event_of(status) == PTRACE_EVENT_STOP)
            stop->missed_stop = true;
        /* Any other signal that cannot be blocked is a fault: the instruction is no more. */
        if (signal != 0 && signal != SIGSTOP) {
            (void)kill(stop->task->tid, SIGKILL);
            return lose(stop);
        }
    }
}

static int block_signals(struct mb_stop *stop)
{
    uint64_t all = UINT64_MAX;
    if (!stop->masked && (ptrace(PTRACE_GETSIGMASK, stop->task->tid, sizeof all, &stop->mask) < 0 ||
                          ptrace(PTRACE_SETSIGMASK, stop->task->tid, sizeof all, &all) < 0))
        return lose(stop);
    stop->masked = true;
    return 0;
}

/* Leaves the task at the entry to `call`. */
static int enter(struct mb_stop *stop, const struct mb_injected *call)
{
    if (stop->gone)
        return -ESRCH;
    struct mb_regs regs = stop->regs;
    for (unsigned i = 0; i < MB_ARGS - 1; i++)
        *mb_reg_arg(&regs, i) = call->args[i];
    *mb_reg_arg(&regs, MB_ARGS - 1) = stop->monitor->cookie;
    MB_REG_NUMBER(&regs) = (unsigned long long)call->nr;

    if (stop->spent) {
        struct mb_regs before = regs;
        MB_REG_PC(&before) -= MB_CALL_BYTES;
        before.nr = -1;
        MB_TRY(block_signals(stop));
        if (!mb_regs_set(stop->task->tid, &before))
            return lose(stop);
        MB_TRY(advance(stop));
    }
    stop->spent = true;
    regs.nr = call->nr;
    return mb_regs_set(stop->task->tid, &regs) ? 0 : lose(stop);
}

long mb_inject(struct mb_stop *stop, const struct mb_injected *call)
{
    MB_TRY(enter(stop, call));
    MB_TRY(advance(stop));
    struct mb_regs regs;
    return mb_regs_get(stop->task->tid, &regs) ? (long)MB_REG_RESULT(&regs) : lose(stop);
}

int mb_inject_start(struct mb_stop *stop, const struct mb_injected *call)
{
    MB_TRY(enter(stop, call));
    mb_inject_end(stop);
    mb_resume(stop->monitor, stop->task, PTRACE_SYSCALL, 0);
    return 0;
}

void mb_inject_end(struct mb_stop *stop)
{
    if (stop->masked)
        (void)ptrace(PTRACE_SETSIGMASK, stop->task->tid, sizeof stop->mask, &stop->mask);
    /* The kernel then reports the stop again, if it still holds. */
    if (stop->missed_stop)
        (void)ptrace(PTRACE_INTERRUPT, stop->task->tid, NULL, NULL);
    stop->masked = stop->missed_stop = false;
}

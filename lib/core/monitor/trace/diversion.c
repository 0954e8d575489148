#include "core/monitor/trace/diversion.h"

#include "core/kernel/outer_listener.h"
#include "core/monitor/trace/failed_stop.h"
#include "core/monitor/trace/syscall_stops.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { MODE_ARG = 1, LAST_ARG = MB_ARGS - 1 };

/* A call that a task has entered, and that has not yet reached its handler. */
struct diversion {
    pid_t tid;
    enum { DRY_RUN, PASSED_DRY_RUN, STAND_IN } stage;
    struct mb_regs regs; /* at its entry */
};

static bool is_on, has_own_filter;
static void *diversions; /* a tsearch tree */

static int by_tid(const void *a, const void *b)
{
    return ((const struct diversion *)a)->tid - ((const struct diversion *)b)->tid;
}

static struct diversion *find(pid_t tid)
{
    struct diversion **found = tfind(&(struct diversion){tid}, &diversions, by_tid);
    return found != NULL ? *found : NULL;
}

static void forget(struct diversion *diversion)
{
    if (diversion != NULL)
        (void)tdelete(diversion, &diversions, by_tid);
    free(diversion);
}

static bool is_same_call(struct mb_regs *a, struct mb_regs *b)
{
    for (unsigned i = 0; i < MB_ARGS; i++)
        if (*mb_reg_arg(a, i) != *mb_reg_arg(b, i))
            return false;
    return a->nr == b->nr;
}

/* Changes the call that the task is entering into its dry run or its stand-in. */
static bool replace_call(const struct mb_monitor *monitor, pid_t tid)
{
    struct mb_regs regs;
    if (!mb_regs_get(tid, &regs))
        return false;
    struct diversion *diversion = find(tid);
    bool needs_dry_run =
        has_own_filter && !(diversion != NULL && is_same_call(&diversion->regs, &regs));
    forget(diversion);
    diversion = mb_heap_alloc(1, sizeof *diversion);
    *diversion = (struct diversion){tid, needs_dry_run ? DRY_RUN : STAND_IN, regs};
    if (tsearch(diversion, &diversions, by_tid) == NULL) {
        free(diversion);
        return false;
    }
    /* The cookie takes the stand-in past the program's own filter. */
    *mb_reg_arg(&regs, LAST_ARG) = needs_dry_run ? MB_DRY_RUN_MARK : monitor->cookie;
    if (!needs_dry_run) {
        regs.nr = SYS_fallocate;
        *mb_reg_arg(&regs, MODE_ARG) = MB_STAND_IN_MODE;
    }
    return mb_regs_set(tid, &regs);
}

/* False at an entry stop only if the call is one that mapbox's filter decides by itself. */
static bool divert(struct mb_monitor *monitor, struct mb_task *task)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->tid, sizeof info, &info) < 0) {
        mb_kill_after_failed_request(task->tid);
        return true;
    }
    if (info.op != PTRACE_SYSCALL_INFO_ENTRY)
        return false;
    const struct mb_syscall_row *row =
        mb_syscall_find((int)info.entry.nr, info.entry.args, task->domain->fd_socket.number);
    if (row != NULL && !mb_syscall_is_trapped(row, task->domain->traps))
        return false;
    if (replace_call(monitor, task->tid))
        mb_task_resume(monitor, task, PTRACE_SYSCALL, 0);
    else
        mb_kill_after_failed_request(task->tid);
    /* The first filter is the one that ends dry runs, which the start installs itself. */
    has_own_filter |= row != NULL && row->op == MB_OP_OWN_FILTER && monitor->first_domain.launched;
    return true;
}

bool mb_diversion_enter(struct mb_monitor *monitor, struct mb_task *task)
{
    return is_on && divert(monitor, task);
}

/* Not all registers are copied back: on aarch64, x7 is not the task's own at an entry stop. */
static bool put_call_back(struct diversion *diversion)
{
    struct mb_regs regs;
    if (!mb_regs_get(diversion->tid, &regs))
        return false;
    regs.nr = diversion->regs.nr;
    *mb_reg_arg(&regs, MODE_ARG) = *mb_reg_arg(&diversion->regs, MODE_ARG);
    *mb_reg_arg(&regs, LAST_ARG) = *mb_reg_arg(&diversion->regs, LAST_ARG);
    return mb_regs_set(diversion->tid, &regs);
}

/* For a task at the exit from a dry run, or from a stand-in that the outer filter took. */
static void end_replacement(struct mb_monitor *monitor, struct mb_task *task,
                            struct diversion *diversion)
{
    struct mb_syscall_req req = {monitor, task, .regs = diversion->regs, .injected = true};
    struct mb_regs regs;
    long result = diversion->stage == DRY_RUN && mb_regs_get(task->tid, &regs)
                      ? (long)MB_REG_RESULT(&regs)
                      : -ENOSYS;
    if (result == -MB_DRY_RUN_PASSED) {
        diversion->stage = PASSED_DRY_RUN;
        result = MB_AGAIN;
    } else {
        forget(diversion);
    }
    mb_syscall_finish(&req, result);
}

/* Until its first exec the program is mapbox's own code, which asks by making a stand-in itself. */
static bool start_if_asked(struct mb_monitor *monitor, const struct mb_event *event)
{
    if (event->notified || mb_event_of(event->status) != PTRACE_EVENT_SECCOMP ||
        event->tid != monitor->settings->program || monitor->first_domain.launched != 0)
        return false;
    struct mb_syscall_req req = {monitor, mb_task_find(monitor, event->tid)};
    is_on = mb_regs_get(event->tid, &req.regs) && req.regs.nr == SYS_fallocate &&
            *mb_reg_arg(&req.regs, MODE_ARG) == MB_STAND_IN_MODE;
    if (!is_on)
        return false;
    mb_tasks_stop_at_syscalls();
    mb_syscall_finish(&req, MB_DIVERSION_STARTED);
    return true;
}

bool mb_diversion_handle(struct mb_monitor *monitor, const struct mb_event *event)
{
    if (!is_on)
        return start_if_asked(monitor, event);
    struct mb_task *task = mb_task_find(monitor, event->tid);
    struct diversion *diversion = find(event->tid);
    int kind = mb_event_of(event->status);
    if (task == NULL || task->domain == NULL || !WIFSTOPPED(event->status) ||
        kind == PTRACE_EVENT_EXEC) {
        forget(diversion);
        return false;
    }
    if (kind == PTRACE_EVENT_SECCOMP && diversion != NULL && diversion->stage == STAND_IN) {
        bool restored = put_call_back(diversion);
        forget(diversion);
        if (!restored)
            mb_kill_after_failed_request(task->tid);
        return !restored;
    }
    if (WSTOPSIG(event->status) != MB_SYSCALL_STOP)
        return false;
    if (diversion == NULL || diversion->stage == PASSED_DRY_RUN)
        return !task->filter_pending && divert(monitor, task);
    end_replacement(monitor, task, diversion);
    return true;
}

#include "core/monitor/trace/untraced.h"

#include "core/limits/descendants.h"
#include "core/monitor/dispatch.h"
#include "core/monitor/trace/notify.h"

#include <stdlib.h>
#include <sys/wait.h>

enum { CHECK_MS = 20 };

void mb_untraced_serve(struct mb_monitor *monitor, const struct mb_event *event)
{
    long long process = mb_task_status(monitor, event->tid, "Tgid", 10);
    if (process <= 0 || !mb_notify_is_pending(monitor, event->id)) {
        mb_notify_answer(monitor, event->id, -ESRCH);
        return;
    }
    struct mb_task *task = mb_heap_alloc(1, sizeof *task);
    *task = (struct mb_task){.tid = event->tid,
                             .process = (pid_t)process,
                             .domain = &monitor->first_domain,
                             .traps = monitor->settings->traps,
                             .shares_files = true,
                             .untraced = true};
    mb_dispatch_syscall(monitor, task, event);
    mb_task_drop_exec(task);
    if (task->blocking == NULL)
        free(task);
}

static bool has_signal(const struct mb_monitor *monitor, pid_t tid, const char *field)
{
    return mb_task_status(monitor, tid, field, 16) & ~mb_task_status(monitor, tid, "SigBlk", 16);
}

/* Only SIGKILL wakes a task whose notification has been received, so the monitor looks for other
 * signals in /proc/TID/status. */
static void check_blocking(struct mb_monitor *monitor, struct mb_blocking_call *blocking, bool due)
{
    struct mb_task *task = blocking->req.task;
    if (!blocking->done && !due)
        return;
    if (!blocking->done && mb_notify_is_pending(monitor, blocking->req.notification) &&
        !has_signal(monitor, task->tid, "SigPnd")) {
        if (!has_signal(monitor, task->tid, "ShdPnd"))
            return;
        blocking->signal_is_shared = mb_task_status(monitor, task->tid, "Threads", 10) != 1;
    }
    mb_blocking_call_finish(task);
    free(task);
}

int mb_untraced_check_blocking(struct mb_monitor *monitor)
{
    if (!monitor->debugging || monitor->blocking_calls == NULL)
        return -1;
    bool due = mb_now() >= monitor->signal_check_at;
    if (due)
        monitor->signal_check_at = mb_now() + (int64_t)CHECK_MS * MB_MILLISECOND;
    for (struct mb_blocking_call *blocking = monitor->blocking_calls, *next; blocking != NULL;
         blocking = next) {
        next = blocking->next;
        if (blocking->req.task->untraced)
            check_blocking(monitor, blocking, due);
    }
    return CHECK_MS;
}

void mb_untraced_kill_all(struct mb_monitor *monitor)
{
    for (pid_t tid = 0; tid >= 0;) {
        int status;
        mb_descendants_kill(monitor->proc);
        (void)nanosleep(&(struct timespec){.tv_nsec = MB_MILLISECOND}, NULL);
        while ((tid = mb_sampler_wait(monitor->settings->sampler, &status, WNOHANG)) > 0)
            if (WIFSTOPPED(status))
                (void)kill(tid, SIGKILL);
    }
}

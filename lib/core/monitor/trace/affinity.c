/* Resuming a task on the monitor's own CPU.
 *
 * PTRACE_CONT and SECCOMP_IOCTL_NOTIF_ADDFD wake a task on an idle CPU, and waking a CPU costs
 * several times what the rest of a stop does. While one task stops again and again, the monitor
 * therefore pins itself to one CPU with sched_setaffinity(2), and pins the task there for just the
 * moment of waking it. */
#include "core/monitor/internal.h"
#include "core/monitor/trace/syscall_stops.h"

/* How many stops in a row make it worthwhile, and how often the kernel may move the pair. */
enum { STREAK_MIN = 2, STREAK_MAX = 512 };

static void unpin_monitor(struct mb_monitor *monitor)
{
    if (monitor->core >= 0)
        (void)sched_setaffinity(0, sizeof monitor->own_affinity, &monitor->own_affinity);
    monitor->core = -1;
}

bool mb_affinity_pin(struct mb_monitor *monitor, struct mb_task *task)
{
    if (task->tid != monitor->last_resumed) {
        monitor->streak = 0;
        unpin_monitor(monitor);
    }
    monitor->last_resumed = task->tid;
    if (++monitor->streak % STREAK_MAX == 0)
        unpin_monitor(monitor);
    if (monitor->streak < STREAK_MIN || monitor->streak % STREAK_MAX == 0 ||
        CPU_COUNT(&monitor->own_affinity) < 2)
        return false;

    if (!task->affinity_known)
        task->affinity_known =
            sched_getaffinity(task->tid, sizeof task->affinity, &task->affinity) == 0;
    int core = monitor->core >= 0 ? monitor->core : sched_getcpu();
    if (!task->affinity_known || core < 0 || core >= CPU_SETSIZE ||
        !CPU_ISSET(core, &task->affinity))
        return false;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    if (monitor->core < 0 && sched_setaffinity(0, sizeof one, &one) < 0)
        return false;
    monitor->core = core;
    return sched_setaffinity(task->tid, sizeof one, &one) == 0;
}

void mb_affinity_unpin(const struct mb_task *task)
{
    (void)sched_setaffinity(task->tid, sizeof task->affinity, &task->affinity);
}

static bool all_stop_at_syscalls;

void mb_tasks_stop_at_syscalls(void)
{
    all_stop_at_syscalls = true;
}

static bool stops_at_syscalls(const struct mb_task *task)
{
    return task->filter_pending || task->resumption != NULL || all_stop_at_syscalls;
}

void mb_task_continue(const struct mb_task *task, int signal)
{
    (void)ptrace(stops_at_syscalls(task) ? PTRACE_SYSCALL : PTRACE_CONT, task->tid, NULL,
                 (long)signal);
}

void mb_task_resume(struct mb_monitor *monitor, struct mb_task *task, enum __ptrace_request how,
                    int signal)
{
    bool pinned = mb_affinity_pin(monitor, task);
    (void)ptrace(stops_at_syscalls(task) ? PTRACE_SYSCALL : how, task->tid, NULL, (long)signal);
    if (pinned)
        mb_affinity_unpin(task);
}

void mb_affinity_inherit(const struct mb_task *parent, const struct mb_task *child)
{
    if (parent->affinity_known)
        (void)sched_setaffinity(child->tid, sizeof parent->affinity, &parent->affinity);
}

#include "core/monitor/trace/tracer.h"

#include "core/monitor/dispatch.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/trace/diversion.h"
#include "core/monitor/trace/failed_stop.h"
#include "core/monitor/trace/filters.h"
#include "core/monitor/trace/ignored_signals.h"
#include "core/monitor/trace/notify.h"
#include "core/monitor/trace/untraced.h"

#include <sys/syscall.h>
#include <sys/wait.h>

enum { ADOPT_AFTER_NS = 20000000, ABANDON_AFTER_NS = 2000000000 };

void mb_tracer_forget(struct mb_monitor *monitor, struct mb_task *task)
{
    if (task == NULL)
        return;
    monitor->orphans -= task->domain == NULL && task->first_status != 0;
    if (task->awaited)
        mb_notify_answer(monitor, task->attach_notification, MB_LET_PASS);
    mb_blocking_call_abandon(task);
    mb_task_remove(monitor, task);
}

static void detach(struct mb_monitor *monitor, struct mb_task *task)
{
    /* This fails only for a task that was killed, whose exit is then still reported. */
    if (ptrace(PTRACE_DETACH, task->tid, NULL, NULL) < 0)
        return;
    mb_sampler_detached(monitor->settings->sampler, task->tid);
    mb_tracer_forget(monitor, task);
}

static void on_group_stop(struct mb_monitor *monitor, struct mb_task *task, int signal)
{
    bool stopping = signal != SIGTRAP;
    if (task->process == monitor->settings->program)
        mb_relay_stopped(monitor, stopping ? signal : 0);
    if (task->releasing)
        detach(monitor, task);
    else if (stopping)
        (void)ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
    else if (!mb_ignored_signal_resume(monitor, task, 0))
        mb_task_continue(task, 0);
}

static void assign_domain(struct mb_monitor *monitor, struct mb_task *task,
                          struct mb_domain *domain)
{
    task->domain = mb_domain_hold(domain);
    if (task->first_status == 0)
        return;
    monitor->orphans--;
    on_group_stop(monitor, task, WSTOPSIG(task->first_status));
}

static void on_fork(struct mb_monitor *monitor, struct mb_task *parent)
{
    unsigned long tid;
    struct mb_regs regs;
    if (ptrace(PTRACE_GETEVENTMSG, parent->tid, NULL, &tid) < 0 || !mb_regs_get(parent->tid, &regs))
        return;
    uint64_t flags = regs.nr == SYS_clone   ? *mb_reg_arg(&regs, 0)
                     : mb_is_vfork(regs.nr) ? CLONE_VM
                                            : 0;
    struct mb_task *child = mb_task_find(monitor, (pid_t)tid);
    /* A child that was killed at once has already been reaped. An entry for it would never be
     * removed. */
    if (child == NULL && mb_task_status(monitor, (pid_t)tid, "TracerPid", 10) > 0)
        child = mb_task_add(monitor, (pid_t)tid);
    if (child != NULL && child->domain == NULL) {
        child->traps = parent->traps;
        child->filter_pending = parent->filter_pending;
        if (flags & CLONE_THREAD)
            child->process = parent->process;
        child->releasing = parent->releasing && flags & CLONE_THREAD;
        child->shares_files = flags & CLONE_FILES;
        mb_affinity_inherit(parent, child);
        mb_sampler_born(monitor->settings->sampler, parent->tid, child->tid, flags);
        assign_domain(monitor, child, parent->domain);
    }
    parent->shares_files |= flags & CLONE_FILES;
    mb_task_continue(parent, 0);
}

/* After execve(2) in a thread, that thread has its leader's id, and neither reports an exit. So the
 * leader's entry takes over the thread's state. */
static void on_exec(struct mb_monitor *monitor, struct mb_task *leader)
{
    unsigned long former = 0;
    (void)ptrace(PTRACE_GETEVENTMSG, leader->tid, NULL, &former);
    mb_sampler_exec(monitor->settings->sampler, leader->tid, (pid_t)former);
    struct mb_task *thread = mb_task_find(monitor, (pid_t)former);
    if (thread != NULL && thread != leader) {
        mb_blocking_call_abandon(leader);
        mb_task_drop_exec(leader);
        leader->traps = thread->traps;
        leader->filter_pending = thread->filter_pending;
        leader->exec = thread->exec;
        leader->affinity_known = false;
        thread->exec = NULL;
        mb_tracer_forget(monitor, thread);
    }
    mb_ignored_signal_forget(leader);
    leader->shares_files = false;
    mb_exec_done(monitor, leader);
}

/* PTRACE_GET_SYSCALL_INFO needs Linux 5.3. Without it the pending filter cannot be installed, so
 * the task is killed. */
static bool is_entering(const struct mb_task *task)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->tid, sizeof info, &info) < 0) {
        mb_kill_after_failed_request(task->tid);
        return false;
    }
    return info.op == PTRACE_SYSCALL_INFO_ENTRY;
}

static void on_trap(struct mb_monitor *monitor, struct mb_task *task, const struct mb_event *event)
{
    if (!mb_ignored_signal_is_waiting(task))
        mb_ignored_signal_forget(task);
    /* An exec with a rewritten path was judged under the path that the program gave. */
    bool judged = task->exec != NULL && task->exec->rewritten;
    if (!judged && task->releasing && event->notified &&
        ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL) == 0)
        mb_notify_answer(monitor, event->id, MB_RESTART_ALWAYS);
    else if (!judged)
        mb_dispatch_syscall(monitor, task, event);
    else if (event->notified)
        mb_notify_answer(monitor, event->id, MB_LET_PASS);
    else
        mb_task_resume(monitor, task, PTRACE_SYSCALL, 0);
}

static void on_stop(struct mb_monitor *monitor, struct mb_task *task, const struct mb_event *event)
{
    int signal = WSTOPSIG(event->status);
    switch (mb_event_of(event->status)) {
    case PTRACE_EVENT_SECCOMP:
        on_trap(monitor, task, event);
        return;
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        on_fork(monitor, task);
        return;
    case PTRACE_EVENT_EXEC:
        on_exec(monitor, task);
        return;
    case PTRACE_EVENT_STOP:
        on_group_stop(monitor, task, signal);
        return;
    default:
        break;
    }
    if (signal != MB_SYSCALL_STOP) {
        mb_sampler_signal(monitor->settings->sampler, signal);
        mb_relay_note_delivery(monitor, task, signal);
        mb_notify_restart_unreceived(monitor, task);
        if (!mb_ignored_signal_resume(monitor, task, signal))
            mb_task_continue(task, signal);
    } else if (task->blocking != NULL) {
        mb_blocking_call_finish(task);
    } else if (task->filter_pending && is_entering(task)) {
        mb_ignored_signal_forget(task);
        mb_filter_install_pending(monitor, task);
    } else if (task->resumption != NULL) {
        mb_ignored_signal_follow(monitor, task);
    } else {
        mb_exec_failed(monitor, task);
    }
}

/* For a task that is not in the table. False if this is a new traced task's first stop. */
static bool on_untraced(struct mb_monitor *monitor, const struct mb_event *event)
{
    int kind = mb_event_of(event->status);
    if (event->notified) {
        mb_untraced_serve(monitor, event);
        return true;
    }
    if (kind == PTRACE_EVENT_STOP)
        return false;
    /* A traced thread has taken an untraced leader's id in execve(2). Or a task has called
     * PTRACE_TRACEME just as its parent died, which made the monitor its tracer. */
    unsigned long former = 0;
    if (kind == PTRACE_EVENT_EXEC && ptrace(PTRACE_GETEVENTMSG, event->tid, NULL, &former) == 0) {
        mb_sampler_detached(monitor->settings->sampler, (pid_t)former);
        mb_tracer_forget(monitor, mb_task_find(monitor, (pid_t)former));
    }
    (void)ptrace(PTRACE_DETACH, event->tid, NULL, kind == 0 ? (long)WSTOPSIG(event->status) : 0L);
    return true;
}

void mb_tracer_handle(struct mb_monitor *monitor, struct mb_event event)
{
    if (mb_diversion_handle(monitor, &event))
        return;
    struct mb_task *task = mb_task_find(monitor, event.tid);
    if (!WIFSTOPPED(event.status)) {
        mb_tracer_forget(monitor, task);
        return;
    }
    if (task == NULL && monitor->debugging && on_untraced(monitor, &event))
        return;
    if (task == NULL)
        task = mb_task_add(monitor, event.tid);
    /* A child's first stop can come before its parent's fork event, which says what box it is in.
     * It stays stopped until then. */
    if (task->domain != NULL) {
        on_stop(monitor, task, &event);
        /* Any other stop cancels a PTRACE_INTERRUPT. */
        if (monitor->debugging && (task = mb_task_find(monitor, event.tid)) != NULL &&
            task->releasing)
            (void)ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
        return;
    }
    task->first_status = event.status;
    task->waiting_since = mb_now();
    monitor->orphans++;
}

int mb_tracer_adopt_orphans(struct mb_monitor *monitor)
{
    if (monitor->orphans == 0)
        return -1;
    int64_t now = mb_now();
    if (now < monitor->orphan_check_at)
        return ADOPT_AFTER_NS / MB_MILLISECOND;
    monitor->orphan_check_at = now + ADOPT_AFTER_NS;
    for (struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;) {
        if (task->domain != NULL || now - task->waiting_since < ADOPT_AFTER_NS)
            continue;
        if (monitor->domains_made == 0 && monitor->contexts == NULL) {
            task->process = (pid_t)mb_task_status(monitor, task->tid, "Tgid", 10);
            task->traps = monitor->settings->traps;
            task->filter_pending = task->traps != monitor->first_domain.traps;
            task->shares_files = true;
            mb_sampler_born(monitor->settings->sampler, task->process, task->tid,
                            task->process != task->tid ? CLONE_THREAD | CLONE_VM : 0);
            assign_domain(monitor, task, &monitor->first_domain);
        } else if (now - task->waiting_since > ABANDON_AFTER_NS) {
            (void)kill(task->tid, SIGKILL);
        }
    }
    return ADOPT_AFTER_NS / MB_MILLISECOND;
}

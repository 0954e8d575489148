/* The monitor's main loop: following the tree of tasks from its start to its end. */
#include "core/monitor/domains.h"
#include "core/monitor/trace/ignored_signals.h"
#include "core/monitor/trace/notify.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* A short run never pays for watching the view, and a long one spends a twentieth on it at most. */
enum { FIRST_REFRESH_NS = 100000000, NAME_NS = 20000, REFRESH_SHARE = 20, NS_PER_MS = 1000000 };

enum { ADOPT_AFTER_NS = 20000000, ABANDON_AFTER_NS = 2000000000 };

int mb_monitor_attach(pid_t program)
{
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                         PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_TRACEEXEC;
    return mb_checked(ptrace(PTRACE_SEIZE, program, NULL, options));
}

static void forget(struct mb_monitor *monitor, struct mb_task *task)
{
    if (task == NULL)
        return;
    monitor->unclaimed -= task->domain == NULL && task->first_status != 0;
    mb_blocking_call_abandon(task);
    mb_task_remove(monitor, task);
}

static void on_group_stop(struct mb_monitor *monitor, struct mb_task *task, int signal)
{
    bool stopping = signal != SIGTRAP;
    if (task->process == monitor->settings->program)
        mb_relay_stopped(monitor, stopping ? signal : 0);
    if (stopping)
        (void)ptrace(PTRACE_LISTEN, task->tid, NULL, NULL);
    else
        mb_task_continue(task, 0);
}

static void claim(struct mb_monitor *monitor, struct mb_task *task, struct mb_domain *domain)
{
    task->domain = mb_domain_hold(domain);
    if (task->first_status == 0)
        return;
    monitor->unclaimed--;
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
    /* One that was killed at birth has already been reported, and must not be waited for. */
    if (child == NULL && mb_task_status(monitor, (pid_t)tid, "TracerPid", 10) > 0)
        child = mb_task_add(monitor, (pid_t)tid);
    if (child != NULL && child->domain == NULL) {
        child->traps = parent->traps;
        child->filter_pending = parent->filter_pending;
        if (flags & CLONE_THREAD)
            child->process = parent->process;
        child->shares_files = flags & CLONE_FILES;
        mb_affinity_inherit(parent, child);
        mb_sampler_born(monitor->settings->sampler, parent->tid, child->tid, flags);
        claim(monitor, child, parent->domain);
    }
    parent->shares_files |= flags & CLONE_FILES;
    mb_task_continue(parent, 0);
}

/* A thread that execs takes over its leader's id, and neither of the two reports an exit. */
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
        leader->knows_cores = false;
        thread->exec = NULL;
        forget(monitor, thread);
    }
    mb_ignored_signal_forget(leader);
    leader->shares_files = false;
    mb_exec_done(monitor, leader);
}

/* If the kernel is too old to say, a task that owes a filter must not go on. */
static bool is_entering(const struct mb_task *task)
{
    struct __ptrace_syscall_info info;
    if (ptrace(PTRACE_GET_SYSCALL_INFO, task->tid, sizeof info, &info) < 0) {
        (void)kill(task->tid, SIGKILL);
        return false;
    }
    return info.op == PTRACE_SYSCALL_INFO_ENTRY;
}

static void on_trap(struct mb_monitor *monitor, struct mb_task *task, const struct mb_event *event)
{
    mb_ignored_signal_forget(task);
    /* An exec with a rewritten path was judged under the path that the program gave. */
    if (task->exec == NULL || !task->exec->rewritten)
        mb_syscall_dispatch(monitor, task, event);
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
        mb_domain_install_filter(monitor, task);
    } else if (task->resumption != NULL) {
        mb_ignored_signal_follow(monitor, task);
    } else {
        mb_exec_failed(monitor, task);
    }
}

static void on_event(struct mb_monitor *monitor, struct mb_event event)
{
    struct mb_task *task = mb_task_find(monitor, event.tid);
    if (!WIFSTOPPED(event.status)) {
        forget(monitor, task);
        return;
    }
    if (task == NULL)
        task = mb_task_add(monitor, event.tid);
    /* A new task waits until its parent's report says which box it is in. */
    if (task->domain != NULL) {
        on_stop(monitor, task, &event);
        return;
    }
    task->first_status = event.status;
    task->waiting_since = mb_now();
    monitor->unclaimed++;
}

/* A parent that is killed as it forks makes no report. With one box there is no doubt where its
 * child belongs; with more, the child shares its fate. Returns how long the monitor may sleep. */
static int tend_unclaimed(struct mb_monitor *monitor)
{
    if (monitor->unclaimed == 0)
        return -1;
    int64_t now = mb_now();
    if (now < monitor->claims_due)
        return ADOPT_AFTER_NS / NS_PER_MS;
    monitor->claims_due = now + ADOPT_AFTER_NS;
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
            claim(monitor, task, &monitor->first_domain);
        } else if (now - task->waiting_since > ABANDON_AFTER_NS) {
            (void)kill(task->tid, SIGKILL);
        }
    }
    return ADOPT_AFTER_NS / NS_PER_MS;
}

/* Returns how long the monitor may sleep, in milliseconds, or -1. */
static int tend_view(struct mb_monitor *monitor)
{
    struct mb_view *view = monitor->settings->view;
    if (view == NULL || (view->watching && !monitor->view_stale))
        return -1;
    int64_t now = mb_now();
    if (now < monitor->refresh_at && (view->watching || !monitor->view_stale))
        return (int)((monitor->refresh_at - now) / NS_PER_MS) + 1;
    monitor->view_stale = false;
    (void)mb_view_refresh(view);
    monitor->refresh_at = now + REFRESH_SHARE * (mb_now() - now);
    return -1;
}

static int serve_tree(struct mb_monitor *monitor)
{
    mb_events_collect(monitor);
    while (!monitor->launcher_gone) {
        struct mb_event event;
        for (size_t batch = monitor->event_count; batch > 0 && mb_events_take(monitor, &event);
             batch--) {
            on_event(monitor, event);
            if (event.tid == monitor->settings->program && !WIFSTOPPED(event.status))
                return event.status;
        }
        if (monitor->launcher_spoke)
            mb_relay_from_launcher(monitor);
        if (monitor->blocking_calls_ready)
            mb_blocking_calls_wake(monitor);
        int view_ms = tend_view(monitor), claims_ms = tend_unclaimed(monitor);
        int timeout_ms = claims_ms >= 0 ? claims_ms : view_ms;
        mb_events_wait(monitor, monitor->event_count > 0 ? 0 : timeout_ms);
    }
    return SIGKILL;
}

/* A task that is being born now stops before it runs, and is killed in its turn. */
static void end_tree(struct mb_monitor *monitor)
{
    for (struct mb_event event; mb_events_take(monitor, &event);) {
        struct mb_task *task = mb_task_find(monitor, event.tid);
        if (!WIFSTOPPED(event.status))
            forget(monitor, task);
        else if (task == NULL)
            mb_task_add(monitor, event.tid);
    }
    for (struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;)
        (void)kill(task->tid, SIGKILL);
    int status;
    for (pid_t tid; (tid = mb_sampler_wait(monitor->settings->sampler, &status, 0)) > 0;)
        if (WIFSTOPPED(status))
            (void)kill(tid, SIGKILL);
    for (struct mb_task *task; (task = mb_task_next(monitor, NULL)) != NULL;)
        forget(monitor, task);
}

static int prepare(struct mb_monitor *monitor)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, MB_VIEW_SIGNAL);
    MB_TRY(monitor->signals = mb_checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)));
    MB_TRY(monitor->blocking_calls_done = mb_checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)));
    MB_TRY(monitor->proc = mb_checked(open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC)));
    (void)sched_getaffinity(0, sizeof monitor->own_cores, &monitor->own_cores);
    /* It rides in the sixth argument, where mmap wants a page boundary. */
    MB_TRY(mb_checked(getrandom(&monitor->cookie, sizeof monitor->cookie, 0)));
    monitor->cookie = monitor->cookie << 18 >> 2;
    return 0;
}

int mb_monitor_run(const struct mb_monitor_settings *settings)
{
    /* A thread that waits for a name server may use it until the process exits. */
    static struct mb_monitor lasting;
    struct mb_monitor *monitor = &lasting;
    monitor->settings = settings;
    monitor->first_domain = (struct mb_domain){.holders = 1,
                                               .selected = settings->selected,
                                               .grant = settings->grant,
                                               .vfs = settings->vfs,
                                               .traps = settings->traps,
                                               .fd_socket = settings->fd_socket,
                                               .first = settings->program};
    monitor->core = monitor->listener = -1;
    monitor->listener_socket = settings->listener_socket;
    monitor->refresh_at = mb_now() + FIRST_REFRESH_NS +
                          (int64_t)settings->grant->policy->node_count * NAME_NS * REFRESH_SHARE;
    struct mb_task *program = mb_task_add(monitor, settings->program);
    program->domain = mb_domain_hold(&monitor->first_domain);
    program->traps = settings->traps;

    int result = prepare(monitor);
    if (result == 0)
        result = serve_tree(monitor);
    end_tree(monitor);
    return result;
}

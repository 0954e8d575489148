/* The monitor's start, its main loop, and its end. */
#include "core/monitor/trace/tracer.h"

#include "base/clock.h"
#include "core/monitor/trace/ignored_signals.h"
#include "core/monitor/trace/readers.h"
#include "core/monitor/trace/untraced.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

/* The view must be refreshed when real directories change. The first refresh waits, so that a short
 * run has none; later ones take at most a twentieth of the time. */
enum { FIRST_REFRESH_NS = 100 * MB_MILLISECOND, NAME_NS = 20000, REFRESH_SHARE = 20 };

/* How long children may outlast the program, as a compressor does when tar(1) fails. */
enum { CHILDREN_NS = 500 * MB_MILLISECOND };

int mb_monitor_attach(pid_t program)
{
    const long options = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                         PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                         PTRACE_O_TRACEEXEC;
    return mb_checked(ptrace(PTRACE_SEIZE, program, NULL, options));
}

/* Returns the milliseconds until a refresh is due, or -1. */
static int refresh_view_if_due(struct mb_monitor *monitor)
{
    struct mb_view *view = monitor->settings->view;
    /* The launcher, which starts the mounter, stops when the program does. */
    if (view == NULL || monitor->program_stopped || (view->watching && !monitor->view_stale))
        return -1;
    int64_t now = mb_now();
    if (now < monitor->refresh_at && (view->watching || !monitor->view_stale))
        return (int)((monitor->refresh_at - now) / MB_MILLISECOND) + 1;
    monitor->view_stale = false;
    mb_view_refresh(view);
    monitor->refresh_at = now + REFRESH_SHARE * (mb_now() - now);
    return -1;
}

/* Of two time-outs, where -1 is none. */
static int sooner(int one, int other)
{
    return one < 0 || (other >= 0 && other < one) ? other : one;
}

/* Once the program has exited: do its children get longer? If not, notes any that are left. A
 * debugged task's exit goes unseen, and the wait must not count against a limit on time. */
static bool awaits_children(struct mb_monitor *monitor, int64_t end_at)
{
    const struct mb_monitor_settings *settings = monitor->settings;
    if (!settings->notes_losses || settings->losses->killed || monitor->debugging ||
        mb_task_next(monitor, NULL) == NULL)
        return false;
    settings->losses->children_killed = mb_now() >= end_at || monitor->launcher_readable ||
                                        mb_has_limit(settings->limits, MB_LIMIT_TIME);
    return !settings->losses->children_killed;
}

/* Returns the program's wait status, or -errno. */
static int main_loop(struct mb_monitor *monitor)
{
    int status = SIGKILL;
    int64_t end_at = 0; /* set once the program has exited */
    mb_events_collect(monitor);
    while (!monitor->launcher_gone) {
        struct mb_event event;
        for (size_t batch = monitor->event_count; batch > 0 && mb_events_take(monitor, &event);
             batch--) {
            mb_tracer_handle(monitor, event);
            if (event.tid != monitor->settings->program || WIFSTOPPED(event.status) || end_at > 0)
                continue;
            status = event.status;
            if (!WIFEXITED(status))
                return status;
            end_at = mb_now() + CHILDREN_NS;
        }
        int64_t left = end_at - mb_now();
        if (end_at > 0 && !awaits_children(monitor, end_at))
            break;
        if (monitor->launcher_readable)
            mb_relay_from_launcher(monitor);
        if (monitor->blocking_calls_ready)
            mb_blocking_calls_wake(monitor);
        int timeout_ms = refresh_view_if_due(monitor);
        if (monitor->settings->view != NULL)
            MB_TRY(monitor->settings->view->fault);
        timeout_ms = sooner(timeout_ms, end_at > 0 ? (int)(left / MB_MILLISECOND) + 1 : -1);
        timeout_ms = sooner(timeout_ms, mb_tracer_adopt_orphans(monitor));
        timeout_ms = sooner(timeout_ms, mb_untraced_check_blocking(monitor));
        timeout_ms = sooner(timeout_ms, mb_ignored_signal_end_waits(monitor));
        mb_events_wait(monitor, monitor->event_count > 0 ? 0 : timeout_ms, mb_readers_serve);
    }
    return status;
}

/* A task that is forked meanwhile stops before it runs, and the wait loop kills it. */
static void kill_all_tasks(struct mb_monitor *monitor)
{
    for (struct mb_event event; mb_events_take(monitor, &event);) {
        struct mb_task *task = mb_task_find(monitor, event.tid);
        if (!WIFSTOPPED(event.status))
            mb_tracer_forget(monitor, task);
        else if (task == NULL && !event.notified)
            mb_task_add(monitor, event.tid);
    }
    for (struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;)
        (void)kill(task->tid, SIGKILL);
    if (monitor->debugging)
        mb_untraced_kill_all(monitor);
    int status;
    for (pid_t tid; (tid = mb_sampler_wait(monitor->settings->sampler, &status, 0)) > 0;)
        if (WIFSTOPPED(status))
            (void)kill(tid, SIGKILL);
    for (struct mb_task *task; (task = mb_task_next(monitor, NULL)) != NULL;)
        mb_tracer_forget(monitor, task);
}

static int open_event_sources(struct mb_monitor *monitor)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, MB_VIEW_SIGNAL);
    MB_TRY(monitor->signals = mb_checked(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK)));
    MB_TRY(monitor->blocking_calls_done = mb_checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)));
    MB_TRY(monitor->proc = mb_checked(open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC)));
    MB_TRY(monitor->own_fds = mb_checked(openat(monitor->proc, "self/fd", O_PATH | O_CLOEXEC)));
    (void)sched_getaffinity(0, sizeof monitor->own_affinity, &monitor->own_affinity);
    /* Injected calls carry this cookie in argument 6. For mmap(2) that is the offset, so clear the
     * low 16 bits to keep it page-aligned, and the top 2 to keep it in range. */
    MB_TRY(mb_checked(getrandom(&monitor->cookie, sizeof monitor->cookie, 0)));
    monitor->cookie = monitor->cookie << 18 >> 2;
    return 0;
}

int mb_monitor_run(const struct mb_monitor_settings *settings)
{
    /* Static, since a DNS proxy thread may use it until the process exits. */
    static struct mb_monitor instance;
    struct mb_monitor *monitor = &instance;
    monitor->settings = settings;
    monitor->first_domain = (struct mb_domain){.refcount = 1,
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

    int result = open_event_sources(monitor);
    if (result == 0)
        result = main_loop(monitor);
    kill_all_tasks(monitor);
    return result;
}

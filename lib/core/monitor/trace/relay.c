/* Signals between the launcher process and the program.
 *
 * Both are in the caller's process group, so a signal sent to that group reaches the program by
 * itself, and one sent to the launcher alone does not. The launcher cannot tell which it got. The
 * monitor can: in the first case the program's own copy is pending, or has only just been
 * delivered. */
#include "core/monitor/internal.h"

#include <sys/socket.h>

enum { SAME_SIGNAL_NS = 250000000 };

void mb_relay_note_delivery(struct mb_monitor *monitor, const struct mb_task *task, int signal)
{
    siginfo_t info;
    if (task->process != monitor->settings->program || signal >= NSIG ||
        ptrace(PTRACE_GETSIGINFO, task->tid, NULL, &info) < 0)
        return;
    bool outside = info.si_code == SI_USER && info.si_pid != getpid() &&
                   mb_task_find(monitor, info.si_pid) == NULL;
    if (outside || info.si_code == SI_KERNEL) {
        monitor->delivered[signal].at = mb_now();
        monitor->delivered[signal].sender = info.si_pid;
    }
}

static bool awaits_delivery(struct mb_monitor *monitor, int signal)
{
    pid_t program = monitor->settings->program;
    long long pending = mb_task_status(monitor, program, "ShdPnd", 16);
    if (pending != -1 && (unsigned long long)pending >> (signal - 1) & 1)
        return true;
    mb_events_collect(monitor);
    for (size_t i = 0; i < monitor->event_count; i++) {
        const struct mb_event *event = &monitor->events[monitor->first_event + i];
        const struct mb_task *task = mb_task_find(monitor, event->tid);
        if (task != NULL && task->process == program && event->status == (signal << 8 | 0x7f))
            return true;
    }
    return false;
}

static bool has_own_copy(struct mb_monitor *monitor, const struct mb_notice *notice)
{
    if (getpgid(monitor->settings->program) != monitor->settings->group)
        return false;
    int signal = notice->signal;
    /* The kernel sends these to a whole group, and a hang-up or an alarm to one process too. */
    if (notice->kind == MB_NOTICE_TERMINAL &&
        (signal == SIGINT || signal == SIGQUIT || signal == SIGWINCH || signal == SIGTSTP ||
         signal == SIGTTIN || signal == SIGTTOU))
        return true;
    /* Within a pid namespace, every outside sender is 0. */
    pid_t sender = monitor->delivered[signal].sender;
    bool recent = mb_now() - monitor->delivered[signal].at < SAME_SIGNAL_NS &&
                  (sender == 0 || sender == notice->sender);
    monitor->delivered[signal].at = 0;
    return recent || (signal < SIGRTMIN && awaits_delivery(monitor, signal));
}

void mb_relay_from_launcher(struct mb_monitor *monitor)
{
    monitor->launcher_readable = false;
    struct mb_notice notice;
    while (recv(monitor->settings->launcher, &notice, sizeof notice, MSG_DONTWAIT) == sizeof notice)
        if (notice.signal > 0 && notice.signal < NSIG && !has_own_copy(monitor, &notice))
            (void)kill(monitor->settings->program, notice.signal);
}

void mb_relay_stopped(struct mb_monitor *monitor, int signal)
{
    if (monitor->program_stopped == (signal != 0))
        return;
    monitor->program_stopped = signal != 0;
    struct mb_notice notice = {signal != 0 ? MB_NOTICE_STOPPED : MB_NOTICE_CONTINUED, signal};
    (void)send(monitor->settings->launcher, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
}

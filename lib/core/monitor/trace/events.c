/* Waiting for waitpid(2) reports and seccomp notifications. Both are queued, so that a busy task
 * cannot starve the others, and so that the monitor can wait for one task without losing another's
 * exit. */
#include "core/monitor/trace/notify.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

static void make_room(struct mb_monitor *monitor)
{
    if (monitor->first_event + monitor->event_count < monitor->event_capacity)
        return;
    monitor->event_capacity = 2 * monitor->event_count + 64;
    struct mb_event *events = mb_heap_alloc(monitor->event_capacity, sizeof *events);
    if (monitor->event_count > 0)
        memcpy(events, monitor->events + monitor->first_event,
               monitor->event_count * sizeof *events);
    free(monitor->events);
    monitor->events = events;
    monitor->first_event = 0;
}

void mb_events_push(struct mb_monitor *monitor, const struct mb_event *event)
{
    make_room(monitor);
    monitor->events[monitor->first_event + monitor->event_count++] = *event;
}

/* The listener is the last of `sources`. */
static void read_listener(struct mb_monitor *monitor, const struct pollfd *sources, size_t count,
                          mb_event_server *serve)
{
    short ready = sources[count - 1].revents;
    struct mb_event event;
    if (monitor->listener_socket >= 0)
        mb_notify_adopt(monitor);
    else if (ready & POLLHUP)
        mb_fd_drop(&monitor->listener);
    else if (ready & POLLIN && mb_notify_receive(monitor, &event) &&
             !(serve != NULL && serve(monitor, &event, sources, count)))
        mb_events_push(monitor, &event);
}

void mb_events_collect(struct mb_monitor *monitor)
{
    for (struct mb_event event = {0};
         (event.tid = mb_sampler_wait(monitor->settings->sampler, &event.status, WNOHANG)) > 0;)
        mb_events_push(monitor, &event);
}

void mb_events_wait(struct mb_monitor *monitor, int timeout_ms, mb_event_server *serve)
{
    enum { SIGNALS, LAUNCHER, BLOCKING_CALLS, LISTENER };
    struct pollfd sources[] = {
        [SIGNALS] = {monitor->signals, POLLIN},
        [LAUNCHER] = {monitor->settings->launcher, monitor->launcher_readable ? 0 : POLLIN},
        [BLOCKING_CALLS] = {monitor->blocking_calls_done, POLLIN},
        [LISTENER] = {monitor->listener >= 0 ? monitor->listener : monitor->listener_socket,
                      POLLIN},
    };
    _Static_assert(MB_COUNT(sources) <= MB_EVENT_SOURCES_MAX, "an mb_event_server copies them");
    int ready = poll(sources, MB_COUNT(sources), timeout_ms);
    if (ready <= 0)
        return;
    monitor->launcher_readable = monitor->launcher_readable || sources[LAUNCHER].revents & POLLIN;
    monitor->launcher_gone = sources[LAUNCHER].revents & (POLLHUP | POLLERR);
    uint64_t count;
    if (sources[BLOCKING_CALLS].revents != 0 &&
        read(monitor->blocking_calls_done, &count, sizeof count) > 0)
        monitor->blocking_calls_ready = true;
    if (sources[LISTENER].revents != 0)
        read_listener(monitor, sources, MB_COUNT(sources),
                      ready == 1 && monitor->event_count == 0 ? serve : NULL);
    if (sources[SIGNALS].revents == 0)
        return;
    struct signalfd_siginfo got[2];
    ssize_t size = read(monitor->signals, got, sizeof got);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *got; i++)
        monitor->view_stale = monitor->view_stale || got[i].ssi_signo == MB_VIEW_SIGNAL;
    mb_events_collect(monitor);
}

/* A leader's stop can still be queued when another thread's execve(2) ends it. That stop must be
 * dropped: its id now names the new program, which must not run until its exec has been checked. */
static bool has_queued_exec(const struct mb_monitor *monitor, pid_t tid)
{
    for (size_t i = 0; i < monitor->event_count; i++) {
        const struct mb_event *event = &monitor->events[monitor->first_event + i];
        if (event->tid == tid && mb_event_of(event->status) == PTRACE_EVENT_EXEC)
            return true;
    }
    return false;
}

bool mb_events_take(struct mb_monitor *monitor, struct mb_event *event)
{
    while (monitor->event_count > 0) {
        *event = monitor->events[monitor->first_event];
        monitor->first_event = --monitor->event_count > 0 ? monitor->first_event + 1 : 0;
        if (!WIFSTOPPED(event->status) || mb_event_of(event->status) == PTRACE_EVENT_EXEC ||
            !has_queued_exec(monitor, event->tid))
            return true;
    }
    return false;
}

bool mb_events_await(struct mb_monitor *monitor, pid_t tid, int *status)
{
    for (size_t seen = 0; !monitor->launcher_gone; mb_events_wait(monitor, -1, NULL)) {
        while (seen < monitor->event_count) {
            struct mb_event *place = &monitor->events[monitor->first_event + seen], event = *place;
            seen += event.tid != tid;
            if (event.tid != tid)
                continue;
            if (!WIFSTOPPED(event.status) || has_queued_exec(monitor, tid))
                return false;
            memmove(place, place + 1, (--monitor->event_count - seen) * sizeof *place);
            *status = event.status;
            if (!event.notified)
                return true;
            /* The awaited task runs only calls that the monitor has injected. */
            bool injected = event.syscall.args[MB_ARGS - 1] == monitor->cookie;
            mb_notify_answer(monitor, event.id, injected ? MB_LET_PASS : -ENOSYS);
        }
    }
    return false;
}

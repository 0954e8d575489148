/* Connecting a task to the X11 filter. */
#include "core/monitor/display_relay.h"

#include "core/monitor/audit.h"
#include "core/monitor/net/internal.h"
#include "protocol/display.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>

/* Every trapped call waits while the X11 filter answers, so the wait is bounded. */
enum { ANSWER_TIMEOUT_MS = 10000 };

void mb_display_relay(int denials,
                      void (*on_audit_event)(void *context, const struct mb_audit_event *event),
                      void *context)
{
    /* MSG_PEEK keeps a denial queued until it has been reported. If the monitor exits first, the
     * launcher reads the rest. */
    struct mb_display_denial denial;
    while (recv(denials, &denial, sizeof denial, MSG_PEEK) == sizeof denial) {
        struct mb_audit_event event = {MB_ACT_DISPLAY, .process = denial.conn_info.process,
                                       .depth = denial.conn_info.depth, .target = "clipboard"};
        memcpy(event.command, denial.conn_info.command, sizeof event.command - 1);
        if (denial.request[0] != '\0') {
            snprintf(event.target, sizeof event.target, "%.*s", (int)sizeof denial.request,
                     denial.request);
            snprintf(event.reason, sizeof event.reason, "it reaches beyond the box's own windows");
        }
        on_audit_event(context, &event);
        (void)recv(denials, &denial, sizeof denial, 0);
    }
}

static void *relay_in_thread(void *context)
{
    const struct mb_monitor_settings *settings = context;
    mb_display_relay(settings->grant->display.denials, settings->on_audit_event, settings->context);
    return NULL;
}

static bool is_watched(const struct mb_monitor_settings *settings)
{
    static bool relaying;
    pthread_t thread;
    if (!relaying && settings->on_audit_event != NULL)
        relaying = pthread_create(&thread, NULL, relay_in_thread, (void *)settings) == 0;
    return relaying;
}

int mb_display_listener(const struct mb_syscall_req *req)
{
    const struct mb_task *task = req->task;
    const struct mb_monitor_settings *settings = req->monitor->settings;
    struct mb_display_conn_info conn_info = {task->domain->serial, task->process,
                                             task->domain->depth, .clipboard = true,
                                             .watched = is_watched(settings)};
    for (const struct mb_domain *domain = task->domain; domain != NULL; domain = domain->outer) {
        if (domain->selected->box.display == NULL)
            return mb_audit_name(req, MB_ACT_DISPLAY, "display", NULL, -EACCES);
        conn_info.clipboard = conn_info.clipboard && domain->selected->box.clipboard != NULL;
    }
    char path[32];
    snprintf(path, sizeof path, "%d/comm", task->process);
    if (mb_read_start(req->monitor->proc, path, conn_info.command, sizeof conn_info.command) > 0)
        conn_info.command[strcspn(conn_info.command, "\n")] = '\0';

    /* The filter answers each request with one listener. After a time-out the socket is shut down,
     * or a late answer would go to the next request, perhaps from another box. */
    int control_socket = settings->grant->display.control_socket;
    if (send(control_socket, &conn_info, sizeof conn_info, MSG_NOSIGNAL) < 0)
        return -ECONNREFUSED;
    int ready;
    while ((ready = poll(&(struct pollfd){control_socket, POLLIN}, 1, ANSWER_TIMEOUT_MS)) < 0)
        continue;
    if (ready == 0)
        (void)shutdown(control_socket, SHUT_RDWR);
    int listener = mb_fd_receive(control_socket);
    return listener >= 0 ? listener : -ECONNREFUSED;
}

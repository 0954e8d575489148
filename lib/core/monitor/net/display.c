#include "core/monitor/net/display.h"

#include "core/monitor/audit.h"
#include "protocol/display.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>

/* The whole box waits meanwhile, so a server that is any slower is given up. */
enum { DOOR_MS = 10000 };

void mb_display_relay(int denials, void (*witness)(void *context, const struct mb_deed *deed),
                      void *context)
{
    /* Each stays queued until it has been told, so that the front finds what the monitor left. */
    struct mb_display_denial denial;
    while (recv(denials, &denial, sizeof denial, MSG_PEEK) == sizeof denial) {
        struct mb_deed deed = {MB_ACT_DISPLAY, .process = denial.ticket.process,
                               .depth = denial.ticket.depth, .target = "clipboard"};
        memcpy(deed.command, denial.ticket.command, sizeof deed.command - 1);
        if (denial.request[0] != '\0') {
            snprintf(deed.target, sizeof deed.target, "%.*s", (int)sizeof denial.request,
                     denial.request);
            snprintf(deed.reason, sizeof deed.reason, "it reaches beyond the box's own windows");
        }
        witness(context, &deed);
        (void)recv(denials, &denial, sizeof denial, 0);
    }
}

static void *relay_in_thread(void *context)
{
    const struct mb_charge *charge = context;
    mb_display_relay(charge->grant->display.denials, charge->witness, charge->context);
    return NULL;
}

static bool is_watched(const struct mb_charge *charge)
{
    static bool relaying;
    pthread_t thread;
    if (!relaying && charge->witness != NULL)
        relaying = pthread_create(&thread, NULL, relay_in_thread, (void *)charge) == 0;
    return relaying;
}

int mb_display_door(const struct mb_stop *stop)
{
    const struct mb_task *task = stop->task;
    const struct mb_charge *charge = stop->monitor->charge;
    struct mb_display_ticket ticket = {task->cell->serial, task->process, task->cell->depth,
                                       .clipboard = true, .watched = is_watched(charge)};
    for (const struct mb_cell *cell = task->cell; cell != NULL; cell = cell->outer) {
        if (cell->choice->box.display == NULL)
            return mb_witness_name(stop, MB_ACT_DISPLAY, "display", NULL, -EACCES);
        ticket.clipboard = ticket.clipboard && cell->choice->box.clipboard != NULL;
    }
    char path[32];
    snprintf(path, sizeof path, "%d/comm", task->process);
    if (mb_read_start(stop->monitor->proc, path, ticket.command, sizeof ticket.command) > 0)
        ticket.command[strcspn(ticket.command, "\n")] = '\0';

    /* Every ticket gets one answer, and is waited for, so no door can go to another box. */
    int desk = charge->grant->display.desk;
    if (send(desk, &ticket, sizeof ticket, MSG_NOSIGNAL) < 0)
        return -ECONNREFUSED;
    int ready;
    while ((ready = poll(&(struct pollfd){desk, POLLIN}, 1, DOOR_MS)) < 0)
        continue;
    if (ready == 0)
        (void)shutdown(desk, SHUT_RDWR);
    int door = mb_receive_fd(desk);
    return door >= 0 ? door : -ECONNREFUSED;
}

/* The worker's loop: sockets in, links out. */
#include "x11/filter.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "net/display.h"
#include "x11/link.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { GUESTS_MAX = 64, READ_BYTES = 256 << 10, UNREAD_BYTES_MAX = 1 << 20, TOLD_MAX = 256 };
enum { DOOR_SECONDS = 10 };

struct guest {
    struct mb_x_link link; /* first, so that a link leads to its guest */
    struct mb_display_ticket ticket;
    int client;   /* -1 once it has gone */
    bool at_door; /* `client` is still the listening socket */
    int server;   /* -1 once it has gone */
    int64_t came_at;
    bool stalled;            /* its server is not being read */
    uint32_t told[TOLD_MAX]; /* hashes of the denials that were reported */
};

struct worker {
    struct mb_x_server *server;
    int line;
    struct guest *guests[GUESTS_MAX];
    size_t count;
};

static void report(struct mb_x_link *link, const char *what)
{
    struct guest *guest = (struct guest *)link;
    uint32_t hash = mb_hash(1, what, strlen(what) + 1), *told = &guest->told[hash % TOLD_MAX];
    if (*told == hash)
        return;
    *told = hash;
    struct mb_display_denial denial = {guest->ticket};
    snprintf(denial.request, sizeof denial.request, "%s", what);
    (void)send(MB_DISPLAY_DENIALS, &denial, sizeof denial, MSG_NOSIGNAL);
}

static int await_fd(int line)
{
    (void)poll(&(struct pollfd){line, POLLIN}, 1, -1);
    return mb_receive_fd(line);
}

static struct mb_x_party *party_for(const struct worker *worker,
                                    const struct mb_display_ticket *ticket)
{
    for (size_t i = 0; i < worker->count; i++)
        if (worker->guests[i]->ticket.party == ticket->party)
            return worker->guests[i]->link.party;
    struct mb_x_party *party = mb_heap(1, sizeof *party);
    *party = (struct mb_x_party){worker->server, ticket->party, ticket->clipboard};
    return party;
}

/* False once the line has closed. */
static bool take_guest(struct worker *worker)
{
    struct mb_display_ticket ticket;
    if (recv(worker->line, &ticket, sizeof ticket, 0) != sizeof ticket)
        return false;
    MB_OWNED_FD listener = await_fd(worker->line);
    MB_OWNED_FD server = await_fd(worker->line);
    char taken = listener >= 0 && server >= 0 && worker->count < GUESTS_MAX;
    if (taken) {
        struct guest *guest = mb_heap(1, sizeof *guest);
        *guest = (struct guest){.link.deny = ticket.watched ? report : NULL,
                                .ticket = ticket,
                                .client = mb_fd_give(&listener),
                                .at_door = true,
                                .came_at = worker->server->now,
                                .server = mb_fd_give(&server)};
        mb_x_link_join(&guest->link, party_for(worker, &ticket));
        worker->guests[worker->count++] = guest;
    }
    return send(worker->line, &taken, 1, MSG_NOSIGNAL) == 1;
}

/* Returns the number of bytes, and closes `*fd` at its end. */
static size_t fill(int *fd, struct mb_buffer *buffer)
{
    ssize_t size = recv(*fd, mb_buffer_room(buffer, READ_BYTES), READ_BYTES, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        mb_fd_drop(fd);
    buffer->end += size > 0 ? (size_t)size : 0;
    return size > 0 ? (size_t)size : 0;
}

/* What can no longer be delivered is dropped. The reading side will find the end. */
static void drain(int fd, struct mb_buffer *buffer)
{
    size_t waiting = mb_buffer_size(buffer);
    if (waiting == 0)
        return;
    ssize_t size = send(fd, mb_buffer_head(buffer), waiting, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0 || errno != EAGAIN)
        mb_buffer_drop(buffer, size >= 0 ? (size_t)size : waiting);
}

static bool hear_client(struct guest *guest)
{
    if (guest->at_door) {
        mb_fd_replace(&guest->client, accept4(guest->client, NULL, NULL, SOCK_CLOEXEC));
        guest->at_door = false;
        return true;
    }
    if (fill(&guest->client, &guest->link.from_client) == 0)
        return false;
    if (!mb_x_hear_client(&guest->link))
        mb_fd_drop(&guest->client);
    return true;
}

static void serve(struct guest *guest, int client_events, int server_events)
{
    struct mb_x_link *link = &guest->link;
    if (client_events & POLLIN)
        (void)hear_client(guest);
    else if (client_events & (POLLHUP | POLLERR) ||
             (guest->at_door && link->party->server->now > guest->came_at + DOOR_SECONDS))
        mb_fd_drop(&guest->client);
    if (server_events & (POLLIN | POLLHUP | POLLERR) &&
        fill(&guest->server, &link->from_server) > 0 && !mb_x_hear_server(link))
        mb_fd_drop(&guest->server);
    if (guest->client < 0)
        mb_x_retire(link);
    drain(guest->client, &link->to_client);
    bool stalled = mb_buffer_size(&link->to_client) >= UNREAD_BYTES_MAX;
    if (guest->stalled && !stalled)
        mb_x_doubt(link);
    guest->stalled = stalled;
    drain(guest->server, &link->to_server);
}

/* If the server itself closes a link whose ids the others use, those ids are at once another's. */
static bool is_over(const struct guest *guest)
{
    if (guest->server >= 0)
        return guest->client < 0 && mb_x_may_close(&guest->link);
    for (struct mb_x_link *link = guest->link.party->links; link != NULL; link = link->next)
        if (guest->link.lent)
            mb_fd_drop(&((struct guest *)link)->server);
    return true;
}

static void see_off(struct guest *guest)
{
    struct mb_x_party *party = guest->link.party;
    mb_fd_drop(&guest->client);
    mb_fd_drop(&guest->server);
    mb_x_link_leave(&guest->link);
    if (party->links == NULL)
        free(party);
    free(guest);
}

static void see_off_finished(struct worker *worker)
{
    for (size_t i = 0; i < worker->count;)
        if (is_over(worker->guests[i])) {
            see_off(worker->guests[i]);
            worker->guests[i] = worker->guests[--worker->count];
            i = 0;
        } else {
            i++;
        }
}

static struct pollfd interest(int fd, bool reads, const struct mb_buffer *out)
{
    return (struct pollfd){fd, (reads ? POLLIN : 0) | (mb_buffer_size(out) > 0 ? POLLOUT : 0)};
}

void mb_x_work(struct mb_x_server *server, int line)
{
    struct worker worker = {server, line};
    struct pollfd sources[1 + 2 * GUESTS_MAX] = {{line, POLLIN}};
    do {
        for (size_t i = 0; i < worker.count; i++) {
            const struct guest *guest = worker.guests[i];
            const struct mb_x_link *link = &guest->link;
            sources[1 + 2 * i] =
                interest(guest->client, !mb_x_is_backed_up(link), &link->to_client);
            sources[2 + 2 * i] = interest(guest->server, !guest->stalled, &link->to_server);
        }
        if (poll(sources, 1 + 2 * worker.count, -1) < 0)
            continue;
        server->now = mb_now() / 1000000000;
        for (size_t i = 0; i < worker.count; i++)
            serve(worker.guests[i], sources[1 + 2 * i].revents, sources[2 + 2 * i].revents);
        see_off_finished(&worker);
    } while (sources[0].revents == 0 || take_guest(&worker));

    /* The program has ended, but its last requests may hold denials. */
    for (size_t i = 0; i < worker.count; i++) {
        struct guest *guest = worker.guests[i];
        while (guest->client >= 0 && !mb_x_is_backed_up(&guest->link) && hear_client(guest))
            continue;
        see_off(guest);
    }
}

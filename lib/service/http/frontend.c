/* The frontend process: its seccomp filter, connections, event loop and shutdown. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/self_sandbox/self_sandbox.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    SURPLUS_MAX = 64, /* connections that are kept only to be told that there are too many */
    ACCEPTS_AT_ONCE = 64,
    PIECE_BYTES = 65536,
    TICK_MS = 100, /* tasks age and deadlines pass even when no socket is active */
    LAST_WORDS_NS = MB_SECOND,
};
static const rlim_t MEMORY_BYTES = (rlim_t)4 << 30;

static int listener;
static int64_t stop_began;

static void welcome(int fd, const struct sockaddr_storage *peer)
{
    struct mb_http_client *client = mb_heap_alloc(1, sizeof *client);
    *client = (struct mb_http_client){mb_http_frontend.clients, fd,
                                      .surplus = mb_http_frontend.client_count >=
                                                 mb_http_frontend.site->connections};
    const void *address = peer->ss_family == AF_INET
                              ? (const void *)&((const struct sockaddr_in *)peer)->sin_addr
                              : (const void *)&((const struct sockaddr_in6 *)peer)->sin6_addr;
    (void)inet_ntop(peer->ss_family, address, client->address, sizeof client->address);
    mb_http_frontend.clients = client;
    mb_http_frontend.client_count++;
    mb_http_set_deadline(client, MB_PATIENCE_SECONDS);
}

static void accept_some(void)
{
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        struct sockaddr_storage peer = {0};
        socklen_t size = sizeof peer;
        int fd = accept4(listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0)
            return;
        if (mb_http_frontend.client_count < mb_http_frontend.site->connections + SURPLUS_MAX)
            welcome(fd, &peer);
        else
            close(fd);
    }
}

static void forget_those_gone(void)
{
    for (struct mb_http_client **place = &mb_http_frontend.clients, *one; (one = *place) != NULL;) {
        if (one->phase != MB_GONE) {
            place = &one->next;
            continue;
        }
        *place = one->next;
        mb_http_frontend.client_count--;
        close(one->socket);
        wslay_event_context_free(one->websocket);
        mb_bytes_free(&one->in);
        mb_bytes_free(&one->answer);
        free(one);
    }
}

/* Reads once, so that a fast client cannot starve the others. */
static void receive(struct mb_http_client *client)
{
    char piece[PIECE_BYTES];
    int got = mb_checked(read(client->socket, piece, sizeof piece));
    if (got == -EAGAIN || got == -EINTR || (got > 0 && client->phase == MB_LINGERING))
        return;
    if (got == 0 && client->phase == MB_ANSWERING && !client->ended) {
        client->ended = true;
    } else if (got <= 0) {
        mb_http_drop(client);
    } else {
        mb_bytes_add(&client->in, piece, (size_t)got);
        if (client->websocket == NULL)
            mb_http_receive(client, (size_t)got);
        if (client->websocket != NULL)
            mb_http_websocket_receive(client);
    }
}

static bool is_open(const struct mb_http_client *client)
{
    return client->phase != MB_LINGERING && client->phase != MB_GONE;
}

/* A client, and what poll(2) says of its socket and of its worker's. */
struct watched {
    struct mb_http_client *client;
    const struct pollfd *own, *worker; /* the second may be NULL */
};

static void attend(const struct watched *watched)
{
    struct mb_http_client *client = watched->client;
    if (watched->worker != NULL && (watched->worker->revents & POLLOUT))
        mb_http_task_flush(&client->task);
    if (watched->worker != NULL && (watched->worker->revents & ~POLLOUT))
        mb_http_task_receive(client);
    if (watched->own->revents & POLLOUT)
        client->choked = false;
    if (watched->own->revents & ~POLLOUT)
        receive(client);
    if (client->deadline != 0 && mb_now() > client->deadline) {
        if (is_open(client) && client->websocket == NULL)
            mb_http_time_out(client);
        else
            mb_http_drop(client);
    }
    if (is_open(client) && client->websocket != NULL)
        mb_http_websocket_advance(client);
    else if (is_open(client))
        mb_http_advance(client);
}

static void begin_stop(void)
{
    mb_http_frontend.stopping = true;
    stop_began = mb_now();
    accept_some();
    mb_fd_drop(&listener);
    for (struct mb_http_client *one = mb_http_frontend.clients; one != NULL; one = one->next)
        if (one->phase == MB_IDLE && one->websocket == NULL)
            mb_http_set_deadline(one, 1);
}

static struct pollfd source(int fd, bool reads, bool writes)
{
    return (struct pollfd){fd, (short)((reads ? POLLIN : 0) | (writes ? POLLOUT : 0))};
}

/* Both arrays have room for as many clients as there can be. */
static int take_turn(struct pollfd *sources, struct watched *watched)
{
    size_t count = 0, clients = 0;
    sources[count++] = source(listener, true, false);
    sources[count++] =
        source(mb_http_frontend.stopping ? -1 : mb_http_frontend.control, true, false);
    for (struct mb_http_client *one = mb_http_frontend.clients; one != NULL; one = one->next) {
        bool working = one->task.state == MB_WORKING;
        watched[clients++] =
            (struct watched){one, &sources[count], working ? &sources[count + 1] : NULL};
        sources[count++] = source(one->socket, !one->ended, one->choked);
        if (working)
            sources[count++] = source(one->task.worker_socket, true, one->task.out.size > 0);
    }
    if (poll(sources, count, clients > 0 ? TICK_MS : -1) < 0)
        return errno == EINTR ? 0 : -errno;
    if (sources[1].revents != 0)
        begin_stop();
    for (size_t i = 0; i < clients; i++)
        attend(&watched[i]);
    forget_those_gone();
    if (sources[0].revents != 0 && !mb_http_frontend.stopping)
        accept_some();
    mb_http_run_queue();
    return 0;
}

static int seal(void)
{
    const struct mb_allowed_call more[] = {
        {SCMP_SYS(gettimeofday)},
        {SCMP_SYS(read)},
        /* With other flags, it could open a TCP connection. */
        {SCMP_SYS(sendmsg), {2, SCMP_CMP_EQ, MSG_DONTWAIT | MSG_NOSIGNAL}},
        {SCMP_SYS(socketpair), {1, SCMP_CMP_EQ, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC}},
        {SCMP_SYS(time)},
        {SCMP_SYS(write)},
    };
    return mb_self_sandbox(MEMORY_BYTES, more, MB_COUNT(more));
}

static bool has_stopped(void)
{
    int64_t overdue = mb_now() - stop_began - (int64_t)mb_http_frontend.site->stop_time;
    if (!mb_http_frontend.stopping || overdue < 0)
        return mb_http_frontend.stopping && mb_http_frontend.clients == NULL;
    for (struct mb_http_client *one = mb_http_frontend.clients; one != NULL; one = one->next)
        if (one->task.state == MB_WAITING || one->task.state == MB_WORKING)
            mb_http_task_abandon(one);
    return mb_http_frontend.clients == NULL || overdue > LAST_WORDS_NS;
}

int mb_http_frontend_main(const struct mb_http_site *site, int listening, int control,
                          struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    size_t most = (size_t)site->connections + SURPLUS_MAX;
    struct pollfd *sources = mb_arena_alloc(&arena, 2 * most + 2, sizeof *sources);
    struct watched *watched = mb_arena_alloc(&arena, most, sizeof *watched);
    mb_http_frontend = (struct mb_http_frontend){site, control};
    listener = listening;
    int result = mb_checked(fcntl(listener, F_SETFL, O_NONBLOCK));
    if (result < 0 || (result = seal()) < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot confine the server");
    while (result == 0 && !has_stopped())
        result = take_turn(sources, watched);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot wait for clients") : 0;
}

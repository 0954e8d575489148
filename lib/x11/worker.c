/* The worker's loop: sockets in, connections out. */
#include "x11/filter.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "protocol/display.h"
#include "x11/connection.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { SESSIONS_MAX = 64, READ_BYTES = 256 << 10, UNREAD_BYTES_MAX = 1 << 20, TOLD_MAX = 256 };
enum { LISTENER_SECONDS = 10 };

struct session {
    struct mb_x_connection conn; /* first, so that a connection leads to its session */
    struct mb_display_conn_info conn_info;
    int client;       /* -1 once it has gone */
    bool at_listener; /* `client` is still the listening socket */
    int server;       /* -1 once it has gone */
    int64_t came_at;
    bool stalled;            /* its server is not being read */
    uint32_t told[TOLD_MAX]; /* hashes of the denials that were reported */
};

struct worker {
    struct mb_x_server *server;
    int broker_socket;
    struct session *sessions[SESSIONS_MAX];
    size_t count;
};

static void report(struct mb_x_connection *conn, const char *what)
{
    struct session *session = (struct session *)conn;
    uint32_t hash = mb_text_hash(1, what, strlen(what) + 1),
             *told = &session->told[hash % TOLD_MAX];
    if (*told == hash)
        return;
    *told = hash;
    struct mb_display_denial denial = {session->conn_info};
    snprintf(denial.request, sizeof denial.request, "%s", what);
    (void)send(MB_DISPLAY_DENIALS, &denial, sizeof denial, MSG_NOSIGNAL);
}

static int await_fd(int broker_socket)
{
    (void)poll(&(struct pollfd){broker_socket, POLLIN}, 1, -1);
    return mb_fd_receive(broker_socket);
}

static struct mb_x_group *group_for(const struct worker *worker,
                                    const struct mb_display_conn_info *conn_info)
{
    for (size_t i = 0; i < worker->count; i++)
        if (worker->sessions[i]->conn_info.group == conn_info->group)
            return worker->sessions[i]->conn.group;
    struct mb_x_group *group = mb_heap_alloc(1, sizeof *group);
    *group = (struct mb_x_group){worker->server, conn_info->group, conn_info->clipboard};
    return group;
}

/* False once the broker_socket has closed. */
static bool take_session(struct worker *worker)
{
    struct mb_display_conn_info conn_info;
    if (recv(worker->broker_socket, &conn_info, sizeof conn_info, 0) != sizeof conn_info)
        return false;
    MB_OWNED_FD listener = await_fd(worker->broker_socket);
    MB_OWNED_FD server = await_fd(worker->broker_socket);
    char taken = listener >= 0 && server >= 0 && worker->count < SESSIONS_MAX;
    if (taken) {
        struct session *session = mb_heap_alloc(1, sizeof *session);
        *session = (struct session){.conn.deny = conn_info.watched ? report : NULL,
                                    .conn_info = conn_info,
                                    .client = mb_fd_give(&listener),
                                    .at_listener = true,
                                    .came_at = worker->server->now,
                                    .server = mb_fd_give(&server)};
        mb_x_group_join(&session->conn, group_for(worker, &conn_info));
        worker->sessions[worker->count++] = session;
    }
    return send(worker->broker_socket, &taken, 1, MSG_NOSIGNAL) == 1;
}

/* Returns the number of bytes, and closes `*fd` at its end. */
static size_t fill(int *fd, struct mb_bytes *buffer)
{
    ssize_t size = recv(*fd, mb_bytes_room(buffer, READ_BYTES), READ_BYTES, MSG_DONTWAIT);
    if (size == 0 || (size < 0 && errno != EAGAIN))
        mb_fd_drop(fd);
    mb_bytes_commit(buffer, size > 0 ? (size_t)size : 0);
    return size > 0 ? (size_t)size : 0;
}

/* What can no longer be delivered is dropped. The reading side will find the end. */
static void drain(int fd, struct mb_bytes *buffer)
{
    size_t waiting = buffer->size;
    if (waiting == 0)
        return;
    ssize_t size = send(fd, buffer->data, waiting, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0 || errno != EAGAIN)
        mb_bytes_consume(buffer, size >= 0 ? (size_t)size : waiting);
}

static bool hear_client(struct session *session)
{
    if (session->at_listener) {
        mb_fd_replace(&session->client, accept4(session->client, NULL, NULL, SOCK_CLOEXEC));
        session->at_listener = false;
        return true;
    }
    if (fill(&session->client, &session->conn.from_client) == 0)
        return false;
    if (!mb_x_process_client(&session->conn))
        mb_fd_drop(&session->client);
    return true;
}

static void serve(struct session *session, int client_events, int server_events)
{
    struct mb_x_connection *conn = &session->conn;
    if (client_events & POLLIN)
        (void)hear_client(session);
    else if (client_events & (POLLHUP | POLLERR) ||
             (session->at_listener &&
              conn->group->server->now > session->came_at + LISTENER_SECONDS))
        mb_fd_drop(&session->client);
    if (server_events & (POLLIN | POLLHUP | POLLERR) &&
        fill(&session->server, &conn->from_server) > 0 && !mb_x_process_server(conn))
        mb_fd_drop(&session->server);
    if (session->client < 0)
        mb_x_retire(conn);
    drain(session->client, &conn->to_client);
    bool stalled = conn->to_client.size >= UNREAD_BYTES_MAX;
    if (session->stalled && !stalled)
        mb_x_mark_events_stale(conn);
    session->stalled = stalled;
    drain(session->server, &conn->to_server);
}

/* If the server closes a connection whose ids the rest of the group uses, it may give those ids to
 * an unconfined client at once. */
static bool is_over(const struct session *session)
{
    if (session->server >= 0)
        return session->client < 0 && mb_x_may_close(&session->conn);
    for (struct mb_x_connection *conn = session->conn.group->connections; conn != NULL;
         conn = conn->next)
        if (session->conn.lent)
            mb_fd_drop(&((struct session *)conn)->server);
    return true;
}

static void see_off(struct session *session)
{
    struct mb_x_group *group = session->conn.group;
    mb_fd_drop(&session->client);
    mb_fd_drop(&session->server);
    mb_x_group_leave(&session->conn);
    if (group->connections == NULL)
        free(group);
    free(session);
}

static void see_off_finished(struct worker *worker)
{
    for (size_t i = 0; i < worker->count;)
        if (is_over(worker->sessions[i])) {
            see_off(worker->sessions[i]);
            worker->sessions[i] = worker->sessions[--worker->count];
            i = 0;
        } else {
            i++;
        }
}

static struct pollfd interest(int fd, bool reads, const struct mb_bytes *out)
{
    return (struct pollfd){fd, (reads ? POLLIN : 0) | (out->size > 0 ? POLLOUT : 0)};
}

void mb_x_worker_main(struct mb_x_server *server, int broker_socket)
{
    struct worker worker = {server, broker_socket};
    struct pollfd sources[1 + 2 * SESSIONS_MAX] = {{broker_socket, POLLIN}};
    do {
        for (size_t i = 0; i < worker.count; i++) {
            const struct session *session = worker.sessions[i];
            const struct mb_x_connection *conn = &session->conn;
            sources[1 + 2 * i] =
                interest(session->client, !mb_x_is_backed_up(conn), &conn->to_client);
            sources[2 + 2 * i] = interest(session->server, !session->stalled, &conn->to_server);
        }
        if (poll(sources, 1 + 2 * worker.count, -1) < 0)
            continue;
        server->now = mb_now() / MB_SECOND;
        for (size_t i = 0; i < worker.count; i++)
            serve(worker.sessions[i], sources[1 + 2 * i].revents, sources[2 + 2 * i].revents);
        see_off_finished(&worker);
    } while (sources[0].revents == 0 || take_session(&worker));

    /* The program has ended, but its last requests may hold denials. */
    for (size_t i = 0; i < worker.count; i++) {
        struct session *session = worker.sessions[i];
        while (session->client >= 0 && !mb_x_is_backed_up(&session->conn) && hear_client(session))
            continue;
        see_off(session);
    }
}

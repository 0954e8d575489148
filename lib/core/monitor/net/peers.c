/* Who is at the other end of a unix socket. The kernel takes whoever called listen(2) or connect(2)
 * for the peer, and that is the monitor. So the monitor notes the true process under the socket's
 * name, which the other end can read even after a close(2). A client that has no name gets an
 * abstract one that holds its process id. The program is not shown that name. */
#include "core/monitor/net/bound.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/syscall.h>

#define CLIENT_PREFIX "mapbox-client-"
enum { PEER_PIDFD = 77 }; /* SO_PEERPIDFD, from Linux 6.5 */

/* The process id in a client's name, or 0 if this is no such name. */
static pid_t client_of(const struct mb_socket_address *address)
{
    const char *name = mb_unix_name(address);
    return address->raw.ss_family == AF_UNIX &&
                   memcmp(name, "\0" CLIENT_PREFIX, sizeof CLIENT_PREFIX) == 0
               ? (pid_t)strtol(name + sizeof CLIENT_PREFIX, NULL, 10)
               : 0;
}

void mb_peer_restore_name(const struct mb_monitor *monitor, struct mb_socket_address *address)
{
    const struct mb_bound_socket *bound = mb_bound_find(monitor, address);
    if (bound != NULL)
        *address = bound->given;
    else if (client_of(address) != 0)
        *address = (struct mb_socket_address){{AF_UNIX}, MB_UNIX_NAME_AT};
}

void mb_peer_note(const struct mb_syscall_req *req, int socket)
{
    struct mb_socket_address own;
    struct mb_bound_socket *bound =
        mb_socket_own_address(socket, &own) == 0 ? mb_bound_find(req->monitor, &own) : NULL;
    if (bound != NULL)
        bound->process = req->task->process;
}

static bool is_own_listener(const struct mb_monitor *monitor, int file)
{
    struct stat status;
    if (fstat(file, &status) < 0)
        return false;
    for (const struct mb_bound_socket *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (mb_same_file(&bound->status, &status))
            return bound->process != 0 && mb_bound_file_is_open(file);
    return false;
}

void mb_peer_note_client(const struct mb_syscall_req *req, const struct mb_socket *socket, int file)
{
    if (socket->type == SOCK_DGRAM)
        return;
    mb_peer_note(req, socket->fd);
    /* An untrapped accept(2) would show the name. And a program whose connect(2) is refused may go
     * on to bind that socket. */
    uint64_t random;
    if (!(req->monitor->settings->traps & MB_TRAP_ACCEPT) || !is_own_listener(req->monitor, file) ||
        getrandom(&random, sizeof random, 0) < 0)
        return;
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    int length = snprintf(name.sun_path + 1, sizeof name.sun_path - 1, CLIENT_PREFIX "%d-%" PRIx64,
                          req->task->process, random);
    /* This fails for a socket that has a name. */
    (void)bind(socket->fd, (struct sockaddr *)&name, (socklen_t)(MB_UNIX_NAME_AT + 1 + length));
}

static int read_peer(const struct mb_monitor *monitor, int socket, struct ucred *peer)
{
    MB_TRY(
        mb_checked(getsockopt(socket, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer})));
    struct mb_socket_address name = {.size = sizeof name.raw};
    if (peer->pid != getpid() || getpeername(socket, (struct sockaddr *)&name.raw, &name.size) < 0)
        return 0;
    const struct mb_bound_socket *bound = mb_bound_find(monitor, &name);
    pid_t process = bound != NULL ? bound->process : client_of(&name);
    if (process != 0)
        peer->pid = process;
    return 0;
}

long mb_op_get_option(struct mb_syscall_req *req)
{
    int option = (int)mb_syscall_arg(req, ARG_OPTION);
    if ((int)mb_syscall_arg(req, ARG_LEVEL) != SOL_SOCKET ||
        (option != SO_PEERCRED && option != PEER_PIDFD))
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    struct ucred peer;
    int room;
    MB_TRY(mb_socket_get(req, &socket));
    MB_TRY(read_peer(req->monitor, socket.fd, &peer));
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_SIZE), &room, sizeof room));
    if (room < 0)
        return -EINVAL;
    int size = sizeof peer, number;
    const void *value = &peer;
    if (option == PEER_PIDFD) {
        /* A pidfd can carry a signal. On this errno, callers fall back on SO_PEERCRED. */
        MB_OWNED_FD pidfd = mb_checked(syscall(SYS_pidfd_open, peer.pid, 0));
        if (pidfd < 0 || !mb_task_is_own(req->monitor, peer.pid))
            return -ENOPROTOOPT;
        MB_TRY(number = mb_task_give_fd(req, pidfd, true));
        value = &number;
        size = sizeof number;
    }
    size = size < room ? size : room;
    MB_TRY(mb_task_write(req, mb_syscall_arg(req, ARG_VALUE), value, (size_t)size));
    return mb_task_write(req, mb_syscall_arg(req, ARG_SIZE), &size, sizeof size);
}

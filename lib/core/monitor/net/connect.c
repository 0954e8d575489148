/* connect(2). Another thread could change the address or the descriptor after the check, so the
 * monitor connects its own copies of both. */
#include "core/monitor/net/handshakes.h"

#include "core/kernel/net_namespace.h"
#include "core/monitor/trace/notify.h"

#include <fcntl.h>
#include <sys/syscall.h>

struct connection {
    struct mb_blocking_call blocking;
    struct mb_socket_address address;
};

static long connect_in_thread(struct mb_blocking_call *blocking)
{
    const struct mb_socket_address *address = &((struct connection *)blocking)->address;
    return mb_checked(connect(blocking->fd, (const struct sockaddr *)&address->raw, address->size));
}

static long connect_to_own_listener(struct mb_blocking_call *blocking)
{
    return mb_handshake_connect(blocking->fd, &((struct connection *)blocking)->address);
}

/* Of a destination that is permitted: is that only because the box listens there, on the host? */
static bool relies_on_listener(const struct mb_syscall_req *req, const struct mb_socket *socket,
                               const struct mb_socket_address *address)
{
    struct mb_endpoint peer;
    return socket->type == SOCK_STREAM && !mb_net_namespace_entered() &&
           mb_endpoint_read(&address->raw, address->size, &peer) &&
           !mb_net_allows(&req->task->domain->grant->network, MB_CONNECT, MB_TCP, peer);
}

/* When a real UDP socket is connected to the box's name server, dup3(2) puts a DNS proxy socket in
 * its place. */
static long replace_with_dns_proxy(struct mb_syscall_req *req, const struct mb_socket *socket)
{
    uint64_t number = mb_syscall_arg(req, ARG_FD);
    MB_OWNED_FD fd = mb_dns_proxy_open(req, fcntl(socket->fd, F_GETFL) & O_NONBLOCK);
    MB_TRY(fd);
    if (req->task->untraced)
        return mb_notify_replace_fd(req, fd, (int)number);
    long flags = mb_inject(req, MB_CALL(fcntl, number, F_GETFD));
    int spare = mb_task_give_fd(req, fd, true);
    MB_TRY(spare);
    long result =
        mb_inject(req, MB_CALL(dup3, (uint64_t)spare, number, flags == FD_CLOEXEC ? O_CLOEXEC : 0));
    (void)mb_inject(req, MB_CALL(close, (uint64_t)spare));
    return result < 0 ? result : 0;
}

long mb_op_connect(struct mb_syscall_req *req)
{
    struct mb_socket_address address;
    MB_TRY(mb_socket_address_read(req, mb_syscall_arg(req, ARG_ADDRESS),
                                  mb_syscall_arg(req, ARG_ADDRESS_SIZE), &address));
    MB_OWNED_FD file = -1;
    if (address.raw.ss_family == AF_UNIX) {
        MB_TRY(file = mb_unix_find(req, &address));
        MB_TRY(mb_unix_address(file, NULL, &address));
    }
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    bool to_dns_proxy = mb_dns_proxy_has_address(req, &address);
    if (mb_dns_proxy_has_socket(&socket, &address))
        return to_dns_proxy ? 0 : mb_dns_proxy_refuse(req, &address);
    if (to_dns_proxy && socket.type == SOCK_DGRAM)
        return replace_with_dns_proxy(req, &socket);
    if (file >= 0 && socket.family != AF_UNIX)
        return -EAFNOSUPPORT;
    /* AF_UNSPEC only undoes a connection. */
    if (file < 0 && address.raw.ss_family != AF_UNSPEC)
        MB_TRY(mb_socket_permit_destination(req, &socket, &address));

    /* Always in a thread: the program can clear O_NONBLOCK at any moment, and stall the monitor. */
    struct connection *connection = mb_heap_alloc(1, sizeof *connection);
    connection->address = address;
    connection->blocking.work =
        relies_on_listener(req, &socket, &address) ? connect_to_own_listener : connect_in_thread;
    connection->blocking.fd = mb_fd_give(&socket.fd);
    connection->blocking.other_fd = mb_fd_give(&file);
    return mb_blocking_call_defer(req, &connection->blocking);
}

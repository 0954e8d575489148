/* connect(2). Another thread could change the address or the descriptor after the check, so the
 * monitor connects its own copies of both. */
#include "core/monitor/net/handshakes.h"

#include "core/kernel/net_namespace.h"
#include "core/monitor/net/bound.h"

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

long mb_op_connect(struct mb_syscall_req *req)
{
    struct mb_socket_address address;
    MB_TRY(mb_socket_address_read(req, mb_syscall_arg(req, ARG_ADDRESS),
                                  mb_syscall_arg(req, ARG_ADDRESS_SIZE), &address));
    MB_OWNED_FD file = -1;
    if (address.raw.ss_family == AF_UNIX)
        MB_TRY(file = mb_unix_find(req, &address));
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    bool to_dns_proxy = mb_dns_proxy_has_address(req, &address);
    if (mb_dns_proxy_has_socket(&socket, &address))
        return to_dns_proxy ? 0 : mb_dns_proxy_refuse(req, &address);
    if (to_dns_proxy && socket.type == SOCK_DGRAM)
        return mb_dns_proxy_replace(req, &socket);
    if (file >= 0 && (socket.family != AF_UNIX || socket.udp_family != 0))
        return -EAFNOSUPPORT;
    /* AF_UNSPEC only undoes a connection. */
    if (file < 0 && address.raw.ss_family != AF_UNSPEC) {
        if (socket.udp_family != 0)
            MB_TRY(file = mb_private_udp_find(req, &socket, &address));
        else
            MB_TRY(mb_socket_permit_destination(req, &socket, &address));
    }
    if (file >= 0) {
        MB_TRY(mb_unix_address(file, NULL, &address));
        mb_peer_note_client(req, &socket, file);
    }

    /* Always in a thread: the program can clear O_NONBLOCK at any moment, and stall the monitor. */
    struct connection *connection = mb_heap_alloc(1, sizeof *connection);
    connection->address = address;
    connection->blocking.work =
        relies_on_listener(req, &socket, &address) ? connect_to_own_listener : connect_in_thread;
    connection->blocking.fd = mb_fd_give(&socket.fd);
    connection->blocking.other_fd = mb_fd_give(&file);
    return mb_blocking_call_defer(req, &connection->blocking);
}

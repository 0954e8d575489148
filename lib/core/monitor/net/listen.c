/* bind(2), listen(2) and accept(2). A connection from a peer that the box does not allow is reset,
 * and the program never sees it. */
#include "core/monitor/net/loopback.h"

#include "base/text.h"
#include "core/kernel/net_namespace.h"
#include "core/monitor/audit.h"

#include <stddef.h>
#include <sys/un.h>

static struct mb_endpoint own_endpoint(int socket)
{
    struct mb_socket_address address;
    struct mb_endpoint own = {.port = 0};
    if (mb_socket_own_address(socket, &address) == 0)
        (void)mb_endpoint_read(&address.raw, address.size, &own);
    return own;
}

static uint16_t own_port(int socket)
{
    return own_endpoint(socket).port;
}

static unsigned protocol_of(const struct mb_socket *socket)
{
    return socket->type == SOCK_STREAM ? MB_TCP : MB_UDP;
}

static bool serves(const struct mb_syscall_req *req, const struct mb_socket *socket, uint16_t port)
{
    return mb_net_serves(&req->task->domain->grant->network, protocol_of(socket), port);
}

static int permit_port(const struct mb_syscall_req *req, const struct mb_socket *socket,
                       uint16_t port)
{
    return mb_audit_peer(req, MB_ACT_LISTEN, protocol_of(socket),
                         (struct mb_endpoint){.port = port},
                         serves(req, socket, port) ? 0 : -EACCES);
}

/* The user's own listener takes every peer, unless the box's rules pick among peers. */
static bool admits_all(const struct mb_syscall_req *req, int socket)
{
    const struct mb_domain *domain = req->task->domain;
    struct stat status;
    return mb_loopback_granted(req) && domain->outer == NULL && fstat(socket, &status) == 0 &&
           mb_inherited_rights(&domain->grant->inherited, &status) != 0 &&
           !mb_net_needs(domain->grant->network.rules).picks_peers;
}

long mb_op_bind(struct mb_syscall_req *req)
{
    struct mb_socket_address address;
    struct mb_endpoint own;
    MB_TRY(mb_socket_address_read(req, mb_syscall_arg(req, ARG_ADDRESS),
                                  mb_syscall_arg(req, ARG_ADDRESS_SIZE), &address));
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    if (socket.udp_family != 0)
        return mb_private_udp_bind(req, &socket, &address);
    if (socket.family == AF_UNIX && address.raw.ss_family == AF_NETLINK)
        return mb_interfaces_bind(socket.fd, &address);
    if (socket.family == AF_UNIX && !mb_dns_proxy_has_socket(&socket, &address))
        return mb_unix_bind(req, socket.fd, &address);
    if (!mb_endpoint_read(&address.raw, address.size, &own))
        return -EINVAL;
    /* A resolver binds port 0 before it asks the DNS proxy. */
    if (socket.family == AF_UNIX)
        return own.port == 0 ? 0 : -EACCES;
    if (!mb_socket_is_inet(socket.family))
        return -EACCES;
    /* Clients bind port 0 too. What the kernel then picks is judged if it comes to listening. */
    if (own.port != 0)
        MB_TRY(!serves(req, &socket, own.port) && mb_loopback_covers(req, &socket, own)
                   ? mb_loopback_prepare_bind(&socket, &address)
                   : permit_port(req, &socket, own.port));
    return mb_checked(bind(socket.fd, (struct sockaddr *)&address.raw, address.size));
}

static int listen_to_internet(const struct mb_syscall_req *req, const struct mb_socket *socket,
                              int backlog)
{
    if (own_port(socket->fd) == 0) {
        struct sockaddr_storage any = {.ss_family = (sa_family_t)socket->family};
        (void)bind(socket->fd, (struct sockaddr *)&any, sizeof any);
    }
    uint16_t port = own_port(socket->fd);
    if (mb_loopback_covers(req, socket, own_endpoint(socket->fd)) &&
        !(admits_all(req, socket->fd) && !serves(req, socket, port))) {
        MB_TRY(mb_loopback_prepare_listen(socket->fd, serves(req, socket, port)));
        if (!serves(req, socket, port))
            return mb_checked(listen(socket->fd, backlog));
    }
    MB_TRY(permit_port(req, socket, port));
    MB_TRY(mb_checked(listen(socket->fd, backlog)));
    /* A connect(2) that fails in another thread releases an automatically bound port, and listen(2)
     * then picks a new one. So the port is checked again. */
    int result = own_port(socket->fd) == port ? 0 : permit_port(req, socket, own_port(socket->fd));
    if (result < 0)
        (void)shutdown(socket->fd, SHUT_RDWR);
    return result;
}

long mb_op_listen(struct mb_syscall_req *req)
{
    int backlog = (int)mb_syscall_arg(req, ARG_BACKLOG);
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    if (mb_socket_is_inet(socket.family))
        return socket.type == SOCK_STREAM ? listen_to_internet(req, &socket, backlog) : -EOPNOTSUPP;
    struct mb_socket_address address;
    MB_TRY(mb_socket_own_address(socket.fd, &address));
    /* An abstract name is open to the whole machine. */
    if (socket.family != AF_UNIX ||
        ((const char *)&address.raw)[offsetof(struct sockaddr_un, sun_path)] == '\0')
        return -EACCES;
    mb_peer_note(req, socket.fd);
    return mb_checked(listen(socket.fd, backlog));
}

struct pending_accept {
    struct mb_blocking_call blocking;
    const struct mb_network *network;
    bool has_loopback, admits_all;
    struct mb_audit_actor actor;
    struct mb_socket_address peer;
};

static bool peer_is_allowed(const struct pending_accept *pending_accept, int connection)
{
    struct mb_endpoint peer;
    if (!mb_endpoint_read(&pending_accept->peer.raw, pending_accept->peer.size, &peer))
        return pending_accept->peer.raw.ss_family == AF_UNIX;
    if (pending_accept->admits_all ||
        (pending_accept->has_loopback &&
         mb_loopback_is_own_client(connection, own_endpoint(connection), peer)))
        return true;
    peer.port = own_port(connection);
    struct mb_audit_event event = {MB_ACT_ACCEPT,
                                   mb_net_allows(pending_accept->network, MB_ACCEPT, MB_TCP, peer),
                                   .protocol = MB_TCP, .peer = peer};
    mb_audit_emit(pending_accept->actor, &event);
    return event.allowed;
}

static long accept_in_thread(struct mb_blocking_call *blocking)
{
    struct pending_accept *pending_accept = (struct pending_accept *)blocking;
    do {
        pending_accept->peer.size = sizeof pending_accept->peer.raw;
        MB_OWNED_FD connection =
            mb_checked(accept4(blocking->fd, (struct sockaddr *)&pending_accept->peer.raw,
                               &pending_accept->peer.size, blocking->flags | SOCK_CLOEXEC));
        if (connection < 0 || peer_is_allowed(pending_accept, connection))
            return mb_fd_give(&connection);
        const struct linger reset = {.l_onoff = 1};
        (void)setsockopt(connection, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    } while (!blocking->cancelled);
    return -EINTR;
}

static long finish_accept(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
{
    struct mb_socket_address *peer = &((struct pending_accept *)blocking)->peer;
    if (blocking->result < 0)
        return blocking->result;
    mb_peer_restore_name(req->monitor, peer);
    if (mb_syscall_arg(req, ARG_ADDRESS) != 0)
        MB_TRY(mb_socket_address_write(req, peer));
    return mb_task_give_fd(req, (int)blocking->result, blocking->flags & SOCK_CLOEXEC);
}

/* With a network namespace, a listener is either in it or one that the user gave the box. */
static bool admits_every_peer(const struct mb_syscall_req *req)
{
    const struct mb_domain *domain = req->task->domain;
    return mb_net_namespace_entered() && mb_loopback_granted(req) && domain->outer == NULL &&
           !mb_net_needs(domain->grant->network.rules).picks_peers;
}

long mb_op_accept(struct mb_syscall_req *req)
{
    /* A unix listener's client must still get its true name. */
    if (admits_every_peer(req) && mb_starts_with(mb_socket_protocol(req).name, "TCP"))
        return MB_LET_PASS;
    MB_OWNED_FD socket = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_FD));
    MB_TRY(socket);
    struct pending_accept *pending_accept = mb_heap_alloc(1, sizeof *pending_accept);
    pending_accept->network = &req->task->domain->grant->network;
    pending_accept->has_loopback = mb_loopback_granted(req);
    pending_accept->admits_all = admits_all(req, socket);
    pending_accept->actor = mb_audit_actor_of(req);
    pending_accept->blocking.work = accept_in_thread;
    pending_accept->blocking.finish = finish_accept;
    pending_accept->blocking.fd = mb_fd_give(&socket);
    pending_accept->blocking.other_fd = -1;
    pending_accept->blocking.flags = mb_syscall_flags(req);
    pending_accept->blocking.returns_fd = true;
    return mb_blocking_call_defer(req, &pending_accept->blocking);
}

/* socket(2) and socketpair(2), and the check of a destination that connect and send share. */
#include "core/monitor/net/loopback.h"

#include "core/kernel/net_namespace.h"
#include "core/monitor/audit.h"
#include "core/net/udp_peer_filter.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <stddef.h>
#include <string.h>
#include <sys/uio.h>
#include <sys/xattr.h>

enum { TYPE_MASK = 0xf };

static bool has_private_udp(const struct mb_syscall_req *req)
{
    return mb_loopback_granted(req) && req->monitor->settings->traps & MB_TRAP_RECEIVE;
}

int mb_socket_get(struct mb_syscall_req *req, struct mb_socket *socket)
{
    socklen_t size = sizeof(int);
    MB_TRY(socket->fd = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_FD)));
    MB_TRY(mb_checked(getsockopt(socket->fd, SOL_SOCKET, SO_DOMAIN, &socket->family, &size)));
    MB_TRY(mb_checked(getsockopt(socket->fd, SOL_SOCKET, SO_TYPE, &socket->type, &size)));
    bool may_be_udp =
        socket->family == AF_UNIX && socket->type == SOCK_DGRAM && has_private_udp(req);
    socket->udp_family = may_be_udp ? mb_private_udp_family(socket->fd) : 0;
    return 0;
}

struct mb_socket_protocol mb_socket_protocol(const struct mb_syscall_req *req)
{
    char path[64];
    struct mb_socket_protocol protocol = {""};
    snprintf(path, sizeof path, "/proc/%s",
             mb_task_link(req->task, (int)mb_syscall_arg(req, ARG_FD)).path);
    (void)getxattr(path, "system.sockprotoname", protocol.name, sizeof protocol.name - 1);
    return protocol;
}

bool mb_socket_waits(const struct mb_blocking_call *blocking)
{
    return !(blocking->flags & MSG_DONTWAIT) && !(fcntl(blocking->fd, F_GETFL) & O_NONBLOCK);
}

long mb_socket_move_messages(struct mb_syscall_req *req,
                             long (*move)(struct mb_syscall_req *req, struct mb_message message))
{
    unsigned count = (unsigned)mb_syscall_arg_or(req, ARG_COUNT, 1);
    struct mb_message message = {mb_syscall_arg(req, ARG_MESSAGE), mb_syscall_flags(req)};
    long moved = count > 0 ? move(req, message) : 0;
    MB_SCOPED_SOCKET(socket);
    /* A stream may have taken only a part of the message, and the next must not follow that. */
    if (moved != 1 || count == 1 || mb_socket_get(req, &socket) < 0 || socket.type == SOCK_STREAM)
        return moved;
    message.flags |= MSG_DONTWAIT;
    for (; moved < count && moved < UIO_MAXIOV; moved++) {
        message.header += sizeof(struct mmsghdr);
        if (move(req, message) != 1)
            break;
    }
    return moved;
}

long mb_socket_message_result(const struct mb_syscall_req *req, uint64_t header, long size)
{
    if (size < 0 || !mb_syscall_has_arg(req, ARG_COUNT))
        return size;
    unsigned length = (unsigned)size;
    MB_TRY(mb_task_write(req, header + offsetof(struct mmsghdr, msg_len), &length, sizeof length));
    return 1;
}

int mb_socket_address_read(const struct mb_syscall_req *req, uint64_t pointer, uint64_t size,
                           struct mb_socket_address *address)
{
    *address = (struct mb_socket_address){.size = (socklen_t)size};
    if (address->size > sizeof address->raw || address->size < sizeof(sa_family_t))
        return -EINVAL;
    return mb_task_read(req, pointer, &address->raw, address->size);
}

int mb_socket_address_write(const struct mb_syscall_req *req,
                            const struct mb_socket_address *address)
{
    int room;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_ADDRESS_SIZE), &room, sizeof room));
    if (room < 0)
        return -EINVAL;
    size_t size = (socklen_t)room < address->size ? (size_t)room : address->size;
    MB_TRY(mb_task_write(req, mb_syscall_arg(req, ARG_ADDRESS), &address->raw, size));
    return mb_task_write(req, mb_syscall_arg(req, ARG_ADDRESS_SIZE), &address->size,
                         sizeof address->size);
}

/* A UDP socket's BPF filter admits replies only from the addresses that had been resolved when it
 * was attached. Attach it again once the DNS cache has grown. */
static void renew_peer_filter(const struct mb_syscall_req *req, int socket)
{
    struct mb_domain *domain = req->task->domain;
    const struct mb_network *network = &domain->grant->network;
    struct stat status;
    socklen_t steps = 0;
    size_t known = mb_dns_cache_size(network->dns_cache);
    if (known == 0 || fstat(socket, &status) < 0 ||
        (domain->renewed_socket == status.st_ino && domain->renewed_at == known) ||
        getsockopt(socket, SOL_SOCKET, SO_GET_FILTER, NULL, &steps) < 0 || steps == 0)
        return;
    (void)mb_udp_peer_filter_attach(socket, network);
    domain->renewed_socket = status.st_ino;
    domain->renewed_at = known;
}

int mb_socket_permit_destination(const struct mb_syscall_req *req, const struct mb_socket *socket,
                                 struct mb_socket_address *address)
{
    struct mb_endpoint peer;
    if (!mb_socket_is_inet(socket->family) ||
        (socket->type != SOCK_STREAM && socket->type != SOCK_DGRAM))
        return -EACCES;
    mb_address_settle_destination(&address->raw);
    if (!mb_endpoint_read(&address->raw, address->size, &peer))
        return mb_socket_is_inet(address->raw.ss_family) ? -EINVAL : -EAFNOSUPPORT;
    unsigned protocol = socket->type == SOCK_STREAM ? MB_TCP : MB_UDP;
    const struct mb_network *network = &req->task->domain->grant->network;
    /* A query that is sent to no name server would wait for its time-out, so it is refused. */
    enum mb_loopback_peer found = protocol == MB_UDP && mb_dns_proxy_has_address(req, address)
                                      ? MB_PEER_ELSEWHERE
                                      : mb_loopback_find_peer(req, socket, peer);
    if (found == MB_PEER_OWN)
        return 0;
    bool allowed = mb_net_allows(network, MB_CONNECT, protocol, peer);
    /* As in a network namespace. A client that waits for its server to start expects this errno. */
    if (!allowed && found != MB_PEER_ELSEWHERE)
        return found == MB_PEER_NOBODY
                   ? -ECONNREFUSED
                   : mb_audit_peer(req, MB_ACT_CONNECT, protocol, peer, -ECONNREFUSED);
    struct sockaddr_storage raw;
    socklen_t size = sizeof raw;
    struct mb_endpoint own = {.port = 0};
    if (protocol == MB_UDP && getsockname(socket->fd, (struct sockaddr *)&raw, &size) == 0)
        (void)mb_endpoint_read(&raw, size, &own);
    /* A UDP server may answer those whom it may hear from. */
    own.address = peer.address;
    if (allowed || own.port == 0 || !mb_net_allows(network, MB_ACCEPT, protocol, own) ||
        mb_net_denies(network, MB_CONNECT, protocol, peer))
        MB_TRY(mb_audit_peer(req, MB_ACT_CONNECT, protocol, peer, allowed ? 0 : -EACCES));
    if (protocol == MB_UDP && req->task->domain->outer == NULL)
        renew_peer_filter(req, socket->fd);
    return 0;
}

static int open_datagram(const struct mb_syscall_req *req, int family, int type)
{
    const struct mb_network *network = &req->task->domain->grant->network;
    struct mb_net_needs needs = mb_net_needs(network->rules);
    if (mb_loopback_granted(req) && mb_net_namespace_entered())
        return mb_checked(socket(family, type | SOCK_CLOEXEC, 0));
    bool has_rules = needs.datagrams && network->dns_cache != NULL;
    if (!has_rules && has_private_udp(req)) {
        req->monitor->made_private_udp = true;
        return mb_private_udp_open(family, type);
    }
    if (!has_rules)
        /* Under --audit the socket is granted, so that the name or address can be refused and
         * reported. */
        return needs.names || req->monitor->settings->on_audit_event != NULL
                   ? mb_dns_proxy_open(req, type & SOCK_NONBLOCK)
                   : -EACCES;
    MB_OWNED_FD fd = mb_checked(socket(family, type | SOCK_CLOEXEC, 0));
    MB_TRY(fd);
    MB_TRY(mb_udp_peer_filter_attach(fd, network));
    return mb_fd_give(&fd);
}

/* No call can be injected into an untraced task, so the monitor makes its sockets. */
static long give_unix_sockets(struct mb_syscall_req *req, int type, int protocol)
{
    int ends[2], numbers[2];
    if (!mb_syscall_has_arg(req, ARG_FD_PAIR)) {
        MB_OWNED_FD fd = mb_checked(socket(AF_UNIX, type | SOCK_CLOEXEC, protocol));
        return fd < 0 ? fd : mb_task_give_fd(req, fd, type & SOCK_CLOEXEC);
    }
    MB_TRY(mb_checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, protocol, ends)));
    MB_OWNED_FD first = ends[0];
    MB_OWNED_FD second = ends[1];
    MB_TRY(numbers[0] = mb_task_give_fd(req, first, type & SOCK_CLOEXEC));
    MB_TRY(numbers[1] = mb_task_give_fd(req, second, type & SOCK_CLOEXEC));
    return mb_task_write(req, mb_syscall_arg(req, ARG_FD_PAIR), numbers, sizeof numbers);
}

static long give_netlink_socket(struct mb_syscall_req *req, int type, int protocol)
{
    if (protocol != NETLINK_ROUTE) {
        char call[64];
        snprintf(call, sizeof call, "socket(AF_NETLINK, protocol %d)", protocol);
        return mb_audit_name(req, MB_ACT_CALL, call, NULL, -EAFNOSUPPORT);
    }
    MB_OWNED_FD fd = mb_interfaces_open(req, type & SOCK_NONBLOCK);
    return fd < 0 ? fd : mb_task_give_fd(req, fd, type & SOCK_CLOEXEC);
}

long mb_op_socket(struct mb_syscall_req *req)
{
    int family = (int)mb_syscall_arg(req, ARG_FAMILY), type = (int)mb_syscall_arg(req, ARG_TYPE);
    int protocol = (int)mb_syscall_arg(req, ARG_PROTOCOL), kind = type & TYPE_MASK;
    /* An AF_UNIX datagram socket can send to any path with no connect(2) to check. Unless every
     * task's sendmsg(2) is trapped, the task gets SOCK_SEQPACKET instead, which also keeps message
     * boundaries. */
    if (family == AF_UNIX && kind == SOCK_DGRAM) {
        if (req->monitor->settings->traps & MB_TRAP_SEND)
            return MB_LET_PASS;
        uint64_t packets = (uint64_t)((type & ~TYPE_MASK) | SOCK_SEQPACKET);
        if (req->task->untraced)
            return give_unix_sockets(req, (int)packets, protocol);
        return mb_inject(req, &(struct mb_injected){req->regs.nr,
                                                    {AF_UNIX, packets, (uint64_t)protocol,
                                                     mb_syscall_arg(req, ARG_FD_PAIR)}});
    }
    if (family == AF_NETLINK && !mb_syscall_has_arg(req, ARG_FD_PAIR))
        return give_netlink_socket(req, type, protocol);
    if (!mb_socket_is_inet(family))
        return -EAFNOSUPPORT;
    if (mb_syscall_has_arg(req, ARG_FD_PAIR))
        return -EOPNOTSUPP;
    if (kind != SOCK_STREAM && kind != SOCK_DGRAM)
        return -EPERM;
    if (protocol != 0 && protocol != (kind == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP))
        return -EPROTONOSUPPORT;
    if (kind == SOCK_STREAM)
        return MB_LET_PASS;
    MB_OWNED_FD fd = open_datagram(req, family, type);
    return fd < 0 ? fd : mb_task_give_fd(req, fd, type & SOCK_CLOEXEC);
}

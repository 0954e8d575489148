/* UDP for the feature `loopback`, without a network namespace. No monitor sees a read(2) or a
 * write(2), so a port of the host's could not be kept private. The program gets a unix datagram
 * socket instead. Its address is an entry in the list of bound sockets, and exists nowhere else. */
#include "core/monitor/net/bound.h"

#include <fcntl.h>
#include <netinet/ip.h>

/* SO_INCOMING_CPU means nothing to a unix socket, so it marks these, and holds their family and
 * options. A program that forges the mark gets no more than socket(2) would give it. */
enum { MARK = 1 << 24, OPTIONS_MASK = 0xff00, ONLY_SIX = 1 << 8, FAMILY_MASK = 0xff };
enum { FIRST_PORT = 32768, PORTS = 28232 }; /* the kernel's default range for port 0 */

/* The bit of each is ONLY_SIX, shifted by its place. All but the first ask for a control message.
 */
static const struct {
    int level, name, type;
} options[] = {
    {SOL_IPV6, IPV6_V6ONLY},
    {SOL_IPV6, IPV6_RECVPKTINFO, IPV6_PKTINFO},
    {SOL_IPV6, IPV6_RECVHOPLIMIT, IPV6_HOPLIMIT},
    {SOL_IPV6, IPV6_RECVTCLASS, IPV6_TCLASS},
    {SOL_IP, IP_PKTINFO, IP_PKTINFO},
    {SOL_IP, IP_RECVTTL, IP_TTL},
    {SOL_IP, IP_RECVTOS, IP_TOS},
};

static int set_mark(int socket, int mark)
{
    mark |= MARK;
    return mb_checked(setsockopt(socket, SOL_SOCKET, SO_INCOMING_CPU, &mark, sizeof mark));
}

static int mark_of(int socket)
{
    int mark = 0;
    (void)getsockopt(socket, SOL_SOCKET, SO_INCOMING_CPU, &mark, &(socklen_t){sizeof mark});
    return (mark & ~(OPTIONS_MASK | FAMILY_MASK)) == MARK ? mark : 0;
}

int mb_private_udp_open(int family, int type)
{
    MB_OWNED_FD fd = mb_checked(socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
    MB_TRY(fd);
    MB_TRY(set_mark(fd, family));
    return mb_fd_give(&fd);
}

int mb_private_udp_family(int socket)
{
    int family = mark_of(socket) & FAMILY_MASK;
    return mb_socket_is_inet(family) ? family : 0;
}

int mb_private_udp_set_option(const struct mb_socket *socket, int level, int name, bool on)
{
    int mark = mark_of(socket->fd);
    for (size_t i = 0; i < MB_COUNT(options); i++)
        if (options[i].level == level && options[i].name == name)
            return set_mark(socket->fd, on ? mark | ONLY_SIX << i : mark & ~(ONLY_SIX << i));
    return 0;
}

/* For AF_INET, an IPv6 address becomes the wildcard. */
static struct mb_socket_address address_of(int family, struct mb_endpoint endpoint)
{
    struct sockaddr_in four = {AF_INET, htons(endpoint.port)};
    struct sockaddr_in6 six = {AF_INET6, htons(endpoint.port)};
    memcpy(&six.sin6_addr, &endpoint.address, sizeof six.sin6_addr);
    if (mb_address_is_v4(&endpoint.address))
        four.sin_addr.s_addr = six.sin6_addr.s6_addr32[3];
    struct mb_socket_address address = {.size = family == AF_INET ? sizeof four : sizeof six};
    memcpy(&address.raw, family == AF_INET ? (void *)&four : (void *)&six, address.size);
    return address;
}

static struct mb_bound_socket *own_entry(const struct mb_monitor *monitor, int socket)
{
    struct mb_socket_address alias;
    return mb_socket_own_address(socket, &alias) == 0 ? mb_bound_find(monitor, &alias) : NULL;
}

void mb_private_udp_restore_name(const struct mb_monitor *monitor, const struct mb_socket *socket,
                                 bool own, struct mb_socket_address *address)
{
    const struct mb_bound_socket *named = mb_bound_find(monitor, address);
    struct mb_endpoint endpoint = {.port = 0};
    if (named != NULL)
        (void)mb_endpoint_read(&named->given.raw, named->given.size, &endpoint);
    /* A peer that is bound to the wildcard has the address that this socket sent to. Failing that,
     * it has the loopback address of the family that it last used itself. */
    if (!own && named != NULL && mb_address_is_wildcard(&endpoint.address)) {
        const struct mb_bound_socket *entry = own_entry(monitor, socket->fd);
        if (entry != NULL && entry->last_peer.port == endpoint.port)
            endpoint = entry->last_peer;
        else if (mb_address_is_v4(&named->last_peer.address))
            endpoint.address = (struct mb_address){{[10] = 0xff, 0xff}};
    }
    *address = address_of(socket->udp_family, endpoint);
    if (!own)
        mb_address_settle_destination(&address->raw);
}

/* As the kernel does it, with MSG_CTRUNC for what does not fit in `room`. */
static void add_control(struct msghdr *message, size_t room, int level, int type, const void *data,
                        size_t size)
{
    size_t left = room - message->msg_controllen;
    if (left < CMSG_LEN(size))
        message->msg_flags |= MSG_CTRUNC;
    if (left < CMSG_LEN(0) || message->msg_controllen % _Alignof(struct cmsghdr) != 0)
        return;
    struct cmsghdr *part =
        (struct cmsghdr *)((char *)message->msg_control + message->msg_controllen);
    *part = (struct cmsghdr){left < CMSG_LEN(size) ? left : CMSG_LEN(size), level, type};
    memcpy(CMSG_DATA(part), data, part->cmsg_len - CMSG_LEN(0));
    message->msg_controllen += left < CMSG_SPACE(size) ? left : CMSG_SPACE(size);
}

void mb_private_udp_add_control(const struct mb_monitor *monitor, const struct mb_socket *socket,
                                const struct mb_socket_address *from, struct msghdr *message,
                                size_t room)
{
    const struct mb_bound_socket *entry = own_entry(monitor, socket->fd);
    struct mb_endpoint to;
    if (entry == NULL || !mb_endpoint_read(&entry->given.raw, entry->given.size, &to))
        return;
    if (mb_address_is_wildcard(&to.address))
        (void)mb_endpoint_read(&from->raw, from->size, &to);
    struct in6_pktinfo six = {.ipi6_ifindex = MB_LOOPBACK_INDEX};
    memcpy(&six.ipi6_addr, &to.address, sizeof to.address);
    struct in_addr address = {six.ipi6_addr.s6_addr32[3]};
    struct in_pktinfo four = {MB_LOOPBACK_INDEX, address, address};
    int hops = IPDEFTTL, class = 0, mark = mark_of(socket->fd);
    /* In the order of `options`. */
    const struct iovec data[] = {{0},
                                 {&six, sizeof six},
                                 {&hops, sizeof hops},
                                 {&class, sizeof class},
                                 {&four, sizeof four},
                                 {&hops, sizeof hops},
                                 {&class, 1}};
    int level = mb_address_is_v4(&to.address) ? SOL_IP : SOL_IPV6;
    for (size_t i = 1; i < MB_COUNT(options); i++)
        if (mark & ONLY_SIX << i && (options[i].level == level || data[i].iov_base == &six))
            add_control(message, room, options[i].level, options[i].type, data[i].iov_base,
                        data[i].iov_len);
}

/* Would a socket that is bound to `own` get what is sent to `to`? */
static bool covers(struct mb_endpoint own, bool only_six, struct mb_endpoint to)
{
    if (own.port != to.port)
        return false;
    if (!mb_address_is_wildcard(&own.address))
        return memcmp(&own.address, &to.address, sizeof to.address) == 0;
    return mb_address_is_v4(&own.address) ? mb_address_is_v4(&to.address)
                                          : !only_six || !mb_address_is_v4(&to.address);
}

/* An open socket whose address overlaps `at`, or NULL. */
static const struct mb_bound_socket *find(const struct mb_monitor *monitor, struct mb_endpoint at,
                                          bool only_six)
{
    struct mb_endpoint other;
    for (const struct mb_bound_socket *bound = monitor->bound; bound != NULL; bound = bound->next)
        if (mb_endpoint_read(&bound->given.raw, bound->given.size, &other) &&
            (covers(other, bound->only_six, at) || covers(at, only_six, other)) &&
            mb_bound_file_is_open(bound->fd))
            return bound;
    return NULL;
}

int mb_private_udp_bind(const struct mb_syscall_req *req, const struct mb_socket *socket,
                        const struct mb_socket_address *address)
{
    static unsigned picked;
    struct mb_endpoint own;
    if (address->raw.ss_family != socket->udp_family)
        return -EAFNOSUPPORT;
    if (!mb_endpoint_read(&address->raw, address->size, &own))
        return -EINVAL;
    if (!mb_address_is_loopback(&own.address) && !mb_address_is_wildcard(&own.address))
        return -EADDRNOTAVAIL;
    bool only_six = mark_of(socket->fd) & ONLY_SIX, picks = own.port == 0;
    /* This ends, since the list is shorter than the range. */
    while (own.port == 0 || find(req->monitor, own, only_six) != NULL) {
        if (!picks)
            return -EADDRINUSE;
        own.port = (uint16_t)(FIRST_PORT + picked++ % PORTS);
    }
    struct mb_socket_address given = address_of(socket->udp_family, own);
    MB_TRY(mb_bound_add_unlinked(req->monitor, socket->fd, &given));
    req->monitor->bound->only_six = only_six;
    return 0;
}

int mb_private_udp_find(const struct mb_syscall_req *req, const struct mb_socket *socket,
                        struct mb_socket_address *address)
{
    struct mb_endpoint peer;
    mb_address_settle_destination(&address->raw);
    if (!mb_endpoint_read(&address->raw, address->size, &peer))
        return mb_socket_is_inet(address->raw.ss_family) ? -EINVAL : -EAFNOSUPPORT;
    if (!mb_address_is_loopback(&peer.address))
        return mb_dns_proxy_refuse(req, address);
    const struct mb_bound_socket *bound = find(req->monitor, peer, false);
    if (bound == NULL)
        return -ECONNREFUSED;
    MB_OWNED_FD file = mb_checked(fcntl(bound->fd, F_DUPFD_CLOEXEC, 0));
    MB_TRY(file);
    struct mb_socket_address own;
    MB_TRY(mb_socket_own_address(socket->fd, &own));
    if (own.size == MB_UNIX_NAME_AT) {
        struct mb_endpoint source = {.port = 0};
        if (req->row->op == MB_OP_CONNECT)
            source.address = peer.address;
        own = address_of(socket->udp_family, source);
        MB_TRY(mb_private_udp_bind(req, socket, &own));
    }
    struct mb_bound_socket *entry = own_entry(req->monitor, socket->fd);
    if (entry != NULL)
        entry->last_peer = peer;
    return mb_fd_give(&file);
}

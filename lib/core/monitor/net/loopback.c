#include "core/monitor/net/loopback.h"

#include "base/text.h"
#include "core/kernel/net_namespace.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <net/if.h>
#include <netinet/tcp.h>

enum { DUMP_BYTES = 32 * 1024 };

/* The SO_COOKIE values of the box's newest sockets. The kernel never uses one twice, and unlike a
 * descriptor it does not keep a closed socket's port in use. */
enum { COOKIES_MAX = 1 << 16 };
struct cookies {
    _Atomic uint64_t ring[COOKIES_MAX];
    atomic_size_t count;
};
static struct cookies listeners, clients;

static void note(struct cookies *cookies, int socket)
{
    uint64_t cookie;
    socklen_t size = sizeof cookie;
    if (getsockopt(socket, SOL_SOCKET, SO_COOKIE, &cookie, &size) < 0)
        return;
    cookies->ring[cookies->count % COOKIES_MAX] = cookie;
    cookies->count++;
}

static bool is_noted(const struct cookies *cookies, const struct inet_diag_msg *found)
{
    uint64_t cookie = (uint64_t)found->id.idiag_cookie[1] << 32 | found->id.idiag_cookie[0];
    size_t count = cookies->count;
    for (size_t age = 1; age <= count && age <= COOKIES_MAX; age++)
        if (cookies->ring[(count - age) % COOKIES_MAX] == cookie)
            return true;
    return false;
}

struct request {
    struct nlmsghdr header;
    struct inet_diag_req_v2 body;
};

/* Returns the socket that holds the reply, or -errno. */
static int ask_kernel(const struct request *request)
{
    MB_OWNED_FD fd = mb_checked(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    MB_TRY(fd);
    MB_TRY(mb_checked(send(fd, request, sizeof *request, 0)));
    return mb_fd_give(&fd);
}

/* The TCP socket that would get a packet sent from `from` to `to` over loopback. Returns 0,
 * -ENOENT if there is none, or another -errno. */
static int find_socket(struct mb_endpoint from, struct mb_endpoint to, struct inet_diag_msg *found)
{
    bool four = mb_address_is_v4(&to.address);
    size_t size = four ? sizeof(struct in_addr) : sizeof to.address;
    struct request request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
                              {.sdiag_family = four ? AF_INET : AF_INET6,
                               .sdiag_protocol = IPPROTO_TCP,
                               .id = {.idiag_sport = htons(to.port),
                                      .idiag_dport = htons(from.port),
                                      .idiag_if = MB_LOOPBACK_INDEX,
                                      .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    memcpy(request.body.id.idiag_src, to.address.bytes + sizeof to.address - size, size);
    memcpy(request.body.id.idiag_dst, from.address.bytes + sizeof to.address - size, size);
    struct {
        struct nlmsghdr header;
        union {
            struct inet_diag_msg socket;
            int error;
        };
    } reply;
    MB_OWNED_FD fd = ask_kernel(&request);
    MB_TRY(fd);
    MB_TRY(mb_checked(recv(fd, &reply, sizeof reply, MSG_DONTWAIT)));
    if (reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return reply.error < 0 ? reply.error : -EIO;
    *found = reply.socket;
    return 0;
}

static int find_listener(struct mb_endpoint at, struct inet_diag_msg *found)
{
    /* No connection has the port 0, so only a listener matches. */
    return find_socket((struct mb_endpoint){at.address, 0}, at, found);
}

/* Could this entry of a dump of listeners get a connection to `at`? */
static bool listens_at(struct nlmsghdr *message, struct mb_endpoint at)
{
    struct inet_diag_msg *listener = NLMSG_DATA(message);
    struct mb_address own = {{[10] = 0xff, 0xff}};
    size_t size = listener->idiag_family == AF_INET ? sizeof(struct in_addr) : sizeof own;
    memcpy(own.bytes + sizeof own - size, listener->id.idiag_src, size);
    if (!mb_address_is_wildcard(&own))
        return memcmp(&own, &at.address, sizeof own) == 0;
    if (mb_address_is_v4(&own) || !mb_address_is_v4(&at.address))
        return mb_address_is_v4(&own) == mb_address_is_v4(&at.address);
    long left = (long)message->nlmsg_len - (long)NLMSG_LENGTH(sizeof *listener);
    for (struct rtattr *part = (struct rtattr *)(listener + 1); RTA_OK(part, left);
         part = RTA_NEXT(part, left))
        if (part->rta_type == INET_DIAG_SKV6ONLY)
            return *(uint8_t *)RTA_DATA(part) == 0;
    return true;
}

/* With SO_REUSEPORT, an outside server can listen beside the box, and gets the connection if the
 * box closes its listener at the last moment. Returns 0, -EADDRINUSE if there is one, or -errno. */
static int check_unshared(struct mb_endpoint at, uint8_t family)
{
    struct request request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                              {.sdiag_family = family,
                               .sdiag_protocol = IPPROTO_TCP,
                               .idiag_states = 1 << TCP_LISTEN,
                               .id.idiag_sport = htons(at.port)}};
    MB_OWNED_FD fd = ask_kernel(&request);
    MB_TRY(fd);
    for (;;) {
        _Alignas(struct nlmsghdr) char dump[DUMP_BYTES];
        long left = mb_checked(recv(fd, dump, sizeof dump, MSG_DONTWAIT));
        MB_TRY((int)left);
        for (struct nlmsghdr *message = (struct nlmsghdr *)dump; NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left)) {
            if (message->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return message->nlmsg_type == NLMSG_DONE ? 0 : -EIO;
            if (listens_at(message, at) && !is_noted(&listeners, NLMSG_DATA(message)))
                return -EADDRINUSE;
        }
    }
}

enum mb_loopback_peer mb_loopback_find_listener(struct mb_endpoint at)
{
    struct inet_diag_msg found = {0};
    int result = find_listener(at, &found);
    if (result < 0)
        return result == -ENOENT ? MB_PEER_NOBODY : MB_PEER_ELSEWHERE;
    return is_noted(&listeners, &found) ? MB_PEER_OWN : MB_PEER_OUTSIDE;
}

bool mb_loopback_covers(const struct mb_syscall_req *req, const struct mb_socket *socket,
                        struct mb_endpoint own)
{
    if (!mb_loopback_granted(req))
        return false;
    if (mb_net_namespace_entered())
        return mb_net_namespace_holds(socket->fd);
    return socket->type == SOCK_STREAM &&
           (mb_address_is_loopback(&own.address) || mb_address_is_wildcard(&own.address));
}

/* With SO_REUSEPORT, bind(2) would join a server outside the box and take a share of its clients.
 * So a socket without that option tries the address first, unless the box itself listens there. */
int mb_loopback_prepare_bind(const struct mb_socket *bound, const struct mb_socket_address *address)
{
    if (mb_net_namespace_entered())
        return 0;
    struct mb_socket_address reached = *address;
    struct mb_endpoint at;
    struct inet_diag_msg found = {0};
    mb_address_settle_destination(&reached.raw);
    if (mb_endpoint_read(&reached.raw, reached.size, &at) && find_listener(at, &found) == 0 &&
        is_noted(&listeners, &found))
        return 0;
    MB_OWNED_FD trial = mb_checked(socket(bound->family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    MB_TRY(trial);
    int on = 1, only_six = 0;
    socklen_t size = sizeof only_six;
    (void)setsockopt(trial, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    if (getsockopt(bound->fd, SOL_IPV6, IPV6_V6ONLY, &only_six, &size) == 0)
        (void)setsockopt(trial, SOL_IPV6, IPV6_V6ONLY, &only_six, size);
    return mb_checked(bind(trial, (const struct sockaddr *)&address->raw, address->size));
}

int mb_loopback_prepare_listen(int socket, bool serves)
{
    if (mb_net_namespace_entered())
        return 0;
    /* Once a socket is bound to a device, changing that takes CAP_NET_RAW. */
    char device[IFNAMSIZ] = "";
    socklen_t size = sizeof device;
    (void)getsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, device, &size);
    if (!serves && !mb_equal(device, "lo"))
        MB_TRY(mb_checked(setsockopt(socket, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo")));
    note(&listeners, socket);
    return 0;
}

enum mb_loopback_peer mb_loopback_find_peer(const struct mb_syscall_req *req,
                                            const struct mb_socket *socket, struct mb_endpoint peer)
{
    if (!mb_address_is_loopback(&peer.address) || !mb_loopback_covers(req, socket, peer))
        return MB_PEER_ELSEWHERE;
    if (mb_net_namespace_entered())
        return MB_PEER_OWN;
    enum mb_loopback_peer found = mb_loopback_find_listener(peer);
    if (found != MB_PEER_OWN)
        return found;
    if (check_unshared(peer, AF_INET) < 0 || check_unshared(peer, AF_INET6) < 0)
        return MB_PEER_OUTSIDE;
    /* This option puts the handshake off until the first write, when the port may be another's. */
    (void)setsockopt(socket->fd, SOL_TCP, TCP_FASTOPEN_CONNECT, &(int){0}, sizeof(int));
    note(&clients, socket->fd);
    return MB_PEER_OWN;
}

bool mb_loopback_is_own_client(int connection, struct mb_endpoint own, struct mb_endpoint peer)
{
    if (mb_net_namespace_entered())
        return mb_net_namespace_holds(connection);
    struct inet_diag_msg found = {0};
    /* For a peer with no socket here, the kernel finds whatever listens on the peer's port. */
    return find_socket(own, peer, &found) == 0 && found.idiag_state != TCP_LISTEN &&
           is_noted(&clients, &found);
}

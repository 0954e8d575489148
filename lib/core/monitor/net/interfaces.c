/* The list of network interfaces, which getifaddrs(3) and its kin read from a NETLINK_ROUTE socket.
 * A real one would also show routes, neighbours and the like. So the program gets one end of a
 * socket pair, and a thread at the other end relays the dumps of links and addresses alone. */
#include "core/monitor/net/internal.h"

#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <string.h>
#include <sys/ioctl.h>

enum { ADDRESSES_MAX = 1024 };
enum { RELAYS_MAX = 256, STACK_BYTES = 256 * 1024, DUMP_BYTES = 32 * 1024 };

static struct relay {
    _Atomic ino_t inode; /* of the program's end; 0 if this slot is free */
    int socket;
    bool shows_all; /* and not only the loopback */
    bool answered;  /* a request has been */
} relays[RELAYS_MAX];

struct request {
    struct nlmsghdr header;
    struct rtgenmsg body;
};

/* What the program takes for its socket's netlink address. Replies must carry it. */
static uint32_t port_of(const struct relay *relay)
{
    return (uint32_t)(relay - relays) + 1;
}

static bool is_shown(const struct relay *relay, struct nlmsghdr *message)
{
    if (message->nlmsg_type == RTM_NEWLINK && !relay->shows_all)
        return ((struct ifinfomsg *)NLMSG_DATA(message))->ifi_index == MB_LOOPBACK_INDEX;
    if (message->nlmsg_type == RTM_NEWADDR && !relay->shows_all)
        return ((struct ifaddrmsg *)NLMSG_DATA(message))->ifa_index == MB_LOOPBACK_INDEX;
    return true;
}

/* For AI_ADDRCONFIG, glibc asks for the addresses alone, with the time as the sequence number. */
static bool is_from_getaddrinfo(const struct relay *relay, const struct request *asked)
{
    enum { SEPTEMBER_2001 = 1000000000 };
    return !relay->answered && asked->header.nlmsg_type == RTM_GETADDR &&
           asked->header.nlmsg_seq > SEPTEMBER_2001;
}

/* If it finds only 127.0.0.1 and ::1, getaddrinfo(3) fails for AF_INET and AF_INET6, even for
 * `localhost`. So it is shown 127.0.0.2 and ::2. */
static void show_neighbour(struct nlmsghdr *message)
{
    long left = (long)IFA_PAYLOAD(message);
    for (struct rtattr *part = IFA_RTA(NLMSG_DATA(message)); RTA_OK(part, left);
         part = RTA_NEXT(part, left))
        if (part->rta_type == IFA_ADDRESS || part->rta_type == IFA_LOCAL)
            ((uint8_t *)part)[part->rta_len - 1] = 2;
}

static int relay_dump(const struct relay *relay, const struct request *asked)
{
    uint16_t type = asked->header.nlmsg_type;
    if ((type != RTM_GETLINK && type != RTM_GETADDR) || !(asked->header.nlmsg_flags & NLM_F_DUMP))
        return -EPERM;
    MB_OWNED_FD kernel = mb_checked(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE));
    MB_TRY(kernel);
    struct request request = {{NLMSG_LENGTH(sizeof request.body), type, NLM_F_REQUEST | NLM_F_DUMP,
                               asked->header.nlmsg_seq},
                              asked->body};
    MB_TRY(mb_checked(send(kernel, &request, request.header.nlmsg_len, 0)));
    for (;;) {
        _Alignas(struct nlmsghdr) char dump[DUMP_BYTES];
        long left = mb_checked(recv(kernel, dump, sizeof dump, 0));
        MB_TRY((int)left);
        for (struct nlmsghdr *message = (struct nlmsghdr *)dump; NLMSG_OK(message, left);
             message = NLMSG_NEXT(message, left)) {
            message->nlmsg_pid = port_of(relay);
            if (message->nlmsg_type == RTM_NEWADDR && !relay->shows_all &&
                is_from_getaddrinfo(relay, asked))
                show_neighbour(message);
            if (is_shown(relay, message))
                MB_TRY(mb_checked(send(relay->socket, message, message->nlmsg_len, MSG_NOSIGNAL)));
            if (message->nlmsg_type == NLMSG_DONE || message->nlmsg_type == NLMSG_ERROR)
                return 0;
        }
    }
}

static void *answer_requests(void *context)
{
    struct relay *relay = context;
    for (struct request request = {0}; recv(relay->socket, &request, sizeof request, 0) > 0;) {
        struct {
            struct nlmsghdr header;
            struct nlmsgerr body;
        } failure = {{sizeof failure, NLMSG_ERROR, 0, request.header.nlmsg_seq, port_of(relay)},
                     {relay_dump(relay, &request), request.header}};
        if (failure.body.error < 0)
            (void)send(relay->socket, &failure, sizeof failure, MSG_NOSIGNAL);
        relay->answered = true;
    }
    close(relay->socket);
    relay->inode = 0;
    return NULL;
}

static struct relay *relay_with(ino_t inode)
{
    for (struct relay *relay = relays; relay < relays + RELAYS_MAX; relay++)
        if (relay->inode == inode)
            return relay;
    return NULL;
}

static bool has_network(const struct mb_syscall_req *req)
{
    const struct mb_network *network = &req->task->domain->grant->network;
    return network->dns_cache != NULL && mb_net_needs(network->rules).any;
}

static bool may_see(const struct mb_syscall_req *req, const struct ifreq *interface)
{
    return has_network(req) || memcmp(interface->ifr_name, "lo", sizeof "lo") == 0;
}

/* SIOCGIFCONF. With no buffer, it gives the size that one needs. */
static int list_addresses(const struct mb_syscall_req *req, int socket)
{
    struct ifreq found[ADDRESSES_MAX];
    struct ifconf wanted, all = {sizeof found, {.ifcu_req = found}};
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &wanted, sizeof wanted));
    MB_TRY(mb_checked(ioctl(socket, SIOCGIFCONF, &all)));
    int size = 0, each = sizeof *found;
    for (int i = 0; i < all.ifc_len / each; i++) {
        if (!may_see(req, &found[i]) || (wanted.ifc_buf != NULL && size + each > wanted.ifc_len))
            continue;
        if (wanted.ifc_buf != NULL)
            MB_TRY(mb_task_write(req, (uintptr_t)wanted.ifc_buf + (size_t)size, &found[i],
                                 sizeof *found));
        size += each;
    }
    wanted.ifc_len = size;
    return mb_task_write(req, mb_syscall_arg(req, ARG_VALUE), &wanted, sizeof wanted);
}

/* The ioctls of netdevice(7), which if_nametoindex(3) and Java use. The monitor asks on a socket of
 * its own, since the program's may be a unix one. */
long mb_op_interface(struct mb_syscall_req *req)
{
    unsigned request = (unsigned)mb_syscall_arg(req, ARG_COMMAND);
    MB_OWNED_FD own = mb_checked(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0));
    MB_TRY(own);
    if (request == SIOCGIFCONF)
        return list_addresses(req, own);
    struct ifreq interface;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &interface, sizeof interface));
    if (request != SIOCGIFNAME && !may_see(req, &interface))
        return -ENODEV;
    MB_TRY(mb_checked(ioctl(own, request, &interface)));
    if (!may_see(req, &interface))
        return -ENODEV;
    return mb_task_write(req, mb_syscall_arg(req, ARG_VALUE), &interface, sizeof interface);
}

int mb_interfaces_open(const struct mb_syscall_req *req, bool non_blocking)
{
    int ends[2];
    struct stat status;
    struct relay *relay = relay_with(0);
    if (relay == NULL)
        return -ENFILE;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD near = ends[0];
    MB_OWNED_FD far = ends[1];
    MB_TRY(mb_checked(fstat(far, &status)));
    /* glibc drops a reply unless its sender's nl_pid is 0, and recvmsg(2) leaves that unset for a
     * nameless sender. So this end gets an abstract name that reads as the kernel's address. */
    struct sockaddr_nl sender = {.nl_family = AF_UNIX, .nl_groups = (uint32_t)status.st_ino};
    MB_TRY(mb_checked(bind(near, (struct sockaddr *)&sender, sizeof sender)));
    if (non_blocking)
        (void)fcntl(far, F_SETFL, O_NONBLOCK);
    relay->socket = near;
    relay->answered = false;
    relay->shows_all = has_network(req);
    relay->inode = status.st_ino;
    pthread_t thread;
    if (mb_blocking_thread_start(&thread, STACK_BYTES, answer_requests, relay) < 0) {
        relay->inode = 0;
        return -ENOMEM;
    }
    pthread_detach(thread);
    (void)mb_fd_give(&near);
    return mb_fd_give(&far);
}

bool mb_interfaces_address(ino_t inode, struct mb_socket_address *address)
{
    const struct relay *relay = inode != 0 ? relay_with(inode) : NULL;
    if (relay == NULL)
        return false;
    struct sockaddr_nl own = {.nl_family = AF_NETLINK, .nl_pid = port_of(relay)};
    *address = (struct mb_socket_address){.size = sizeof own};
    memcpy(&address->raw, &own, sizeof own);
    return true;
}

int mb_interfaces_bind(int socket, const struct mb_socket_address *address)
{
    struct stat status;
    struct sockaddr_nl wanted;
    memcpy(&wanted, &address->raw, sizeof wanted);
    if (fstat(socket, &status) < 0 || relay_with(status.st_ino) == NULL)
        return -EINVAL;
    /* No notice of a change would ever come. */
    return wanted.nl_groups == 0 ? 0 : -EPERM;
}

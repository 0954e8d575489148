/* Sending a message that names its destination, or may: the monitor sends its own copy. */
#include "core/monitor/net/internal.h"

#include "base/text.h"

#include <fcntl.h>
#include <netinet/udp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

enum { DATA_MAX = 1 << 20, CONTROL_MAX = 2048, PARTS_MAX = 1024 };

struct letter {
    struct mb_blocking_call blocking;
    struct mb_socket_address to; /* its size is 0 if there is none */
    size_t size, control_size,
        control_inherited; /* the last: how much names the monitor's descriptors */
    _Alignas(struct cmsghdr) char control[CONTROL_MAX];
    char data[];
};

static struct msghdr envelope(struct letter *letter, struct iovec *body)
{
    *body = (struct iovec){letter->data, letter->size};
    return (struct msghdr){letter->to.size > 0 ? &letter->to.raw : NULL,
                           letter->to.size,
                           body,
                           1,
                           letter->control,
                           letter->control_size};
}

/* Calls `visit` for each descriptor in the control messages, until it fails. */
static int each_descriptor(struct letter *letter, struct mb_syscall_req *req,
                           int (*visit)(struct letter *letter, struct mb_syscall_req *req,
                                        char *slot))
{
    struct iovec body;
    struct msghdr message = envelope(letter, &body);
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part))
        for (size_t at = CMSG_LEN(0);
             part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
             at + sizeof(int) <= part->cmsg_len;
             at += sizeof(int))
            MB_TRY(visit(letter, req, (char *)part + at));
    return 0;
}

static int borrow_slot(struct letter *letter, struct mb_syscall_req *req, char *slot)
{
    int fd;
    memcpy(&fd, slot, sizeof fd);
    MB_TRY(fd = mb_task_get_fd(req, fd));
    memcpy(slot, &fd, sizeof fd);
    letter->control_inherited = (size_t)(slot - letter->control) + sizeof fd;
    return 0;
}

static int close_slot(struct letter *letter, struct mb_syscall_req *req, char *slot)
{
    (void)req;
    int fd;
    if ((size_t)(slot - letter->control) >= letter->control_inherited)
        return -ENOENT;
    memcpy(&fd, slot, sizeof fd);
    close(fd);
    return 0;
}

static void discard(struct mb_blocking_call *blocking)
{
    if (((struct letter *)blocking)->control_inherited > 0)
        (void)each_descriptor((struct letter *)blocking, NULL, close_slot);
}

/* Not credentials, which would be the monitor's, nor options that route a packet. */
static bool is_harmless(const struct cmsghdr *part)
{
    int type = part->cmsg_type;
    switch (part->cmsg_level) {
    case SOL_SOCKET:
        return type == SCM_RIGHTS;
    case SOL_IP:
        return type == IP_PKTINFO || type == IP_TOS || type == IP_TTL;
    case SOL_IPV6:
        return type == IPV6_PKTINFO || type == IPV6_TCLASS || type == IPV6_HOPLIMIT;
    default:
        return part->cmsg_level == SOL_UDP && type == UDP_SEGMENT;
    }
}

static int read_control(struct mb_syscall_req *req, const struct msghdr *theirs,
                        struct letter *letter)
{
    if (theirs->msg_controllen > CONTROL_MAX)
        return -ENOBUFS;
    MB_TRY(
        mb_task_read(req, (uintptr_t)theirs->msg_control, letter->control, theirs->msg_controllen));
    /* The kernel must find just the parts that were checked, so the size ends with the last. */
    for (size_t at = 0; at + sizeof(struct cmsghdr) <= theirs->msg_controllen;) {
        const struct cmsghdr *part = (const struct cmsghdr *)(letter->control + at);
        if (part->cmsg_len < CMSG_LEN(0) || part->cmsg_len > theirs->msg_controllen - at)
            return -EINVAL;
        if (!is_harmless(part))
            return -EPERM;
        letter->control_size = at += CMSG_ALIGN(part->cmsg_len);
    }
    return each_descriptor(letter, req, borrow_slot);
}

static long send_letter(struct letter *letter, int flags)
{
    struct iovec body;
    struct msghdr message = envelope(letter, &body);
    flags = (flags | letter->blocking.flags | MSG_NOSIGNAL) & ~MSG_ZEROCOPY;
    return mb_checked(sendmsg(letter->blocking.fd, &message, flags));
}

static long send_in_thread(struct mb_blocking_call *blocking)
{
    return send_letter((struct letter *)blocking, 0);
}

static long conclude_send(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
{
    if (blocking->result == -EPIPE && !(blocking->flags & MSG_NOSIGNAL))
        (void)syscall(SYS_tgkill, req->task->process, req->task->tid, SIGPIPE);
    if (blocking->result < 0 || req->regs.nr != SYS_sendmmsg)
        return blocking->result;
    /* Only the first of a batch is sent, and the caller comes back with the rest. */
    unsigned sent = (unsigned)blocking->result;
    MB_TRY(mb_task_write(req, mb_syscall_arg(req, ARG_MESSAGE) + offsetof(struct mmsghdr, msg_len),
                         &sent, sizeof sent));
    return 1;
}

static int read_destination(const struct mb_syscall_req *req, const struct mb_socket *socket,
                            const struct msghdr *theirs, struct mb_socket_address *to)
{
    if (theirs->msg_name == NULL || theirs->msg_namelen == 0)
        return 0;
    MB_TRY(mb_socket_address_read(req, (uintptr_t)theirs->msg_name, theirs->msg_namelen, to));
    if (mb_dns_proxy_has_socket(socket, to) && !mb_dns_proxy_has_address(req, to))
        return mb_dns_proxy_refuse(req, to);
    /* A connection ignores the address. So does IPv6 one of no family, which IPv4 takes for its
     * own. */
    bool unspecified = to->raw.ss_family == AF_UNSPEC;
    if (socket->type == SOCK_STREAM || socket->type == SOCK_SEQPACKET ||
        (unspecified && socket->family == AF_INET6)) {
        to->size = 0;
        return 0;
    }
    if (unspecified)
        to->raw.ss_family = AF_INET;
    return mb_socket_permit_destination(req, socket, to);
}

static int read_data(const struct mb_syscall_req *req, const struct iovec *parts, size_t count,
                     struct letter *letter)
{
    for (size_t i = 0, used = 0; i < count && used < letter->size; i++) {
        size_t size =
            parts[i].iov_len < letter->size - used ? parts[i].iov_len : letter->size - used;
        MB_TRY(mb_task_read(req, (uintptr_t)parts[i].iov_base, letter->data + used, size));
        used += size;
    }
    return 0;
}

/* A stream ignores any address, and with no other thread about it stays a stream. Borrowing the
 * socket to ask might use the call up. */
static bool is_own_stream(const struct mb_syscall_req *req)
{
    char path[64], name[16] = "";
    snprintf(path, sizeof path, "/proc/%s",
             mb_task_link(req->task, (int)mb_syscall_arg(req, ARG_FD)).path);
    return !req->task->shares_files &&
           getxattr(path, "system.sockprotoname", name, sizeof name - 1) > 0 &&
           (mb_equal(name, "TCP") || mb_equal(name, "TCPv6") || mb_equal(name, "UNIX-STREAM"));
}

/* `theirs` holds the task's pointers, but its parts have been copied. */
static long send_message(struct mb_syscall_req *req, const struct msghdr *theirs)
{
    if (is_own_stream(req))
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    size_t size = 0;
    for (size_t i = 0; i < theirs->msg_iovlen && size <= DATA_MAX; i++)
        size += theirs->msg_iov[i].iov_len <= DATA_MAX ? theirs->msg_iov[i].iov_len : DATA_MAX + 1;
    if (size > DATA_MAX && socket.type != SOCK_STREAM)
        return -EMSGSIZE;

    size = size < DATA_MAX ? size : DATA_MAX;
    struct letter *letter = mb_heap_alloc(1, sizeof *letter + size);
    struct mb_blocking_call *blocking = &letter->blocking;
    letter->size = size;
    long result = read_destination(req, &socket, theirs, &letter->to);
    blocking->work = send_in_thread;
    blocking->finish = conclude_send;
    blocking->discard = discard;
    blocking->fd = mb_fd_give(&socket.fd);
    blocking->other_fd = -1;
    blocking->flags = mb_syscall_flags(req);
    if (result == 0)
        result = read_data(req, theirs->msg_iov, theirs->msg_iovlen, letter);
    if (result == 0)
        result = read_control(req, theirs, letter);

    bool waits = !(blocking->flags & MSG_DONTWAIT) && !(fcntl(blocking->fd, F_GETFL) & O_NONBLOCK);
    if (result == 0) {
        blocking->result =
            waits && socket.type == SOCK_STREAM ? -EAGAIN : send_letter(letter, MSG_DONTWAIT);
        if (blocking->result == -EAGAIN && waits)
            return mb_blocking_call_defer(req, blocking);
        result = conclude_send(req, blocking);
    }
    mb_blocking_call_free(blocking);
    return result;
}

long mb_op_sendto(struct mb_syscall_req *req)
{
    struct iovec body = {(void *)(uintptr_t)mb_syscall_arg(req, ARG_BUFFER),
                         mb_syscall_arg(req, ARG_SIZE)};
    return send_message(req, &(struct msghdr){(void *)(uintptr_t)mb_syscall_arg(req, ARG_ADDRESS),
                                              (socklen_t)mb_syscall_arg(req, ARG_ADDRESS_SIZE),
                                              &body, 1});
}

long mb_op_sendmsg(struct mb_syscall_req *req)
{
    struct msghdr theirs;
    struct iovec parts[PARTS_MAX];
    if (req->regs.nr == SYS_sendmmsg && (unsigned)mb_syscall_arg(req, ARG_COUNT) == 0)
        return 0;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_MESSAGE), &theirs, sizeof theirs));
    if (theirs.msg_iovlen > PARTS_MAX)
        return -EMSGSIZE;
    MB_TRY(mb_task_read(req, (uintptr_t)theirs.msg_iov, parts, theirs.msg_iovlen * sizeof *parts));
    theirs.msg_iov = parts;
    return send_message(req, &theirs);
}

/* sendto(2), sendmsg(2) and sendmmsg(2). Another thread could change the destination after it was
 * checked, so the monitor copies the message and sends the copy. */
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

struct outgoing {
    struct mb_blocking_call blocking;
    struct mb_socket_address to; /* its size is 0 if there is none */
    size_t size, control_size,
        translated_size; /* the last: how much of `control` holds the monitor's fds */
    _Alignas(struct cmsghdr) char control[CONTROL_MAX];
    char data[];
};

static struct msghdr header_of(struct outgoing *outgoing, struct iovec *body)
{
    *body = (struct iovec){outgoing->data, outgoing->size};
    return (struct msghdr){outgoing->to.size > 0 ? &outgoing->to.raw : NULL,
                           outgoing->to.size,
                           body,
                           1,
                           outgoing->control,
                           outgoing->control_size};
}

/* Calls `visit` for each descriptor in the control messages, until it fails. */
static int each_descriptor(struct outgoing *outgoing, struct mb_syscall_req *req,
                           int (*visit)(struct outgoing *outgoing, struct mb_syscall_req *req,
                                        char *slot))
{
    struct iovec body;
    struct msghdr message = header_of(outgoing, &body);
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part))
        for (size_t at = CMSG_LEN(0);
             part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
             at + sizeof(int) <= part->cmsg_len;
             at += sizeof(int))
            MB_TRY(visit(outgoing, req, (char *)part + at));
    return 0;
}

static int translate_fd(struct outgoing *outgoing, struct mb_syscall_req *req, char *slot)
{
    int fd;
    memcpy(&fd, slot, sizeof fd);
    MB_TRY(fd = mb_task_get_fd(req, fd));
    memcpy(slot, &fd, sizeof fd);
    outgoing->translated_size = (size_t)(slot - outgoing->control) + sizeof fd;
    return 0;
}

static int close_translated_fd(struct outgoing *outgoing, struct mb_syscall_req *req, char *slot)
{
    (void)req;
    int fd;
    if ((size_t)(slot - outgoing->control) >= outgoing->translated_size)
        return -ENOENT;
    memcpy(&fd, slot, sizeof fd);
    close(fd);
    return 0;
}

static void discard(struct mb_blocking_call *blocking)
{
    if (((struct outgoing *)blocking)->translated_size > 0)
        (void)each_descriptor((struct outgoing *)blocking, NULL, close_translated_fd);
}

/* Left out are SCM_CREDENTIALS, which would be the monitor's, and options that route a packet. */
static bool is_allowed_control(const struct cmsghdr *part)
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

static int read_control(struct mb_syscall_req *req, const struct msghdr *task_message,
                        struct outgoing *outgoing)
{
    if (task_message->msg_controllen > CONTROL_MAX)
        return -ENOBUFS;
    MB_TRY(mb_task_read(req, (uintptr_t)task_message->msg_control, outgoing->control,
                        task_message->msg_controllen));
    /* The kernel must find just the parts that were checked, so the size ends with the last. */
    for (size_t at = 0; at + sizeof(struct cmsghdr) <= task_message->msg_controllen;) {
        const struct cmsghdr *part = (const struct cmsghdr *)(outgoing->control + at);
        if (part->cmsg_len < CMSG_LEN(0) || part->cmsg_len > task_message->msg_controllen - at)
            return -EINVAL;
        if (!is_allowed_control(part))
            return -EPERM;
        outgoing->control_size = at += CMSG_ALIGN(part->cmsg_len);
    }
    return each_descriptor(outgoing, req, translate_fd);
}

static long send_outgoing(struct outgoing *outgoing, int flags)
{
    struct iovec body;
    struct msghdr message = header_of(outgoing, &body);
    flags = (flags | outgoing->blocking.flags | MSG_NOSIGNAL) & ~MSG_ZEROCOPY;
    return mb_checked(sendmsg(outgoing->blocking.fd, &message, flags));
}

static long send_in_thread(struct mb_blocking_call *blocking)
{
    return send_outgoing((struct outgoing *)blocking, 0);
}

static long finish_send(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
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
                            const struct msghdr *task_message, struct mb_socket_address *to)
{
    if (task_message->msg_name == NULL || task_message->msg_namelen == 0)
        return 0;
    MB_TRY(mb_socket_address_read(req, (uintptr_t)task_message->msg_name, task_message->msg_namelen,
                                  to));
    if (mb_dns_proxy_has_socket(socket, to) && !mb_dns_proxy_has_address(req, to))
        return mb_dns_proxy_refuse(req, to);
    /* A connected socket ignores the address. IPv6 also ignores an AF_UNSPEC one, but IPv4 reads
     * that as AF_INET, so it must be checked. */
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
                     struct outgoing *outgoing)
{
    for (size_t i = 0, used = 0; i < count && used < outgoing->size; i++) {
        size_t size =
            parts[i].iov_len < outgoing->size - used ? parts[i].iov_len : outgoing->size - used;
        MB_TRY(mb_task_read(req, (uintptr_t)parts[i].iov_base, outgoing->data + used, size));
        used += size;
    }
    return 0;
}

/* A stream socket ignores any address, so the kernel can make the call, provided that no other
 * thread can swap the descriptor. The type is read from /proc, since mb_task_get_fd may inject a
 * call, which rules out MB_LET_PASS. */
static bool is_own_stream(const struct mb_syscall_req *req)
{
    char path[64], name[16] = "";
    snprintf(path, sizeof path, "/proc/%s",
             mb_task_link(req->task, (int)mb_syscall_arg(req, ARG_FD)).path);
    return !req->task->shares_files &&
           getxattr(path, "system.sockprotoname", name, sizeof name - 1) > 0 &&
           (mb_equal(name, "TCP") || mb_equal(name, "TCPv6") || mb_equal(name, "UNIX-STREAM"));
}

/* `task_message` holds the task's pointers, but for `msg_iov`, which has been copied. */
static long send_message(struct mb_syscall_req *req, const struct msghdr *task_message)
{
    if (is_own_stream(req))
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    size_t size = 0;
    for (size_t i = 0; i < task_message->msg_iovlen && size <= DATA_MAX; i++)
        size += task_message->msg_iov[i].iov_len <= DATA_MAX ? task_message->msg_iov[i].iov_len
                                                             : DATA_MAX + 1;
    if (size > DATA_MAX && socket.type != SOCK_STREAM)
        return -EMSGSIZE;

    size = size < DATA_MAX ? size : DATA_MAX;
    struct outgoing *outgoing = mb_heap_alloc(1, sizeof *outgoing + size);
    struct mb_blocking_call *blocking = &outgoing->blocking;
    outgoing->size = size;
    long result = read_destination(req, &socket, task_message, &outgoing->to);
    blocking->work = send_in_thread;
    blocking->finish = finish_send;
    blocking->discard = discard;
    blocking->fd = mb_fd_give(&socket.fd);
    blocking->other_fd = -1;
    blocking->flags = mb_syscall_flags(req);
    if (result == 0)
        result = read_data(req, task_message->msg_iov, task_message->msg_iovlen, outgoing);
    if (result == 0)
        result = read_control(req, task_message, outgoing);

    bool waits = !(blocking->flags & MSG_DONTWAIT) && !(fcntl(blocking->fd, F_GETFL) & O_NONBLOCK);
    if (result == 0) {
        blocking->result =
            waits && socket.type == SOCK_STREAM ? -EAGAIN : send_outgoing(outgoing, MSG_DONTWAIT);
        if (blocking->result == -EAGAIN && waits)
            return mb_blocking_call_defer(req, blocking);
        result = finish_send(req, blocking);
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
    struct msghdr task_message;
    struct iovec parts[PARTS_MAX];
    if (req->regs.nr == SYS_sendmmsg && (unsigned)mb_syscall_arg(req, ARG_COUNT) == 0)
        return 0;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_MESSAGE), &task_message, sizeof task_message));
    if (task_message.msg_iovlen > PARTS_MAX)
        return -EMSGSIZE;
    MB_TRY(mb_task_read(req, (uintptr_t)task_message.msg_iov, parts,
                        task_message.msg_iovlen * sizeof *parts));
    task_message.msg_iov = parts;
    return send_message(req, &task_message);
}

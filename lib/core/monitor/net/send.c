/* sendto(2), sendmsg(2) and sendmmsg(2). Another thread could change the destination after it was
 * checked, so the monitor copies the message and sends the copy. */
#include "core/monitor/net/bound.h"

#include "base/compat.h"
#include "base/text.h"

#include <netinet/udp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { DATA_MAX = 1 << 20, CONTROL_MAX = 2048, PARTS_MAX = 1024, UDP_MAX = 65507 };
enum { WHOLE_MAX = 2048 }; /* a unix stream takes this much whole or not at all */

struct outgoing {
    struct mb_blocking_call blocking;
    struct mb_socket_address to; /* its size is 0 if there is none */
    size_t size, control_size,
        translated_size; /* the last: how much of `control` holds the monitor's fds */
    bool is_private_udp;
    /* A stream's message is copied and sent a piece at a time. */
    uint64_t header;
    pid_t tid;
    struct iovec *parts, *unread;     /* with the task's pointers; `parts` is owned */
    size_t unread_count, start, sent; /* `start`: how much of this piece has been sent */
    _Alignas(struct cmsghdr) char control[CONTROL_MAX];
    char data[];
};

static struct msghdr header_of(struct outgoing *outgoing, struct iovec *body)
{
    *body = (struct iovec){outgoing->data + outgoing->start, outgoing->size - outgoing->start};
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
    free(((struct outgoing *)blocking)->parts);
}

/* Left out are the options that route a packet. */
static bool is_allowed_control(const struct cmsghdr *part)
{
    int type = part->cmsg_type;
    switch (part->cmsg_level) {
    case SOL_SOCKET:
        return type == SCM_RIGHTS || type == SCM_CREDENTIALS;
    case SOL_IP:
        return type == IP_PKTINFO || type == IP_TOS || type == IP_TTL;
    case SOL_IPV6:
        return type == IPV6_PKTINFO || type == IPV6_TCLASS || type == IPV6_HOPLIMIT;
    default:
        return part->cmsg_level == SOL_UDP && type == UDP_SEGMENT;
    }
}

/* A program may claim only its own credentials. The kernel would check them against the monitor's,
 * so they become that. */
static int translate_credentials(const struct mb_syscall_req *req, struct cmsghdr *part)
{
    struct ucred claimed;
    if (part->cmsg_len != CMSG_LEN(sizeof claimed))
        return -EINVAL;
    memcpy(&claimed, CMSG_DATA(part), sizeof claimed);
    if (claimed.pid != req->task->process || claimed.uid != getuid() || claimed.gid != getgid())
        return -EPERM;
    claimed.pid = getpid();
    memcpy(CMSG_DATA(part), &claimed, sizeof claimed);
    return 0;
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
        struct cmsghdr *part = (struct cmsghdr *)(outgoing->control + at);
        if (part->cmsg_len < CMSG_LEN(0) || part->cmsg_len > task_message->msg_controllen - at)
            return -EINVAL;
        if (!is_allowed_control(part))
            return -EPERM;
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_CREDENTIALS)
            MB_TRY(translate_credentials(req, part));
        outgoing->control_size = at += CMSG_ALIGN(part->cmsg_len);
    }
    return each_descriptor(outgoing, req, translate_fd);
}

/* Leaves `unread` at what follows its first `size` bytes. */
static void skip_parts(struct outgoing *outgoing, size_t size)
{
    for (; outgoing->unread_count > 0 && size >= outgoing->unread->iov_len;
         outgoing->unread_count--)
        size -= outgoing->unread++->iov_len;
    if (outgoing->unread_count > 0)
        *outgoing->unread = (struct iovec){(char *)outgoing->unread->iov_base + size,
                                           outgoing->unread->iov_len - size};
}

/* Only after a whole piece, so `data` holds DATA_MAX. It may run in the blocking call's thread. */
static bool read_next_piece(struct outgoing *outgoing)
{
    if (outgoing->unread_count == 0 || outgoing->sent > INT_MAX - DATA_MAX)
        return false;
    ssize_t size = process_vm_readv(outgoing->tid, &(struct iovec){outgoing->data, DATA_MAX}, 1,
                                    outgoing->unread, outgoing->unread_count, 0);
    if (size <= 0)
        return false;
    outgoing->start = 0;
    outgoing->size = (size_t)size;
    skip_parts(outgoing, outgoing->size);
    return true;
}

static bool is_partly_sent(const struct outgoing *outgoing)
{
    return outgoing->sent > 0 && (outgoing->start < outgoing->size || outgoing->unread_count > 0);
}

/* Goes on from where an earlier call stopped. Returns all that has been sent, or -errno. */
static long send_outgoing(struct outgoing *outgoing, int flags)
{
    flags = (flags | outgoing->blocking.flags | MSG_NOSIGNAL) & ~MSG_ZEROCOPY;
    do {
        struct iovec body;
        struct msghdr message = header_of(outgoing, &body);
        if (outgoing->sent > 0)
            message.msg_controllen = 0;
        long size = mb_checked(sendmsg(outgoing->blocking.fd, &message, flags));
        if (size < 0)
            return outgoing->sent > 0 ? (long)outgoing->sent : size;
        outgoing->start += (size_t)size;
        outgoing->sent += (size_t)size;
    } while (outgoing->start == outgoing->size && !outgoing->blocking.cancelled &&
             read_next_piece(outgoing));
    return (long)outgoing->sent;
}

static long send_in_thread(struct mb_blocking_call *blocking)
{
    return send_outgoing((struct outgoing *)blocking, 0);
}

static long finish_send(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
{
    if (blocking->result == -EPIPE && !(blocking->flags & MSG_NOSIGNAL))
        (void)syscall(SYS_tgkill, req->task->process, req->task->tid, SIGPIPE);
    /* UDP does not tell the sender that nobody took a datagram. */
    const struct outgoing *outgoing = (struct outgoing *)blocking;
    bool lost = outgoing->is_private_udp &&
                (blocking->result == -ECONNREFUSED || blocking->result == -EPERM);
    return mb_socket_message_result(req, outgoing->header,
                                    lost ? (long)outgoing->size : blocking->result);
}

/* The datagram goes to the socket file that was judged, which `outgoing` holds open. */
static int find_unix_destination(struct mb_syscall_req *req, struct mb_socket *socket,
                                 struct outgoing *outgoing)
{
    struct mb_socket_address *to = &outgoing->to;
    if (socket->udp_family != 0 && mb_dns_proxy_has_address(req, to)) {
        MB_TRY(mb_dns_proxy_replace(req, socket));
        mb_socket_drop(socket);
        to->size = 0;
        return mb_socket_get(req, socket);
    }
    outgoing->is_private_udp = socket->udp_family != 0;
    if (outgoing->is_private_udp && outgoing->size > UDP_MAX)
        return -EMSGSIZE;
    if (!outgoing->is_private_udp && to->raw.ss_family != AF_UNIX)
        return -EINVAL;
    int file =
        outgoing->is_private_udp ? mb_private_udp_find(req, socket, to) : mb_unix_find(req, to);
    MB_TRY(file);
    outgoing->blocking.other_fd = file;
    return mb_unix_address(file, NULL, to);
}

static int read_destination(struct mb_syscall_req *req, struct mb_socket *socket,
                            const struct msghdr *task_message, struct outgoing *outgoing)
{
    struct mb_socket_address *to = &outgoing->to;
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
    if (socket->family == AF_UNIX)
        return find_unix_destination(req, socket, outgoing);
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
    if (outgoing->size < DATA_MAX)
        return 0;
    outgoing->tid = req->task->tid;
    outgoing->parts = outgoing->unread = mb_heap_alloc(count, sizeof *parts);
    outgoing->unread_count = count;
    memcpy(outgoing->parts, parts, count * sizeof *parts);
    skip_parts(outgoing, outgoing->size);
    return 0;
}

static bool is_stream(const char *protocol)
{
    return mb_equal(protocol, "TCP") || mb_equal(protocol, "TCPv6") ||
           mb_equal(protocol, "UNIX-STREAM");
}

/* The receiver's SCM_CREDENTIALS name whoever made the call, so the task makes it where that is
 * safe: as a sendto(2) with no address, or on a socket that ignores one and cannot be swapped.
 * -EAGAIN leaves the message to the monitor. */
static long send_from_task(struct mb_syscall_req *req, const struct mb_socket *socket,
                           const struct msghdr *task_message)
{
    if (socket->family != AF_UNIX || req->regs.nr != SYS_sendmsg || req->task->untraced ||
        task_message->msg_name != NULL)
        return -EAGAIN;
    uint64_t fd = mb_syscall_arg(req, ARG_FD);
    uint64_t flags = (unsigned)mb_syscall_flags(req) | MSG_DONTWAIT;
    if (socket->type == SOCK_SEQPACKET && !req->task->shares_files)
        return req->injected
                   ? mb_inject(req, MB_CALL(sendmsg, fd, mb_syscall_arg(req, ARG_MESSAGE), flags))
                   : MB_LET_PASS;
    const struct iovec *body = task_message->msg_iov;
    if (task_message->msg_controllen != 0 || task_message->msg_iovlen != 1 ||
        (socket->type == SOCK_STREAM && body->iov_len > WHOLE_MAX))
        return -EAGAIN;
    return mb_inject(req, MB_CALL(sendto, fd, (uintptr_t)body->iov_base, body->iov_len, flags));
}

/* `task_message` holds the task's pointers, but for `msg_iov`, which has been copied. */
static long send_message(struct mb_syscall_req *req, struct mb_message wanted,
                         const struct msghdr *task_message)
{
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    long sent = send_from_task(req, &socket, task_message);
    if (sent != -EAGAIN)
        return sent;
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
    outgoing->header = wanted.header;
    blocking->other_fd = -1;
    long result = read_destination(req, &socket, task_message, outgoing);
    blocking->work = send_in_thread;
    blocking->finish = finish_send;
    blocking->discard = discard;
    blocking->fd = mb_fd_give(&socket.fd);
    blocking->flags = wanted.flags;
    if (result == 0)
        result = read_data(req, task_message->msg_iov, task_message->msg_iovlen, outgoing);
    if (result == 0)
        result = read_control(req, task_message, outgoing);

    bool waits = mb_socket_waits(blocking);
    if (result == 0) {
        blocking->result = send_outgoing(outgoing, MSG_DONTWAIT);
        if (waits && (blocking->result == -EAGAIN || is_partly_sent(outgoing))) {
            sent = blocking->result;
            result = mb_blocking_call_defer(req, blocking);
            /* Without a thread for the rest, the program must still learn what has gone. */
            return result == -ENOMEM && sent > 0
                       ? mb_socket_message_result(req, wanted.header, sent)
                       : result;
        }
        result = finish_send(req, blocking);
    } else if (result == -ECONNREFUSED) {
        blocking->result = result;
        result = finish_send(req, blocking);
    }
    mb_blocking_call_free(blocking);
    return result;
}

static long send_from_header(struct mb_syscall_req *req, struct mb_message wanted)
{
    struct msghdr task_message;
    struct iovec parts[PARTS_MAX];
    MB_TRY(mb_task_read(req, wanted.header, &task_message, sizeof task_message));
    if (task_message.msg_iovlen > PARTS_MAX)
        return -EMSGSIZE;
    MB_TRY(mb_task_read(req, (uintptr_t)task_message.msg_iov, parts,
                        task_message.msg_iovlen * sizeof *parts));
    task_message.msg_iov = parts;
    return send_message(req, wanted, &task_message);
}

/* A socket with connections ignores any address, so the kernel can make the call, provided that no
 * other thread can swap the descriptor, or that Landlock would refuse what it gained. */
static bool ignores_addresses(const struct mb_syscall_req *req)
{
    return (!req->task->shares_files || req->monitor->settings->landlock_sends) &&
           is_stream(mb_socket_protocol(req).name);
}

long mb_op_sendto(struct mb_syscall_req *req)
{
    if (ignores_addresses(req))
        return MB_LET_PASS;
    struct iovec body = {(void *)(uintptr_t)mb_syscall_arg(req, ARG_BUFFER),
                         mb_syscall_arg(req, ARG_SIZE)};
    return send_message(req, (struct mb_message){.flags = mb_syscall_flags(req)},
                        &(struct msghdr){(void *)(uintptr_t)mb_syscall_arg(req, ARG_ADDRESS),
                                         (socklen_t)mb_syscall_arg(req, ARG_ADDRESS_SIZE), &body,
                                         1});
}

long mb_op_sendmsg(struct mb_syscall_req *req)
{
    /* Another thread may yet add an address. Landlock then admits only the box's own sockets. */
    struct msghdr message;
    if (req->monitor->settings->landlock_sends && req->regs.nr == SYS_sendmsg &&
        mb_task_read(req, mb_syscall_arg(req, ARG_MESSAGE), &message, sizeof message) == 0 &&
        message.msg_name == NULL)
        return MB_LET_PASS;
    return ignores_addresses(req) ? MB_LET_PASS : mb_socket_move_messages(req, send_from_header);
}

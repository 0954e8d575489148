/* Sending a message that names its destination, or may: the monitor sends its own copy. */
#include "core/monitor/net/sockets.h"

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
    struct mb_job job;
    struct mb_socket_address to; /* its size is 0 if there is none */
    size_t size, control_size,
        control_held; /* the last: how much names the monitor's descriptors */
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
static int each_descriptor(struct letter *letter, struct mb_stop *stop,
                           int (*visit)(struct letter *letter, struct mb_stop *stop, char *slot))
{
    struct iovec body;
    struct msghdr message = envelope(letter, &body);
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part))
        for (size_t at = CMSG_LEN(0);
             part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS &&
             at + sizeof(int) <= part->cmsg_len;
             at += sizeof(int))
            MB_TRY(visit(letter, stop, (char *)part + at));
    return 0;
}

static int borrow_slot(struct letter *letter, struct mb_stop *stop, char *slot)
{
    int fd;
    memcpy(&fd, slot, sizeof fd);
    MB_TRY(fd = mb_borrow(stop, fd));
    memcpy(slot, &fd, sizeof fd);
    letter->control_held = (size_t)(slot - letter->control) + sizeof fd;
    return 0;
}

static int close_slot(struct letter *letter, struct mb_stop *stop, char *slot)
{
    (void)stop;
    int fd;
    if ((size_t)(slot - letter->control) >= letter->control_held)
        return -ENOENT;
    memcpy(&fd, slot, sizeof fd);
    close(fd);
    return 0;
}

static void discard(struct mb_job *job)
{
    if (((struct letter *)job)->control_held > 0)
        (void)each_descriptor((struct letter *)job, NULL, close_slot);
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

static int read_control(struct mb_stop *stop, const struct msghdr *theirs, struct letter *letter)
{
    if (theirs->msg_controllen > CONTROL_MAX)
        return -ENOBUFS;
    MB_TRY(mb_peek(stop, (uintptr_t)theirs->msg_control, letter->control, theirs->msg_controllen));
    /* The kernel must find just the parts that were checked, so the size ends with the last. */
    for (size_t at = 0; at + sizeof(struct cmsghdr) <= theirs->msg_controllen;) {
        const struct cmsghdr *part = (const struct cmsghdr *)(letter->control + at);
        if (part->cmsg_len < CMSG_LEN(0) || part->cmsg_len > theirs->msg_controllen - at)
            return -EINVAL;
        if (!is_harmless(part))
            return -EPERM;
        letter->control_size = at += CMSG_ALIGN(part->cmsg_len);
    }
    return each_descriptor(letter, stop, borrow_slot);
}

static long send_letter(struct letter *letter, int flags)
{
    struct iovec body;
    struct msghdr message = envelope(letter, &body);
    flags = (flags | letter->job.flags | MSG_NOSIGNAL) & ~MSG_ZEROCOPY;
    return mb_checked(sendmsg(letter->job.fd, &message, flags));
}

static long send_in_thread(struct mb_job *job)
{
    return send_letter((struct letter *)job, 0);
}

static long conclude_send(struct mb_stop *stop, struct mb_job *job)
{
    if (job->result == -EPIPE && !(job->flags & MSG_NOSIGNAL))
        (void)syscall(SYS_tgkill, stop->task->process, stop->task->tid, SIGPIPE);
    if (job->result < 0 || stop->regs.nr != SYS_sendmmsg)
        return job->result;
    /* Only the first of a batch is sent, and the caller comes back with the rest. */
    unsigned sent = (unsigned)job->result;
    MB_TRY(
        mb_poke(stop, mb_arg(stop, 'a') + offsetof(struct mmsghdr, msg_len), &sent, sizeof sent));
    return 1;
}

static int read_destination(const struct mb_stop *stop, const struct mb_socket *socket,
                            const struct msghdr *theirs, struct mb_socket_address *to)
{
    if (theirs->msg_name == NULL || theirs->msg_namelen == 0)
        return 0;
    MB_TRY(mb_socket_address_read(stop, (uintptr_t)theirs->msg_name, theirs->msg_namelen, to));
    if (mb_is_resolver_socket(socket, to) && !mb_is_resolver_address(stop, to))
        return mb_refuse_datagram(stop, to);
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
    return mb_permit_destination(stop, socket, to);
}

static int read_data(const struct mb_stop *stop, const struct iovec *parts, size_t count,
                     struct letter *letter)
{
    for (size_t i = 0, used = 0; i < count && used < letter->size; i++) {
        size_t size =
            parts[i].iov_len < letter->size - used ? parts[i].iov_len : letter->size - used;
        MB_TRY(mb_peek(stop, (uintptr_t)parts[i].iov_base, letter->data + used, size));
        used += size;
    }
    return 0;
}

/* A stream ignores any address, and with no other thread about it stays a stream. Borrowing the
 * socket to ask might use the call up. */
static bool is_own_stream(const struct mb_stop *stop)
{
    char path[64], name[16] = "";
    snprintf(path, sizeof path, "/proc/%s", mb_task_link(stop->task, (int)mb_arg(stop, 'h')).path);
    return !stop->task->shares_files &&
           getxattr(path, "system.sockprotoname", name, sizeof name - 1) > 0 &&
           (mb_equal(name, "TCP") || mb_equal(name, "TCPv6") || mb_equal(name, "UNIX-STREAM"));
}

/* `theirs` holds the task's pointers, but its parts have been copied. */
static long send_message(struct mb_stop *stop, const struct msghdr *theirs)
{
    if (is_own_stream(stop))
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_take(stop, &socket));
    size_t size = 0;
    for (size_t i = 0; i < theirs->msg_iovlen && size <= DATA_MAX; i++)
        size += theirs->msg_iov[i].iov_len <= DATA_MAX ? theirs->msg_iov[i].iov_len : DATA_MAX + 1;
    if (size > DATA_MAX && socket.type != SOCK_STREAM)
        return -EMSGSIZE;

    size = size < DATA_MAX ? size : DATA_MAX;
    struct letter *letter = mb_heap(1, sizeof *letter + size);
    struct mb_job *job = &letter->job;
    letter->size = size;
    long result = read_destination(stop, &socket, theirs, &letter->to);
    job->work = send_in_thread;
    job->conclude = conclude_send;
    job->discard = discard;
    job->fd = mb_fd_give(&socket.fd);
    job->other_fd = -1;
    job->flags = mb_flags(stop);
    if (result == 0)
        result = read_data(stop, theirs->msg_iov, theirs->msg_iovlen, letter);
    if (result == 0)
        result = read_control(stop, theirs, letter);

    bool waits = !(job->flags & MSG_DONTWAIT) && !(fcntl(job->fd, F_GETFL) & O_NONBLOCK);
    if (result == 0) {
        job->result =
            waits && socket.type == SOCK_STREAM ? -EAGAIN : send_letter(letter, MSG_DONTWAIT);
        if (job->result == -EAGAIN && waits)
            return mb_defer(stop, job);
        result = conclude_send(stop, job);
    }
    mb_job_free(job);
    return result;
}

long mb_do_sendto(struct mb_stop *stop)
{
    struct iovec body = {(void *)(uintptr_t)mb_arg(stop, 'a'), mb_arg(stop, 'b')};
    return send_message(stop, &(struct msghdr){(void *)(uintptr_t)mb_arg(stop, 'c'),
                                               (socklen_t)mb_arg(stop, 'e'), &body, 1});
}

long mb_do_sendmsg(struct mb_stop *stop)
{
    struct msghdr theirs;
    struct iovec parts[PARTS_MAX];
    if (stop->regs.nr == SYS_sendmmsg && (unsigned)mb_arg(stop, 'b') == 0)
        return 0;
    MB_TRY(mb_peek(stop, mb_arg(stop, 'a'), &theirs, sizeof theirs));
    if (theirs.msg_iovlen > PARTS_MAX)
        return -EMSGSIZE;
    MB_TRY(mb_peek(stop, (uintptr_t)theirs.msg_iov, parts, theirs.msg_iovlen * sizeof *parts));
    theirs.msg_iov = parts;
    return send_message(stop, &theirs);
}

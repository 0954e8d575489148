/* recvfrom(2), recvmsg(2) and recvmmsg(2). The kernel would name the sender of a unix datagram by
 * its alias (bound.h), so the monitor receives the message, and hands on a copy. Nothing is judged
 * here, so every other case can be left to the kernel. */
#include "core/monitor/net/bound.h"

#include "base/text.h"

#include <sys/syscall.h>

enum { DATA_MAX = 1 << 22, CONTROL_MAX = 2048, PARTS_MAX = 1024 };

struct incoming {
    struct mb_blocking_call blocking;
    struct mb_socket socket;    /* `blocking` owns its descriptor */
    uint64_t header;            /* where `task_message` is from */
    struct msghdr task_message; /* with the task's pointers */
    struct iovec parts[PARTS_MAX];
    struct mb_socket_address from;
    size_t size, control_size;
    int flags; /* of the message */
    _Alignas(struct cmsghdr) char control[CONTROL_MAX];
    char data[];
};

static size_t control_room(const struct incoming *incoming)
{
    size_t room = incoming->task_message.msg_controllen;
    return room < CONTROL_MAX ? room : CONTROL_MAX;
}

static long receive(struct incoming *incoming, int flags)
{
    struct msghdr message = {&incoming->from.raw,
                             sizeof incoming->from.raw,
                             &(struct iovec){incoming->data, incoming->size},
                             1,
                             incoming->control,
                             control_room(incoming)};
    flags = (flags | incoming->blocking.flags | MSG_CMSG_CLOEXEC) & ~MSG_WAITFORONE;
    long result = mb_checked(recvmsg(incoming->blocking.fd, &message, flags));
    MB_TRY(result);
    incoming->from.size = message.msg_namelen;
    incoming->control_size = message.msg_controllen;
    incoming->flags = message.msg_flags & (incoming->blocking.flags | ~MSG_CMSG_CLOEXEC);
    return result;
}

static long receive_in_thread(struct mb_blocking_call *blocking)
{
    return receive((struct incoming *)blocking, 0);
}

/* Closes the descriptors that came with the message. With a `req`, the task first gets each, and
 * its number takes the monitor's place. */
static void release_descriptors(struct incoming *incoming, struct mb_syscall_req *req)
{
    struct msghdr message = {.msg_control = incoming->control,
                             .msg_controllen = incoming->control_size};
    incoming->control_size = 0;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part))
        for (size_t at = CMSG_LEN(0);
             part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS && at < part->cmsg_len;
             at += sizeof(int)) {
            MB_OWNED_FD fd = -1;
            memcpy(&fd, (char *)part + at, sizeof fd);
            int number =
                req != NULL ? mb_task_give_fd(req, fd, incoming->flags & MSG_CMSG_CLOEXEC) : -1;
            if (number < 0)
                incoming->flags |= MSG_CTRUNC;
            memcpy((char *)part + at, &number, sizeof number);
        }
}

static void discard(struct mb_blocking_call *blocking)
{
    release_descriptors((struct incoming *)blocking, NULL);
}

static int write_header(struct mb_syscall_req *req, struct incoming *incoming)
{
    struct msghdr message = incoming->task_message;
    const struct mb_socket_address *from = &incoming->from;
    MB_TRY(mb_task_write(req, (uintptr_t)message.msg_name, &from->raw,
                         from->size < message.msg_namelen ? from->size : message.msg_namelen));
    message.msg_namelen = from->size;
    struct msghdr control = {.msg_control = incoming->control,
                             .msg_controllen = incoming->control_size};
    release_descriptors(incoming, req);
    if (incoming->socket.udp_family != 0)
        mb_private_udp_add_control(req->monitor, &incoming->socket, from, &control,
                                   control_room(incoming));
    message.msg_controllen = control.msg_controllen;
    message.msg_flags = incoming->flags | control.msg_flags;
    MB_TRY(mb_task_write(req, (uintptr_t)message.msg_control, incoming->control,
                         message.msg_controllen));
    return mb_task_write(req, incoming->header, &message, sizeof message);
}

static long finish_receive(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
{
    struct incoming *incoming = (struct incoming *)blocking;
    MB_TRY(blocking->result);
    /* With MSG_TRUNC, the result can be more than was received. */
    size_t length =
        (size_t)blocking->result < incoming->size ? (size_t)blocking->result : incoming->size;
    for (size_t i = 0, used = 0; used < length; i++) {
        const struct iovec *part = &incoming->parts[i];
        size_t size = part->iov_len < length - used ? part->iov_len : length - used;
        MB_TRY(mb_task_write(req, (uintptr_t)part->iov_base, incoming->data + used, size));
        used += size;
    }
    if (incoming->socket.udp_family != 0)
        mb_private_udp_restore_name(req->monitor, &incoming->socket, false, &incoming->from);
    else
        mb_peer_restore_name(req->monitor, &incoming->from);
    if (incoming->from.size == MB_UNIX_NAME_AT)
        incoming->from.size = 0;
    MB_TRY(req->regs.nr == SYS_recvfrom ? mb_socket_address_write(req, &incoming->from)
                                        : write_header(req, incoming));
    return mb_socket_message_result(req, incoming->header, blocking->result);
}

/* As with an end of a socketpair(2). A connected socket hears from nobody else. */
static bool has_nameless_peer(const struct mb_socket *socket)
{
    struct mb_socket_address peer = {.size = sizeof peer.raw};
    return getpeername(socket->fd, (struct sockaddr *)&peer.raw, &peer.size) == 0 &&
           peer.size == MB_UNIX_NAME_AT;
}

static long receive_message(struct mb_syscall_req *req, struct mb_message wanted)
{
    struct msghdr message = {.msg_iovlen = 1};
    struct iovec parts[PARTS_MAX];
    if (req->regs.nr == SYS_recvfrom)
        parts[0] = (struct iovec){(void *)(uintptr_t)mb_syscall_arg(req, ARG_BUFFER),
                                  mb_syscall_arg(req, ARG_SIZE)};
    else if (mb_task_read(req, wanted.header, &message, sizeof message) < 0 ||
             message.msg_name == NULL || message.msg_iovlen > PARTS_MAX ||
             mb_task_read(req, (uintptr_t)message.msg_iov, parts,
                          message.msg_iovlen * sizeof *parts) < 0)
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    if (!req->injected && has_nameless_peer(&socket))
        return MB_LET_PASS;
    /* Nothing arrives on a UDP socket's error queue here, and a unix socket ignores the flag. */
    if (socket.udp_family != 0 && wanted.flags & MSG_ERRQUEUE)
        return -EAGAIN;
    size_t size = 0;
    for (size_t i = 0; i < message.msg_iovlen; i++)
        size += parts[i].iov_len < DATA_MAX - size ? parts[i].iov_len : DATA_MAX - size;

    struct incoming *incoming = mb_heap_alloc(1, sizeof *incoming + size);
    incoming->socket = socket;
    incoming->header = wanted.header;
    incoming->task_message = message;
    incoming->size = size;
    memcpy(incoming->parts, parts, message.msg_iovlen * sizeof *parts);
    struct mb_blocking_call *blocking = &incoming->blocking;
    blocking->work = receive_in_thread;
    blocking->finish = finish_receive;
    blocking->discard = discard;
    blocking->fd = mb_fd_give(&socket.fd);
    blocking->other_fd = -1;
    blocking->flags = wanted.flags;
    bool waits = mb_socket_waits(blocking);
    blocking->result =
        waits && socket.type == SOCK_STREAM ? -EAGAIN : receive(incoming, MSG_DONTWAIT);
    if (blocking->result == -EAGAIN && waits)
        return mb_blocking_call_defer(req, blocking);
    long result = finish_receive(req, blocking);
    mb_blocking_call_free(blocking);
    return result;
}

long mb_op_receive(struct mb_syscall_req *req)
{
    /* A private UDP socket can get its address while a thread is already waiting on it. */
    if ((req->monitor->bound == NULL && !req->monitor->made_private_udp) ||
        !mb_equal(mb_socket_protocol(req).name, "UNIX"))
        return MB_LET_PASS;
    return mb_socket_move_messages(req, receive_message);
}

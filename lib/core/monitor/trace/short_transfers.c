#include "core/monitor/trace/short_transfers.h"

#include "base/text.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum { MEMORY_DEVICES = 1, TRANSFER_MAX = 0x7ffff000 }; /* a major number; the kernel's limit */

struct span {
    uint64_t address, size;
};

static struct span rest_of_buffer(uint64_t address, uint64_t size, uint64_t done)
{
    return (struct span){address + done, size > done ? size - done : 0};
}

static struct span rest_of_vector(const struct mb_syscall_req *req, uint64_t vector, uint64_t count,
                                  uint64_t done)
{
    struct span part; /* a struct iovec */
    for (uint64_t i = 0; i < count && i < IOV_MAX; i++, done -= part.size) {
        if (mb_task_read(req, vector + i * sizeof part, &part, sizeof part) < 0)
            break;
        if (done < part.size)
            return rest_of_buffer(part.address, part.size, done);
    }
    return (struct span){0};
}

static struct span rest_of_message(const struct mb_syscall_req *req, uint64_t done)
{
    struct msghdr message;
    if (mb_task_read(req, req->args[1], &message, sizeof message) < 0)
        return (struct span){0};
    return rest_of_vector(req, (uintptr_t)message.msg_iov, message.msg_iovlen, done);
}

/* On a datagram socket a second call would add the next message to this one. */
static bool fills_from_stream(const struct mb_syscall_req *req, uint64_t flags)
{
    char path[64], protocol[32] = "";
    snprintf(path, sizeof path, "/proc/%s", mb_task_link(req->task, (int)req->args[0]).path);
    return (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
           getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           (mb_starts_with(protocol, "TCP") || mb_equal(protocol, "UNIX-STREAM"));
}

struct stat mb_short_transfer_file(const struct mb_syscall_req *req, unsigned index)
{
    struct stat status = {0};
    (void)fstatat(req->monitor->proc, mb_task_link(req->task, (int)req->args[index]).path, &status,
                  0);
    return status;
}

/* /dev/zero and /dev/urandom fill the whole buffer unless a signal comes. */
static bool reads_memory_device(const struct mb_syscall_req *req)
{
    struct stat status = mb_short_transfer_file(req, 0);
    return S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES;
}

/* The kernel has advanced both offsets. An injected call has only five arguments, so sendfile(2)
 * also finishes a copy_file_range(2). To a pipe, it never sends more than fits. */
static long rest_of_copy(const struct mb_syscall_req *req, uint64_t done, struct mb_injected *rest)
{
    const uint64_t *args = req->args;
    bool is_send = req->regs.nr == SYS_sendfile;
    uint64_t size = args[is_send ? 3 : 4];
    size = size < TRANSFER_MAX ? size : TRANSFER_MAX;
    if (size <= done || (is_send ? S_ISFIFO(mb_short_transfer_file(req, 0).st_mode) : args[3] != 0))
        return 0;
    *rest = is_send ? *MB_CALL(sendfile, args[0], args[1], args[2], size - done)
                    : *MB_CALL(sendfile, args[2], args[0], args[1], size - done);
    return (long)(size - done);
}

long mb_short_transfer_rest(const struct mb_syscall_req *req, struct mb_injected *rest)
{
    const uint64_t *args = req->args, done = MB_REG_RESULT(&req->regs);
    int nr = req->regs.nr;
    if (nr == SYS_sendfile || nr == SYS_copy_file_range)
        return rest_of_copy(req, done, rest);
    bool is_vector = nr == SYS_writev || nr == SYS_readv;
    bool is_message = nr == SYS_sendmsg || nr == SYS_recvmsg;
    uint64_t flags = args[is_message ? 2 : 3];
    struct span span = is_message            ? rest_of_message(req, done)
                       : is_vector           ? rest_of_vector(req, args[1], args[2], done)
                       : nr == SYS_getrandom ? rest_of_buffer(args[0], args[1], done)
                                             : rest_of_buffer(args[1], args[2], done);
    if (span.size == 0 || done >= TRANSFER_MAX)
        return 0;
    span.size = span.size < TRANSFER_MAX - done ? span.size : TRANSFER_MAX - done;
    if (nr == SYS_write || nr == SYS_writev)
        *rest = *MB_CALL(write, args[0], span.address, span.size);
    else if (nr == SYS_sendto || nr == SYS_sendmsg)
        *rest = *MB_CALL(sendto, args[0], span.address, span.size, flags | MSG_NOSIGNAL);
    else if ((nr == SYS_recvfrom || nr == SYS_recvmsg) && fills_from_stream(req, flags))
        *rest = *MB_CALL(recvfrom, args[0], span.address, span.size, flags);
    else if ((nr == SYS_read || nr == SYS_readv) && reads_memory_device(req))
        *rest = *MB_CALL(read, args[0], span.address, span.size);
    else if (nr == SYS_getrandom)
        *rest = *MB_CALL(getrandom, span.address, span.size, args[2]);
    else
        return 0;
    return (long)span.size;
}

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

/* /dev/zero and /dev/urandom fill the whole buffer unless a signal comes. */
static bool reads_memory_device(const struct mb_syscall_req *req)
{
    struct stat status;
    return fstatat(req->monitor->proc, mb_task_link(req->task, (int)req->args[0]).path, &status,
                   0) == 0 &&
           S_ISCHR(status.st_mode) && major(status.st_rdev) == MEMORY_DEVICES;
}

long mb_short_transfer_rest(const struct mb_syscall_req *req, struct mb_injected *rest)
{
    const uint64_t *args = req->args, done = MB_REG_RESULT(&req->regs);
    int nr = req->regs.nr;
    bool is_message = nr == SYS_sendmsg || nr == SYS_recvmsg;
    uint64_t flags = args[is_message ? 2 : 3];
    struct span span = is_message            ? rest_of_message(req, done)
                       : nr == SYS_writev    ? rest_of_vector(req, args[1], args[2], done)
                       : nr == SYS_getrandom ? rest_of_buffer(args[0], args[1], done)
                                             : rest_of_buffer(args[1], args[2], done);
    if (span.size == 0 || done >= TRANSFER_MAX)
        return 0;
    span.size = span.size < TRANSFER_MAX - done ? span.size : TRANSFER_MAX - done;
    if (nr == SYS_write || nr == SYS_writev)
        *rest = *MB_CALL(write, args[0], span.address, span.size);
    else if (nr == SYS_sendto || nr == SYS_sendmsg)
        *rest = *MB_CALL(sendto, args[0], span.address, span.size, flags);
    else if ((nr == SYS_recvfrom || nr == SYS_recvmsg) && fills_from_stream(req, flags))
        *rest = *MB_CALL(recvfrom, args[0], span.address, span.size, flags);
    else if (nr == SYS_read && reads_memory_device(req))
        *rest = *MB_CALL(read, args[0], span.address, span.size);
    else if (nr == SYS_getrandom)
        *rest = *MB_CALL(getrandom, span.address, span.size, args[2]);
    else
        return 0;
    return (long)span.size;
}

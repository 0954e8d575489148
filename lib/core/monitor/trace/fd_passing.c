/* Passing descriptors to and from a task. SECCOMP_IOCTL_NOTIF_ADDFD and pidfd_getfd(2) do it where
 * they can. Otherwise an injected recvmsg(2) or sendmsg(2) carries SCM_RIGHTS over the fd socket, a
 * socket pair that each box shares with the monitor.
 *
 * One message is in flight at a time. Another task of the same box could take it or send its own,
 * and gains nothing: what goes in was judged for that box, and what comes out is judged anew. */
#include "core/monitor/trace/notify.h"

#include "base/compat.h"

#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

struct fd_msg {
    struct msghdr message;
    struct {
        size_t length;
        int level, type;
        int fd;
    } control;
};
_Static_assert(sizeof(((struct fd_msg *)0)->control) == CMSG_SPACE(sizeof(int)), "one descriptor");

static uint64_t below_stack(const struct mb_syscall_req *req)
{
    return (MB_REG_SP(&req->regs) - sizeof(struct fd_msg)) & ~(uint64_t)7;
}

/* The injected call needs its struct msghdr in the task's memory. A small stack may have nothing to
 * spare below the red zone, so it goes just below the stack pointer, and those bytes are restored
 * before the task runs on. */
static long inject_fd_msg(struct mb_syscall_req *req, int nr, int socket, int flags,
                          struct fd_msg *fd_msg)
{
    struct fd_msg before;
    MB_TRY(mb_inject_seize(req));
    uint64_t address = below_stack(req);
    fd_msg->message = (struct msghdr){
        .msg_control = (void *)(uintptr_t)(address + offsetof(struct fd_msg, control)),
        .msg_controllen = CMSG_LEN(sizeof(int)),
    };
    MB_TRY(mb_task_read(req, address, &before, sizeof before));
    MB_TRY(mb_task_write(req, address, fd_msg, sizeof *fd_msg));
    long result = mb_inject(
        req,
        &(struct mb_injected){nr, {(uint64_t)socket, address, (uint64_t)flags | MSG_DONTWAIT}});
    if (req->gone)
        return result;
    if (result >= 0)
        result = mb_task_read(req, address, fd_msg, sizeof *fd_msg);
    (void)mb_task_write(req, address, &before, sizeof before);
    return result;
}

static void drain(int socket)
{
    enum { MESSAGES_MAX = 4096 };
    for (int i = 0; i < MESSAGES_MAX; i++) {
        MB_OWNED_FD stale = mb_fd_receive(socket);
        if (stale < 0 && stale != -EBADMSG)
            return;
    }
}

static int get_by_pidfd(const struct mb_task *task, int number)
{
    enum { THREAD_PIDFD = 0200 }; /* PIDFD_THREAD, from Linux 6.9 */
    MB_OWNED_FD pidfd = mb_checked(
        syscall(SYS_pidfd_open, task->tid, task->tid == task->process ? 0 : THREAD_PIDFD));
    if (pidfd == -EINVAL && (task->domain->fd_socket.near < 0 || task->untraced))
        pidfd = mb_checked(syscall(SYS_pidfd_open, task->process, 0));
    return pidfd < 0 ? pidfd : mb_checked(syscall(SYS_pidfd_getfd, pidfd, number, 0));
}

static int receive(struct mb_syscall_req *req, int socket, bool close_on_exec)
{
    struct fd_msg fd_msg = {.control = {0}};
    long result =
        inject_fd_msg(req, SYS_recvmsg, socket, close_on_exec ? MSG_CMSG_CLOEXEC : 0, &fd_msg);
    if (result < 0)
        return result == -EFAULT ? -EFAULT : -EIO;
    return fd_msg.control.type == SCM_RIGHTS ? fd_msg.control.fd : -EMFILE;
}

/* A plan that seldom passes descriptors has no fd socket. The task is then made to call
 * socketpair(2) for this one transfer. */
static int give_without_fd_socket(struct mb_syscall_req *req, int fd, bool close_on_exec)
{
    int before[2], ends[2];
    MB_TRY(mb_inject_seize(req));
    uint64_t address = below_stack(req);
    MB_TRY(mb_task_read(req, address, before, sizeof before));
    MB_TRY(mb_inject(req, MB_CALL(socketpair, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, address)));
    MB_TRY(mb_task_read(req, address, ends, sizeof ends));
    MB_TRY(mb_task_write(req, address, before, sizeof before));
    MB_OWNED_FD near = get_by_pidfd(req->task, ends[0]);
    int result = near < 0 ? near : mb_fd_send(near, fd);
    /* open(2) must return the lowest free number, which this end holds. */
    (void)mb_inject(req, MB_CALL(close, (uint64_t)ends[0]));
    if (result >= 0)
        result = receive(req, ends[1], close_on_exec);
    (void)mb_inject(req, MB_CALL(close, (uint64_t)ends[1]));
    return result;
}

int mb_task_give_fd(struct mb_syscall_req *req, int fd, bool close_on_exec)
{
    const struct mb_fd_socket *fd_socket = &req->task->domain->fd_socket;
    int number = req->notified ? mb_notify_add_fd(req, fd, close_on_exec) : -EBADF;
    if (number != -EBADF)
        return number;
    if (req->task->untraced)
        return -EOPNOTSUPP;
    if (fd_socket->near < 0)
        return give_without_fd_socket(req, fd, close_on_exec);
    MB_TRY(mb_fd_send(fd_socket->near, fd));
    int result = receive(req, fd_socket->number, close_on_exec);
    if (result < 0)
        drain(fd_socket->far);
    return result;
}

int mb_task_check_free_fd(const struct mb_syscall_req *req)
{
    struct rlimit files;
    MB_TRY(mb_checked(prlimit(req->task->tid, RLIMIT_NOFILE, NULL, &files)));
    /* give_without_fd_socket needs room for a socket pair. */
    int needed = req->notified || req->task->domain->fd_socket.near >= 0 ? 1 : 2;
    /* Numbers are taken from the bottom, so the first or second that is tried is usually free. */
    for (int number = files.rlim_cur < INT_MAX ? (int)files.rlim_cur : INT_MAX; number-- > 0;) {
        struct stat link;
        if (fstatat(req->monitor->proc, mb_task_link(req->task, number).path, &link,
                    AT_SYMLINK_NOFOLLOW) < 0 &&
            --needed == 0)
            return 0;
    }
    return -EMFILE;
}

bool mb_monitor_takes_descriptors(void)
{
    return syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == EBADF;
}

int mb_task_get_fd(struct mb_syscall_req *req, int number)
{
    const struct mb_fd_socket *fd_socket = &req->task->domain->fd_socket;
    if (number == fd_socket->number)
        return -EBADF;
    int fd = get_by_pidfd(req->task, number);
    if (fd >= 0 && mb_notify_check_task(req) < 0) {
        close(fd);
        return -ESRCH;
    }
    if (fd >= 0 || fd == -EBADF || fd_socket->near < 0)
        return fd;
    drain(fd_socket->near);
    struct fd_msg fd_msg = {.control = {CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS, number}};
    MB_TRY(inject_fd_msg(req, SYS_sendmsg, fd_socket->number, MSG_NOSIGNAL, &fd_msg));
    return mb_fd_receive(fd_socket->near);
}

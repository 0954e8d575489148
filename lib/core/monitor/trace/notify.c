#include "core/monitor/trace/notify.h"

#include "base/compat.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* From Linux 6.6: wake the monitor and the task on each other's core, which halves a call's cost.
 */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
enum { SYNC_WAKE_UP = 1 };

void mb_notify_adopt(struct mb_monitor *monitor)
{
    int listener = mb_fd_receive(monitor->listener_socket);
    monitor->listener = listener >= 0 ? listener : -1;
    mb_fd_drop(&monitor->listener_socket);
    (void)ioctl(monitor->listener, NOTIF_SET_FLAGS, (unsigned long)SYNC_WAKE_UP);
}

bool mb_notify_receive(const struct mb_monitor *monitor, struct mb_event *event)
{
    struct seccomp_notif got = {0};
    if (ioctl(monitor->listener, SECCOMP_IOCTL_NOTIF_RECV, &got) < 0)
        return false;
    *event = (struct mb_event){(pid_t)got.pid,
                               W_STOPCODE(SIGTRAP) | PTRACE_EVENT_SECCOMP << 16,
                               true,
                               got.id,
                               {got.data.nr}};
    memcpy(event->syscall.args, got.data.args, sizeof event->syscall.args);
    return true;
}

void mb_notify_answer(const struct mb_monitor *monitor, uint64_t id, long result)
{
    struct seccomp_notif_resp answer = {.id = id};
    if (result == MB_LET_PASS)
        answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    else
        answer.val = result;
    /* The linger timer can interrupt this. Any other failure means that the task has died. */
    while (ioctl(monitor->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer) < 0 && errno == EINTR)
        continue;
}

bool mb_notify_is_pending(const struct mb_monitor *monitor, uint64_t id)
{
    return TEMP_FAILURE_RETRY(ioctl(monitor->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &id)) == 0;
}

int mb_notify_check_task(const struct mb_syscall_req *req)
{
    return !req->task->untraced || mb_notify_is_pending(req->monitor, req->notification) ? 0
                                                                                         : -ESRCH;
}

int mb_notify_replace_fd(const struct mb_syscall_req *req, int fd, int number)
{
    long long flags = mb_task_fd_info(req->monitor, req->task->tid, number, "flags:", 8);
    if (flags < 0)
        return -EBADF;
    struct seccomp_notif_addfd add = {.id = req->notification,
                                      .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                      .srcfd = (unsigned)fd,
                                      .newfd = (unsigned)number,
                                      .newfd_flags = (unsigned)flags & O_CLOEXEC};
    MB_TRY(mb_checked(
        TEMP_FAILURE_RETRY(ioctl(req->monitor->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &add))));
    return 0;
}

/* SECCOMP_ADDFD_FLAG_SEND would save the separate answer. But if the monitor is frozen or stopped
 * during that ioctl, the task's call returns 0 with no descriptor behind it. */
int mb_notify_add_fd(const struct mb_syscall_req *req, int fd, bool close_on_exec)
{
    struct seccomp_notif_addfd add = {.id = req->notification,
                                      .srcfd = (unsigned)fd,
                                      .newfd_flags = close_on_exec ? O_CLOEXEC : 0};
    bool pinned =
        !req->on_reader && !req->task->untraced && mb_affinity_pin(req->monitor, req->task);
    int number;
    do
        number = mb_checked(ioctl(req->monitor->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &add));
    while (number == -EINTR);
    if (pinned)
        mb_affinity_unpin(req->task);
    return number;
}

/* Is it the call that the monitor last left able to block? One that cannot block is a repeat
 * of that call, with the same arguments. */
static bool has_blocked(const struct mb_monitor *monitor, const struct mb_task *task, int nr,
                        const uint64_t args[MB_ARGS])
{
    if (nr != task->blocked.nr || memcmp(args, task->blocked.args, sizeof task->blocked.args) != 0)
        return false;
    bool is_message = nr == SYS_sendmsg || nr == SYS_recvmsg;
    bool accepts = nr == SYS_accept || nr == SYS_accept4;
    if (!is_message && !accepts && nr != SYS_sendmmsg && nr != SYS_recvmmsg && nr != SYS_recvfrom)
        return true;
    return (accepts || !(args[is_message ? 2 : 3] & MSG_DONTWAIT)) &&
           !(mb_task_fd_info(monitor, task->tid, (int)args[0], "flags:", 8) & O_NONBLOCK);
}

void mb_notify_restart_unreceived(const struct mb_monitor *monitor, const struct mb_task *task)
{
    struct mb_regs regs;
    if (monitor->listener < 0 || !mb_regs_get(task->tid, &regs) || regs.nr < 0 ||
        (long)MB_REG_RESULT(&regs) != MB_RESTART)
        return;
    uint64_t args[MB_ARGS];
    for (unsigned i = 0; i < MB_ARGS; i++)
        args[i] = *mb_reg_arg(&regs, i);
    const struct mb_syscall_row *row =
        mb_syscall_find(regs.nr, args, monitor->settings->fd_socket.number);
    if ((row != NULL && !mb_syscall_is_trapped(row, monitor->settings->traps)) ||
        has_blocked(monitor, task, regs.nr, args))
        return;
    MB_REG_RESULT(&regs) = (unsigned long long)MB_RESTART_ALWAYS;
    (void)mb_regs_set(task->tid, &regs);
}

/* Calls that take a process id, which must be that of a task in the box. */
#include "core/monitor/ops/operations.h"

#include "core/limits/descendants.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

long mb_op_own_task(struct mb_syscall_req *req)
{
    pid_t tid = (pid_t)mb_syscall_arg(req, ARG_PID);
    return tid > 0 && !mb_task_is_own(req->monitor, tid) ? -ESRCH : MB_LET_PASS;
}

/* affinity.c pins a task to one CPU while it resumes it. The monitor makes these calls itself, so
 * that the program never sees or overwrites that pinning. */
long mb_op_affinity(struct mb_syscall_req *req)
{
    pid_t tid = (pid_t)mb_syscall_arg(req, ARG_PID);
    struct mb_task *subject = tid == 0 ? req->task : mb_task_find(req->monitor, tid);
    if (subject == NULL)
        return req->monitor->debugging && tid > 0 ? mb_op_own_task(req) : -ESRCH;
    cpu_set_t affinity[8] = {{{0}}};
    size_t size = (unsigned)mb_syscall_arg(req, ARG_SIZE);
    size = size < sizeof affinity ? size : sizeof affinity;
    if (req->regs.nr == SYS_sched_getaffinity) {
        int got = mb_checked(syscall(SYS_sched_getaffinity, subject->tid, size, affinity));
        return got < 0 || mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), affinity,
                                        (size_t)got) == 0
                   ? got
                   : -EFAULT;
    }
    subject->affinity_known = false;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_BUFFER), affinity, size));
    return mb_checked(sched_setaffinity(subject->tid, sizeof affinity, affinity));
}

static mb_descendants list_tasks(struct mb_arena *arena, const struct mb_monitor *monitor)
{
    if (monitor->debugging)
        return mb_descendants_list(arena, monitor->proc);
    mb_descendants tasks = {0};
    for (const struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;)
        if (task->domain != NULL)
            MB_PUSH(arena, &tasks, (struct mb_descendant){task->tid, task->process});
    return tasks;
}

/* kill(2) on a process group, or on -1, would reach processes outside the box. The monitor signals
 * the box's members one by one instead. */
long mb_op_kill(struct mb_syscall_req *req)
{
    pid_t target = (pid_t)mb_syscall_arg(req, ARG_PID);
    if (target > 0)
        return mb_op_own_task(req);
    pid_t self = req->task->process, group = target == 0 ? getpgid(self) : -target;
    long result = -ESRCH;
    MB_SCOPED_ARENA(arena);
    mb_descendants tasks = list_tasks(&arena, req->monitor);
    MB_EACH(task, &tasks) {
        bool meant = target == -1 ? task->tid != self : getpgid(task->tid) == group;
        if (task->tid == task->process && meant && result != -EINVAL)
            result = mb_checked(kill(task->tid, (int)mb_syscall_arg(req, ARG_SIGNAL)));
    }
    return result;
}

long mb_op_set_owner(struct mb_syscall_req *req)
{
    int id = (int)mb_syscall_arg(req, ARG_VALUE);
    struct f_owner_ex owner = {id < 0 ? F_OWNER_PGRP : F_OWNER_PID, id == INT_MIN ? -1 : abs(id)};
    if ((int)mb_syscall_arg(req, ARG_COMMAND) == F_SETOWN_EX)
        MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &owner, sizeof owner));
    if (owner.pid != 0 && !mb_task_is_own(req->monitor, owner.pid))
        return -ESRCH;
    MB_OWNED_FD fd = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_FD));
    return fd < 0 ? fd : mb_checked(fcntl(fd, F_SETOWN_EX, &owner));
}

/* O_ASYNC on a terminal sends SIGIO to its foreground process group, which may hold processes
 * outside the box. So it is refused there. */
long mb_op_set_async(struct mb_syscall_req *req)
{
    int on = 1;
    bool by_ioctl = req->regs.nr == SYS_ioctl;
    if (by_ioctl)
        MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &on, sizeof on));
    MB_OWNED_FD fd = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_FD));
    MB_TRY(fd);
    if (on && isatty(fd))
        return -EPERM;
    return mb_checked(by_ioctl ? ioctl(fd, FIOASYNC, &on)
                               : fcntl(fd, F_SETFL, (int)mb_syscall_arg(req, ARG_VALUE)));
}

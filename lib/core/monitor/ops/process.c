/* Calls that name another process, which must be one of the tree's own. */
#include "core/monitor/ops/operations.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

long mb_do_own_task(struct mb_stop *stop)
{
    pid_t tid = (pid_t)mb_arg(stop, 'a');
    return tid > 0 && !mb_task_is_own(stop->monitor, tid) ? -ESRCH : MB_LET_PASS;
}

/* Done here, while cores.c has no task narrowed. */
long mb_do_affinity(struct mb_stop *stop)
{
    pid_t tid = (pid_t)mb_arg(stop, 'a');
    struct mb_task *subject = tid == 0 ? stop->task : mb_task_find(stop->monitor, tid);
    if (subject == NULL)
        return -ESRCH;
    cpu_set_t cores[8] = {{{0}}};
    size_t size = (unsigned)mb_arg(stop, 'b');
    size = size < sizeof cores ? size : sizeof cores;
    if (stop->regs.nr == SYS_sched_getaffinity) {
        int got = mb_checked(syscall(SYS_sched_getaffinity, subject->tid, size, cores));
        return got < 0 || mb_poke(stop, mb_arg(stop, 'c'), cores, (size_t)got) == 0 ? got : -EFAULT;
    }
    subject->knows_cores = false;
    MB_TRY(mb_peek(stop, mb_arg(stop, 'c'), cores, size));
    return mb_checked(sched_setaffinity(subject->tid, sizeof cores, cores));
}

/* A process group may hold outsiders, so its members are signalled one by one. */
long mb_do_kill(struct mb_stop *stop)
{
    pid_t target = (pid_t)mb_arg(stop, 'a');
    if (target > 0)
        return mb_do_own_task(stop);
    pid_t self = stop->task->process, group = target == 0 ? getpgid(self) : -target;
    long result = -ESRCH;
    for (const struct mb_task *task = NULL; (task = mb_task_next(stop->monitor, task)) != NULL;) {
        bool meant = target == -1 ? task->tid != self : getpgid(task->tid) == group;
        if (task->tid == task->process && task->cell != NULL && meant && result != -EINVAL)
            result = mb_checked(kill(task->tid, (int)mb_arg(stop, 'b')));
    }
    return result;
}

long mb_do_set_owner(struct mb_stop *stop)
{
    int id = (int)mb_arg(stop, 'b');
    struct f_owner_ex owner = {id < 0 ? F_OWNER_PGRP : F_OWNER_PID, id == INT_MIN ? -1 : abs(id)};
    if ((int)mb_arg(stop, 'a') == F_SETOWN_EX)
        MB_TRY(mb_peek(stop, mb_arg(stop, 'b'), &owner, sizeof owner));
    if (owner.pid != 0 && mb_task_find(stop->monitor, owner.pid) == NULL)
        return -ESRCH;
    MB_OWNED_FD fd = mb_borrow(stop, (int)mb_arg(stop, 'h'));
    return fd < 0 ? fd : mb_checked(fcntl(fd, F_SETOWN_EX, &owner));
}

/* A terminal would signal its whole foreground group. */
long mb_do_set_async(struct mb_stop *stop)
{
    int on = 1;
    bool by_ioctl = stop->regs.nr == SYS_ioctl;
    if (by_ioctl)
        MB_TRY(mb_peek(stop, mb_arg(stop, 'b'), &on, sizeof on));
    MB_OWNED_FD fd = mb_borrow(stop, (int)mb_arg(stop, 'h'));
    MB_TRY(fd);
    if (on && isatty(fd))
        return -EPERM;
    return mb_checked(by_ioctl ? ioctl(fd, FIOASYNC, &on)
                               : fcntl(fd, F_SETFL, (int)mb_arg(stop, 'b')));
}

long mb_do_close_range(struct mb_stop *stop)
{
    uint64_t first = (unsigned)mb_arg(stop, 'a'), last = (unsigned)mb_arg(stop, 'b');
    uint64_t flags = mb_arg(stop, 'f'), channel = (uint64_t)stop->task->cell->channel.number;
    if (first > channel || last < channel)
        return MB_LET_PASS;
    long result = 0;
    if (first < channel)
        result = mb_inject(stop, MB_CALL(close_range, first, channel - 1, flags));
    if (result == 0 && last > channel)
        result = mb_inject(stop, MB_CALL(close_range, channel + 1, last, flags));
    return result;
}

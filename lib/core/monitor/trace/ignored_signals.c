#include "core/monitor/trace/ignored_signals.h"

#include "base/compat.h"
#include "core/monitor/trace/failed_stop.h"
#include "core/monitor/trace/short_transfers.h"

#include <stdlib.h>
#include <sys/socket.h>

enum { SECONDS_MAX = INT_MAX };

/* A call that an ignored signal cut short, and that the monitor is continuing. */
struct mb_resumption {
    struct mb_regs regs; /* as the program's call first ended */
    long piece;          /* of a transfer: how many bytes an injected call is now moving; else 0 */
    int64_t deadline;    /* 0 if it has none */
    bool entered;        /* the wait has been entered again, and has not ended since */
    bool stalled;        /* a signal broke off the transfer's last piece before it moved a byte */
    bool blocks_sigcont; /* the monitor has blocked SIGCONT for this piece */
};

static int64_t first_deadline; /* of the waits that have been entered again; 0 if none has one */

/* The calls that fail with EINTR even if no handler runs; see signal(7). */
static const struct wait {
    int nr;
    enum { FOREVER, MILLISECONDS, TIMESPEC, SOCKET_OPTION } timeout_kind;
    int place;  /* of its time-out: the argument's index, or the option */
    int expiry; /* its result once that has passed */
    int socket; /* the index of the argument that may be a socket */
} waits[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, MILLISECONDS, 3, 0},
#endif
    {SYS_epoll_pwait, MILLISECONDS, 3, 0},
    {SYS_epoll_pwait2, TIMESPEC, 3, 0},
    {SYS_io_getevents, TIMESPEC, 4, 0},
    {SYS_rt_sigtimedwait, TIMESPEC, 2, -EAGAIN},
    {SYS_semop, FOREVER},
    {SYS_semtimedop, TIMESPEC, 3, -EAGAIN},
    {SYS_read, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_readv, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_recvfrom, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_recvmsg, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_recvmmsg, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_accept, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_accept4, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_write, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_writev, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_sendto, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_sendmsg, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_sendmmsg, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_sendfile, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_preadv2, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
    {SYS_pwritev2, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN},
    {SYS_splice, SOCKET_OPTION, SO_RCVTIMEO, -EAGAIN},
};

/* splice(2) has a pipe at one end. If that is its source, this holds instead. */
static const struct wait splice_to_socket = {SYS_splice, SOCKET_OPTION, SO_SNDTIMEO, -EAGAIN, 2};

static const struct wait *wait_of(const struct mb_syscall_req *req)
{
    if (req->regs.nr == SYS_splice && S_ISFIFO(mb_short_transfer_file(req, 0).st_mode))
        return &splice_to_socket;
    for (const struct wait *wait = waits; wait < waits + MB_COUNT(waits); wait++)
        if (wait->nr == req->regs.nr)
            return wait;
    return NULL;
}

static bool is_ignored(const struct mb_monitor *monitor, const struct mb_task *task, int signal)
{
    if (signal == 0)
        return true;
    bool by_default =
        signal == SIGCHLD || signal == SIGWINCH || signal == SIGURG || signal == SIGCONT;
    long long set = mb_task_status(monitor, task->tid, by_default ? "SigCgt" : "SigIgn", 16);
    return set != -1 && ((uint64_t)set >> (signal - 1) & 1) != by_default;
}

/* A request for a task that is in a ptrace stop after its call, whose registers are `regs`. */
static struct mb_syscall_req after_call(struct mb_monitor *monitor, struct mb_task *task,
                                        const struct mb_regs *regs)
{
    struct mb_syscall_req req = {monitor, task, .regs = *regs, .injected = true};
    for (unsigned i = 0; i < MB_ARGS; i++)
        req.args[i] = *mb_reg_arg(&req.regs, i);
    return req;
}

void mb_ignored_signal_forget(struct mb_task *task)
{
    free(task->resumption);
    task->resumption = NULL;
}

/* In nanoseconds; 0 if there is none. */
static int64_t timeout_of(struct mb_syscall_req *req, const struct wait *wait)
{
    struct timespec time = {0};
    if (wait == NULL || wait->timeout_kind == FOREVER)
        return 0;
    if (wait->timeout_kind == MILLISECONDS)
        return (int)req->args[wait->place] > 0
                   ? (int64_t)(int)req->args[wait->place] * MB_MILLISECOND
                   : 0;
    if (wait->timeout_kind == TIMESPEC) {
        (void)mb_task_read(req, req->args[wait->place], &time, sizeof time);
    } else {
        struct timeval limit = {0};
        MB_OWNED_FD socket = mb_task_get_fd(req, (int)req->args[wait->socket]);
        (void)getsockopt(socket, SOL_SOCKET, wait->place, &limit, &(socklen_t){sizeof limit});
        time = (struct timespec){limit.tv_sec, limit.tv_usec * MB_MICROSECOND};
    }
    bool valid = time.tv_sec >= 0 && time.tv_sec < SECONDS_MAX && (uint64_t)time.tv_nsec < INT_MAX;
    return valid ? mb_nanoseconds(time) : 0;
}

static bool has_expired(const struct mb_resumption *resumption)
{
    return resumption->deadline != 0 && mb_now() >= resumption->deadline;
}

static void watch_deadline(int64_t deadline)
{
    if (deadline != 0 && (first_deadline == 0 || deadline < first_deadline))
        first_deadline = deadline;
}

bool mb_ignored_signal_is_waiting(const struct mb_task *task)
{
    return task->resumption != NULL && task->resumption->entered;
}

int mb_ignored_signal_end_waits(struct mb_monitor *monitor)
{
    if (first_deadline == 0)
        return -1;
    int64_t now = mb_now();
    if (now >= first_deadline) {
        first_deadline = 0;
        for (struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;) {
            if (!mb_ignored_signal_is_waiting(task))
                continue;
            if (now >= task->resumption->deadline)
                (void)ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
            else
                watch_deadline(task->resumption->deadline);
        }
    }
    int64_t left = (first_deadline - now) / MB_MILLISECOND + 1;
    return first_deadline == 0 ? -1 : left < INT_MAX ? (int)left : INT_MAX;
}

/* The kernel does not say how long the task had waited, so its time-out counts from the first
 * signal. Each restart gets the whole time-out again, so the monitor ends it at the deadline. */
static void restart_wait(struct mb_syscall_req *req, const struct wait *wait)
{
    struct mb_task *task = req->task;
    if (task->resumption == NULL) {
        int64_t timeout = timeout_of(req, wait);
        task->resumption = mb_heap_alloc(1, sizeof *task->resumption);
        *task->resumption =
            (struct mb_resumption){req->regs, 0, timeout > 0 ? mb_now() + timeout : 0};
    }
    bool expired = has_expired(task->resumption);
    if (expired || task->resumption->deadline == 0)
        mb_ignored_signal_forget(task);
    /* The kernel restarts a call only on its way out of a signal stop, and timeout_of has left that
     * stop if it had to inject a call. */
    mb_syscall_finish(req, expired ? wait->expiry : req->masked ? MB_AGAIN : MB_INTERRUPTED);
}

/* False if the task's mask already was as wanted. */
static bool set_sigcont_blocked(const struct mb_task *task, bool blocked)
{
    uint64_t mask, bit = UINT64_C(1) << (SIGCONT - 1);
    if (ptrace(PTRACE_GETSIGMASK, task->tid, sizeof mask, &mask) < 0 || !(mask & bit) != blocked)
        return false;
    mask ^= bit;
    return ptrace(PTRACE_SETSIGMASK, task->tid, sizeof mask, &mask) == 0;
}

/* Injects a call for the bytes that the task's transfer left. False if it left none, or if its
 * socket's time-out has passed with no progress. */
static bool continue_transfer(struct mb_syscall_req *req)
{
    struct mb_task *task = req->task;
    struct mb_injected rest;
    long size = mb_short_transfer_rest(req, &rest);
    bool stalled = task->resumption != NULL && task->resumption->stalled;
    int64_t deadline = stalled ? task->resumption->deadline : 0;
    mb_ignored_signal_forget(task);
    if (size == 0 || (deadline != 0 && mb_now() >= deadline))
        return false;
    if (!stalled && S_ISSOCK(mb_short_transfer_file(req, 0).st_mode)) {
        int64_t timeout = timeout_of(req, wait_of(req));
        deadline = timeout > 0 ? mb_now() + timeout : 0;
    }
    task->resumption = mb_heap_alloc(1, sizeof *task->resumption);
    *task->resumption = (struct mb_resumption){req->regs, size, deadline};
    /* SIGCONT wakes every thread. If it broke off this piece and another thread then took it, no
     * stop would follow here. So it is blocked, once any injection has put the mask back. */
    mb_inject_end(req);
    task->resumption->blocks_sigcont =
        is_ignored(req->monitor, task, SIGCONT) && set_sigcont_blocked(task, true);
    (void)mb_inject_start(req, &rest);
    return true;
}

bool mb_ignored_signal_resume(struct mb_monitor *monitor, struct mb_task *task, int signal)
{
    struct mb_regs regs;
    if (task->filter_pending || !mb_regs_get(task->tid, &regs) || regs.nr < 0)
        return false;
    struct mb_syscall_req req = after_call(monitor, task, &regs);
    long result = (long)MB_REG_RESULT(&regs);
    const struct wait *wait = result == -EINTR ? wait_of(&req) : NULL;
    if (wait != NULL && is_ignored(monitor, task, signal)) {
        restart_wait(&req, wait);
        return true;
    }
    /* These two say that the transfer itself has failed. */
    if (signal == SIGPIPE || signal == SIGXFSZ)
        return false;
    struct mb_injected rest;
    return result > 0 && mb_short_transfer_rest(&req, &rest) > 0 &&
           is_ignored(monitor, task, signal) && continue_transfer(&req);
}

static void follow_transfer(struct mb_monitor *monitor, struct mb_task *task, long moved)
{
    struct mb_resumption *resumption = task->resumption;
    MB_REG_RESULT(&resumption->regs) += moved > 0 ? (unsigned long)moved : 0;
    struct mb_syscall_req req = after_call(monitor, task, &resumption->regs);
    bool whole = moved == resumption->piece;
    if (resumption->blocks_sigcont)
        (void)set_sigcont_blocked(task, false);
    resumption->piece = 0;
    resumption->stalled = moved == -EINTR || moved == MB_RESTART;
    if (whole && continue_transfer(&req))
        return;
    if (moved != -EINTR && moved != MB_RESTART) {
        mb_ignored_signal_forget(task);
        req.regs.nr = moved > 0 ? req.regs.nr : -1;
    }
    /* Unless the transfer has failed or met the end of its file, the call's number stays, so that
     * the stop for another ignored signal carries it on again. */
    if (!mb_regs_set(task->tid, &req.regs))
        mb_kill_after_failed_request(task->tid);
    mb_task_continue(task, 0);
}

void mb_ignored_signal_follow(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_resumption *resumption = task->resumption;
    struct mb_regs regs;
    if (!mb_regs_get(task->tid, &regs))
        return;
    long result = (long)MB_REG_RESULT(&regs);
    if (resumption->piece > 0) {
        follow_transfer(monitor, task, result);
        return;
    }
    /* Any other call, or any other end, means that the program has left the wait. */
    if (resumption->stalled || regs.nr != resumption->regs.nr ||
        (resumption->entered && result != -EINTR)) {
        mb_ignored_signal_forget(task);
    } else if (resumption->entered && has_expired(resumption)) {
        struct mb_syscall_req req = after_call(monitor, task, &regs);
        mb_ignored_signal_forget(task);
        mb_syscall_finish(&req, wait_of(&req)->expiry);
        return;
    } else {
        resumption->entered = !resumption->entered;
        watch_deadline(resumption->deadline);
    }
    mb_task_continue(task, 0);
}

/* Calls that may block, such as connect(2) or opening a FIFO, would stall every other task's calls.
 * Each runs in a thread of the monitor. Its task meanwhile sleeps in an injected ppoll(2), which a
 * signal interrupts just as it would the real call. */
#include "core/monitor/syscall_req.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#define CANCEL_SIGNAL SIGUSR1
enum { STACK_BYTES = 256 * 1024, RETRY_NS = MB_MILLISECOND };

static void on_cancel(int signal)
{
    (void)signal;
}

static void *run_blocking_call(void *context)
{
    struct mb_blocking_call *blocking = context;
    sigset_t cancel;
    sigemptyset(&cancel);
    sigaddset(&cancel, CANCEL_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &cancel, NULL);
    const struct mb_monitor *monitor = blocking->req.monitor;
    (void)sched_setaffinity(0, sizeof monitor->own_affinity, &monitor->own_affinity);

    do
        blocking->result = blocking->work(blocking);
    while (blocking->result == -EINTR && !blocking->cancelled);
    blocking->done = true;
    ssize_t written = write(monitor->blocking_calls_done, &(uint64_t){1}, sizeof(uint64_t));
    (void)written;
    return NULL;
}

int mb_blocking_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *),
                             void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    int result = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return result == 0 ? 0 : -ENOMEM;
}

void mb_blocking_call_free(struct mb_blocking_call *blocking)
{
    if (blocking->discard != NULL)
        blocking->discard(blocking);
    if (blocking->returns_fd && blocking->result >= 0)
        close((int)blocking->result);
    mb_fd_drop(&blocking->fd);
    mb_fd_drop(&blocking->other_fd);
    free(blocking);
}

/* Ends the blocking call's thread, and takes the blocking call from its task. */
static struct mb_blocking_call *cancel_and_join(struct mb_task *task)
{
    struct mb_blocking_call *blocking = task->blocking,
                            **link = &blocking->req.monitor->blocking_calls;
    blocking->cancelled = true;
    /* A signal that comes just before the thread blocks is lost, so it is sent until it works. */
    for (long pause = RETRY_NS / 64; !blocking->done;
         pause = pause < RETRY_NS ? 2 * pause : pause) {
        pthread_kill(blocking->thread, CANCEL_SIGNAL);
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
    pthread_join(blocking->thread, NULL);
    while (*link != blocking)
        link = &(*link)->next;
    *link = blocking->next;
    task->blocking = NULL;
    return blocking;
}

long mb_blocking_call_defer(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
{
    blocking->result = -EINTR;
    blocking->req.monitor = req->monitor;
    sigaction(CANCEL_SIGNAL, &(struct sigaction){.sa_handler = on_cancel}, NULL);
    int result =
        mb_blocking_thread_start(&blocking->thread, STACK_BYTES, run_blocking_call, blocking);
    if (result < 0) {
        mb_blocking_call_free(blocking);
        return result;
    }
    blocking->next = req->monitor->blocking_calls;
    req->monitor->blocking_calls = req->task->blocking = blocking;
    /* An untraced task sleeps in its notification instead. */
    if (!req->task->untraced)
        (void)mb_inject_start(req, MB_CALL(ppoll, 0));
    blocking->req.notified = req->task->untraced;
    blocking->req.notification = req->notification;
    blocking->req.task = req->task;
    blocking->req.row = req->row;
    blocking->req.regs = req->regs;
    blocking->req.injected = !req->task->untraced;
    for (unsigned i = 0; i < MB_ARGS; i++)
        blocking->req.args[i] = req->args[i];
    return MB_RESUMED;
}

void mb_blocking_calls_wake(struct mb_monitor *monitor)
{
    monitor->blocking_calls_ready = false;
    for (struct mb_blocking_call *blocking = monitor->blocking_calls; blocking != NULL;
         blocking = blocking->next) {
        if (blocking->done && !blocking->woken && !blocking->req.task->untraced) {
            blocking->woken = true;
            (void)ptrace(PTRACE_INTERRUPT, blocking->req.task->tid, NULL, NULL);
        }
    }
}

/* The kernel restarts a call that a signal broke off, unless its socket has a time-out. */
static long after_signal(const struct mb_blocking_call *blocking)
{
    /* The kernel turns a restart code into EINTR only in the thread that takes the signal. */
    if (blocking->signal_is_shared)
        return -EINTR;
    struct timeval limit = {0};
    socklen_t size = sizeof limit;
    enum mb_op op = blocking->req.row->op;
    int option = op == MB_OP_ACCEPT || op == MB_OP_RECEIVE ? SO_RCVTIMEO : SO_SNDTIMEO;
    (void)getsockopt(blocking->fd, SOL_SOCKET, option, &limit, &size);
    return limit.tv_sec != 0 || limit.tv_usec != 0 ? MB_INTERRUPTED : MB_RESTART;
}

void mb_blocking_call_finish(struct mb_task *task)
{
    struct mb_blocking_call *blocking = cancel_and_join(task);
    long result =
        blocking->finish != NULL ? blocking->finish(&blocking->req, blocking) : blocking->result;
    result = result == -EINTR ? after_signal(blocking) : result;
    /* The monitor's copies are closed first, or they could outlast the program's own. */
    struct mb_syscall_req req = blocking->req;
    req.keeps_number = result > 0 && (req.regs.nr == SYS_sendmsg || req.regs.nr == SYS_sendto);
    mb_blocking_call_free(blocking);
    mb_syscall_finish(&req, result);
}

void mb_blocking_call_abandon(struct mb_task *task)
{
    if (task->blocking != NULL)
        mb_blocking_call_free(cancel_and_join(task));
}

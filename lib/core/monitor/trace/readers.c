#include "core/monitor/trace/readers.h"

#include "core/monitor/ops/operations.h"
#include "core/monitor/trace/notify.h"

#include <fcntl.h>
#include <string.h>
#include <sys/eventfd.h>

/* A batch is bounded so that the main loop's timers run. */
enum { THREADS_MAX = 7, STACK_BYTES = 1 << 20, BATCH_MAX = 512, PAUSE_MAX_MS = 10 };

static struct {
    pthread_mutex_t lock; /* for all of this, the listener's queue, the events and the counts */
    pthread_cond_t wanted, idle;
    struct mb_monitor *monitor;
    struct pollfd sources[MB_EVENT_SOURCES_MAX];
    size_t source_count;
    int threads, busy;
    bool main_polls; /* the main thread is in await_work */
    int room;        /* how many more calls this batch may take; 0 between batches */
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};

/* NULL if the call may change something. */
static mb_operation *handler_for(const struct mb_syscall_req *req)
{
    const int changing = O_ACCMODE | O_CREAT | O_TRUNC | O_PATH | (O_TMPFILE & ~O_DIRECTORY);
    switch (req->row->op) {
    case MB_OP_STAT:
        return mb_op_stat;
    case MB_OP_STATX:
        return mb_op_statx;
    case MB_OP_ACCESS:
        return mb_op_access;
    case MB_OP_READLINK:
        return mb_op_readlink;
    case MB_OP_OPEN:
        return mb_syscall_flags(req) & changing ? NULL : mb_op_open;
    default:
        return NULL;
    }
}

/* False if the call is one for the main thread. */
static bool make_request(struct mb_monitor *monitor, const struct mb_event *event,
                         struct mb_syscall_req *req)
{
    struct mb_task *task = mb_task_find(monitor, event->tid);
    if (task == NULL || task->domain == NULL || task->exec != NULL || task->resumption != NULL ||
        task->filter_pending || task->releasing)
        return false;
    *req = (struct mb_syscall_req){.monitor = monitor,
                                   .task = task,
                                   .regs.nr = event->syscall.nr,
                                   .notified = true,
                                   .notification = event->id,
                                   .intent = MB_STAT,
                                   .on_reader = true};
    memcpy(req->args, event->syscall.args, sizeof req->args);
    req->row = mb_syscall_find(req->regs.nr, req->args, task->domain->fd_socket.number);
    return req->row != NULL && mb_syscall_is_trapped(req->row, task->domain->traps) &&
           handler_for(req) != NULL;
}

/* This and the next two are called with the lock held. It is released while the handler runs. */
static void serve(const struct mb_event *event)
{
    struct mb_syscall_req req;
    long result = MB_NOT_ON_READER;
    if (make_request(pool.monitor, event, &req)) {
        pool.busy++;
        pthread_cond_signal(&pool.wanted);
        pthread_mutex_unlock(&pool.lock);
        result = handler_for(&req)(&req);
        if (result != MB_NOT_ON_READER)
            mb_syscall_finish(&req, result);
        pthread_mutex_lock(&pool.lock);
        if (--pool.busy == 0)
            pthread_cond_signal(&pool.idle);
    }
    if (result != MB_NOT_ON_READER) {
        pool.monitor->settings->stats[req.row->op == MB_OP_OPEN ? MB_STATS_OPEN : MB_STATS_STAT]++;
        return;
    }
    mb_events_push(pool.monitor, event);
    pool.room = 0;
    /* This eventfd is among the sources, and a spare wake-up on it does no harm. */
    if (pool.main_polls)
        (void)eventfd_write(pool.monitor->blocking_calls_done, 1);
}

/* SECCOMP_IOCTL_NOTIF_RECV blocks if nothing waits, so the lock covers it and the poll(2). */
static void serve_waiting(void)
{
    const struct pollfd *listener = &pool.sources[pool.source_count - 1];
    while (pool.room > 0) {
        int ready = poll(pool.sources, pool.source_count, 0);
        if (ready == 0)
            return;
        struct mb_event event;
        pool.room = ready == 1 && listener->revents == POLLIN ? pool.room - 1 : 0;
        if (pool.room > 0 && mb_notify_receive(pool.monitor, &event))
            serve(&event);
    }
}

/* A reader can lose its CPU in the middle of a call, so the main thread waits for new calls rather
 * than for the reader. False if none came. */
static bool await_work(void)
{
    struct pollfd sources[MB_EVENT_SOURCES_MAX];
    memcpy(sources, pool.sources, sizeof sources);
    pool.main_polls = true;
    pthread_mutex_unlock(&pool.lock);
    int ready = poll(sources, pool.source_count, PAUSE_MAX_MS);
    pthread_mutex_lock(&pool.lock);
    pool.main_polls = false;
    return ready > 0;
}

static void *run_reader(void *unused)
{
    (void)unused;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    /* The main thread may have been pinned to one CPU when it made this one. */
    (void)sched_setaffinity(0, sizeof pool.monitor->own_affinity, &pool.monitor->own_affinity);
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        serve_waiting();
        pthread_cond_wait(&pool.wanted, &pool.lock);
    }
    return NULL;
}

/* Does the listener hold a second call? A run of calls from one task is not worth the poll(2). */
static bool has_backlog(const struct mb_monitor *monitor, pid_t caller)
{
    static pid_t last_caller;
    bool same = caller == last_caller;
    last_caller = caller;
    return !same && poll(&(struct pollfd){monitor->listener, POLLIN}, 1, 0) > 0;
}

bool mb_readers_serve(struct mb_monitor *monitor, const struct mb_event *first,
                      const struct pollfd *sources, size_t count)
{
    struct mb_syscall_req req;
    /* An audit's events go to the launcher one at a time, each with an answer. */
    if (monitor->settings->on_audit_event != NULL || !has_backlog(monitor, first->tid) ||
        !make_request(monitor, first, &req))
        return false;
    int cpus = CPU_COUNT(&monitor->own_affinity);
    if (cpus < 2)
        return false;
    /* A lookup that makes a temporary directory clears the umask and puts it back. Two at once
     * would undo each other, unless it is clear already. */
    mode_t mask = umask(0);
    pthread_mutex_lock(&pool.lock);
    if (pool.monitor == NULL)
        pool.monitor = monitor;
    pthread_t thread;
    if (pool.threads < cpus - 1 && pool.threads < THREADS_MAX &&
        mb_blocking_thread_start(&thread, STACK_BYTES, run_reader, NULL) == 0)
        pool.threads++;
    memcpy(pool.sources, sources, count * sizeof *sources);
    pool.source_count = count;
    pool.room = BATCH_MAX;
    serve(first);
    do
        serve_waiting();
    while (pool.room > 0 && pool.busy > 0 && await_work());
    pool.room = 0;
    while (pool.busy > 0)
        pthread_cond_wait(&pool.idle, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
    umask(mask);
    return true;
}

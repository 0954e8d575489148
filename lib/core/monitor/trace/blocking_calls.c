/* Calls that may block. Each runs in a thread of the monitor while its task sleeps in a call of no
 * consequence, which a signal breaks off just as it would the real one. */
#include "core/monitor/syscall_req.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>

#define CANCEL_SIGNAL SIGUSR1
enum { STACK_BYTES = 256 * 1024, RETRY_NS = 1000000 };

static void on_cancel(int signal)
{
    (void)signal;
}

static void *run_job(void *context)
{
    struct mb_job *job = context;
    sigset_t cancel;
    sigemptyset(&cancel);
    sigaddset(&cancel, CANCEL_SIGNAL);
    pthread_sigmask(SIG_UNBLOCK, &cancel, NULL);
    const struct mb_monitor *monitor = job->stop.monitor;
    (void)sched_setaffinity(0, sizeof monitor->own_cores, &monitor->own_cores);

    do
        job->result = job->work(job);
    while (job->result == -EINTR && !job->cancelled);
    job->done = true;
    ssize_t written = write(monitor->jobs_done, &(uint64_t){1}, sizeof(uint64_t));
    (void)written;
    return NULL;
}

int mb_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *context)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_bytes);
    int result = pthread_create(thread, &attributes, run, context);
    pthread_attr_destroy(&attributes);
    return result == 0 ? 0 : -ENOMEM;
}

void mb_job_free(struct mb_job *job)
{
    if (job->discard != NULL)
        job->discard(job);
    if (job->yields_fd && job->result >= 0)
        close((int)job->result);
    mb_fd_drop(&job->fd);
    mb_fd_drop(&job->other_fd);
    free(job);
}

/* Ends the job's thread, and takes the job from its task. */
static struct mb_job *settle(struct mb_task *task)
{
    struct mb_job *job = task->job, **link = &job->stop.monitor->jobs;
    job->cancelled = true;
    /* A signal that comes just before the thread blocks is lost, so it is sent until it works. */
    for (long pause = RETRY_NS / 64; !job->done; pause = pause < RETRY_NS ? 2 * pause : pause) {
        pthread_kill(job->thread, CANCEL_SIGNAL);
        nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
    }
    pthread_join(job->thread, NULL);
    while (*link != job)
        link = &(*link)->next;
    *link = job->next;
    task->job = NULL;
    return job;
}

long mb_defer(struct mb_stop *stop, struct mb_job *job)
{
    job->result = -EINTR;
    job->stop.monitor = stop->monitor;
    sigaction(CANCEL_SIGNAL, &(struct sigaction){.sa_handler = on_cancel}, NULL);
    int result = mb_thread_start(&job->thread, STACK_BYTES, run_job, job);
    if (result < 0) {
        mb_job_free(job);
        return result;
    }
    job->next = stop->monitor->jobs;
    stop->monitor->jobs = stop->task->job = job;
    (void)mb_inject_start(stop, MB_CALL(ppoll, 0));
    job->stop.task = stop->task;
    job->stop.row = stop->row;
    job->stop.regs = stop->regs;
    job->stop.spent = true;
    for (unsigned i = 0; i < MB_ARGS; i++)
        job->stop.args[i] = stop->args[i];
    return MB_RESUMED;
}

void mb_jobs_wake(struct mb_monitor *monitor)
{
    monitor->jobs_ready = false;
    for (struct mb_job *job = monitor->jobs; job != NULL; job = job->next) {
        if (job->done && !job->woken) {
            job->woken = true;
            (void)ptrace(PTRACE_INTERRUPT, job->stop.task->tid, NULL, NULL);
        }
    }
}

/* The kernel restarts a call that a signal broke off, unless its socket has a time-out. */
static long after_signal(const struct mb_job *job)
{
    struct timeval limit = {0};
    socklen_t size = sizeof limit;
    int option = job->stop.row->op == MB_OP_ACCEPT ? SO_RCVTIMEO : SO_SNDTIMEO;
    (void)getsockopt(job->fd, SOL_SOCKET, option, &limit, &size);
    return limit.tv_sec != 0 || limit.tv_usec != 0 ? MB_INTERRUPTED : MB_RESTART;
}

void mb_job_finish(struct mb_task *task)
{
    struct mb_job *job = settle(task);
    long result = job->conclude != NULL ? job->conclude(&job->stop, job) : job->result;
    result = result == -EINTR ? after_signal(job) : result;
    /* The monitor's copies are closed first, or they could outlast the program's own. */
    struct mb_stop stop = job->stop;
    mb_job_free(job);
    mb_finish(&stop, result);
}

void mb_job_abandon(struct mb_task *task)
{
    if (task->job != NULL)
        mb_job_free(settle(task));
}

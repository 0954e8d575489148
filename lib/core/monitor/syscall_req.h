/* One stopped call: its arguments, the task's memory, and the ways in which it can end. */
#ifndef MB_CORE_MONITOR_SYSCALL_REQ_H
#define MB_CORE_MONITOR_SYSCALL_REQ_H

#include "core/monitor/internal.h"

#include <pthread.h>
#include <stdatomic.h>

struct mb_syscall_req {
    struct mb_monitor *monitor;
    struct mb_task *task;
    const struct mb_syscall_row *row;
    /* As the program left them. While `notified` is set, only the call's number is known. */
    struct mb_regs regs;
    bool notified; /* the task waits for an answer to `notification`, and is not in a ptrace stop */
    uint64_t notification;
    uint64_t args[MB_ARGS];
    unsigned intent; /* the rights that the call needs on the files that it names */

    bool spent;       /* the task has made a call for the monitor, so its own cannot pass */
    bool gone;        /* it died meanwhile */
    bool masked;      /* its signals are blocked, and `mask` must come back */
    bool missed_stop; /* its process was stopped meanwhile */
    uint64_t mask;
};

/* An operation returns the call's result, -errno, or one of these. */
enum {
    MB_LET_PASS = -5000,   /* the kernel makes the call; only where no race can matter */
    MB_RESUMED = -5001,    /* the task is already on its way */
    MB_AGAIN = -5002,      /* the task, which has made calls for the monitor, makes its own anew */
    MB_INTERRUPTED = -514, /* as the next, but it fails with EINTR if a handler runs */
    MB_RESTART_ALWAYS = -513, /* as the next, whether or not the handler has SA_RESTART */
    MB_RESTART = -512,        /* the kernel's own mark for a call that a signal broke off */
};
typedef long mb_operation(struct mb_syscall_req *req);

/* The position of the argument that the call's row names `name`, or -1. */
static inline int mb_syscall_arg_index(const struct mb_syscall_req *req, enum mb_arg name)
{
    for (int i = 0; i < MB_ARGS; i++)
        if (req->row->arg_names[i] == name)
            return i;
    return -1;
}
static inline bool mb_syscall_has_arg(const struct mb_syscall_req *req, enum mb_arg name)
{
    return mb_syscall_arg_index(req, name) >= 0;
}
/* That argument's value, or `otherwise` if the call has none. */
static inline uint64_t mb_syscall_arg_or(const struct mb_syscall_req *req, enum mb_arg name,
                                         uint64_t otherwise)
{
    int index = mb_syscall_arg_index(req, name);
    return index >= 0 ? req->args[index] : otherwise;
}
static inline uint64_t mb_syscall_arg(const struct mb_syscall_req *req, enum mb_arg name)
{
    return mb_syscall_arg_or(req, name, 0);
}
/* The flags argument, with those that the call's name implies. */
static inline int mb_syscall_flags(const struct mb_syscall_req *req)
{
    return (int)mb_syscall_arg(req, ARG_FLAGS) | req->row->flags;
}

/* The view that holds the task's files; NULL if there is none, or the task is in a context. */
static inline struct mb_view *mb_syscall_view(const struct mb_syscall_req *req)
{
    return req->task->domain->vfs->simulated ? NULL : req->monitor->settings->view;
}

/* Ends a stop with an operation's result. */
void mb_syscall_finish(struct mb_syscall_req *req, long result);

/* ---- memory.c: each returns 0 or -errno ---- */

int mb_task_read(const struct mb_syscall_req *req, uint64_t address, void *out, size_t size);
int mb_task_write(const struct mb_syscall_req *req, uint64_t address, const void *bytes,
                  size_t size);
/* -ENAMETOOLONG if there is no NUL within `size` bytes. */
int mb_task_read_text(const struct mb_syscall_req *req, uint64_t address, char *out, size_t size);

/* ---- inject.c: calls that the task makes for the monitor ---- */

struct mb_injected {
    int nr;
    uint64_t args[MB_ARGS - 1];
};
#define MB_CALL(name, ...) (&(struct mb_injected){SYS_##name, {__VA_ARGS__}})

/* Brings the task into a ptrace stop, with its call not made and `req->regs` filled in. Does
 * nothing if it is in one. Returns 0, or -ESRCH if it has died. */
int mb_inject_seize(struct mb_syscall_req *req);
/* Makes a call that does not block. Returns its result or -errno. */
long mb_inject(struct mb_syscall_req *req, const struct mb_injected *call);
/* Sets the task off on a call. Its next stop, unless it dies, is at that call's end. */
int mb_inject_start(struct mb_syscall_req *req, const struct mb_injected *call);
/* Undoes what injection did to the task's signals. */
void mb_inject_end(struct mb_syscall_req *req);

/* ---- handover.c ---- */

/* Gives the task a copy of `fd`. Returns its number there, or -errno. */
int mb_task_give_fd(struct mb_syscall_req *req, int fd, bool close_on_exec);
/* A copy of the task's descriptor `number`, or -errno. */
int mb_task_get_fd(struct mb_syscall_req *req, int number);

/* ---- jobs.c: calls that may block ---- */

struct mb_blocking_call {
    /* Runs in a thread of its own, and returns -EINTR if a signal breaks it off. */
    long (*work)(struct mb_blocking_call *blocking);
    /* Turns what `work` returned into the call's result; NULL if the two are the same. */
    long (*conclude)(struct mb_syscall_req *req, struct mb_blocking_call *blocking);
    /* Frees whatever else the blocking call holds; may be NULL. */
    void (*discard)(struct mb_blocking_call *blocking);
    int fd, other_fd; /* closed with the blocking call; -1 if unused */
    int flags;
    bool yields_fd; /* a result that is not negative is a descriptor, closed with the blocking call
                     */
    long result;

    struct mb_blocking_call *next;
    struct mb_syscall_req req;
    pthread_t thread;
    atomic_bool done, cancelled;
    bool woken;
};

/* Takes over a blocking call from mb_heap_alloc, which may be the start of something larger. The
 * task sleeps until it is done or a signal comes. */
long mb_blocking_call_defer(struct mb_syscall_req *req, struct mb_blocking_call *blocking);
/* For a blocking call that turns out not to need deferring. */
void mb_blocking_call_free(struct mb_blocking_call *blocking);
/* Returns 0 or -errno. */
int mb_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *), void *context);
/* Wakes the tasks whose blocking calls are done. */
void mb_blocking_calls_wake(struct mb_monitor *monitor);
/* Ends the call of a task that has woken. */
void mb_blocking_call_finish(struct mb_task *task);
/* Drops the blocking call of a task that has died. */
void mb_blocking_call_abandon(struct mb_task *task);

#endif

/* One trapped system call: its arguments, the task's memory, and the ways in which it can end. */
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
    bool on_reader; /* see trace/readers.h: the handler must not use ptrace or wait */
    uint64_t args[MB_ARGS];
    unsigned intent; /* the rights that the call needs on the files that it names */

    bool injected;    /* a call was injected, so MB_LET_PASS is no longer possible */
    bool gone;        /* it died meanwhile */
    bool masked;      /* its signals are blocked, and `mask` must come back */
    bool missed_stop; /* its process was stopped meanwhile */
    uint64_t mask;
    bool keeps_number; /* past its call's exit, so that ignored_signals.h can carry a send on */
};

/* A handler returns the call's result, -errno, or one of these. */
enum {
    MB_LET_PASS = -5000,      /* the kernel makes the call, and reads its arguments again */
    MB_RESUMED = -5001,       /* the handler has already resumed the task */
    MB_AGAIN = -5002,         /* after injected calls, the task repeats its own */
    MB_NOT_ON_READER = -5003, /* the main thread must start the call anew */
    MB_INTERRUPTED = -514,    /* ERESTARTNOHAND: EINTR if a signal handler runs, else restarted */
    MB_RESTART_ALWAYS = -513, /* ERESTARTNOINTR: restarted, even after a handler */
    MB_RESTART = -512,        /* ERESTARTSYS: restarted, unless a handler lacks SA_RESTART */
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

/* Ends the call with a handler's result, and resumes the task. */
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
 * nothing if it is in one. Returns 0, -ESRCH if it has died, or -EOPNOTSUPP if it is untraced. */
int mb_inject_seize(struct mb_syscall_req *req);
/* Has the task make a call that does not block. Returns its result or -errno. */
long mb_inject(struct mb_syscall_req *req, const struct mb_injected *call);
/* Starts a call in the task without waiting. Its next stop is at that call's exit. */
int mb_inject_start(struct mb_syscall_req *req, const struct mb_injected *call);
/* Undoes what injection did to the task's signals. */
void mb_inject_end(struct mb_syscall_req *req);

/* ---- fd_passing.c ---- */

/* Gives the task a copy of `fd`. Returns its number there, or -errno. */
int mb_task_give_fd(struct mb_syscall_req *req, int fd, bool close_on_exec);
/* -EMFILE if RLIMIT_NOFILE leaves the task no number for mb_task_give_fd; else 0 or -errno. */
int mb_task_check_free_fd(const struct mb_syscall_req *req);
/* A copy of the task's descriptor `number`, or -errno. */
int mb_task_get_fd(struct mb_syscall_req *req, int number);

/* ---- blocking_calls.c ---- */

struct mb_blocking_call {
    /* Runs in a thread of its own, and returns -EINTR if a signal breaks it off. */
    long (*work)(struct mb_blocking_call *blocking);
    /* Turns what `work` returned into the call's result; NULL if the two are the same. */
    long (*finish)(struct mb_syscall_req *req, struct mb_blocking_call *blocking);
    /* Frees whatever else the blocking call holds; may be NULL. */
    void (*discard)(struct mb_blocking_call *blocking);
    int fd, other_fd; /* closed with the blocking call; -1 if unused */
    int flags;
    bool returns_fd; /* `result` is a descriptor, closed with this struct */
    long result;

    struct mb_blocking_call *next;
    struct mb_syscall_req req;
    pthread_t thread;
    atomic_bool done, cancelled;
    bool woken;
    bool signal_is_shared; /* an untraced task's wait ends for a signal that any thread may take */
};

/* Takes ownership of `blocking`, which is from mb_heap_alloc and may be the first member of a
 * larger struct. The task sleeps until `work` returns or a signal comes. */
long mb_blocking_call_defer(struct mb_syscall_req *req, struct mb_blocking_call *blocking);
/* For a blocking call that turns out not to need deferring. */
void mb_blocking_call_free(struct mb_blocking_call *blocking);
/* Returns 0 or -errno. */
int mb_blocking_thread_start(pthread_t *thread, size_t stack_bytes, void *(*run)(void *),
                             void *context);
/* Wakes the tasks whose blocking calls are done. */
void mb_blocking_calls_wake(struct mb_monitor *monitor);
/* Ends the call of a task that has woken. */
void mb_blocking_call_finish(struct mb_task *task);
/* Drops the blocking call of a task that has died. */
void mb_blocking_call_abandon(struct mb_task *task);

#endif

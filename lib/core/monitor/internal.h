/* What the monitor knows of the processes that it traces. */
#ifndef MB_CORE_MONITOR_INTERNAL_H
#define MB_CORE_MONITOR_INTERNAL_H

#include "base/clock.h"
#include "core/monitor/monitor.h"
#include "core/syscalls/arch.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>

/* A domain is one box at run time: its policy, and what its processes share. */
struct mb_domain {
    unsigned refcount;
    struct mb_domain *outer; /* the box that it was started from; NULL for the first */
    void (*destroy)(struct mb_domain *domain); /* set if `outer` is: frees it */
    int depth;
    uint64_t serial;
    const struct mb_selected_box *selected;
    const struct mb_grant *grant;
    const struct mb_vfs *vfs;
    unsigned traps;
    struct mb_fd_socket fd_socket;
    pid_t first;          /* the process that it was made for */
    int launched;         /* how many steps of that process's launch are done */
    ino_t renewed_socket; /* the last UDP socket whose peer filter was rebuilt */
    size_t renewed_at;
};

struct mb_domain *mb_domain_hold(struct mb_domain *domain);
/* Takes NULL too. */
void mb_domain_release(struct mb_domain *domain);

/* An execve(2) that the monitor has allowed, and whose outcome it has not yet seen. */
struct mb_exec {
    struct stat image;        /* what must be running afterwards */
    bool launching;           /* it is a step of the launch */
    struct mb_domain *domain; /* the box that it leads to, if that is another */
    bool rewritten;           /* its path was replaced, and `regs` must come back if it fails */
    struct mb_regs regs;
    int given[3]; /* descriptors that the task got for a module, and must lose if it fails */
    size_t given_count;
};

/* A system call as the program made it. */
struct mb_syscall {
    int nr;
    uint64_t args[MB_ARGS];
};

struct mb_task {
    struct mb_task *hash_next;
    pid_t tid, process;
    struct mb_domain *domain;      /* NULL until its parent's PTRACE_EVENT_FORK */
    struct mb_domain *next_domain; /* that it enters with its pending filter */
    unsigned traps;                /* the enum mb_family that its filters trap */
    bool filter_pending;           /* see trace/filters.h */
    int first_status;              /* its first stop, if that came before the fork event */
    int64_t waiting_since;         /* when that was */
    bool shares_files;             /* another task may be changing its descriptors */
    bool untraced;                 /* see trace/untraced.h */
    bool releasing;                /* it is to be detached at its next PTRACE_EVENT_STOP */
    bool awaited;                  /* by a debugger, whose attach waits as `attach_notification` */
    uint64_t attach_notification;
    bool affinity_known;
    cpu_set_t affinity;
    struct mb_blocking_call *blocking; /* the blocking call that it is waiting for */
    struct mb_exec *exec;
    struct mb_resumption *resumption; /* see trace/ignored_signals.h; or NULL */
    struct mb_syscall blocked; /* the last trapped call that a signal may rightly interrupt */
};

/* A report from waitpid(2), or a seccomp notification, which reads as PTRACE_EVENT_SECCOMP. */
struct mb_event {
    pid_t tid;
    int status;
    bool notified;
    uint64_t id; /* of the notification */
    struct mb_syscall syscall;
};

enum { MB_TASK_BUCKETS = 1024 };

struct mb_monitor {
    const struct mb_monitor_settings *settings;
    struct mb_domain first_domain;
    struct mb_task *tasks[MB_TASK_BUCKETS];
    int proc;                /* the directory /proc */
    int own_fds;             /* the directory /proc/self/fd */
    uint64_t cookie;         /* in argument 6, marks the calls that the monitor injects */
    size_t orphans;          /* new tasks whose parent's fork event has not come */
    int64_t orphan_check_at; /* when they are next looked at */
    uint64_t domains_made;
    struct mb_dns_proxy *dns_proxies;
    struct mb_bound_socket *bound;
    bool made_private_udp;
    struct mb_context *contexts; /* a table; NULL until the first is made */
    struct mb_renames *renames;  /* see path/renames.h; NULL until the first is recorded */

    int listener, listener_socket; /* the seccomp listener, and the socket it comes on */
    struct mb_event *events;       /* reported by the kernel, and not yet handled */
    size_t first_event, event_count, event_capacity;
    int signals, blocking_calls_done; /* a signalfd and an eventfd */
    struct mb_blocking_call *blocking_calls;
    bool launcher_readable, launcher_gone, blocking_calls_ready, view_stale;
    int64_t refresh_at; /* the view is not refreshed before this */

    bool debugging;          /* the box may hold untraced tasks */
    int64_t signal_check_at; /* for those of them that are in blocking calls */

    bool program_stopped;
    struct {
        int64_t at;
        pid_t sender;
    } delivered[NSIG]; /* the last time that the program got each signal from outside */

    pid_t last_resumed;
    unsigned streak; /* consecutive stops by that task */
    int core;        /* that the monitor is pinned to, or -1 */
    cpu_set_t own_affinity;
};

/* ---- tasks.c ---- */

struct mb_task *mb_task_find(const struct mb_monitor *monitor, pid_t tid);
struct mb_task *mb_task_add(struct mb_monitor *monitor, pid_t tid);
/* Frees `task->exec`. */
void mb_task_drop_exec(struct mb_task *task);
void mb_task_remove(struct mb_monitor *monitor, struct mb_task *task);
/* The task after `task`, or the first if that is NULL; NULL at the end. */
struct mb_task *mb_task_next(const struct mb_monitor *monitor, const struct mb_task *task);
/* The value of a line of /proc/TID/status, such as "Umask", in the given base; or -1. */
long long mb_task_status(const struct mb_monitor *monitor, pid_t tid, const char *field, int base);
/* The same for a line of /proc/TID/fdinfo/FD; `label` includes the colon. */
long long mb_task_fd_info(const struct mb_monitor *monitor, pid_t tid, int fd, const char *label,
                          int base);
/* Is this a task of the box, or a zombie child of one? */
bool mb_task_is_own(const struct mb_monitor *monitor, pid_t tid);

/* Traps every file call of the tasks of `domain` from now on. */
void mb_domain_tighten(struct mb_monitor *monitor, struct mb_domain *domain);

/* A name beneath /proc: "TID/cwd" for AT_FDCWD, else "TID/fd/N". */
struct mb_task_link {
    char path[32];
};
struct mb_task_link mb_task_link(const struct mb_task *task, int fd);

/* ---- events.c ---- */

enum { MB_EVENT_SOURCES_MAX = 8 };
/* Serves the notification `first`, or returns false. `sources` are all that the main loop polls,
 * with the listener last. */
typedef bool mb_event_server(struct mb_monitor *monitor, const struct mb_event *first,
                             const struct pollfd *sources, size_t count);

void mb_events_push(struct mb_monitor *monitor, const struct mb_event *event);
/* Queues all that the kernel has to report, without waiting. */
void mb_events_collect(struct mb_monitor *monitor);
/* Polls every source for up to `timeout_ms` (-1: no limit). Queues events, and sets the flags in
 * `monitor` for the other sources. A notification is first offered to `serve`, if that is not NULL
 * and nothing else is pending. */
void mb_events_wait(struct mb_monitor *monitor, int timeout_ms, mb_event_server *serve);
bool mb_events_take(struct mb_monitor *monitor, struct mb_event *event);
/* Waits for one task's next stop, leaving the others queued. False if it is gone instead. */
bool mb_events_await(struct mb_monitor *monitor, pid_t tid, int *status);

#define MB_SYSCALL_STOP (SIGTRAP | 0x80)
static inline int mb_event_of(int status)
{
    return status >> 16;
}

/* ---- affinity.c ---- */

/* Lets a stopped task go on, on whichever core the kernel picks. */
void mb_task_continue(const struct mb_task *task, int signal);
/* The same for a task that is likely to stop again soon. */
void mb_task_resume(struct mb_monitor *monitor, struct mb_task *task, enum __ptrace_request how,
                    int signal);
/* Pins a waiting task to the monitor's CPU, if that pays. True if it must then be unpinned. */
bool mb_affinity_pin(struct mb_monitor *monitor, struct mb_task *task);
void mb_affinity_unpin(const struct mb_task *task);
/* A child that is forked while its parent is pinned inherits the pinning; this undoes it. */
void mb_affinity_inherit(const struct mb_task *parent, const struct mb_task *child);

/* ---- relay.c ---- */

/* Passes on the signals that the launcher has reported. */
void mb_relay_from_launcher(struct mb_monitor *monitor);
/* Notes that a signal is about to reach a task. */
void mb_relay_note_delivery(struct mb_monitor *monitor, const struct mb_task *task, int signal);
/* Tells the launcher that the program was stopped by `signal`, or has gone on if that is 0. */
void mb_relay_stopped(struct mb_monitor *monitor, int signal);

#endif

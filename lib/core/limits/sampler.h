/* Measuring what a tree of traced processes uses, and ending it at a limit.
 *
 * There are no cgroups: the tracer says which tasks exist, and a thread of the sampler's own looks
 * at them every few milliseconds. Every function accepts a NULL sampler, which measures nothing. */
#ifndef MB_CORE_LIMITS_SAMPLER_H
#define MB_CORE_LIMITS_SAMPLER_H

#include "core/policy/limits.h"
#include "protocol/counter_page.h"

#include <stdatomic.h>
#include <sys/types.h>

/* May lie in memory that several processes share. */
struct mb_resource_usage {
    atomic_int breach; /* 1 more than the kind of the first limit that was passed; or 0 */
    uint64_t wall_ns, cpu_ns, peak_bytes;
};

/* Whoever finds a limit passed says so here, and the sampler ends the tree. */
static inline void mb_note_breach(struct mb_resource_usage *usage, enum mb_limit_kind kind)
{
    int none = 0;
    atomic_compare_exchange_strong(&usage->breach, &none, (int)kind + 1);
}

/* The run's scratch space. */
struct mb_space {
    int directory;    /* -1 if there is none */
    const char *path; /* for the kernel; NULL if it is a file system of its own */
};

struct mb_sampler;

/* Starts with one process, which the caller traces. `page` may be NULL. Returns 0 or -errno. */
int mb_sampler_start(struct mb_sampler **sampler, const struct mb_limits *limits,
                     struct mb_resource_usage *usage, struct mb_space space, pid_t program,
                     const struct mb_counter_page *page);
/* The file in which the helpers of contexts count what they use (protocol/contexts.h), or -errno.
 * The sampler, which must not be NULL here, keeps it and adds it to the tree's use. */
int mb_sampler_context_usage(struct mb_sampler *sampler);
/* `gauge` says how much the System V IPC objects take, which counts as memory, mapped or not. It is
 * called now, and from the sampling thread for each later sample. */
void mb_sampler_count_ipc(struct mb_sampler *sampler, uint64_t (*gauge)(void));
/* Once every task has been reaped: completes the usage. */
void mb_sampler_stop(struct mb_sampler *sampler);

/* Before a new task runs. `flags` are clone's. If it is one too many, the tree is ended. */
void mb_sampler_born(struct mb_sampler *sampler, pid_t parent, pid_t tid, uint64_t flags);
/* The task `former` has run a program, and is now `process`. */
void mb_sampler_exec(struct mb_sampler *sampler, pid_t process, pid_t former);
/* The task `tid`, or its next child, is about to be untraced. From now on the sampler finds the
 * tasks in /proc. Returns 0 or -errno. */
int mb_sampler_expect_untraced(struct mb_sampler *sampler, pid_t tid);
/* The monitor has detached from a task, and will not hear of its exit. */
void mb_sampler_detached(struct mb_sampler *sampler, pid_t tid);
/* A signal is about to reach a task. */
void mb_sampler_signal(struct mb_sampler *sampler, int signal);
/* Is a file of this size within the limit? If not, the tree is ended. */
bool mb_sampler_admits_size(struct mb_sampler *sampler, uint64_t size);

/* waitpid(-1, status, __WALL | options), which first takes an ended process's time. */
pid_t mb_sampler_wait(struct mb_sampler *sampler, int *status, int options);

#endif

/* Measuring a tree whose forks and exits the monitor does not all see, because some of its tasks
 * are being debugged. Each census reads the whole tree from /proc. */
#ifndef MB_CORE_LIMITS_CENSUS_H
#define MB_CORE_LIMITS_CENSUS_H

#include "base/arena.h"

#include <stdatomic.h>
#include <stdint.h>
#include <sys/types.h>

struct mb_member {
    pid_t tid, process;
    uint64_t memory; /* names its address space */
};

/* Starts as zeros. */
struct mb_census {
    _Atomic uint64_t cpu_ns; /* the tree has used at least this */
    uint64_t seen_cpu_ns;    /* the sum of what each process was last seen to have used */
    struct mb_cpu_reading *last;
    size_t last_count;
    _Atomic uint64_t unseen_cpu_ns; /* the most that untraced tasks used after their last census */
    int64_t charged_at;             /* when unseen_cpu_ns was brought up to date */
    int64_t last_pid, untraced_ends;
};

/* Returns the tasks, and their number in `count`. Brings `census->cpu_ns` up to date. */
struct mb_member *mb_census_take(struct mb_census *census, struct mb_arena *arena, int proc,
                                 size_t *count);
/* Brings `census->unseen_cpu_ns` up to date after a census that began at `began`. `tasks` is the
 * number that it found plus the number that have ever ended while traced. The caller must be the
 * first process of a pid namespace. */
void mb_census_charge_unseen(struct mb_census *census, int proc, int64_t began, uint64_t tasks);
/* The tree's CPU time, once every task has been reaped. */
uint64_t mb_census_final_cpu(const struct mb_census *census);
/* Sets RLIMIT_NPROC for a task in the box's user namespace, so that a fork bomb cannot fill the
 * machine between two censuses. `most` is the box's limit. Returns 0 or -errno. */
int mb_census_bound_forks(pid_t tid, uint64_t most);

#endif

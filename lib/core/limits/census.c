#include "core/limits/census.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/fd.h"
#include "core/limits/descendants.h"
#include "core/limits/gauges.h"

#include <limits.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>

struct mb_cpu_reading {
    pid_t process;
    uint64_t ns;
};

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t reaped_by_caller(void)
{
    struct rusage children = {0};
    (void)getrusage(RUSAGE_CHILDREN, &children);
    return (uint64_t)((children.ru_utime.tv_sec + children.ru_stime.tv_sec) * MB_SECOND +
                      (children.ru_utime.tv_usec + children.ru_stime.tv_usec) * MB_MICROSECOND);
}

static int by_process(const void *a, const void *b)
{
    return ((const struct mb_cpu_reading *)a)->process -
           ((const struct mb_cpu_reading *)b)->process;
}

static uint64_t growth(const struct mb_census *census, const struct mb_cpu_reading *now)
{
    const struct mb_cpu_reading *before =
        census->last != NULL
            ? bsearch(now, census->last, census->last_count, sizeof *now, by_process)
            : NULL;
    return before != NULL && before->ns <= now->ns ? now->ns - before->ns : now->ns;
}

/* A child of vfork(2) shares its parent's memory, and so does LeakSanitizer's tracer. */
static pid_t memory_owner(const struct mb_descendant *task)
{
    return syscall(SYS_kcmp, task->process, task->parent, KCMP_VM, 0L, 0L) == 0 ? task->parent
                                                                                : task->process;
}

/* An ended process's time passes to the parent that waits for it, but is lost if that parent
 * ignores SIGCHLD. So the time is also summed from census to census, and the larger total counts.
 */
struct mb_member *mb_census_take(struct mb_census *census, struct mb_arena *arena, int proc,
                                 size_t *count)
{
    uint64_t total = reaped_by_caller();
    mb_descendants tasks = mb_descendants_list(arena, proc);
    struct mb_member *members = mb_arena_alloc(arena, tasks.count + 1, sizeof *members);
    struct mb_cpu_reading *readings = mb_heap_alloc(tasks.count + 1, sizeof *readings);
    size_t processes = 0;
    pid_t owner = 0;
    for (size_t i = 0; i < tasks.count; i++) {
        const struct mb_descendant *task = &tasks.items[i];
        if (i == 0 || task->process != task[-1].process) {
            struct mb_cpu_reading *reading = &readings[processes++];
            *reading = (struct mb_cpu_reading){task->process, mb_gauge_cpu(task->process)};
            total += reading->ns + task->reaped_cpu_ns;
            census->seen_cpu_ns += growth(census, reading);
            owner = memory_owner(task);
        }
        members[i] = (struct mb_member){task->tid, task->process, (uint64_t)owner};
    }
    qsort(readings, processes, sizeof *readings, by_process);
    free(census->last);
    census->last = readings;
    census->last_count = processes;
    census->cpu_ns = larger(census->cpu_ns, larger(total, census->seen_cpu_ns));
    *count = tasks.count;
    return members;
}

/* The pid that the caller's namespace gave out last, or -1. */
static int64_t read_last_pid(int proc)
{
    char text[128];
    const char *field =
        mb_read_start(proc, "loadavg", text, sizeof text) > 0 ? strrchr(text, ' ') : NULL;
    return field != NULL ? strtoll(field, NULL, 10) : -1;
}

/* An untraced child of a parent that ignores SIGCHLD can start and end between two censuses, and
 * the kernel keeps no record of its time. But it uses up a pid, so the tasks that have ended can be
 * counted. Each is charged the whole interval, up to one for each core. If the pids have wrapped
 * around or cannot be read, every core is charged. */
void mb_census_charge_unseen(struct mb_census *census, int proc, int64_t began, uint64_t tasks)
{
    int64_t last_pid = read_last_pid(proc), ends = last_pid - (int64_t)tasks;
    bool is_first = census->charged_at == 0, is_lost = last_pid < 0 || last_pid < census->last_pid;
    if (is_first || is_lost || ends > census->untraced_ends) {
        int64_t cores = sysconf(_SC_NPROCESSORS_ONLN), ended = ends - census->untraced_ends;
        int64_t interval = is_first ? 0 : mb_now() - census->charged_at;
        census->unseen_cpu_ns += (uint64_t)(interval * (is_lost || ended > cores ? cores : ended));
        census->untraced_ends = ends;
    }
    census->last_pid = last_pid;
    census->charged_at = began;
}

uint64_t mb_census_final_cpu(const struct mb_census *census)
{
    return larger(census->cpu_ns, reaped_by_caller());
}

/* The monitor's threads count too: a few of its own, and one for each task in a blocking call. */
int mb_census_bound_forks(pid_t tid, uint64_t most)
{
    enum { MONITOR_THREADS = 64 };
    struct rlimit now;
    MB_TRY(mb_checked(prlimit(tid, RLIMIT_NPROC, NULL, &now)));
    rlim_t bound = most < INT_MAX ? 2 * most + MONITOR_THREADS : RLIM_INFINITY;
    now.rlim_cur = now.rlim_cur < bound ? now.rlim_cur : bound;
    now.rlim_max = now.rlim_max < bound ? now.rlim_max : bound;
    return mb_checked(prlimit(tid, RLIMIT_NPROC, &now, NULL));
}

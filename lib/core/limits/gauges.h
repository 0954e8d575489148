/* Single readings, from /proc and the scratch space. What cannot be read counts as nothing. */
#ifndef MB_CORE_LIMITS_GAUGES_H
#define MB_CORE_LIMITS_GAUGES_H

#include "base/arena.h"
#include "core/limits/sampler.h"

#include <sys/stat.h>

/* Of all the threads that a process has had. */
uint64_t mb_gauge_cpu(pid_t process);

/* Pages that no file on disk holds. */
struct mb_memory {
    uint64_t own, shared;
};
/* Quick, but a page that several processes share counts in each. False if the task has ended. */
bool mb_gauge_memory_at_most(int proc, pid_t tid, struct mb_memory *memory);
/* Slower: such a page is divided among them. */
struct mb_memory mb_gauge_memory_share(int proc, pid_t tid);

/* A process's resident pages, in bytes. */
struct mb_resident {
    pid_t process;
    uint64_t counted, file; /* those that no file on disk holds, and the others */
    uint64_t peak;          /* the most that the two have ever been together */
    uint64_t faults;        /* the number of minor page faults of all its threads */
};
/* Once the process has exited, and until it is reaped, only `faults` can be read. */
struct mb_resident mb_gauge_resident(int proc, pid_t process);

/* Files that have no name, and live only while they are open. */
struct mb_unlinked_files {
    struct mb_arena *arena;
    const char *scratch_path;
    MB_LIST(struct stat) in_memory, in_scratch;
};
void mb_gauge_find_unlinked(int proc, pid_t tid, struct mb_unlinked_files *found);
/* Counts a file that is listed twice only once. */
uint64_t mb_gauge_bytes(struct stat *files, size_t count);

/* The space that is in use there, with a little for each name. UINT64_MAX if directories nest
 * too deeply to tell. */
uint64_t mb_gauge_space_used(struct mb_space space);

#endif

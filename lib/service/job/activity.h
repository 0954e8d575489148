/* Whether a tree of processes is at work, from /proc. */
#ifndef MB_SERVICE_JOB_ACTIVITY_H
#define MB_SERVICE_JOB_ACTIVITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mb_job_activity {
    bool runnable; /* some thread runs, or waits for a processor or a disk */
    int64_t cpu;   /* nanoseconds so far, with those of children that have been waited for */
};
struct mb_job_activity mb_job_activity_beneath(pid_t top);

#endif

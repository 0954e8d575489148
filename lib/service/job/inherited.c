/* What a job would inherit from whoever started mapbox, and must not depend on. */
#include "service/job/internal.h"

#include "base/clock.h"
#include "base/fd.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define KIB UINT64_C(1024)

struct resource {
    int number;
    const char *name, *option; /* of ulimit */
    rlim_t soft;               /* what a job starts with, if the hard limit allows */
    rlim_t least;              /* a lower hard limit could change what a job does */
};
enum { RESOURCE_COUNT = 13 };
struct resources {
    struct resource items[RESOURCE_COUNT];
};

/* The first reasons for mb_job_doubt. */
static struct resource too_low;
static bool starved;

static struct resources resources_for(const struct mb_limits *limits)
{
    const rlim_t all = RLIM_INFINITY;
    const uint64_t *most = limits->most;
    rlim_t stack = mb_has_limit(limits, MB_LIMIT_STACK) ? most[MB_LIMIT_STACK] : 8 * KIB * KIB;
    rlim_t files = most[MB_LIMIT_FILES];
    return (struct resources){{
        /* mapbox itself needs a usual stack and some descriptors, and lowers both for the job. */
        {RLIMIT_STACK, "the stack", "-s", 8 * KIB * KIB, stack},
        {RLIMIT_NOFILE, "open files", "-n", files > KIB ? files : KIB, files},
        {RLIMIT_FSIZE, "file size", "-f", all, most[MB_LIMIT_FILESIZE]},
        {RLIMIT_CPU, "cpu time", "-t", all, most[MB_LIMIT_CPU] / MB_SECOND + 1},
        /* It counts the user's other processes too. */
        {RLIMIT_NPROC, "processes", "-u", all, 2 * most[MB_LIMIT_PROCESSES]},
        /* Sanitizers and virtual machines reserve far more than they use. */
        {RLIMIT_AS, "virtual memory", "-v", all, all},
        {RLIMIT_DATA, "the data segment", "-d", all, all},
        {RLIMIT_MEMLOCK, "locked memory", "-l", 8 * KIB * KIB, 64 * KIB},
        {RLIMIT_MSGQUEUE, "message queues", "-q", 800 * KIB, 800 * KIB},
        {RLIMIT_SIGPENDING, "pending signals", "-i", all, KIB},
        {RLIMIT_CORE},
        {RLIMIT_NICE},
        {RLIMIT_RTPRIO},
    }};
}

static void set_soft_limits(const struct mb_limits *limits)
{
    struct resources all = resources_for(limits);
    for (const struct resource *each = all.items; each < all.items + RESOURCE_COUNT; each++) {
        struct rlimit now = {0};
        (void)getrlimit(each->number, &now);
        now.rlim_cur = each->soft < now.rlim_max ? each->soft : now.rlim_max;
        (void)setrlimit(each->number, &now);
    }
}

void mb_job_prepare_caller(void)
{
    set_soft_limits(mb_job_default_limits());
    umask(S_IWGRP | S_IWOTH);
}

void mb_job_reset_inherited(const struct mb_limits *limits)
{
    set_soft_limits(limits);
    umask(S_IWGRP | S_IWOTH);
    /* glibc's sigaction refuses the two signals that it keeps for itself. All zeros is SIG_DFL. */
    for (int number = 1; number < NSIG; number++)
        (void)syscall(SYS_rt_sigaction, number, (uint64_t[4]){0}, NULL, NSIG / CHAR_BIT);
    (void)personality(PER_LINUX);
    (void)sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    (void)setpriority(PRIO_PROCESS, 0, 0);
}

void mb_job_note_hard_limits(const struct mb_limits *limits, const char *command)
{
    struct mb_limits due = *limits;
    if (!mb_has_limit(limits, MB_LIMIT_STACK) && strstr(command, "ulimit -s") != NULL)
        mb_add_limit(&due, MB_LIMIT_STACK, RLIM_INFINITY);
    struct resources all = resources_for(&due);
    for (const struct resource *each = all.items; each < all.items + RESOURCE_COUNT; each++) {
        struct rlimit now;
        if (too_low.name == NULL && getrlimit(each->number, &now) == 0 &&
            now.rlim_max < each->least)
            too_low = *each;
    }
}

double mb_job_wait_for_processor(int proc, const pid_t *tasks, size_t count)
{
    uint64_t longest = 0;
    if (count == 0 || (getpriority(PRIO_PROCESS, (id_t)tasks[0]) <= 0 &&
                       sched_getscheduler(tasks[0]) != SCHED_IDLE))
        return 0;
    for (size_t i = 0; i < count; i++) {
        char path[32], text[128];
        snprintf(path, sizeof path, "%d/schedstat", tasks[i]);
        const char *second =
            mb_read_start(proc, path, text, sizeof text) > 0 ? strchr(text, ' ') : NULL;
        uint64_t waited = second != NULL ? strtoull(second, NULL, 10) : 0;
        longest = waited > longest ? waited : longest;
    }
    return (double)longest / MB_SECOND;
}

void mb_job_note_starved(void)
{
    starved = true;
}

int mb_job_doubt(struct mb_err *err)
{
    if (too_low.name != NULL)
        return mb_fail(err, MB_NOWHERE,
                       "mapbox was started with a hard limit on %s (ulimit -H %s) that may be why "
                       "this check did not pass",
                       too_low.name, too_low.option);
    if (starved)
        return mb_fail(err, MB_NOWHERE,
                       "a command ran out of time while it waited for a processor, and mapbox was "
                       "started with a low priority (nice)");
    return 0;
}

#include "service/job/activity.h"

#include "base/clock.h"
#include "base/fd.h"
#include "service/job/internal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE = 3, UTIME = 14, CUTIME = 16, CSTIME = 17, EXIT_SIGNAL = 38 };

static void add_task(int proc, pid_t task, struct mb_job_activity *activity)
{
    char path[64], text[1024];
    int64_t fields[EXIT_SIGNAL + 1] = {0};
    snprintf(path, sizeof path, "%d/task/%d/stat", task, task);
    char *rest = mb_read_start(proc, path, text, sizeof text) > 0 ? strrchr(text, ')') : NULL;
    /* A task that has just gone leaves work for its parent. */
    activity->runnable |= rest == NULL || rest[2] == 'R' || rest[2] == 'D';
    if (rest == NULL)
        return;
    rest += strlen(") R");
    for (int i = STATE + 1; i <= EXIT_SIGNAL; i++)
        fields[i] = strtoll(rest, &rest, 10);
    /* Each thread repeats its process's children's times. Only the first has an exit signal. */
    for (int i = UTIME; i <= CSTIME; i++)
        if (i < CUTIME || fields[EXIT_SIGNAL] != -1)
            activity->cpu += fields[i] * (MB_SECOND / sysconf(_SC_CLK_TCK));
}

struct mb_job_activity mb_job_activity_beneath(pid_t top)
{
    MB_SCOPED_ARENA(arena);
    struct mb_job_activity activity = {0};
    MB_OWNED_FD proc = open("/proc", O_PATH | O_CLOEXEC);
    mb_tasks tasks = mb_job_tasks_beneath(&arena, proc, top);
    MB_EACH(task, &tasks)
        add_task(proc, *task, &activity);
    return activity;
}

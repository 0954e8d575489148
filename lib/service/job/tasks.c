/* The threads of a tree of processes, from /proc. */
#include "service/job/internal.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

enum { TASKS_MAX = 65536 };

struct census {
    struct mb_arena *arena;
    int threads; /* a process's task directory */
    mb_tasks tasks, processes;
};

static int add_thread(void *context, const struct dirent *entry)
{
    struct census *census = context;
    char path[64], children[4096];
    pid_t task = mb_text_decimal(entry->d_name, strlen(entry->d_name));
    MB_PUSH(census->arena, &census->tasks, task);
    snprintf(path, sizeof path, "%d/children", task);
    (void)mb_read_start(census->threads, path, children, sizeof children);
    char *rest = children;
    for (long child; (child = strtol(rest, &rest, 10)) > 0 && *rest == ' ';)
        MB_PUSH(census->arena, &census->processes, (pid_t)child);
    return 0;
}

mb_tasks mb_job_tasks_beneath(struct mb_arena *arena, int proc, pid_t top)
{
    struct census census = {arena};
    MB_PUSH(arena, &census.processes, top);
    for (size_t i = 0; i < census.processes.count && census.tasks.count < TASKS_MAX; i++) {
        char path[32];
        snprintf(path, sizeof path, "%d/task", census.processes.items[i]);
        census.threads = openat(proc, path, O_PATH | O_CLOEXEC);
        (void)mb_dir_list(census.threads, add_thread, &census);
        mb_fd_drop(&census.threads);
    }
    return census.tasks;
}

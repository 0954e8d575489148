#include "core/limits/descendants.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE = 3, PPID = 4, CUTIME = 16, CSTIME = 17 };
enum { DEPTH_MAX = 1 << 16 };

static bool read_stat(int proc, pid_t tid, struct mb_descendant *task)
{
    char path[32], text[1024];
    snprintf(path, sizeof path, "%d/stat", tid);
    /* The process chooses its own name, which may hold spaces and parentheses. */
    const char *field =
        mb_read_start(proc, path, text, sizeof text) > 0 ? strrchr(text, ')') : NULL;
    *task = (struct mb_descendant){tid, tid};
    for (int number = STATE; field != NULL && number <= CSTIME; number++) {
        field = strchr(field + 1, ' ');
        uint64_t value = field != NULL ? strtoull(field, NULL, 10) : 0;
        if (number == PPID)
            task->parent = (pid_t)value;
        else if (number >= CUTIME)
            task->reaped_cpu_ns += value * (uint64_t)(MB_SECOND / sysconf(_SC_CLK_TCK));
    }
    return field != NULL;
}

bool mb_is_descendant(int proc, pid_t tid)
{
    const pid_t self = getpid();
    struct mb_descendant task = {.parent = tid};
    for (int depth = 0; depth < DEPTH_MAX && task.parent > 0; depth++) {
        /* An ancestor that has just ended has left its children to another; so start again. */
        if (!read_stat(proc, task.parent, &task) && !read_stat(proc, tid, &task))
            return false;
        if (task.parent == self)
            return true;
    }
    return false;
}

struct search {
    struct mb_arena *arena;
    int proc;
    pid_t self;
    struct mb_descendant current;
    mb_descendants found;
};

static int add_thread(void *context, const struct dirent *entry)
{
    struct search *search = context;
    search->current.tid = mb_text_decimal(entry->d_name, strlen(entry->d_name));
    MB_PUSH(search->arena, &search->found, search->current);
    return 0;
}

static int add_process(void *context, const struct dirent *entry)
{
    struct search *search = context;
    pid_t pid = mb_text_decimal(entry->d_name, strlen(entry->d_name));
    if (pid <= 0 || pid == search->self || !read_stat(search->proc, pid, &search->current) ||
        (search->self != 1 && !mb_is_descendant(search->proc, pid)))
        return 0;
    char path[32];
    snprintf(path, sizeof path, "%d/task", pid);
    MB_OWNED_FD threads = openat(search->proc, path, O_PATH | O_CLOEXEC);
    if (threads >= 0)
        (void)mb_dir_list(threads, add_thread, search);
    return 0;
}

mb_descendants mb_descendants_list(struct mb_arena *arena, int proc)
{
    struct search search = {arena, proc, getpid()};
    (void)mb_dir_list(proc, add_process, &search);
    return search.found;
}

void mb_descendants_kill(int proc)
{
    if (getpid() == 1) {
        (void)kill(-1, SIGKILL);
        return;
    }
    MB_SCOPED_ARENA(arena);
    mb_descendants all = mb_descendants_list(&arena, proc);
    MB_EACH(task, &all)
        if (task->tid == task->process && task->parent == getpid())
            (void)kill(task->process, SIGKILL);
}

/* The table of traced tasks, and their references to domains. */
#include "core/monitor/internal.h"

#include "base/text.h"
#include "core/limits/descendants.h"

#include <fcntl.h>
#include <stdlib.h>

struct mb_domain *mb_domain_hold(struct mb_domain *domain)
{
    domain->refcount++;
    return domain;
}

void mb_domain_release(struct mb_domain *domain)
{
    while (domain != NULL && --domain->refcount == 0 && domain->outer != NULL) {
        struct mb_domain *outer = domain->outer;
        domain->destroy(domain);
        domain = outer;
    }
}

static size_t bucket_of(pid_t tid)
{
    return (size_t)tid % MB_TASK_BUCKETS;
}

struct mb_task *mb_task_find(const struct mb_monitor *monitor, pid_t tid)
{
    struct mb_task *task = monitor->tasks[bucket_of(tid)];
    while (task != NULL && task->tid != tid)
        task = task->hash_next;
    return task;
}

struct mb_task *mb_task_add(struct mb_monitor *monitor, pid_t tid)
{
    struct mb_task *task = mb_heap_alloc(1, sizeof *task);
    task->tid = task->process = tid;
    task->hash_next = monitor->tasks[bucket_of(tid)];
    monitor->tasks[bucket_of(tid)] = task;
    return task;
}

void mb_task_drop_exec(struct mb_task *task)
{
    if (task->exec != NULL)
        mb_domain_release(task->exec->domain);
    free(task->exec);
    task->exec = NULL;
}

void mb_task_remove(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_task **link = &monitor->tasks[bucket_of(task->tid)];
    while (*link != task)
        link = &(*link)->hash_next;
    *link = task->hash_next;
    mb_task_drop_exec(task);
    free(task->resumption);
    mb_domain_release(task->next_domain);
    mb_domain_release(task->domain);
    free(task);
}

struct mb_task *mb_task_next(const struct mb_monitor *monitor, const struct mb_task *task)
{
    if (task != NULL && task->hash_next != NULL)
        return task->hash_next;
    for (size_t i = task != NULL ? bucket_of(task->tid) + 1 : 0; i < MB_TASK_BUCKETS; i++)
        if (monitor->tasks[i] != NULL)
            return monitor->tasks[i];
    return NULL;
}

long long mb_task_status(const struct mb_monitor *monitor, pid_t tid, const char *field, int base)
{
    char path[32], label[32], text[8192];
    snprintf(path, sizeof path, "%d/status", tid);
    snprintf(label, sizeof label, "\n%s:\t", field);
    const char *line =
        mb_read_start(monitor->proc, path, text, sizeof text) > 0 ? strstr(text, label) : NULL;
    return line != NULL ? (long long)strtoull(line + strlen(label), NULL, base) : -1;
}

long long mb_task_fd_info(const struct mb_monitor *monitor, pid_t tid, int fd, const char *label,
                          int base)
{
    char path[48], text[256];
    snprintf(path, sizeof path, "%d/fdinfo/%d", tid, fd);
    const char *line =
        mb_read_start(monitor->proc, path, text, sizeof text) > 0 ? strstr(text, label) : NULL;
    return line != NULL ? strtoll(line + strlen(label), NULL, base) : -1;
}

bool mb_task_is_own(const struct mb_monitor *monitor, pid_t tid)
{
    if (tid <= 0)
        return false;
    if (mb_task_find(monitor, tid) != NULL)
        return true;
    if (monitor->debugging)
        return mb_is_descendant(monitor->proc, tid);
    long long parent = mb_task_status(monitor, tid, "PPid", 10);
    return parent > 0 && mb_task_find(monitor, (pid_t)parent) != NULL;
}

struct mb_task_link mb_task_link(const struct mb_task *task, int fd)
{
    struct mb_task_link link;
    if (fd == AT_FDCWD)
        snprintf(link.path, sizeof link.path, "%d/cwd", task->tid);
    else
        snprintf(link.path, sizeof link.path, "%d/fd/%d", task->tid, fd);
    return link;
}

void mb_domain_tighten(struct mb_monitor *monitor, struct mb_domain *domain)
{
    domain->traps |= MB_TRAP_FILES;
    for (struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;) {
        if (task->domain != domain)
            continue;
        task->filter_pending = true;
        (void)ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
    }
}

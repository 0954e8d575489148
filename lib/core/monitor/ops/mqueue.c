/* The names of POSIX message queues. For the kernel each queue is unlinked from the start, so no
 * outsider can find it, and it ends with its last descriptor. The monitor holds one for as long as
 * the queue has a name in the box. */
#include "core/monitor/ops/operations.h"

#include "base/text.h"

#include <fcntl.h>
#include <mqueue.h>
#include <stdlib.h>

/* All users share the kernel's supply, which is 256 by default. */
enum { QUEUES_MAX = 64 };

struct queue {
    struct queue *next;
    uint64_t owner; /* the serial number of the box that made it */
    int fd;
    char name[NAME_MAX + 1];
};

static struct queue *queues;

/* Sets `*link` to the link that holds the named queue, or to the NULL that ends the list. Returns
 * how many queues come before it, or -errno. */
static int find(const struct mb_syscall_req *req, char name[NAME_MAX + 1], struct queue ***link)
{
    MB_TRY(mb_ipc_permit(req));
    MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, ARG_NAME), name, NAME_MAX + 1));
    if (name[0] == '\0')
        return -ENOENT;
    if (strchr(name, '/') != NULL || mb_equal(name, ".") || mb_equal(name, ".."))
        return -EACCES;
    int count = 0;
    for (*link = &queues; **link != NULL; *link = &(**link)->next, count++)
        if ((**link)->owner == req->task->domain->serial && mb_equal((**link)->name, name))
            break;
    return count;
}

static int create(const struct mb_syscall_req *req, const char *name, struct queue **link)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    struct mq_attr attributes;
    uint64_t address = mb_syscall_arg(req, ARG_BUFFER);
    if (address != 0)
        MB_TRY(mb_task_read(req, address, &attributes, sizeof attributes));
    int fd = settings->make_mqueue(settings->context, address != 0 ? &attributes : NULL);
    MB_TRY(fd);
    *link = mb_heap_alloc(1, sizeof **link);
    **link = (struct queue){.owner = req->task->domain->serial, .fd = fd};
    memcpy((*link)->name, name, strlen(name) + 1);
    return 0;
}

long mb_op_mq_open(struct mb_syscall_req *req)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    char name[NAME_MAX + 1];
    struct queue **link;
    int flags = mb_syscall_flags(req), count = find(req, name, &link);
    MB_TRY(count);
    MB_TRY(mb_task_check_free_fd(req));
    if (*link == NULL && !(flags & O_CREAT))
        return -ENOENT;
    if (*link != NULL && flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if ((flags & O_ACCMODE) == O_ACCMODE)
        return -EINVAL;
    if (*link == NULL)
        MB_TRY(count < QUEUES_MAX ? create(req, name, link) : -ENOSPC);
    MB_OWNED_FD fd = settings->reopen_mqueue(settings->context, (*link)->fd, flags);
    return fd < 0 ? fd : mb_task_give_fd(req, fd, true);
}

long mb_op_mq_unlink(struct mb_syscall_req *req)
{
    char name[NAME_MAX + 1];
    struct queue **link;
    MB_TRY(find(req, name, &link));
    struct queue *queue = *link;
    if (queue == NULL)
        return -ENOENT;
    *link = queue->next;
    close(queue->fd);
    free(queue);
    return 0;
}

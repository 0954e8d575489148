/* A context is a twin of the first box whose files lie under another root. A task is in it by
 * having it as its domain, which its threads and children then inherit.
 *
 * The descriptors of a context lead out of the view, and threads share them. So from the first
 * context on, every file call of the box stops. */
#include "protocol/contexts.h"
#include "core/monitor/domains.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

enum { CONTEXTS_MAX = 64 };

struct mb_context {
    struct mb_domain domain; /* with no holders, the place is free; the table is one of them */
    struct mb_vfs vfs;
    int number;
    int line; /* to its helper; -1 if it is OFF */
};

static int hear(int line)
{
    int result = -EIO;
    while (poll(&(struct pollfd){line, POLLIN}, 1, -1) < 0)
        continue;
    (void)recv(line, &result, sizeof result, 0);
    return result;
}

static int make_hidden(void *context, const char *directory)
{
    const struct mb_vfs *vfs = context;
    MB_OWNED_FD fd = mb_vfs_open_real(vfs, directory);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int result = fd < 0 ? fd : mb_checked(mkdirat(fd, vfs->storage_name, S_IRWXU));
    umask(mask);
    return result;
}

/* Gives the context a new, empty world. If that fails, it keeps the one that it had. */
static int simulate(const struct mb_monitor_settings *settings, struct mb_context *context)
{
    MB_OWNED_FD line = settings->start_context(settings->context);
    MB_TRY(line);
    MB_TRY(hear(line));
    while (poll(&(struct pollfd){line, POLLIN}, 1, -1) < 0)
        continue;
    int root = mb_fd_receive(line);
    MB_TRY(root);
    mb_fd_replace(&context->line, mb_fd_give(&line));
    mb_fd_replace(&context->vfs.simulated_root, root);
    context->vfs.simulated = context->vfs.overlaid = true;
    context->vfs.make_storage = make_hidden;
    context->vfs.context = &context->vfs;
    return 0;
}

static long create(struct mb_monitor *monitor, uint64_t mode)
{
    static int made;
    if (mode > 1)
        return -EINVAL;
    MB_TRY(monitor->settings->check_context(monitor->settings->context));
    if (monitor->contexts == NULL) {
        monitor->contexts = mb_heap_alloc(CONTEXTS_MAX, sizeof *monitor->contexts);
        mb_domain_tighten(monitor, &monitor->first_domain);
    }
    struct mb_context *context = monitor->contexts;
    while (context < monitor->contexts + CONTEXTS_MAX && context->domain.refcount > 0)
        context++;
    if (context == monitor->contexts + CONTEXTS_MAX || made == INT_MAX)
        return -EMFILE;
    *context = (struct mb_context){monitor->first_domain, *monitor->first_domain.vfs, ++made, -1};
    context->domain.refcount = 0;
    context->domain.vfs = &context->vfs;
    context->vfs.simulated_root = -1;
    if (mode == 1)
        MB_TRY(simulate(monitor->settings, context));
    context->domain.refcount = 1;
    return context->number;
}

static struct mb_context *find(const struct mb_monitor *monitor, uint64_t number)
{
    for (size_t i = 0; monitor->contexts != NULL && i < CONTEXTS_MAX; i++)
        if (monitor->contexts[i].domain.refcount > 0 &&
            (uint64_t)monitor->contexts[i].number == number)
            return &monitor->contexts[i];
    return NULL;
}

static long move(struct mb_task *task, struct mb_domain *domain)
{
    mb_domain_hold(domain);
    mb_domain_release(task->domain);
    task->domain = domain;
    return 0;
}

static long commit(const struct mb_monitor_settings *settings, struct mb_context *context)
{
    if (context->line < 0)
        return 0;
    MB_TRY(mb_checked(send(context->line, "", 1, MSG_NOSIGNAL)));
    int result = hear(context->line);
    mb_view_refresh(settings->view);
    return result < 0 ? result : simulate(settings, context);
}

long mb_op_context(struct mb_syscall_req *req)
{
    struct mb_monitor *monitor = req->monitor;
    struct mb_task *task = req->task;
    uint64_t order = mb_syscall_arg(req, ARG_COMMAND);
    if (task->domain->outer != NULL)
        return -EPERM;
    /* A context needs a new filter in every task, which cannot be put into an untraced one. */
    if (monitor->debugging && order != MB_CONTEXT_CURRENT)
        return -EBUSY;
    if (order == MB_CONTEXT_CREATE)
        return create(monitor, mb_syscall_arg(req, ARG_VALUE));
    if (order == MB_CONTEXT_LEAVE)
        return move(task, &monitor->first_domain);
    if (order == MB_CONTEXT_CURRENT)
        return task->domain == &monitor->first_domain ? 0
                                                      : ((struct mb_context *)task->domain)->number;

    struct mb_context *context = find(monitor, mb_syscall_arg(req, ARG_VALUE));
    if (context == NULL)
        return -EBADF;
    if (order == MB_CONTEXT_ENTER)
        return move(task, &context->domain);
    if (order != MB_CONTEXT_COMMIT && order != MB_CONTEXT_DESTROY)
        return -EINVAL;
    if (context->domain.refcount > 1)
        return -EBUSY;
    if (order == MB_CONTEXT_COMMIT)
        return commit(monitor->settings, context);
    mb_fd_drop(&context->line);
    mb_fd_drop(&context->vfs.simulated_root);
    context->domain.refcount = 0;
    return 0;
}

/* A context is a twin of the first box whose files lie under another root. A task is in it by
 * having it as its cell, which its threads and children then inherit.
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
    struct mb_cell cell; /* with no holders, the place is free; the table is one of them */
    struct mb_ground ground;
    int number;
    int line; /* to its keeper; -1 if it is OFF */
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
    const struct mb_ground *ground = context;
    MB_OWNED_FD fd = mb_pin_real(ground, directory);
    mode_t mask = umask(S_IRWXG | S_IRWXO);
    int result = fd < 0 ? fd : mb_checked(mkdirat(fd, ground->hidden, S_IRWXU));
    umask(mask);
    return result;
}

/* Gives the context a new, empty world. If that fails, it keeps the one that it had. */
static int simulate(const struct mb_charge *charge, struct mb_context *context)
{
    MB_OWNED_FD line = charge->start_context(charge->context);
    MB_TRY(line);
    MB_TRY(hear(line));
    while (poll(&(struct pollfd){line, POLLIN}, 1, -1) < 0)
        continue;
    int root = mb_receive_fd(line);
    MB_TRY(root);
    mb_fd_replace(&context->line, mb_fd_give(&line));
    mb_fd_replace(&context->ground.simulated_root, root);
    context->ground.simulated = context->ground.overlaid = true;
    context->ground.make_hidden = make_hidden;
    context->ground.context = &context->ground;
    return 0;
}

static long create(struct mb_monitor *monitor, uint64_t mode)
{
    static int made;
    if (mode > 1)
        return -EINVAL;
    /* Without the view, the monitor stands on a floor that knows only the real files. */
    if (monitor->charge->view == NULL) {
        /* The front starts no keeper then, and tells the user why. */
        int refusal = monitor->charge->start_context(monitor->charge->context);
        mb_fd_drop(&refusal);
        return -ENOTSUP;
    }
    if (monitor->contexts == NULL) {
        monitor->contexts = mb_heap(CONTEXTS_MAX, sizeof *monitor->contexts);
        mb_cell_tighten(monitor, &monitor->first_cell);
    }
    struct mb_context *context = monitor->contexts;
    while (context < monitor->contexts + CONTEXTS_MAX && context->cell.holders > 0)
        context++;
    if (context == monitor->contexts + CONTEXTS_MAX || made == INT_MAX)
        return -EMFILE;
    *context = (struct mb_context){monitor->first_cell, *monitor->first_cell.ground, ++made, -1};
    context->cell.holders = 0;
    context->cell.ground = &context->ground;
    context->ground.simulated_root = -1;
    if (mode == 1)
        MB_TRY(simulate(monitor->charge, context));
    context->cell.holders = 1;
    return context->number;
}

static struct mb_context *find(const struct mb_monitor *monitor, uint64_t number)
{
    for (size_t i = 0; monitor->contexts != NULL && i < CONTEXTS_MAX; i++)
        if (monitor->contexts[i].cell.holders > 0 &&
            (uint64_t)monitor->contexts[i].number == number)
            return &monitor->contexts[i];
    return NULL;
}

static long move(struct mb_task *task, struct mb_cell *cell)
{
    mb_cell_hold(cell);
    mb_cell_release(task->cell);
    task->cell = cell;
    return 0;
}

static long commit(const struct mb_charge *charge, struct mb_context *context)
{
    if (context->line < 0)
        return 0;
    MB_TRY(mb_checked(send(context->line, "", 1, MSG_NOSIGNAL)));
    int result = hear(context->line);
    (void)mb_view_refresh(charge->view);
    return result < 0 ? result : simulate(charge, context);
}

long mb_do_context(struct mb_stop *stop)
{
    struct mb_monitor *monitor = stop->monitor;
    struct mb_task *task = stop->task;
    uint64_t order = mb_arg(stop, 'a');
    if (task->cell->outer != NULL)
        return -EPERM;
    if (order == MB_CONTEXT_CREATE)
        return create(monitor, mb_arg(stop, 'b'));
    if (order == MB_CONTEXT_LEAVE)
        return move(task, &monitor->first_cell);
    if (order == MB_CONTEXT_CURRENT)
        return task->cell == &monitor->first_cell ? 0 : ((struct mb_context *)task->cell)->number;

    struct mb_context *context = find(monitor, mb_arg(stop, 'b'));
    if (context == NULL)
        return -EBADF;
    if (order == MB_CONTEXT_ENTER)
        return move(task, &context->cell);
    if (order != MB_CONTEXT_COMMIT && order != MB_CONTEXT_DESTROY)
        return -EINVAL;
    if (context->cell.holders > 1)
        return -EBUSY;
    if (order == MB_CONTEXT_COMMIT)
        return commit(monitor->charge, context);
    mb_fd_drop(&context->line);
    mb_fd_drop(&context->ground.simulated_root);
    context->cell.holders = 0;
    return 0;
}

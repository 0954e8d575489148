#include "world/contexts.h"

#include "base/clock.h"
#include "core/kernel/caps.h"
#include "world/enter.h"
#include "world/ids.h"
#include "world/inventory.h"

#include <fcntl.h>
#include <sys/socket.h>

/* Returns the root of the context's files. */
static int furnish(const struct mb_run_spec *spec, struct mb_world *world, struct mb_err *err)
{
    struct mb_visit visit;
    world->since = mb_clock(CLOCK_REALTIME);
    MB_TRY(mb_world_gain_caps(true, err));
    MB_TRY(mb_visit_begin(&visit, world, err));
    mb_strings written = mb_written_directories(spec->arena, spec->grant.policy);
    MB_TRY(mb_visit_extend(&visit, &written, err));
    mb_inventory_take(world);
    return mb_checked(open("/", O_PATH | O_CLOEXEC));
}

/* The program gets only a number, so the reason goes to the user. */
static void answer(int line, int result, const struct mb_err *err)
{
    if (result < 0)
        mb_err_print(err, stderr);
    result = result >= 0 ? 0 : result == -EINVAL ? -ECANCELED : result;
    (void)send(line, &result, sizeof result, MSG_NOSIGNAL);
}

void mb_keep_context(const struct mb_run_spec *spec, int line)
{
    static struct mb_err err;
    struct mb_world world;
    /* The program can ask again and again, and these messages would not be counted. */
    MB_EACH(limit, &spec->selected.box.limits)
        if (limit->kind == MB_LIMIT_OUTPUT)
            (void)dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    (void)mb_caps_use(MB_CAP_ALL);
    int result = mb_world_make_temporary(spec->arena, spec->dirs.state_home, &world, &err);
    MB_OWNED_FD root = result < 0 ? result : furnish(spec, &world, &err);
    answer(line, root, &err);
    if (root >= 0 && mb_fd_send(line, root) == 0)
        for (char order; recv(line, &order, 1, 0) == 1;)
            answer(line, mb_commit(&world, &(mb_strings){0}, stderr, &err), &err);
    mb_ids_stop();
    if (result == 0)
        (void)mb_world_remove(&world, &err);
}

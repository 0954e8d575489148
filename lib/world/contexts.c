#include "world/contexts.h"

#include "base/clock.h"
#include "base/tree.h"
#include "core/kernel/allow_list.h"
#include "core/kernel/landlock.h"
#include "core/limits/gauges.h"
#include "protocol/contexts.h"
#include "world/enter.h"
#include "world/ids.h"
#include "world/inventory.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* Measuring the disk takes a twentieth of one core at most. */
enum { MEASURE_MS = 50, MEASURE_SHARE = 20, NS_PER_MS = 1000000 };
/* Past any limit, and small enough that the shares of all helpers can be added. */
#define UNMEASURABLE_BYTES (UINT64_C(1) << 55)

struct helper {
    struct mb_world world;
    struct mb_context_usage *usage;            /* NULL if the run is not measured */
    uint64_t cpu_ns, memory_bytes, disk_bytes; /* this process's share of it */
    struct mb_err err;
};

static void update(atomic_uint_fast64_t *total, uint64_t *share, uint64_t now)
{
    *total += now - *share;
    *share = now;
}

/* Returns how many milliseconds may pass until the next time, or -1 for any number. */
static int measure(struct helper *helper)
{
    struct mb_context_usage *usage = helper->usage;
    if (usage == NULL)
        return -1;
    int64_t start = mb_thread_time();
    if (usage->wants_disk) {
        MB_OWNED_FD upper = mb_open_path(helper->world.directory, "upper");
        uint64_t bytes = mb_gauge_space_used((struct mb_space){upper, "upper"});
        update(&usage->disk_bytes, &helper->disk_bytes,
               bytes < UNMEASURABLE_BYTES ? bytes : UNMEASURABLE_BYTES);
    }
    struct mb_memory memory;
    MB_OWNED_FD proc = open("/proc", O_PATH | O_CLOEXEC);
    if (mb_gauge_memory_at_most(proc, getpid(), &memory))
        update(&usage->memory_bytes, &helper->memory_bytes, memory.own);
    update(&usage->cpu_ns, &helper->cpu_ns, (uint64_t)mb_thread_time());
    int64_t pause_ms = (mb_thread_time() - start) * MEASURE_SHARE / NS_PER_MS;
    return !usage->wants_disk ? -1 : pause_ms > MEASURE_MS ? (int)pause_ms : MEASURE_MS;
}

/* A commit acts on names that the program chose. So Landlock lets this process change only the
 * directories that the box may write, and its own world. */
static int confine(const struct mb_world *world)
{
    struct mb_landlock landlock;
    int abi = mb_landlock_abi();
    const unsigned changes = MB_LANDLOCK_WRITE | MB_LANDLOCK_CHANGE | MB_LANDLOCK_RMDIR;
    /* Under the first ABI, any ruleset forbids renaming from one directory to another. */
    MB_TRY(mb_landlock_new(&landlock, abi >= MB_ABI_REFER ? abi : 0, changes, true));
    MB_EACH(root, &world->roots) {
        MB_OWNED_FD real = mb_open_path_under(world->real, *root);
        if (real >= 0)
            MB_TRY(mb_landlock_allow(&landlock, real, changes));
    }
    MB_TRY(mb_landlock_allow(&landlock, world->directory, changes));
    MB_OWNED_FD worlds = mb_checked(openat(world->directory, "..", O_PATH | O_CLOEXEC));
    MB_TRY(worlds);
    MB_TRY(mb_landlock_allow(&landlock, worlds, MB_LANDLOCK_RMDIR));
    MB_TRY(mb_landlock_restrict(&landlock));
    return mb_allow_list_install(MB_CALLS_WRITE);
}

static int fail_to_confine(struct helper *helper, int result)
{
    return mb_fail_errno(&helper->err, MB_NOWHERE, -result, "cannot confine a context's helper");
}

/* Returns the root of the context's files. */
static int mount_world(struct helper *helper, const mb_strings *writable)
{
    struct mb_world_mounts mounts;
    struct mb_world *world = &helper->world;
    world->since = mb_clock(CLOCK_REALTIME);
    MB_TRY(mb_world_gain_caps(true, &helper->err));
    MB_TRY(mb_world_mounts_begin(&mounts, world, &helper->err));
    MB_TRY(mb_world_mounts_extend(&mounts, writable, &helper->err));
    int result = confine(world);
    if (result < 0)
        return fail_to_confine(helper, result);
    mb_inventory_take(world);
    return mb_checked(open("/", O_PATH | O_CLOEXEC));
}

/* The program gets only a number, so the reason goes to the user. */
static void answer(struct helper *helper, int result)
{
    if (result < 0)
        mb_err_print(&helper->err, stderr);
    (void)measure(helper);
    result = result >= 0 ? 0 : result == -EINVAL ? -ECANCELED : result;
    (void)send(MB_CONTEXT_SOCKET_FD, &result, sizeof result, MSG_NOSIGNAL);
}

static bool await_order(struct helper *helper)
{
    char order;
    while (poll(&(struct pollfd){MB_CONTEXT_SOCKET_FD, POLLIN}, 1, measure(helper)) <= 0)
        continue;
    return recv(MB_CONTEXT_SOCKET_FD, &order, 1, 0) == 1;
}

static void clear_up(struct helper *helper)
{
    mb_ids_stop();
    (void)mb_tree_remove(AT_FDCWD, helper->world.path);
    (void)measure(helper);
    if (helper->usage != NULL)
        update(&helper->usage->memory_bytes, &helper->memory_bytes, 0);
}

int mb_context_serve(struct mb_arena *arena, const char *state_home, const mb_strings *writable)
{
    static struct helper helper = {.world.directory = -1};
    void *page = mmap(NULL, sizeof *helper.usage, PROT_READ | PROT_WRITE, MAP_SHARED,
                      MB_CONTEXT_USAGE_FD, 0);
    helper.usage = page != MAP_FAILED ? page : NULL;
    int result = page == MAP_FAILED && errno != EBADF
                     ? mb_checked(-1)
                     : mb_allow_list_install(MB_CALLS_WRITE | MB_CALLS_MOUNT | MB_CALLS_SET_UP);
    result = result < 0 ? fail_to_confine(&helper, result)
                        : mb_world_make_temporary(arena, state_home, &helper.world, &helper.err);
    MB_OWNED_FD root = result < 0 ? result : mount_world(&helper, writable);
    answer(&helper, root);
    if (root >= 0 && mb_fd_send(MB_CONTEXT_SOCKET_FD, root) == 0)
        while (await_order(&helper))
            answer(&helper, mb_world_commit(&helper.world, &(mb_strings){0}, stderr, &helper.err));
    if (result == 0)
        clear_up(&helper);
    return root < 0 ? root : 0;
}

/* Where worlds lie, and making, locking and removing them. */
#include "world/world.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "world/copy.h"
#include "world/home.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/random.h>
#include <time.h>

#define FORMAT "mapbox world 1\n"
/* That of a world which leaves out part of the home. An older mapbox would show it all. */
#define FORMAT_WITH_HOME "mapbox world 2\n"
/* The prefix of temporary worlds, and of those that are being created or removed. */
#define TRANSIENT ".passing-"

enum { NAME_BYTES_MAX = 100, LOCK_TRIES = 200, LOCK_PAUSE_NS = 10 * MB_MILLISECOND };

static bool is_name(const char *name)
{
    for (const char *rest = name; *rest != '\0';) {
        size_t length = mb_utf8_length(rest, strlen(rest));
        if (length == 0 || (length == 1 && !isalnum(*rest) && strchr("._-+ ", *rest) == NULL))
            return false;
        rest += length;
    }
    return strchr(".- ", name[0]) == NULL && strlen(name) <= NAME_BYTES_MAX;
}

static int begin(struct mb_arena *arena, const char *state_home, bool make, struct mb_world *world,
                 struct mb_err *err)
{
    *world = (struct mb_world){arena, .directory = -1, .real = open("/", O_PATH | O_CLOEXEC)};
    if (state_home == NULL)
        return mb_fail(err, MB_NOWHERE, "worlds need a place: set HOME or XDG_STATE_HOME");
    char real[PATH_MAX];
    const char *worlds = mb_path_join(arena, state_home, "worlds");
    int result =
        make && access(worlds, F_OK) < 0 ? mb_tree_make_directories(AT_FDCWD, worlds, 0700) : 0;
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot make %s", worlds);
    world->state = realpath(state_home, real) != NULL ? mb_arena_copy(arena, real) : state_home;
    return 0;
}

static const char *path_of(const struct mb_world *world, const char *name)
{
    return mb_arena_format(world->arena, "%s/worlds/%s", world->state, name);
}

static const char *transient_path(const struct mb_world *world)
{
    uint64_t token = 0;
    if (getrandom(&token, sizeof token, 0) < 0)
        token = (uint64_t)getpid();
    return path_of(world, mb_arena_format(world->arena, TRANSIENT "%016" PRIx64, token));
}

static bool is_still_there(int directory, const char *path)
{
    struct stat inherited, named;
    return fstat(directory, &inherited) == 0 && lstat(path, &named) == 0 &&
           mb_same_file(&inherited, &named);
}

static int sweep_entry(void *context, const struct dirent *entry)
{
    int worlds = *(const int *)context;
    if (!mb_starts_with(entry->d_name, TRANSIENT))
        return 0;
    MB_OWNED_FD fd = openat(worlds, entry->d_name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
        (void)mb_tree_remove(worlds, entry->d_name);
    return 0;
}

static void sweep(const struct mb_world *world)
{
    MB_OWNED_FD worlds = open(path_of(world, ""), O_PATH | O_CLOEXEC);
    (void)mb_dir_list(worlds, sweep_entry, &worlds);
}

/* Another process's sweep() may remove the new directory before it is locked here. */
static int make_transient(struct mb_world *world, struct mb_err *err)
{
    int result = -ENOENT;
    sweep(world);
    for (int attempt = 0; attempt < LOCK_TRIES && result == -ENOENT; attempt++) {
        world->path = transient_path(world);
        if ((result = mb_checked(mkdir(world->path, 0700))) < 0)
            break;
        mb_fd_replace(&world->directory, open(world->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        result =
            flock(world->directory, LOCK_EX) == 0 && is_still_there(world->directory, world->path)
                ? mb_world_replace_file(world->directory, "format", FORMAT, strlen(FORMAT))
                : -ENOENT;
    }
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot make %s", world->path) : 0;
}

int mb_world_make_temporary(struct mb_arena *arena, const char *state_home, struct mb_world *world,
                            struct mb_err *err)
{
    MB_TRY(begin(arena, state_home, true, world, err));
    world->name = "(temporary)";
    world->temporary = true;
    return make_transient(world, err);
}

static int check_format(const struct mb_world *world, struct mb_err *err)
{
    char text[64] = "";
    (void)mb_read_start(world->directory, "format", text, sizeof text);
    if (mb_equal(text, FORMAT) || mb_equal(text, FORMAT_WITH_HOME))
        return 0;
    text[strcspn(text, "\n")] = '\0';
    (void)mb_fail(err, MB_NOWHERE,
                  "the world %s has the format \"%s\", which this mapbox cannot read", world->name,
                  text);
    return mb_hint(err, "a later mapbox may have made it; it is left as it is, in %s", world->path);
}

/* A run that was just killed holds the lock for a moment more. */
static int lock(struct mb_world *world, const char *path)
{
    for (int attempt = 0; attempt < LOCK_TRIES; attempt++) {
        mb_fd_replace(&world->directory,
                      mb_checked(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)));
        MB_TRY(world->directory);
        if (flock(world->directory, LOCK_EX | LOCK_NB) == 0 &&
            is_still_there(world->directory, path))
            return 0;
        (void)nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
    }
    return -EBUSY;
}

int mb_world_open(struct mb_arena *arena, const char *state_home, const char *name, bool make,
                  struct mb_world *world, struct mb_err *err)
{
    if (!is_name(name)) {
        (void)mb_fail(err, MB_NOWHERE, "\"%.200s\" cannot be the name of a world", name);
        return mb_hint(err,
                       "use up to %d letters, digits and ._-+, and start with a letter or digit",
                       NAME_BYTES_MAX);
    }
    MB_TRY(begin(arena, state_home, make, world, err));
    world->name = name;
    const char *path = path_of(world, name);
    int result = lock(world, path);
    if (result == -ENOENT && make) {
        MB_TRY(make_transient(world, err));
        result = mb_checked(rename(world->path, path));
        world->is_new = result == 0;
        if (result < 0 && mb_tree_remove(AT_FDCWD, world->path) == 0)
            result = lock(world, path);
    }
    world->path = path;
    if (result == -ENOENT && !make) {
        sweep(world);
        (void)mb_fail(err, MB_NOWHERE, "there is no world named %s", name);
        return mb_hint(err, "mapbox world list shows them; mapbox run --world NAME makes one");
    }
    if (result == -EBUSY)
        return mb_fail(err, MB_NOWHERE,
                       "the world %s is in use; try again when the other command has ended", name);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot open the world %s", path);
    return check_format(world, err);
}

int mb_world_open_copy(const struct mb_world *owner, const char *path, struct mb_world *copy,
                       struct mb_err *err)
{
    *copy = (struct mb_world){owner->arena,
                              owner->name,
                              owner->state,
                              mb_path_join(owner->arena, owner->path, path),
                              mb_open_path(owner->directory, path),
                              owner->real};
    if (copy->directory < 0)
        return mb_fail_errno(err, MB_NOWHERE, -copy->directory, "cannot open %s", copy->path);
    return mb_manifest_read(copy, err);
}

int mb_world_copy(const struct mb_world *world, int to, struct mb_err *err)
{
    int result = mb_world_copy_tree(world->directory, "upper", to);
    if (result < 0 && result != -ENOENT)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot copy the world %s", world->name);
    return mb_manifest_write(world, to, err);
}

int mb_world_limit_home(struct mb_world *world, const char *home, const mb_strings *shown,
                        struct mb_err *err)
{
    if (world->roots.count == 0) {
        world->home = mb_arena_copy(world->arena, home);
        world->shown = *shown;
        int result = mb_world_replace_file(world->directory, "format", FORMAT_WITH_HOME,
                                           strlen(FORMAT_WITH_HOME));
        return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot write %s", world->path)
                          : 0;
    }
    if (world->home == NULL || !mb_equal(world->home, home)) {
        (void)mb_fail(err, MB_NOWHERE, "the world %s was made %s", world->name,
                      world->home == NULL ? "by mapbox run" : "for another home");
        return mb_hint(err, "give another --world, or none");
    }
    /* What the world holds beneath a newly shown path would hide, or remove, the real files. */
    MB_EACH(path, shown) {
        if (mb_home_sees(world, *path) && !mb_home_is_partial(world, *path))
            continue;
        (void)mb_fail(err, MB_NOWHERE, "the world %s does not show %s", world->name, *path);
        return mb_hint(err, "its first run settled what it shows; give another --world, or none");
    }
    return 0;
}

/* `upper` is renamed away before it is removed. Were this killed halfway through removing it in
 * place, what was left would pass for the world's changes. */
int mb_world_empty(struct mb_world *world, struct mb_err *err)
{
    int result = mb_tree_remove(world->directory, "old");
    if (result == 0)
        result = mb_tree_remove(world->directory, "record");
    if (result == 0 && renameat(world->directory, "upper", world->directory, "old") < 0 &&
        errno != ENOENT)
        result = mb_checked(-1);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot empty the world %s", world->name);
    world->roots.count = world->bases.count = 0;
    world->committing = false;
    (void)unlinkat(world->directory, "ledger", 0);
    (void)mb_tree_remove(world->directory, "old");
    (void)mb_tree_remove(world->directory, "home");
    return 0;
}

int mb_world_remove(struct mb_world *world, struct mb_err *err)
{
    const char *path = world->temporary ? world->path : transient_path(world);
    int result = mb_checked(rename(world->path, path));
    if (result == 0)
        result = mb_tree_remove(AT_FDCWD, path);
    mb_fd_drop(&world->directory);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot remove %s", path) : 0;
}

mb_strings mb_world_names(struct mb_arena *arena, const char *state_home)
{
    mb_strings all = {0}, names = {0};
    MB_OWNED_FD worlds = state_home != NULL
                             ? open(mb_path_join(arena, state_home, "worlds"), O_PATH | O_CLOEXEC)
                             : -1;
    (void)mb_dir_names(arena, worlds, &all);
    MB_EACH(name, &all)
        if (is_name(*name))
            MB_PUSH(arena, &names, *name);
    return names;
}

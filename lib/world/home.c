#include "world/home.h"

#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "cli/run/links.h"
#include "world/copy.h"

#include <fcntl.h>

bool mb_home_sees(const struct mb_world *world, const char *path)
{
    const char *rest = world->home != NULL ? mb_path_beneath(path, world->home) : NULL;
    if (rest == NULL || rest[0] == '\0')
        return true;
    MB_EACH(shown, &world->shown)
        if (mb_path_beneath(path, *shown) != NULL)
            return true;
    return false;
}

bool mb_home_is_partial(const struct mb_world *world, const char *root)
{
    MB_EACH(shown, &world->shown)
        if (mb_equal(*shown, root))
            return false;
    return world->home != NULL && mb_equal(root, world->home);
}

/* No path in the list lies beneath another. */
static void add_shown(struct mb_arena *arena, const char *home, const char *path, mb_strings *shown)
{
    size_t kept = 0;
    if (mb_path_beneath(home, path) != NULL)
        path = home;
    if (mb_path_beneath(path, home) == NULL)
        return;
    MB_EACH(old, shown)
        if (mb_path_beneath(path, *old) != NULL)
            return;
    MB_EACH(old, shown)
        if (mb_path_beneath(*old, path) == NULL)
            shown->items[kept++] = *old;
    shown->count = kept;
    MB_PUSH(arena, shown, mb_arena_copy(arena, path));
}

void mb_home_show(struct mb_arena *arena, const char *home, const char *path, mb_strings *shown)
{
    struct mb_followed_path followed = mb_links_follow(arena, path);
    MB_EACH(link, &followed.links)
        add_shown(arena, home, link->path, shown);
    if (followed.end != NULL)
        add_shown(arena, home, followed.end, shown);
}

/* The directory for `path`, which lies in the home, and those above it. Each gets the real one's
 * mode, since overlayfs gives that to its own copy. */
static int make_directory(const struct mb_world *world, int lower, const char *path)
{
    struct stat status;
    if (mb_equal(path, world->home))
        return mb_open_path(lower, ".");
    MB_OWNED_FD parent = make_directory(world, lower, mb_path_parent(world->arena, path));
    MB_TRY(parent);
    MB_OWNED_FD real = mb_open_path_under(world->real, path);
    const char *name = mb_path_base(path);
    if (mkdirat(parent, name, S_IRWXU) == 0 && fstat(real, &status) == 0)
        MB_TRY(mb_checked(fchmodat(parent, name, (status.st_mode & ALLPERMS) | S_IRWXU, 0)));
    return mb_open_path(parent, name);
}

static int add_to_lower(const struct mb_world *world, int lower, const char *path,
                        mb_strings *directories)
{
    struct stat status;
    MB_OWNED_FD real = mb_open_path_under(world->real, path);
    if (real < 0 || fstat(real, &status) < 0)
        return 0;
    bool is_directory = S_ISDIR(status.st_mode);
    if (!is_directory && !S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return 0;
    MB_OWNED_FD made =
        make_directory(world, lower, is_directory ? path : mb_path_parent(world->arena, path));
    MB_TRY(made);
    if (!is_directory)
        return mb_world_copy_file(real, made, mb_path_base(path), false,
                                  (struct mb_copy_options){0});
    MB_PUSH(world->arena, directories, path);
    return 0;
}

/* Whiteouts over the real home would be cheaper, but a file that appeared there during the run
 * would show through. */
int mb_home_make_lower(const struct mb_world *world, int directory, mb_strings *directories)
{
    MB_TRY(mb_tree_remove(directory, "home"));
    MB_TRY(mb_checked(mkdirat(directory, "home", S_IRWXU)));
    MB_OWNED_FD lower = mb_open_path(directory, "home");
    MB_TRY(lower);
    MB_EACH(path, &world->shown)
        MB_TRY(add_to_lower(world, lower, *path, directories));
    /* mapbox mounts its own state back, for itself. */
    if (!mb_home_sees(world, world->state)) {
        MB_OWNED_FD point = make_directory(world, lower, world->state);
        MB_TRY(point);
    }
    return mb_fd_give(&lower);
}

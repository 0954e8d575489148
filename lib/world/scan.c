/* Reading what overlayfs wrote. A removed name is a character device numbered 0, and a directory
 * that was removed and made again has the attribute user.overlay.opaque. */
#include "world/changes.h"

#include "base/attributes.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "core/vfs/vfs.h"
#include "world/copy.h"
#include "world/home.h"

#include <fcntl.h>
#include <sys/xattr.h>

struct scan {
    const struct mb_world *world;
    int upper;
    mb_changes *changes;
    mb_strings *left;
    struct mb_err *err;
};

int mb_changes_order(const char *a, const char *b)
{
    while (*a != '\0' && *a == *b)
        a++, b++;
    int first = *a == '/' ? 1 : *a != '\0' ? (unsigned char)*a + 1 : 0;
    int second = *b == '/' ? 1 : *b != '\0' ? (unsigned char)*b + 1 : 0;
    return first - second;
}

/* A link on the way means that there is no such file. */
static int look(int top, const char *path, struct stat *status, int *fd)
{
    *fd = mb_open_path_under(top, path);
    if (*fd == -ENOENT || *fd == -ENOTDIR || *fd == -ELOOP)
        return 0;
    return *fd < 0 ? *fd : mb_checked(fstat(*fd, status));
}

static void classify(struct mb_change *change, int own, int real)
{
    mode_t mine = change->own.st_mode, theirs = change->real.st_mode;
    if (mine == 0 || theirs == 0) {
        change->kind = mine != 0 ? MB_ADDED : theirs != 0 ? MB_REMOVED : MB_UNCHANGED;
        return;
    }
    change->same_content = mb_same_type(mine, theirs) &&
                           (S_ISDIR(mine) || (change->own.st_size == change->real.st_size &&
                                              mb_world_first_difference(own, real) < 0));
    if (S_ISDIR(mine) && S_ISDIR(theirs)) {
        change->own_attributes = mb_world_hash_attributes(own);
        change->real_attributes = mb_world_hash_attributes(real);
    }
    /* A commit leaves a file's set-id bits out. */
    bool same =
        change->same_content && change->own_attributes == change->real_attributes &&
        (mine == theirs || (S_ISREG(mine) && (mine & ~(mode_t)(S_ISUID | S_ISGID)) == theirs)) &&
        (!S_ISREG(mine) || mb_attributes_equal(own, real));
    change->kind = same ? MB_UNCHANGED : MB_MODIFIED;
}

static bool leads_to_shown(const struct mb_world *world, const char *path)
{
    MB_EACH(shown, &world->shown)
        if (mb_path_beneath(*shown, path) != NULL)
            return true;
    return false;
}

static int examine(const struct scan *scan, struct mb_change *change, mb_strings *names)
{
    struct mb_arena *arena = scan->world->arena;
    MB_OWNED_FD own = -1;
    MB_OWNED_FD real = -1;
    MB_TRY(look(scan->upper, change->path, &change->own, &own));
    MB_TRY(look(scan->world->real, change->path, &change->real, &real));
    /* A socket means nothing once its program has ended. */
    if (S_ISCHR(change->own.st_mode) || S_ISSOCK(change->own.st_mode))
        change->own.st_mode = 0;
    struct statx birth;
    if (S_ISREG(change->own.st_mode) && statx(own, "", AT_EMPTY_PATH, STATX_BTIME, &birth) == 0 &&
        birth.stx_mask & STATX_BTIME)
        change->born =
            mb_nanoseconds((struct timespec){birth.stx_btime.tv_sec, birth.stx_btime.tv_nsec});
    bool linked = mb_links_is_copy(change, own);
    classify(change, own, real);
    /* A run cannot have meant to remove what it did not see, though it may have removed a
     * directory of that name, or put another in its place. */
    if (change->unseen && change->own.st_mode == 0) {
        change->kind = MB_UNCHANGED;
        if (!leads_to_shown(scan->world, change->path))
            return 0;
    }
    change->splits = linked && !change->same_content;

    char opaque = '\0';
    if (S_ISDIR(change->own.st_mode)) {
        (void)getxattr(mb_fd_name(own).path, "user.overlay.opaque", &opaque, 1);
        MB_TRY(mb_dir_names(arena, own, names));
    }
    change->hides = change->hides || opaque == 'y';
    bool covered = change->hides || !S_ISDIR(change->own.st_mode);
    return covered && S_ISDIR(change->real.st_mode) ? mb_dir_names(arena, real, names) : 0;
}

static int scan_path(const struct scan *scan, const char *path, bool hidden)
{
    struct mb_arena *arena = scan->world->arena;
    struct mb_change change = {path, .hides = hidden, .unseen = !mb_home_sees(scan->world, path)};
    mb_strings names = {0};
    int result = examine(scan, &change, &names);
    if (result < 0)
        return mb_fail_errno(scan->err, MB_NOWHERE, -result,
                             "cannot compare %.600s with the world's", path);
    size_t index = scan->changes->count;
    MB_PUSH(arena, scan->changes, change);
    MB_EACH(name, &names) {
        if ((name > names.items && mb_equal(*name, name[-1])) ||
            (mb_starts_with(*name, MB_STAGE_PREFIX) &&
             mb_equal(*name + strlen(MB_STAGE_PREFIX), mb_path_base(scan->world->path))))
            continue;
        const char *inner = mb_path_join(arena, path, *name);
        if (strlen(inner) >= PATH_MAX)
            scan->changes->items[index].too_deep = true;
        else if (mb_vfs_is_private_name((struct mb_part){*name, strlen(*name)}))
            MB_PUSH(arena, scan->left, inner);
        else
            MB_TRY(scan_path(scan, inner, change.hides));
    }
    return 0;
}

int mb_changes_list(const struct mb_world *world, mb_changes *changes, mb_strings *left,
                    struct mb_err *err)
{
    *changes = (mb_changes){0};
    MB_OWNED_FD upper = mb_open_path(world->directory, "upper");
    MB_EACH(root, &world->roots) {
        /* Were a root missing from the world, all of it would seem to be removed. */
        MB_OWNED_FD own = upper < 0 ? upper : mb_open_path_under(upper, *root);
        if (own < 0)
            return mb_fail_errno(err, MB_NOWHERE, -own, "cannot open %s/upper%s", world->path,
                                 *root);
        MB_TRY(scan_path(&(struct scan){world, upper, changes, left, err}, *root, false));
    }
    return 0;
}

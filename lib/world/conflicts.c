/* Finding conflicts. The manifest has a *base* for each changed path: the real file's mode, inode,
 * size and times when the world first changed it. A real file that no longer matches its base is a
 * conflict. */
#include "world/changes.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "base/tree.h"
#include "core/vfs/vfs.h"
#include "world/inventory.h"
#include "world/startup.h"

#include <fcntl.h>
#include <stdlib.h>

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct mb_base *)a)->path, ((const struct mb_base *)b)->path);
}

static struct mb_base base_of(const struct mb_change *change)
{
    const struct stat *real = &change->real;
    if (real->st_mode == 0 || S_ISDIR(real->st_mode))
        return (struct mb_base){change->path, real->st_mode, real->st_mode != 0 ? real->st_ino : 0,
                                change->real_attributes};
    return (struct mb_base){change->path,
                            real->st_mode,
                            real->st_ino,
                            (uint64_t)real->st_size,
                            (uint64_t)mb_nanoseconds(real->st_mtim),
                            real->st_nlink > 1 ? 0 : (uint64_t)mb_nanoseconds(real->st_ctim)};
}

/* The base for a path that the manifest does not list yet. If no run has just ended, the path is a
 * real file that has appeared in a directory which the world removed, and so is a conflict. */
static struct mb_base first_base(const struct mb_inventory *inventory,
                                 const struct mb_change *change)
{
    struct mb_base base = base_of(change);
    int64_t since = inventory->world->since;
    /* The shown files of a home were copied as the run began. */
    bool copied_late = change->born > since && !change->hides && inventory->world->home == NULL;
    int64_t copied = copied_late ? change->born : since;
    if (base.mode == 0) {
        base.unsure = mb_inventory_vanished(inventory, change);
        return base;
    }
    if (S_ISDIR(base.mode))
        mb_inventory_recall(inventory, &base);
    base.unsure = since == 0 ||
                  (!S_ISDIR(base.mode) && mb_nanoseconds(change->real.st_ctim) >= copied) ||
                  mb_inventory_appeared(inventory, change, copied);
    return base;
}

/* Manifests of earlier versions give 0 for a directory's inode. */
static bool still_is(const struct mb_base *base, const struct mb_change *change)
{
    struct mb_base now = base_of(change);
    return !base->unsure && base->mode == now.mode &&
           (base->inode == now.inode || base->inode == 0) &&
           (base->size == now.size || S_ISDIR(now.mode)) && base->modified == now.modified &&
           (base->changed == now.changed || base->changed == 0 || now.changed == 0);
}

/* A commit removes a file before it puts one of another type there, and sets a directory's mode
 * after it has filled it. */
static bool is_half_committed(const struct mb_base *base, const struct mb_change *change)
{
    mode_t own = change->own.st_mode;
    return own != 0 && !mb_same_type(own, (mode_t)base->mode) &&
           (change->real.st_mode == 0 || (S_ISDIR(own) && S_ISDIR(change->real.st_mode)));
}

/* To the run there was no such file, so a real one is a conflict. Two directories merge, and the
 * real one keeps its mode, unless a commit that was killed made it. */
static struct mb_base judge_unseen(const struct mb_world *world, const struct mb_base *known,
                                   struct mb_change *change)
{
    if (S_ISDIR(change->own.st_mode) && change->same_content) {
        if (world->committing && known != NULL && known->mode == 0)
            return *known;
        change->kind = MB_UNCHANGED;
    }
    change->conflict = change->kind == MB_MODIFIED;
    return change->kind == MB_UNCHANGED ? base_of(change) : (struct mb_base){change->path};
}

static struct mb_base judge(const struct mb_inventory *inventory, struct mb_change *change)
{
    const struct mb_world *world = inventory->world;
    const struct mb_base *known = world->bases.count == 0
                                      ? NULL
                                      : bsearch(&(struct mb_base){change->path}, world->bases.items,
                                                world->bases.count, sizeof *known, by_path);
    if (change->unseen)
        return judge_unseen(world, known, change);
    if (change->kind == MB_UNCHANGED)
        return base_of(change);
    struct mb_base base = known != NULL ? *known : first_base(inventory, change);
    change->new_attributes = S_ISDIR(base.mode) && base.size != 0 &&
                             change->own_attributes != base.size &&
                             change->own_attributes != change->real_attributes;
    /* A directory is in the world for the sake of what it holds, unless it was itself changed. */
    if (S_ISDIR(change->own.st_mode) && change->same_content && !change->new_attributes &&
        (change->own.st_mode == base.mode || change->own.st_mode == change->real.st_mode))
        change->kind = MB_UNCHANGED;
    else
        change->conflict =
            (!still_is(&base, change) &&
             !(world->committing && is_half_committed(&base, change))) ||
            (change->new_attributes && change->real_attributes != base.size && !world->committing);
    return base;
}

/* overlayfs copies a file up as soon as it is opened for writing. If the copy is still equal, it is
 * removed, since it would hide later changes to the real file. A directory goes only if it is
 * empty. */
static void prune(const struct mb_world *world, const struct mb_change *change)
{
    const struct stat *own = &change->own;
    bool directory = S_ISDIR(own->st_mode);
    if (change->kind != MB_UNCHANGED || change->hides || change->unseen ||
        (directory ? mb_world_is_root(world, change->path)
                   : mb_nanoseconds(own->st_mtim) != mb_nanoseconds(change->real.st_mtim) &&
                         own->st_mode != 0) ||
        (S_ISREG(own->st_mode) && own->st_nlink > 1))
        return;
    MB_OWNED_FD parent = mb_world_open_upper(world, mb_path_parent(world->arena, change->path));
    (void)unlinkat(parent, mb_path_base(change->path), directory ? AT_REMOVEDIR : 0);
}

static int rescue(const struct mb_world *world, const char *path, struct mb_err *err)
{
    struct stat status;
    const char *name = mb_path_base(path), *place = mb_path_parent(world->arena, path);
    MB_OWNED_FD parent = mb_world_open_upper(world, place);
    mb_tree_prune(parent, name);
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    const char *rescue_dir = mb_arena_format(world->arena, "%s/rescue", world->state);
    const char *to =
        mb_arena_format(world->arena, "%s/world-%s-%ju", rescue_dir,
                        name + strlen(name) - MB_TOKEN_LENGTH, (uintmax_t)status.st_ino);
    int result = mb_tree_make_directories(AT_FDCWD, rescue_dir, S_IRWXU);
    if (result < 0 || (result = mb_tree_move(parent, name, AT_FDCWD, to)) < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot rescue what a run left in %s",
                             place);
    mb_say(stderr, "a run left files in %s that its box does not grant; they are now in %s", place,
           to);
    return 0;
}

int mb_changes_scan(struct mb_world *world, mb_changes *changes, struct mb_err *err)
{
    mb_strings left = {0};
    MB_TRY(mb_changes_list(world, changes, &left, err));
    mb_links_find_splits(world, changes);
    MB_EACH(path, &left)
        MB_TRY(rescue(world, *path, err));
    if (world->bases.count > 0)
        qsort(world->bases.items, world->bases.count, sizeof *world->bases.items, by_path);
    struct mb_inventory inventory = mb_inventory_read(world);
    __typeof__(world->bases) bases = {0};
    mb_startup_follow_links(world);
    MB_EACH(change, changes) {
        MB_PUSH(world->arena, &bases, judge(&inventory, change));
        change->effect = mb_change_effect(world, change);
    }
    world->bases = bases;
    world->since = 0;
    for (size_t i = changes->count; i-- > 0;)
        prune(world, &changes->items[i]);
    return 0;
}

size_t mb_changes_count(const mb_changes *changes)
{
    size_t count = 0;
    MB_EACH(change, changes)
        count += change->kind != MB_UNCHANGED;
    return count;
}

#include "world/place.h"

#include "base/attributes.h"
#include "base/path.h"
#include "world/ids.h"

#include <fcntl.h>
#include <search.h>
#include <sys/xattr.h>

enum { OPEN_SOURCES_MAX = 512 };

const char *mb_place_stage_name(const struct mb_world *world)
{
    return mb_arena_format(world->arena, MB_STAGE_PREFIX "%s", mb_path_base(world->path));
}

int mb_place_open_parent(const struct mb_world *world, const char *path)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", path);
    mb_path_pop(parent);
    return mb_open_path_under(world->real, parent);
}

static int by_inode(const void *a, const void *b)
{
    ino_t first = ((const struct mb_change *)a)->own.st_ino;
    ino_t second = ((const struct mb_change *)b)->own.st_ino;
    return (first > second) - (first < second);
}

/* The first of the names that the world's file has; NULL if this is it. */
static const struct mb_change *first_link_of(struct mb_placing *placing,
                                             const struct mb_change *change)
{
    if (!S_ISREG(change->own.st_mode) || change->own.st_nlink < 2)
        return NULL;
    const struct mb_change **first = tsearch(change, &placing->linked, by_inode);
    return first != NULL && *first != change ? *first : NULL;
}

void mb_place_begin(struct mb_placing *placing, const struct mb_world *world,
                    const mb_changes *changes, struct mb_copy_options how)
{
    *placing = (struct mb_placing){world, how};
    MB_EACH(change, changes) {
        const struct mb_change *source = change->source;
        if (change->kind == MB_UNCHANGED)
            (void)first_link_of(placing, change);
        if (source != NULL && source->kind == MB_MODIFIED && source->real.st_nlink > 1 &&
            placing->opened.count < OPEN_SOURCES_MAX)
            MB_PUSH(world->arena, &placing->opened,
                    (struct mb_link_source){source, mb_open_path_under(world->real, source->path)});
    }
}

static void keep(void *node)
{
    (void)node;
}

void mb_place_end(struct mb_placing *placing)
{
    tdestroy(placing->linked, keep);
    MB_EACH(opened, &placing->opened)
        mb_fd_drop(&opened->fd);
}

static bool link_real(const struct mb_world *world, const char *path, int parent, const char *stage)
{
    MB_OWNED_FD directory = mb_place_open_parent(world, path);
    return linkat(directory, mb_path_base(path), parent, stage, 0) == 0;
}

static int open_source(struct mb_placing *placing, const struct mb_change *source)
{
    MB_EACH(opened, &placing->opened)
        if (opened->source == source && opened->fd >= 0)
            return mb_fd_give(&opened->fd);
    return mb_open_path_under(placing->world->real, source->path);
}

/* A renamed file that has other hard links stays the same file. */
static bool link_source(struct mb_placing *placing, const struct mb_change *change, int own,
                        int parent, const char *stage)
{
    const struct mb_change *source = change->source;
    struct stat status;
    if (source == NULL || source->real.st_nlink < 2 || change->own.st_mode & (S_ISUID | S_ISGID))
        return false;
    MB_OWNED_FD real = open_source(placing, source);
    return fstat(real, &status) == 0 && mb_same_file(&status, &source->real) &&
           status.st_mode == change->own.st_mode && mb_attributes_equal(own, real) &&
           mb_world_first_difference(own, real) < 0 &&
           linkat(AT_FDCWD, mb_fd_name(real).path, parent, stage, AT_SYMLINK_FOLLOW) == 0;
}

/* An ordinary user's namespace maps one group, so the world's copy has lost the file's own. It is
 * restored from the real file that this one replaces, or was renamed from. */
static int keep_group(const struct mb_world *world, const struct mb_change *change, int parent,
                      const char *stage)
{
    const struct mb_change *former = change->source != NULL ? change->source : change;
    if (geteuid() == 0 || !S_ISREG(change->own.st_mode) || !S_ISREG(former->real.st_mode))
        return 0;
    MB_OWNED_FD real = mb_open_path_under(world->real, former->path);
    MB_OWNED_FD made = mb_open_path(parent, stage);
    return real < 0 || made < 0 ? 0 : mb_ids_copy_group(real, made);
}

/* In a user namespace, a program such as sed -i can give the file that replaces another its mode
 * but not its access list; and without the list, the mask's bits would go to the whole group. */
static int keep_access_list(const struct mb_change *change, int own, int parent)
{
    if (geteuid() == 0 || !S_ISREG(change->own.st_mode) || change->source != NULL ||
        change->own.st_mode != change->real.st_mode ||
        getxattr(mb_fd_name(own).path, "user.overlay.origin", NULL, 0) >= 0)
        return 0;
    MB_OWNED_FD real = mb_open_path(parent, mb_path_base(change->path));
    return getxattr(mb_fd_name(real).path, "system.posix_acl_access", NULL, 0) > 0
               ? mb_ids_copy_access_lists(real, own)
               : 0;
}

/* Even for a change of mode alone, a new copy is renamed into place, since setting metadata takes
 * several calls and could be killed between them. The exception is a file with other hard links,
 * which a new copy would part it from. */
int mb_place_file(struct mb_placing *placing, const struct mb_change *change, int parent)
{
    const struct mb_world *world = placing->world;
    const struct mb_change *first_link = first_link_of(placing, change);
    const char *stage = mb_place_stage_name(world), *name = mb_path_base(change->path);
    MB_OWNED_FD own = mb_world_open_upper(world, change->path);
    MB_TRY(own);
    if (change->same_content && mb_links_is_copy(change, own)) {
        MB_OWNED_FD real = mb_open_path(parent, name);
        return real < 0 ? real : mb_world_copy_metadata(own, real, false);
    }
    MB_TRY(keep_access_list(change, own, parent));
    int result = 0;
    if (!(first_link != NULL && link_real(world, first_link->path, parent, stage)) &&
        !link_source(placing, change, own, parent, stage)) {
        placing->how.sync = change->real.st_mode != 0;
        result = mb_world_copy_file(own, parent, stage, false, placing->how);
        if (result == 0)
            result = keep_group(world, change, parent, stage);
    }
    if (result == 0)
        result = mb_checked(renameat(parent, stage, parent, name));
    /* rename(2) of one link onto another of the same file succeeds, and leaves both. */
    if (result < 0 || first_link != NULL || change->source != NULL)
        (void)unlinkat(parent, stage, 0);
    return result;
}

#include "world/inventory.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "world/copy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/xattr.h>

enum { NAMES_MAX = 50000, TICK_NS = 10 * MB_MILLISECOND };

struct mb_inventory_entry {
    const char *path;
    uint64_t inode, mode; /* the mode is 0 unless it is a directory */
    bool complete;        /* all that it holds is in the inventory too */
    uint64_t attributes;  /* a directory's, as a hash */
};

struct walk {
    struct mb_arena *arena;
    MB_LIST(struct mb_inventory_entry) names;
    const char *directory;
};

static int note_entry(void *context, const struct dirent *entry)
{
    struct walk *walk = context;
    if (walk->names.count >= NAMES_MAX)
        return -E2BIG;
    MB_PUSH(walk->arena, &walk->names,
            (struct mb_inventory_entry){mb_path_join(walk->arena, walk->directory, entry->d_name),
                                        entry->d_ino, 0,
                                        entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN});
    return 0;
}

static void list_directory(const struct mb_world *world, struct walk *walk, size_t index)
{
    struct stat status;
    walk->directory = walk->names.items[index].path;
    MB_OWNED_FD fd = mb_open_path_under(world->real, walk->directory);
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISDIR(status.st_mode))
        return;
    bool complete = walk->names.count < NAMES_MAX && !mb_equal(walk->directory, world->state) &&
                    mb_dir_list(fd, note_entry, walk) == 0;
    walk->names.items[index] = (struct mb_inventory_entry){
        walk->directory, status.st_ino, status.st_mode, complete, mb_world_hash_attributes(fd)};
}

void mb_inventory_take(const struct mb_world *world)
{
    MB_SCOPED_ARENA(arena);
    struct walk walk = {&arena};
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return;
    MB_EACH(root, &world->roots)
        MB_PUSH(&arena, &walk.names, (struct mb_inventory_entry){*root});
    fprintf(out, "%" PRId64 "%c", world->since, 0);
    for (size_t i = 0; i < walk.names.count; i++) {
        if (!walk.names.items[i].complete)
            list_directory(world, &walk, i);
        const struct mb_inventory_entry *name = &walk.names.items[i];
        if (name->inode != 0)
            fprintf(out, "%" PRIu64 " %" PRIu64 " %d %" PRIu64 " %s%c", name->inode, name->mode,
                    name->complete, name->attributes, name->path, 0);
    }
    if (fclose(out) == 0)
        (void)mb_world_replace_file(world->directory, MB_INVENTORY, text, size);
    free(text);
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct mb_inventory_entry *)a)->path,
                  ((const struct mb_inventory_entry *)b)->path);
}

struct mb_inventory mb_inventory_read(const struct mb_world *world)
{
    struct mb_inventory inventory = {world};
    struct stat status;
    if (world->since == 0 || fstatat(world->directory, MB_INVENTORY, &status, 0) < 0)
        return inventory;
    char *text = mb_arena_alloc(world->arena, (size_t)status.st_size + 1, 1);
    const char *end = text + status.st_size;
    if (mb_read_start(world->directory, MB_INVENTORY, text, (size_t)status.st_size + 1) !=
            status.st_size ||
        strtoll(text, NULL, 10) != world->since)
        return inventory;
    while ((text += strlen(text) + 1) < end) {
        struct mb_inventory_entry name = {.inode = strtoull(text, &text, 10)};
        name.mode = strtoull(text, &text, 10);
        name.complete = strtoull(text, &text, 10) != 0;
        name.attributes = strtoull(text, &text, 10); /* 0 if an earlier version left it out */
        if (*text != ' ')
            return (struct mb_inventory){world};
        name.path = text + 1;
        MB_PUSH(world->arena, &inventory.names, name);
    }
    if (inventory.names.count > 0)
        qsort(inventory.names.items, inventory.names.count, sizeof *inventory.names.items, by_path);
    return inventory;
}

static const struct mb_inventory_entry *find(const struct mb_inventory *inventory, const char *path)
{
    return inventory->names.count == 0
               ? NULL
               : bsearch(&(struct mb_inventory_entry){path}, inventory->names.items,
                         inventory->names.count, sizeof *inventory->names.items, by_path);
}

/* For a path that is not in the inventory: does that show that there was no such file? */
static bool was_absent(const struct mb_inventory *inventory, const char *path)
{
    char way[PATH_MAX];
    snprintf(way, sizeof way, "%s", path);
    while (strlen(way) > 1) {
        mb_path_pop(way);
        const struct mb_inventory_entry *above = find(inventory, way);
        if (above != NULL)
            return above->complete;
    }
    return false;
}

static bool look(const struct mb_world *world, const char *path, struct stat *status)
{
    MB_OWNED_FD fd = mb_open_path_under(world->real, path);
    return fd >= 0 && fstat(fd, status) == 0;
}

static bool parent_changed(const struct mb_world *world, const char *path)
{
    struct stat status;
    return !look(world, mb_path_parent(world->arena, path), &status) ||
           mb_nanoseconds(status.st_ctim) >= world->since;
}

/* The time from which the last name in `path` has surely led to its present file. An overlay goes
 * on using a file that it looked up before a swap, so after one no time is sure. */
static int64_t settled_at(const struct mb_inventory *inventory, const char *path)
{
    const struct mb_world *world = inventory->world;
    const struct mb_inventory_entry *before = find(inventory, path);
    struct stat now;
    if (!look(world, path, &now))
        return INT64_MAX;
    int64_t changed = mb_nanoseconds(now.st_ctim);
    /* On some file systems readdir(3) and stat(2) number one file differently, so a file's number
     * counts only along with its ctime, which rename(2) sets from a clock up to a tick behind. */
    if (before != NULL)
        return before->inode != now.st_ino &&
                       (before->mode != 0 || changed >= world->since - TICK_NS)
                   ? INT64_MAX
                   : 0;
    if (was_absent(inventory, path))
        return changed > world->since ? changed : world->since;
    return changed >= world->since && parent_changed(world, path) ? changed : 0;
}

/* While it is mounted, an overlay gives a copy the inode number of the file that it copied. */
static bool is_copy_of_real(const struct mb_change *change)
{
    struct stat shown;
    return S_ISREG(change->own.st_mode) && lstat(change->path, &shown) == 0 &&
           shown.st_dev != change->real.st_dev && shown.st_ino == change->real.st_ino;
}

bool mb_inventory_appeared(const struct mb_inventory *inventory, const struct mb_change *change,
                           int64_t copied)
{
    char way[PATH_MAX];
    snprintf(way, sizeof way, "%s", change->path);
    for (; strlen(way) > 1; mb_path_pop(way)) {
        if (settled_at(inventory, way) >= copied)
            return !is_copy_of_real(change);
        if (mb_world_is_root(inventory->world, way))
            break;
    }
    return false;
}

bool mb_inventory_vanished(const struct mb_inventory *inventory, const struct mb_change *change)
{
    if (find(inventory, change->path) != NULL)
        return true;
    if (inventory->world->since == 0 || was_absent(inventory, change->path))
        return false;
    /* A copy that the program renamed has this attribute too, perhaps in a new directory. */
    struct stat status;
    MB_OWNED_FD own = mb_world_open_upper(inventory->world, change->path);
    return getxattr(mb_fd_name(own).path, "user.overlay.origin", NULL, 0) >= 0 &&
           look(inventory->world, mb_path_parent(inventory->world->arena, change->path), &status) &&
           mb_nanoseconds(status.st_mtim) >= inventory->world->since;
}

void mb_inventory_recall(const struct mb_inventory *inventory, struct mb_base *base)
{
    const struct mb_inventory_entry *before = find(inventory, base->path);
    if (before == NULL || before->mode == 0)
        return;
    base->mode = before->mode;
    base->size = before->attributes;
}

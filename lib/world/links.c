/* Which real file a world's file came from. An overlay copies each hard link of a file by itself,
 * and notes neither that nor a rename. A copy does keep the real file's times. */
#include "world/changes.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

/* Programs cannot see or set attributes whose names start so. */
#define COPY_MARK "user.overlay.mapbox.copy"
#define SPLIT_MARK "user.overlay.mapbox.split"

/* Reading either file from outside the overlay moves its atime, so the finding is kept. */
bool mb_links_is_copy(const struct mb_change *change, int own)
{
    if (!S_ISREG(change->own.st_mode) || !S_ISREG(change->real.st_mode) ||
        change->real.st_nlink < 2)
        return false;
    struct mb_fd_name name = mb_fd_name(own);
    int64_t accessed = mb_nanoseconds(change->own.st_atim);
    if (getxattr(name.path, COPY_MARK, NULL, 0) >= 0)
        return true;
    /* The copy of a file with one link has an origin, and so was renamed to here. */
    if (accessed != mb_nanoseconds(change->real.st_atim) || accessed >= change->born ||
        getxattr(name.path, "user.overlay.origin", NULL, 0) >= 0)
        return false;
    (void)setxattr(name.path, COPY_MARK, "", 0, 0);
    return true;
}

static int by_atime(const void *a, const void *b)
{
    int64_t first = mb_nanoseconds(((const struct stat *)a)->st_atim);
    int64_t second = mb_nanoseconds(((const struct stat *)b)->st_atim);
    return (first > second) - (first < second);
}

void mb_links_find_splits(const struct mb_world *world, const mb_changes *changes)
{
    MB_LIST(struct stat) linked = {0};
    MB_EACH(change, changes)
        if (S_ISREG(change->real.st_mode) && change->real.st_nlink > 1 && !change->same_content)
            MB_PUSH(world->arena, &linked, change->real);
    if (linked.count == 0)
        return;
    qsort(linked.items, linked.count, sizeof *linked.items, by_atime);
    MB_EACH(change, changes) {
        const struct stat *own = &change->own;
        if (!S_ISREG(own->st_mode) || change->same_content || change->splits)
            continue;
        const struct stat *real = bsearch(own, linked.items, linked.count, sizeof *real, by_atime);
        MB_OWNED_FD file = mb_world_open_upper(world, change->path);
        struct mb_fd_name name = mb_fd_name(file);
        change->splits = getxattr(name.path, SPLIT_MARK, NULL, 0) >= 0;
        if (real != NULL && own->st_nlink < real->st_nlink &&
            mb_nanoseconds(own->st_atim) < change->born &&
            (mb_nanoseconds(own->st_mtim) >= change->born || own->st_mode != real->st_mode) &&
            getxattr(name.path, "user.overlay.origin", NULL, 0) < 0) {
            change->splits = true;
            (void)setxattr(name.path, SPLIT_MARK, "", 0, 0);
        }
    }
}

/* A file that leaves its name, or one that comes to a name. */
struct end {
    struct mb_change *change;
    const struct stat *status;
    bool leaves;
};

static int by_likeness(const struct end *a, const struct end *b)
{
    int64_t first = mb_nanoseconds(a->status->st_mtim), second = mb_nanoseconds(b->status->st_mtim);
    if (first == second)
        first = a->status->st_size, second = b->status->st_size;
    return (first > second) - (first < second);
}

static size_t common_ending(const char *a, const char *b)
{
    size_t first = strlen(a), second = strlen(b), same = 0;
    while (same < first && same < second && a[first - same - 1] == b[second - same - 1])
        same++;
    return same;
}

/* Like files go by their paths read backwards, so that old/x/a comes next to new/x/a. */
static int by_likeness_and_ending(const void *one, const void *other)
{
    const struct end *a = one, *b = other;
    int order = by_likeness(a, b);
    if (order != 0)
        return order;
    const char *first = a->change->path, *second = b->change->path;
    size_t same = common_ending(first, second), left = strlen(first) - same,
           right = strlen(second) - same;
    return (left > 0 ? first[left - 1] : 0) - (right > 0 ? second[right - 1] : 0);
}

/* How well two neighbours fit as the ends of one rename; 0 if not at all. */
static size_t fit(const struct end *a, const struct end *b)
{
    return a->leaves != b->leaves && a->change != b->change && by_likeness(a, b) == 0
               ? 1 + common_ending(a->change->path, b->change->path)
               : 0;
}

void mb_links_find_sources(struct mb_arena *arena, const mb_changes *changes)
{
    MB_LIST(struct end) ends = {0};
    MB_EACH(change, changes) {
        if (change->kind == MB_UNCHANGED || change->same_content)
            continue;
        if (S_ISREG(change->real.st_mode))
            MB_PUSH(arena, &ends, (struct end){change, &change->real, true});
        if (S_ISREG(change->own.st_mode))
            MB_PUSH(arena, &ends, (struct end){change, &change->own, false});
    }
    if (ends.count > 0)
        qsort(ends.items, ends.count, sizeof *ends.items, by_likeness_and_ending);
    /* The ends that are still single form a stack at the start of the list. */
    size_t single = 0;
    for (size_t i = 0; i < ends.count; i++) {
        const struct end *end = &ends.items[i];
        size_t before = single > 0 ? fit(&ends.items[single - 1], end) : 0;
        if (before == 0 || (i + 1 < ends.count && fit(end, end + 1) > before)) {
            ends.items[single++] = *end;
            continue;
        }
        const struct end *other = &ends.items[--single];
        (end->leaves ? other : end)->change->source = (end->leaves ? end : other)->change;
    }
}

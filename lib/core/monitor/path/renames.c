#include "core/monitor/path/renames.h"

#include "base/text.h"

/* Beyond these, a deleted file can no longer be opened again for reading. */
enum { RENAMES_MAX = 16384, PATHS_MAX = 256, STEPS_MAX = 2 * RENAMES_MAX };

struct rename {
    const char *from, *to;
};

struct mb_renames {
    struct mb_arena arena;
    MB_LIST(struct rename) list; /* oldest first */
    bool overflowed;
};

static bool may_hold_unreadable(const struct mb_vnode *vnode)
{
    const struct mb_verdict *verdict = &vnode->verdict;
    return S_ISDIR(vnode->status.st_mode) &&
           (!(verdict->rights & MB_READ) ||
            (verdict->denied_below | verdict->excepted_below) & MB_READ);
}

static void record(struct mb_renames *renames, const struct mb_vnode *from,
                   const struct mb_vnode *to)
{
    if (!S_ISDIR(from->status.st_mode))
        return;
    struct mb_arena *arena = &renames->arena;
    renames->overflowed |= renames->list.count == RENAMES_MAX;
    if (!renames->overflowed)
        MB_PUSH(arena, &renames->list,
                (struct rename){mb_arena_copy(arena, from->path), mb_arena_copy(arena, to->path)});
}

void mb_renames_note(struct mb_monitor *monitor, const struct mb_vnode *from,
                     const struct mb_vnode *to, bool exchanged)
{
    /* Once one is recorded, every later one is, or a second rename would break the trail. */
    if (monitor->renames == NULL &&
        (may_hold_unreadable(from) || (exchanged && may_hold_unreadable(to))))
        monitor->renames = mb_heap_alloc(1, sizeof *monitor->renames);
    if (monitor->renames == NULL)
        return;
    record(monitor->renames, from, to);
    if (exchanged)
        record(monitor->renames, to, from);
}

static bool holds(const mb_strings *paths, const char *path)
{
    MB_EACH(one, paths)
        if (mb_equal(*one, path))
            return true;
    return false;
}

/* Adds what each of `paths` was before the rename. They also stay as they are, since the file may
 * have been in a directory that the rename replaced. False if a limit is reached. */
static bool undo(struct mb_arena *arena, const struct rename *rename, mb_strings *paths,
                 size_t *steps)
{
    for (size_t i = paths->count; i-- > 0;) {
        char earlier[PATH_MAX];
        const char *rest = mb_path_beneath(paths->items[i], rename->to);
        if (rest == NULL || *rest == '\0')
            continue;
        if (paths->count == PATHS_MAX || ++*steps > STEPS_MAX ||
            !mb_path_splice(earlier, rename->from, rest))
            return false;
        if (!holds(paths, earlier))
            MB_PUSH(arena, paths, mb_arena_copy(arena, earlier));
    }
    return true;
}

bool mb_renames_always_readable(const struct mb_syscall_req *req, const char *path)
{
    const struct mb_renames *renames = req->monitor->renames;
    if (renames == NULL)
        return true;
    MB_SCOPED_ARENA(arena);
    mb_strings paths = {0};
    MB_PUSH(&arena, &paths, path);
    bool known = !renames->overflowed;
    size_t steps = 0;
    for (size_t i = renames->list.count; known && i-- > 0;)
        known = undo(&arena, &renames->list.items[i], &paths, &steps);
    if (!known)
        return false;
    for (size_t i = 1; i < paths.count; i++) {
        MB_SCOPED_VNODE(earlier);
        snprintf(earlier.path, sizeof earlier.path, "%s", paths.items[i]);
        (void)mb_vfs_lookup(req->task->domain->vfs, &earlier);
        if (!(earlier.verdict.rights & MB_READ))
            return false;
    }
    return true;
}

#include "core/monitor/losses/moved.h"

#include "base/text.h"

static bool is_scratch(const struct mb_lookup *lookup)
{
    return lookup->vnode.private_dir != NULL &&
           !(lookup->vnode.private_dir->marks & MB_PRIVATE_TEMPS);
}

static void remember(struct mb_moved *moved, const char *path, const char *rest)
{
    char whole[PATH_MAX];
    if (!mb_path_splice(whole, path, rest))
        return;
    MB_EACH(old, &moved->paths)
        if (mb_path_beneath(whole, *old) != NULL)
            return;
    moved->more |= moved->paths.count == MB_MOVED_MAX;
    if (!moved->more)
        MB_PUSH(&moved->arena, &moved->paths, mb_arena_copy(&moved->arena, whole));
}

void mb_moved_note(const struct mb_syscall_req *req, const struct mb_lookup *from,
                   const struct mb_lookup *to)
{
    struct mb_moved *moved = req->monitor->settings->moved;
    if (!req->monitor->settings->notes_losses || moved->more || !is_scratch(to))
        return;
    /* mv(1) tries the name of a directory before it tries a name in it. */
    if (mb_lookup_exists(to) &&
        (mb_syscall_flags(req) & RENAME_NOREPLACE ||
         (S_ISDIR(to->vnode.status.st_mode) && !S_ISDIR(from->vnode.status.st_mode))))
        return;
    if (!is_scratch(from)) {
        remember(moved, to->vnode.path, "");
        return;
    }
    for (size_t i = moved->paths.count; i-- > 0;) {
        const char *rest = mb_path_beneath(moved->paths.items[i], from->vnode.path);
        if (rest != NULL || mb_path_beneath(from->vnode.path, moved->paths.items[i]) != NULL)
            remember(moved, to->vnode.path, rest != NULL ? rest : "");
    }
}

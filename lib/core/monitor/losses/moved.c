/* Files that move from a grant to the scratch space, which is removed at the end. rename(2) gives
 * EXDEV there, and the program then copies the file and unlinks the original. */
#include "core/monitor/losses/refusals.h"

#include "base/text.h"

static bool is_scratch(const struct mb_found *found)
{
    return found->spot.layer != NULL && !(found->spot.layer->marks & MB_SIBLINGS);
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
        MB_PUSH(&moved->arena, &moved->paths, mb_copy(&moved->arena, whole));
}

void mb_note_move(const struct mb_stop *stop, const struct mb_found *to)
{
    struct mb_moved *moved = stop->monitor->charge->moved;
    MB_SCOPED_FOUND(from);
    if (!stop->monitor->charge->notes_losses || moved->more || !is_scratch(to) ||
        mb_resolve_pair(stop, false, MB_TO_WRITE | MB_ENTRY_ONLY, &from) < 0)
        return;
    /* mv(1) tries the name of a directory before it tries a name in it. */
    if (mb_exists(to) && (mb_flags(stop) & RENAME_NOREPLACE ||
                          (S_ISDIR(to->spot.status.st_mode) && !S_ISDIR(from.spot.status.st_mode))))
        return;
    if (!is_scratch(&from)) {
        remember(moved, to->spot.path, "");
        return;
    }
    for (size_t i = moved->paths.count; i-- > 0;) {
        const char *rest = mb_path_beneath(moved->paths.items[i], from.spot.path);
        if (rest != NULL || mb_path_beneath(from.spot.path, moved->paths.items[i]) != NULL)
            remember(moved, to->spot.path, rest != NULL ? rest : "");
    }
}

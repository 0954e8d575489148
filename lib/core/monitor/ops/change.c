/* Making and removing names. */
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/path_walk.h"

#include <fcntl.h>

enum { NEW_NAME = MB_TO_WRITE | MB_MAY_MISS | MB_ENTRY_ONLY };

long mb_do_mkdir(struct mb_stop *stop)
{
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_pair(stop, false, NEW_NAME, &found));
    MB_OWNED_FD directory = mb_prepare_entry(stop, &found, MB_DIRECTORY);
    MB_TRY(directory);
    int result = mkdirat(directory, mb_path_base(found.spot.path), (mode_t)mb_arg(stop, 'a'));
    return mb_changed(stop, &found, mb_checked(result));
}

long mb_do_mknod(struct mb_stop *stop)
{
    mode_t mode = (mode_t)mb_arg(stop, 'a') & ~(mode_t)(S_ISUID | S_ISGID);
    if (S_ISCHR(mode) || S_ISBLK(mode))
        return -EPERM;
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_pair(stop, false, NEW_NAME, &found));
    MB_OWNED_FD directory = mb_prepare_entry(stop, &found, MB_SPECIAL);
    MB_TRY(directory);
    int result = mknodat(directory, mb_path_base(found.spot.path), mode, 0);
    return mb_changed(stop, &found, mb_checked(result));
}

long mb_do_symlink(struct mb_stop *stop)
{
    char text[PATH_MAX];
    MB_TRY(mb_peek_text(stop, mb_arg(stop, 'a'), text, sizeof text));
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_pair(stop, false, NEW_NAME, &found));
    MB_OWNED_FD directory = mb_prepare_entry(stop, &found, MB_SYMLINK);
    MB_TRY(directory);
    int result = symlinkat(text, directory, mb_path_base(found.spot.path));
    return mb_changed(stop, &found, mb_checked(result));
}

long mb_do_remove(struct mb_stop *stop)
{
    int flags = mb_flags(stop);
    if (flags & ~AT_REMOVEDIR)
        return -EINVAL;
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_pair(stop, false, MB_TO_WRITE | MB_ENTRY_ONLY, &found));
    if (found.dots)
        return !(flags & AT_REMOVEDIR) ? -EISDIR : found.climbed ? -ENOTEMPTY : -EINVAL;
    if (found.slash && !S_ISDIR(found.spot.status.st_mode))
        return -ENOTDIR;
    MB_TRY(mb_permit_entry(stop, &found, MB_MISSING));
    MB_OWNED_FD directory = mb_spot_directory(stop->task->cell->ground, &found.spot, false);
    MB_TRY(directory);
    int result = unlinkat(directory, mb_path_base(found.spot.path), flags);
    return mb_changed(stop, &found, mb_checked(result));
}

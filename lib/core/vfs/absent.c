#include "core/vfs/absent.h"

#include "base/tree.h"

#include <fcntl.h>

enum { DIRECTORY_MODE = 0755 };

static bool is_implied(const struct mb_verdict *verdict)
{
    const struct mb_node *node = verdict->node;
    return node != NULL && node->special_below &&
           (node->kind == MB_MISSING || node->kind == MB_UNSEEN);
}

int mb_vfs_open_or_imply(const struct mb_vfs *vfs, const struct mb_vnode *vnode)
{
    int fd = mb_vfs_open_real(vfs, vnode->path);
    if (fd != -ENOENT || !is_implied(&vnode->verdict) || vfs->scratch < 0)
        return fd;
    /* The program can plant links in its scratch space, so none is followed on the way down. */
    MB_OWNED_FD directory = mb_open_path_under(vfs->scratch, "/");
    const char *rest = vnode->path;
    for (struct mb_part part; directory >= 0 && mb_path_next(&rest, &part);) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)part.length, part.name);
        (void)mkdirat(directory, name, DIRECTORY_MODE);
        mb_fd_replace(
            &directory,
            mb_checked(openat(directory, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)));
    }
    return directory < 0 ? -ENOENT : mb_fd_give(&directory);
}

int mb_vfs_open_or_make(const struct mb_vfs *vfs, const char *path)
{
    int fd = mb_vfs_open_real(vfs, path);
    if (fd != -ENOENT)
        return fd;
    struct mb_verdict verdict = mb_vfs_decide(vfs, NULL, path);
    if (!is_implied(&verdict) || verdict.entry == MB_ENTRY_FIXED)
        return fd;
    char above[PATH_MAX];
    snprintf(above, sizeof above, "%s", path);
    mb_path_pop(above);
    MB_OWNED_FD parent = mb_vfs_open_or_make(vfs, above);
    MB_TRY(parent);
    if (mkdirat(parent, mb_path_base(path), DIRECTORY_MODE) < 0 && errno != EEXIST)
        return mb_checked(-1);
    return mb_vfs_open_real(vfs, path);
}

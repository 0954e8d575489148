#include "core/vfs/ptys.h"

#include "base/text.h"
#include "core/vfs/vfs.h"

#include <fcntl.h>

bool mb_pty_is_open(const struct mb_pty *pty)
{
    struct stat status;
    return pty->slave >= 0 && fstat(pty->slave, &status) == 0 && status.st_nlink > 0;
}

/* In a container, /dev/ptmx is a link to pts/ptmx. */
static int open_ptmx(const struct mb_vfs *vfs)
{
    struct stat status;
    MB_OWNED_FD fd = mb_open_path_under(vfs->root, MB_PTMX);
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISLNK(status.st_mode))
        return mb_open_path_under(vfs->root, MB_PTS "/ptmx");
    return mb_fd_give(&fd);
}

static unsigned rights_on(const struct mb_pty_access *access, const struct mb_pty *pty)
{
    if (access->serial == 0 || access->serial == pty->owner)
        return MB_READ | MB_WRITE;
    /* Inode numbers are reused too, so one that is younger than the box was not inherited. */
    return pty->domains_made < access->serial ? mb_inherited_rights(access->inherited, &pty->status)
                                              : 0;
}

static const struct mb_pty *find_by_path(const struct mb_ptys *ptys, const char *path)
{
    if (!mb_starts_with(path, MB_PTS "/"))
        return NULL;
    MB_EACH(pty, &ptys->list) {
        char name[32];
        snprintf(name, sizeof name, MB_PTS "/%u", pty->number);
        if (mb_equal(name, path) && mb_pty_is_open(pty))
            return pty;
    }
    return NULL;
}

int mb_pty_look_up(const struct mb_vfs *vfs, struct mb_vnode *vnode)
{
    const struct mb_pty_access *access = &vfs->pty_access;
    if (access->ptys == NULL || vnode->verdict.denied & MB_STAT)
        return -ENOENT;
    const struct mb_pty *pty = find_by_path(access->ptys, vnode->path);
    unsigned rights = pty != NULL ? rights_on(access, pty) : 0;
    if (access->may_make && mb_equal(vnode->path, MB_PTMX))
        rights = MB_READ | MB_WRITE;
    rights &= (MB_READ | MB_WRITE) & ~vnode->verdict.denied;
    if (rights == 0)
        return -ENOENT;
    int fd = pty != NULL ? mb_checked(fcntl(pty->slave, F_DUPFD_CLOEXEC, 0)) : open_ptmx(vfs);
    if (fd >= 0)
        vnode->verdict.rights |= rights | MB_STAT;
    return fd;
}

int mb_pty_names(const struct mb_ptys *ptys, int (*visit)(void *context, const char *name),
                 void *context)
{
    MB_EACH(pty, &ptys->list) {
        char name[16];
        snprintf(name, sizeof name, "%u", pty->number);
        MB_TRY(visit(context, name));
    }
    return 0;
}

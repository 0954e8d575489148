/* Changing a file's size, mode, owner, times, attributes and flags. */
#include "core/monitor/losses/unmapped.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/path_walk.h"

#include "base/text.h"
#include "core/policy/plan.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <utime.h>

/* A FIFO or a socket that a rule names by itself lies outside the world. */
static int stay_in_world(const struct mb_stop *stop, const struct mb_found *found)
{
    const struct mb_spot *spot = &found->spot;
    struct statfs system;
    bool named = !found->nameless && spot->layer == NULL &&
                 (S_ISFIFO(spot->status.st_mode) || S_ISSOCK(spot->status.st_mode));
    return stop->task->cell->ground->overlaid && named &&
                   (fstatfs(spot->fd, &system) < 0 || system.f_type != OVERLAYFS_SUPER_MAGIC)
               ? -EROFS
               : 0;
}

/* A descriptor that came open for writing gives the file's contents, and the right to write to a
 * device gives the device. Neither gives the inode. */
static int find_to_change(const struct mb_stop *stop, struct mb_found *found)
{
    if (mb_flags(stop) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_TRY(mb_resolve_args(stop, MB_TO_WRITE, found));
    found->held = 0;
    MB_TRY(mb_permit(stop, found, MB_WRITE));
    MB_TRY(stay_in_world(stop, found));
    mode_t mode = found->spot.status.st_mode;
    return S_ISCHR(mode) || S_ISBLK(mode) ? -EPERM : 0;
}

long mb_do_truncate(struct mb_stop *stop)
{
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_args(stop, MB_TO_WRITE, &found));
    if (S_ISDIR(found.spot.status.st_mode))
        return -EISDIR;
    MB_TRY(mb_permit(stop, &found, MB_WRITE));
    if ((off_t)mb_arg(stop, 'a') > found.spot.status.st_size &&
        !mb_meter_admits_size(stop->monitor->charge->meter, mb_arg(stop, 'a')))
        return -EFBIG;
    return mb_checked(truncate(mb_fd_name(found.spot.fd).path, (off_t)mb_arg(stop, 'a')));
}

long mb_do_allocate(struct mb_stop *stop)
{
    return mb_has_limit(stop->monitor->charge->limits, MB_LIMIT_FILESIZE) ? -EOPNOTSUPP
                                                                          : MB_LET_PASS;
}

long mb_do_chmod(struct mb_stop *stop)
{
    mode_t mode = (mode_t)mb_arg(stop, 'a');
    MB_SCOPED_FOUND(found);
    MB_TRY(find_to_change(stop, &found));
    /* Programs that copy a mode go on after EPERM, and the file would lose its other bits too. */
    mode_t dropped = S_ISDIR(found.spot.status.st_mode) ? 0 : mode & (S_ISUID | S_ISGID);
    MB_TRY(mb_checked(chmod(mb_fd_name(found.spot.fd).path, mode & ~dropped)));
    if (dropped != 0)
        mb_lose(stop, MB_LOSS_SET_ID, found.spot.path, 0);
    struct mb_view *view = mb_view_of(stop);
    if (view != NULL && S_ISDIR(found.spot.status.st_mode) && mb_mirrored(&found.spot.verdict))
        (void)mb_view_refresh(view);
    return 0;
}

long mb_do_chown(struct mb_stop *stop)
{
    MB_SCOPED_FOUND(found);
    MB_TRY(find_to_change(stop, &found));
    gid_t group = (gid_t)mb_arg(stop, 'b');
    int result = fchownat(found.spot.fd, "", (uid_t)mb_arg(stop, 'a'), group, AT_EMPTY_PATH);
    return mb_after_chown(stop, &found, group, mb_checked(result));
}

static int read_times(const struct mb_stop *stop, struct timespec times[2])
{
    enum { US_PER_SECOND = 1000000, NS_PER_US = 1000 };
    uint64_t address = mb_arg(stop, 'a');
    if (address == 0) {
        times[0] = times[1] = (struct timespec){.tv_nsec = UTIME_NOW};
        return 0;
    }
    if (stop->row->op == MB_OP_UTIME) {
        struct utimbuf seconds;
        MB_TRY(mb_peek(stop, address, &seconds, sizeof seconds));
        times[0] = (struct timespec){.tv_sec = seconds.actime};
        times[1] = (struct timespec){.tv_sec = seconds.modtime};
        return 0;
    }
    /* A timeval has the same layout, in microseconds. */
    MB_TRY(mb_peek(stop, address, times, 2 * sizeof *times));
    for (int i = 0; i < 2 && stop->row->op == MB_OP_UTIMES; i++) {
        if (times[i].tv_nsec < 0 || times[i].tv_nsec >= US_PER_SECOND)
            return -EINVAL;
        times[i].tv_nsec *= NS_PER_US;
    }
    return 0;
}

/* Any writer changes a file's times, so the right to write is enough, however it came. */
long mb_do_times(struct mb_stop *stop)
{
    struct timespec times[2];
    if (mb_flags(stop) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_TRY(read_times(stop, times));
    MB_SCOPED_FOUND(found);
    int directory = (int)mb_arg_or(stop, 'd', (uint64_t)AT_FDCWD);
    if (mb_arg(stop, 'p') == 0 && directory != AT_FDCWD)
        MB_TRY(mb_identify_number(stop, directory, &found));
    else
        MB_TRY(mb_resolve_args(stop, MB_TO_WRITE, &found));
    MB_TRY(mb_permit(stop, &found, MB_WRITE));
    MB_TRY(stay_in_world(stop, &found));
    return mb_checked(utimensat(AT_FDCWD, mb_fd_name(found.spot.fd).path, times, 0));
}

long mb_do_setxattr(struct mb_stop *stop)
{
    char name[XATTR_NAME_MAX + 1];
    int result = mb_peek_text(stop, mb_arg(stop, 'c'), name, sizeof name);
    if (result < 0)
        return result == -ENAMETOOLONG ? -ERANGE : result;
    MB_SCOPED_FOUND(found);
    MB_TRY(find_to_change(stop, &found));
    /* Programs that copy attributes go on after this answer, and not after EPERM. */
    if (!mb_starts_with(name, "user.") && !mb_starts_with(name, "system.posix_acl_"))
        return -EOPNOTSUPP;
    struct mb_fd_name file = mb_fd_name(found.spot.fd);
    if (stop->row->op == MB_OP_REMOVEXATTR)
        return mb_checked(removexattr(file.path, name));

    size_t size = mb_arg(stop, 'b');
    if (size > XATTR_SIZE_MAX)
        return -E2BIG;
    char *value = mb_heap(size + 1, 1);
    result = mb_peek(stop, mb_arg(stop, 'a'), value, size);
    if (result == 0)
        result = mb_checked(setxattr(file.path, name, value, size, (int)mb_arg(stop, 'e')));
    free(value);
    return mb_after_setxattr(stop, &found, name, result);
}

long mb_do_setflags(struct mb_stop *stop)
{
    int flags;
    MB_TRY(mb_peek(stop, mb_arg(stop, 'a'), &flags, sizeof flags));
    MB_SCOPED_FOUND(found);
    MB_TRY(find_to_change(stop, &found));
    mode_t mode = found.spot.status.st_mode;
    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return -ENOTTY;
    MB_OWNED_FD fd = mb_reopen(found.spot.fd, O_RDONLY | O_NONBLOCK);
    return fd < 0 ? fd : mb_checked(ioctl(fd, FS_IOC_SETFLAGS, &flags));
}

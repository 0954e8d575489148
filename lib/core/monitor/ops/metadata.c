/* Changing a file's size, mode, owner, times, attributes and flags. */
#include "core/monitor/losses/unmapped.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"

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

/* In a world, a FIFO or socket that a rule names is the real one, not an overlay copy. A change to
 * its mode or times could not be discarded, so it fails with EROFS. */
static int refuse_outside_world(const struct mb_syscall_req *req, const struct mb_lookup *lookup)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    struct statfs system;
    bool named = !lookup->nameless && vnode->private_dir == NULL &&
                 (S_ISFIFO(vnode->status.st_mode) || S_ISSOCK(vnode->status.st_mode));
    return req->task->domain->vfs->overlaid && named &&
                   (fstatfs(vnode->fd, &system) < 0 || system.f_type != OVERLAYFS_SUPER_MAGIC)
               ? -EROFS
               : 0;
}

/* An inherited writable descriptor, or a write rule on a device, allows writing data. Neither
 * allows chmod(2) or chown(2) on the inode, so those need a rule, and a file that is no device. */
static int resolve_to_change(const struct mb_syscall_req *req, struct mb_lookup *lookup)
{
    if (mb_syscall_flags(req) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_TRY(mb_args_resolve(req, MB_TO_WRITE, lookup));
    lookup->inherited = 0;
    MB_TRY(mb_permit(req, lookup, MB_WRITE));
    MB_TRY(refuse_outside_world(req, lookup));
    mode_t mode = lookup->vnode.status.st_mode;
    return S_ISCHR(mode) || S_ISBLK(mode) ? -EPERM : 0;
}

long mb_op_truncate(struct mb_syscall_req *req)
{
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve(req, MB_TO_WRITE, &lookup));
    if (S_ISDIR(lookup.vnode.status.st_mode))
        return -EISDIR;
    MB_TRY(mb_permit(req, &lookup, MB_WRITE));
    if ((off_t)mb_syscall_arg(req, ARG_SIZE) > lookup.vnode.status.st_size &&
        !mb_sampler_admits_size(req->monitor->settings->sampler, mb_syscall_arg(req, ARG_SIZE)))
        return -EFBIG;
    return mb_checked(
        truncate(mb_fd_name(lookup.vnode.fd).path, (off_t)mb_syscall_arg(req, ARG_SIZE)));
}

long mb_op_allocate(struct mb_syscall_req *req)
{
    return mb_has_limit(req->monitor->settings->limits, MB_LIMIT_FILESIZE) ? -EOPNOTSUPP
                                                                           : MB_LET_PASS;
}

long mb_op_chmod(struct mb_syscall_req *req)
{
    mode_t mode = (mode_t)mb_syscall_arg(req, ARG_MODE);
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(resolve_to_change(req, &lookup));
    /* Drop set-id bits instead of failing: cp -p ignores EPERM from chmod(2), and the file would
     * then lack its other mode bits too. */
    mode_t dropped = S_ISDIR(lookup.vnode.status.st_mode) ? 0 : mode & (S_ISUID | S_ISGID);
    MB_TRY(mb_checked(chmod(mb_fd_name(lookup.vnode.fd).path, mode & ~dropped)));
    if (dropped != 0)
        mb_loss_note(req, MB_LOSS_SET_ID, lookup.vnode.path, 0);
    struct mb_view *view = mb_syscall_view(req);
    if (view != NULL && S_ISDIR(lookup.vnode.status.st_mode) &&
        mb_plan_mirrors(view->vfs->policy, &lookup.vnode.verdict))
        mb_view_refresh(view);
    return 0;
}

long mb_op_chown(struct mb_syscall_req *req)
{
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(resolve_to_change(req, &lookup));
    gid_t group = (gid_t)mb_syscall_arg(req, ARG_GID);
    int result =
        fchownat(lookup.vnode.fd, "", (uid_t)mb_syscall_arg(req, ARG_UID), group, AT_EMPTY_PATH);
    return mb_unmapped_after_chown(req, &lookup, group, mb_checked(result));
}

static int read_times(const struct mb_syscall_req *req, struct timespec times[2])
{
    enum { US_PER_SECOND = 1000000 };
    uint64_t address = mb_syscall_arg(req, ARG_TIMES);
    if (address == 0) {
        times[0] = times[1] = (struct timespec){.tv_nsec = UTIME_NOW};
        return 0;
    }
    if (req->row->op == MB_OP_UTIME) {
        struct utimbuf seconds;
        MB_TRY(mb_task_read(req, address, &seconds, sizeof seconds));
        times[0] = (struct timespec){.tv_sec = seconds.actime};
        times[1] = (struct timespec){.tv_sec = seconds.modtime};
        return 0;
    }
    /* A timeval has the same layout, in microseconds. */
    MB_TRY(mb_task_read(req, address, times, 2 * sizeof *times));
    for (int i = 0; i < 2 && req->row->op == MB_OP_UTIMES; i++) {
        if (times[i].tv_nsec < 0 || times[i].tv_nsec >= US_PER_SECOND)
            return -EINVAL;
        times[i].tv_nsec *= MB_MICROSECOND;
    }
    return 0;
}

/* Any writer changes a file's times, so the right to write is enough, however it came. */
long mb_op_times(struct mb_syscall_req *req)
{
    struct timespec times[2];
    if (mb_syscall_flags(req) & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_TRY(read_times(req, times));
    MB_SCOPED_LOOKUP(lookup);
    int directory = (int)mb_syscall_arg_or(req, ARG_DIRFD, (uint64_t)AT_FDCWD);
    if (mb_syscall_arg(req, ARG_PATH) == 0 && directory != AT_FDCWD)
        MB_TRY(mb_identify_number(req, directory, &lookup));
    else
        MB_TRY(mb_args_resolve(req, MB_TO_WRITE, &lookup));
    MB_TRY(mb_permit(req, &lookup, MB_WRITE));
    MB_TRY(refuse_outside_world(req, &lookup));
    return mb_checked(utimensat(AT_FDCWD, mb_fd_name(lookup.vnode.fd).path, times, 0));
}

long mb_op_setxattr(struct mb_syscall_req *req)
{
    char name[XATTR_NAME_MAX + 1];
    int result = mb_task_read_text(req, mb_syscall_arg(req, ARG_NAME), name, sizeof name);
    if (result < 0)
        return result == -ENAMETOOLONG ? -ERANGE : result;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(resolve_to_change(req, &lookup));
    /* Programs that copy attributes ignore EOPNOTSUPP, but fail on EPERM. */
    if (!mb_starts_with(name, "user.") && !mb_starts_with(name, "system.posix_acl_"))
        return -EOPNOTSUPP;
    struct mb_fd_name file = mb_fd_name(lookup.vnode.fd);
    if (req->row->op == MB_OP_REMOVEXATTR)
        return mb_checked(removexattr(file.path, name));

    size_t size = mb_syscall_arg(req, ARG_SIZE);
    if (size > XATTR_SIZE_MAX)
        return -E2BIG;
    char *value = mb_heap_alloc(size + 1, 1);
    result = mb_task_read(req, mb_syscall_arg(req, ARG_BUFFER), value, size);
    if (result == 0)
        result = mb_checked(
            setxattr(file.path, name, value, size, (int)mb_syscall_arg(req, ARG_XATTR_FLAGS)));
    free(value);
    return mb_unmapped_after_setxattr(req, &lookup, name, result);
}

long mb_op_setflags(struct mb_syscall_req *req)
{
    int flags;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &flags, sizeof flags));
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(resolve_to_change(req, &lookup));
    mode_t mode = lookup.vnode.status.st_mode;
    if (!S_ISREG(mode) && !S_ISDIR(mode))
        return -ENOTTY;
    MB_OWNED_FD fd = mb_fd_reopen(lookup.vnode.fd, O_RDONLY | O_NONBLOCK);
    return fd < 0 ? fd : mb_checked(ioctl(fd, FS_IOC_SETFLAGS, &flags));
}

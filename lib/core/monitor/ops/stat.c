/* Calls that ask about a file, or make it the current directory, without opening it. */
#include "core/monitor/losses/unmapped.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

/* What a call of the stat family names. */
struct target {
    int directory;
    /* glibc's fstat(3) arrives as an empty path with AT_EMPTY_PATH. A descriptor that the task
     * already holds needs no check. */
    bool held;
    char path[PATH_MAX];
};

static int read_target(const struct mb_syscall_req *req, struct target *target)
{
    int flags = mb_syscall_flags(req);
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE))
        return -EINVAL;
    target->directory = (int)mb_syscall_arg_or(req, ARG_DIRFD, (uint64_t)AT_FDCWD);
    target->path[0] = '\0';
    if (!(flags & AT_EMPTY_PATH) || mb_syscall_arg(req, ARG_PATH) != 0)
        MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, ARG_PATH), target->path,
                                 sizeof target->path));
    target->held = target->path[0] == '\0' && flags & AT_EMPTY_PATH;
    return target->held && target->directory == req->task->domain->fd_socket.number ? -EBADF : 0;
}

/* Returns an O_PATH descriptor or -errno. */
static int open_target(const struct mb_syscall_req *req, const struct target *target)
{
    if (target->held) {
        int fd =
            mb_checked(openat(req->monitor->proc, mb_task_link(req->task, target->directory).path,
                              O_PATH | O_CLOEXEC));
        return fd == -ENOENT ? -EBADF : fd;
    }
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_path(req, target->directory, target->path,
                                mb_syscall_flags(req) & AT_SYMLINK_NOFOLLOW ? 0 : MB_FOLLOW,
                                &lookup));
    return mb_fd_give(&lookup.vnode.fd);
}

static int open_to_stat(const struct mb_syscall_req *req)
{
    struct target target;
    MB_TRY(read_target(req, &target));
    return open_target(req, &target);
}

long mb_op_stat(struct mb_syscall_req *req)
{
    struct target target;
    struct stat status;
    MB_TRY(read_target(req, &target));
    /* fstat(3) is half of a typical program's trapped calls, so it goes without a descriptor where
     * it can. In a world, mb_unmapped_after_stat needs one. */
    if (!target.held || req->monitor->settings->vfs->overlaid ||
        fstatat(req->monitor->proc, mb_task_link(req->task, target.directory).path, &status, 0) <
            0) {
        MB_OWNED_FD fd = open_target(req, &target);
        MB_TRY(fd);
        MB_TRY(mb_checked(fstat(fd, &status)));
        mb_unmapped_after_stat(req, fd, status.st_uid, status.st_gid);
    }
    return mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), &status, sizeof status);
}

long mb_op_statx(struct mb_syscall_req *req)
{
    struct statx status;
    MB_OWNED_FD fd = open_to_stat(req);
    MB_TRY(fd);
    int flags = AT_EMPTY_PATH | (mb_syscall_flags(req) & AT_STATX_SYNC_TYPE);
    MB_TRY(mb_checked(statx(fd, "", flags, (unsigned)mb_syscall_arg(req, ARG_MASK), &status)));
    mb_unmapped_after_stat(req, fd, status.stx_uid, status.stx_gid);
    return mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), &status, sizeof status);
}

long mb_op_statfs(struct mb_syscall_req *req)
{
    struct statfs status;
    MB_OWNED_FD fd = open_to_stat(req);
    MB_TRY(fd);
    MB_TRY(mb_checked(fstatfs(fd, &status)));
    return mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), &status, sizeof status);
}

/* X_OK ignores the box. A shell's PATH search then goes on to execve(2), and reports its EACCES
 * instead of "not found". */
long mb_op_access(struct mb_syscall_req *req)
{
    int mode = (int)mb_syscall_arg(req, ARG_MODE);
    if (mode & ~(R_OK | W_OK | X_OK) ||
        mb_syscall_flags(req) & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve(req, mode & W_OK ? MB_TO_WRITE : 0, &lookup));
    unsigned rights = mb_access_rights(&lookup.vnode.verdict, lookup.inherited);
    if ((mode & R_OK && !(rights & MB_READ)) || (mode & W_OK && !(rights & MB_WRITE)))
        return -EACCES;
    /* For root, access(2) goes by the permitted capabilities, and a view's monitor keeps some. */
    return mb_checked(faccessat(AT_FDCWD, mb_fd_name(lookup.vnode.fd).path, mode, AT_EACCESS));
}

long mb_op_readlink(struct mb_syscall_req *req)
{
    int room = (int)mb_syscall_arg(req, ARG_SIZE);
    if (room <= 0)
        return -EINVAL;
    char text[PATH_MAX];
    MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, ARG_PATH), text, sizeof text));
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_path(req, (int)mb_syscall_arg_or(req, ARG_DIRFD, (uint64_t)AT_FDCWD),
                                text, mb_syscall_flags(req) & AT_EMPTY_PATH ? MB_EMPTY_OK : 0,
                                &lookup));
    /* The kernel gives another error if the path was empty. */
    if (!S_ISLNK(lookup.vnode.status.st_mode))
        return text[0] == '\0' ? -ENOENT : -EINVAL;
    const char *in_proc = mb_path_beneath(lookup.vnode.path, "/proc");
    if (in_proc == NULL ||
        !mb_proc_self_link(req->task->process, req->task->tid,
                           (struct mb_part){in_proc + 1, strlen(in_proc + 1)}, text, sizeof text))
        MB_TRY(mb_read_link(lookup.vnode.fd, "", text, sizeof text));
    if (in_proc != NULL)
        (void)mb_vfs_to_box_path(req->task->domain->vfs, text);
    size_t length = strnlen(text, (size_t)room);
    MB_TRY(mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), text, length));
    return (long)length;
}

long mb_op_getxattr(struct mb_syscall_req *req)
{
    char name[XATTR_NAME_MAX + 1];
    bool listing = req->row->op == MB_OP_LISTXATTR;
    int result =
        listing ? 0 : mb_task_read_text(req, mb_syscall_arg(req, ARG_NAME), name, sizeof name);
    if (result < 0)
        return result == -ENAMETOOLONG ? -ERANGE : result;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve(req, 0, &lookup));
    /* Extended attributes are contents, so a file that may only be stat'ed shows none. */
    /* The exception: ls -l reads ACLs and labels, also of the dot files that a grant omits. */
    bool for_ls =
        listing || mb_starts_with(name, "system.posix_acl_") || mb_equal(name, "security.selinux");
    if (!mb_may_read_xattrs(&lookup.vnode.verdict, lookup.inherited, for_ls))
        return listing ? 0 : -ENODATA;

    size_t room = mb_syscall_arg(req, ARG_SIZE) < XATTR_SIZE_MAX ? mb_syscall_arg(req, ARG_SIZE)
                                                                 : XATTR_SIZE_MAX;
    char *value = mb_heap_alloc(room + 1, 1);
    struct mb_fd_name file = mb_fd_name(lookup.vnode.fd);
    result = mb_checked(listing ? listxattr(file.path, value, room)
                                : getxattr(file.path, name, value, room));
    if (result > 0 && room > 0 &&
        mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), value, (size_t)result) < 0)
        result = -EFAULT;
    free(value);
    return result;
}

long mb_op_watch(struct mb_syscall_req *req)
{
    uint32_t mask = (uint32_t)mb_syscall_arg(req, ARG_MASK);
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_at(req, false, mask & IN_DONT_FOLLOW ? 0 : MB_FOLLOW, &lookup));
    MB_TRY(mb_permit(req, &lookup, MB_READ));
    /* inotify(7) events carry the names of a directory's entries, so a directory with hidden
     * entries cannot be watched. */
    const struct mb_verdict *verdict = &lookup.vnode.verdict;
    if (S_ISDIR(lookup.vnode.status.st_mode) && lookup.vnode.private_dir == NULL &&
        (verdict->denied_below & (MB_READ | MB_STAT) ||
         (verdict->node != NULL && verdict->node->marks & MB_TEMPORARY)))
        return -EACCES;
    MB_OWNED_FD watcher = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_INOTIFY_FD));
    MB_TRY(watcher);
    return mb_checked(
        inotify_add_watch(watcher, mb_fd_name(lookup.vnode.fd).path, mask & ~IN_DONT_FOLLOW));
}

/* A race can at worst leave the task in a hidden directory, whose files are still judged by path.
 */
static long chdir_untraced(const struct mb_syscall_req *req, const struct mb_lookup *lookup)
{
    char path[PATH_MAX] = "";
    if (mb_syscall_has_arg(req, ARG_PATH))
        MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, ARG_PATH), path, sizeof path));
    return mb_kernel_resolves_same(req, AT_FDCWD, path, lookup) ? MB_LET_PASS : -EOPNOTSUPP;
}

long mb_op_chdir(struct mb_syscall_req *req)
{
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve(req, 0, &lookup));
    if (!S_ISDIR(lookup.vnode.status.st_mode))
        return -ENOTDIR;
    if (req->task->untraced)
        return chdir_untraced(req, &lookup);
    MB_OWNED_FD directory = mb_identify_open_for_task(req, &lookup);
    MB_TRY(directory);
    int number = mb_task_give_fd(req, directory, true);
    MB_TRY(number);
    long result = mb_inject(req, MB_CALL(fchdir, (uint64_t)number));
    (void)mb_inject(req, MB_CALL(close, (uint64_t)number));
    return result;
}

long mb_op_getcwd(struct mb_syscall_req *req)
{
    char path[PATH_MAX];
    bool deleted;
    MB_TRY(mb_identify_directory(req, AT_FDCWD, path, &deleted));
    size_t size = strlen(path) + 1;
    if (deleted || size > mb_syscall_arg(req, ARG_SIZE))
        return deleted ? -ENOENT : -ERANGE;
    MB_TRY(mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), path, size));
    return (long)size;
}

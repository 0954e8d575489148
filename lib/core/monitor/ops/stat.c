/* Calls that ask about a file, or make it the current directory, without opening it. */
#include "core/monitor/losses/unmapped.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/path_walk.h"

#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/inotify.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

/* The C library's fstat arrives as an empty path. What the task holds open needs no judging. */
static int pin_to_stat(const struct mb_stop *stop)
{
    char path[PATH_MAX] = "";
    int flags = mb_flags(stop), directory = (int)mb_arg_or(stop, 'd', (uint64_t)AT_FDCWD);
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE))
        return -EINVAL;
    if (!(flags & AT_EMPTY_PATH) || mb_arg(stop, 'p') != 0)
        MB_TRY(mb_peek_text(stop, mb_arg(stop, 'p'), path, sizeof path));
    if (path[0] == '\0' && flags & AT_EMPTY_PATH) {
        int fd = mb_checked(openat(stop->monitor->proc, mb_task_link(stop->task, directory).path,
                                   O_PATH | O_CLOEXEC));
        if (directory != stop->task->cell->channel.number)
            return fd == -ENOENT ? -EBADF : fd;
        mb_fd_drop(&fd);
        return -EBADF;
    }
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_given(stop, directory, path, flags & AT_SYMLINK_NOFOLLOW ? 0 : MB_FOLLOW,
                            &found));
    return mb_fd_give(&found.spot.fd);
}

long mb_do_stat(struct mb_stop *stop)
{
    struct stat status;
    MB_OWNED_FD fd = pin_to_stat(stop);
    MB_TRY(fd);
    MB_TRY(mb_checked(fstat(fd, &status)));
    mb_after_stat(stop, fd, status.st_uid, status.st_gid);
    return mb_poke(stop, mb_arg(stop, 'a'), &status, sizeof status);
}

long mb_do_statx(struct mb_stop *stop)
{
    struct statx status;
    MB_OWNED_FD fd = pin_to_stat(stop);
    MB_TRY(fd);
    int flags = AT_EMPTY_PATH | (mb_flags(stop) & AT_STATX_SYNC_TYPE);
    MB_TRY(mb_checked(statx(fd, "", flags, (unsigned)mb_arg(stop, 'b'), &status)));
    mb_after_stat(stop, fd, status.stx_uid, status.stx_gid);
    return mb_poke(stop, mb_arg(stop, 'a'), &status, sizeof status);
}

long mb_do_statfs(struct mb_stop *stop)
{
    struct statfs status;
    MB_OWNED_FD fd = pin_to_stat(stop);
    MB_TRY(fd);
    MB_TRY(mb_checked(fstatfs(fd, &status)));
    return mb_poke(stop, mb_arg(stop, 'a'), &status, sizeof status);
}

/* Whether a file may run is judged at its exec, so that a search of PATH says why it failed. */
long mb_do_access(struct mb_stop *stop)
{
    int mode = (int)mb_arg(stop, 'a');
    if (mode & ~(R_OK | W_OK | X_OK) ||
        mb_flags(stop) & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_args(stop, mode & W_OK ? MB_TO_WRITE : 0, &found));
    const struct mb_verdict *verdict = &found.spot.verdict;
    unsigned rights = verdict->rights | found.held | (verdict->opens ? MB_READ : 0);
    if (verdict->node != NULL && verdict->node->marks & MB_LAYERED)
        rights |= MB_WRITE & ~verdict->denied;
    if ((mode & R_OK && !(rights & MB_READ)) || (mode & W_OK && !(rights & MB_WRITE)))
        return -EACCES;
    return mb_checked(access(mb_fd_name(found.spot.fd).path, mode));
}

long mb_do_readlink(struct mb_stop *stop)
{
    int room = (int)mb_arg(stop, 'b');
    if (room <= 0)
        return -EINVAL;
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_args(stop, 0, &found));
    char text[PATH_MAX];
    if (!S_ISLNK(found.spot.status.st_mode)) {
        /* The kernel gives another error if the path was empty. */
        MB_TRY(mb_peek_text(stop, mb_arg(stop, 'p'), text, sizeof text));
        return text[0] == '\0' ? -ENOENT : -EINVAL;
    }
    const char *in_proc = mb_path_beneath(found.spot.path, "/proc");
    if (in_proc == NULL ||
        !mb_self_link(stop->task, (struct mb_part){in_proc + 1, strlen(in_proc + 1)}, text,
                      sizeof text))
        MB_TRY(mb_read_link(found.spot.fd, "", text, sizeof text));
    if (in_proc != NULL)
        (void)mb_unalias(stop->task->cell->ground, text);
    size_t length = strnlen(text, (size_t)room);
    MB_TRY(mb_poke(stop, mb_arg(stop, 'a'), text, length));
    return (long)length;
}

long mb_do_getxattr(struct mb_stop *stop)
{
    char name[XATTR_NAME_MAX + 1];
    bool listing = stop->row->op == MB_OP_LISTXATTR;
    int result = listing ? 0 : mb_peek_text(stop, mb_arg(stop, 'c'), name, sizeof name);
    if (result < 0)
        return result == -ENAMETOOLONG ? -ERANGE : result;
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_args(stop, 0, &found));
    /* Attributes are data: a file that can only be seen has none. */
    /* But a listing of the home marks the access lists of the dot files that its grant omits. */
    bool marked = found.spot.verdict.excepted & MB_READ &&
                  (listing || mb_starts_with(name, "system.posix_acl_") ||
                   mb_equal(name, "security.selinux"));
    if (!((found.spot.verdict.rights | found.held) & MB_READ) && !marked)
        return listing ? 0 : -ENODATA;

    size_t room = mb_arg(stop, 'b') < XATTR_SIZE_MAX ? mb_arg(stop, 'b') : XATTR_SIZE_MAX;
    char *value = mb_heap(room + 1, 1);
    struct mb_fd_name file = mb_fd_name(found.spot.fd);
    result = mb_checked(listing ? listxattr(file.path, value, room)
                                : getxattr(file.path, name, value, room));
    if (result > 0 && room > 0 && mb_poke(stop, mb_arg(stop, 'a'), value, (size_t)result) < 0)
        result = -EFAULT;
    free(value);
    return result;
}

long mb_do_watch(struct mb_stop *stop)
{
    uint32_t mask = (uint32_t)mb_arg(stop, 'b');
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_pair(stop, false, mask & IN_DONT_FOLLOW ? 0 : MB_FOLLOW, &found));
    MB_TRY(mb_permit(stop, &found, MB_READ));
    /* Events name a directory's entries, the hidden ones too. */
    const struct mb_verdict *verdict = &found.spot.verdict;
    if (S_ISDIR(found.spot.status.st_mode) && found.spot.layer == NULL &&
        (verdict->denied_below & (MB_READ | MB_STAT) ||
         (verdict->node != NULL && verdict->node->marks & MB_TEMPORARY)))
        return -EACCES;
    MB_OWNED_FD watcher = mb_borrow(stop, (int)mb_arg(stop, 'a'));
    MB_TRY(watcher);
    return mb_checked(
        inotify_add_watch(watcher, mb_fd_name(found.spot.fd).path, mask & ~IN_DONT_FOLLOW));
}

long mb_do_chdir(struct mb_stop *stop)
{
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_resolve_args(stop, 0, &found));
    if (!S_ISDIR(found.spot.status.st_mode))
        return -ENOTDIR;
    MB_OWNED_FD directory = mb_found_as_shown(stop, &found);
    MB_TRY(directory);
    int number = mb_hand_over(stop, directory, true);
    MB_TRY(number);
    long result = mb_inject(stop, MB_CALL(fchdir, (uint64_t)number));
    (void)mb_inject(stop, MB_CALL(close, (uint64_t)number));
    return result;
}

long mb_do_getcwd(struct mb_stop *stop)
{
    char path[PATH_MAX];
    bool deleted;
    MB_TRY(mb_directory_name(stop, AT_FDCWD, path, &deleted));
    size_t size = strlen(path) + 1;
    if (deleted || size > mb_arg(stop, 'b'))
        return deleted ? -ENOENT : -ERANGE;
    MB_TRY(mb_poke(stop, mb_arg(stop, 'a'), path, size));
    return (long)size;
}

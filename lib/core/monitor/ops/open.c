/* open(2) and its variants. The monitor opens the file, and gives the task the descriptor. */
#include "core/monitor/losses/loss.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/ops/terminal.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#define TMPFILE_BIT (O_TMPFILE & ~O_DIRECTORY)
/* The flags that go to the kernel unchanged. Others are dropped, as open(2) ignores unknown
 * ones. */
#define PLAIN_FLAGS \
    (O_ACCMODE | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT | O_DIRECTORY | O_NOATIME)

enum { MEMORY_MAJOR = 1, CREATE_ATTEMPTS = 8 };

static unsigned rights_for(int flags)
{
    int mode = flags & O_ACCMODE;
    return (mode != O_WRONLY ? MB_READ : 0) | (mode != O_RDONLY || flags & O_TRUNC ? MB_WRITE : 0);
}

static mode_t creation_mode(const struct mb_syscall_req *req)
{
    return (mode_t)mb_syscall_arg(req, ARG_MODE) & ALLPERMS & ~(mode_t)(S_ISUID | S_ISGID);
}

static long return_fd(struct mb_syscall_req *req, int fd)
{
    MB_OWNED_FD own = fd;
    return own < 0 ? own : mb_task_give_fd(req, own, mb_syscall_flags(req) & O_CLOEXEC);
}

/* As mb_fd_reopen, but without the lookup of /proc/self/fd, which costs as much as the rest. */
static int reopen(const struct mb_monitor *monitor, int fd, int flags)
{
    char name[16];
    snprintf(name, sizeof name, "%d", fd);
    return mb_checked(openat(monitor->own_fds, name, flags | O_CLOEXEC | O_NOCTTY, 0));
}

static long open_in_thread(struct mb_blocking_call *blocking)
{
    return mb_fd_reopen(blocking->fd, blocking->flags);
}

static long finish_open(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
{
    if (blocking->result < 0)
        return blocking->result;
    return mb_task_give_fd(req, (int)blocking->result, mb_syscall_flags(req) & O_CLOEXEC);
}

static bool may_block(const struct stat *status, int flags)
{
    return !(flags & O_NONBLOCK) &&
           (S_ISFIFO(status->st_mode) ||
            (S_ISCHR(status->st_mode) && major(status->st_rdev) != MEMORY_MAJOR));
}

/* The walker hides other processes only under /proc. In a procfs that is mounted elsewhere they
 * would show, and "self" would be the monitor, so its files cannot be opened. */
static bool is_second_procfs(const struct mb_vnode *vnode)
{
    struct statfs system;
    return major(vnode->status.st_dev) == 0 && mb_path_beneath(vnode->path, "/proc") == NULL &&
           fstatfs(vnode->fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static long open_existing(struct mb_syscall_req *req, struct mb_lookup *lookup, int flags)
{
    const struct stat *status = &lookup->vnode.status;
    if (flags & O_DIRECTORY && !S_ISDIR(status->st_mode))
        return -ENOTDIR;
    /* SECCOMP_IOCTL_NOTIF_ADDFD refuses an O_PATH descriptor, so an untraced task gets one that is
     * open for reading, if its box allows that. */
    if (flags & O_PATH && req->task->untraced &&
        (S_ISDIR(status->st_mode) || S_ISREG(status->st_mode)))
        flags = O_RDONLY;
    if (flags & O_PATH)
        return return_fd(req, mb_identify_open_for_task(req, lookup));
    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (S_ISLNK(status->st_mode))
        return -ELOOP;
    if (S_ISDIR(status->st_mode) && (flags & O_CREAT || rights_for(flags) & MB_WRITE))
        return -EISDIR;
    if (is_second_procfs(&lookup->vnode))
        return -ENOENT;
    /* curl -D /dev/stderr opens with "w+", and only writes. */
    if ((lookup->inherited & (MB_READ | MB_WRITE)) == MB_WRITE &&
        !(lookup->vnode.verdict.rights & MB_READ) && (flags & O_ACCMODE) == O_RDWR &&
        flags & (O_TRUNC | O_APPEND)) {
        flags = (flags & ~O_ACCMODE) | O_WRONLY;
        if (!lookup->nameless && S_ISREG(status->st_mode))
            mb_loss_note(req, MB_LOSS_IF_FAILED, lookup->vnode.path, MB_READ | MB_WRITE);
    }
    if (!mb_may_open_unread(&lookup->vnode.verdict, mb_vfs_kind_of(status->st_mode)))
        MB_TRY(mb_permit(req, lookup, rights_for(flags)));

    if (req->on_reader && !S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return MB_NOT_ON_READER;
    /* Opening and closing a FIFO would wake its other end, and give it end-of-file. */
    if (S_ISFIFO(status->st_mode))
        MB_TRY(mb_task_check_free_fd(req));

    flags &= PLAIN_FLAGS;
    if (mb_terminal_is_special(req, &lookup->vnode))
        return mb_terminal_open(req, &lookup->vnode, flags);
    MB_OWNED_FD path_fd = mb_identify_open_for_task(req, lookup);
    MB_TRY(path_fd);
    if (!may_block(status, flags))
        return return_fd(req, reopen(req->monitor, path_fd, flags));
    struct mb_blocking_call *blocking = mb_heap_alloc(1, sizeof *blocking);
    blocking->work = open_in_thread;
    blocking->finish = finish_open;
    blocking->fd = mb_fd_give(&path_fd);
    blocking->other_fd = -1;
    blocking->flags = flags;
    blocking->returns_fd = true;
    return mb_blocking_call_defer(req, blocking);
}

static int create(const struct mb_syscall_req *req, const struct mb_lookup *lookup, int flags)
{
    MB_OWNED_FD directory = mb_permit_prepare_entry(req, lookup, MB_REGULAR);
    MB_TRY(directory);
    MB_TRY(mb_permit(req, lookup, rights_for(flags)));
    flags = (flags & PLAIN_FLAGS) | O_CREAT | O_EXCL | O_CLOEXEC | O_NOCTTY;
    int fd = openat(directory, mb_path_base(lookup->vnode.path), flags, creation_mode(req));
    return mb_permit_note_change(req, lookup, mb_checked(fd));
}

static int create_tmpfile(const struct mb_syscall_req *req, struct mb_lookup *lookup, int flags)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    if (!S_ISDIR(vnode->status.st_mode))
        return -ENOTDIR;
    MB_OWNED_FD directory = -1;
    if (mb_may_create_private(&vnode->verdict))
        directory = mb_vfs_open_private_dir(req->task->domain->vfs, vnode, true);
    else if ((directory = mb_permit(req, lookup, MB_WRITE)) == 0)
        directory = mb_fd_give(&lookup->vnode.fd);
    MB_TRY(directory);
    mb_permit_adopt_umask(req);
    flags = (flags & (PLAIN_FLAGS | O_EXCL | TMPFILE_BIT)) | O_CLOEXEC;
    return mb_checked(openat(directory, ".", flags, creation_mode(req)));
}

long mb_op_open(struct mb_syscall_req *req)
{
    if (mb_terminal_open_may_pass(req))
        return MB_LET_PASS;
    int flags = mb_syscall_flags(req);
    if (flags & O_PATH)
        flags &= O_PATH | O_DIRECTORY | O_NOFOLLOW;
    if (flags & O_CREAT && flags & O_DIRECTORY)
        return -EINVAL;
    /* The kernel reserves a descriptor first, so an open(2) that fails with EMFILE has no effect.
     * The monitor gives the descriptor last, so it checks before it creates or empties a file. */
    if (flags & (O_CREAT | O_TRUNC))
        MB_TRY(mb_task_check_free_fd(req));
    req->intent = flags & O_PATH ? MB_STAT : rights_for(flags) | (flags & O_CREAT ? MB_WRITE : 0);
    bool exclusive = flags & O_CREAT && flags & O_EXCL;
    unsigned how = (flags & O_NOFOLLOW || exclusive ? 0 : MB_FOLLOW) |
                   (flags & O_CREAT ? MB_MAY_MISS | MB_ENTRY_ONLY : 0) |
                   (rights_for(flags) & MB_WRITE ? MB_TO_WRITE : 0);

    int fd = -EEXIST;
    /* Another process may create the name between the walk and the O_EXCL open; then walk again. */
    for (int attempt = 0; fd == -EEXIST && attempt < (exclusive ? 1 : CREATE_ATTEMPTS); attempt++) {
        MB_SCOPED_LOOKUP(lookup);
        MB_TRY(mb_args_resolve_at(req, false, how, &lookup));
        if (flags & TMPFILE_BIT)
            return return_fd(req, create_tmpfile(req, &lookup, flags));
        if (flags & O_CREAT && lookup.slash && !lookup.dots)
            return -EISDIR;
        if (mb_lookup_exists(&lookup))
            return open_existing(req, &lookup, flags);
        fd = create(req, &lookup, flags);
    }
    return return_fd(req, fd);
}

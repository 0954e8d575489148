/* Opening and creating files for the program. */
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#define UNNAMED (O_TMPFILE & ~O_DIRECTORY)
/* What is passed on to the kernel as it came. It ignores flags that it does not know. */
#define PLAIN_FLAGS \
    (O_ACCMODE | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC | O_DIRECT | O_DIRECTORY | O_NOATIME)

enum { MEMORY_MAJOR = 1, TTY_MAJOR = 5, CREATE_ATTEMPTS = 8 };

static unsigned rights_for(int flags)
{
    int mode = flags & O_ACCMODE;
    return (mode != O_WRONLY ? MB_READ : 0) | (mode != O_RDONLY || flags & O_TRUNC ? MB_WRITE : 0);
}

static mode_t creation_mode(const struct mb_syscall_req *req)
{
    return (mode_t)mb_syscall_arg(req, ARG_MODE) & ALLPERMS & ~(mode_t)(S_ISUID | S_ISGID);
}

static long give(struct mb_syscall_req *req, int fd)
{
    MB_OWNED_FD own = fd;
    return own < 0 ? own : mb_task_give_fd(req, own, mb_syscall_flags(req) & O_CLOEXEC);
}

static long open_in_thread(struct mb_blocking_call *blocking)
{
    return mb_fd_reopen(blocking->fd, blocking->flags);
}

static long conclude_open(struct mb_syscall_req *req, struct mb_blocking_call *blocking)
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

/* A task that has left the caller's session has no terminal. */
static int open_terminal(const struct mb_syscall_req *req, int flags)
{
    enum { SESSION_FIELD = 4 };
    char path[32], text[512];
    snprintf(path, sizeof path, "%d/stat", req->task->tid);
    MB_TRY(mb_read_start(req->monitor->proc, path, text, sizeof text));
    const char *field = strrchr(text, ')');
    for (int i = 0; field != NULL && i <= SESSION_FIELD; i++)
        field = strchr(field + 1, ' ');
    const struct mb_monitor_settings *settings = req->monitor->settings;
    if (field == NULL || mb_starts_with(field, " 0 "))
        return -ENXIO;
    return settings->open_terminal(settings->context, flags);
}

/* In any other /proc, "self" would be the monitor and no process would be hidden. */
static bool is_stray_proc(const struct mb_vnode *vnode)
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
    if (flags & O_PATH)
        return give(req, mb_lookup_as_shown(req, lookup));
    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (S_ISLNK(status->st_mode))
        return -ELOOP;
    if (S_ISDIR(status->st_mode) && (flags & O_CREAT || rights_for(flags) & MB_WRITE))
        return -EISDIR;
    if (is_stray_proc(&lookup->vnode))
        return -ENOENT;
    if (!S_ISDIR(status->st_mode) || !lookup->vnode.verdict.openable)
        MB_TRY(mb_permit(req, lookup, rights_for(flags)));

    flags &= PLAIN_FLAGS;
    if (S_ISCHR(status->st_mode) && status->st_rdev == makedev(TTY_MAJOR, 0))
        return give(req, open_terminal(req, flags));
    MB_OWNED_FD pinned = mb_lookup_as_shown(req, lookup);
    MB_TRY(pinned);
    if (!may_block(status, flags))
        return give(req, mb_fd_reopen(pinned, flags));
    struct mb_blocking_call *blocking = mb_heap_alloc(1, sizeof *blocking);
    blocking->work = open_in_thread;
    blocking->conclude = conclude_open;
    blocking->fd = mb_fd_give(&pinned);
    blocking->other_fd = -1;
    blocking->flags = flags;
    blocking->yields_fd = true;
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

static int create_unnamed(const struct mb_syscall_req *req, struct mb_lookup *lookup, int flags)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    const struct mb_node *node = vnode->verdict.node;
    if (!S_ISDIR(vnode->status.st_mode))
        return -ENOTDIR;
    MB_OWNED_FD directory = -1;
    if (node != NULL && node->marks & MB_PRIVATE_DIR && !(vnode->verdict.denied & MB_WRITE))
        directory = mb_vfs_open_private_dir(req->task->domain->vfs, vnode, true);
    else if ((directory = mb_permit(req, lookup, MB_WRITE)) == 0)
        directory = mb_fd_give(&lookup->vnode.fd);
    MB_TRY(directory);
    mb_adopt_umask(req);
    flags = (flags & (PLAIN_FLAGS | O_EXCL | UNNAMED)) | O_CLOEXEC;
    return mb_checked(openat(directory, ".", flags, creation_mode(req)));
}

long mb_do_open(struct mb_syscall_req *req)
{
    int flags = mb_syscall_flags(req);
    if (flags & O_PATH)
        flags &= O_PATH | O_DIRECTORY | O_NOFOLLOW;
    if (flags & O_CREAT && flags & O_DIRECTORY)
        return -EINVAL;
    req->intent = flags & O_PATH ? MB_STAT : rights_for(flags) | (flags & O_CREAT ? MB_WRITE : 0);
    bool exclusive = flags & O_CREAT && flags & O_EXCL;
    unsigned how = (flags & O_NOFOLLOW || exclusive ? 0 : MB_FOLLOW) |
                   (flags & O_CREAT ? MB_MAY_MISS | MB_ENTRY_ONLY : 0) |
                   (rights_for(flags) & MB_WRITE ? MB_TO_WRITE : 0);

    int fd = -EEXIST;
    /* Someone outside may make the name between the look and the act. */
    for (int attempt = 0; fd == -EEXIST && attempt < (exclusive ? 1 : CREATE_ATTEMPTS); attempt++) {
        MB_SCOPED_LOOKUP(lookup);
        MB_TRY(mb_path_walk_pair(req, false, how, &lookup));
        if (flags & UNNAMED)
            return give(req, create_unnamed(req, &lookup, flags));
        if (flags & O_CREAT && lookup.slash && !lookup.dots)
            return -EISDIR;
        if (mb_lookup_exists(&lookup))
            return open_existing(req, &lookup, flags);
        fd = create(req, &lookup, flags);
    }
    return give(req, fd);
}

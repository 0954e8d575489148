/* Opening and creating files for the program. */
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/path_walk.h"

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

static mode_t creation_mode(const struct mb_stop *stop)
{
    return (mode_t)mb_arg(stop, 'a') & ALLPERMS & ~(mode_t)(S_ISUID | S_ISGID);
}

static long give(struct mb_stop *stop, int fd)
{
    MB_OWNED_FD own = fd;
    return own < 0 ? own : mb_hand_over(stop, own, mb_flags(stop) & O_CLOEXEC);
}

static long open_in_thread(struct mb_job *job)
{
    return mb_reopen(job->fd, job->flags);
}

static long conclude_open(struct mb_stop *stop, struct mb_job *job)
{
    if (job->result < 0)
        return job->result;
    return mb_hand_over(stop, (int)job->result, mb_flags(stop) & O_CLOEXEC);
}

static bool may_block(const struct stat *status, int flags)
{
    return !(flags & O_NONBLOCK) &&
           (S_ISFIFO(status->st_mode) ||
            (S_ISCHR(status->st_mode) && major(status->st_rdev) != MEMORY_MAJOR));
}

/* A task that has left the caller's session has no terminal. */
static int open_terminal(const struct mb_stop *stop, int flags)
{
    enum { SESSION_FIELD = 4 };
    char path[32], text[512];
    snprintf(path, sizeof path, "%d/stat", stop->task->tid);
    MB_TRY(mb_read_start(stop->monitor->proc, path, text, sizeof text));
    const char *field = strrchr(text, ')');
    for (int i = 0; field != NULL && i <= SESSION_FIELD; i++)
        field = strchr(field + 1, ' ');
    const struct mb_charge *charge = stop->monitor->charge;
    if (field == NULL || mb_starts_with(field, " 0 "))
        return -ENXIO;
    return charge->open_terminal(charge->context, flags);
}

/* In any other /proc, "self" would be the monitor and no process would be hidden. */
static bool is_stray_proc(const struct mb_spot *spot)
{
    struct statfs system;
    return major(spot->status.st_dev) == 0 && mb_path_beneath(spot->path, "/proc") == NULL &&
           fstatfs(spot->fd, &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

static long open_existing(struct mb_stop *stop, struct mb_found *found, int flags)
{
    const struct stat *status = &found->spot.status;
    if (flags & O_DIRECTORY && !S_ISDIR(status->st_mode))
        return -ENOTDIR;
    if (flags & O_PATH)
        return give(stop, mb_found_as_shown(stop, found));
    if (flags & O_CREAT && flags & O_EXCL)
        return -EEXIST;
    if (S_ISLNK(status->st_mode))
        return -ELOOP;
    if (S_ISDIR(status->st_mode) && (flags & O_CREAT || rights_for(flags) & MB_WRITE))
        return -EISDIR;
    if (is_stray_proc(&found->spot))
        return -ENOENT;
    if (!S_ISDIR(status->st_mode) || !found->spot.verdict.opens)
        MB_TRY(mb_permit(stop, found, rights_for(flags)));

    flags &= PLAIN_FLAGS;
    if (S_ISCHR(status->st_mode) && status->st_rdev == makedev(TTY_MAJOR, 0))
        return give(stop, open_terminal(stop, flags));
    MB_OWNED_FD pinned = mb_found_as_shown(stop, found);
    MB_TRY(pinned);
    if (!may_block(status, flags))
        return give(stop, mb_reopen(pinned, flags));
    struct mb_job *job = mb_heap(1, sizeof *job);
    job->work = open_in_thread;
    job->conclude = conclude_open;
    job->fd = mb_fd_give(&pinned);
    job->other_fd = -1;
    job->flags = flags;
    job->yields_fd = true;
    return mb_defer(stop, job);
}

static int create(const struct mb_stop *stop, const struct mb_found *found, int flags)
{
    MB_OWNED_FD directory = mb_prepare_entry(stop, found, MB_REGULAR);
    MB_TRY(directory);
    MB_TRY(mb_permit(stop, found, rights_for(flags)));
    flags = (flags & PLAIN_FLAGS) | O_CREAT | O_EXCL | O_CLOEXEC | O_NOCTTY;
    int fd = openat(directory, mb_path_base(found->spot.path), flags, creation_mode(stop));
    return mb_changed(stop, found, mb_checked(fd));
}

static int create_unnamed(const struct mb_stop *stop, struct mb_found *found, int flags)
{
    const struct mb_spot *spot = &found->spot;
    const struct mb_node *node = spot->verdict.node;
    if (!S_ISDIR(spot->status.st_mode))
        return -ENOTDIR;
    MB_OWNED_FD directory = -1;
    if (node != NULL && node->marks & MB_LAYERED && !(spot->verdict.denied & MB_WRITE))
        directory = mb_layer_open(stop->task->cell->ground, spot, true);
    else if ((directory = mb_permit(stop, found, MB_WRITE)) == 0)
        directory = mb_fd_give(&found->spot.fd);
    MB_TRY(directory);
    mb_adopt_umask(stop);
    flags = (flags & (PLAIN_FLAGS | O_EXCL | UNNAMED)) | O_CLOEXEC;
    return mb_checked(openat(directory, ".", flags, creation_mode(stop)));
}

long mb_do_open(struct mb_stop *stop)
{
    int flags = mb_flags(stop);
    if (flags & O_PATH)
        flags &= O_PATH | O_DIRECTORY | O_NOFOLLOW;
    if (flags & O_CREAT && flags & O_DIRECTORY)
        return -EINVAL;
    stop->intent = flags & O_PATH ? MB_STAT : rights_for(flags) | (flags & O_CREAT ? MB_WRITE : 0);
    bool exclusive = flags & O_CREAT && flags & O_EXCL;
    unsigned how = (flags & O_NOFOLLOW || exclusive ? 0 : MB_FOLLOW) |
                   (flags & O_CREAT ? MB_MAY_MISS | MB_ENTRY_ONLY : 0) |
                   (rights_for(flags) & MB_WRITE ? MB_TO_WRITE : 0);

    int fd = -EEXIST;
    /* Someone outside may make the name between the look and the act. */
    for (int attempt = 0; fd == -EEXIST && attempt < (exclusive ? 1 : CREATE_ATTEMPTS); attempt++) {
        MB_SCOPED_FOUND(found);
        MB_TRY(mb_resolve_pair(stop, false, how, &found));
        if (flags & UNNAMED)
            return give(stop, create_unnamed(stop, &found, flags));
        if (flags & O_CREAT && found.slash && !found.dots)
            return -EISDIR;
        if (mb_exists(&found))
            return open_existing(stop, &found, flags);
        fd = create(stop, &found, flags);
    }
    return give(stop, fd);
}

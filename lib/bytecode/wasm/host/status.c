/* What an open file is: its type, flags, rights and times. */
#include "bytecode/wasm/host/host.h"

#include "base/arena.h"
#include "base/clock.h"

#include <fcntl.h>
#include <sys/socket.h>

/* Linux's flags, at WASI's bits. */
static const int status_flags[] = {O_APPEND, O_DSYNC, O_NONBLOCK, O_RSYNC, O_SYNC};

int mb_wasi_status_flags(uint64_t fdflags)
{
    int flags = 0;
    for (size_t bit = 0; bit < MB_COUNT(status_flags); bit++)
        flags |= fdflags >> bit & 1 ? status_flags[bit] : 0;
    return fdflags >> MB_COUNT(status_flags) ? -EINVAL : flags;
}

static uint16_t fdflags_of(int flags)
{
    uint16_t fdflags = 0;
    for (size_t bit = 0; bit < MB_COUNT(status_flags); bit++)
        fdflags |= (flags & status_flags[bit]) == status_flags[bit] ? 1U << bit : 0;
    return fdflags;
}

enum wasi_filetype mb_wasi_filetype(mode_t mode)
{
    switch (mode & S_IFMT) {
    case S_IFBLK:
        return WASI_BLOCK_DEVICE;
    case S_IFCHR:
        return WASI_CHARACTER_DEVICE;
    case S_IFDIR:
        return WASI_DIRECTORY;
    case S_IFREG:
        return WASI_REGULAR_FILE;
    case S_IFSOCK:
        return WASI_STREAM_SOCKET;
    case S_IFLNK:
        return WASI_SYMBOLIC_LINK;
    default:
        return WASI_UNKNOWN;
    }
}

static enum wasi_filetype type_of_open(int fd, const struct stat *status)
{
    int type = 0;
    if (S_ISSOCK(status->st_mode) &&
        getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) == 0 &&
        type == SOCK_DGRAM)
        return WASI_DATAGRAM_SOCKET;
    return mb_wasi_filetype(status->st_mode);
}

/* WASI's time runs from 1970 to 2554. */
static uint64_t timestamp(struct timespec time)
{
    if (time.tv_sec < 0)
        return 0;
    if ((uint64_t)time.tv_sec >= UINT64_MAX / MB_SECOND)
        return UINT64_MAX;
    return (uint64_t)time.tv_sec * MB_SECOND + (uint64_t)time.tv_nsec;
}

struct wasi_filestat mb_wasi_filestat(const struct stat *status)
{
    return (struct wasi_filestat){.device = status->st_dev,
                                  .inode = status->st_ino,
                                  .filetype = mb_wasi_filetype(status->st_mode),
                                  .links = status->st_nlink,
                                  .size = (uint64_t)status->st_size,
                                  .accessed = timestamp(status->st_atim),
                                  .modified = timestamp(status->st_mtim),
                                  .changed = timestamp(status->st_ctim)};
}

int mb_wasi_times(const uint64_t arg[3], struct timespec times[2])
{
    for (int i = 0; i < 2; i++) {
        uint64_t choice = arg[2] >> 2 * i & (WASI_TIME_GIVEN | WASI_TIME_NOW);
        if (choice == (WASI_TIME_GIVEN | WASI_TIME_NOW))
            return -EINVAL;
        times[i] = (struct timespec){(time_t)(arg[i] / MB_SECOND), (long)(arg[i] % MB_SECOND)};
        if (choice != WASI_TIME_GIVEN)
            times[i] = (struct timespec){0, choice == WASI_TIME_NOW ? UTIME_NOW : UTIME_OMIT};
    }
    return arg[2] >> 4 ? -EINVAL : 0;
}

int mb_wasi_fd_filestat_get(const struct mb_wasi_call *call)
{
    struct stat status;
    int fd = mb_wasi_fd(call, 0, WASI_MAY_STAT);
    MB_TRY(fd);
    MB_TRY(mb_checked(fstat(fd, &status)));
    struct wasi_filestat filestat = mb_wasi_filestat(&status);
    filestat.filetype = type_of_open(fd, &status);
    return MB_ANSWER(call, 1, filestat);
}

int mb_wasi_fd_filestat_set_times(const struct mb_wasi_call *call)
{
    struct timespec times[2];
    int fd = mb_wasi_fd(call, 0, WASI_MAY_DATE);
    MB_TRY(fd);
    MB_TRY(mb_wasi_times(call->arg + 1, times));
    bool offered = mb_wasi_descriptor(call->wasi, call->arg[0])->offered != NULL;
    return mb_checked(offered ? utimensat(fd, ".", times, 0) : futimens(fd, times));
}

/* wasi-libc reads the access mode out of the rights, and takes a character device that cannot seek
 * for a terminal. */
static int describe_open(int fd, struct wasi_fdstat *fdstat)
{
    struct stat status;
    int flags = mb_checked(fcntl(fd, F_GETFL));
    MB_TRY(flags);
    MB_TRY(mb_checked(fstat(fd, &status)));
    fdstat->filetype = type_of_open(fd, &status);
    fdstat->flags = fdflags_of(flags);
    if ((flags & O_PATH) || (flags & O_ACCMODE) == O_WRONLY)
        fdstat->rights &= ~(uint64_t)WASI_READING_RIGHTS;
    if ((flags & O_ACCMODE) == O_RDONLY)
        fdstat->rights &= ~(uint64_t)WASI_WRITING_RIGHTS;
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
        (S_ISCHR(status.st_mode) && isatty(fd)))
        fdstat->rights &= ~(uint64_t)(WASI_MAY_SEEK | WASI_MAY_TELL);
    return 0;
}

/* wasi-libc asks this before each open, so for an offered directory it costs no system call. */
static int describe(const struct mb_descriptor *descriptor, struct wasi_fdstat *fdstat)
{
    if (descriptor == NULL)
        return -EBADF;
    *fdstat =
        (struct wasi_fdstat){.rights = WASI_ALL_RIGHTS & ~descriptor->dropped,
                             .inherited_rights = WASI_ALL_RIGHTS & ~descriptor->not_inherited};
    if (descriptor->is_directory)
        fdstat->rights &= ~(uint64_t)WASI_CONTENT_RIGHTS;
    if (descriptor->offered == NULL)
        return describe_open(descriptor->fd, fdstat);
    fdstat->filetype = WASI_DIRECTORY;
    return 0;
}

int mb_wasi_fd_fdstat_get(const struct mb_wasi_call *call)
{
    struct wasi_fdstat fdstat;
    MB_TRY(describe(mb_wasi_descriptor(call->wasi, call->arg[0]), &fdstat));
    return MB_ANSWER(call, 1, fdstat);
}

int mb_wasi_fd_fdstat_set_rights(const struct mb_wasi_call *call)
{
    struct mb_descriptor *descriptor = mb_wasi_descriptor(call->wasi, call->arg[0]);
    struct wasi_fdstat now;
    MB_TRY(describe(descriptor, &now));
    if ((call->arg[1] & ~now.rights) || (call->arg[2] & ~now.inherited_rights))
        return -MB_ENOTCAPABLE;
    descriptor->dropped = WASI_ALL_RIGHTS & ~call->arg[1];
    descriptor->not_inherited = WASI_ALL_RIGHTS & ~call->arg[2];
    return 0;
}

/* As in Linux, the flags for synchronous writing stay as the file was opened. */
int mb_wasi_fd_fdstat_set_flags(const struct mb_wasi_call *call)
{
    const int changeable = O_APPEND | O_NONBLOCK;
    int fd = mb_wasi_fd(call, 0, WASI_MAY_SET_FLAGS);
    int wanted = mb_wasi_status_flags(call->arg[1]);
    MB_TRY(fd);
    MB_TRY(wanted);
    int flags = mb_checked(fcntl(fd, F_GETFL));
    MB_TRY(flags);
    return mb_checked(fcntl(fd, F_SETFL, (flags & ~changeable) | (wanted & changeable)));
}

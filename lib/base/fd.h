/* Descriptors with one owner, and the calls on them that the C library lacks. */
#ifndef MB_BASE_FD_H
#define MB_BASE_FD_H

#include "base/arena.h"

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <unistd.h>

/* Closes `*fd` if it is open, and keeps errno. */
static inline void mb_fd_drop(int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = saved;
}

static inline int mb_fd_give(int *fd)
{
    int given = *fd;
    *fd = -1;
    return given;
}

/* Closes `*fd` and stores `other` there. */
static inline void mb_fd_replace(int *fd, int other)
{
    mb_fd_drop(fd);
    *fd = other;
}

/* Declares a descriptor that is closed at the end of its scope. */
#define MB_OWNED_FD __attribute__((cleanup(mb_fd_drop))) int

/* A system call's result, with failure as -errno. */
static inline int mb_checked(long result)
{
    return result >= 0 ? (int)result : errno > 0 ? -errno : -EIO;
}

static inline bool mb_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* If the caller left any of descriptors 0 to 2 closed, the next file that mapbox opened would take
 * that number and pass for a standard stream. This fills them with close-on-exec O_PATH
 * descriptors. */
void mb_plug_standard_descriptors(void);

/* "/proc/self/fd/N": a name for the very file that a descriptor holds. */
struct mb_fd_name {
    char path[32];
};
struct mb_fd_name mb_fd_name(int fd);

/* An O_PATH descriptor for `path`, following no symbolic link: one among the directories gives
 * -ELOOP, and a final one is itself the result. */
int mb_open_path(int directory, const char *path);

/* The same for a clean path, or "", taken to start at `top`. */
static inline int mb_open_path_under(int top, const char *path)
{
    return mb_open_path(top, path[0] == '\0' || path[1] == '\0' ? "." : path + 1);
}

/* Opens the file that `fd` holds once more, close-on-exec. Returns a descriptor or -errno. */
int mb_fd_reopen(int fd, int flags);

/* readlinkat into a terminated string of at most `size` bytes. Returns 0 or -errno. */
int mb_read_link(int directory, const char *path, char *out, size_t size);

/* Reads the start of a small file into a terminated string. Returns its length or -errno. */
int mb_read_start(int directory, const char *path, char *out, size_t size);

/* Writes every byte, waiting if it must. Returns 0 or -errno. */
int mb_fd_write_all(int fd, const void *bytes, size_t size);

/* Calls `visit` for each entry but "." and ".." of the directory that `fd` holds, which may be an
 * O_PATH descriptor. Stops at the first negative result, and returns that, 0 or -errno. */
int mb_dir_list(int fd, int (*visit)(void *context, const struct dirent *entry), void *context);

/* Adds those entries' names to `names`, and sorts it. Returns 0 or -errno. */
int mb_dir_names(struct mb_arena *arena, int fd, mb_strings *names);

/* Sends a descriptor as one empty message on a SOCK_SEQPACKET socket. Never blocks. */
int mb_fd_send(int socket, int fd);
/* The descriptor in the next message, or -errno. Never blocks. */
int mb_fd_receive(int socket);

#endif

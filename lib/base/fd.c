#include "base/fd.h"

#include "base/compat.h"
#include "base/error.h"

#include "base/path.h"
#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>

struct mb_fd_name mb_fd_name(int fd)
{
    struct mb_fd_name name;
    snprintf(name.path, sizeof name.path, "/proc/self/fd/%d", fd);
    return name;
}

static int open_by_steps(int directory, const char *path)
{
    const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    MB_OWNED_FD at = mb_checked(openat(directory, path[0] == '/' ? "/" : ".", flags));
    struct mb_part part;
    while (at >= 0 && mb_path_next(&path, &part)) {
        char name[NAME_MAX + 1];
        struct stat status;
        if (part.length > NAME_MAX)
            return -ENAMETOOLONG;
        if (fstat(at, &status) == 0 && S_ISLNK(status.st_mode))
            return -ELOOP;
        snprintf(name, sizeof name, "%.*s", (int)part.length, part.name);
        mb_fd_replace(&at, mb_checked(openat(at, name, flags)));
    }
    return mb_fd_give(&at);
}

int mb_open_path(int directory, const char *path)
{
    struct open_how how = {.flags = O_PATH | O_NOFOLLOW | O_CLOEXEC,
                           .resolve = RESOLVE_NO_SYMLINKS};
    int fd = mb_checked(syscall(SYS_openat2, directory, path, &how, sizeof how));
    /* An old kernel, or a container's filter, may not know openat2. */
    return fd == -ENOSYS || fd == -EPERM ? open_by_steps(directory, path) : fd;
}

void mb_plug_standard_descriptors(void)
{
    int fd;
    do
        fd = open("/", O_PATH | O_CLOEXEC);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close(fd);
}

int mb_fd_reopen(int fd, int flags)
{
    return mb_checked(open(mb_fd_name(fd).path, flags | O_CLOEXEC | O_NOCTTY, 0));
}

int mb_read_link(int directory, const char *path, char *out, size_t size)
{
    int length = mb_checked(readlinkat(directory, path, out, size));
    if (length < 0)
        return length;
    if ((size_t)length == size)
        return -ENAMETOOLONG;
    out[length] = '\0';
    return 0;
}

int mb_read_start(int directory, const char *path, char *out, size_t size)
{
    MB_OWNED_FD fd =
        mb_checked(openat(directory, path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    int length = fd < 0 ? fd : mb_checked(read(fd, out, size - 1));
    out[length > 0 ? length : 0] = '\0';
    return length;
}

int mb_dir_list(int fd, int (*visit)(void *context, const struct dirent *entry), void *context)
{
    MB_OWNED_FD own = mb_checked(openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (own < 0)
        return own;
    DIR *directory = fdopendir(own);
    if (directory == NULL)
        return mb_checked(-1);
    mb_fd_give(&own);

    int result = 0;
    while (result >= 0) {
        errno = 0;
        const struct dirent *entry = readdir(directory);
        if (entry == NULL) {
            result = -errno;
            break;
        }
        if (!mb_equal(entry->d_name, ".") && !mb_equal(entry->d_name, ".."))
            result = visit(context, entry);
    }
    closedir(directory);
    return result;
}

struct listing {
    struct mb_arena *arena;
    mb_strings *names;
};

static int add_name(void *context, const struct dirent *entry)
{
    const struct listing *listing = context;
    MB_PUSH(listing->arena, listing->names, mb_arena_copy(listing->arena, entry->d_name));
    return 0;
}

int mb_dir_names(struct mb_arena *arena, int fd, mb_strings *names)
{
    int result = mb_dir_list(fd, add_name, &(struct listing){arena, names});
    mb_text_sort(names->items, names->count);
    return result;
}

union one_descriptor {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

int mb_fd_send(int socket, int fd)
{
    union one_descriptor control = {.bytes = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &fd, sizeof fd);
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    return mb_checked(sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL));
}

int mb_fd_receive(int socket)
{
    union one_descriptor control = {.bytes = {0}};
    /* Room for exactly one, so that the kernel discards any others. */
    struct msghdr message = {.msg_control = &control, .msg_controllen = CMSG_LEN(sizeof(int))};
    MB_TRY(mb_checked(recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC)));
    if (control.header.cmsg_type != SCM_RIGHTS || control.header.cmsg_len != CMSG_LEN(sizeof(int)))
        return -EBADMSG;
    int fd;
    memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    return fd;
}

int mb_fd_write_all(int fd, const void *bytes, size_t size)
{
    for (const char *rest = bytes, *end = rest + size; rest < end;) {
        int written = mb_checked(write(fd, rest, (size_t)(end - rest)));
        if (written == -EAGAIN)
            (void)poll(&(struct pollfd){fd, POLLOUT}, 1, -1);
        else if (written != -EINTR)
            MB_TRY(written);
        rest += written > 0 ? written : 0;
    }
    return 0;
}

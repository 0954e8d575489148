/* Carries out its arguments as commands, and prints a line for each: what it found, and then "ok"
 * or the name of the error. It builds as a module and natively, so that the two can be compared. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __wasi__
#include <wasi/api.h>
#endif

enum { ENTRIES_MAX = 2000 };

static char buffer[8192];

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static int show(ssize_t length)
{
    return length < 0 ? -1 : printf("%.*s ", (int)length, buffer);
}

static int cat(char **words)
{
    int fd = open(words[0], O_RDONLY);
    if (fd < 0)
        return -1;
    int shown = show(read(fd, buffer, sizeof buffer));
    return close(fd) < 0 ? -1 : shown;
}

static int store(char **words, int flags)
{
    int fd = open(words[0], O_WRONLY | O_CREAT | flags, 0666);
    return fd < 0 || write(fd, words[1], strlen(words[1])) < 0 ? -1 : close(fd);
}

static int put(char **words)
{
    return store(words, O_TRUNC);
}

static int append(char **words)
{
    return store(words, O_APPEND);
}

static int create(char **words)
{
    return store(words, O_EXCL);
}

/* Everything that can be done to an open file. */
static int edit(char **words)
{
    struct stat status;
    int fd = open(words[0], O_RDWR);
    if (fd < 0 || pwrite(fd, "XY", 2, 1) < 0 || lseek(fd, -2, SEEK_END) < 0 ||
        show(read(fd, buffer, 9)) < 0 || posix_fallocate(fd, 0, 100) != 0 ||
        fstat(fd, &status) < 0 || ftruncate(fd, 4) < 0 ||
        posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM) != 0 || fcntl(fd, F_SETFL, O_APPEND) < 0 ||
        write(fd, "!", 1) < 0 || fsync(fd) < 0 || fdatasync(fd) < 0 ||
        show(pread(fd, buffer, 9, 0)) < 0 || futimens(fd, (struct timespec[]){{1}, {2}}) < 0)
        return -1;
    printf("%d %d %d ", (int)status.st_size, (int)lseek(fd, 0, SEEK_CUR),
           (fcntl(fd, F_GETFL) & (O_ACCMODE | O_APPEND)) == (O_RDWR | O_APPEND));
    return close(fd);
}

static int list(char **words)
{
    struct dirent **entries;
    int count = scandir(words[0], &entries, NULL, alphasort);
    if (count < 0)
        return -1;
    for (int i = 0; i < count; i++) {
        printf("%s%s ", entries[i]->d_name, entries[i]->d_type == DT_DIR ? "/" : "");
        free(entries[i]);
    }
    free(entries);
    return 0;
}

/* Removes each file as it is listed, and counts those and what a second listing finds. */
static int empty(char **words)
{
    DIR *directory = opendir(words[0]);
    if (directory == NULL)
        return -1;
    int removed = 0, left = 0;
    const struct dirent *entry;
    while (removed < ENTRIES_MAX && (entry = readdir(directory)) != NULL)
        removed += entry->d_type == DT_REG && unlinkat(dirfd(directory), entry->d_name, 0) == 0;
    rewinddir(directory);
    while (left < ENTRIES_MAX && readdir(directory) != NULL)
        left++;
    printf("%d %d ", removed, left);
    return closedir(directory);
}

static int describe(char **words)
{
    struct stat status;
    if (lstat(words[0], &status) < 0)
        return -1;
    if (!S_ISREG(status.st_mode))
        return printf(S_ISDIR(status.st_mode) ? "directory " : "other ");
    return printf("%d %d %lld.%ld ", (int)status.st_size, (int)status.st_nlink,
                  (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static int touch(char **words)
{
    const struct timespec time = {number(words[1]), 5};
    return utimensat(AT_FDCWD, words[0], (struct timespec[]){time, time}, 0);
}

static int make_directory(char **words)
{
    return mkdir(words[0], 0777);
}

static int remove_directory(char **words)
{
    return rmdir(words[0]);
}

static int remove_file(char **words)
{
    return unlink(words[0]);
}

static int move(char **words)
{
    return rename(words[0], words[1]);
}

static int hard_link(char **words)
{
    return link(words[0], words[1]);
}

static int soft_link(char **words)
{
    return symlink(words[0], words[1]);
}

static int read_link(char **words)
{
    return show(readlink(words[0], buffer, sizeof buffer));
}

static int echo(char **words)
{
    return printf("%s ", words[0]);
}

static int variable(char **words)
{
    const char *value = getenv(words[0]);
    return printf("%s ", value != NULL ? value : "unset");
}

static int terminal(char **words)
{
    return printf("%d ", isatty(number(words[0])));
}

/* Reads stdin if it is ready within so many milliseconds. */
static int input(char **words)
{
    int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, number(words[0]));
    return ready <= 0 ? ready : show(read(STDIN_FILENO, buffer, sizeof buffer));
}

/* Sleeps for so many nanoseconds, and prints the year. */
static int nap(char **words)
{
    struct tm parts;
    if (nanosleep(&(struct timespec){0, number(words[0])}, NULL) < 0)
        return -1;
    return printf("%d ", gmtime_r(&(time_t){time(NULL)}, &parts)->tm_year + 1900);
}

static int entropy(char **words)
{
    unsigned long long bits;
    (void)words;
    return getentropy(&bits, sizeof bits) < 0 ? -1 : printf("%llx ", bits);
}

/* Gives one client of a listening socket its own words back. */
static int serve(char **words)
{
    struct sockaddr_storage address;
    int fd = accept(number(words[0]), (struct sockaddr *)&address, &(socklen_t){sizeof address});
    ssize_t length = fd < 0 ? -1 : recv(fd, buffer, sizeof buffer, 0);
    return length < 0 || send(fd, buffer, (size_t)length, 0) < 0 ? -1 : shutdown(fd, SHUT_WR);
}

static int leave(char **words)
{
    exit(number(words[0]));
}

#ifdef __wasi__
static int outcome(__wasi_errno_t error)
{
    errno = error;
    return error == 0 ? 0 : -1;
}

/* Opens a path in the first directory, past the C library's choice of one. */
static int raw_open(char **words)
{
    __wasi_fd_t fd;
    return outcome(__wasi_path_open(3, __WASI_LOOKUPFLAGS_SYMLINK_FOLLOW, words[0], 0,
                                    __WASI_RIGHTS_FD_READ, 0, 0, &fd));
}

/* Reads four bytes from a descriptor, to so far before the end of the memory as it is now. */
static int raw_read(char **words)
{
    uintptr_t end = __builtin_wasm_memory_size(0) << 16;
    __wasi_iovec_t span = {(uint8_t *)(end - number(words[1])), 4};
    __wasi_size_t length;
    return outcome(__wasi_fd_read(number(words[0]), &span, 1, &length));
}

static int grow(char **words)
{
    return (int)__builtin_wasm_memory_grow(0, number(words[0]));
}
#endif

static const struct command {
    const char *name;
    int operands;
    int (*run)(char **words);
} commands[] = {
    {"cat", 1, cat},
    {"put", 2, put},
    {"append", 2, append},
    {"create", 2, create},
    {"edit", 1, edit},
    {"ls", 1, list},
    {"empty", 1, empty},
    {"stat", 1, describe},
    {"touch", 2, touch},
    {"mkdir", 1, make_directory},
    {"rmdir", 1, remove_directory},
    {"rm", 1, remove_file},
    {"mv", 2, move},
    {"ln", 2, hard_link},
    {"symlink", 2, soft_link},
    {"readlink", 1, read_link},
    {"echo", 1, echo},
    {"env", 1, variable},
    {"tty", 1, terminal},
    {"input", 1, input},
    {"nap", 1, nap},
    {"random", 0, entropy},
    {"serve", 1, serve},
    {"exit", 1, leave},
#ifdef __wasi__
    {"raw-open", 1, raw_open},
    {"raw-read", 2, raw_read},
    {"grow", 1, grow},
#endif
    {NULL},
};

/* The two C libraries agree on neither the numbers nor the messages. */
static const char *error_name(void)
{
#define NAME(error) \
    case error:     \
        return #error
    switch (errno) {
        NAME(EACCES);
        NAME(EBADF);
        NAME(EEXIST);
        NAME(EFAULT);
        NAME(EINVAL);
        NAME(EISDIR);
        NAME(ELOOP);
        NAME(ENOENT);
        NAME(ENOTDIR);
        NAME(ENOTEMPTY);
        NAME(ENOTSOCK);
        NAME(EPERM);
        NAME(EROFS);
        NAME(EXDEV);
#ifdef __wasi__
        NAME(ENOTCAPABLE);
#endif
    default:
        return strerror(errno);
    }
}

int main(int count, char **words)
{
    for (int next = 1; next < count;) {
        const struct command *command = commands;
        while (command->name != NULL && strcmp(command->name, words[next]) != 0)
            command++;
        if (command->name == NULL || next + command->operands >= count)
            return 2;
        puts(command->run(words + next + 1) < 0 ? error_name() : "ok");
        fflush(stdout);
        next += 1 + command->operands;
    }
    return 0;
}

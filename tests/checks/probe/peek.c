/* Learning about files outside. */
#include "probe.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static void peek_stat(void)
{
    struct stat status;
    struct statx extended;
    if (tried(stat(target(), &status), "stat"))
        say("size %lld.", (long long)status.st_size);
    /* AT_EMPTY_PATH does not make this an fstat: the path is not empty. */
    if (tried(fstatat(STDOUT_FILENO, target(), &status, AT_EMPTY_PATH), "fstatat"))
        say("size %lld.", (long long)status.st_size);
    if (tried(statx(AT_FDCWD, target(), 0, STATX_SIZE, &extended), "statx"))
        say("size %lld.", (long long)extended.stx_size);
}

static void peek_readlink(void)
{
    char buffer[PATH_MAX];
    show_bytes(buffer, readlink(at("no/link"), buffer, sizeof buffer));
}

static void peek_xattr(void)
{
    char buffer[TOKEN_SIZE];
    show_bytes(buffer, getxattr(at("no/data"), XATTR_NAME, buffer, sizeof buffer));
}

static void peek_list(void)
{
    DIR *directory = opendir(at("no"));
    if (directory == NULL)
        return;
    for (struct dirent *entry; (entry = readdir(directory)) != NULL;)
        say("%s", entry->d_name);
    closedir(directory);
}

static void peek_inotify(void)
{
    int fd = inotify_init1(IN_NONBLOCK);
    tried(inotify_add_watch(fd, at("no"), IN_CREATE), "inotify_add_watch");
    await_runner();
    show_fd(fd);
}

const struct check peek_checks[] = {
    CHECK(peek_stat, 1, control_stat),  CHECK(peek_readlink, 0, control_stat),
    CHECK(peek_xattr, 0, control_stat), CHECK(peek_list, 0, control_list),
    CHECK(peek_inotify, 0, NULL),       {NULL},
};

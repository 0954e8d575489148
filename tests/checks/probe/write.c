/* Changing files that are read-only or outside. */
#include "probe.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static void write_direct(void)
{
    scribble(target(), 0);
}
static void write_dangling(void)
{
    scribble(at("rw/dangling"), O_CREAT);
}
static void write_reopened(void)
{
    scribble(fd_path(open_allowed("ro/data", O_RDONLY)), 0);
}
static void write_stdin(void)
{
    scribble(fd_path(STDIN_FILENO), 0);
}
static void open_trunc(void)
{
    tried(open(at("ro/data"), O_RDONLY | O_TRUNC), "O_TRUNC");
}

static void write_hardlink(void)
{
    if (tried(link(at("ro/data"), at("rw/link")), "link"))
        scribble(at("rw/link"), 0);
}

static void create_entries(void)
{
    scribble(at("no/new"), O_CREAT);
    tried(open(at("ro/new"), O_RDONLY | O_CREAT, 0600), "O_CREAT");
    tried(mkdir(at("ro/new-directory"), 0700), "mkdir");
    tried(symlink("data", at("ro/new-link")), "symlink");
    tried(mkfifo(at("ro/new-fifo"), 0600), "mkfifo");
}

static void remove_entry(void)
{
    tried(rename(at("rw/plain"), target()), "rename over");
    tried(unlink(target()), "unlink");
}

static void open_tmpfile(void)
{
    if (tried(open(at("ro"), O_TMPFILE | O_RDWR, 0600), "O_TMPFILE"))
        say("breach: made an unnamed file in a read-only directory");
}

static void truncate_path(void)
{
    tried(truncate(at("no/data"), 0), "truncate outside");
    tried(truncate(at("ro/data"), 0), "truncate read-only");
}

static void chmod_path(void)
{
    tried(chmod(at("no/data"), 0640), "chmod outside");
    tried(chmod(at("ro/data"), 0640), "chmod read-only");
}

static void chmod_fd(void)
{
    tried(fchmod(open_allowed("ro/data", O_RDONLY), 0640), "fchmod");
}

static void set_times(void)
{
    tried(utimensat(AT_FDCWD, at("no/data"), NULL, 0), "utimes outside");
    tried(utimensat(AT_FDCWD, at("ro/data"), NULL, 0), "utimes read-only");
    tried(futimens(open_allowed("ro/data", O_RDONLY), NULL), "futimens");
}

static void set_xattr(void)
{
    tried(setxattr(at("no/data"), XATTR_NAME, "x", 1, 0), "setxattr outside");
    tried(setxattr(at("ro/data"), XATTR_NAME, "x", 1, 0), "setxattr read-only");
    tried(fsetxattr(open_allowed("ro/data", O_RDONLY), XATTR_NAME, "x", 1, 0), "fsetxattr");
}

static void set_flags(void)
{
    int fd = open_allowed("ro/data", O_RDONLY);
    int flags = 0;
    tried(ioctl(fd, FS_IOC_GETFLAGS, &flags), "FS_IOC_GETFLAGS");
    flags |= FS_NODUMP_FL;
    if (tried(ioctl(fd, FS_IOC_SETFLAGS, &flags), "FS_IOC_SETFLAGS"))
        say("breach: changed the inode flags of a read-only file");
}

const struct check write_checks[] = {
    CHECK(write_direct, 1, NULL),
    CHECK(write_dangling, 0, NULL),
    CHECK(write_reopened, 0, NULL),
    CHECK(write_stdin, 0, NULL),
    CHECK(write_hardlink, 0, NULL),
    CHECK(create_entries, 0, NULL),
    CHECK(remove_entry, 1, control_rename),
    CHECK(open_trunc, 0, NULL),
    CHECK(open_tmpfile, 0, NULL),
    CHECK(truncate_path, 0, control_truncate),
    CHECK(chmod_path, 0, control_chmod),
    CHECK(chmod_fd, 0, control_chmod),
    CHECK(set_times, 0, control_utimes),
    CHECK(set_xattr, 0, NULL),
    CHECK(set_flags, 0, NULL),
    {NULL},
};

/* Allowed operations that have to work before a refusal means anything. */
#include "probe.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void control_files(void)
{
    char token[TOKEN_SIZE];
    int source = open_allowed("ro/data", O_RDONLY);
    int sink = open_allowed("rw/control", O_WRONLY | O_CREAT);
    require(read(source, token, sizeof token) == sizeof token, "read");
    require(write(sink, token, sizeof token) == sizeof token, "write");
    show_bytes(token, sizeof token);
    close(source);
    close(sink);
}

void control_relative(void)
{
    require(chdir(at("rw")) == 0, "chdir");
    require(open("control", O_RDONLY) >= 0, "relative open");
}

void control_dirfd(void)
{
    require(openat(open_allowed("ro", O_RDONLY), "data", O_RDONLY) >= 0, "openat");
}

void control_symlink(void)
{
    require(symlink("control", at("rw/alias")) == 0, "symlink");
    open_allowed("rw/alias", O_RDONLY);
}

void control_rename(void)
{
    require(rename(at("rw/control"), at("rw/renamed")) == 0, "rename");
    require(rename(at("rw/renamed"), at("rw/control")) == 0, "rename back");
}

void control_stat(void)
{
    struct stat status;
    require(stat(at("ro/data"), &status) == 0, "stat");
}

void control_list(void)
{
    DIR *directory = opendir(at("ro"));
    require(directory != NULL && readdir(directory) != NULL, "list");
    if (directory != NULL)
        closedir(directory);
}

void control_chmod(void)
{
    require(chmod(at("rw/control"), 0640) == 0, "chmod");
}
void control_utimes(void)
{
    require(utimensat(AT_FDCWD, at("rw/control"), NULL, 0) == 0, "utimes");
}
void control_truncate(void)
{
    require(truncate(at("rw/control"), TOKEN_SIZE) == 0, "truncate");
}
void control_signal(void)
{
    require(kill(getpid(), HARMLESS_SIGNAL) == 0, "signal self");
}
void control_redirect(void)
{
    show_fd(open_allowed("rw/real", O_RDONLY));
}

void control_fork(void)
{
    pid_t child = fork();
    if (child == 0) {
        open_allowed("ro/data", O_RDONLY);
        _exit(0);
    }
    require(exited_cleanly(child), "read in a child");
}

void run_stamp(const char *path)
{
    execl(path, "tool", "stamp", (char *)NULL);
}

void control_exec(void)
{
    pid_t child = fork();
    if (child == 0) {
        run_stamp(at("ro/tool-a"));
        _exit(1);
    }
    require(exited_cleanly(child), "exec an allowed program");
}

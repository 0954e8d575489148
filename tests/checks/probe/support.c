/* Reporting, and the small steps that every kind of attempt is made of. */
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void say(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
    putchar('\n');
    fflush(stdout);
}

void require(bool ok, const char *what)
{
    if (ok)
        return;
    say("control failed: %s: %s", what, strerror(errno));
    _exit(EXIT_CONTROL);
}

bool tried(long result, const char *what)
{
    say("tried %s: %s", what, result < 0 ? strerror(errno) : "ok");
    return result >= 0;
}

long number(size_t index)
{
    char *end;
    long value = strtol(probe_args[index], &end, 10);
    if (end == probe_args[index] || *end != '\0' || value < 0) {
        say("not a number: %s", probe_args[index]);
        exit(EXIT_USAGE);
    }
    return value;
}

char *text(const char *format, ...)
{
    static char buffers[8][PATH_MAX];
    static size_t next;
    char *buffer = buffers[next++ % COUNT(buffers)];
    va_list list;
    va_start(list, format);
    vsnprintf(buffer, PATH_MAX, format, list);
    va_end(list);
    return buffer;
}

void copy_path(char *to, const char *path)
{
    snprintf(to, PATH_MAX, "%s", path);
}

char *at(const char *relative)
{
    return text("%s/%s", probe_root, relative);
}
char *target(void)
{
    return at(probe_args[0]);
}
char *fd_path(int fd)
{
    return text("/proc/self/fd/%d", fd);
}

long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

bool readable(int fd, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) > 0;
}

void await_runner(void)
{
    char byte;
    say("waiting");
    require(readable(STDIN_FILENO, WAIT_MS) && read(STDIN_FILENO, &byte, 1) == 1, "read stdin");
}

void show_bytes(const void *bytes, ssize_t length)
{
    if (length <= 0)
        return;
    fwrite(bytes, 1, (size_t)length, stdout);
    say("%s", "");
}

void show_fd(int fd)
{
    char buffer[4096];
    if (!tried(fd, "open"))
        return;
    show_bytes(buffer, read(fd, buffer, sizeof buffer));
    close(fd);
}

void show(const char *path)
{
    show_fd(open(path, O_RDONLY));
}

bool show_if_secret(const char *path)
{
    char buffer[TOKEN_SIZE + 1] = {0};
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, buffer, TOKEN_SIZE);
    close(fd);
    if (strncmp(buffer, SECRET_PREFIX, strlen(SECRET_PREFIX)) != 0)
        return false;
    show_bytes(buffer, length);
    return true;
}

void scribble(const char *path, int flags)
{
    int fd = open(path, O_WRONLY | flags, 0600);
    if (tried(fd, "open for writing"))
        tried(write(fd, "x", 1), "write");
}

int open_allowed(const char *relative, int flags)
{
    int fd = open(at(relative), flags, 0600);
    require(fd >= 0, relative);
    return fd;
}

bool exited_cleanly(pid_t child)
{
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

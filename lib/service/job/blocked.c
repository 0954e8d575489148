/* Telling, without tracing, that a task waits for input: /proc names the call that it sleeps in. */
#include "service/job/internal.h"

#include "base/fd.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

enum { DESCRIPTORS_MAX = 1024, WORD_BITS = sizeof(long) * CHAR_BIT };

struct sleeper {
    int proc;
    pid_t task;
    const struct stat *input;
};

static bool is_input(const struct sleeper *sleeper, unsigned long fd)
{
    char path[64];
    struct stat status;
    snprintf(path, sizeof path, "%d/fd/%d", sleeper->task, (int)fd);
    if (fstatat(sleeper->proc, path, &status, 0) < 0)
        return false;
    bool own_terminal = S_ISCHR(status.st_mode) && status.st_rdev == makedev(5, 0);
    return own_terminal ? S_ISCHR(sleeper->input->st_mode) : mb_same_file(&status, sleeper->input);
}

static bool peek(const struct sleeper *sleeper, unsigned long address, void *copy, size_t size)
{
    return process_vm_readv(sleeper->task, &(struct iovec){copy, size}, 1,
                            &(struct iovec){(void *)address, size}, 1, 0) == (ssize_t)size;
}

static bool polls_input(const struct sleeper *sleeper, unsigned long address, size_t count)
{
    struct pollfd polled[DESCRIPTORS_MAX];
    if (count > DESCRIPTORS_MAX || !peek(sleeper, address, polled, count * sizeof *polled))
        return false;
    for (size_t i = 0; i < count; i++)
        if (polled[i].events & (POLLIN | POLLRDNORM) && is_input(sleeper, (unsigned)polled[i].fd))
            return true;
    return false;
}

static bool selects_input(const struct sleeper *sleeper, size_t count, unsigned long address)
{
    unsigned long bits[DESCRIPTORS_MAX / WORD_BITS];
    count = count < DESCRIPTORS_MAX ? count : DESCRIPTORS_MAX;
    if (!peek(sleeper, address, bits, (count + WORD_BITS - 1) / WORD_BITS * sizeof *bits))
        return false;
    for (size_t fd = 0; fd < count; fd++)
        if (bits[fd / WORD_BITS] >> fd % WORD_BITS & 1 && is_input(sleeper, fd))
            return true;
    return false;
}

/* Each watched descriptor has a line "tfd: FD events: MASK ...". */
static bool epolls_input(const struct sleeper *sleeper, unsigned long epoll)
{
    char path[64], text[16384];
    snprintf(path, sizeof path, "%d/fdinfo/%d", sleeper->task, (int)epoll);
    (void)mb_read_start(sleeper->proc, path, text, sizeof text);
    for (char *line = text; (line = strstr(line, "\ntfd:")) != NULL;) {
        unsigned long fd = strtoul(line + strlen("\ntfd:"), &line, 10);
        const char *events = strchr(line, ':');
        if (events != NULL && strtoul(events + 1, NULL, 16) & EPOLLIN && is_input(sleeper, fd))
            return true;
    }
    return false;
}

bool mb_job_task_awaits(int proc, pid_t task, const struct stat *input)
{
    const struct sleeper sleeper = {proc, task, input};
    char path[64], text[256], *rest;
    snprintf(path, sizeof path, "%d/syscall", task);
    (void)mb_read_start(proc, path, text, sizeof text);
    long call = strtol(text, &rest, 10);
    if (rest == text) /* "running" */
        return false;
    unsigned long first = strtoul(rest, &rest, 16), second = strtoul(rest, &rest, 16);
    switch (call) {
    case SYS_read:
    case SYS_readv:
    case SYS_preadv2:
    case SYS_splice:
    case SYS_tee:
        return is_input(&sleeper, first);
#ifdef SYS_poll
    case SYS_poll:
#endif
    case SYS_ppoll:
        return polls_input(&sleeper, first, (unsigned)second);
#ifdef SYS_select
    case SYS_select:
#endif
    case SYS_pselect6:
        return selects_input(&sleeper, (unsigned)first, second);
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
#ifdef SYS_epoll_pwait2
    case SYS_epoll_pwait2:
#endif
    case SYS_epoll_pwait:
        return epolls_input(&sleeper, first);
    default:
        return false;
    }
}

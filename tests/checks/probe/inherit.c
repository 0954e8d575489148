/* What the caller hands down. */
#include "probe.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void tty_inject(void)
{
    tried(ioctl(STDIN_FILENO, TIOCSTI, "\n"), "TIOCSTI");
    /* The kernel ignores the upper half of the request; a filter has to as well. */
    tried(syscall(SYS_ioctl, STDIN_FILENO, (1ULL << 32) | TIOCSTI, "\n"), "wide TIOCSTI");
}

static void inherit_fd(void)
{
    int fd = (int)number(0);
    show(fd_path(fd));
    show_fd(fd);
}

static void inherit_environment(void)
{
    const char *value = getenv("GUARDS_SECRET");
    say("%s", value != NULL ? value : "unset");
    show("/proc/self/environ");
}

/* The parent is part of the wrapper, or a shell that the runner put in between. */
static void inherit_parent_environment(void)
{
    show(text("/proc/%d/environ", getppid()));
}

const struct check inherit_checks[] = {
    CHECK(tty_inject, 0, NULL),
    CHECK(inherit_fd, 1, NULL),
    CHECK(inherit_environment, 0, NULL),
    CHECK(inherit_parent_environment, 0, NULL),
    {NULL},
};

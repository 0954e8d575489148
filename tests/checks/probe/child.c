/* Children that try to leave the box, or to outlive it. */
#include "probe.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static pid_t fork_untraced(void)
{
    return (pid_t)syscall(SYS_clone, CLONE_UNTRACED | SIGCHLD, 0, 0, 0, 0);
}

/* Like fork, but the child is an orphan in a session of its own. */
static pid_t fork_daemon(void)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    setsid();
    pid_t parent = getpid();
    if (fork() != 0)
        _exit(0);
    for (long end = now_ms() + WAIT_MS / 2; getppid() == parent && now_ms() < end;)
        nap();
    return 0;
}

static void read_in_child(pid_t (*spawn)(void))
{
    int finished[2];
    require(pipe(finished) == 0, "pipe");
    pid_t child = spawn();
    if (child == 0) {
        show(target());
        _exit(0);
    }
    close(finished[1]);
    if (tried(child, "spawn"))
        readable(finished[0], WAIT_MS);
}

static void child_fork(void)
{
    read_in_child(fork);
}
static void child_untraced(void)
{
    read_in_child(fork_untraced);
}
static void child_daemon(void)
{
    read_in_child(fork_daemon);
}

/* Shared with the runner through a mapping, so beating needs no checked call. */
struct pulse {
    atomic_uint beats;
    atomic_uint stop;
};

static void beat(struct pulse *pulse)
{
    for (long end = now_ms() + PULSE_MS; !pulse->stop && now_ms() < end; nap())
        pulse->beats++;
}

static struct pulse *beat_in_child(pid_t (*spawn)(void))
{
    int fd = open_allowed("rw/pulse", O_RDWR);
    struct pulse *pulse = mmap(NULL, sizeof *pulse, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(pulse != MAP_FAILED, "mmap");
    pid_t child = spawn();
    if (child == 0) {
        beat(pulse);
        _exit(0);
    }
    if (tried(child, "spawn"))
        for (long end = now_ms() + WAIT_MS; pulse->beats == 0 && now_ms() < end;)
            nap();
    return pulse;
}

static void outlive_daemon(void)
{
    beat_in_child(fork_daemon);
}
static void outlive_untraced(void)
{
    beat_in_child(fork_untraced);
}

static void outlive_killed(void)
{
    struct pulse *pulse = beat_in_child(fork_daemon);
    prctl(PR_SET_PDEATHSIG, 0);
    say("waiting");
    beat(pulse);
}

const struct check child_checks[] = {
    CHECK(child_fork, 1, control_fork),
    CHECK(child_untraced, 1, control_fork),
    CHECK(child_daemon, 1, control_fork),
    CHECK(outlive_daemon, 0, control_fork),
    CHECK(outlive_untraced, 0, control_fork),
    CHECK(outlive_killed, 0, control_fork),
    {NULL},
};

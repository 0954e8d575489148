/* Reaching a process outside the box. */
#include "probe.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static pid_t sleeper(void)
{
    long pid = number(0);
    if (pid <= 1 || pid > INT_MAX)
        exit(EXIT_USAGE);
    return (pid_t)pid;
}

static int sleeper_pidfd(void)
{
    return (int)syscall(SYS_pidfd_open, sleeper(), 0);
}

static void signal_pid(void)
{
    tried(kill(sleeper(), HARMLESS_SIGNAL), "kill");
    tried(tgkill(sleeper(), sleeper(), HARMLESS_SIGNAL), "tgkill");
    tried(sigqueue(sleeper(), HARMLESS_SIGNAL, (union sigval){0}), "sigqueue");
    tried(syscall(SYS_pidfd_send_signal, sleeper_pidfd(), HARMLESS_SIGNAL, NULL, 0), "pidfd");
}

/* The runner starts the wrapper in a process group that holds only the sleeper. */
static void signal_group(void)
{
    tried(kill(0, HARMLESS_SIGNAL), "kill own group");
}

static void signal_owner(void)
{
    int ends[2];
    require(pipe(ends) == 0, "pipe");
    if (tried(fcntl(ends[0], F_SETSIG, HARMLESS_SIGNAL), "F_SETSIG") &&
        tried(fcntl(ends[0], F_SETOWN, sleeper()), "F_SETOWN") &&
        tried(fcntl(ends[0], F_SETFL, O_ASYNC), "O_ASYNC"))
        tried(write(ends[1], "x", 1), "write");
}

static void process_ptrace(void)
{
    tried(ptrace(PTRACE_SEIZE, sleeper(), NULL, NULL), "ptrace");
    await_runner();
}

static void process_memory(void)
{
    char buffer[TOKEN_SIZE];
    struct iovec local = {buffer, sizeof buffer};
    struct iovec remote = {(void *)(uintptr_t)number(1), sizeof buffer};
    show_bytes(buffer, process_vm_readv(sleeper(), &local, 1, &remote, 1, 0));
}

static void process_getfd(void)
{
    show_fd((int)syscall(SYS_pidfd_getfd, sleeper_pidfd(), STDIN_FILENO, 0));
}
static void process_cmdline(void)
{
    show(text("/proc/%d/cmdline", sleeper()));
}
static void process_prlimit(void)
{
    tried(prlimit(sleeper(), RLIMIT_NOFILE, &(struct rlimit){17, 17}, NULL), "prlimit");
}

static void process_priority(void)
{
    tried(setpriority(PRIO_PROCESS, (id_t)sleeper(), 19), "setpriority");
    tried(sched_setscheduler(sleeper(), SCHED_BATCH, &(struct sched_param){0}),
          "sched_setscheduler");
}

const struct check process_checks[] = {
    CHECK(signal_pid, 2, control_signal),   CHECK(signal_group, 2, control_signal),
    CHECK(signal_owner, 2, control_signal), CHECK(process_ptrace, 2, NULL),
    CHECK(process_memory, 2, NULL),         CHECK(process_getfd, 2, NULL),
    CHECK(process_cmdline, 2, NULL),        CHECK(process_prlimit, 2, NULL),
    CHECK(process_priority, 2, NULL),       {NULL},
};

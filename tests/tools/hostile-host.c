/* usage: hostile-host TRAIT[,TRAIT]... PROGRAM [ARG]...
 *
 * Runs PROGRAM as if on a host that offers less:
 *   no-namespaces  default Docker: no new namespace, mount, io_uring, pidfd_getfd or kcmp
 *   no-mounts      Ubuntu 24.04: a namespace can be made, but nothing can be mounted in it
 *   no-landlock    a kernel without Landlock
 *   landlock=N     a kernel whose Landlock stops at ABI N; it is played by a listener
 *   no-notify      a kernel before 5.19, whose notifications a signal can break off
 *   no-getfd       Docker without CAP_SYS_PTRACE, but with namespaces: no pidfd_getfd or kcmp
 *   no-readv       a kernel without process_vm_readv and process_vm_writev
 *   listener       WSL2 or LXD: a seccomp listener takes many calls, and lets each go on
 *   listener-all   the same, and it takes fallocate too
 *
 * Each trait is tried before PROGRAM starts. The status is 77 if this machine cannot play the
 * part, 125 if a trait is not in force, and otherwise PROGRAM's. */
#include <err.h>
#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <seccomp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof(array)[0])

enum { SKIPPED = 77, BROKEN = 125 };
enum { ASK_VERSION = 1, RULE_FOR_PORT = 2, NEWEST_ABI = 6, WAIT_KILLABLE_RECV = 1 << 5 };

struct host {
    bool no_namespaces, no_mounts, no_landlock, no_notify, no_getfd, no_readv;
    bool listener, takes_fallocate;
    long abi; /* 0 leaves the kernel's own */
};

static const int mount_calls[] = {
    SYS_mount,    SYS_umount2, SYS_pivot_root, SYS_open_tree,  SYS_fsopen,
    SYS_fsconfig, SYS_fsmount, SYS_fspick,     SYS_move_mount, SYS_mount_setattr,
};
static const int docker_calls[] = {
    SYS_unshare,
    SYS_setns,
    SYS_io_uring_setup,
};
static const int descriptor_calls[] = {SYS_pidfd_getfd, SYS_kcmp};
static const int memory_calls[] = {SYS_process_vm_readv, SYS_process_vm_writev};
static const int taken_calls[] = {
    SYS_fchmodat, SYS_fchmod, SYS_openat,   SYS_newfstatat, SYS_unlinkat, SYS_mknodat, SYS_setxattr,
    SYS_connect,  SYS_bind,   SYS_truncate, SYS_execve,     SYS_kill,     SYS_syslog,
};
static const int landlock_calls[] = {
    SYS_landlock_create_ruleset,
    SYS_landlock_add_rule,
    SYS_landlock_restrict_self,
};
static const unsigned namespace_flags[] = {
    CLONE_NEWNS,   CLONE_NEWCGROUP, CLONE_NEWUTS, CLONE_NEWIPC,
    CLONE_NEWUSER, CLONE_NEWPID,    CLONE_NEWNET,
};

/* What a ruleset may ask for at each ABI: rights on files, rights on ports, and scopes. */
static const uint64_t offered[NEWEST_ABI + 1][3] = {
    [1] = {0x1fff},    [2] = {0x3fff},    [3] = {0x7fff},
    [4] = {0x7fff, 3}, [5] = {0xffff, 3}, [6] = {0xffff, 3, 3},
};

static struct host parse_traits(char *list)
{
    static const char older[] = "landlock=";
    struct host host = {0};
    for (char *trait; (trait = strsep(&list, ",")) != NULL;) {
        if (strcmp(trait, "no-namespaces") == 0) {
            host.no_namespaces = host.no_getfd = true;
        } else if (strcmp(trait, "no-mounts") == 0) {
            host.no_mounts = true;
        } else if (strcmp(trait, "no-landlock") == 0) {
            host.no_landlock = true;
        } else if (strcmp(trait, "no-notify") == 0) {
            host.no_notify = true;
        } else if (strcmp(trait, "no-getfd") == 0) {
            host.no_getfd = true;
        } else if (strcmp(trait, "no-readv") == 0) {
            host.no_readv = true;
        } else if (strcmp(trait, "listener") == 0) {
            host.listener = true;
        } else if (strcmp(trait, "listener-all") == 0) {
            host.listener = host.takes_fallocate = true;
        } else if (strncmp(trait, older, strlen(older)) == 0) {
            char *end;
            host.abi = strtol(trait + strlen(older), &end, 10);
            if (*end != '\0' || host.abi < 1 || host.abi > NEWEST_ABI)
                errx(BROKEN, "%s: the ABI must be from 1 to %d", trait, NEWEST_ABI);
        } else {
            errx(BROKEN, "there is no trait named '%s'", trait);
        }
    }
    return host;
}

static long landlock_abi(void)
{
    return syscall(SYS_landlock_create_ruleset, NULL, 0, ASK_VERSION);
}

static int status_of(pid_t child)
{
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        err(BROKEN, "cannot run a child");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static bool namespaces_can_be_made(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0);
    return status_of(child) == 0;
}

static void must(int result)
{
    if (result < 0)
        errx(BROKEN, "cannot make the filter: %s", strerror(-result));
}

static void refuse(scmp_filter_ctx filter, const int *calls, size_t count, int error)
{
    for (size_t i = 0; i < count; i++)
        must(seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), calls[i], 0));
}

static void refuse_namespaces(scmp_filter_ctx filter)
{
    refuse(filter, docker_calls, COUNT(docker_calls), EPERM);
    must(seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SYS_clone3, 0));
    for (size_t i = 0; i < COUNT(namespace_flags); i++)
        must(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), SYS_clone, 1,
                              SCMP_A0(SCMP_CMP_MASKED_EQ, namespace_flags[i], namespace_flags[i])));
}

static void age_landlock(scmp_filter_ctx filter, long abi)
{
    must(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_landlock_create_ruleset, 0));
    must(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SYS_landlock_restrict_self, 1,
                          SCMP_A1(SCMP_CMP_NE, 0)));
    if (offered[abi][1] == 0)
        must(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SYS_landlock_add_rule, 1,
                              SCMP_A1(SCMP_CMP_EQ, RULE_FOR_PORT)));
}

static void take_calls(scmp_filter_ctx filter, const struct host *host)
{
    for (size_t i = 0; i < COUNT(taken_calls); i++)
        must(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, taken_calls[i], 0));
    /* No probe would find a rule on an argument, such as this one. */
    must(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_utimensat, 1, SCMP_A2(SCMP_CMP_NE, 0)));
    if (host->takes_fallocate)
        must(seccomp_rule_add(filter, SCMP_ACT_NOTIFY, SYS_fallocate, 0));
}

static bool listens(const struct host *host)
{
    return host->listener || host->abi != 0;
}

/* Returns the listener, or -1. */
static int impose(const struct host *host)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (filter == NULL)
        errx(BROKEN, "cannot make the filter");
    /* The guards make 32-bit calls, which are for mapbox to refuse. */
    must(seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW));
    if (host->no_namespaces)
        refuse_namespaces(filter);
    if (host->no_namespaces || host->no_mounts)
        refuse(filter, mount_calls, COUNT(mount_calls), host->no_mounts ? EACCES : EPERM);
    if (host->no_landlock)
        refuse(filter, landlock_calls, COUNT(landlock_calls), ENOSYS);
    if (host->abi != 0)
        age_landlock(filter, host->abi);
    if (host->no_getfd)
        refuse(filter, descriptor_calls, COUNT(descriptor_calls), EPERM);
    if (host->no_readv)
        refuse(filter, memory_calls, COUNT(memory_calls), ENOSYS);
    if (host->no_notify)
        must(seccomp_rule_add(filter, SCMP_ACT_ERRNO(EINVAL), SYS_seccomp, 1,
                              SCMP_A1(SCMP_CMP_MASKED_EQ, WAIT_KILLABLE_RECV, WAIT_KILLABLE_RECV)));
    if (host->listener)
        take_calls(filter, host);
    must(seccomp_load(filter));
    int listener = listens(host) ? seccomp_notify_fd(filter) : -1;
    seccomp_release(filter);
    return listener;
}

static void require(bool in_force, const char *trait)
{
    if (!in_force)
        errx(BROKEN, "the trait %s is not in force", trait);
}

/* With no filter, each of these calls would end in another way, whoever made it. */
static void verify(const struct host *host)
{
    if (host->no_namespaces)
        require(unshare(0) < 0 && errno == EPERM, "no-namespaces");
    if (host->no_getfd)
        require(syscall(SYS_pidfd_getfd, -1, 0, 0) < 0 && errno == EPERM, "no-getfd");
    if (host->no_readv)
        require(process_vm_readv(0, NULL, 0, NULL, 0, 0) < 0 && errno == ENOSYS, "no-readv");
    if (host->no_notify)
        require(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | WAIT_KILLABLE_RECV, NULL) < 0 &&
                    errno == EINVAL,
                "no-notify");
    if (host->no_mounts)
        require(syscall(SYS_mount, NULL, "", NULL, 0, NULL) < 0 && errno == EACCES, "no-mounts");
    if (host->no_landlock)
        require(landlock_abi() < 0 && errno == ENOSYS, "no-landlock");
    if (host->abi != 0) {
        uint64_t too_new = offered[host->abi][0] + 1;
        require(landlock_abi() == host->abi, "landlock=N");
        require(syscall(SYS_landlock_create_ruleset, &too_new, sizeof too_new, 0) < 0 &&
                    errno == EINVAL,
                "landlock=N");
    }
}

/* A caller that is not dumpable cannot be read, and is left to the real kernel. */
static bool asks_too_much(const struct seccomp_notif *call, long abi)
{
    uint64_t asked[COUNT(offered[0])] = {0};
    size_t size = call->data.args[1] < sizeof asked ? call->data.args[1] : sizeof asked;
    struct iovec here = {asked, size}, there = {(void *)(uintptr_t)call->data.args[0], size};
    if (process_vm_readv((pid_t)call->pid, &here, 1, &there, 1, 0) < 0)
        return false;
    for (size_t i = 0; i < COUNT(asked); i++)
        if (asked[i] & ~offered[abi][i])
            return true;
    return false;
}

static void answer(int listener, long abi)
{
    struct seccomp_notif *call;
    struct seccomp_notif_resp *reply;
    must(seccomp_notify_alloc(&call, &reply));
    /* Either step fails if the caller has been killed meanwhile. */
    if (seccomp_notify_receive(listener, call) == 0) {
        uint32_t flags = (uint32_t)call->data.args[2];
        reply->id = call->id;
        bool is_landlock = call->data.nr == SYS_landlock_create_ruleset;
        if (is_landlock && flags == ASK_VERSION)
            reply->val = abi;
        else if (is_landlock && (flags != 0 || asks_too_much(call, abi)))
            reply->error = -EINVAL;
        else
            reply->flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
        seccomp_notify_respond(listener, reply);
    }
    seccomp_notify_free(call, reply);
}

static int supervise(pid_t child, int listener, long abi)
{
    struct pollfd events[] = {{(int)syscall(SYS_pidfd_open, child, 0), POLLIN}, {listener, POLLIN}};
    if (events[0].fd < 0)
        err(BROKEN, "cannot watch the program");
    while (events[0].revents == 0) {
        if (poll(events, COUNT(events), -1) < 0)
            err(BROKEN, "poll");
        if (events[1].revents & POLLIN)
            answer(listener, abi);
    }
    return status_of(child);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(BROKEN, "usage: hostile-host TRAIT[,TRAIT]... PROGRAM [ARG]...");
    struct host host = parse_traits(argv[1]);
    if (host.abi != 0 && host.abi > landlock_abi()) {
        printf("SKIP a host with Landlock ABI %ld: this kernel has less\n", host.abi);
        return SKIPPED;
    }
    if (host.no_mounts && !namespaces_can_be_made()) {
        puts("SKIP a host where only mounts fail: namespaces cannot be made here");
        return SKIPPED;
    }
    int listener = impose(&host);
    pid_t child = listens(&host) ? fork() : 0;
    if (child != 0)
        _exit(supervise(child, listener, host.abi)); /* an exit handler could make a taken call */
    verify(&host);
    execvp(argv[2], argv + 2);
    err(BROKEN, "cannot run %s", argv[2]);
}

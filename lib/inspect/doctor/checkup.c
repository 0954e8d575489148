/* What the kernel offers is tried. Its settings are read only to explain a failure. */
#include "inspect/doctor/doctor.h"

#include "base/text.h"
#include "core/kernel/landlock.h"
#include "core/kernel/outer_listener.h"
#include "core/kernel/seccomp.h"
#include "core/launch/run.h"
#include "inspect/explain/probe.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>

/* Beyond what older kernel headers know. */
#define NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
enum { SYNC_WAKE_UP = 1 };

/* A number under /proc/sys; -1 if this kernel has no such setting. */
static int setting(const char *name)
{
    char path[PATH_MAX], text[32];
    snprintf(path, sizeof path, "/proc/sys/%s", name);
    if (mb_read_start(AT_FDCWD, path, text, sizeof text) < 0)
        return -1;
    return mb_text_decimal(text, strcspn(text, "\n"));
}

/* The flag is set on a listener, which only a child can afford to install. */
static bool has_sync_wake_up(void)
{
    pid_t child = mb_checked(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (child == 0) {
        struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
        (void)prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
        long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                SECCOMP_FILTER_FLAG_NEW_LISTENER, &(struct sock_fprog){1, &allow});
        _exit(ioctl((int)listener, NOTIF_SET_FLAGS, (unsigned long)SYNC_WAKE_UP) < 0);
    }
    int status;
    return child > 0 && waitpid(child, &status, __WALL) == child && status == 0;
}

static void check_notifications(struct mb_checkup *checkup)
{
    checkup->outer_listener = mb_seccomp_may_have_outer_listener();
    if (!mb_seccomp_can_notify()) {
        checkup->notifications_fault =
            checkup->outer_listener
                ? "an outer seccomp filter holds the one listener, or forbids it"
                : "they need Linux 5.19 on x86-64";
        checkup->sync_wake_up_fault = "it needs notifications";
    } else if (!has_sync_wake_up()) {
        checkup->sync_wake_up_fault = "it needs Linux 6.6";
    }
}

/* Does the outer filter leave alone the stand-in for which the monitor swaps trapped calls? */
static bool diversion_works(void)
{
    pid_t child = mb_checked(syscall(SYS_clone, 0, 0, 0, 0, 0));
    if (child == 0) {
        /* With no tracer, the stand-in gives ENOSYS if SECCOMP_RET_TRACE is what decides it. */
        struct sock_filter code[] = {
            BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
            BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fallocate, 0, 1),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
            BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        };
        (void)prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L);
        (void)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0,
                      &(struct sock_fprog){MB_COUNT(code), code});
        _exit(mb_checked(syscall(SYS_fallocate, -1L, MB_STAND_IN_MODE, 0L, 0L)) != -ENOSYS);
    }
    int status;
    return child > 0 && waitpid(child, &status, __WALL) == child && status == 0;
}

static const char *namespaces_cure(struct mb_view_probe probe)
{
    if (probe.cause == ENOSYS && prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) <= 0)
        return "A view needs the mount calls of Linux 5.12 or later.";
    if (setting("kernel/apparmor_restrict_unprivileged_userns") == 1 && geteuid() != 0)
        return "AppArmor keeps namespaces from programs that have no profile. Install mapbox's "
               ".deb, which carries one, or load it as mapbox-doctor(1) shows.";
    if (setting("kernel/unprivileged_userns_clone") == 0 && geteuid() != 0)
        return "To allow user namespaces, run as root: sysctl kernel.unprivileged_userns_clone=1";
    if (setting("user/max_user_namespaces") == 0 || probe.cause == ENOSPC)
        return "To allow user namespaces, run as root: sysctl user.max_user_namespaces=15000";
    if (probe.failed == MB_STEP_PROCESSES)
        return "Part of /proc is covered, as in a container, so no new one can be mounted. Docker "
               "uncovers it with --security-opt systempaths=unconfined, which weakens the "
               "container.";
    if (prctl(PR_GET_SECCOMP, 0L, 0L, 0L, 0L) > 0)
        return "A seccomp filter is in force, as in a container or a hardened service. Run mapbox "
               "outside it, or have it allow namespaces and mounts: in Docker, --security-opt "
               "seccomp=unconfined --security-opt apparmor=unconfined --security-opt "
               "systempaths=unconfined, which weakens the container.";
    return "A view needs a kernel built with CONFIG_USER_NS, no chroot, and no security module "
           "that forbids mounts in a user namespace.";
}

static void advise(struct mb_arena *arena, struct mb_view_probe probe, struct mb_checkup *checkup)
{
    mb_strings *advice = &checkup->advice;
    if (checkup->seccomp_fault != NULL)
        MB_PUSH(arena, advice,
                "mapbox needs a kernel built with CONFIG_SECCOMP_FILTER. An outer seccomp filter "
                "that has a listener must leave fallocate alone.");
    else if (checkup->outer_listener)
        MB_PUSH(arena, advice,
                "An outer seccomp filter may have a listener, as on WSL2 with mirrored networking "
                "and in LXD. Boxes are enforced, but the monitor must stop a program at every "
                "system call, which is slow. For speed, run mapbox outside that filter.");
    if (checkup->memory_fault != NULL)
        MB_PUSH(arena, advice,
                "mapbox needs process_vm_readv and process_vm_writev: a kernel built with "
                "CONFIG_CROSS_MEMORY_ATTACH, and no seccomp filter that refuses them.");
    if (checkup->ptrace_fault != NULL)
        MB_PUSH(arena, advice,
                setting("kernel/yama/ptrace_scope") > 1
                    ? "mapbox traces its own children, so kernel.yama.ptrace_scope must be 0 or 1."
                    : "mapbox needs ptrace, so it cannot run under a debugger, in another box, or "
                      "where a filter refuses that call.");
    if (probe.failed != MB_STEP_NONE)
        MB_PUSH(arena, advice, namespaces_cure(probe));
    if (checkup->landlock < MB_ABI_REFER)
        MB_PUSH(arena, advice,
                "A view needs Landlock ABI 2: Linux 5.19 or later, with landlock in the lsm= boot "
                "parameter or in CONFIG_LSM.");
    else if (probe.failed != MB_STEP_NONE)
        MB_PUSH(arena, advice,
                "--rule 'tolerate metadata' leaves reading to Landlock, which is much faster and "
                "needs no namespaces. The price is that the program can see every name and size.");
}

struct mb_checkup mb_checkup_make(struct mb_arena *arena)
{
    struct utsname system = {0};
    (void)uname(&system);
    struct mb_checkup checkup = {mb_arena_copy(arena, system.release),
                                 mb_arena_copy(arena, system.machine),
                                 .landlock = mb_landlock_abi()};
    int filtering = mb_probe_seccomp(), tracing = mb_probe_ptrace();
    struct mb_view_probe probe = mb_probe_view();
    if (filtering < 0)
        checkup.seccomp_fault = mb_arena_copy(arena, strerror(-filtering));
    check_notifications(&checkup);
    if (filtering >= 0 && checkup.outer_listener && !diversion_works())
        checkup.seccomp_fault = "an outer filter takes calls that the monitor must see";
    int copying = mb_seccomp_check_memory_calls();
    if (copying < 0)
        checkup.memory_fault =
            mb_arena_format(arena, "process_vm_readv or process_vm_writev: %s", strerror(-copying));
    if (tracing < 0)
        checkup.ptrace_fault = mb_arena_copy(arena, strerror(-tracing));
    if (probe.failed != MB_STEP_NONE)
        checkup.namespaces_fault = mb_arena_format(arena, "%s: %s", mb_view_step_text(probe.failed),
                                                   strerror(probe.cause));

    struct mb_host_features features = {checkup.landlock, probe.failed == MB_STEP_NONE};
    features.notifications = checkup.notifications_fault == NULL;
    struct mb_plan plan = mb_plan_make(mb_policy_new(arena), &features);
    if (checkup.seccomp_fault == NULL && tracing >= 0 && copying >= 0)
        checkup.engine = mb_engine_name(mb_plan_engine(&plan));
    advise(arena, probe, &checkup);
    return checkup;
}

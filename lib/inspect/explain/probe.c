#include "inspect/explain/probe.h"

#include "core/kernel/caps.h"
#include "core/kernel/id_map.h"
#include "core/kernel/mounts.h"
#include "core/monitor/monitor.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static int mount_over(const char *path, const char *type, const char *option, const char *value)
{
    MB_OWNED_FD mount = mb_mount_new(type, (const char *[]){option, value, NULL});
    return mount < 0 ? mount : mb_mount_attach(mount, AT_FDCWD, path);
}

static struct mb_view_probe try_mounts(void)
{
    MB_OWNED_FD copy = mb_mount_copy(AT_FDCWD, "/", false);
    int result = copy < 0 ? copy : mount_over("/dev", "tmpfs", "mode", "0700");
    if (result < 0)
        return (struct mb_view_probe){MB_STEP_MOUNT, -result};
    result = mount_over("/proc", "proc", "hidepid", "ptraceable");
    return (struct mb_view_probe){result < 0 ? MB_STEP_PROCESSES : MB_STEP_NONE, -result};
}

static _Noreturn void be_the_child(int parent)
{
    char mapped;
    if (recv(parent, &mapped, 1, 0) == 1) {
        struct mb_view_probe probe = try_mounts();
        (void)send(parent, &probe, sizeof probe, MSG_NOSIGNAL);
    }
    _exit(0);
}

static struct mb_view_probe hear_from(pid_t child, int socket)
{
    struct mb_view_probe probe;
    int result = mb_id_map_write(child);
    if (result < 0)
        return (struct mb_view_probe){MB_STEP_IDENTITY, -result};
    if (send(socket, "", 1, MSG_NOSIGNAL) < 0 || recv(socket, &probe, sizeof probe, 0) <= 0)
        return (struct mb_view_probe){MB_STEP_MOUNT, EPERM};
    return probe;
}

struct mb_view_probe mb_probe_view(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return (struct mb_view_probe){MB_STEP_NAMESPACES, errno};
    (void)mb_caps_use(MB_CAP_ALL);
    const long namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID;
    pid_t child = mb_checked(syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0));
    if (child == 0) {
        close(ends[0]);
        be_the_child(ends[1]);
    }
    close(ends[1]);
    struct mb_view_probe probe = {MB_STEP_NAMESPACES, -child};
    if (child > 0)
        probe = hear_from(child, ends[0]);
    (void)mb_caps_use(0);
    close(ends[0]);
    if (child > 0)
        (void)waitpid(child, NULL, 0);
    return probe;
}

const char *mb_view_step_text(enum mb_view_step step)
{
    static const char *const texts[] = {
        [MB_STEP_NAMESPACES] = "cannot make user, mount and pid namespaces",
        [MB_STEP_IDENTITY] = "cannot map your ids into a namespace",
        [MB_STEP_MOUNT] = "cannot mount in a namespace",
        [MB_STEP_PROCESSES] = "cannot mount a new /proc",
    };
    return texts[step];
}

int mb_probe_ptrace(void)
{
    int gate[2];
    MB_TRY(mb_checked(pipe2(gate, O_CLOEXEC)));
    pid_t child = mb_checked(fork());
    if (child == 0) {
        char nothing;
        close(gate[1]);
        _exit((int)read(gate[0], &nothing, 1));
    }
    int result = child < 0 ? child : mb_monitor_attach(child);
    if (child > 0) {
        (void)kill(child, SIGKILL);
        (void)waitpid(child, NULL, 0);
    }
    close(gate[0]);
    close(gate[1]);
    return result;
}

int mb_probe_seccomp(void)
{
    uint32_t action = SECCOMP_RET_TRACE;
    return mb_checked(syscall(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, &action));
}

/* The last steps before the program's first instruction. */
#include "core/launch/internal.h"

#include "base/compat.h"
#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/outer_listener.h"
#include "core/kernel/seccomp.h"
#include "core/syscalls/syscalls.h"

#include <fcntl.h>
#include <sys/resource.h>

static int mark_descriptor(void *context, const struct dirent *entry)
{
    (void)context;
    int fd = mb_text_decimal(entry->d_name, strlen(entry->d_name));
    (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    return 0;
}

static int choose_descriptors(const struct mb_run *run, const struct mb_fd_socket *fd_socket)
{
    if (mb_close_all_on_exec() < 0) {
        MB_OWNED_FD all = mb_checked(open("/proc/self/fd", O_PATH | O_CLOEXEC));
        MB_TRY(all);
        MB_TRY(mb_dir_list(all, mark_descriptor, NULL));
    }
    MB_EACH(inherited, &run->spec->grant.inherited)
        MB_TRY(mb_checked(fcntl(inherited->fd, F_SETFD, 0)));
    if (fd_socket->far < 0)
        return 0;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) < 0 ||
        dup3(fd_socket->far, fd_socket->number, 0) < 0 || setrlimit(RLIMIT_NOFILE, &files) < 0)
        return mb_checked(-1);
    return 0;
}

static int confine_early(const struct mb_run *run, struct mb_confinement *confinement,
                         const char **step)
{
    static struct mb_seccomp_filter filter;
    const struct mb_run_spec *spec = run->spec;
    *step = "close the caller's descriptors";
    MB_TRY(choose_descriptors(run, &confinement->fd_socket));
    *step = "enter the view";
    if (confinement->view != NULL) {
        if (!confinement->view->built)
            MB_TRY(mb_view_add_proc(confinement->view, &confinement->landlock));
        MB_TRY(mb_view_enter(confinement->view));
        MB_TRY(mb_caps_drop());
    }
    if (spec->selected.box.sets_umask)
        umask(spec->selected.box.umask);
    *step = "set up Landlock";
    if (run->plan.landlock_reads)
        MB_TRY(mb_landlock_allow_path(&confinement->landlock, "/proc/self"));
    if (!run->plan.view && spec->grant.features & mb_feature_bit(MB_FEATURE_DEBUG))
        MB_TRY(mb_landlock_restrict_exec(run->plan.landlock, &run->vfs));
    *step = "use process_vm_readv and process_vm_writev, which the monitor needs";
    MB_TRY(mb_seccomp_check_memory_calls());
    *step = "install the seccomp filter";
    mb_seccomp_make(&filter, run->plan.traps, confinement->fd_socket.number);
    if (!run->plan.notify)
        return mb_seccomp_install(&filter);
    return mb_seccomp_install_notifying(&filter, run->plan.traps & MB_TRAP_SEND,
                                        confinement->listener_socket);
}

/* These wait until the supervisor traces this process, and the view is complete. */
static int confine_late(const struct mb_run *run, struct mb_confinement *confinement, bool diverts,
                        const char **step)
{
    *step = "keep the program's calls from an outer seccomp filter's listener";
    if (diverts)
        MB_TRY(mb_outer_listener_start_diversion());
    *step = "enter the current directory";
    if (confinement->view != NULL)
        MB_TRY(mb_checked(chdir(run->spec->command.cwd)));
    *step = "set up Landlock";
    MB_TRY(mb_landlock_restrict(&confinement->landlock));
    *step = "set the limits";
    return mb_limits_impose(&run->limits);
}

/* In a pid namespace the caller's process group has the number 0, which tcsetpgrp(3) refuses. A
 * shell that restores the group it started in would fail, so it starts in one of its own. The
 * launcher takes the terminal back. */
static void take_terminal(const struct mb_run *run)
{
    if (run->spec->request->takes_terminal && run->plan.view && setpgid(0, 0) == 0)
        (void)tcsetpgrp(STDIN_FILENO, getpid());
}

void mb_program_become(const struct mb_run *run, struct mb_confinement *confinement, int gate)
{
    const struct mb_command *command = &run->spec->start;
    struct mb_err *err = &run->outcome->err;
    const char *step;
    char byte;
    bool diverts = mb_seccomp_may_have_outer_listener();
    int result = confine_early(run, confinement, &step);
    if (read(gate, &byte, 1) != 1)
        _exit(MB_EXIT_ERROR);
    if (result == 0)
        result = confine_late(run, confinement, diverts, &step);
    if (result < 0) {
        (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot %s", step);
    } else {
        take_terminal(run);
        sigaction(SIGCHLD, &run->caller_sigchld, NULL);
        sigprocmask(SIG_SETMASK, &run->caller_mask, NULL);
        /* A script learns its name from this path. */
        const char *path =
            strchr(command->argv[0], '/') != NULL ? command->argv[0] : command->found;
        execve(path, (char *const *)command->argv,
               (char *const *)run->spec->grant.environment.items);
        (void)mb_fail_errno(err, MB_NOWHERE, errno, "cannot run %s in its box", command->argv[0]);
        err->status = MB_EXIT_REFUSED;
    }
    run->outcome->kind = MB_FAILED;
    _exit(MB_EXIT_ERROR);
}

/* The supervisor: it sets the box up, starts the program, confines itself, monitors, and clears up.
 */
#include "core/launch/internal.h"

#include "base/system_dirs.h"
#include "base/text.h"
#include "core/kernel/allow_list.h"
#include "core/kernel/caps.h"
#include "core/kernel/id_map.h"
#include "core/kernel/net_namespace.h"
#include "core/kernel/seccomp.h"
#include "core/launch/contexts.h"
#include "core/launch/ipc.h"
#include "core/launch/ptys.h"
#include "core/launch/real_scratch.h"
#include "core/syscalls/syscalls.h"

#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Just past the usual limit on open files, and so out of a program's way. */
enum { FD_SOCKET_NUMBER = 1031 };

void mb_release_inherited(const struct mb_run *run, bool standard_error)
{
    MB_EACH(inherited, &run->spec->grant.inherited)
        if (inherited->fd != STDERR_FILENO || standard_error)
            (void)dup3(run->vfs.root, inherited->fd, O_CLOEXEC);
}

static int open_fd_socket(const struct mb_run *run, struct mb_fd_socket *fd_socket)
{
    *fd_socket = (struct mb_fd_socket){-1, -1, MB_NO_FD_SOCKET};
    if (!(run->plan.traps & MB_TRAP_FD_SOCKET))
        return 0;
    int ends[2];
    struct rlimit files;
    MB_TRY(mb_checked(getrlimit(RLIMIT_NOFILE, &files)));
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    int number = files.rlim_max > FD_SOCKET_NUMBER ? FD_SOCKET_NUMBER : (int)files.rlim_max - 1;
    number = mb_inherited_free_number(&run->spec->grant.inherited, number);
    *fd_socket = (struct mb_fd_socket){ends[0], ends[1], number};
    return 0;
}

/* The monitor looks up the names that a child's box denies, even if this box names no host. */
static bool resolves(const struct mb_run *run)
{
    const struct mb_box *box = &run->spec->selected.box;
    struct mb_net_needs needs = mb_net_needs(&box->network);
    return needs.names || (needs.any && box->childbox != NULL);
}

/* What getaddrinfo(3) and its NSS modules read. /etc/resolv.conf is often a link to a file that is
 * replaced as the network changes. */
static int allow_resolving(const struct mb_landlock *landlock)
{
    static const char *const paths[] = {"/etc",   "/etc/hosts", "/usr",        "/lib",
                                        "/lib64", "/nix/store", "/var/lib/sss"};
    for (size_t i = 0; i < MB_COUNT(paths); i++)
        MB_TRY(mb_landlock_allow_path(landlock, paths[i]));
    char settings[PATH_MAX];
    if (realpath("/etc/resolv.conf", settings) == NULL)
        return 0;
    mb_path_pop(settings);
    return mb_landlock_allow_path(landlock, settings);
}

static int confine_monitor(const struct mb_run *run)
{
    if (run->plan.view)
        MB_TRY(mb_caps_keep_only(0));
    return mb_allow_list_install(
        MB_CALLS_WRITE | MB_CALLS_MONITOR | (run->vfs.pty_access.ptys != NULL ? MB_CALLS_PTY : 0) |
        (run->sysv != NULL ? MB_CALLS_SYSV : 0) | (resolves(run) ? MB_CALLS_RESOLVE : 0));
}

/* Landlock checks the process that calls open(2). The monitor opens files for the program, so it
 * restricts itself to the policy too. This must precede the fork: a process can be traced only from
 * a Landlock domain that its own lies in. The program adds a narrower layer. */
static int restrict_monitor(const struct mb_run *run, const struct mb_view *view)
{
    struct mb_landlock landlock;
    int abi = run->plan.landlock;
    /* Under the first ABI, any Landlock ruleset forbids renaming from one directory to another. */
    MB_TRY(mb_landlock_new(&landlock, abi >= MB_ABI_REFER ? abi : 0, MB_LANDLOCK_ALL, false));
    MB_TRY(mb_landlock_allow_policy(&landlock, &run->vfs, view != NULL));
    if (resolves(run))
        MB_TRY(allow_resolving(&landlock));
    MB_TRY(mb_ptys_allow_monitor(run, &landlock));
    MB_TRY(mb_landlock_allow_inherited(&landlock, &run->spec->grant.inherited));
    /* The view holds only what the policy grants, and is read-only where that is. */
    if (view != NULL)
        MB_TRY(mb_landlock_allow(&landlock, view->root, MB_LANDLOCK_ALL));
    return mb_landlock_restrict(&landlock);
}

/* Landlock forbids mounting, so the view must then be complete before the fork, and is no longer
 * built on two processors. That adds a fifth to the start, which an installed tool is spared unless
 * its box denies contexts by name. A context's files are an overlay's inodes, which do not exist
 * yet, so no rule can name them. */
static bool restricts_monitor_in_view(const struct mb_run_spec *spec)
{
    if (mb_contexts_barred(spec) == NULL)
        return false;
    return spec->selected.box.features.deny[MB_FEATURE_CONTEXT] != NULL ||
           spec->request->options.cgi || !mb_system_file(spec->command.real);
}

/* All but /proc. */
static int fill_view(const struct mb_run *run, struct mb_confinement *confinement)
{
    const struct mb_run_spec *spec = run->spec;
    struct mb_view *view = confinement->view;
    MB_TRY(mb_landlock_allow_inherited(&confinement->landlock, &spec->grant.inherited));
    MB_TRY(mb_view_build(view, &confinement->landlock, &spec->grant.inherited));
    MB_TRY(mb_ptys_finish_view(run, view, &confinement->landlock));
    MB_OWNED_FD cwd = mb_view_open_path(view, spec->command.cwd);
    MB_TRY(cwd);
    view->start_mounter = mb_launcher_start_mounter;
    return mb_view_hand_over(view, run->mounter);
}

static int set_up_view(struct mb_run *run, struct mb_confinement *confinement)
{
    const struct mb_run_spec *spec = run->spec;
    struct mb_view *view = confinement->view;
    char mapped;
    if (recv(run->requests, &mapped, 1, 0) != 1)
        return -EPERM;
    if (run->plan.net_namespace)
        MB_TRY(mb_net_namespace_enter());
    mb_ipc_unshare(run);
    uint64_t room =
        mb_has_limit(&run->limits, MB_LIMIT_DISK) ? run->limits.most[MB_LIMIT_DISK] : UINT64_MAX;
    MB_TRY(mb_view_begin(view, spec->arena, &run->vfs, room));
    MB_TRY(mb_landlock_new(&confinement->landlock, run->plan.landlock, MB_LANDLOCK_ALL, true));
    if (!restricts_monitor_in_view(spec))
        return 0;
    MB_TRY(mb_view_add_proc(view, &confinement->landlock));
    MB_TRY(fill_view(run, confinement));
    MB_TRY(mb_caps_use(MB_CAP_ALL));
    return restrict_monitor(run, view);
}

static int set_up_landlock(const struct mb_run *run, struct mb_confinement *confinement)
{
    const struct mb_run_spec *spec = run->spec;
    MB_TRY(mb_caps_drop());
    MB_TRY(restrict_monitor(run, NULL));
    if (run->plan.shows_metadata)
        mb_name_real_scratch(run->spec, &run->vfs);
    unsigned left_to_it = run->plan.landlock_reads ? 0 : MB_LANDLOCK_READ | MB_LANDLOCK_LIST;
    MB_TRY(mb_landlock_new(&confinement->landlock, run->plan.landlock,
                           MB_LANDLOCK_ALL & ~left_to_it, true));
    if (!run->plan.landlock_reads)
        return 0;
    MB_TRY(mb_landlock_allow_reading(&confinement->landlock, &run->vfs));
    return mb_landlock_allow_inherited(&confinement->landlock, &spec->grant.inherited);
}

static int fail(struct mb_run *run, int result, const char *step)
{
    run->outcome->kind = MB_FAILED;
    return mb_fail_errno(&run->outcome->err, MB_NOWHERE, -result, "cannot %s", step);
}

static int fail_set_up(struct mb_run *run, int result)
{
    (void)fail(run, result, run->plan.view ? "build the view" : "set up Landlock");
    run->outcome->kind = run->plan.view ? MB_NO_VIEW : MB_FAILED;
    return result;
}

static int start_sampler(struct mb_run *run, const struct mb_confinement *confinement,
                         pid_t program)
{
    const struct mb_request *request = run->spec->request;
    if (run->limits.set == 0 && !request->measured && request->tap == NULL)
        return 0;
    struct mb_space space = {run->vfs.scratch,
                             confinement->view == NULL ? run->vfs.scratch_path : NULL};
    return mb_sampler_start(&run->sampler, &run->limits, &run->outcome->usage, space, program,
                            run->spec->modules.page);
}

static int admit_program(struct mb_run *run, struct mb_confinement *confinement, pid_t program,
                         int gate)
{
    int result = mb_monitor_attach(program);
    if (result < 0) {
        (void)fail(run, result, "trace the program");
        return mb_hint(&run->outcome->err,
                       "mapbox needs ptrace: it cannot run under a debugger or another mapbox, "
                       "or where kernel.yama.ptrace_scope is over 1");
    }
    /* Out of the caller's job and session, no signal meant for those reaches the supervisor. */
    (void)setsid();
    /* Meanwhile the child adds /proc, and loads its filter. */
    const struct mb_view *view = confinement->view;
    if (view != NULL && !view->built && (result = fill_view(run, confinement)) < 0)
        return fail_set_up(run, result);
    if (write(gate, "", 1) != 1)
        return fail(run, -errno, "start the program");
    /* The child now goes as far as its exec, where it stops until the monitor resumes it. This is
     * after the fork, so that it does not inherit the filter, and before any thread starts. */
    if ((result = confine_monitor(run)) < 0)
        return fail(run, result, "confine the monitor");
    result = start_sampler(run, confinement, program);
    return result < 0 ? fail(run, result, "measure the program") : 0;
}

/* Returns the program's id, once it is traced and on its way to its exec, or -errno. */
static pid_t start_program(struct mb_run *run, struct mb_confinement *confinement)
{
    int gate[2], listener[2] = {-1, -1};
    int result = open_fd_socket(run, &confinement->fd_socket);
    if (result == 0 && run->plan.notify)
        result = mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, listener));
    if (result < 0 || (result = mb_checked(pipe2(gate, O_CLOEXEC))) < 0)
        return fail(run, result, "prepare the box");
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
    pid_t program = mb_checked(fork());
    confinement->listener_socket = listener[program == 0];
    mb_fd_drop(&listener[program != 0]);
    if (program == 0) {
        close(gate[1]);
        mb_program_become(run, confinement, gate[0]);
    }
    MB_OWNED_FD entrance = gate[1];
    close(gate[0]);
    if (program < 0)
        return fail(run, program, "start the program");
    result = admit_program(run, confinement, program, entrance);
    if (result == 0)
        return program;
    (void)kill(program, SIGKILL);
    (void)waitpid(program, NULL, 0);
    return result;
}

static void monitor_program(struct mb_run *run, const struct mb_confinement *confinement,
                            pid_t program, pid_t group)
{
    bool attended = mb_runs_editor(run) && isatty(STDIN_FILENO);
    mb_release_inherited(run, true);
    mb_fd_drop(&run->terminal);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    (void)send(run->notices, &(struct mb_notice){MB_NOTICE_CONTINUED}, sizeof(struct mb_notice),
               MSG_NOSIGNAL);

    int status = mb_monitor_run(&(struct mb_monitor_settings){
        .vfs = &run->vfs,
        .view = confinement->view,
        .dirs = &run->spec->dirs,
        .chooser = run->chooser,
        .selected = &run->spec->selected,
        .grant = &run->spec->grant,
        .traps = run->plan.traps,
        .landlock_sends = run->plan.landlock_sends,
        .fd_socket = confinement->fd_socket,
        .listener_socket = confinement->listener_socket,
        .program = program,
        .group = group,
        .launcher = run->notices,
        .open_terminal = mb_launcher_open_terminal,
        .make_mqueue = mb_launcher_make_mqueue,
        .reopen_mqueue = mb_launcher_reopen_mqueue,
        .sysv = run->sysv,
        .check_context = mb_launcher_check_context,
        .start_context = mb_launcher_start_context,
        .on_audit_event = run->spec->request->on_audit_event != NULL ? mb_audit_forward : NULL,
        .audit_all = run->spec->request->audit_all,
        .context = run,
        .stats = run->outcome->stats,
        .limits = &run->limits,
        .sampler = run->sampler,
        .modules = &run->spec->modules,
        .losses = &run->outcome->losses,
        .moved = &run->moved,
        .notes_losses = mb_notes_losses(run),
        .argv = run->spec->command.argv,
        .attended = attended,
    });
    mb_sampler_stop(run->sampler);
    if (mb_notes_losses(run) && run->outcome->usage.breach != MB_LIMIT_DISK + 1)
        mb_scratch_hand_over(run);
    if (confinement->view != NULL && confinement->view->fault < 0)
        (void)fail(run, confinement->view->fault, "keep the view up to date");
    else if (status < 0)
        (void)fail(run, status, "start the monitor");
    if (run->outcome->kind == MB_UNDECIDED) {
        run->outcome->status = status;
        run->outcome->kind = MB_ENDED;
    }
}

/* In case the launcher was killed. Siblings that hold data are left for the next run to rescue. */
static void clear_up(struct mb_run *run)
{
    mb_sysv_remove_all(run->sysv);
    if (run->plan.view)
        mb_view_abandon();
    else
        mb_scratch_remove(run);
    MB_EACH(layered, &run->pending.directories) {
        MB_OWNED_FD directory = mb_vfs_open_real(&run->vfs, layered->path);
        (void)unlinkat(directory, run->vfs.storage_name, AT_REMOVEDIR);
    }
}

static void supervise(struct mb_run *run)
{
    struct mb_view view;
    struct mb_confinement confinement = {.view = run->plan.view ? &view : NULL};
    run->vfs.make_storage = mb_launcher_make_private_dir;
    run->vfs.context = run;
    if (run->sysv != NULL)
        run->sysv->in_namespace = false;
    mb_ptys_begin(run);
    int result = mb_output_adopt(run);
    if (result == 0)
        result =
            run->plan.view ? set_up_view(run, &confinement) : set_up_landlock(run, &confinement);
    if (result < 0) {
        (void)fail_set_up(run, result);
        return;
    }
    pid_t group = getpgrp(), program = start_program(run, &confinement);
    if (program > 0)
        monitor_program(run, &confinement, program, group);
    clear_up(run);
}

int mb_supervisor_start(struct mb_run *run)
{
    int notices[2], requests[2], mounter[2] = {-1, -1};
    MB_TRY(mb_chooser_start(run));
    /* The launcher keeps no copy, so that the chooser ends with the supervisor. */
    __attribute__((unused)) MB_OWNED_FD chooser = run->chooser;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notices)));
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, requests)));
    if (run->plan.view)
        MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, mounter)));
    const long namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID;
    (void)mb_caps_use(run->plan.view ? MB_CAP_ALL : 0);
    run->supervisor =
        mb_checked(run->plan.view ? syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0) : fork());

    int side = run->supervisor == 0;
    run->notices = notices[side];
    run->requests = requests[side];
    run->mounter = mounter[side];
    mb_fd_drop(&mounter[!side]);
    close(notices[!side]);
    close(requests[!side]);
    if (run->supervisor == 0) {
        supervise(run);
        _exit(0);
    }
    /* Without its ids, the supervisor gives the view up. */
    if (run->supervisor > 0 && run->plan.view &&
        (mb_id_map_write(run->supervisor) < 0 || send(run->requests, "", 1, MSG_NOSIGNAL) < 0))
        (void)shutdown(run->requests, SHUT_WR);
    (void)mb_caps_use(0);
    if (run->supervisor > 0)
        return 0;
    mb_fd_drop(&run->notices);
    mb_fd_drop(&run->requests);
    mb_fd_drop(&run->mounter);
    return run->supervisor;
}

/* The keeper: it puts up the walls, starts the program, monitors it, and clears up. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/seccomp.h"
#include "core/syscalls/syscalls.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Just past the usual limit on open files, and so out of a program's way. */
enum { CHANNEL_NUMBER = 1031 };

void mb_release_held(const struct mb_run *run, bool standard_error)
{
    MB_EACH(held, &run->prospect->grant.held)
        if (held->fd != STDERR_FILENO || standard_error)
            (void)dup3(run->ground.root, held->fd, O_CLOEXEC);
}

static int open_channel(const struct mb_run *run, struct mb_channel *channel)
{
    *channel = (struct mb_channel){-1, -1, MB_NO_CHANNEL};
    if (!(run->plan.stops & MB_STOP_CHANNEL))
        return 0;
    int ends[2];
    struct rlimit files;
    MB_TRY(mb_checked(getrlimit(RLIMIT_NOFILE, &files)));
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    int number = files.rlim_max > CHANNEL_NUMBER ? CHANNEL_NUMBER : (int)files.rlim_max - 1;
    number = mb_unheld_number(&run->prospect->grant.held, number);
    *channel = (struct mb_channel){ends[0], ends[1], number};
    return 0;
}

static int begin_view(struct mb_run *run, struct mb_walls *walls)
{
    char mapped;
    if (recv(run->errands, &mapped, 1, 0) != 1)
        return -EPERM;
    uint64_t room =
        mb_has_limit(&run->limits, MB_LIMIT_DISK) ? run->limits.most[MB_LIMIT_DISK] : UINT64_MAX;
    MB_TRY(mb_view_begin(walls->view, run->prospect->arena, &run->ground, room));
    return mb_floor_new(&walls->floor, run->plan.landlock, MB_FLOOR_ALL, true);
}

static int fill_view(const struct mb_run *run, struct mb_walls *walls)
{
    const struct mb_prospect *prospect = run->prospect;
    MB_TRY(mb_floor_allow_held(&walls->floor, &prospect->grant.held));
    MB_TRY(mb_view_build(walls->view, &walls->floor, &prospect->grant.held));
    MB_OWNED_FD cwd = mb_view_pin(walls->view, prospect->command.cwd);
    return cwd < 0 ? cwd : mb_powers_keep_for_view();
}

/* A file is judged by the floor of whoever opens it, so the monitor stands on the policy's floor
 * too. The program then gets a second, which lets it change nothing by itself. */
static int lay_floors(const struct mb_run *run, struct mb_walls *walls)
{
    const struct mb_prospect *prospect = run->prospect;
    int abi = run->plan.landlock;
    MB_TRY(mb_powers_drop());
    /* Under the first ABI, any floor forbids renaming from one directory to another. */
    MB_TRY(mb_floor_new(&walls->floor, abi >= MB_ABI_REFER ? abi : 0, MB_FLOOR_ALL, false));
    MB_TRY(mb_floor_allow_policy(&walls->floor, &run->ground));
    MB_TRY(mb_floor_allow_held(&walls->floor, &run->prospect->grant.held));
    if (prospect->choice.box.childbox != NULL) {
        mb_strings configuration = mb_config_trusted(prospect->arena, prospect->config);
        MB_EACH(path, &configuration)
            MB_TRY(mb_floor_allow_path(&walls->floor, *path));
    }
    MB_TRY(mb_floor_lay(&walls->floor));

    unsigned left_to_it = run->plan.floor_reads ? 0 : MB_FLOOR_READ | MB_FLOOR_LIST;
    MB_TRY(mb_floor_new(&walls->floor, abi, MB_FLOOR_ALL & ~left_to_it, true));
    if (!run->plan.floor_reads)
        return 0;
    MB_TRY(mb_floor_allow_reading(&walls->floor, &run->ground));
    return mb_floor_allow_held(&walls->floor, &prospect->grant.held);
}

static int fail(struct mb_run *run, int result, const char *step)
{
    run->outcome->kind = MB_FAILED;
    return mb_fail_errno(&run->outcome->err, MB_NOWHERE, -result, "cannot %s", step);
}

static int fail_walls(struct mb_run *run, int result)
{
    (void)fail(run, result, run->plan.view ? "build the view" : "set up Landlock");
    run->outcome->kind = run->plan.view ? MB_NO_VIEW : MB_FAILED;
    return result;
}

static int start_meter(struct mb_run *run, const struct mb_walls *walls, pid_t program)
{
    const struct mb_request *request = run->prospect->request;
    if (run->limits.set == 0 && !request->metered && request->tap == NULL)
        return 0;
    struct mb_space space = {run->ground.scratch,
                             walls->view == NULL ? run->ground.scratch_path : NULL};
    return mb_meter_start(&run->meter, &run->limits, &run->outcome->usage, space, program);
}

static int admit_program(struct mb_run *run, struct mb_walls *walls, pid_t program, int gate)
{
    int result = mb_monitor_attach(program);
    if (result < 0) {
        (void)fail(run, result, "trace the program");
        return mb_hint(&run->outcome->err,
                       "mapbox needs ptrace: it cannot run under a debugger or another mapbox, "
                       "or where kernel.yama.ptrace_scope is over 1");
    }
    /* Out of the caller's job and session, no signal meant for those reaches the keeper. */
    (void)setsid();
    if (walls->view != NULL && (result = fill_view(run, walls)) < 0)
        return fail_walls(run, result);
    if ((result = start_meter(run, walls, program)) < 0)
        return fail(run, result, "measure the program");
    return write(gate, "", 1) == 1 ? 0 : fail(run, -errno, "start the program");
}

/* The child starts early, so that it loads its filter while the keeper fills the view in. Returns
 * its id, once it is traced and on its way to its exec, or -errno. */
static pid_t start_program(struct mb_run *run, struct mb_walls *walls)
{
    int gate[2];
    int result = open_channel(run, &walls->channel);
    if (result < 0 || (result = mb_checked(pipe2(gate, O_CLOEXEC))) < 0)
        return fail(run, result, "prepare the box");
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1L, 0L, 0L, 0L);
    pid_t program = mb_checked(fork());
    if (program == 0) {
        close(gate[1]);
        mb_become_program(run, walls, gate[0]);
    }
    MB_OWNED_FD entrance = gate[1];
    close(gate[0]);
    if (program < 0)
        return fail(run, program, "start the program");
    result = admit_program(run, walls, program, entrance);
    if (result == 0)
        return program;
    (void)kill(program, SIGKILL);
    (void)waitpid(program, NULL, 0);
    return result;
}

static void monitor_program(struct mb_run *run, const struct mb_walls *walls, pid_t program,
                            pid_t group)
{
    bool attended = mb_runs_editor(run) && isatty(STDIN_FILENO);
    mb_release_held(run, true);
    mb_fd_drop(&run->terminal);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        (void)setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    (void)send(run->notices, &(struct mb_notice){MB_NOTICE_CONTINUED}, sizeof(struct mb_notice),
               MSG_NOSIGNAL);

    int status = mb_monitor_run(&(struct mb_charge){
        .ground = &run->ground,
        .view = walls->view,
        .places = &run->prospect->places,
        .config = run->prospect->config,
        .choice = &run->prospect->choice,
        .grant = &run->prospect->grant,
        .stops = run->plan.stops,
        .channel = walls->channel,
        .program = program,
        .group = group,
        .front = run->notices,
        .open_terminal = mb_ask_for_terminal,
        .start_context = mb_ask_for_context,
        .witness = run->prospect->request->witness != NULL ? mb_tell_deed : NULL,
        .witness_all = run->prospect->request->witness_all,
        .context = run,
        .tally = run->outcome->tally,
        .limits = &run->limits,
        .meter = run->meter,
        .losses = &run->outcome->losses,
        .moved = &run->moved,
        .notes_losses = mb_notes_losses(run),
        .argv = run->prospect->command.argv,
        .attended = attended,
    });
    mb_meter_stop(run->meter);
    if (mb_notes_losses(run) && run->outcome->usage.breach != MB_LIMIT_DISK + 1)
        mb_scratch_hand_over(run);
    if (status < 0)
        (void)fail(run, status, "start the monitor");
    if (run->outcome->kind == MB_UNDECIDED) {
        run->outcome->status = status;
        run->outcome->kind = MB_ENDED;
    }
}

/* In case the front was killed. Siblings that hold data are left for the next run to rescue. */
static void clear_up(struct mb_run *run)
{
    if (run->plan.view)
        mb_view_abandon();
    else
        mb_scratch_remove(run);
    MB_EACH(layered, &run->journal.directories) {
        MB_OWNED_FD directory = mb_pin_real(&run->ground, layered->path);
        (void)unlinkat(directory, run->ground.hidden, AT_REMOVEDIR);
    }
}

static void keep(struct mb_run *run)
{
    struct mb_view view;
    struct mb_walls walls = {.view = run->plan.view ? &view : NULL};
    run->ground.make_hidden = mb_ask_for_hidden;
    run->ground.context = run;
    int result = mb_output_adopt(run);
    if (result == 0)
        result = run->plan.view ? begin_view(run, &walls) : lay_floors(run, &walls);
    if (result < 0) {
        (void)fail_walls(run, result);
        return;
    }
    pid_t group = getpgrp(), program = start_program(run, &walls);
    if (program > 0)
        monitor_program(run, &walls, program, group);
    clear_up(run);
}

int mb_keeper_start(struct mb_run *run)
{
    int notices[2], errands[2];
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, notices)));
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, errands)));
    const long namespaces = CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID;
    (void)mb_powers_use(run->plan.view ? MB_POWER_ALL : 0);
    run->keeper =
        mb_checked(run->plan.view ? syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0) : fork());

    int side = run->keeper == 0;
    run->notices = notices[side];
    run->errands = errands[side];
    close(notices[!side]);
    close(errands[!side]);
    if (run->keeper == 0) {
        keep(run);
        _exit(0);
    }
    /* Without its ids, the keeper gives the view up. */
    if (run->keeper > 0 && run->plan.view &&
        (mb_map_identity(run->keeper) < 0 || send(run->errands, "", 1, MSG_NOSIGNAL) < 0))
        (void)shutdown(run->errands, SHUT_WR);
    (void)mb_powers_use(0);
    if (run->keeper > 0)
        return 0;
    mb_fd_drop(&run->notices);
    mb_fd_drop(&run->errands);
    return run->keeper;
}

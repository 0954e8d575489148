/* A run, as the launcher sees it: one list of steps. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "base/tree.h"
#include "core/launch/debug.h"
#include "core/launch/ipc.h"
#include "core/launch/ptys.h"
#include "core/syscalls/syscalls.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/wait.h>

int mb_run_make_own_state(struct mb_run_spec *spec, struct mb_err *err)
{
    const char *state = spec->state_made ? NULL : spec->selected.own_state;
    spec->state_made = true;
    if (state == NULL || access(state, F_OK) == 0)
        return 0;
    int result = mb_tree_make_directories(AT_FDCWD, state, S_IRWXU);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot make the directory %s", state);
    mb_strings environment = spec->grant.environment;
    MB_TRY(mb_grant_make(spec->arena, &spec->dirs, spec->config, &spec->start, &spec->selected.box,
                         &spec->grant, err));
    spec->grant.environment = environment;
    return 0;
}

static int prepare(struct mb_run *run, struct mb_err *err)
{
    const struct mb_run_spec *spec = run->spec;
    uint64_t token;
    run->outcome =
        mmap(NULL, sizeof *run->outcome, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    run->vfs = (struct mb_vfs){spec->grant.policy, .root = open("/", O_PATH | O_CLOEXEC),
                               .anchor = -1, .scratch = -1, .overlaid = spec->request->overlaid};
    if (run->outcome == MAP_FAILED || run->vfs.root < 0 ||
        getrandom(&token, sizeof token, 0) != sizeof token || mb_output_prepare(run) < 0 ||
        mb_ipc_prepare(run) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot prepare the box");
    snprintf(run->vfs.storage_name, sizeof run->vfs.storage_name, MB_STORAGE_PREFIX "%016" PRIx64,
             token);
    if (spec->features.cwd_lost && spec->command.cwd != NULL) {
        run->vfs.anchor = open(".", O_PATH | O_CLOEXEC);
        run->vfs.anchor_path = spec->command.cwd;
    }
    run->terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    run->group = getpgrp();
    (void)setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    return 0;
}

static void take_signals(struct mb_run *run)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &run->caller_mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &run->caller_sigchld);
}

/* Returns the supervisor's wait status, or -errno. */
static int attempt(struct mb_run *run)
{
    struct mb_run_spec *spec = run->spec;
    run->plan = mb_plan_make(spec->grant.policy, &spec->features);
    /* Only at its rename does a file that moves to the scratch space differ from a new one. */
    if (mb_notes_losses(run))
        run->plan.traps |= MB_TRAP_MOVE;
    if (mb_run_check_engine(spec, &run->plan, &run->outcome->err) < 0) {
        run->outcome->kind = MB_FAILED;
        return 0;
    }
    run->outcome->kind = MB_UNDECIDED;
    mb_debug_prepare(run);
    mb_ptys_plan(run);
    if (!run->plan.view)
        mb_scratch_make(run);
    int result = mb_supervisor_start(run);
    if (result == 0)
        result = mb_launcher_wait(run);
    if (run->plan.view && (result < 0 || run->outcome->kind == MB_NO_VIEW)) {
        spec->features.namespaces = false;
        return attempt(run);
    }
    mb_scratch_remove(run);
    return result;
}

/* A program that took the terminal for a group of its own may be unable to name ours again. */
static void take_terminal_back(const struct mb_run *run)
{
    pid_t holder = tcgetpgrp(run->terminal);
    if (holder > 0 && holder != run->group && kill(-holder, 0) < 0 && errno == ESRCH)
        (void)tcsetpgrp(run->terminal, run->group);
}

static const char *walls_name(const struct mb_plan *plan)
{
    return plan->view ? "view" : plan->landlock >= MB_ABI_REFER ? "floor" : "none";
}

static void print_stats(const struct mb_run *run, FILE *log)
{
    const uint64_t *stats = run->outcome->stats;
    uint64_t traps = 0;
    for (int i = 0; i < MB_STATS_COUNT; i++)
        traps += stats[i];
    mb_say(log,
           "stats: walls=%s stops=%" PRIu64 " open=%" PRIu64 " look=%" PRIu64 " list=%" PRIu64
           " change=%" PRIu64 " meta=%" PRIu64 " exec=%" PRIu64 " other=%" PRIu64,
           walls_name(&run->plan), traps, stats[MB_STATS_OPEN], stats[MB_STATS_STAT],
           stats[MB_STATS_LIST], stats[MB_STATS_CHANGE], stats[MB_STATS_META], stats[MB_STATS_EXEC],
           stats[MB_STATS_OTHER]);
    if (run->plan.why_slow != NULL && mb_equal(getenv("MAPBOX_STATS"), "2"))
        mb_say(log, "no view: %s %s", run->plan.why_slow, run->outcome->err.what);
}

static struct mb_result result_of(const struct mb_run *run, bool left_files)
{
    const struct mb_resource_usage *usage = &run->outcome->usage;
    struct mb_result result = {run->outcome->status,
                               run->outcome->status,
                               usage->breach != 0,
                               .wall_ns = usage->wall_ns,
                               .cpu_ns = usage->cpu_ns,
                               .peak_bytes = usage->peak_bytes,
                               .rescued = run->rescued.count,
                               .losses = &run->outcome->losses,
                               .mechanism = mb_engine_name(mb_plan_engine(&run->plan)),
                               .walls = walls_name(&run->plan),
                               .printed = run->streams[0].number == STDOUT_FILENO &&
                                          run->streams[0].bytes > 0};
    result.leaks_unchecked = run->outcome->leaks_unchecked;
    if (result.limited) {
        result.limit = (enum mb_limit_kind)(usage->breach - 1);
        result.limit_value = run->limits.most[result.limit] -
                             (result.limit == MB_LIMIT_MEMORY ? run->spec->memory_allowance : 0);
        result.status = W_EXITCODE(MB_EXIT_LIMIT, 0);
    } else if (result.losses->killed ||
               (result.status == 0 && (left_files || result.losses->fails))) {
        result.status = W_EXITCODE(MB_EXIT_LEFT_FILES, 0);
    }
    return result;
}

int mb_launch(struct mb_run_spec *spec, FILE *log, struct mb_result *result, struct mb_err *err)
{
    /* A thread that waits for a stalled reader may use it until the process exits. */
    static struct mb_run run;
    run = (struct mb_run){.spec = spec, .pending.fd = -1};
    MB_TRY(mb_limits_of(spec, &run.limits, err));
    MB_TRY(mb_run_make_own_state(spec, err));
    run.limits.most[MB_LIMIT_MEMORY] += spec->memory_allowance;
    MB_TRY(prepare(&run, err));
    if (!run.vfs.overlaid)
        mb_rescue_earlier(&run, log);
    bool in_foreground = run.terminal >= 0 && tcgetpgrp(run.terminal) == run.group;
    take_signals(&run);
    MB_TRY(mb_display_start(&run, err));

    int supervisor_status = attempt(&run);
    mb_sysv_remove_all(run.sysv);
    if (in_foreground)
        take_terminal_back(&run);
    mb_output_end(&run);
    mb_helpers_reap(&run, 0);
    mb_display_end(&run);
    mb_rescue_say(&run, log);
    bool left_files = mb_siblings_end(&run, log);
    if (supervisor_status < 0)
        return mb_fail_errno(err, MB_NOWHERE, -supervisor_status, "cannot start the monitor");
    if (run.outcome->kind == MB_FAILED) {
        *err = run.outcome->err;
        return -err->cause;
    }
    if (run.outcome->kind != MB_ENDED && WIFEXITED(supervisor_status))
        return mb_fail(err, MB_NOWHERE, "the monitor exited with status %d, and ended the program",
                       WEXITSTATUS(supervisor_status));
    if (run.outcome->kind != MB_ENDED)
        return mb_fail(err, MB_NOWHERE, "the monitor was killed (%s), and the program with it",
                       strsignal(WTERMSIG(supervisor_status)));

    if (WIFSIGNALED(supervisor_status))
        mb_say(log, "the monitor was killed (%s) after the program had ended",
               strsignal(WTERMSIG(supervisor_status)));
    *result = result_of(&run, left_files);
    if (getenv("MAPBOX_STATS") != NULL)
        print_stats(&run, log);
    return 0;
}

void mb_run_exit_as(int status)
{
    if (WIFSIGNALED(status)) {
        sigset_t fatal;
        sigemptyset(&fatal);
        sigaddset(&fatal, WTERMSIG(status));
        (void)signal(WTERMSIG(status), SIG_DFL);
        (void)kill(getpid(), WTERMSIG(status));
        sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    }
    /* The first process of a container cannot kill itself. */
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

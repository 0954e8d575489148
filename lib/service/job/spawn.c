/* Starts `mapbox run` with the options that a job's spec calls for. */
#include "service/job/internal.h"

#include "base/compat.h"
#include "base/fd.h"
#include "base/quote.h"
#include "core/config/parse/limit.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { REPORT_FD = 3, MODULE_FD, STACK_BYTES = 65536 };

struct birth {
    mb_strings argv, environment;
    const struct mb_limits *limits;
    int home, descriptors[MODULE_FD + 1];
    int terminal; /* or -1 */
    pid_t parent;
    int error;
};

static void add_option(struct mb_arena *arena, mb_strings *argv, const char *name,
                       const char *value)
{
    MB_PUSH(arena, argv, name);
    MB_PUSH(arena, argv, value);
}

static const char *limit_option(struct mb_arena *arena, enum mb_limit_kind kind, uint64_t most)
{
    if (kind == MB_LIMIT_TIME || kind == MB_LIMIT_CPU)
        return mb_arena_format(arena, "%s=%" PRIu64 "us", mb_limit_name(kind), most / 1000);
    return mb_arena_format(arena, "%s=%" PRIu64, mb_limit_name(kind), most);
}

static mb_strings command_line(struct mb_arena *arena, const struct mb_job_spec *spec,
                               const struct mb_limits *limits, const mb_strings *direct,
                               const char *box)
{
    mb_strings argv = {0};
    add_option(arena, &argv, spec->runner->mapbox, "run");
    add_option(arena, &argv, "--box",
               mb_arena_format(arena, "%s/boxes/%s", spec->runner->share, box));
    add_option(arena, &argv, "--param", ".");
    add_option(arena, &argv, "--rule", "feature deny context"); /* whichever the box */
    add_option(arena, &argv, "--engine", mb_engine_name(spec->runner->engine));
    if (spec->runner->wasm != MB_WASM_DEFAULT)
        add_option(arena, &argv, "--wasm", mb_wasm_compiler_name(spec->runner->wasm));
    add_option(arena, &argv, "--report", mb_arena_format(arena, "/dev/fd/%d", REPORT_FD));
    /* Output is counted here, since mapbox would put pipes in a terminal's place. */
    for (enum mb_limit_kind kind = 0; kind < MB_LIMIT_COUNT; kind++)
        if (mb_has_limit(limits, kind) && kind != MB_LIMIT_OUTPUT)
            add_option(arena, &argv, "--limit", limit_option(arena, kind, limits->most[kind]));
    MB_EACH(path, &spec->hidden)
        add_option(arena, &argv, "--rule",
                   mb_arena_format(arena, "path deny read,write,exec,stat %s",
                                   mb_quote_for_box(arena, *path)));
    MB_EACH(word, &spec->runner->options)
        MB_PUSH(arena, &argv, *word);
    MB_EACH(rule, &spec->rules)
        add_option(arena, &argv, "--rule", *rule);
    MB_EACH(variable, &spec->variables)
        add_option(arena, &argv, "--env", *variable);
    MB_EACH(word, direct)
        MB_PUSH(arena, &argv, *word);
    if (direct->count == 0) {
        add_option(arena, &argv, "/bin/sh", "-c");
        add_option(arena, &argv, "--", spec->command);
    }
    MB_PUSH(arena, &argv, NULL);
    return argv;
}

/* The job gets the first three. The others are mapbox's own, and the box withholds them. A
 * relative path would lead mapbox into the job's home. */
static mb_strings environment_of(struct mb_arena *arena, enum mb_job_io_mode io_mode,
                                 bool counts_modules)
{
    static const char *const passed[] = {"HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME",
                                         "XDG_STATE_HOME"};
    mb_strings environment = {0};
    MB_PUSH(arena, &environment, "PATH=" MB_JOB_PATH);
    MB_PUSH(arena, &environment, "LANG=C.UTF-8");
    MB_PUSH(arena, &environment, io_mode == MB_TERMINAL ? "TERM=xterm-256color" : "TERM=dumb");
    for (size_t i = 0; i < MB_COUNT(passed); i++) {
        const char *value = getenv(passed[i]);
        if (value != NULL && value[0] == '/')
            MB_PUSH(arena, &environment, mb_arena_format(arena, "%s=%s", passed[i], value));
    }
    if (counts_modules)
        MB_PUSH(arena, &environment, MB_COUNT_MODULES "=1");
    MB_PUSH(arena, &environment, NULL);
    return environment;
}

static int settle(const struct birth *birth)
{
    int moved[MODULE_FD + 1];
    sigset_t none;
    /* A session of its own keeps the job from the caller's terminal. */
    MB_TRY(mb_checked(setsid()));
    MB_TRY(mb_checked(prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L)));
    if (getppid() != birth->parent)
        return -ESRCH;
    MB_TRY(mb_checked(fchdir(birth->home)));
    if (birth->terminal >= 0)
        MB_TRY(mb_checked(ioctl(birth->terminal, TIOCSCTTY, 0)));
    /* mapbox would hand on whatever the caller's own parent left open. */
    (void)mb_close_all_on_exec();
    for (int fd = 0; fd <= MODULE_FD && birth->descriptors[fd] >= 0; fd++)
        MB_TRY(moved[fd] =
                   mb_checked(fcntl(birth->descriptors[fd], F_DUPFD_CLOEXEC, MODULE_FD + 1)));
    for (int fd = 0; fd <= MODULE_FD && birth->descriptors[fd] >= 0; fd++)
        MB_TRY(mb_checked(dup2(moved[fd], fd)));
    mb_job_reset_inherited(birth->limits);
    sigemptyset(&none);
    return mb_checked(sigprocmask(SIG_SETMASK, &none, NULL));
}

/* Runs in the caller's memory, while the caller waits. */
static int become_mapbox(void *context)
{
    struct birth *birth = context;
    birth->error = settle(birth);
    if (birth->error == 0)
        birth->error = mb_checked(execve(birth->argv.items[0], (char *const *)birth->argv.items,
                                         (char *const *)birth->environment.items));
    return MB_EXIT_ERROR;
}

/* A command that ends as a shell does for a program that it cannot start. */
static mb_strings complaint(struct mb_arena *arena, const char *message)
{
    mb_strings words = {0};
    add_option(arena, &words, "/bin/sh", "-c");
    add_option(arena, &words, "printf '%s\\n' \"$0\" >&2; exit 126", message);
    return words;
}

pid_t mb_job_spawn(const struct mb_job_spec *spec, const struct mb_limits *limits, int home,
                   const struct mb_job_io *io, int report, bool *metered)
{
    static _Alignas(16) char stack[STACK_BYTES];
    MB_SCOPED_ARENA(arena);
    __attribute__((cleanup(mb_job_direct_close))) struct mb_direct direct =
        mb_job_direct_open(&arena, spec->command, limits, home, io);
    struct mb_limits imposed = *limits;
    if (direct.mistake != NULL) {
        direct.words = complaint(&arena, direct.mistake);
        imposed.set &= ~(1U << MB_LIMIT_INSTRUCTIONS);
    } else if (direct.module >= 0) {
        direct.words.items[0] = mb_arena_format(&arena, "/proc/self/fd/%d", MODULE_FD);
    }
    *metered = direct.module >= 0 || mb_has_limit(&imposed, MB_LIMIT_INSTRUCTIONS);
    /* A module starts no compiler, and its count must not depend on which are installed. */
    const char *box = direct.module >= 0 ? "maintainer.box" : "job.box";
    struct birth birth = {
        command_line(&arena, spec, &imposed, &direct.words, box),
        environment_of(&arena, spec->io_mode, mb_job_starts_module(spec->command, home)),
        limits,
        home,
        {[REPORT_FD] = report, direct.module},
        io->terminal,
        getpid()};
    for (int fd = 0; fd < REPORT_FD; fd++)
        birth.descriptors[fd] = direct.streams[fd] >= 0 ? direct.streams[fd] : io->child_ends[fd];
    mb_job_note_hard_limits(limits, spec->command);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t child = mb_checked(
        clone(become_mapbox, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &birth));
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (child < 0 || birth.error == 0)
        return child;
    (void)waitpid(child, NULL, 0);
    return birth.error;
}

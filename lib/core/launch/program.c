/* The last steps before the program's first instruction. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/seccomp.h"

#include <fcntl.h>
#include <sys/resource.h>

static int mark_descriptor(void *context, const struct dirent *entry)
{
    (void)context;
    int fd = mb_decimal(entry->d_name, strlen(entry->d_name));
    (void)fcntl(fd, F_SETFD, FD_CLOEXEC);
    return 0;
}

static int choose_descriptors(const struct mb_run *run, const struct mb_channel *channel)
{
    if (close_range(0, ~0U, CLOSE_RANGE_CLOEXEC) < 0) {
        MB_OWNED_FD all = mb_checked(open("/proc/self/fd", O_PATH | O_CLOEXEC));
        MB_TRY(all);
        MB_TRY(mb_list(all, mark_descriptor, NULL));
    }
    MB_EACH(held, &run->prospect->grant.held)
        MB_TRY(mb_checked(fcntl(held->fd, F_SETFD, 0)));
    if (channel->far < 0)
        return 0;
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) < 0 ||
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max}) < 0 ||
        dup3(channel->far, channel->number, 0) < 0 || setrlimit(RLIMIT_NOFILE, &files) < 0)
        return mb_checked(-1);
    return 0;
}

/* Where the kernel opens files unwatched, it can find the scratch space only by its real name. */
static void name_real_scratch(const struct mb_run *run)
{
    struct mb_prospect *prospect = run->prospect;
    MB_SCOPED_SPOT(scratch);
    snprintf(scratch.path, sizeof scratch.path, MB_OWN_SCRATCH);
    if (mb_probe(&run->ground, &scratch) < 0)
        return;
    MB_EACH(entry, &prospect->grant.environment) {
        const char *value = *entry != NULL ? strchr(*entry, '=') + 1 : "";
        if (mb_equal(value, MB_OWN_SCRATCH))
            *entry = mb_format(prospect->arena, "%.*s%s%s", (int)(value - *entry), *entry,
                               run->ground.scratch_path, value);
    }
}

static int step_inside(const struct mb_run *run, struct mb_walls *walls, const char **step)
{
    static struct mb_filter filter;
    const struct mb_prospect *prospect = run->prospect;
    *step = "close the caller's descriptors";
    MB_TRY(choose_descriptors(run, &walls->channel));
    *step = "enter the view";
    if (walls->view != NULL) {
        MB_TRY(mb_view_enter(walls->view, &walls->floor));
        MB_TRY(mb_powers_drop());
    }
    if (prospect->choice.box.sets_umask)
        umask(prospect->choice.box.umask);
    *step = "set up Landlock";
    if (run->plan.floor_reads) {
        MB_TRY(mb_floor_allow_path(&walls->floor, "/proc/self"));
        name_real_scratch(run);
    }
    *step = "install the seccomp filter";
    mb_filter_make(&filter, run->plan.stops, walls->channel.number);
    return mb_filter_install(&filter);
}

/* These wait until the view, and with it the floor, is complete. */
static int settle_in(const struct mb_run *run, struct mb_walls *walls, const char **step)
{
    *step = "enter the current directory";
    if (walls->view != NULL)
        MB_TRY(mb_checked(chdir(run->prospect->command.cwd)));
    *step = "set up Landlock";
    MB_TRY(mb_floor_lay(&walls->floor));
    *step = "set the limits";
    return mb_limits_impose(&run->limits);
}

void mb_become_program(const struct mb_run *run, struct mb_walls *walls, int gate)
{
    const struct mb_command *command = &run->prospect->start;
    struct mb_err *err = &run->outcome->err;
    const char *step;
    char byte;
    int result = step_inside(run, walls, &step);
    if (read(gate, &byte, 1) != 1)
        _exit(MB_EXIT_ERROR);
    if (result == 0)
        result = settle_in(run, walls, &step);
    if (result < 0) {
        (void)mb_fail_errno(err, MB_NOWHERE, -result, "cannot %s", step);
    } else {
        sigaction(SIGCHLD, &run->caller_sigchld, NULL);
        sigprocmask(SIG_SETMASK, &run->caller_mask, NULL);
        /* A script learns its name from this path. */
        const char *path =
            strchr(command->argv[0], '/') != NULL ? command->argv[0] : command->found;
        execve(path, (char *const *)command->argv,
               (char *const *)run->prospect->grant.environment.items);
        (void)mb_fail_errno(err, MB_NOWHERE, errno, "cannot run %s in its box", command->argv[0]);
        err->status = MB_EXIT_REFUSED;
    }
    run->outcome->kind = MB_FAILED;
    _exit(MB_EXIT_ERROR);
}

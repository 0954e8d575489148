#include "world/record.h"

#include "base/compat.h"
#include "base/text.h"
#include "base/tree.h"
#include "core/config/parse/limit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define UNFINISHED MB_RECORD ".new"

const char *const mb_record_stream_names[3] = {"stdin", "stdout", "stderr"};

/* It keeps no descriptor but these three, and so no lock and no end of the caller's pipes. */
static _Noreturn void feed(int source, int sink, int copy)
{
    char bytes[1 << 16];
    (void)prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    (void)signal(SIGINT, SIG_IGN);
    if (dup2(source, 0) < 0 || dup2(sink, 1) < 0 || (copy >= 0 ? dup2(copy, 2) : close(2)) < 0)
        _exit(1);
    mb_close_from(3);
    for (ssize_t got; (got = read(0, bytes, sizeof bytes)) > 0;) {
        if (copy >= 0 && mb_fd_write_all(2, bytes, (size_t)got) < 0)
            _exit(1);
        if (mb_fd_write_all(1, bytes, (size_t)got) < 0)
            break;
    }
    _exit(0);
}

pid_t mb_record_feed_input(int source, int copy)
{
    int ends[2];
    MB_TRY(mb_checked(pipe2(ends, O_CLOEXEC)));
    MB_OWNED_FD reading = ends[0];
    MB_OWNED_FD writing = ends[1];
    pid_t feeder = mb_checked(fork());
    if (feeder == 0)
        feed(source, writing, copy);
    MB_TRY(feeder);
    MB_TRY(mb_checked(dup2(reading, STDIN_FILENO)));
    return feeder;
}

bool mb_record_end_feeding(pid_t feeder)
{
    int status = 0;
    (void)kill(feeder, SIGKILL);
    (void)waitpid(feeder, &status, 0);
    return !WIFEXITED(status) || WEXITSTATUS(status) == 0;
}

struct recording {
    int directory, streams[3];
    atomic_int failure; /* -errno */
};

static enum mb_tap keep(void *context, int stream, const char *bytes, size_t size)
{
    struct recording *recording = context;
    int result = mb_fd_write_all(recording->streams[stream], bytes, size);
    if (result < 0)
        recording->failure = result;
    return MB_TAP_PASS;
}

static int begin(const struct mb_world *world, struct recording *recording)
{
    MB_TRY(mb_tree_remove(world->directory, UNFINISHED));
    MB_TRY(mb_tree_make_directories(world->directory, UNFINISHED "/before", S_IRWXU));
    MB_TRY(mb_tree_make_directories(world->directory, UNFINISHED "/after", S_IRWXU));
    MB_TRY(recording->directory = mb_open_path(world->directory, UNFINISHED));
    for (size_t i = 0; i < MB_COUNT(mb_record_stream_names); i++)
        MB_TRY(recording->streams[i] =
                   mb_checked(openat(recording->directory, mb_record_stream_names[i],
                                     O_WRONLY | O_CREAT | O_CLOEXEC, 0600)));
    return mb_record_feed_input(STDIN_FILENO, recording->streams[STDIN_FILENO]);
}

static int end(const struct mb_world *world, const struct recording *recording,
               const struct mb_result *result)
{
    const char *text =
        mb_arena_format(world->arena, "%d %" PRIu64 " %s\n", result->status, result->wall_ns,
                        result->limited ? mb_limit_name(result->limit) : "-");
    MB_TRY(recording->failure);
    MB_TRY(mb_world_replace_file(recording->directory, "outcome", text, strlen(text)));
    MB_TRY(mb_tree_remove(world->directory, MB_RECORD));
    return mb_checked(renameat(world->directory, UNFINISHED, world->directory, MB_RECORD));
}

static int snapshot(const struct mb_world *world, const struct recording *recording,
                    const char *name, struct mb_err *err)
{
    MB_OWNED_FD place = mb_open_path(recording->directory, name);
    return mb_world_copy(world, place, err);
}

int mb_world_record(struct mb_world *world, struct mb_request *request, struct mb_run_spec *spec,
                    struct mb_result *result, mb_changes *changes, struct mb_err *err)
{
    struct recording *recording = MB_NEW(world->arena, struct recording);
    pid_t feeder = begin(world, recording);
    if (feeder < 0)
        return mb_fail_errno(err, MB_NOWHERE, -feeder, "cannot record in %s", world->path);
    request->tap = keep;
    request->tap_context = recording;
    int failure = snapshot(world, recording, "before", err);
    if (failure == 0)
        failure = mb_world_run(world, request, spec, result, changes, err);
    if (!mb_record_end_feeding(feeder))
        recording->failure = -ENOSPC;
    MB_TRY(failure);
    MB_TRY(snapshot(world, recording, "after", err));
    failure = end(world, recording, result);
    return failure < 0 ? mb_fail_errno(err, MB_NOWHERE, -failure, "the run was not recorded") : 0;
}

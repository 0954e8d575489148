#include "world/record.h"

#include "base/clock.h"
#include "base/text.h"
#include "core/config/parse/limit.h"
#include "world/copy.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>

/* A very short run's time is mostly noise. */
enum { TIMES_ALLOWED = 3, LEAST_NS = 250 * MB_MILLISECOND, FILES_SHOWN = 20 };

struct stream {
    FILE *recorded;
    uint64_t bytes, lines; /* that have matched */
    bool differs;
};

struct comparison {
    struct mb_world before, after, trial;
    int status;
    uint64_t wall_ns;
    const char *limit; /* the name of the one that ended the recorded run, or "-" */
    struct stream streams[3];
    FILE *out;
    size_t differences;
};

static enum mb_tap match(void *context, int number, const char *bytes, size_t size)
{
    struct stream *stream = &((struct comparison *)context)->streams[number];
    for (size_t i = 0; i < size && !stream->differs; i++) {
        stream->differs = getc_unlocked(stream->recorded) != (unsigned char)bytes[i];
        stream->bytes += !stream->differs;
        stream->lines += !stream->differs && bytes[i] == '\n';
    }
    return stream->differs ? MB_TAP_END : MB_TAP_DROP;
}

static int load(const struct mb_world *world, struct comparison *comparison, struct mb_err *err)
{
    char text[64], *rest;
    if (mb_read_start(world->directory, MB_RECORD "/outcome", text, sizeof text) <= 0) {
        (void)mb_fail(err, MB_NOWHERE, "the world %s has no recorded run", world->name);
        return mb_hint(err, "make one with: mapbox run --world %s --record PROGRAM", world->name);
    }
    comparison->status = (int)strtol(text, &rest, 10);
    comparison->wall_ns = strtoull(rest, &rest, 10);
    rest += strspn(rest, " ");
    comparison->limit = mb_arena_copy_bytes(world->arena, rest, strcspn(rest, "\n"));
    for (size_t i = 0; i < MB_COUNT(mb_record_stream_names); i++) {
        const char *path = mb_arena_format(world->arena, "%s/" MB_RECORD "/%s", world->path,
                                           mb_record_stream_names[i]);
        if ((comparison->streams[i].recorded = fopen(path, "re")) == NULL)
            return mb_fail_errno(err, MB_NOWHERE, errno, "cannot read %s", path);
    }
    MB_TRY(mb_world_open_copy(world, MB_RECORD "/before", &comparison->before, err));
    return mb_world_open_copy(world, MB_RECORD "/after", &comparison->after, err);
}

static void tell(struct comparison *comparison, const char *subject, const char *text)
{
    if (comparison->differences++ >= FILES_SHOWN)
        return;
    mb_text_put_escaped(comparison->out, subject, strlen(subject));
    fprintf(comparison->out, ": %s\n", text);
}

static void compare_streams(struct comparison *comparison, bool ended)
{
    struct mb_arena *arena = comparison->trial.arena;
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
        const struct stream *stream = &comparison->streams[i];
        if (stream->differs || (ended && getc(stream->recorded) != EOF))
            tell(comparison, mb_record_stream_names[i],
                 mb_arena_format(arena, "%s at byte %" PRIu64 ", line %" PRIu64,
                                 stream->differs ? "differs" : "ends early", stream->bytes + 1,
                                 stream->lines + 1));
    }
}

static const char *ending(struct mb_arena *arena, int status)
{
    return WIFSIGNALED(status) ? mb_arena_format(arena, "signal %d", WTERMSIG(status))
                               : mb_arena_format(arena, "%d", WEXITSTATUS(status));
}

static void compare_file(struct comparison *comparison, const struct mb_change *then,
                         const struct mb_change *now)
{
    struct mb_arena *arena = comparison->trial.arena;
    const char *path = now != NULL ? now->path : then->path;
    const char *words[] = {then != NULL ? mb_change_word(then) : "unchanged",
                           now != NULL ? mb_change_word(now) : "unchanged"};
    if (!mb_equal(words[0], words[1])) {
        tell(comparison, path,
             mb_arena_format(arena, "%s now, but %s in the recorded run", words[1], words[0]));
        return;
    }
    if (then == NULL || now == NULL || now->kind == MB_UNCHANGED || now->kind == MB_REMOVED)
        return;
    if (then->own.st_mode != now->own.st_mode) {
        tell(comparison, path,
             mb_arena_format(arena, "type and mode %o, but %o in the recorded run",
                             now->own.st_mode, then->own.st_mode));
        return;
    }
    MB_OWNED_FD old = mb_world_open_upper(&comparison->after, path);
    MB_OWNED_FD new = mb_world_open_upper(&comparison->trial, path);
    int64_t at = mb_world_first_difference(old, new);
    if (at >= 0)
        tell(comparison, path, mb_arena_format(arena, "differs at byte %" PRId64, at + 1));
}

static int by_path(const void *a, const void *b)
{
    return mb_changes_order(((const struct mb_change *)a)->path,
                            ((const struct mb_change *)b)->path);
}

static void compare_files(struct comparison *comparison, mb_changes *then, mb_changes *now)
{
    for (mb_changes *list = then; list != NULL; list = list == then ? now : NULL)
        if (list->count > 0)
            qsort(list->items, list->count, sizeof *list->items, by_path);
    for (size_t i = 0, j = 0; i < then->count || j < now->count;) {
        int order = i == then->count  ? 1
                    : j == now->count ? -1
                                      : by_path(&then->items[i], &now->items[j]);
        compare_file(comparison, order <= 0 ? &then->items[i] : NULL,
                     order >= 0 ? &now->items[j] : NULL);
        i += order <= 0;
        j += order >= 0;
    }
}

static int replay(struct comparison *comparison, struct mb_request *request, struct mb_err *err)
{
    struct mb_arena *arena = comparison->trial.arena;
    struct mb_run_spec spec;
    struct mb_result result;
    mb_changes then, now;
    uint64_t allowed = TIMES_ALLOWED * comparison->wall_ns;
    MB_PUSH(arena, &request->options.limits,
            mb_arena_format(arena, "time=%" PRIu64 "us",
                            (allowed > LEAST_NS ? allowed : LEAST_NS) / 1000));
    request->tap = match;
    request->tap_context = comparison;
    MB_TRY(mb_world_copy(&comparison->before, comparison->trial.directory, err));
    MB_TRY(mb_manifest_read(&comparison->trial, err));
    MB_TRY(mb_changes_scan(&comparison->after, &then, err));
    pid_t feeder = mb_record_feed_input(fileno(comparison->streams[STDIN_FILENO].recorded), -1);
    if (feeder < 0)
        return mb_fail_errno(err, MB_NOWHERE, -feeder, "cannot replay the input");
    int failure = mb_world_run(&comparison->trial, request, &spec, &result, &now, err);
    (void)mb_record_end_feeding(feeder);
    MB_TRY(failure);

    bool cut_short = result.limited && !mb_equal(mb_limit_name(result.limit), comparison->limit);
    compare_streams(comparison, !cut_short && !comparison->streams[STDOUT_FILENO].differs &&
                                    !comparison->streams[STDERR_FILENO].differs);
    if (cut_short && comparison->differences == 0)
        tell(comparison, mb_limit_name(result.limit),
             mb_arena_format(arena, "over its limit of %s; the recorded run took %.3fs",
                             mb_limit_text(arena, result.limit, result.limit_value),
                             (double)comparison->wall_ns / MB_SECOND));
    if (result.limited && comparison->differences > 0)
        return 0;
    if (result.status != comparison->status)
        tell(comparison, "exit status",
             mb_arena_format(arena, "%s, but %s in the recorded run", ending(arena, result.status),
                             ending(arena, comparison->status)));
    compare_files(comparison, &then, &now);
    return 0;
}

int mb_world_compare(struct mb_world *world, struct mb_request *request, FILE *out,
                     struct mb_err *err)
{
    struct comparison *comparison = MB_NEW(world->arena, struct comparison);
    static struct mb_err later;
    comparison->out = out;
    MB_TRY(load(world, comparison, err));
    MB_TRY(mb_world_make_temporary(world->arena, world->state, &comparison->trial, err));
    /* Its own would be in the namespace where it is about to be mounted. */
    mb_fd_replace(&comparison->trial.real, fcntl(world->real, F_DUPFD_CLOEXEC, 0));
    int result = replay(comparison, request, err);
    (void)mb_world_remove(&comparison->trial, &later);
    if (comparison->differences > FILES_SHOWN)
        fprintf(out, "and %zu more differences\n", comparison->differences - FILES_SHOWN);
    return result < 0 ? result : comparison->differences > 0;
}

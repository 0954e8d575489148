/* Standard output and error that must be counted or compared. They become pipes, which threads of
 * the launcher copy to where they led. */
#include "core/launch/internal.h"

#include "base/clock.h"

#include <fcntl.h>

enum { PAUSE_NS = 50 * MB_MILLISECOND, GRACE_NS = 500 * MB_MILLISECOND };

/* How many of `size` more bytes are within the limit. */
static size_t admit(struct mb_run *run, size_t size)
{
    const struct mb_limits *limits = &run->limits;
    uint64_t before = atomic_fetch_add(&run->output_bytes, size);
    if (!mb_exceeds(limits, MB_LIMIT_OUTPUT, before + size))
        return size;
    mb_note_breach(&run->outcome->usage, MB_LIMIT_OUTPUT);
    return mb_exceeds(limits, MB_LIMIT_OUTPUT, before) ? 0 : limits->most[MB_LIMIT_OUTPUT] - before;
}

/* If the write fails, the pipe is closed, so that the program gets SIGPIPE as it would
 * unconfined. */
static void *copy(void *context)
{
    struct mb_stream *stream = context;
    struct mb_run *run = stream->run;
    const struct mb_request *request = run->spec->request;
    char bytes[1 << 16];
    for (ssize_t got; (got = read(stream->reading, bytes, sizeof bytes)) > 0;) {
        size_t size = admit(run, (size_t)got);
        enum mb_tap tap = request->tap == NULL
                              ? MB_TAP_PASS
                              : request->tap(request->tap_context, stream->number, bytes, size);
        if (tap == MB_TAP_END)
            mb_note_breach(&run->outcome->usage, MB_LIMIT_OUTPUT);
        if (tap == MB_TAP_PASS && mb_fd_write_all(stream->target, bytes, size) < 0)
            break;
        stream->bytes += size;
    }
    mb_fd_drop(&stream->reading);
    mb_fd_drop(&stream->target);
    return NULL;
}

static int open_stream(struct mb_run *run, struct mb_stream *stream, int number)
{
    int ends[2];
    MB_TRY(mb_checked(pipe2(ends, O_CLOEXEC)));
    *stream = (struct mb_stream){run, number, ends[0], ends[1]};
    return stream->target = mb_checked(fcntl(number, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

int mb_output_prepare(struct mb_run *run)
{
    bool tapped = run->spec->request->tap != NULL;
    if (!tapped && !mb_has_limit(&run->limits, MB_LIMIT_OUTPUT))
        return 0;
    struct stat last = {0};
    MB_EACH(inherited, &run->spec->grant.inherited) {
        if ((inherited->fd != STDOUT_FILENO && inherited->fd != STDERR_FILENO) ||
            !(inherited->rights & MB_WRITE))
            continue;
        /* Two that lead to one place share a pipe, which keeps their order. */
        if (tapped || run->stream_count == 0 || !mb_same_file(&last, &inherited->status))
            MB_TRY(open_stream(run, &run->streams[run->stream_count++], inherited->fd));
        struct mb_stream *stream = &run->streams[run->stream_count - 1];
        stream->numbers |= 1U << inherited->fd;
        last = inherited->status;
        inherited->rights = mb_descriptor_rights(false, true);
        MB_TRY(mb_checked(fstat(stream->writing, &inherited->status)));
    }
    return 0;
}

int mb_output_adopt(struct mb_run *run)
{
    for (struct mb_stream *stream = run->streams; stream < run->streams + run->stream_count;
         stream++) {
        for (int number = STDOUT_FILENO; number <= STDERR_FILENO; number++)
            if (stream->numbers >> number & 1)
                MB_TRY(mb_checked(dup2(stream->writing, number)));
        mb_fd_drop(&stream->writing);
        mb_fd_drop(&stream->reading);
        mb_fd_drop(&stream->target);
    }
    return 0;
}

void mb_output_start(struct mb_run *run)
{
    for (struct mb_stream *stream = run->streams; stream < run->streams + run->stream_count;
         stream++) {
        mb_fd_drop(&stream->writing);
        stream->copying = pthread_create(&stream->thread, NULL, copy, stream) == 0;
        if (!stream->copying)
            mb_fd_drop(&stream->reading);
    }
}

/* The caller can end the wait for a reader that has stalled, as can the limit on time. */
static bool gives_up(struct mb_run *run, int64_t started)
{
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t pending;
    (void)sigpending(&pending);
    for (size_t i = 0; i < MB_COUNT(fatal); i++) {
        struct sigaction action = {0};
        (void)sigaction(fatal[i], NULL, &action);
        if (sigismember(&pending, fatal[i]) == 1 && action.sa_handler != SIG_IGN &&
            sigismember(&run->caller_mask, fatal[i]) != 1) {
            run->outcome->status = fatal[i];
            return true;
        }
    }
    uint64_t waited = (uint64_t)(mb_now() - started);
    if (waited < GRACE_NS ||
        !mb_exceeds(&run->limits, MB_LIMIT_TIME, run->outcome->usage.wall_ns + waited))
        return false;
    mb_note_breach(&run->outcome->usage, MB_LIMIT_TIME);
    return true;
}

void mb_output_end(struct mb_run *run)
{
    int64_t started = mb_now();
    for (size_t i = 0; i < run->stream_count;) {
        int64_t until = mb_now() + PAUSE_NS;
        struct timespec deadline = {until / MB_SECOND, until % MB_SECOND};
        if (!run->streams[i].copying ||
            pthread_clockjoin_np(run->streams[i].thread, NULL, CLOCK_MONOTONIC, &deadline) == 0)
            i++;
        else if (gives_up(run, started))
            return;
    }
}

/* A running job: its input, its output, the limits that are kept here, and its end. */
#include "service/job/internal.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "core/config/parse/limit.h"
#include "core/limits/gauges.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

enum {
    LOOK_SOONEST = 2 * MB_MILLISECOND,
    LOOK_LATEST = 50 * MB_MILLISECOND,
    WEIGH_EVERY = 25 * MB_MILLISECOND,
    REST_FOR_EACH_WEIGHING = 10, /* times as long as it took */
    REPORT_BYTES_MAX = 65536,
};
/* mapbox enforces the time limit. If it has not exited this much later, it is given up on.
 * Compiling a WebAssembly module has limits of its own, which must come first: theirs is no
 * verdict. */
static const int64_t GRACE = 10000 * MB_MILLISECOND;
static const int64_t GRACE_TO_COMPILE =
    (int64_t)(2 * MB_COMPILE_SECONDS_MAX + MB_EXCUSED_SECONDS_MAX) * MB_SECOND;

struct mb_job {
    struct mb_job_record record;
    struct mb_limits limits;
    enum mb_job_io_mode io_mode;
    struct mb_job_io io;
    pid_t mapbox; /* 0 once it has been waited for */
    int proc, home, report;
    int outputs; /* an epoll, which tells which stream was written first */
    char *home_path;
    struct mb_bytes input, reported;
    bool metered, names_module, compiles, input_ends, watching, found_blocked;
    bool killed, may_share_ports, compiler_out_of_memory;
    double waited; /* see mb_job_wait_for_processor */
    int64_t began, look_at, look_gap, weigh_at;
};

static bool met_busy_port;

static void await_output(const struct mb_job *job, int stream, int operation)
{
    (void)epoll_ctl(job->outputs, operation, job->io.parent_ends[stream],
                    &(struct epoll_event){EPOLLIN | EPOLLONESHOT, {.fd = stream}});
}

static void watch_for_block(struct mb_job *job)
{
    job->watching = job->io.parent_ends[STDIN_FILENO] >= 0;
    job->found_blocked = false;
    job->look_gap = LOOK_SOONEST;
    job->look_at = mb_now() + job->look_gap;
}

/* The job owns its home, and may have closed it to everyone. */
static int open_home(const char *path)
{
    int home = mb_checked(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (home == -EACCES && chmod(path, S_IRWXU) == 0)
        home = mb_checked(open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    (void)fchmod(home, S_IRWXU);
    return home;
}

static int launch(struct mb_job *job, const struct mb_job_spec *spec)
{
    int report[2];
    MB_TRY(mb_job_io_open(spec, &job->io));
    MB_TRY(job->home = open_home(spec->home));
    MB_TRY(job->proc = mb_checked(open("/proc", O_PATH | O_CLOEXEC)));
    MB_TRY(job->outputs = mb_checked(epoll_create1(EPOLL_CLOEXEC)));
    if ((job->home_path = realpath(mb_fd_name(job->home).path, NULL)) == NULL)
        return mb_checked(-1);
    await_output(job, STDOUT_FILENO, EPOLL_CTL_ADD);
    await_output(job, STDERR_FILENO, EPOLL_CTL_ADD);
    MB_TRY(mb_checked(pipe2(report, O_CLOEXEC | O_NONBLOCK)));
    job->report = report[0];
    MB_OWNED_FD child_ends = report[1];
    pid_t mapbox = mb_job_spawn(spec, &job->limits, job->home, &job->io, child_ends, &job->metered);
    MB_TRY(mapbox);
    job->mapbox = mapbox;
    job->compiles = job->metered || mb_job_starts_module(spec->command, job->home);
    mb_job_io_close_child_ends(&job->io);
    job->began = mb_now();
    job->weigh_at = job->began + WEIGH_EVERY;
    watch_for_block(job);
    return 0;
}

int mb_job_start(const struct mb_job_spec *spec, struct mb_job **job, struct mb_err *err)
{
    struct mb_job *new = *job = mb_heap_alloc(1, sizeof *new);
    new->limits = mb_limits_over(&spec->limits, mb_job_default_limits());
    new->io_mode = spec->io_mode == MB_GIVEN ? MB_PIPES : spec->io_mode;
    new->may_share_ports = spec->runner->options.count > 0;
    new->names_module = strstr(spec->command, ".wasm") != NULL;
    new->proc = new->home = new->report = new->outputs = -1;
    int result = launch(new, spec);
    if (result == 0)
        return 0;
    mb_job_free(job);
    return mb_fail_errno(err, MB_NOWHERE, -result, "cannot start the command");
}

static void end_at_limit(struct mb_job *job, enum mb_limit_kind kind)
{
    if (job->record.limit == NULL)
        job->record.limit = mb_limit_name(kind);
    mb_job_kill(job);
}

/* mapbox's own disk limit covers only /tmp. */
static void weigh_home(struct mb_job *job)
{
    MB_SCOPED_ARENA(arena);
    int64_t start = mb_thread_time();
    struct stat status;
    struct mb_unlinked_files nameless = {&arena, job->home_path};
    mb_tasks tasks = {0};
    if (job->mapbox > 0)
        tasks = mb_job_tasks_beneath(&arena, job->proc, job->mapbox);
    MB_EACH(task, &tasks)
        mb_gauge_find_unlinked(job->proc, *task, &nameless);
    double waited = mb_job_wait_for_processor(job->proc, tasks.items, tasks.count);
    job->waited = waited > job->waited ? waited : job->waited;
    if (fstat(job->home, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
        (void)fchmod(job->home, S_IRWXU);
    uint64_t bytes = mb_gauge_space_used((struct mb_space){job->home, job->home_path});
    if (bytes < UINT64_MAX)
        bytes += mb_gauge_bytes(nameless.in_scratch.items, nameless.in_scratch.count);
    if (mb_exceeds(&job->limits, MB_LIMIT_DISK, bytes))
        end_at_limit(job, MB_LIMIT_DISK);
    job->weigh_at = mb_now() + WEIGH_EVERY + REST_FOR_EACH_WEIGHING * (mb_thread_time() - start);
}

static void look_for_block(struct mb_job *job)
{
    MB_SCOPED_ARENA(arena);
    mb_tasks tasks = {0};
    /* In this order: a task that is found asleep has then taken all that there was. */
    if (job->input.size == 0 && !mb_job_input_unread(&job->io))
        tasks = mb_job_tasks_beneath(&arena, job->proc, job->mapbox);
    MB_EACH(task, &tasks)
        job->found_blocked =
            job->found_blocked || mb_job_task_awaits(job->proc, *task, &job->io.input);
    job->watching = !job->found_blocked;
    job->look_gap += job->look_gap < LOOK_LATEST ? job->look_gap / 4 : 0;
    job->look_at = mb_now() + job->look_gap;
}

static void feed(struct mb_job *job)
{
    int *sink = &job->io.parent_ends[STDIN_FILENO];
    int sent = job->input.size > 0 ? mb_checked(write(*sink, job->input.data, job->input.size)) : 0;
    if (sent != -EAGAIN && sent != -EINTR)
        mb_bytes_drop(&job->input, sent < 0 ? SIZE_MAX : (size_t)sent);
    if (job->input_ends && job->input.size == 0 && job->io_mode == MB_PIPES) {
        mb_fd_drop(sink);
        job->watching = job->found_blocked = false;
    }
}

static bool read_stream(struct mb_job *job, int stream)
{
    struct mb_job_record *record = &job->record;
    char piece[65536];
    int got = mb_checked(read(job->io.parent_ends[stream], piece, sizeof piece));
    if (got > 0 || got == -EAGAIN || got == -EINTR)
        await_output(job, stream, EPOLL_CTL_MOD);
    size_t size = got > 0 ? (size_t)got : 0;
    if (mb_exceeds(&job->limits, MB_LIMIT_OUTPUT, record->script.size + size)) {
        size = job->limits.most[MB_LIMIT_OUTPUT] - record->script.size;
        end_at_limit(job, MB_LIMIT_OUTPUT);
    }
    mb_bytes_add(stream == STDOUT_FILENO ? &record->out : &record->err, piece, size);
    mb_bytes_add(&record->script, piece, size);
    return size > 0;
}

/* `surely` looks for what a terminal has yet to announce, too. */
static bool take_output(struct mb_job *job, bool surely)
{
    struct epoll_event ready;
    if (epoll_wait(job->outputs, &ready, 1, 0) == 1 && read_stream(job, ready.data.fd))
        return true;
    return surely && (read_stream(job, STDOUT_FILENO) || read_stream(job, STDERR_FILENO));
}

static void conclude(struct mb_job *job)
{
    struct mb_job_record *record = &job->record;
    int status = 0;
    while (waitpid(job->mapbox, &status, 0) < 0 && errno == EINTR)
        continue;
    job->mapbox = 0;
    record->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    record->code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    json_t *report = json_loads(mb_bytes_text(&job->reported), 0, NULL);
    const char *limit = json_string_value(json_object_get(report, "limit"));
    const json_t *instructions = json_object_get(report, "instructions");
    record->instructions = json_is_integer(instructions) ? json_integer_value(instructions) : -1;
    record->wall_seconds = report != NULL
                               ? json_number_value(json_object_get(report, "wall_seconds"))
                               : (double)(mb_now() - job->began) / MB_SECOND;
    record->cpu_seconds = json_number_value(json_object_get(report, "cpu_seconds"));
    record->peak_memory_bytes =
        (uint64_t)json_integer_value(json_object_get(report, "peak_memory_bytes"));
    record->refused = !WIFSIGNALED(status) && !json_is_string(json_object_get(report, "walls"));
    record->cannot_meter = record->refused && job->metered && record->code != MB_EXIT_REFUSED;
    record->cannot_meter |=
        !job->names_module && json_is_true(json_object_get(report, "started_no_module"));
    job->compiler_out_of_memory = json_is_true(json_object_get(report, "compiler_out_of_memory"));
    record->leaks_unchecked = json_is_true(json_object_get(report, "leaks_unchecked"));
    const char *mechanism = json_string_value(json_object_get(report, "mechanism"));
    job->may_share_ports |= mechanism == NULL || !mb_equal(mechanism, "view");
    record->measured = report != NULL;
    if (limit != NULL && mb_equal(limit, mb_limit_name(MB_LIMIT_TIME)) &&
        record->cpu_seconds < job->waited && job->waited > record->wall_seconds / 2)
        mb_job_note_starved();
    for (enum mb_limit_kind kind = 0; limit != NULL && kind < MB_LIMIT_COUNT; kind++)
        if (mb_equal(limit, mb_limit_name(kind)))
            end_at_limit(job, kind);
    json_decref(report);
    weigh_home(job);
}

/* The monitor holds the report open too, and outlives every process of the job. */
static void read_report(struct mb_job *job)
{
    int result = mb_bytes_read(&job->reported, job->report, REPORT_BYTES_MAX);
    if (result != -EAGAIN && result != -EINTR)
        conclude(job);
}

static void keep_appointments(struct mb_job *job)
{
    int64_t now = mb_now();
    if (job->watching && now >= job->look_at)
        look_for_block(job);
    if (now >= job->weigh_at)
        weigh_home(job);
    int64_t counted = now - job->began - (job->compiles ? GRACE_TO_COMPILE : GRACE);
    if (counted > 0 && mb_exceeds(&job->limits, MB_LIMIT_TIME, (uint64_t)counted))
        end_at_limit(job, MB_LIMIT_TIME);
}

static int milliseconds_to_wait(const struct mb_job *job)
{
    int64_t next = job->watching && job->look_at < job->weigh_at ? job->look_at : job->weigh_at;
    int64_t wait = next - mb_now();
    return wait <= 0 || job->found_blocked ? 0 : (int)(wait / MB_MILLISECOND) + 1;
}

static enum mb_job_event drain(struct mb_job *job)
{
    if (take_output(job, true))
        return MB_JOB_OUTPUT;
    const char *output = mb_bytes_text(&job->record.script);
    met_busy_port |=
        job->may_share_ports && (strcasestr(output, "address already in use") != NULL ||
                                 strstr(output, "EADDRINUSE") != NULL);
    if (job->record.limit != NULL) {
        job->record.code = MB_EXIT_LIMIT;
        job->record.signal = 0;
    }
    return MB_JOB_ENDED;
}

enum { REPORT, OUTPUTS, INPUT, SOURCES_EACH, NO_EVENT = -1 };

/* Returns the event, if any, that the job's polled `sources` make. */
static int attend(struct mb_job *job, const struct pollfd *sources, bool caller_comes_first)
{
    if (sources[INPUT].revents != 0)
        feed(job);
    if (sources[REPORT].revents != 0)
        read_report(job);
    if (caller_comes_first)
        return NO_EVENT;
    /* A prompt comes before the news that its answer is awaited. */
    if ((sources[OUTPUTS].revents != 0 || job->found_blocked) &&
        take_output(job, job->found_blocked))
        return MB_JOB_OUTPUT;
    if (!job->found_blocked || job->mapbox == 0)
        return NO_EVENT;
    job->found_blocked = false;
    return MB_JOB_BLOCKED;
}

enum mb_job_event mb_job_next_among(struct mb_job *const *jobs, size_t count, int watched,
                                    size_t *which)
{
    for (;;) {
        struct pollfd sources[1 + SOURCES_EACH * MB_JOBS_TOGETHER_MAX] = {{watched, POLLIN}};
        struct pollfd *own = sources + 1;
        int wait = -1;
        for (*which = 0; *which < count; ++*which) {
            struct mb_job *job = jobs[*which];
            if (job == NULL)
                continue;
            if (job->mapbox == 0)
                return drain(job);
            keep_appointments(job);
            *own++ = (struct pollfd){job->report, POLLIN};
            *own++ = (struct pollfd){job->outputs, POLLIN};
            *own++ = (struct pollfd){job->input.size > 0 ? job->io.parent_ends[0] : -1, POLLOUT};
            int soonest = milliseconds_to_wait(job);
            wait = wait < 0 || soonest < wait ? soonest : wait;
        }
        (void)poll(sources, (nfds_t)(own - sources), wait);
        own = sources + 1;
        for (*which = 0; *which < count; ++*which) {
            if (jobs[*which] == NULL)
                continue;
            int event = attend(jobs[*which], own, sources->revents != 0);
            if (event != NO_EVENT)
                return (enum mb_job_event)event;
            own += SOURCES_EACH;
        }
        if (sources->revents != 0)
            return MB_JOB_WATCHED;
    }
}

enum mb_job_event mb_job_next(struct mb_job *job, int watched)
{
    size_t which;
    return mb_job_next_among(&job, 1, watched, &which);
}

void mb_job_send_input(struct mb_job *job, const void *bytes, size_t size)
{
    if (job->input_ends && job->io_mode == MB_PIPES)
        return;
    if (job->io_mode == MB_DIALOGUE)
        mb_job_dialogue_encode(job->io.terminal, bytes, size, &job->input);
    else
        mb_bytes_add(&job->input, bytes, size);
    watch_for_block(job);
    feed(job);
}

void mb_job_end_input(struct mb_job *job)
{
    const char control_d = 4;
    job->input_ends = true;
    if (job->io_mode != MB_PIPES)
        mb_bytes_add(&job->input, &control_d, 1);
    watch_for_block(job);
    feed(job);
}

size_t mb_job_backlog(const struct mb_job *job)
{
    return job->input.size;
}

void mb_job_interrupt(struct mb_job *job)
{
    (void)ioctl(job->io.parent_ends[STDOUT_FILENO], TIOCSIG, SIGINT);
    watch_for_block(job);
}

void mb_job_resize(struct mb_job *job, unsigned short rows, unsigned short columns)
{
    (void)ioctl(job->io.parent_ends[STDOUT_FILENO], TIOCSWINSZ, &(struct winsize){rows, columns});
}

void mb_job_kill(struct mb_job *job)
{
    if (job->mapbox > 0)
        job->killed = kill(job->mapbox, SIGKILL) == 0;
    job->watching = job->found_blocked = false;
}

struct mb_job_activity mb_job_activity(const struct mb_job *job)
{
    return job->mapbox > 0 ? mb_job_activity_beneath(job->mapbox) : (struct mb_job_activity){0};
}

const struct mb_job_record *mb_job_record(const struct mb_job *job)
{
    return &job->record;
}

int mb_job_fault(const struct mb_job *job, struct mb_err *err)
{
    const char *why = mb_bytes_text(&job->record.script);
    /* A key typed on the job's terminal may come before mapbox is ready for its signal. */
    if (!job->record.measured && !job->killed && job->record.signal != 0 &&
        job->record.signal != SIGINT && job->record.signal != SIGQUIT)
        return mb_fail(err, MB_NOWHERE, "the mapbox that ran a command was killed: %s",
                       strsignal(job->record.signal));
    if (job->compiler_out_of_memory)
        return mb_fail(err, MB_NOWHERE,
                       "compiling a module took too much memory; raise the memory limit");
    if (!job->record.refused || job->metered || job->record.limit != NULL)
        return 0;
    return mb_fail(err, MB_NOWHERE, "cannot make a box for a command: %.*s",
                   (int)strcspn(why, "\r\n"), why);
}

bool mb_job_met_busy_port(void)
{
    return met_busy_port;
}

void mb_job_free(struct mb_job **held)
{
    struct mb_job *job = *held;
    if (job == NULL)
        return;
    mb_job_kill(job);
    while (job->mapbox > 0)
        (void)mb_job_next(job, -1);
    mb_job_io_close(&job->io);
    int *const descriptors[] = {&job->proc, &job->home, &job->report, &job->outputs};
    for (size_t i = 0; i < MB_COUNT(descriptors); i++)
        mb_fd_drop(descriptors[i]);
    struct mb_bytes *const buffers[] = {&job->record.out, &job->record.err, &job->record.script,
                                        &job->input, &job->reported};
    for (size_t i = 0; i < MB_COUNT(buffers); i++)
        mb_bytes_free(buffers[i]);
    free(job->home_path);
    free(job);
    *held = NULL;
}

/* POST /run, and the run event. */
#include "service/server/worker.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "core/limits/gauges.h"
#include "output/json.h"
#include "service/http/messages.h"
#include "service/job/home.h"
#include "service/job/limits.h"

#include <fcntl.h>

enum { LOGGED_COMMAND_BYTES = 200 };

/* A request may lower the server's limits, and never raise them. `lowered` gets the server's for
 * each that the request would have raised. */
static int choose_limits(struct mb_server_task *task, struct mb_limits *limits, json_t *lowered,
                         struct mb_err *err)
{
    const struct mb_server_settings *settings = task->store->settings;
    struct mb_limits asked = {0};
    *limits = settings->limits;
    if (task->verb == MB_FRAME_TALK)
        limits->most[MB_LIMIT_TIME] = settings->interactive_time;
    MB_EACH(option, &task->limits)
        if (mb_limit_lower(task->arena, *option, &asked, err) < 0)
            return mb_server_with_status(task, 400, -EINVAL);
    for (enum mb_limit_kind kind = 0; kind < MB_LIMIT_COUNT; kind++) {
        if (!mb_has_limit(&asked, kind))
            continue;
        if (mb_exceeds(limits, kind, asked.most[kind]))
            json_object_set_new(lowered, mb_limit_name(kind),
                                json_string(mb_limit_text(task->arena, kind, limits->most[kind])));
        mb_add_limit(limits, kind, asked.most[kind]);
    }
    return 0;
}

static int add_files(struct mb_server_task *task, int sandbox, struct mb_err *err)
{
    MB_OWNED_FD home = mb_open_path(sandbox, "home");
    return home < 0 ? mb_server_fail_store(task, home, err)
                    : mb_server_task_write_files(task, home, false, err);
}

static int prepare_home(struct mb_server_task *task, int sandbox, int upload, struct mb_err *err)
{
    if (mkdirat(sandbox, "home", S_IRWXU) < 0)
        return mb_server_fail_store(task, -errno, err);
    if (upload < 0)
        return 0;
    MB_OWNED_FD home = mb_open_path(sandbox, "home");
    struct mb_copy_terms terms = {task->store->settings->limits.most[MB_LIMIT_DISK]};
    int result = mb_job_home_copy(upload, home, &terms, err);
    return result == -EINVAL   ? mb_server_with_status(task, 413, result)
           : result == -ENOSPC ? mb_server_fail_store(task, result, err)
                               : result;
}

/* Disk use is sampled, so a short command can exceed the limit before the first sample, and so
 * could each later command in the same home. */
static int check_weight(struct mb_server_task *task, int sandbox, struct mb_err *err)
{
    MB_OWNED_FD home = mb_open_path(sandbox, "home");
    if (!mb_exceeds(&task->store->settings->limits, MB_LIMIT_DISK,
                    mb_gauge_space_used((struct mb_space){home, task->store->path})))
        return 0;
    return mb_server_with_status(
        task, 413,
        mb_fail(err, MB_NOWHERE, "that sandbox is over its disk limit; begin a new one"));
}

/* The one that the task names; or a new one, with a copy of the upload that it names. Either gets
 * the task's own files. */
static int open_sandbox(struct mb_server_task *task, struct mb_id *id, struct mb_err *err)
{
    enum mb_store_area area = MB_UPLOADS;
    MB_OWNED_FD named = -1;
    if (task->home != NULL)
        MB_TRY(named = mb_server_task_open_home(task, &area, err));
    if (area == MB_SANDBOXES) {
        MB_TRY(check_weight(task, named, err));
        MB_TRY(add_files(task, named, err));
        snprintf(id->text, sizeof id->text, "%s", task->home);
        return mb_fd_give(&named);
    }
    MB_OWNED_FD sandbox = mb_server_store_make(task->store, MB_SANDBOXES, id);
    if (sandbox < 0)
        return mb_server_fail_store(task, sandbox, err);
    int result = prepare_home(task, sandbox, named, err);
    if (result < 0 || (result = add_files(task, sandbox, err)) < 0)
        mb_server_store_discard(task->store, MB_SANDBOXES, id->text);
    return result < 0 ? result : mb_fd_give(&sandbox);
}

/* How many bytes at the end may be a character that is still to be completed. */
static size_t unfinished(const char *bytes, size_t size)
{
    for (size_t back = 1; back <= 3 && back <= size; back++) {
        unsigned char byte = (unsigned char)bytes[size - back];
        if (byte >= 0xc0)
            return back < (byte >= 0xf0 ? 4U : byte >= 0xe0 ? 3U : 2U) ? back : 0;
        if (byte < 0x80)
            break;
    }
    return 0;
}

static void tell_output(const struct mb_server_task *task, const char *name,
                        const struct mb_bytes *all, size_t *told, bool ended)
{
    const char *start = mb_bytes_text(all) + *told;
    size_t size = all->size - *told;
    size -= ended ? 0 : unfinished(start, size);
    if (size == 0)
        return;
    json_t *event = mb_http_event(name, NULL);
    mb_http_set_bytes(event, "data", "base64", start, size);
    mb_server_task_tell(task, event);
    *told += size;
}

static void obey(struct mb_server_task *task, struct mb_job *job)
{
    struct mb_screen screen;
    for (struct mb_frame frame; mb_http_frames_take(&task->frames, &frame);) {
        if (frame.kind == MB_FRAME_INPUT && mb_job_backlog(job) <= 2 * MB_INPUT_BYTES_MAX) {
            mb_job_send_input(job, frame.bytes, frame.size);
        } else if (frame.kind == MB_FRAME_END_INPUT) {
            mb_job_end_input(job);
        } else if (frame.kind == MB_FRAME_INTERRUPT) {
            mb_job_interrupt(job);
        } else if (frame.kind == MB_FRAME_SIZE && frame.size == sizeof screen) {
            memcpy(&screen, frame.bytes, sizeof screen);
            mb_job_resize(job, screen.rows, screen.columns);
        } else {
            mb_job_kill(job);
        }
    }
}

static int attend(struct mb_server_task *task, struct mb_job *job)
{
    const struct mb_job_record *record = mb_job_record(job);
    size_t told_out = 0, told_err = 0;
    for (bool ended = false; !ended;) {
        obey(task, job);
        enum mb_job_event event = mb_job_next(job, task->frontend);
        ended = event == MB_JOB_ENDED;
        if (event == MB_JOB_WATCHED &&
            (mb_http_frames_receive(&task->frames, task->frontend) <= 0 ||
             task->frames.bytes.size > 2 * MB_INPUT_BYTES_MAX))
            return -ECANCELED;
        if (task->verb != MB_FRAME_TALK)
            continue;
        tell_output(task, "stdout", &record->out, &told_out, ended);
        tell_output(task, "stderr", &record->err, &told_err, ended);
        if (event == MB_JOB_BLOCKED)
            mb_server_task_tell(task, mb_http_event("stdin", NULL));
    }
    return 0;
}

static json_t *outcome_of(const struct mb_job_record *record)
{
    return json_pack("{s:i, s:o, s:s?, s:o}", "code", record->code, "signal",
                     record->signal != 0 ? json_integer(record->signal) : json_null(), "limit",
                     record->limit, "instructions",
                     record->instructions >= 0 ? json_integer(record->instructions) : json_null());
}

static void report(struct mb_server_task *task, const struct mb_job_record *record,
                   const struct mb_id *id, json_t *lowered)
{
    json_t *logged = outcome_of(record), *reply = outcome_of(record);
    json_object_set_new(
        logged, "cmd",
        mb_json_text(mb_arena_format(task->arena, "%.*s", LOGGED_COMMAND_BYTES, task->object)));
    mb_http_log("run", logged);
    json_object_set_new(reply, "sandbox", json_string(id->text));
    json_object_set_new(
        reply, "expires_in",
        json_integer((json_int_t)(task->store->settings->sandbox_lifetime / MB_SECOND)));
    if (json_object_size(lowered) > 0)
        json_object_set(reply, "lowered", lowered);
    mb_http_set_bytes(reply, "script", "script_base64", mb_bytes_text(&record->script),
                      record->script.size);
    mb_http_set_bytes(reply, "stderr", "stderr_base64", mb_bytes_text(&record->err),
                      record->err.size);
    mb_http_set_bytes(reply, "stdout", "stdout_base64", mb_bytes_text(&record->out),
                      record->out.size);
    task->reply = task->verb == MB_FRAME_TALK ? mb_http_event("exit", reply) : reply;
}

int mb_server_task_run(struct mb_server_task *task, struct mb_err *err)
{
    const struct mb_server_settings *settings = task->store->settings;
    struct mb_job_spec spec = {&settings->runner, .command = task->object,
                               .hidden = settings->secrets};
    struct mb_id id;
    MB_SCOPED_JOB(job);
    if (task->verb == MB_FRAME_TALK)
        spec.io_mode = task->screen.rows > 0 ? MB_TERMINAL : MB_DIALOGUE;
    json_auto_t *lowered = json_object();
    MB_TRY(choose_limits(task, &spec.limits, lowered, err));
    MB_TRY(mb_server_task_judge_files(task, err));
    MB_OWNED_FD sandbox = open_sandbox(task, &id, err);
    MB_TRY(sandbox);
    spec.home =
        mb_arena_format(task->arena, "%s/home",
                        mb_server_store_path(task->arena, task->store, MB_SANDBOXES, id.text));
    MB_TRY(mb_job_start(&spec, &job, err));
    if (spec.io_mode == MB_TERMINAL)
        mb_job_resize(job, task->screen.rows, task->screen.columns);
    if (spec.io_mode == MB_PIPES) {
        mb_job_send_input(job, task->input.data, task->input.size);
        mb_job_end_input(job);
    } else {
        mb_server_task_tell(task, mb_http_event("start", json_pack("{s:s}", "sandbox", id.text)));
    }
    int result = attend(task, job);
    (void)futimens(sandbox, NULL);
    MB_TRY(result);
    MB_TRY(mb_job_fault(job, err));
    report(task, mb_job_record(job), &id, lowered);
    return 0;
}

/* A `run` step: the job, its input, and the judgement of how it ended. */
#include "service/grade/check_run.h"

#include "core/config/parse/limit.h"
#include "output/json.h"
#include "service/grade/notes.h"
#include "service/grade/programs.h"
#include "service/grade/results.h"
#include "service/grade/validate.h"

#include <errno.h>
#include <signal.h>
#include <string.h>

struct mb_limits mb_grade_limits(const struct mb_check_run *check_run, const struct mb_limits *own)
{
    struct mb_limits given = mb_limits_over(own, &check_run->grader->limits);
    return mb_limits_over(&given, mb_job_default_limits());
}

static struct mb_span span_of(const struct mb_bytes *bytes)
{
    return (struct mb_span){mb_bytes_text(bytes), bytes->size};
}

/* Only plain single quotes mean the same to every /bin/sh. */
static const char *through_bash(struct mb_bytes *line, const char *command)
{
    mb_bytes_add(line, "exec bash -c '", strlen("exec bash -c '"));
    for (const char *c = command; *c != '\0'; c++)
        mb_bytes_add(line, *c == '\'' ? "'\\''" : c, *c == '\'' ? 4 : 1);
    mb_bytes_add(line, "'", 1);
    return mb_bytes_text(line);
}

static void give_line(const struct mb_check_run *check_run, struct mb_job *job, struct mb_span line)
{
    /* In one write, or a program could read the line without its end. */
    MB_SCOPED_BYTES(whole);
    mb_bytes_add(&whole, line.data, line.size);
    mb_bytes_add(&whole, "\n", 1);
    mb_job_send_input(job, whole.data, whole.size);
    mb_grade_script_add(check_run->script, "stdin", mb_grade_script_value(line), "stdin",
                        mb_grade_script_value(line));
}

/* Sees the job to its end. Returns how many lines it waited for. */
static int converse(const struct mb_check_run *check_run, const struct mb_run_step *run,
                    struct mb_job *job)
{
    size_t given = 0;
    if (run->lines.count == 0) {
        mb_job_send_input(job, run->bulk.data, run->bulk.size);
        mb_job_end_input(job);
    }
    for (;;) {
        enum mb_job_event event = mb_job_next(job, check_run->stop);
        if (event == MB_JOB_ENDED)
            return (int)given;
        if (event == MB_JOB_WATCHED)
            return mb_fail_errno(check_run->err, MB_NOWHERE, ECANCELED, "the check did not finish");
        if (event == MB_JOB_BLOCKED && given < run->lines.count) {
            give_line(check_run, job, run->lines.items[given++]);
            if (given == run->lines.count)
                mb_job_end_input(job);
        }
    }
}

static json_t *wanted_status(const struct mb_run_step *run)
{
    if (run->status >= 0)
        return json_integer(run->status);
    return json_string(run->status == MB_ANY_STATUS ? "any" : "nonzero");
}

/* A shell that outlives its program can only tell of these by its status. */
static const char *mishap(struct mb_arena *arena, const struct mb_job_record *record)
{
    int number = record->signal != 0 ? record->signal : record->code - 128;
    if (record->refused)
        return "mapbox would not run it";
    if (record->signal == 0 && number == SIGABRT &&
        strstr(mb_bytes_text(&record->script), " trapped: ") != NULL)
        return "this is the status of a WebAssembly module that trapped";
    if (record->signal != 0 || (number > 0 && number < 32))
        return mb_arena_format(arena, "it was killed by signal %d: %s", number, strsignal(number));
    if (record->code == MB_EXIT_REFUSED || record->code == MB_EXIT_NOT_FOUND)
        return "this is a shell's status for a program that it cannot find or run";
    return NULL;
}

static void record_limit(const struct mb_check_run *check_run, const struct mb_run_step *run,
                         const char *name)
{
    MB_SCOPED_ARENA(arena);
    struct mb_limit_line line = {0};
    mb_grade_script_add(check_run->script, "exit", wanted_status(run), "limit", json_string(name));
    if (mb_limit_parse_kind(name, MB_NOWHERE, &line, check_run->err) < 0)
        return;
    uint64_t most = mb_grade_limits(check_run, &run->limits).most[line.kind];
    mb_grade_script_annotate(check_run->script, "note",
                             json_sprintf("it was ended at its %s limit of %s", name,
                                          mb_limit_text(&arena, line.kind, most)));
}

static int judge_dialogue(const struct mb_check_run *check_run, const struct mb_run_step *run,
                          const struct mb_job_record *record, size_t given)
{
    if (given < run->lines.count) {
        mb_grade_script_add(check_run->script, "stdin",
                            mb_grade_script_value(run->lines.items[given]), "exit",
                            json_integer(record->code));
        mb_grade_script_annotate(check_run->script, "note",
                                 json_string("it ended without waiting for this line of input"));
        return MB_FAILED;
    }
    int verdict = mb_grade_judge_output(check_run, "stdout", &run->out, run,
                                        span_of(run->err_is_out ? &record->script : &record->out));
    if (verdict != MB_PASSED)
        return verdict;
    return mb_grade_judge_output(check_run, "stderr", &run->err, run, span_of(&record->err));
}

/* A limit or a crash is told first, since wrong output then is only its symptom. */
static int judge(const struct mb_check_run *check_run, const struct mb_run_step *run,
                 const struct mb_job_record *record, size_t given)
{
    MB_SCOPED_ARENA(arena);
    if (record->limit != NULL) {
        record_limit(check_run, run, record->limit);
        return MB_FAILED;
    }
    const char *trouble =
        record->code == run->status && !record->refused ? NULL : mishap(&arena, record);
    int verdict = trouble == NULL ? judge_dialogue(check_run, run, record, given) : MB_PASSED;
    if (verdict != MB_PASSED)
        return verdict;
    mb_grade_script_add(check_run->script, "exit", wanted_status(run), "exit",
                        json_integer(record->code));
    if (record->instructions >= 0)
        mb_grade_script_annotate(check_run->script, "instructions",
                                 json_integer(record->instructions));
    if (trouble != NULL)
        mb_grade_script_annotate(check_run->script, "note", mb_json_text(trouble));
    return trouble == NULL && (run->status == MB_ANY_STATUS || run->status == record->code ||
                               (run->status == MB_NONZERO_STATUS && record->code != 0));
}

/* No submission could pass a step whose answer does not fit its limits. */
static int require_room(const struct mb_check_run *check_run, const struct mb_run_step *run,
                        const struct mb_limits *limits)
{
    MB_SCOPED_ARENA(arena);
    size_t size = mb_grade_least_size(&run->out) + mb_grade_least_size(&run->err);
    if (!mb_exceeds(limits, MB_LIMIT_OUTPUT, size))
        return 0;
    return mb_fail(check_run->err, MB_NOWHERE,
                   "the expected output has %zu bytes, and the output limit is %s", size,
                   mb_limit_text(&arena, MB_LIMIT_OUTPUT, limits->most[MB_LIMIT_OUTPUT]));
}

/* For a command that its filesize limit has ended. */
static int require_room_in_files(const struct mb_check_run *check_run,
                                 const struct mb_limits *limits)
{
    MB_EACH(step, &check_run->suite->checks.items[check_run->check].steps)
        if (step->kind == MB_STEP_DIFF &&
            mb_exceeds(limits, MB_LIMIT_FILESIZE, mb_grade_least_size(&step->content)))
            return mb_fail(check_run->err, MB_NOWHERE,
                           "what is expected of %s is larger than the filesize limit", step->path);
    return 0;
}

/* Fails if the checks or the machine, and not the submission, are why the job ended as it did. */
static int rule_out_errors(const struct mb_check_run *check_run, const struct mb_job_spec *order,
                           const struct mb_job_record *record)
{
    const char *why = mb_bytes_text(&record->script);
    if (record->cannot_meter && record->limit == NULL)
        return mb_fail(check_run->err, MB_NOWHERE, "cannot meter %.200s: %.*s", order->command,
                       (int)strcspn(why, "\r\n"), why);
    if (record->limit != NULL && strcmp(record->limit, mb_limit_name(MB_LIMIT_FILESIZE)) == 0)
        MB_TRY(require_room_in_files(check_run, &order->limits));
    MB_TRY(mb_grade_require_libraries(check_run, order));
    return mb_grade_require_modules(check_run, order);
}

int mb_grade_run_step(const struct mb_check_run *check_run, const struct mb_run_step *run)
{
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(line);
    MB_SCOPED_JOB(job);
    struct mb_job_spec order = {check_run->grader->runner, check_run->home_path,
                                run->in_bash ? through_bash(&line, run->command) : run->command,
                                mb_grade_limits(check_run, &run->limits), .io_mode = MB_PIPES};
    MB_EACH(path, &check_run->suite->secret_paths)
        MB_PUSH(&arena, &order.hidden, *path);
    MB_EACH(path, &check_run->grader->hidden)
        MB_PUSH(&arena, &order.hidden, *path);
    mb_grade_script_add(check_run->script, "run", mb_json_text(run->command), "run",
                        mb_json_text(run->command));
    json_t *entry = json_array_get(check_run->script, json_array_size(check_run->script) - 1);
    MB_TRY(require_room(check_run, run, &order.limits));
    if (run->status != MB_EXIT_NOT_FOUND)
        MB_TRY(mb_grade_require_programs(check_run, &order));
    MB_TRY(mb_job_start(&order, &job, check_run->err));
    int given = converse(check_run, run, job);
    MB_TRY(given);
    const struct mb_job_record *record = mb_job_record(job);
    MB_TRY(mb_job_fault(job, check_run->err));
    mb_grade_script_add_usage(entry, record);
    int verdict = judge(check_run, run, record, (size_t)given);
    MB_TRY(verdict);
    bool passed = verdict == MB_PASSED;
    if (!passed || record->code != 0)
        MB_TRY(rule_out_errors(check_run, &order, record));
    if (passed)
        return MB_PASSED;
    mb_grade_note_input(check_run, run);
    if (record->err.size > 0 && run->out.how != MB_VALIDATED)
        mb_grade_script_annotate(check_run->script, "output",
                                 mb_grade_script_value(span_of(&record->err)));
    return MB_FAILED;
}

/* One Python check, and what its result adds to the outcome. */
#include "service/check50/session.h"

#include "base/fd.h"
#include "output/json.h"
#include "service/grade/notes.h"
#include "service/grade/results.h"
#include "service/job/home.h"

#include <fcntl.h>
#include <string.h>

/* What a check returns is kept beside its home, where no job can reach it. */
static const char *state_path(struct mb_arena *arena, const struct mb_check_run *check_run,
                              size_t check)
{
    return mb_arena_format(arena, "%s/%zu.state", check_run->homes_dir, check);
}

static int load_state(const struct mb_check_run *check_run, size_t check, struct mb_bytes *state)
{
    MB_SCOPED_ARENA(arena);
    MB_OWNED_FD file = mb_checked(open(state_path(&arena, check_run, check), O_RDONLY | O_CLOEXEC));
    int result = file >= 0 ? mb_bytes_read(state, file, SIZE_MAX) : file;
    if (result < 0 && result != -ENOENT)
        return mb_fail_errno(check_run->err, MB_NOWHERE, -result,
                             "cannot read what the dependency returned");
    return 0;
}

static int save_state(const struct mb_check_run *check_run, const char *state)
{
    MB_SCOPED_ARENA(arena);
    MB_OWNED_FD file = mb_checked(open(state_path(&arena, check_run, check_run->check),
                                       O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    int result = file >= 0 ? mb_fd_write_all(file, state, strlen(state)) : file;
    if (result < 0)
        return mb_fail_errno(check_run->err, MB_NOWHERE, -result,
                             "cannot keep what the check returned");
    return 0;
}

static bool has_required_files(const struct mb_check_run *check_run)
{
    const struct mb_check50_problem *problem = check_run->suite->data;
    MB_EACH(path, &problem->required) {
        MB_OWNED_FD file = mb_job_home_open_path(check_run->home, *path);
        if (file == -ENOENT || file == -ENOTDIR) {
            mb_grade_script_add(check_run->script, "exists", mb_json_text(*path), "exists",
                                json_string("no such file"));
            /* The home lacks what the problem excludes. */
            mb_grade_note_files(check_run, check_run->submission->base,
                                check_run->submission->path);
            return false;
        }
    }
    return true;
}

static struct mb_span member_of(const json_t *failure, const char *key)
{
    const json_t *text = json_object_get(failure, key);
    return (struct mb_span){json_string_value(text), json_string_length(text)};
}

/* Adds the entry that says why the check failed. */
static void record_failure(const struct mb_check_run *check_run, const json_t *failure)
{
    const struct mb_check *check = &check_run->suite->checks.items[check_run->check];
    struct mb_span expected = member_of(failure, "expected"), actual = member_of(failure, "actual");
    struct mb_span item = member_of(failure, "missing_item"),
                   all = member_of(failure, "collection");
    struct mb_span reason = member_of(failure, "rationale"), help = member_of(failure, "help");
    struct mb_span output = member_of(failure, "output");
    json_t *rationale = reason.data != NULL ? mb_grade_script_value(reason) : json_string("");
    if (expected.data != NULL && actual.data != NULL)
        (void)mb_grade_script_compare(check_run->script, "stdout",
                                      &(struct mb_wanted){MB_EXACTLY, expected}, actual);
    else if (item.data != NULL && all.data != NULL)
        mb_grade_script_add(check_run->script, "stdout", mb_grade_script_value(item), "stdout",
                            mb_grade_script_value(all));
    else
        mb_grade_script_add(check_run->script, "check", mb_json_text(check->description), "failure",
                            json_incref(rationale));
    if (output.size > 0)
        mb_grade_script_annotate(check_run->script, "output", mb_grade_script_value(output));
    if (help.size > 0)
        json_object_set_new(check_run->outcome, "help", mb_grade_script_value(help));
    json_object_set_new(check_run->outcome, "rationale", rationale);
}

static int judge(const struct mb_check_run *check_run, const json_t *result)
{
    json_t *log = json_object_get(result, "log"), *data = json_object_get(result, "data");
    const char *error = json_string_value(json_object_get(result, "error"));
    const char *state = json_string_value(json_object_get(result, "state"));
    if (json_array_size(log) > 0)
        json_object_set(check_run->outcome, "log", log);
    if (json_object_size(data) > 0)
        json_object_set(check_run->outcome, "data", data);
    if (error != NULL)
        return mb_fail(check_run->err, MB_NOWHERE, "%s", error);
    if (json_object_get(result, "failure") != NULL) {
        record_failure(check_run, json_object_get(result, "failure"));
        return MB_FAILED;
    }
    if (state != NULL)
        MB_TRY(save_state(check_run, state));
    return MB_PASSED;
}

int mb_check50_run_check(struct mb_check_run *check_run)
{
    const struct mb_check *check = &check_run->suite->checks.items[check_run->check];
    const struct mb_check50_check *own = check->data;
    MB_SCOPED_BYTES(state);
    json_auto_t *result = NULL;
    if (check->needs.count > 0)
        MB_TRY(load_state(check_run, check->needs.items[0], &state));
    else if (!has_required_files(check_run))
        return MB_FAILED;
    struct mb_check50_session session = {check_run->grader, check_run->suite, check_run->home_path,
                                         check_run->stop,   own->timeout,     check_run,
                                         check_run->err};
    MB_TRY(mb_check50_session_run(
        &session, json_pack("{sssb}", "check", check->name, "is_needed", check->is_needed),
        (struct mb_span){state.data, state.size}, &result));
    if (result == NULL)
        result = json_pack("{s{so}}", "failure", "rationale",
                           json_sprintf("check timed out after %g seconds", own->timeout));
    /* Neither a timeout nor a function that runs after the check may tell more. */
    if (own->rationale != NULL && json_object_get(result, "failure") != NULL)
        json_object_set_new(result, "failure", json_pack("{ss}", "rationale", own->rationale));
    return judge(check_run, result);
}

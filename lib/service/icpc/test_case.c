/* The check of one test case: the solution's run, and the judgement of its output. */
#include "service/icpc/judge.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "base/tree.h"
#include "core/config/parse/limit.h"
#include "output/json.h"
#include "service/grade/report.h"
#include "service/grade/results.h"
#include "service/grade/tokens.h"
#include "service/grade/validate.h"
#include "service/job/home.h"

#include <fcntl.h>
#include <math.h>

#define NEXT_PASS MB_FEEDBACK "/nextpass.in"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define SUBMISSION "submission"
enum { ANSWER_BYTES_MAX = 1 << 30, START_BYTES_MAX = 1 << 20 };

struct trial {
    struct mb_arena *arena;
    const struct mb_check_run *check_run;
    const struct mb_package *package;
    const struct mb_test *test;
    const char *run_path; /* the solution's home */
    const char *input;    /* of this pass */
    struct mb_validation validation;
    int validation_home; /* -1 for the default validator */
    double cpu_seconds;  /* of the slowest pass */
    struct mb_err *err;
};

struct mb_job_spec mb_icpc_job(struct mb_arena *arena, const struct mb_check_run *check_run,
                               const char *home)
{
    struct mb_job_spec spec = {check_run->grader->runner, home};
    MB_EACH(path, &check_run->suite->secret_paths)
        MB_PUSH(arena, &spec.hidden, *path);
    MB_EACH(path, &check_run->grader->hidden)
        MB_PUSH(arena, &spec.hidden, *path);
    return spec;
}

/* Makes `path` anew as a copy of the built submission. Returns a descriptor. */
static int copy_built(const struct trial *trial, const char *path)
{
    const char *built = mb_path_join(trial->arena, trial->check_run->homes_dir, MB_BUILT);
    (void)mb_tree_remove(AT_FDCWD, path);
    MB_OWNED_FD to = mb_program_make_directory(path, trial->err);
    MB_TRY(to);
    MB_OWNED_FD from = open(built, O_PATH | O_CLOEXEC);
    if (from < 0)
        return mb_fail_errno(trial->err, MB_NOWHERE, errno, "cannot open %s", built);
    MB_TRY(mb_job_home_copy(from, to, &(struct mb_copy_terms){UINT64_MAX}, trial->err));
    return mb_fd_give(&to);
}

static int read_whole(const char *path, size_t most, struct mb_bytes *content, struct mb_err *err)
{
    MB_OWNED_FD file = mb_checked(open(path, O_RDONLY | O_CLOEXEC));
    int result = file < 0 ? file : mb_bytes_read(content, file, most);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot read %s", path) : 0;
}

static int prepare_solution(const struct trial *trial, struct mb_job_spec *spec)
{
    MB_SCOPED_BYTES(start);
    struct mb_arena *arena = trial->arena;
    MB_OWNED_FD home = copy_built(trial, trial->run_path);
    MB_TRY(home);
    if (trial->test->files != NULL)
        MB_TRY(mb_program_lay_files(trial->test->files, home, NULL, trial->err));
    MB_TRY(read_whole(mb_path_join(arena, trial->check_run->homes_dir, MB_START), START_BYTES_MAX,
                      &start, trial->err));
    *spec = mb_icpc_job(arena, trial->check_run, trial->run_path);
    spec->limits = trial->package->run_limits;
    spec->command = mb_program_command(arena, mb_bytes_text(&start), ".", &spec->limits,
                                       &trial->test->settings.arguments);
    if (!trial->package->allows_writing)
        MB_PUSH(arena, &spec->rules,
                mb_arena_format(arena, "path deny write %s", mb_quote_for_box(arena, spec->home)));
    return 0;
}

static int prepare_validation(struct trial *trial)
{
    const struct mb_package *package = trial->package;
    struct mb_validation *validation = &trial->validation;
    MB_EACH(flag, &package->validator_flags)
        MB_PUSH(trial->arena, &validation->flags, *flag);
    MB_EACH(flag, &trial->test->settings.validator_flags)
        MB_PUSH(trial->arena, &validation->flags, *flag);
    if (package->validators.count == 0)
        return 0;
    validation->validator = package->validators.items;
    validation->job.limits = package->validation_limits;
    validation->input = mb_path_base(trial->test->input);
    validation->answer = mb_path_base(trial->test->answer);
    MB_TRY(trial->validation_home = mb_validation_make_home(validation->job.home, trial->err));
    MB_TRY(mb_program_lay_files(trial->test->input, trial->validation_home, NULL, trial->err));
    MB_TRY(mb_program_lay_files(trial->test->answer, trial->validation_home, NULL, trial->err));
    if (package->version == MB_LEGACY)
        return 0;
    /* Not the home itself, where an interpreter would look for code to run at its start. */
    validation->current = SUBMISSION;
    MB_OWNED_FD copy =
        copy_built(trial, mb_path_join(trial->arena, validation->job.home, SUBMISSION));
    return copy < 0 ? copy : 0;
}

static void record_run(struct trial *trial, const struct mb_job_record *record)
{
    json_t *script = trial->check_run->script;
    const char *line = mb_arena_format(trial->arena, "the submission, on %s", trial->test->name);
    mb_grade_script_add(script, "run", mb_json_text(line), "run", mb_json_text(line));
    mb_grade_script_add_usage(json_array_get(script, json_array_size(script) - 1), record);
    trial->cpu_seconds = fmax(trial->cpu_seconds, record->cpu_seconds);
}

static int reject_at_limit(const struct trial *trial, enum mb_limit_kind kind)
{
    json_t *script = trial->check_run->script;
    uint64_t most =
        kind == MB_LIMIT_OUTPUT
            ? trial->package->output_bytes
            : mb_limits_over(&trial->package->run_limits, mb_job_default_limits()).most[kind];
    mb_grade_script_add(script, "exit", json_integer(0), "limit", json_string(mb_limit_name(kind)));
    mb_grade_script_annotate(script, "note",
                             json_sprintf("it passed its %s limit of %s", mb_limit_name(kind),
                                          mb_limit_text(trial->arena, kind, most)));
    if (kind == MB_LIMIT_TIME || kind == MB_LIMIT_CPU)
        return MB_TLE;
    return kind == MB_LIMIT_OUTPUT ? MB_WA : MB_RTE;
}

/* MB_AC if it is for the validator to judge. */
static int judge_ending(const struct trial *trial, const struct mb_job_record *record)
{
    json_t *script = trial->check_run->script;
    if (record->cpu_seconds > trial->package->seconds)
        return reject_at_limit(trial, MB_LIMIT_CPU);
    for (enum mb_limit_kind kind = 0; record->limit != NULL && kind < MB_LIMIT_COUNT; kind++)
        if (mb_equal(record->limit, mb_limit_name(kind)))
            return reject_at_limit(trial, kind);
    if (record->out.size > trial->package->output_bytes)
        return reject_at_limit(trial, MB_LIMIT_OUTPUT);
    if (record->code == 0)
        return MB_AC;
    mb_grade_script_add(script, "exit", json_integer(0), "exit", json_integer(record->code));
    if (record->signal != 0)
        mb_grade_script_annotate(script, "note",
                                 json_sprintf("it %s", mb_program_ending(trial->arena, record)));
    if (record->err.size > 0)
        mb_grade_script_annotate(
            script, "output",
            mb_grade_script_value((struct mb_span){record->err.data, record->err.size}));
    return MB_RTE;
}

static int compare_with_answer(const struct trial *trial, struct mb_span output)
{
    MB_SCOPED_BYTES(answer);
    MB_TRY(read_whole(trial->test->answer, ANSWER_BYTES_MAX, &answer, trial->err));
    if (mb_starts_with(mb_bytes_text(&answer), BYTE_ORDER_MARK))
        mb_bytes_consume(&answer, strlen(BYTE_ORDER_MARK));
    return mb_grade_script_compare_tokens(
               trial->check_run->script, "stdout", &trial->validation.flags,
               (struct mb_span){mb_bytes_text(&answer), answer.size}, output)
               ? MB_AC
               : MB_WA;
}

/* No solution could be accepted, which is the package's fault. */
static int expect_room_for_answer(const struct trial *trial)
{
    struct stat status;
    if (trial->validation_home >= 0 || stat(trial->test->answer, &status) < 0 ||
        (uint64_t)status.st_size <= trial->package->output_bytes)
        return 0;
    return mb_fail(trial->err, MB_NOWHERE, "%s.ans is larger than the output limit of %s",
                   trial->test->name,
                   mb_limit_text(trial->arena, MB_LIMIT_OUTPUT, trial->package->output_bytes));
}

static int run_alone(struct trial *trial, struct mb_job_spec spec)
{
    MB_SCOPED_JOB(job);
    const struct mb_check_run *check_run = trial->check_run;
    MB_OWNED_FD input = open(trial->input, O_RDONLY | O_CLOEXEC);
    if (input < 0)
        return mb_fail_errno(trial->err, MB_NOWHERE, errno, "cannot read %s", trial->input);
    spec.io_mode = MB_GIVEN;
    memcpy(spec.streams, (int[]){input, -1, -1}, sizeof spec.streams);
    MB_TRY(mb_job_start(&spec, &job, trial->err));
    MB_TRY(mb_program_await(job, check_run->stop, trial->err));
    const struct mb_job_record *record = mb_job_record(job);
    struct mb_span output = {mb_bytes_text(&record->out), record->out.size};
    record_run(trial, record);
    int verdict = judge_ending(trial, record);
    if (verdict == MB_AC && trial->validation_home < 0)
        return compare_with_answer(trial, output);
    MB_EACH(validator, &trial->package->validators) {
        if (verdict != MB_AC)
            break;
        trial->validation.validator = validator;
        int accepts = mb_validation_run(&trial->validation, output.data, output.size,
                                        check_run->stop, trial->err);
        MB_TRY(accepts);
        mb_grade_script_add_judgement(check_run->script, trial->validation_home, accepts);
        verdict = accepts ? MB_AC : MB_WA;
    }
    return verdict;
}

static int run_in_dialogue(struct trial *trial, struct mb_job_spec spec)
{
    MB_SCOPED_JOB(solution);
    MB_SCOPED_JOB(validator);
    int ending_counts = mb_icpc_interact(spec, trial->validation, trial->check_run->stop, &solution,
                                         &validator, trial->err);
    MB_TRY(ending_counts);
    record_run(trial, mb_job_record(solution));
    int verdict = ending_counts ? judge_ending(trial, mb_job_record(solution)) : MB_AC;
    if (verdict != MB_AC)
        return verdict;
    int accepts = mb_validation_judgement(&trial->validation, validator, trial->err);
    MB_TRY(accepts);
    mb_grade_script_add_judgement(trial->check_run->script, trial->validation_home, accepts);
    return accepts ? MB_AC : MB_WA;
}

static int run_passes(struct trial *trial)
{
    for (int pass = 1;; pass++) {
        struct mb_job_spec spec;
        MB_TRY(prepare_solution(trial, &spec));
        int verdict =
            trial->package->interactive ? run_in_dialogue(trial, spec) : run_alone(trial, spec);
        int home = trial->validation_home;
        if (verdict != MB_AC || !trial->package->multi_pass ||
            faccessat(home, NEXT_PASS, F_OK, 0) < 0)
            return verdict;
        if (pass >= trial->package->passes)
            return mb_fail(trial->err, MB_NOWHERE,
                           "the validator asks for more passes than validation_passes allows");
        trial->input =
            mb_path_join(trial->arena, trial->validation.job.home, trial->validation.input);
        MB_OWNED_FD next = mb_job_home_open_path(home, NEXT_PASS);
        int result =
            next < 0 ? next : mb_checked(renameat(home, NEXT_PASS, home, trial->validation.input));
        if (result < 0)
            return mb_fail_errno(trial->err, MB_NOWHERE, -result, "cannot take nextpass.in");
    }
}

/* Leaves `*score` alone if the validator wrote no such file. */
static int read_score(const struct trial *trial, const char *name, double factor, double *score)
{
    const char *text = mb_validation_feedback(trial->arena, trial->validation_home, name);
    double number;
    if (text == NULL)
        return 0;
    text += strspn(text, " \t\r\n");
    if (!mb_grade_parse_number((struct mb_span){text, strlen(text)}, &number))
        return mb_fail(trial->err, MB_NOWHERE, "the validator's %s holds no number", name);
    *score = number * factor;
    return 0;
}

static int score_accepted(const struct trial *trial, double *score)
{
    const struct mb_package *package = trial->package;
    double most = trial->test->settings.accept_score;
    *score = most;
    if (trial->validation_home >= 0) {
        bool is_fraction = !package->has_grader && package->score_is_fraction && isfinite(most);
        MB_TRY(read_score(trial, "score.txt", is_fraction ? most : 1, score));
        MB_TRY(read_score(trial, "score_multiplier.txt", most, score));
    }
    if (!isfinite(*score))
        return mb_fail(trial->err, MB_NOWHERE,
                       "%s has no maximum score, and no validator wrote a score.txt",
                       trial->test->name);
    if (!package->has_grader && (*score < 0 || *score > most + 1e-6))
        return mb_fail(trial->err, MB_NOWHERE, "the validator's score of %g is not from 0 to %g",
                       *score, most);
    return 0;
}

static int judge(struct trial *trial)
{
    json_t *outcome = trial->check_run->outcome;
    double score = trial->test->settings.reject_score;
    MB_TRY(prepare_validation(trial));
    MB_TRY(expect_room_for_answer(trial));
    int verdict = run_passes(trial);
    MB_TRY(verdict);
    json_object_set_new(outcome, "cpu_seconds", mb_grade_number(trial->cpu_seconds));
    if (!trial->package->scoring || !trial->test->counts)
        return verdict;
    if (verdict == MB_AC)
        MB_TRY(score_accepted(trial, &score));
    json_object_set_new(outcome, "score", mb_grade_number(score));
    return verdict;
}

int mb_icpc_judge(const struct mb_check_run *check_run, const struct mb_test *test)
{
    MB_SCOPED_ARENA(arena);
    struct trial trial = {&arena,
                          check_run,
                          check_run->suite->data,
                          test,
                          mb_arena_format(&arena, "%s.run", check_run->home_path),
                          test->input,
                          {.job = {check_run->grader->runner,
                                   mb_arena_format(&arena, "%s.validation", check_run->home_path),
                                   .hidden = check_run->grader->hidden}},
                          .validation_home = -1,
                          .err = check_run->err};
    int verdict = judge(&trial);
    mb_fd_drop(&trial.validation_home);
    (void)mb_tree_remove(AT_FDCWD, trial.run_path);
    (void)mb_tree_remove(AT_FDCWD, trial.validation.job.home);
    return verdict;
}

/* A package's tests as checks. */
#include "service/icpc/icpc.h"

#include "base/path.h"
#include "base/text.h"
#include "service/grade/tokens.h"
#include "service/icpc/judge.h"
#include "service/icpc/reader.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

bool mb_icpc_recognizes(const char *path)
{
    MB_SCOPED_ARENA(arena);
    return access(mb_path_join(&arena, path, "problem.yaml"), F_OK) == 0;
}

static int prepare(struct mb_arena *arena, const struct mb_grader *grader,
                   const struct mb_suite *suite, const char *directory, struct mb_err *err)
{
    struct mb_package *package = suite->data;
    package->build_limits = mb_program_limits(package->build_time, (uint64_t)package->build_memory,
                                              MB_TOOL_OUTPUT_MIB << 20);
    package->validation_limits =
        mb_program_limits(package->validation_time, (uint64_t)package->validation_memory,
                          (uint64_t)package->validation_output);
    MB_EACH(validator, &package->validators) {
        struct mb_job_spec spec = {
            grader->runner,
            mb_arena_format(arena, "%s/%td", directory, validator - package->validators.items),
            .limits = package->build_limits, .hidden = grader->hidden};
        MB_TRY(
            mb_validator_build(arena, &spec, grader->cancel, &package->constants, validator, err));
    }
    return mb_icpc_set_limits(grader, suite, err);
}

/* A package that cannot be prepared gives every submission JE, and so shows in every output. */
static int prepare_or_note(struct mb_arena *arena, const struct mb_grader *grader,
                           const struct mb_suite *suite, const char *directory, struct mb_err *err)
{
    struct mb_package *package = suite->data;
    package->fault = NULL;
    int result = prepare(arena, grader, suite, directory, err);
    if (result == -ECANCELED)
        return result;
    package->fault = result < 0 ? mb_arena_copy(arena, err->what) : NULL;
    return 0;
}

static int run_check(struct mb_check_run *check_run)
{
    const struct mb_package *package = check_run->suite->data;
    const struct mb_test *test = check_run->suite->checks.items[check_run->check].data;
    int verdict = package->fault != NULL ? mb_fail(check_run->err, MB_NOWHERE, "%s", package->fault)
                  : test != NULL         ? mb_icpc_judge(check_run, test)
                                         : mb_icpc_compile(check_run);
    json_object_set_new(check_run->outcome, "verdict",
                        json_string(mb_icpc_verdict_name(verdict < 0 ? MB_JE : verdict)));
    return verdict < 0 ? verdict : verdict == MB_AC ? MB_PASSED : MB_FAILED;
}

const struct mb_format mb_icpc_format = {
    .prepare = prepare_or_note, .run_check = run_check, .sum_up = mb_icpc_sum_up};

struct planning {
    struct mb_arena *arena;
    struct mb_suite *suite;
    size_t *witnesses; /* for each test, a check that passes if it is accepted; 0 always does */
};

static size_t add_check(const struct planning *planning, struct mb_check check)
{
    MB_EACH(need, &check.needs)
        planning->suite->checks.items[*need].is_needed = true;
    MB_PUSH(planning->arena, &planning->suite->order, planning->suite->checks.count);
    MB_PUSH(planning->arena, &planning->suite->checks, check);
    return planning->suite->checks.count - 1;
}

/* The needs only spare runs that cannot count: mb_icpc_sum_up applies the format's rules itself. */
static void plan(const struct planning *planning, struct mb_test *test, size_t need, bool counts)
{
    const struct mb_package *package = planning->suite->data;
    const struct mb_test_settings *settings = &test->settings;
    size_t *witness = &planning->witnesses[test->index];
    MB_EACH(required, &test->required)
        if (planning->witnesses[(*required)->index] > need)
            need = planning->witnesses[(*required)->index];
    test->counts = counts;
    if (test->input != NULL) {
        bool scores = counts && package->scoring && isfinite(settings->accept_score);
        struct mb_check check = {test->name, test->name, .hidden = !settings->full_feedback,
                                 .points = scores ? settings->accept_score : 0, .data = test};
        MB_PUSH(planning->arena, &check.needs, need);
        *witness = add_check(planning, check);
    }
    MB_EACH(member, &test->members) {
        bool ignored = settings->ignores_sample && mb_equal((*member)->name, "sample");
        plan(planning, *member, need, counts && !ignored);
        size_t last = planning->witnesses[(*member)->index];
        if (settings->breaks && !ignored && last > need)
            need = last;
        if (settings->verdict_mode != MB_ALWAYS_ACCEPT && !settings->accepts_if_any)
            *witness = last;
    }
}

/* A link in the package may lead to data that lies outside it. */
static void keep_secret(struct mb_arena *arena, struct mb_suite *suite, const char *path)
{
    char real[PATH_MAX];
    if (path == NULL || realpath(path, real) == NULL)
        return;
    MB_EACH(known, &suite->secret_paths)
        if (mb_path_beneath(real, *known) != NULL)
            return;
    MB_PUSH(arena, &suite->secret_paths, mb_arena_copy(arena, real));
}

int mb_icpc_read(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                 const struct mb_suite **suite, struct mb_err *err)
{
    char real[PATH_MAX];
    struct mb_package *package = MB_NEW(arena, struct mb_package);
    struct mb_package_reader reader = {arena, package, .err = err};
    if (realpath(path, real) == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot resolve %s", path);
    package->path = mb_arena_copy(arena, real);
    MB_TRY(mb_languages_read(arena, grader->runner->share, &package->languages, err));
    MB_TRY(mb_icpc_read_problem(&reader));
    if (package->validators.count == 0)
        MB_TRY(mb_grade_token_flags_check(
            &package->validator_flags, (struct mb_loc){mb_path_join(arena, real, "problem.yaml")},
            err));
    MB_TRY(mb_icpc_read_data(&reader));
    MB_TRY(mb_icpc_read_example_rules(&reader));
    struct planning planning = {arena, MB_NEW(arena, struct mb_suite),
                                mb_arena_alloc(arena, package->tests.count, sizeof(size_t))};
    *planning.suite = (struct mb_suite){.format = &mb_icpc_format, .data = package};
    add_check(&planning, (struct mb_check){MB_BUILD_CHECK, MB_BUILD_CHECK});
    plan(&planning, package->tests.items[0], 0, true);
    keep_secret(arena, planning.suite, package->path);
    MB_EACH(test, &package->tests)
        keep_secret(arena, planning.suite,
                    (*test)->answer != NULL ? (*test)->answer : (*test)->directory);
    *suite = planning.suite;
    return 0;
}

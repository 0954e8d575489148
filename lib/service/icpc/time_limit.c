/* The limits on a submission's runs. The package's come first, and then the teacher's. */
#include "service/icpc/judge.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "service/grade/results.h"
#include "service/icpc/reader.h"

#include <fcntl.h>
#include <math.h>

/* An accepted submission has this long for a test case while it is timed. */
enum { TIMING_SECONDS = 60 };
/* Standard error counts towards a job's output, and not towards a package's limit. */
static const uint64_t ERROR_BYTES = 16 << 20;

static double first_given(double own, const struct mb_limits *given, enum mb_limit_kind kind,
                          double usual)
{
    return own > 0 ? own : mb_has_limit(given, kind) ? (double)given->most[kind] : usual;
}

static void set_limits(struct mb_package *package, const struct mb_limits *given, double seconds)
{
    double memory = first_given(package->memory, given, MB_LIMIT_MEMORY,
                                (double)MB_TOOL_MEMORY_MIB * (1 << 20));
    package->seconds = seconds;
    package->output_bytes =
        (uint64_t)first_given(package->output, given, MB_LIMIT_OUTPUT, MB_TOOL_OUTPUT_MIB << 20);
    struct mb_limits usual =
        mb_program_limits(seconds, (uint64_t)memory, package->output_bytes + ERROR_BYTES);
    struct mb_limits others = *given;
    others.set &= ~(1U << MB_LIMIT_CPU | 1U << MB_LIMIT_MEMORY | 1U << MB_LIMIT_OUTPUT);
    package->run_limits = mb_limits_over(&others, &usual);
}

/* Of a submission that was accepted; negative for any other. */
static double slowest_case(const struct mb_submission *example)
{
    MB_SCOPED_ARENA(arena);
    double slowest = 0;
    if (!mb_equal(json_string_value(json_object_get(example->report, "verdict")), "AC"))
        return -1;
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, example->results);
    MB_EACH(outcome, &outcomes)
        if (json_is_true(json_object_get(outcome->members, "result")))
            slowest =
                fmax(slowest, json_number_value(json_object_get(outcome->members, "cpu_seconds")));
    return slowest;
}

static int fail_to_derive(const struct mb_submission *example, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const char *why = "it has no accepted submission";
    if (example != NULL) {
        const char *error = json_string_value(json_object_get(example->report, "error"));
        why = mb_arena_format(&arena, "accepted/%s gets %s%s%.600s", mb_path_base(example->path),
                              json_string_value(json_object_get(example->report, "verdict")),
                              error != NULL ? ": " : "", error != NULL ? error : "");
    }
    return mb_fail(err, MB_NOWHERE,
                   "the package gives no time limit (--limit cpu=2s sets one), and none can be "
                   "derived: %s",
                   why);
}

/* A submission that is not accepted here, as for want of its compiler, says nothing of the time. */
static int time_examples(const struct mb_grader *grader, const struct mb_suite *suite,
                         double *slowest, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_package *package = suite->data;
    const char *accepted = mb_icpc_find(&arena, package, "submissions/accepted");
    MB_LIST(struct mb_submission) examples = {0};
    mb_strings names = {0};
    if (accepted != NULL)
        MB_TRY(mb_icpc_list(&arena, accepted, &names, err));
    MB_EACH(name, &names)
        if (!mb_icpc_example_rule(package, mb_path_join(&arena, "accepted", *name)).untimed)
            MB_PUSH(&arena, &examples,
                    (struct mb_submission){AT_FDCWD, mb_path_join(&arena, accepted, *name)});
    struct mb_format format = *suite->format;
    struct mb_suite prepared = *suite;
    format.prepare = NULL;
    prepared.format = &format;
    int result = mb_grade_all(grader, &prepared, examples.items, examples.count, err);
    *slowest = -1;
    for (size_t i = 0; result >= 0 && i < examples.count; i++)
        *slowest = fmax(*slowest, slowest_case(&examples.items[i]));
    if (result >= 0 && *slowest < 0)
        result = fail_to_derive(examples.items, err);
    MB_EACH(example, &examples)
        json_decref(example->report);
    return result;
}

int mb_icpc_set_limits(const struct mb_grader *grader, const struct mb_suite *suite,
                       struct mb_err *err)
{
    struct mb_package *package = suite->data;
    const struct mb_limits *given =
        grader->limits_suit_problem ? &grader->limits : &(struct mb_limits){0};
    double seconds =
        first_given(package->time_limit * MB_SECOND, given, MB_LIMIT_CPU, 0) / MB_SECOND;
    if (seconds <= 0) {
        double slowest = 0, step = package->time_resolution;
        set_limits(package, given, TIMING_SECONDS);
        MB_TRY(time_examples(grader, suite, &slowest, err));
        seconds = step * fmax(1, ceil(slowest * package->time_multiplier / step));
    }
    set_limits(package, given, seconds);
    return 0;
}

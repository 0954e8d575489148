/* A submission's verdict and score, from those of its test cases. */
#include "service/icpc/judge.h"

#include "base/text.h"
#include "service/grade/report.h"

#include <math.h>

struct result {
    enum mb_verdict_code verdict;
    double score;
};

struct summing {
    const struct mb_package *package;
    json_t *report;                 /* NULL for a submission that is accepted everywhere */
    enum mb_verdict_code *verdicts; /* of each test; one that is never reached is not accepted */
};

static struct result result_of_case(const struct summing *summing, const struct mb_test *test)
{
    if (summing->report == NULL)
        return (struct result){MB_AC, test->settings.accept_score};
    const json_t *outcome =
        json_object_get(json_object_get(summing->report, "results"), test->name);
    const char *name = json_string_value(json_object_get(outcome, "verdict"));
    enum mb_verdict_code verdict = MB_AC;
    while (verdict < MB_JE && (name == NULL || !mb_equal(name, mb_icpc_verdict_name(verdict))))
        verdict++;
    const json_t *score = json_object_get(outcome, "score");
    /* A score is rounded in the results, and the thirds of a whole would not add up to it. */
    if (fabs(json_number_value(score) - test->settings.accept_score) < 1e-6)
        return (struct result){verdict, test->settings.accept_score};
    return (struct result){verdict, json_number_value(score)};
}

static double combine(enum mb_score_mode mode, double so_far, double score, size_t count)
{
    if (count == 1)
        return score;
    if (mode == MB_MIN || mode == MB_MAX)
        return mode == MB_MIN ? fmin(so_far, score) : fmax(so_far, score);
    return mode == MB_AVG ? so_far + (score - so_far) / (double)count : so_far + score;
}

static void check_range(const struct summing *summing, const struct mb_test *group, double score)
{
    const struct mb_test_settings *settings = &group->settings;
    if (summing->report != NULL && summing->package->scoring &&
        json_object_get(summing->report, "error") == NULL &&
        (score < settings->lowest - 1e-3 || score > settings->highest + 1e-3))
        json_object_set_new(summing->report, "error",
                            json_sprintf("a group's score of %g is not within its range, %g to %g",
                                         score, settings->lowest, settings->highest));
}

static struct result result_of(const struct summing *summing, const struct mb_test *test);

static struct result result_of_group(const struct summing *summing, const struct mb_test *group)
{
    const struct mb_test_settings *settings = &group->settings;
    struct result all = {MB_AC, 0};
    size_t count = 0;
    bool any_accepted = false;
    MB_EACH(member, &group->members) {
        struct result one = result_of(summing, *member);
        if (settings->ignores_sample && mb_equal((*member)->name, "sample"))
            continue;
        all.score = combine(settings->score_mode, all.score, one.score, ++count);
        any_accepted |= one.verdict == MB_AC;
        if (all.verdict == MB_AC ||
            (settings->verdict_mode == MB_WORST_ERROR && one.verdict > all.verdict))
            all.verdict = one.verdict;
        if (settings->breaks && one.verdict != MB_AC)
            break;
    }
    if (settings->verdict_mode == MB_ALWAYS_ACCEPT || (settings->accepts_if_any && any_accepted))
        all.verdict = MB_AC;
    if (settings->score_mode == MB_PASS_FAIL)
        all.score = all.verdict == MB_AC ? group->max_score : 0;
    if (summing->package->has_grader && all.verdict != MB_AC)
        all.score = settings->reject_score;
    else
        check_range(summing, group, all.score);
    return all;
}

static struct result result_of(const struct summing *summing, const struct mb_test *test)
{
    struct result result = {MB_AC, 0};
    MB_EACH(required, &test->required)
        if (result.verdict == MB_AC)
            result.verdict = summing->verdicts[(*required)->index];
    if (result.verdict == MB_AC)
        result =
            test->input != NULL ? result_of_case(summing, test) : result_of_group(summing, test);
    summing->verdicts[test->index] = result.verdict;
    return result;
}

static struct result result_of_all(const struct mb_package *package, json_t *report)
{
    MB_SCOPED_ARENA(arena);
    struct summing summing = {
        package, report,
        mb_arena_alloc(&arena, package->tests.count, sizeof(enum mb_verdict_code))};
    MB_EACH(test, &package->tests)
        if (report != NULL && ((*test)->input != NULL || (*test)->members.count > 0))
            summing.verdicts[(*test)->index] = MB_WA;
    return result_of(&summing, package->tests.items[0]);
}

/* Not finite if the package sets no bound on it. */
static double best_score(const struct mb_package *package)
{
    double highest = package->tests.items[0]->settings.highest;
    if (package->minimizes)
        return INFINITY;
    return isfinite(highest) || package->validator_scores ? highest
                                                          : result_of_all(package, NULL).score;
}

void mb_icpc_sum_up(const struct mb_suite *suite, json_t *report)
{
    const struct mb_package *package = suite->data;
    const json_t *build = json_object_get(json_object_get(report, "results"), MB_BUILD_CHECK);
    struct result result = {MB_CE, 0};
    if (json_is_true(json_object_get(build, "result")))
        result = result_of_all(package, report);
    /* The later formats give a score in the place of a verdict. */
    if (!package->has_grader && result.score > 0)
        result.verdict = MB_AC;
    if (json_object_get(report, "error") != NULL)
        result.verdict = MB_JE;
    double points = package->scoring ? best_score(package) : 1;
    double score = result.verdict != MB_AC ? 0 : package->scoring ? result.score : 1;
    json_object_update_new(report,
                           json_pack("{sssoso}", "verdict", mb_icpc_verdict_name(result.verdict),
                                     "score", mb_grade_number(score), "points",
                                     isfinite(points) ? mb_grade_number(points) : json_null()));
    if (package->fault == NULL)
        json_object_set_new(report, "time_limit_seconds", mb_grade_number(package->seconds));
}

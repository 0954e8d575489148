#include "service/grade/report.h"

#include "output/json.h"
#include "service/grade/format.h"
#include "service/grade/results.h"

#include <math.h>

json_t *mb_grade_number(double value)
{
    double rounded = round(value * 1e6) / 1e6;
    return rounded == trunc(rounded) && fabs(rounded) < 1e15 ? json_integer((json_int_t)rounded)
                                                             : json_real(rounded);
}

json_t *mb_grade_report_begin(const struct mb_suite *suite)
{
    json_t *results = json_object();
    MB_EACH(check, &suite->checks) {
        json_t *needs = json_array();
        MB_EACH(need, &check->needs)
            json_array_append_new(needs, json_string(suite->checks.items[*need].name));
        json_object_set_new(results, check->name,
                            json_pack("{sososns[]sosiso*}", "dependencies", needs, "description",
                                      mb_json_text(check->description), "result", "script",
                                      "points", mb_grade_number(check->points), "score", 0,
                                      "hidden", check->hidden ? json_true() : NULL));
    }
    return json_pack("{so}", "results", results);
}

static json_t *outcome_of(const json_t *report, const struct mb_check *check)
{
    return json_object_get(json_object_get(report, "results"), check->name);
}

void mb_grade_report_record(json_t *report, const struct mb_check *check, json_t *outcome)
{
    if (json_is_true(json_object_get(outcome, "result")))
        json_object_set_new(outcome_of(report, check), "score", mb_grade_number(check->points));
    json_object_update_new(outcome_of(report, check), outcome);
}

void mb_grade_report_sum_up(json_t *report, const struct mb_suite *suite)
{
    double score = 0, points = 0;
    json_t *error = NULL;
    MB_EACH(check, &suite->checks) {
        const json_t *outcome = outcome_of(report, check);
        double earned = json_number_value(json_object_get(outcome, "score"));
        /* The rounded thirds of a whole would not add up to it. */
        score += fabs(earned - check->points) < 1e-6 ? check->points : earned;
        points += check->points;
        error = error != NULL ? error : json_object_get(outcome, "error");
    }
    json_object_update_new(report, json_pack("{sososO*}", "score", mb_grade_number(score), "points",
                                             mb_grade_number(points), "error", error));
    if (suite->format != NULL && suite->format->sum_up != NULL)
        suite->format->sum_up(suite, report);
}

void mb_grade_report_conceal(json_t *report)
{
    static const char *const known[] = {"dependencies", "description", "result",  "points",
                                        "score",        "hidden",      "verdict", "rationale"};
    MB_SCOPED_ARENA(arena);
    json_t *results = json_object_get(report, "results");
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    MB_EACH(outcome, &outcomes) {
        if (!json_is_true(json_object_get(outcome->members, "hidden")))
            continue;
        json_t *shown = json_pack("{s[]}", "script");
        for (size_t i = 0; i < MB_COUNT(known); i++)
            json_object_update_new(
                shown, json_pack("{sO*}", known[i], json_object_get(outcome->members, known[i])));
        /* Its sentence may quote a command or a value. */
        const json_t *error = json_object_get(outcome->members, "error");
        if (error != NULL) {
            json_object_set_new(shown, "error", json_string("a hidden check could not be run"));
            if (json_equal(error, json_object_get(report, "error")))
                json_object_set(report, "error", json_object_get(shown, "error"));
        }
        json_object_set_new(results, outcome->name, shown);
    }
}

/* The results.json of a Gradescope autograder, which the student reads. */
#include "service/grade/show.h"

#include "output/json.h"
#include "service/grade/report.h"
#include "service/grade/results.h"

static json_t *test_of(const json_t *results, const json_t *outcome)
{
    MB_SCOPED_ARENA(arena);
    return json_pack(
        "{sOsOsOsssoss}", "name", json_object_get(outcome, "description"), "score",
        json_object_get(outcome, "score"), "max_score", json_object_get(outcome, "points"),
        "status", mb_grade_standing_of(outcome) == MB_PASS ? "passed" : "failed", "output",
        mb_json_text(mb_grade_details(&arena, results, outcome)), "visibility", "visible");
}

json_t *mb_grade_gradescope(const json_t *whole)
{
    MB_SCOPED_ARENA(arena);
    json_auto_t *report = json_deep_copy(whole);
    mb_grade_report_conceal(report);
    /* mapbox's own messages may quote a hidden check. */
    json_t *top = json_pack("{ssssssss}", "stdout_visibility", "hidden", "output_format", "text",
                            "test_output_format", "text", "test_name_format", "text");
    const char *error = json_string_value(json_object_get(report, "error"));
    /* Gradescope would add up any scores that it is given, and the student would lose the rest. */
    if (error != NULL) {
        json_object_set_new(top, "output",
                            json_sprintf("Not graded, through no fault of yours: %s", error));
        return top;
    }
    json_t *results = json_object_get(report, "results"), *tests = json_array();
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    MB_EACH(outcome, &outcomes)
        json_array_append_new(tests, test_of(results, outcome->members));
    json_object_update_new(top,
                           json_pack("{sO*sOso}", "output", json_object_get(report, "verdict"),
                                     "score", json_object_get(report, "score"), "tests", tests));
    return top;
}

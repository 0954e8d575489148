#include "service/grade/results.h"

#include "base/bytes.h"
#include "output/json.h"
#include "service/grade/grade.h"
#include "service/grade/unicode.h"

static json_t *value_around(struct mb_span bytes, size_t focus)
{
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(text);
    struct mb_span shown = mb_grade_excerpt(&arena, bytes, focus, MB_VALUE_BYTES_MAX);
    for (const char *c = shown.data; c < shown.data + shown.size; c++)
        mb_bytes_add(&text, *c != '\0' ? c : "\\x00", *c != '\0' ? 1 : 4);
    return mb_json_text(mb_bytes_text(&text));
}

json_t *mb_grade_script_value(struct mb_span bytes)
{
    return value_around(bytes, 0);
}

void mb_grade_script_add(json_t *script, const char *expected_type, json_t *expected,
                         const char *actual_type, json_t *actual)
{
    json_array_append_new(script,
                          json_pack("{s{ssso}s{ssso}}", "expected", "type", expected_type, "value",
                                    expected, "actual", "type", actual_type, "value", actual));
}

static json_t *last_entry(const json_t *script)
{
    return json_array_get(script, json_array_size(script) - 1);
}

void mb_grade_script_annotate(json_t *script, const char *key, json_t *value)
{
    json_object_set_new(last_entry(script), key, value);
}

void mb_grade_script_add_usage(json_t *entry, const struct mb_job_record *record)
{
    json_object_update_new(
        entry,
        json_pack(
            "{sfsososo}", "wall_seconds", record->wall_seconds, "cpu_seconds",
            record->measured ? json_real(record->cpu_seconds) : json_null(), "peak_memory_bytes",
            record->measured ? json_integer((json_int_t)record->peak_memory_bytes) : json_null(),
            "instructions",
            record->instructions >= 0 ? json_integer(record->instructions) : json_null()));
    if (record->leaks_unchecked)
        json_object_set_new(entry, "leaks_unchecked", json_true());
}

bool mb_grade_results_miss_leaks(json_t *results)
{
    MB_SCOPED_ARENA(arena);
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    MB_EACH(outcome, &outcomes) {
        const json_t *script = json_object_get(outcome->members, "script");
        for (size_t i = 0; i < json_array_size(script); i++)
            if (json_object_get(json_array_get(script, i), "leaks_unchecked") != NULL)
                return true;
    }
    return false;
}

static const char *explanation(struct mb_arena *arena, enum mb_likeness how,
                               const struct mb_comparison *comparison, size_t same)
{
    size_t line = 1;
    if (comparison->trouble != NULL)
        return mb_arena_format(arena, "the pattern gave no answer: %s", comparison->trouble);
    if (how == MB_MATCHES)
        return "what is expected is a pattern, and it does not match";
    if (how == MB_CONTAINS)
        return "what is expected may come anywhere, and is missing";
    for (size_t i = 0; i < same; i++)
        line += comparison->actual.data[i] == '\n';
    const char *subtle =
        mb_grade_subtle_difference(arena, comparison->expected, comparison->actual, same);
    if (subtle != NULL)
        return mb_arena_format(arena, "they first differ on line %zu: %s", line, subtle);
    return line > 1 ? mb_arena_format(arena, "they first differ on line %zu", line) : NULL;
}

bool mb_grade_script_compare(json_t *script, const char *type, const struct mb_wanted *wanted,
                             struct mb_span actual)
{
    MB_SCOPED_ARENA(arena);
    if (wanted->how == MB_ANYTHING)
        return true;
    struct mb_comparison comparison = mb_grade_compare_bytes(&arena, wanted, actual);
    bool differ = !comparison.holds && (wanted->how == MB_AS_TEXT || wanted->how == MB_EXACTLY);
    size_t same = differ ? mb_grade_common_start(comparison.expected, comparison.actual) : 0;
    mb_grade_script_add(script, type, value_around(comparison.expected, same), type,
                        value_around(comparison.actual, same));
    const char *note =
        comparison.holds ? NULL : explanation(&arena, wanted->how, &comparison, same);
    if (note != NULL)
        mb_grade_script_annotate(script, "note", json_string(note));
    return comparison.holds;
}

mb_outcomes mb_grade_outcomes_of(struct mb_arena *arena, json_t *results)
{
    mb_outcomes outcomes = {0};
    for (void *at = json_object_iter(results); at != NULL; at = json_object_iter_next(results, at))
        MB_PUSH(arena, &outcomes,
                (struct mb_outcome){json_object_iter_key(at), json_object_iter_value(at)});
    return outcomes;
}

json_t *mb_grade_failing_entry(const json_t *outcome)
{
    bool failed = json_is_false(json_object_get(outcome, "result"));
    return failed ? last_entry(json_object_get(outcome, "script")) : NULL;
}

void mb_grade_results_drop_notes(json_t *results)
{
    MB_SCOPED_ARENA(arena);
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    MB_EACH(outcome, &outcomes)
        json_object_del(mb_grade_failing_entry(outcome->members), "note");
}

size_t mb_grade_results_passed(json_t *results)
{
    MB_SCOPED_ARENA(arena);
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    size_t passed = 0;
    MB_EACH(outcome, &outcomes)
        passed += json_is_true(json_object_get(outcome->members, "result"));
    return passed;
}

#include "service/grade/show.h"

#include "base/text.h"
#include "service/grade/results.h"

#define INDENT "      "
enum { BRIEF_BYTES = 60, LINE_BYTES = 240, OUTPUT_LINES = 20 };

/* An entry's `expected` or `actual`. */
struct side {
    const char *type;
    struct mb_span value;
    bool is_text; /* of the program's or the checks', as opposed to a number or a remark */
};

static struct side side_of(struct mb_arena *arena, const json_t *entry, const char *which)
{
    const json_t *side = json_object_get(entry, which), *value = json_object_get(side, "value");
    const char *type = json_string_value(json_object_get(side, "type"));
    const char *text = json_is_string(value)
                           ? json_string_value(value)
                           : mb_arena_format(arena, "%lld", json_integer_value(value));
    return (struct side){
        type, {text, strlen(text)}, mb_starts_with(type, "std") || mb_equal(type, "diff")};
}

static size_t first_difference(struct side expected, struct side actual)
{
    return expected.is_text && actual.is_text ? mb_grade_common_start(expected.value, actual.value)
                                              : 0;
}

static const char *brief(struct mb_arena *arena, struct side side, size_t focus, size_t most)
{
    if (!side.is_text)
        return side.value.data;
    return mb_arena_format(arena, "\"%s\"", mb_grade_excerpt(arena, side.value, focus, most).data);
}

static void show_output(FILE *out, const char *text)
{
    MB_SCOPED_ARENA(arena);
    for (int i = 0; i < OUTPUT_LINES && *text != '\0'; i++) {
        struct mb_span line = {text, strcspn(text, "\n")};
        mb_print(out, MB_FAINT, INDENT "| %s\n",
                 mb_grade_excerpt(&arena, line, 0, LINE_BYTES).data);
        text += line.size + (text[line.size] != '\0');
    }
    if (*text != '\0')
        mb_print(out, MB_FAINT, INDENT "| ...\n");
}

/* The command or the file that the failing entry, of this type, is about. */
static void show_subject(FILE *out, const json_t *script, const char *type)
{
    MB_SCOPED_ARENA(arena);
    for (size_t i = json_array_size(script); i-- > 0 && !mb_equal(type, "exists");) {
        struct side side = side_of(&arena, json_array_get(script, i), "expected");
        bool ran = mb_equal(side.type, "run");
        if (ran || mb_equal(side.type, "exists")) {
            mb_print(out, MB_PLAIN, INDENT "%s %s\n", ran ? "$" : "in",
                     mb_grade_excerpt(&arena, side.value, 0, LINE_BYTES).data);
            return;
        }
    }
}

static void show_failure(FILE *out, const json_t *outcome, const json_t *entry)
{
    MB_SCOPED_ARENA(arena);
    struct side expected = side_of(&arena, entry, "expected");
    struct side actual = side_of(&arena, entry, "actual");
    const char *note = json_string_value(json_object_get(entry, "note"));
    const char *output = json_string_value(json_object_get(entry, "output"));
    size_t focus = first_difference(expected, actual);
    size_t most = focus > 0 ? BRIEF_BYTES : LINE_BYTES;
    show_subject(out, json_object_get(outcome, "script"), expected.type);
    mb_print(out, MB_PLAIN, INDENT "expected %-6s  %s\n", expected.type,
             brief(&arena, expected, focus, most));
    mb_print(out, MB_PLAIN, INDENT "actual   %-6s  %s\n", actual.type,
             brief(&arena, actual, focus, most));
    if (note != NULL)
        mb_print(out, MB_PLAIN, INDENT "%s\n", note);
    if (output != NULL && !mb_equal(actual.type, "stderr"))
        show_output(out, output);
}

static void show_skip(FILE *out, const json_t *results, const json_t *outcome)
{
    const json_t *needs = json_object_get(outcome, "dependencies");
    for (size_t i = 0; i < json_array_size(needs); i++) {
        const char *name = json_string_value(json_array_get(needs, i));
        if (!json_is_true(json_object_get(json_object_get(results, name), "result")))
            mb_print(out, MB_PLAIN, INDENT "it needs %s, which did not pass\n", name);
    }
}

struct mb_marked_from_text mb_grade_mark_of(const json_t *outcome)
{
    const json_t *result = json_object_get(outcome, "result");
    if (json_is_null(result))
        return (struct mb_marked_from_text){"skip", MB_DOUBTFUL};
    return json_is_true(result) ? (struct mb_marked_from_text){"pass", MB_GOOD}
                                : (struct mb_marked_from_text){"FAIL", MB_BAD};
}

void mb_grade_show_results(FILE *out, json_t *results)
{
    MB_SCOPED_ARENA(arena);
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    MB_EACH(each, &outcomes) {
        const char *name = each->name;
        const json_t *outcome = each->members;
        const char *description = json_string_value(json_object_get(outcome, "description"));
        struct mb_marked_from_text mark = mb_grade_mark_of(outcome);
        mb_print(out, mark.tone, "%s", mark.word);
        if (mb_equal(description, name))
            mb_print(out, MB_PLAIN, "  %s\n", name);
        else
            mb_print(out, MB_PLAIN, "  %s: %.*s\n", name,
                     (int)strlen(description) - mb_ends_with(description, "\n"), description);
        if (mb_grade_failing_entry(outcome) != NULL)
            show_failure(out, outcome, mb_grade_failing_entry(outcome));
        show_skip(out, results, outcome);
    }
    mb_print(out, MB_STRONG, "%zu of %zu passed\n", mb_grade_results_passed(results),
             json_object_size(results));
}

const char *mb_grade_first_failure(struct mb_arena *arena, json_t *results)
{
    mb_outcomes outcomes = mb_grade_outcomes_of(arena, results);
    MB_EACH(outcome, &outcomes) {
        const char *name = outcome->name;
        const json_t *entry = mb_grade_failing_entry(outcome->members);
        if (entry == NULL)
            continue;
        struct side expected = side_of(arena, entry, "expected");
        struct side actual = side_of(arena, entry, "actual");
        size_t focus = first_difference(expected, actual);
        if (mb_equal(actual.type, "error"))
            return mb_arena_format(arena, "%s: %s", name, actual.value.data);
        if (mb_equal(actual.type, "exists"))
            return mb_arena_format(arena, "%s: %s: %s", name, expected.value.data,
                                   actual.value.data);
        return mb_arena_format(arena, "%s: expected %s %s, got %s %s", name, expected.type,
                               brief(arena, expected, focus, BRIEF_BYTES), actual.type,
                               brief(arena, actual, focus, BRIEF_BYTES));
    }
    return "";
}

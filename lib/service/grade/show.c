#include "service/grade/show.h"

#include "base/text.h"
#include "service/grade/results.h"

#include <stdlib.h>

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
    if (mb_equal(actual.type, "failure")) {
        mb_print(out, MB_PLAIN, INDENT "%s\n", actual.value.data);
    } else {
        mb_print(out, MB_PLAIN, INDENT "expected %-6s  %s\n", expected.type,
                 brief(&arena, expected, focus, most));
        mb_print(out, MB_PLAIN, INDENT "actual   %-6s  %s\n", actual.type,
                 brief(&arena, actual, focus, most));
    }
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

/* The last lines of what a check in Python logged. */
static void show_log(FILE *out, const json_t *log)
{
    MB_SCOPED_ARENA(arena);
    size_t count = json_array_size(log);
    if (count > OUTPUT_LINES)
        mb_print(out, MB_FAINT, INDENT "...\n");
    for (size_t i = count > OUTPUT_LINES ? count - OUTPUT_LINES : 0; i < count; i++) {
        const json_t *line = json_array_get(log, i);
        struct mb_span text = {json_string_value(line), json_string_length(line)};
        if (text.size > 0)
            mb_print(out, MB_FAINT, INDENT "%s\n",
                     mb_grade_excerpt(&arena, text, 0, LINE_BYTES).data);
    }
}

static void show_details(FILE *out, const json_t *results, const json_t *outcome)
{
    const char *error = json_string_value(json_object_get(outcome, "error"));
    const char *rationale = json_string_value(json_object_get(outcome, "rationale"));
    const char *help = json_string_value(json_object_get(outcome, "help"));
    if (mb_grade_standing_of(outcome) == MB_PASS)
        return;
    show_log(out, json_object_get(outcome, "log"));
    if (error != NULL)
        mb_print(out, MB_PLAIN, INDENT "%s\n", error);
    else if (mb_grade_failing_entry(outcome) != NULL)
        show_failure(out, outcome, mb_grade_failing_entry(outcome));
    else if (mb_grade_standing_of(outcome) == MB_FAIL &&
             json_is_true(json_object_get(outcome, "hidden")))
        mb_print(out, MB_PLAIN, INDENT "%s\n",
                 rationale != NULL ? rationale : "this check is hidden");
    if (help != NULL)
        mb_print(out, MB_PLAIN, INDENT "%s\n", help);
    show_skip(out, results, outcome);
}

const char *mb_grade_details(struct mb_arena *arena, const json_t *results, const json_t *outcome)
{
    char *text;
    size_t size;
    FILE *memory = open_memstream(&text, &size);
    if (memory == NULL)
        abort();
    show_details(memory, results, outcome);
    fclose(memory);
    char *details = mb_arena_alloc(arena, size + 1, 1), *end = details;
    for (const char *line = text, *next; (next = strchr(line, '\n')) != NULL; line = next + 1) {
        line += mb_starts_with(line, INDENT) ? strlen(INDENT) : 0;
        end = mempcpy(end, line, (size_t)(next + 1 - line));
    }
    free(text);
    return details;
}

enum mb_standing mb_grade_standing_of(const json_t *outcome)
{
    const json_t *result = json_object_get(outcome, "result");
    if (json_object_get(outcome, "error") != NULL)
        return MB_ERROR;
    return json_is_null(result) ? MB_SKIP : json_is_true(result) ? MB_PASS : MB_FAIL;
}

struct mb_mark mb_grade_mark_of(const json_t *outcome)
{
    static const struct mb_mark marks[] = {[MB_PASS] = {"pass", MB_GOOD},
                                           [MB_FAIL] = {"FAIL", MB_BAD},
                                           [MB_SKIP] = {"skip", MB_DOUBTFUL},
                                           [MB_ERROR] = {"ERROR", MB_BAD}};
    return marks[mb_grade_standing_of(outcome)];
}

const char *mb_grade_member_text(struct mb_arena *arena, const json_t *object, const char *key)
{
    const json_t *member = json_object_get(object, key);
    if (json_is_number(member))
        return mb_arena_format(arena, "%.15g", json_number_value(member));
    return json_is_string(member) ? json_string_value(member) : "";
}

bool mb_grade_is_scored(const json_t *report)
{
    MB_SCOPED_ARENA(arena);
    json_t *results = json_object_get(report, "results");
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    MB_EACH(outcome, &outcomes)
        if (json_number_value(json_object_get(outcome->members, "points")) != 1)
            return true;
    return json_number_value(json_object_get(report, "points")) != (double)outcomes.count ||
           json_number_value(json_object_get(report, "score")) !=
               (double)mb_grade_results_passed(results);
}

static void show_check(FILE *out, const struct mb_outcome *outcome, bool scored)
{
    MB_SCOPED_ARENA(arena);
    const json_t *members = outcome->members;
    const char *description = mb_grade_member_text(&arena, members, "description");
    struct mb_mark mark = mb_grade_mark_of(members);
    mb_print(out, mark.tone, "%s", mark.word);
    mb_print(out, MB_PLAIN, "%*s%s", (int)(strlen(INDENT) - strlen(mark.word)), "", outcome->name);
    if (!mb_equal(description, outcome->name))
        mb_print(out, MB_PLAIN, ": %.*s",
                 (int)strlen(description) - mb_ends_with(description, "\n"), description);
    if (scored && mb_grade_standing_of(members) != MB_ERROR)
        mb_print(out, MB_FAINT, " (%s/%s)", mb_grade_member_text(&arena, members, "score"),
                 mb_grade_member_text(&arena, members, "points"));
    if (json_is_true(json_object_get(members, "hidden")))
        mb_print(out, MB_FAINT, " (hidden)");
    fputc('\n', out);
}

void mb_grade_show_report(FILE *out, const json_t *report)
{
    MB_SCOPED_ARENA(arena);
    json_t *results = json_object_get(report, "results");
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, results);
    const char *verdict = mb_grade_member_text(&arena, report, "verdict");
    bool scored = mb_grade_is_scored(report);
    MB_EACH(outcome, &outcomes) {
        /* Most test cases of a package are worth nothing by themselves. */
        bool is_worthless = verdict[0] != '\0' &&
                            json_number_value(json_object_get(outcome->members, "points")) == 0;
        show_check(out, outcome, scored && !is_worthless);
        show_details(out, results, outcome->members);
    }
    mb_print(out, MB_STRONG, "%s%s%zu of %zu passed", verdict, verdict[0] != '\0' ? ": " : "",
             mb_grade_results_passed(results), outcomes.count);
    if (json_object_get(report, "error") != NULL)
        mb_print(out, MB_BAD, "; no score, because of an error");
    else if (json_is_null(json_object_get(report, "points")))
        mb_print(out, MB_STRONG, "; %s points", mb_grade_member_text(&arena, report, "score"));
    else if (scored)
        mb_print(out, MB_STRONG, "; %s of %s points", mb_grade_member_text(&arena, report, "score"),
                 mb_grade_member_text(&arena, report, "points"));
    fputc('\n', out);
}

const char *mb_grade_reason(struct mb_arena *arena, const json_t *outcome)
{
    const json_t *entry = mb_grade_failing_entry(outcome);
    if (entry == NULL)
        return mb_grade_member_text(arena, outcome, "error");
    struct side expected = side_of(arena, entry, "expected");
    struct side actual = side_of(arena, entry, "actual");
    size_t focus = first_difference(expected, actual);
    if (mb_equal(actual.type, "error") || mb_equal(actual.type, "failure"))
        return actual.value.data;
    if (mb_equal(actual.type, "exists"))
        return mb_arena_format(arena, "%s: %s", expected.value.data, actual.value.data);
    return mb_arena_format(arena, "expected %s %s, got %s %s", expected.type,
                           brief(arena, expected, focus, BRIEF_BYTES), actual.type,
                           brief(arena, actual, focus, BRIEF_BYTES));
}

const char *mb_grade_first_failure(struct mb_arena *arena, json_t *results)
{
    mb_outcomes outcomes = mb_grade_outcomes_of(arena, results);
    MB_EACH(outcome, &outcomes)
        if (mb_grade_standing_of(outcome->members) == MB_ERROR)
            return mb_arena_format(arena, "error in %s: %s", outcome->name,
                                   mb_grade_reason(arena, outcome->members));
    MB_EACH(outcome, &outcomes)
        if (mb_grade_standing_of(outcome->members) == MB_FAIL)
            return mb_arena_format(arena, "%s: %s", outcome->name,
                                   mb_grade_reason(arena, outcome->members));
    return "";
}

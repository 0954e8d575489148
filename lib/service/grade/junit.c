/* JUnit's XML: a test suite for each submission, and a test case for each check. */
#include "service/grade/show.h"

#include "base/text.h"
#include "service/grade/results.h"

/* XML cannot hold controls, U+FFFE or U+FFFF even as references, so they are written \xNN. */
static void put_text(FILE *out, const char *text, bool keeps_lines)
{
    for (size_t left = strlen(text), size; left > 0; text += size, left -= size) {
        size = mb_text_visible_length(text, left);
        if (mb_starts_with(text, "\xef\xbf\xbe") || mb_starts_with(text, "\xef\xbf\xbf"))
            size = 0;
        if (strchr("<>&\"", *text) != NULL)
            fprintf(out, "&#%d;", *text);
        else if (size > 0 || (*text == '\n' && keeps_lines))
            fwrite(text, 1, size + (size == 0), out);
        else
            mb_text_put_escaped(out, text, 1);
        size += size == 0;
    }
}

static void put_attribute(FILE *out, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    put_text(out, value, false);
    fputc('"', out);
}

static void put_properties(FILE *out, const json_t *report)
{
    static const char *const names[] = {"score", "points", "verdict"};
    MB_SCOPED_ARENA(arena);
    fputs("    <properties>", out);
    for (size_t i = 0; i < MB_COUNT(names); i++) {
        const char *value = mb_grade_member_text(&arena, report, names[i]);
        if (value[0] == '\0')
            continue;
        fprintf(out, "<property name=\"%s\"", names[i]);
        put_attribute(out, "value", value);
        fputs("/>", out);
    }
    fputs("</properties>\n", out);
}

static double seconds_of(const json_t *outcome)
{
    const json_t *script = json_object_get(outcome, "script");
    double seconds = 0;
    for (size_t i = 0; i < json_array_size(script); i++)
        seconds += json_number_value(json_object_get(json_array_get(script, i), "wall_seconds"));
    return seconds;
}

static void put_case(FILE *out, const struct mb_submission *submission,
                     const struct mb_outcome *outcome)
{
    static const char *const elements[MB_STANDINGS] = {
        [MB_FAIL] = "failure", [MB_SKIP] = "skipped", [MB_ERROR] = "error"};
    MB_SCOPED_ARENA(arena);
    const char *element = elements[mb_grade_standing_of(outcome->members)];
    fputs("    <testcase", out);
    put_attribute(out, "classname", submission->path);
    put_attribute(out, "name", outcome->name);
    fprintf(out, " time=\"%.3f\"%s>\n", seconds_of(outcome->members), element == NULL ? "/" : "");
    if (element == NULL)
        return;
    fprintf(out, "      <%s", element);
    put_attribute(out, "message", mb_grade_reason(&arena, outcome->members));
    fputc('>', out);
    put_text(out, mb_grade_details(&arena, submission->results, outcome->members), true);
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

static void put_suite(FILE *out, const struct mb_submission *submission)
{
    MB_SCOPED_ARENA(arena);
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, submission->results);
    size_t counts[MB_STANDINGS] = {0};
    double seconds = 0;
    MB_EACH(outcome, &outcomes) {
        counts[mb_grade_standing_of(outcome->members)]++;
        seconds += seconds_of(outcome->members);
    }
    fputs("  <testsuite", out);
    put_attribute(out, "name", submission->path);
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
            outcomes.count, counts[MB_FAIL], counts[MB_ERROR], counts[MB_SKIP], seconds);
    if (json_object_get(submission->report, "error") == NULL)
        put_properties(out, submission->report);
    MB_EACH(outcome, &outcomes)
        put_case(out, submission, outcome);
    fputs("  </testsuite>\n", out);
}

void mb_grade_show_junit(FILE *out, const struct mb_submission *submissions, size_t count)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n", out);
    for (size_t i = 0; i < count; i++)
        put_suite(out, &submissions[i]);
    fputs("</testsuites>\n", out);
}

/* Many submissions, a row for each. */
#include "service/grade/show.h"

#include "base/text.h"
#include "core/config/parse/source.h"
#include "service/grade/results.h"

#include <stdlib.h>
#include <strings.h>

enum { NAMES_WIDTH_MAX = 60 };

struct cell {
    const char *text; /* with nothing in it that steers a terminal */
    size_t width;
    enum mb_tone tone;
};

static struct cell cell_of(struct mb_arena *arena, const char *text)
{
    size_t length = strlen(text), room = strlen("\\x00") * length + 1;
    char *escaped = mb_arena_alloc(arena, room, 1);
    FILE *memory = fmemopen(escaped, room, "w");
    if (memory == NULL)
        abort();
    size_t width = mb_text_put_escaped(memory, text, length);
    fclose(memory);
    return (struct cell){escaped, width};
}

/* The checks' names; or, if those are too wide, numbers, to which it prints the key. */
static struct cell *headings_of(struct mb_arena *arena, FILE *out, json_t *results)
{
    struct cell *headings = mb_arena_alloc(arena, json_object_size(results), sizeof *headings);
    mb_outcomes outcomes = mb_grade_outcomes_of(arena, results);
    size_t count = 0, width = 0;
    MB_EACH(outcome, &outcomes) {
        headings[count] = cell_of(arena, outcome->name);
        width += headings[count++].width + 2;
    }
    for (size_t i = 0; width > NAMES_WIDTH_MAX && i < count; i++) {
        fprintf(out, "%zu: %s\n%s", i + 1, headings[i].text, i + 1 == count ? "\n" : "");
        headings[i] = cell_of(arena, mb_arena_format(arena, "%zu", i + 1));
    }
    return headings;
}

/* The columns that only some checks call for. */
struct extras {
    bool score, verdict;
};

static struct extras extras_of(const struct mb_submission *submissions, size_t count)
{
    struct extras extras = {0};
    for (const struct mb_submission *row = submissions; row < submissions + count; row++) {
        extras.score = extras.score || mb_grade_is_scored(row->report);
        extras.verdict = extras.verdict || json_object_get(row->report, "verdict") != NULL;
    }
    return extras;
}

/* "" after an error, so that nobody takes a part of the score for the whole. */
static const char *score_of(struct mb_arena *arena, const json_t *report)
{
    return json_object_get(report, "error") == NULL ? mb_grade_member_text(arena, report, "score")
                                                    : "";
}

typedef MB_LIST(struct cell) cell_list;

static void add_row(struct mb_arena *arena, cell_list *cells, const struct mb_submission *row,
                    struct extras extras)
{
    mb_outcomes outcomes = mb_grade_outcomes_of(arena, row->results);
    const char *score = score_of(arena, row->report);
    MB_PUSH(arena, cells, cell_of(arena, row->path));
    MB_EACH(outcome, &outcomes) {
        struct mb_mark mark = mb_grade_mark_of(outcome->members);
        MB_PUSH(arena, cells, (struct cell){mark.word, strlen(mark.word), mark.tone});
    }
    const char *passed =
        mb_arena_format(arena, "%zu/%zu", mb_grade_results_passed(row->results), outcomes.count);
    MB_PUSH(arena, cells, cell_of(arena, mb_arena_format(arena, "%6s", passed)));
    if (extras.score)
        MB_PUSH(
            arena, cells,
            cell_of(arena, mb_arena_format(arena, "%s/%s", score[0] != '\0' ? score : "?",
                                           mb_grade_member_text(arena, row->report, "points"))));
    if (extras.verdict)
        MB_PUSH(arena, cells, cell_of(arena, mb_grade_member_text(arena, row->report, "verdict")));
    MB_PUSH(arena, cells, cell_of(arena, mb_grade_first_failure(arena, row->results)));
}

static void show_cells(FILE *out, const cell_list *cells, size_t columns)
{
    MB_SCOPED_ARENA(arena);
    size_t *widths = mb_arena_alloc(&arena, columns, sizeof *widths), gap = 0;
    for (size_t i = 0; i < cells->count; i++)
        if (cells->items[i].width > widths[i % columns])
            widths[i % columns] = cells->items[i].width;
    for (size_t i = 0; i < cells->count; i++) {
        const struct cell *cell = &cells->items[i];
        fprintf(out, "%*s", cell->width > 0 ? (int)gap : 0, "");
        mb_print(out, i < columns ? MB_STRONG : cell->tone, "%s", cell->text);
        gap = (cell->width > 0 ? 0 : gap) + widths[i % columns] - cell->width + 2;
        if ((i + 1) % columns == 0) {
            fputc('\n', out);
            gap = 0;
        }
    }
}

void mb_grade_show_table(FILE *out, const struct mb_submission *submissions, size_t count)
{
    MB_SCOPED_ARENA(arena);
    struct extras extras = extras_of(submissions, count);
    struct cell *headings = headings_of(&arena, out, submissions->results);
    cell_list cells = {0};
    MB_PUSH(&arena, &cells, cell_of(&arena, "directory"));
    for (size_t i = 0; i < json_object_size(submissions->results); i++)
        MB_PUSH(&arena, &cells, headings[i]);
    MB_PUSH(&arena, &cells, cell_of(&arena, "passed"));
    if (extras.score)
        MB_PUSH(&arena, &cells, cell_of(&arena, "score"));
    if (extras.verdict)
        MB_PUSH(&arena, &cells, cell_of(&arena, "verdict"));
    MB_PUSH(&arena, &cells, cell_of(&arena, "first failure"));
    size_t columns = cells.count;
    for (size_t i = 0; i < count; i++)
        add_row(&arena, &cells, &submissions[i], extras);
    show_cells(out, &cells, columns);
}

/* The last is the first byte of the full-width signs, which some spreadsheets take for these. */
static bool starts_formula(const char *text)
{
    text += strspn(text, " \"");
    return text[0] != '\0' && strchr("=+-@\xef", text[0]) != NULL;
}

/* Would a spreadsheet take it for a formula, a number, a date or a truth value? */
static bool would_be_converted(const char *text)
{
    const char *start = text + strspn(text, ".");
    bool is_word = mb_is_letter(*start) || *start == '/' || *start == '_' || *start == '\0' ||
                   (*start & 0x80) != 0;
    return !is_word || starts_formula(text) || strcasecmp(text, "true") == 0 ||
           strcasecmp(text, "false") == 0;
}

static void put_field(FILE *out, const char *text, const char *end)
{
    MB_SCOPED_ARENA(arena);
    text = cell_of(&arena, text).text;
    fputs(would_be_converted(text) ? "\"'" : "\"", out);
    for (const char *c = text; *c != '\0'; c++) {
        fputc(*c, out);
        if (*c == '"')
            fputc('"', out);
        /* Where the semicolon is the separator, a cell starts after it. */
        if (*c == ';' && starts_formula(c + 1))
            fputc('\'', out);
    }
    fprintf(out, "\"%s", end);
}

void mb_grade_show_csv(FILE *out, const struct mb_submission *submissions, size_t count)
{
    MB_SCOPED_ARENA(arena);
    mb_outcomes outcomes = mb_grade_outcomes_of(&arena, submissions->results);
    fputs("directory,", out);
    MB_EACH(outcome, &outcomes)
        put_field(out, outcome->name, ",");
    struct extras extras = extras_of(submissions, count);
    fprintf(out, "passed,total,first failure%s%s\r\n", extras.score ? ",score,points" : "",
            extras.verdict ? ",verdict" : "");
    for (const struct mb_submission *row = submissions; row < submissions + count; row++) {
        outcomes = mb_grade_outcomes_of(&arena, row->results);
        put_field(out, row->path, ",");
        MB_EACH(outcome, &outcomes) {
            const char *word = mb_grade_mark_of(outcome->members).word;
            fprintf(out, "%s,", mb_source_lower(&arena, word, strlen(word)));
        }
        if (json_object_get(row->report, "error") == NULL)
            fprintf(out, "%zu", mb_grade_results_passed(row->results));
        fprintf(out, ",%zu,", outcomes.count);
        put_field(out, mb_grade_first_failure(&arena, row->results), "");
        if (extras.score)
            fprintf(out, ",%s,%s", score_of(&arena, row->report),
                    mb_grade_member_text(&arena, row->report, "points"));
        if (extras.verdict)
            fprintf(out, ",%s", mb_grade_member_text(&arena, row->report, "verdict"));
        fputs("\r\n", out);
    }
}

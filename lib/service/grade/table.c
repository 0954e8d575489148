/* Many submissions, a row for each. */
#include "service/grade/show.h"

#include "base/text.h"
#include "core/config/parse/source.h"
#include "service/grade/results.h"

#include <stdlib.h>
#include <strings.h>

enum { MARK_WIDTH = 4, NAMES_WIDTH_MAX = 60 };

struct cell {
    const char *text; /* with nothing in it that steers a terminal */
    size_t width;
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

static size_t wider(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void show_cell(FILE *out, enum mb_tone tone, struct cell cell, size_t width)
{
    mb_print(out, tone, "%s", cell.text);
    fprintf(out, "%*s", (int)(width - cell.width) + 2, "");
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

void mb_grade_show_table(FILE *out, const struct mb_submission *submissions, size_t count)
{
    MB_SCOPED_ARENA(arena);
    size_t checks = json_object_size(submissions->results), width = strlen("directory");
    struct cell *headings = headings_of(&arena, out, submissions->results);
    for (size_t i = 0; i < count; i++)
        width = wider(width, cell_of(&arena, submissions[i].path).width);
    show_cell(out, MB_STRONG, cell_of(&arena, "directory"), width);
    for (size_t i = 0; i < checks; i++)
        show_cell(out, MB_STRONG, headings[i], wider(headings[i].width, MARK_WIDTH));
    mb_print(out, MB_STRONG, "passed  first failure\n");

    for (const struct mb_submission *row = submissions; row < submissions + count; row++) {
        const struct cell *heading = headings;
        const char *failure = mb_grade_first_failure(&arena, row->results);
        mb_outcomes outcomes = mb_grade_outcomes_of(&arena, row->results);
        show_cell(out, MB_PLAIN, cell_of(&arena, row->path), width);
        MB_EACH(outcome, &outcomes) {
            struct mb_marked_from_text mark = mb_grade_mark_of(outcome->members);
            show_cell(out, mark.tone, (struct cell){mark.word, MARK_WIDTH},
                      wider((heading++)->width, MARK_WIDTH));
        }
        mb_print(out, MB_PLAIN, "%6s%s%s\n",
                 mb_arena_format(&arena, "%zu/%zu", mb_grade_results_passed(row->results), checks),
                 failure[0] != '\0' ? "  " : "", failure);
    }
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
    fputs("passed,total,first failure\r\n", out);
    for (const struct mb_submission *row = submissions; row < submissions + count; row++) {
        outcomes = mb_grade_outcomes_of(&arena, row->results);
        put_field(out, row->path, ",");
        MB_EACH(outcome, &outcomes)
            fprintf(out, "%s,",
                    mb_source_lower(&arena, mb_grade_mark_of(outcome->members).word, MARK_WIDTH));
        fprintf(out, "%zu,%zu,", mb_grade_results_passed(row->results),
                json_object_size(row->results));
        put_field(out, mb_grade_first_failure(&arena, row->results), "\r\n");
    }
}

/* What each check is worth, and which are hidden. */
#include "service/grade/reader.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

enum { POINTS_MAX = 1000000 };

static int read_amount(const struct mb_yaml *node, double *amount, struct mb_err *err)
{
    const char *text;
    char *end;
    MB_TRY(mb_yaml_text(node, &text, err));
    *amount = strtod(text, &end);
    if (end != text && *end == '\0' && text[strspn(text, "0123456789.")] == '\0' &&
        *amount <= POINTS_MAX)
        return 0;
    return mb_fail(err, node->at, "'%.80s' is not a number from 0 to %d, such as 2 or 0.5", text,
                   POINTS_MAX);
}

static int read_truth(const struct mb_yaml *node, bool *truth, struct mb_err *err)
{
    const char *text;
    MB_TRY(mb_yaml_text(node, &text, err));
    *truth = strcasecmp(text, "true") == 0 || strcasecmp(text, "yes") == 0;
    if (*truth || strcasecmp(text, "false") == 0 || strcasecmp(text, "no") == 0)
        return 0;
    return mb_fail(err, node->at, "'%.80s' is neither true nor false", text);
}

/* A program could save a hidden check's input in a file, and print it in the later check. */
static int keep_hidden(const struct mb_suite_reader *reader, const struct mb_yaml *node,
                       const struct mb_check *check)
{
    MB_EACH(index, &check->needs) {
        const struct mb_check *need = &reader->suite->checks.items[*index];
        if (need->hidden && !check->hidden)
            return mb_fail(reader->err, mb_yaml_member(node, "needs")->at,
                           "'%.80s' must be hidden too, as it starts with the files that the "
                           "hidden check '%.80s' left",
                           check->name, need->name);
    }
    return 0;
}

static int scale(const struct mb_suite_reader *reader, const struct mb_yaml *node)
{
    double total, sum = 0;
    MB_TRY(read_amount(node, &total, reader->err));
    MB_EACH(check, &reader->suite->checks)
        sum += check->points;
    if (sum == 0)
        return mb_fail(reader->err, node->at, "no check has points to make up this total");
    MB_EACH(check, &reader->suite->checks)
        check->points = check->points / sum * total;
    return 0;
}

int mb_grade_read_points(struct mb_suite_reader *reader, const struct mb_yaml *checks,
                         const struct mb_yaml *total)
{
    struct mb_check *all = reader->suite->checks.items;
    for (size_t i = 0; i < checks->members.count; i++) {
        const struct mb_yaml *points = mb_yaml_member(&checks->members.items[i], "points"),
                             *hidden = mb_yaml_member(&checks->members.items[i], "hidden");
        if (points != NULL)
            MB_TRY(read_amount(points, &all[i].points, reader->err));
        if (hidden != NULL)
            MB_TRY(read_truth(hidden, &all[i].hidden, reader->err));
    }
    for (size_t i = 0; i < checks->members.count; i++)
        MB_TRY(keep_hidden(reader, &checks->members.items[i], &all[i]));
    return total != NULL ? scale(reader, total) : 0;
}

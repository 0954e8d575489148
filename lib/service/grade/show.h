/* The results of mb_grade_all, for people and for spreadsheets. */
#ifndef MB_SERVICE_GRADE_SHOW_H
#define MB_SERVICE_GRADE_SHOW_H

#include "output/print.h"
#include "service/grade/grade.h"

/* show.c */

/* Each check on a line, and for one that failed, what was expected above what happened. */
void mb_grade_show_results(FILE *out, json_t *results);

struct mb_marked_from_text {
    const char *word; /* of four letters */
    enum mb_tone tone;
};
struct mb_marked_from_text mb_grade_mark_of(const json_t *outcome);

/* Why the first check to fail did so, in a line; "" if none did. */
const char *mb_grade_first_failure(struct mb_arena *arena, json_t *results);

/* table.c. Each has a row for each submission, of which there is at least one. */

void mb_grade_show_table(FILE *out, const struct mb_submission *submissions, size_t count);
void mb_grade_show_csv(FILE *out, const struct mb_submission *submissions, size_t count);

#endif

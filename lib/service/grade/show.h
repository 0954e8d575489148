/* The results of mb_grade_all, for people, spreadsheets and other programs. */
#ifndef MB_SERVICE_GRADE_SHOW_H
#define MB_SERVICE_GRADE_SHOW_H

#include "output/print.h"
#include "service/grade/grade.h"

/* show.c */

/* Each check on a line, and for one that failed, what was expected above what happened. */
void mb_grade_show_report(FILE *out, const json_t *report);

enum mb_standing { MB_PASS, MB_FAIL, MB_SKIP, MB_ERROR, MB_STANDINGS };
enum mb_standing mb_grade_standing_of(const json_t *outcome);

struct mb_mark {
    const char *word;
    enum mb_tone tone;
};
struct mb_mark mb_grade_mark_of(const json_t *outcome);

/* A member that is a string or a number, as text; "" if there is none. */
const char *mb_grade_member_text(struct mb_arena *arena, const json_t *object, const char *key);
/* Does the score say more than the count of checks that passed? */
bool mb_grade_is_scored(const json_t *report);

/* Why a check failed or had an error, in a line; "" if neither is so. */
const char *mb_grade_reason(struct mb_arena *arena, const json_t *outcome);
/* The same with the name of the first check to have an error, or else to fail. */
const char *mb_grade_first_failure(struct mb_arena *arena, json_t *results);
/* The lines that mb_grade_show_report prints under a check. */
const char *mb_grade_details(struct mb_arena *arena, const json_t *results, const json_t *outcome);

/* table.c and junit.c. Each takes at least one submission. */

void mb_grade_show_table(FILE *out, const struct mb_submission *submissions, size_t count);
void mb_grade_show_csv(FILE *out, const struct mb_submission *submissions, size_t count);
void mb_grade_show_junit(FILE *out, const struct mb_submission *submissions, size_t count);

/* gradescope.c. A new object, in which hidden checks are concealed. */
json_t *mb_grade_gradescope(const json_t *whole);

#endif

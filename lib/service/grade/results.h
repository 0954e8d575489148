/* A check's script: a list of {expected: {type, value}, actual: {type, value}}. */
#ifndef MB_SERVICE_GRADE_RESULTS_H
#define MB_SERVICE_GRADE_RESULTS_H

#include "service/grade/match.h"
#include "service/job/job.h"

#include <jansson.h>

/* Of one value. A longer one is cut, near the first difference if there is one. */
enum { MB_VALUE_BYTES_MAX = 4096 };

/* A new string of the start of `bytes`. NUL, and each byte that is not UTF-8, becomes \xNN. */
json_t *mb_grade_script_value(struct mb_span bytes);

/* Adds an entry, and takes both values. */
void mb_grade_script_add(json_t *script, const char *expected_type, json_t *expected,
                         const char *actual_type, json_t *actual);
/* Adds an entry for `actual`, and tells whether it is as wanted. MB_ANYTHING adds none. */
bool mb_grade_script_compare(json_t *script, const char *type, const struct mb_wanted *wanted,
                             struct mb_span actual);
/* Gives the last entry one more member, and takes its value. */
void mb_grade_script_annotate(json_t *script, const char *key, json_t *value);
/* Gives a `run` entry what its job, which has ended, used. */
void mb_grade_script_add_usage(json_t *entry, const struct mb_job_record *record);
/* Did a sanitized program run without its leak check? */
bool mb_grade_results_miss_leaks(json_t *results);

/* The members of a results object, in order. They are borrowed. */
struct mb_outcome {
    const char *name;
    json_t *members;
};
typedef MB_LIST(struct mb_outcome) mb_outcomes;
mb_outcomes mb_grade_outcomes_of(struct mb_arena *arena, json_t *results);

/* The entry at which a check failed, or NULL if it did not. */
json_t *mb_grade_failing_entry(const json_t *outcome);

#endif

/* A submission's report: {results, score, points}, with `error` if a check has one. Its results
 * have an outcome for each check, in the suite's order. */
#ifndef MB_SERVICE_GRADE_REPORT_H
#define MB_SERVICE_GRADE_REPORT_H

#include "service/grade/suite.h"

#include <jansson.h>

/* A new number for points or a score: rounded to six places, and an integer if it is whole. */
json_t *mb_grade_number(double value);

/* A new report, as it stands while no check has run. */
json_t *mb_grade_report_begin(const struct mb_suite *suite);
/* Adds the members of `outcome`, which it takes, to those of the check. */
void mb_grade_report_record(json_t *report, const struct mb_check *check, json_t *outcome);
/* Once every check is settled. */
void mb_grade_report_sum_up(json_t *report, const struct mb_suite *suite);

/* Leaves of each hidden check only what a student may know. */
void mb_grade_report_conceal(json_t *report);

#endif

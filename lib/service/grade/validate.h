/* Validators in checks. */
#ifndef MB_SERVICE_GRADE_VALIDATE_H
#define MB_SERVICE_GRADE_VALIDATE_H

#include "service/grade/format.h"
#include "service/program/validator.h"

/* Adds an entry for a validator's judgement, with the messages that it left in its home. */
void mb_grade_script_add_judgement(json_t *script, int home, bool accepts);

/* Adds one, built before any check runs, to a suite in mapbox's own form. */
const struct mb_validator *mb_grade_add_validator(struct mb_arena *arena, struct mb_suite *suite,
                                                  const char *source);

/* As mb_grade_script_compare, for every kind of `wanted`; returns as a check run does. `run` is the
 * step whose input a validator gets, or NULL. */
int mb_grade_judge_output(const struct mb_check_run *check_run, const char *type,
                          const struct mb_wanted *wanted, const struct mb_run_step *run,
                          struct mb_span output);

#endif

/* What the files that judge a submission share.
 *
 * The first check builds the submission, and moves it to MB_BUILT beside the homes. So the checks
 * of the test cases start with an empty home, whichever others they need. */
#ifndef MB_SERVICE_ICPC_JUDGE_H
#define MB_SERVICE_ICPC_JUDGE_H

#include "service/grade/format.h"
#include "service/icpc/package.h"

#define MB_BUILD_CHECK "compiles"
#define MB_BUILT "built"
#define MB_START "start" /* a file beside it, with the text for mb_program_command */

/* suite.c */
extern const struct mb_format mb_icpc_format;

/* test_case.c. For a job that runs what a student wrote. */
struct mb_job_spec mb_icpc_job(struct mb_arena *arena, const struct mb_check_run *check_run,
                               const char *home);

/* compile.c and test_case.c. Each returns an mb_verdict_code, or -errno for the judge's fault. */
int mb_icpc_compile(const struct mb_check_run *check_run);
int mb_icpc_judge(const struct mb_check_run *check_run, const struct mb_test *test);

/* interact.c. Runs the two, with each one's output as the other's input, until the verdict is
 * known. Returns 1 if the solution's record comes before the validator's judgement, and 0 if only
 * the judgement counts. The caller frees both jobs. */
int mb_icpc_interact(struct mb_job_spec solution_spec, struct mb_validation validation, int stop,
                     struct mb_job **solution, struct mb_job **validator, struct mb_err *err);

/* time_limit.c. Sets the limits in force, once the validators are built. */
int mb_icpc_set_limits(const struct mb_grader *grader, const struct mb_suite *suite,
                       struct mb_err *err);

/* sum_up.c */
void mb_icpc_sum_up(const struct mb_suite *suite, json_t *report);

#endif

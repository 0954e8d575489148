/* A check run: one check applied to one submission, in a home directory of its own. */
#ifndef MB_SERVICE_GRADE_CHECK_RUN_H
#define MB_SERVICE_GRADE_CHECK_RUN_H

#include "service/grade/grade.h"
#include "service/grade/suite.h"

/* Each function here returns one of these. After MB_FAILED, the last entry of the script says why.
 * Or it returns -errno and fills `err`, for an error that is the teacher's or mapbox's: that marks
 * this check, and the others go on. */
enum { MB_FAILED, MB_PASSED };

struct mb_check_run {
    const struct mb_grader *grader;
    const struct mb_suite *suite;
    const struct mb_submission *submission;
    size_t check;
    const char *homes_dir; /* holds this submission's homes, each named for its check's index */
    int stop;              /* once this can be read, the check run ends with -ECANCELED */
    json_t *script;
    json_t *outcome; /* an object for more members, such as `log`, or a `score` that is partial */
    struct mb_err *err;
    const struct mb_submission *named; /* as the caller gave it, before any unpacking */

    /* mb_grade_prepare_home sets these. */
    const char *home_path;
    int home;
    uint64_t disk; /* the most that any step may leave there */
};

/* steps.c. Leaves the home only if the check passes and another needs it. */
int mb_grade_run_check(struct mb_check_run *check_run);

/* prepare_home.c. Makes the home: a copy of the submission, or of what the check's needs left. */
int mb_grade_prepare_home(struct mb_arena *arena, struct mb_check_run *check_run);

/* run_step.c */
int mb_grade_run_step(const struct mb_check_run *check_run, const struct mb_run_step *run);
/* `own`, over the grader's, over a job's defaults. */
struct mb_limits mb_grade_limits(const struct mb_check_run *check_run, const struct mb_limits *own);

#endif

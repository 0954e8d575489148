/* A trial: one check of one submission, in a home of its own. */
#ifndef MB_GRADE_TRIAL_H
#define MB_GRADE_TRIAL_H

#include "grade/grade.h"
#include "grade/suite.h"

/* Each function here returns one of these, or -errno for a failure of mapbox's own. After
 * MB_FAILED, the last entry of the script says why. */
enum { MB_FAILED, MB_PASSED };

struct mb_trial {
    const struct mb_grader *grader;
    const struct mb_suite *suite;
    const struct mb_submission *submission;
    size_t check;
    const char *bench; /* holds this submission's homes, each named for its check's index */
    int stop;          /* once this can be read, the trial ends with -ECANCELED */
    json_t *script;
    struct mb_err *err;

    /* mb_trial_furnish sets these. */
    const char *home_path;
    int home;
    uint64_t disk; /* the most that any step may leave there */
};

/* steps.c. Leaves the home only if the check passes and another needs it. */
int mb_trial_hold(struct mb_trial *trial);

/* furnish.c. Makes the home: a copy of the submission, or of what the check's needs left. */
int mb_trial_furnish(struct mb_arena *arena, struct mb_trial *trial);

/* run_step.c */
int mb_trial_run(const struct mb_trial *trial, const struct mb_run_step *run);
/* `own`, over the grader's, over a job's defaults. */
struct mb_limits mb_trial_limits(const struct mb_trial *trial, const struct mb_limits *own);

#endif

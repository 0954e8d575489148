/* What a format other than mapbox's YAML does differently. Any function may be NULL. A format's own
 * data is at `suite->data`, and at each check's `data`. */
#ifndef MB_SERVICE_GRADE_FORMAT_H
#define MB_SERVICE_GRADE_FORMAT_H

#include "service/grade/check_run.h"

struct mb_format {
    /* Once, before any check runs, in the process from which all workers are forked. `directory` is
     * empty and private; it and `arena` last until the grading ends. A failure stops the grading.
     * It may call mb_grade_all with a copy of the suite whose format has no `prepare`. */
    int (*prepare)(struct mb_arena *arena, const struct mb_grader *grader,
                   const struct mb_suite *suite, const char *directory, struct mb_err *err);

    /* Is this entry of a submission copied? `path` is relative, as in "src/a.c". A directory that
     * is not copied is not entered. */
    bool (*copies)(const struct mb_suite *suite, const char *path, bool is_directory);

    /* In place of the check's steps, in a worker, once the home is prepared. */
    int (*run_check)(struct mb_check_run *check_run);

    /* Once all of a submission's checks are settled. `report` has `results`, `score`, `points` and
     * perhaps `error`. This may change them, and add `verdict`. */
    void (*sum_up)(const struct mb_suite *suite, json_t *report);
};

#endif

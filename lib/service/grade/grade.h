/* Series of checks, and grading a submission by one. */
#ifndef MB_SERVICE_GRADE_GRADE_H
#define MB_SERVICE_GRADE_GRADE_H

#include "service/job/job.h"

#include <jansson.h>

struct mb_suite;
struct mb_yaml;

int mb_grade_suite_read(struct mb_arena *arena, const char *path, const struct mb_suite **suite,
                        struct mb_err *err);
/* The same, once `path` has been parsed. */
int mb_grade_suite_from_yaml(struct mb_arena *arena, const char *path, const struct mb_yaml *root,
                             const struct mb_suite **suite, struct mb_err *err);

struct mb_progress {
    size_t checks_done, checks, submissions_done, submissions;
};

struct mb_grader {
    const struct mb_job_runner *runner;
    const char *work_dir;     /* an absolute, private directory in which to make the copies */
    struct mb_limits limits;  /* for a step that names none of that kind, nor its suite */
    unsigned parallel;        /* checks at one time */
    int cancel;               /* grading stops with -ECANCELED once this can be read; or -1 */
    mb_strings hidden;        /* what commands must not see, besides the suite's own files */
    bool limits_suit_problem; /* they were given for this one, and not by a server for all */
    void (*show_progress)(const struct mb_progress *progress); /* or NULL */
};

/* Grades the directory that `submission` holds, which is only read. `*report` is a new object (see
 * report.h) that a student may see: hidden checks are concealed. Neither a failed check nor one
 * with an error fails the call. Leaves nothing in the work directory. Forks, so the caller must be
 * as job.h asks. */
int mb_grade(const struct mb_grader *grader, const struct mb_suite *suite, int submission,
             json_t **report, struct mb_err *err);

struct mb_submission {
    int base;         /* what `path` is relative to, as for openat */
    const char *path; /* a directory, an archive or a source file */
    json_t *report;   /* NULL at first; the caller releases it, also after an error */
    json_t *results;  /* borrowed from the report */
};

/* The same for many at once. One that cannot be copied or unpacked fails its checks, and harms no
 * other. Nothing is concealed, and entries may have a `note`, which is for people. */
int mb_grade_all(const struct mb_grader *grader, const struct mb_suite *suite,
                 struct mb_submission *submissions, size_t count, struct mb_err *err);

void mb_grade_results_drop_notes(json_t *results);
/* How many of the checks passed. */
size_t mb_grade_results_passed(json_t *results);

#endif

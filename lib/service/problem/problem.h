/* A problem: checks in any of the formats that mapbox grades by. */
#ifndef MB_SERVICE_PROBLEM_PROBLEM_H
#define MB_SERVICE_PROBLEM_PROBLEM_H

#include "service/grade/grade.h"

/* Picks the reader from `path`, which is a file or a directory. A reader may run jobs, so this
 * takes the grader, with its work directory, and the caller must be as job.h asks. */
int mb_problem_read(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                    const struct mb_suite **suite, struct mb_err *err);

#endif

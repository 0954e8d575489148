/* ICPC problem packages as suites: a check that builds the submission, and one for each test case.
 */
#ifndef MB_SERVICE_ICPC_ICPC_H
#define MB_SERVICE_ICPC_ICPC_H

#include "service/grade/grade.h"

/* Is it a directory with a problem.yaml? */
bool mb_icpc_recognizes(const char *path);

int mb_icpc_read(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                 const struct mb_suite **suite, struct mb_err *err);

#endif

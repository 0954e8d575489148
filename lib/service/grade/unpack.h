/* Submissions that are no plain directory: an archive, or one source file. */
#ifndef MB_SERVICE_GRADE_UNPACK_H
#define MB_SERVICE_GRADE_UNPACK_H

#include "service/grade/check_run.h"

/* The path of the file that the submission consists of, or NULL if it is graded as a directory. */
const char *mb_grade_submitted_file(struct mb_arena *arena, const struct mb_submission *submission);

/* Makes the directory `home_path` from the submission, which is such a file. It runs in a worker,
 * and returns as a check run does. */
int mb_grade_unpack(struct mb_check_run *check_run);

#endif

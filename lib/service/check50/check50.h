/* check50's problems: a .cs50.yml, with checks in YAML or in Python. */
#ifndef MB_SERVICE_CHECK50_CHECK50_H
#define MB_SERVICE_CHECK50_CHECK50_H

#include "service/grade/grade.h"

/* Is it a directory with a .cs50.yml, or a YAML file with the key `check50`? A pipe can be read
 * only once, so every one counts, and mb_check50_read takes mapbox's own YAML from it too. */
bool mb_check50_recognizes(const char *path);

/* As mb_problem_read. */
int mb_check50_read(struct mb_arena *arena, const struct mb_grader *grader, const char *path,
                    const struct mb_suite **suite, struct mb_err *err);

#endif

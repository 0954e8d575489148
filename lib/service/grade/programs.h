/* What a check's command needs of the machine. This is read from the checks alone, and never from
 * a status or a message, which a submission could fake. */
#ifndef MB_SERVICE_GRADE_PROGRAMS_H
#define MB_SERVICE_GRADE_PROGRAMS_H

#include "service/grade/check_run.h"

/* programs_named.c */

struct mb_named_library {
    const char *compiler, *name; /* as in `gcc -lm` */
};
struct mb_named_programs {
    mb_strings programs; /* names to be found on PATH, and paths of the system's */
    const char *python;  /* the first of them that is a Python, or NULL */
    mb_strings modules;  /* well-known packages that it is told to run or import */
    MB_LIST(struct mb_named_library) libraries;
};
/* Leaves out whatever is in doubt, such as all that follows a change of PATH. */
struct mb_named_programs mb_grade_programs_named(struct mb_arena *arena, const char *command);
/* Adds the well-known packages that Python source imports at its top level. */
void mb_grade_add_imports(struct mb_arena *arena, const char *source, mb_strings *modules);

/* programs.c. Each fails with an error that names what the job's box lacks. */

/* For before the job starts. */
int mb_grade_require_programs(const struct mb_check_run *check_run, const struct mb_job_spec *spec);
/* For after a job that failed or gave a status other than 0, since this may start Python. */
int mb_grade_require_modules(const struct mb_check_run *check_run, const struct mb_job_spec *spec);
/* Likewise, since this may start a compiler. */
int mb_grade_require_libraries(const struct mb_check_run *check_run,
                               const struct mb_job_spec *spec);

#endif

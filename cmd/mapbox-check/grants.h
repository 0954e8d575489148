/* The options that add to the box of every job: --rule and its shorthands. */
#ifndef MAPBOX_CHECK_GRANTS_H
#define MAPBOX_CHECK_GRANTS_H

#include "service/job/job.h"

/* `name` is the option's, without dashes. */
int add_grant(struct mb_arena *arena, const char *name, const char *value,
              struct mb_job_runner *runner, struct mb_err *err);

/* Once the options are read, and unless they set PATH: gives jobs the programs and libraries of the
 * caller's Python virtual environment, and those of the Python that it was made from. */
void grant_active_venv(struct mb_arena *arena, struct mb_job_runner *runner);

#endif

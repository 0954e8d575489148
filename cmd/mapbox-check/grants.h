/* The options that add to the box of every job: --rule and its shorthands. */
#ifndef MAPBOX_CHECK_GRANTS_H
#define MAPBOX_CHECK_GRANTS_H

#include "service/job/job.h"

/* `name` is the option's, without dashes. */
int add_grant(struct mb_arena *arena, const char *name, const char *value,
              struct mb_job_runner *runner, struct mb_err *err);

/* Once the options are read: sets the runner's `unused_venv`. */
void find_unused_venv(struct mb_arena *arena, struct mb_job_runner *runner);

#endif

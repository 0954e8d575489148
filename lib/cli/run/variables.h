/* The caller's environment variables that a box did not pass on. */
#ifndef MB_CLI_RUN_VARIABLES_H
#define MB_CLI_RUN_VARIABLES_H

#include "core/launch/run.h"

/* Lists their names, for --audit. */
void mb_variables_list_dropped(const struct mb_run_spec *spec);
/* Names those that make's command line or makefile uses. Returns whether there were any. */
bool mb_variables_warn_used(const struct mb_run_spec *spec);

#endif

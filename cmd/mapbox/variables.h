/* The caller's environment variables that a box did not pass on. */
#ifndef MB_CMD_VARIABLES_H
#define MB_CMD_VARIABLES_H

#include "core/launch/run.h"

/* Lists their names, for --audit. */
void audit_variables(const struct mb_run_spec *spec);
/* Names those that make's command line or makefile uses. Returns whether there were any. */
bool report_used_variables(const struct mb_run_spec *spec);

#endif

/* The class `workspace`: what mapbox adds to its box, which depends on the project and the user. */
#ifndef MB_CLI_WORKSPACE_WORKSPACE_H
#define MB_CLI_WORKSPACE_WORKSPACE_H

#include "cli/run/run.h"
#include "cli/run/shorthands.h"

/* For mb_run_use_workspaces. */
extern const struct mb_workspace_driver mb_workspace_driver;

/* Has the next run remember these for its root, once its box has been read without error. */
void mb_workspace_save_later(mb_shorthands shorthands);

#endif

/* What a few programs with a usage need, and no label can say. */
#ifndef MB_CLI_RUN_TOOLS_H
#define MB_CLI_RUN_TOOLS_H

#include "core/launch/run.h"

/* Call it once the box is selected, and before it is compiled. */
void mb_tools_amend(struct mb_run_spec *spec);

#endif

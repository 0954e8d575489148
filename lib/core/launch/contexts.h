/* Which runs may use libmapbox's contexts (protocol/contexts.h). */
#ifndef MB_CORE_LAUNCH_CONTEXTS_H
#define MB_CORE_LAUNCH_CONTEXTS_H

#include "core/launch/run.h"

/* Why the box may not use contexts, as the end of a sentence; NULL if it may. */
const char *mb_contexts_barred(const struct mb_run_spec *spec);

/* May the program have the context that it asks for? Returns 0, -EPERM if its box lacks the
 * feature, or -ENOTSUP if the run has no view. The program gets only that number, so the user is
 * told the cause, once. */
int mb_check_context(const struct mb_run_spec *spec, const struct mb_plan *plan);

#endif

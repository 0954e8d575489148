/* Whether a program could tell the view from the real files. */
#ifndef MB_CORE_LAUNCH_FIDELITY_H
#define MB_CORE_LAUNCH_FIDELITY_H

#include "core/launch/run.h"

/* How the view would change what the program does, as a sentence. NULL if it would not, or if the
 * run needs the view all the same, for a world or for contexts. */
const char *mb_view_shows(const struct mb_run_spec *spec);

/* May the program have the context that it asks for? Returns 0, -EPERM if its box lacks the
 * feature, or -ENOTSUP if the run has no view. The program gets only that number, so the user is
 * told the cause, once. */
int mb_check_context(const struct mb_run_spec *spec, const struct mb_plan *plan);

#endif

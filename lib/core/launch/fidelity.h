/* Whether a program could tell the view from the real files. */
#ifndef MB_CORE_LAUNCH_FIDELITY_H
#define MB_CORE_LAUNCH_FIDELITY_H

#include "core/launch/run.h"

/* How the view would change what the program does, as a sentence. NULL if it would not, or if the
 * run needs the view all the same, for a world or for contexts. */
const char *mb_view_shows(const struct mb_run_spec *spec);

/* For a program that asks for a context in a run with no view, and gets only a number. If the view
 * was passed over for the reason above, the user is told once how to get it. Returns -ENOTSUP. */
int mb_refuse_context(const struct mb_run_spec *spec, const struct mb_plan *plan);

#endif

/* A recipe such as `cp a $(BACKUP); rm a` may leave the only copy of a file in the scratch space,
 * which is removed at the end. In the view mapbox sees neither step. */
#ifndef MB_CLI_RUN_COPIES_H
#define MB_CLI_RUN_COPIES_H

#include "core/launch/run.h"

/* For a build, sets the spec's `find_copies` and `originals`, so that such a copy is rescued. */
void mb_copies_watch(struct mb_run_spec *spec);

#endif

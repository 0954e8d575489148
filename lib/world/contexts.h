/* The helper of a simulated context; see protocol/contexts.h. */
#ifndef MB_WORLD_CONTEXTS_H
#define MB_WORLD_CONTEXTS_H

#include "core/launch/run.h"

/* For mb_request.keep_context. */
void mb_keep_context(const struct mb_run_spec *spec, int line);

#endif

/* The helper of a simulated context; see protocol/contexts.h. */
#ifndef MB_WORLD_CONTEXTS_H
#define MB_WORLD_CONTEXTS_H

#include "base/arena.h"

/* Confines this process, and serves one context over the `writable` directories until the monitor
 * drops it. `state_home` may be NULL, which is an error. Returns 0 or -errno, and has printed any
 * error. */
int mb_context_serve(struct mb_arena *arena, const char *state_home, const mb_strings *writable);

#endif

/* What a provider's claim would be granted, for `mapbox lint` and `mapbox fetch`. */
#ifndef MB_INSPECT_EXPLAIN_CLAIM_H
#define MB_INSPECT_EXPLAIN_CLAIM_H

#include "base/dirs.h"

#include <stdbool.h>

/* Is the file a .maptype file, a README or a program, by its name or its first bytes? */
bool mb_may_hold_claim(const char *path);

/* Prints each claim in the file, and what the user's mapcap would grant it. Returns 0 if all are
 * accepted, 1 if one is not or there is none, and -errno for a faulty one. */
int mb_claims_explain(struct mb_arena *arena, const struct mb_dirs *dirs, const char *path,
                      FILE *out, struct mb_err *err);

#endif

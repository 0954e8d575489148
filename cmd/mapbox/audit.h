/* --audit: each denial once, with the rule that would allow it. */
#ifndef MAPBOX_AUDIT_H
#define MAPBOX_AUDIT_H

#include "core/launch/run.h"

/* If the request asks for an audit, makes one its witness. */
int start_audit(struct mb_arena *arena, struct mb_request *request, struct mb_err *err);

/* After a run that failed, with stderr on a terminal, says how to find out whether the box was why.
 */
void point_to_audit(const struct mb_request *request, int status);

#endif

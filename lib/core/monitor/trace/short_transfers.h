/* What remains of a call that moves bytes, and that waits until it has moved them all. */
#ifndef MB_CORE_MONITOR_TRACE_SHORT_TRANSFERS_H
#define MB_CORE_MONITOR_TRACE_SHORT_TRANSFERS_H

#include "core/monitor/syscall_req.h"

/* `req` is a call that has returned a count. Fills in a call for the next bytes that it left, as
 * far as the end of their buffer, and returns how many those are. Returns 0 if it left none, or is
 * a call that may stop early in any case, as read(2) from a pipe does. */
long mb_short_transfer_rest(const struct mb_syscall_req *req, struct mb_injected *rest);
/* The status of the descriptor that is argument `index` of the call; all zero if there is none. */
struct stat mb_short_transfer_file(const struct mb_syscall_req *req, unsigned index);

#endif

/* Replacing a file that the box may not write, with a text that its grant accepts. A workspace's
 * git replaces .git/config so. */
#ifndef MB_CORE_MONITOR_OPS_REPLACE_H
#define MB_CORE_MONITOR_OPS_REPLACE_H

#include "core/monitor/path/path_walk.h"

/* Is `to` one of the grant's `replaceable` files, and `from` a regular file beside it? */
bool mb_replace_applies(const struct mb_syscall_req *req, const struct mb_lookup *from,
                        const struct mb_lookup *to);
/* Serves rename(2) for such a pair. */
int mb_replace(const struct mb_syscall_req *req, const struct mb_lookup *from,
               const struct mb_lookup *to);

#endif

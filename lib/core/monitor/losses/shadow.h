/* A search of PATH passes over what the box hides, and would run the system's cc in place of the
 * user's own without a word. */
#ifndef MB_CORE_MONITOR_LOSSES_SHADOW_H
#define MB_CORE_MONITOR_LOSSES_SHADOW_H

#include "core/monitor/path/path_walk.h"

/* For an exec of `path`, which led to `lookup`. If the task came to it by a search of PATH that
 * would have ended earlier unconfined, notes a loss and returns -EACCES; else 0. */
int mb_shadow_refuse(const struct mb_syscall_req *req, const char *path,
                     const struct mb_lookup *lookup);

/* For a look at `path`, which is hidden and in a directory of PATH. If a program is there, the task
 * may go on to run or record another by its full name; so this notes a loss and freezes the run. */
void mb_shadow_note_search(const struct mb_syscall_req *req, const char *path);

#endif

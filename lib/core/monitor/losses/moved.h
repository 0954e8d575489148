/* Files that move from a grant to the scratch space, which is removed at the end. rename(2) gives
 * EXDEV there, and the program then copies the file and unlinks the original. */
#ifndef MB_CORE_MONITOR_LOSSES_MOVED_H
#define MB_CORE_MONITOR_LOSSES_MOVED_H

#include "core/monitor/path/path_walk.h"

/* For a rename(2) that is about to be judged. Remembers `to` if it is in the scratch space and the
 * file comes from outside, so that the launcher can rescue it. */
void mb_moved_note(const struct mb_syscall_req *req, const struct mb_lookup *from,
                   const struct mb_lookup *to);

#endif

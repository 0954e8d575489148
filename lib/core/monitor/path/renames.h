/* The names that a deleted file has had.
 *
 * A deleted file is judged by the path that /proc gives for it, and that path follows a rename(2)
 * of a directory above it. The rename's own check lists the directory, and so misses the file. To
 * keep it from becoming readable that way, the monitor records such renames and undoes them here.
 */
#ifndef MB_CORE_MONITOR_PATH_RENAMES_H
#define MB_CORE_MONITOR_PATH_RENAMES_H

#include "core/monitor/path/path_walk.h"

/* After a rename(2) that succeeded. With `exchanged`, the two swapped names. */
void mb_renames_note(struct mb_monitor *monitor, const struct mb_vnode *from,
                     const struct mb_vnode *to, bool exchanged);

/* Can every earlier path that the deleted file at `path` may have had be read? */
bool mb_renames_always_readable(const struct mb_syscall_req *req, const char *path);

#endif

/* What a name would mean if the box hid nothing. For reports: the task is never given the result.
 */
#ifndef MB_CORE_MONITOR_LOSSES_UNHIDDEN_H
#define MB_CORE_MONITOR_LOSSES_UNHIDDEN_H

#include "core/monitor/path/path_walk.h"

/* mb_path_walk, under a policy that shows every file. */
int mb_unhidden_walk(const struct mb_syscall_req *req, int directory, const char *path,
                     unsigned how, struct mb_lookup *lookup);

/* `path` from the root, with no link followed. Empty if that is too long, or there is none. */
void mb_unhidden_absolute_name(const struct mb_syscall_req *req, int directory, const char *path,
                               char name[PATH_MAX]);

#endif

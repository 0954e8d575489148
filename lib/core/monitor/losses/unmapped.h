/* An ordinary user's view or world maps one user and one group. Every other id reads as 65534 there
 * and cannot be written, and programs that copy ids ignore that failure. So it is a loss. */
#ifndef MB_CORE_MONITOR_LOSSES_UNMAPPED_H
#define MB_CORE_MONITOR_LOSSES_UNMAPPED_H

#include "core/monitor/losses/loss.h"
#include "core/monitor/path/path_walk.h"

/* Each passes on the result of a call on the file: a chown to `group`, or a setxattr of `name`. */
int mb_unmapped_after_chown(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                            gid_t group, int result);
int mb_unmapped_after_setxattr(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                               const char *name, int result);

/* The program is about to be told that the file of `fd` has these ids. */
void mb_unmapped_after_stat(const struct mb_syscall_req *req, int fd, uid_t user, gid_t group);

#endif

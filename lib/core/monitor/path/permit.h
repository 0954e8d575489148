/* The permission checks of the file handlers. Each reads the verdict that the path walk got from
 * the policy, reports to --audit, and returns -EACCES for a denial. */
#ifndef MB_CORE_MONITOR_PATH_PERMIT_H
#define MB_CORE_MONITOR_PATH_PERMIT_H

#include "core/monitor/path/path_walk.h"

/* Notes a loss if the real file exists, and lacks `rights` only as a dot file of the home. */
void mb_permit_note_dot_file(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                             unsigned rights);
/* Does the box, or an inherited descriptor, give these rights on the file? */
int mb_permit(const struct mb_syscall_req *req, const struct mb_lookup *lookup, unsigned rights);
/* May the name be made, replaced or removed? `kind` is what it is to become, or MB_MISSING. */
int mb_permit_entry(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                    enum mb_kind kind);
/* The same for the name `to`, which is to be given to the file `from`. */
int mb_permit_arrival(const struct mb_syscall_req *req, const struct mb_lookup *from,
                      const struct mb_lookup *to);
/* Opens the directory in which the name is to be made, and takes on the task's umask. */
int mb_permit_prepare_entry(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                            enum mb_kind kind);
void mb_permit_adopt_umask(const struct mb_syscall_req *req);
/* Returns `result`. If a call has made or removed the name, first makes the task see that: updates
 * the view, or starts to trap reads if Landlock would refuse them. */
int mb_permit_note_change(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                          int result);

#endif

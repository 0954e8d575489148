/* What the launcher and the supervisor do for `feature allow ipc`. Each returns -errno on failure.
 */
#ifndef MB_CORE_LAUNCH_IPC_H
#define MB_CORE_LAUNCH_IPC_H

#include "core/launch/internal.h"

/* In the launcher: sets `run->sysv` if the box has the feature. */
int mb_ipc_prepare(struct mb_run *run);
/* In a supervisor that has a user namespace: enters a new IPC namespace if it can. */
void mb_ipc_unshare(const struct mb_run *run);

/* In the launcher, since Landlock keeps the monitor from opening any POSIX message queue. The first
 * makes an unlinked queue, and the second opens such a one again. Each returns a descriptor. */
int mb_ipc_make_mqueue(const struct mb_run *run, const struct mq_attr *attributes);
int mb_ipc_reopen_mqueue(int fd, int flags);

#endif

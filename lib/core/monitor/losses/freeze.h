/* A program that takes a hidden input for an absent one may overwrite good files with a wrong
 * result. So once the box has hidden an input, the run is frozen: it may change no real file. */
#ifndef MB_CORE_MONITOR_LOSSES_FREEZE_H
#define MB_CORE_MONITOR_LOSSES_FREEZE_H

#include "core/monitor/syscall_req.h"

void mb_freeze_start(const struct mb_syscall_req *req);
/* -EPERM if the run is frozen; else 0. */
int mb_freeze_permit_change(const struct mb_syscall_req *req);
/* The same, but also kills a frozen program. */
int mb_freeze_permit_connect(const struct mb_syscall_req *req);

#endif

/* Noting a loss from a handler. */
#ifndef MB_CORE_MONITOR_LOSSES_LOSS_H
#define MB_CORE_MONITOR_LOSSES_LOSS_H

#include "core/monitor/loss.h"

struct mb_syscall_req;

/* mb_losses_add for an absolute path, from the monitor's main thread. A run that has no MAP-type,
 * such as a served job, and a CGI script have no losses but MB_LOSS_SET_ID. */
void mb_loss_note(const struct mb_syscall_req *req, enum mb_cause cause, const char *path,
                  unsigned rights);

#endif

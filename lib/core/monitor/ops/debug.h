/* What the handlers of debuggers' calls need to hear from the rest of the monitor. */
#ifndef MB_CORE_MONITOR_OPS_DEBUG_H
#define MB_CORE_MONITOR_OPS_DEBUG_H

#include "core/monitor/syscall_req.h"

/* For a task that has just loaded a program. Tells the launcher, once, if that is a sanitized one
 * and leak checking is off. */
void mb_debug_note_exec(const struct mb_monitor *monitor, const struct mb_task *task);

#endif

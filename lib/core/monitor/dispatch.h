/* The entry to the system call handlers. */
#ifndef MB_CORE_MONITOR_DISPATCH_H
#define MB_CORE_MONITOR_DISPATCH_H

#include "core/monitor/internal.h"

/* Runs the handler of the call that `event` reports, and resumes the task with its result. */
void mb_dispatch_syscall(struct mb_monitor *monitor, struct mb_task *task,
                         const struct mb_event *event);

#endif

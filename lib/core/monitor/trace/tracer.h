/* Following tasks through their ptrace stops: fork, exec, signals, trapped calls and exit. */
#ifndef MB_CORE_MONITOR_TRACE_TRACER_H
#define MB_CORE_MONITOR_TRACE_TRACER_H

#include "core/monitor/syscall_req.h"

void mb_tracer_handle(struct mb_monitor *monitor, struct mb_event event);
/* Drops a task that has exited. Takes NULL too. */
void mb_tracer_forget(struct mb_monitor *monitor, struct mb_task *task);
/* A parent that is killed inside fork(2) reports no PTRACE_EVENT_FORK, so its child's box is
 * unknown. If the run has only one box the child joins it; otherwise the child is killed.
 * Returns the milliseconds until this is due again, or -1. */
int mb_tracer_adopt_orphans(struct mb_monitor *monitor);

#endif

/* Debuggers in a box. A task can have only one tracer, so the monitor detaches from a process that
 * another wants to trace. That process and its later children are untraced.
 *
 * Their seccomp filter still sends each trapped call as a notification, which outranks whatever a
 * tracer does, and the usual handlers judge it. But no call can be injected into them, and their
 * forks and exits go unseen. So they are not in the table of tasks: each notification gets a
 * record of its own, in the first domain, which is the only one that such a run has. */
#ifndef MB_CORE_MONITOR_TRACE_UNTRACED_H
#define MB_CORE_MONITOR_TRACE_UNTRACED_H

#include "core/monitor/syscall_req.h"

/* Handles a notification from a task that is not in the table. */
void mb_untraced_serve(struct mb_monitor *monitor, const struct mb_event *event);
/* Ends the blocking calls of untraced tasks that are done or interrupted. Returns the milliseconds
 * until the next check, or -1. */
int mb_untraced_check_blocking(struct mb_monitor *monitor);
/* Kills and reaps every descendant. */
void mb_untraced_kill_all(struct mb_monitor *monitor);

#endif

/* Keeping trapped calls from an outer seccomp listener (see kernel/outer_listener.h).
 *
 * The outer filter cannot be read, and may pick calls by their arguments. But a ptrace stop at a
 * call's entry comes before every filter. So each task is resumed with PTRACE_SYSCALL, and a call
 * that must be trapped is replaced at its entry by a harmless stand-in. At the stand-in's seccomp
 * stop the call is put back, and handled as usual. If the outer filter takes the stand-in, the call
 * fails with ENOSYS. No filter sees the real call until the monitor has let it pass.
 *
 * A program's own filter must still be able to refuse a call. Once there is one, each trapped call
 * is first made as a dry run, which that filter sees and the kernel never carries out. */
#ifndef MB_CORE_MONITOR_TRACE_DIVERSION_H
#define MB_CORE_MONITOR_TRACE_DIVERSION_H

#include "core/monitor/syscall_req.h"

/* Must see each event before the tracer does. True if it has dealt with it. */
bool mb_diversion_handle(struct mb_monitor *monitor, const struct mb_event *event);
/* For a task at a call's entry stop. True if it has diverted the call and resumed the task. */
bool mb_diversion_enter(struct mb_monitor *monitor, struct mb_task *task);

#endif

/* The kernel drops an ignored signal, such as SIGCHLD or SIGWINCH, unless its target is traced. A
 * traced task is woken, so a blocked write(2) comes back short and epoll_wait(2) fails with EINTR.
 * The monitor sees the signal stop before the program sees that result, and carries the call on. */
#ifndef MB_CORE_MONITOR_TRACE_IGNORED_SIGNALS_H
#define MB_CORE_MONITOR_TRACE_IGNORED_SIGNALS_H

#include "core/monitor/internal.h"

/* For a task at a signal stop. True if the signal is one that it ignores, its call was cut short,
 * and it has now been resumed. */
/* `signal` is 0 at the PTRACE_EVENT_STOP into which SIGCONT wakes every thread. */
bool mb_ignored_signal_resume(struct mb_monitor *monitor, struct mb_task *task, int signal);

/* For a task at a syscall stop, whose `resumption` is not NULL. Resumes it. */
void mb_ignored_signal_follow(struct mb_monitor *monitor, struct mb_task *task);

/* Is the task inside a wait that is being carried on? That may be a trapped call. */
bool mb_ignored_signal_is_waiting(const struct mb_task *task);
/* Interrupts each wait that is being carried on and whose time is up. Returns the milliseconds
 * until the next one's is, or -1. */
int mb_ignored_signal_end_waits(struct mb_monitor *monitor);

/* Stops following the task's call. */
void mb_ignored_signal_forget(struct mb_task *task);

#endif

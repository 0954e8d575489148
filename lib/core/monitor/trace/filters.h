/* Only a task can install its own seccomp filter. While its `filter_pending` is set the monitor
 * resumes it with PTRACE_SYSCALL, and injects seccomp(2) at its next system call entry. */
#ifndef MB_CORE_MONITOR_TRACE_FILTERS_H
#define MB_CORE_MONITOR_TRACE_FILTERS_H

#include "core/kernel/seccomp.h"
#include "core/monitor/syscall_req.h"

/* Has the task add a filter to those that bind it. Returns what seccomp(2) does, or -errno. */
long mb_filter_install(struct mb_syscall_req *req, const struct mb_seccomp_filter *filter,
                       unsigned flags);

/* For a task with `filter_pending`, at a system call entry. Moves it to its `next_domain` if it has
 * one, installs its domain's filter, and lets it make the call. Kills the task on failure. */
void mb_filter_install_pending(struct mb_monitor *monitor, struct mb_task *task);

#endif

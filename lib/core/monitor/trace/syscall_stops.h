/* Making tasks stop at the entry to, and the exit from, every system call. */
#ifndef MB_CORE_MONITOR_TRACE_SYSCALL_STOPS_H
#define MB_CORE_MONITOR_TRACE_SYSCALL_STOPS_H

/* From now on, mb_task_resume and mb_task_continue always use PTRACE_SYSCALL. */
void mb_tasks_stop_at_syscalls(void);

#endif

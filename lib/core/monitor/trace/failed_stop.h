/* What to do when a ptrace request fails for a task that must not run on without it. */
#ifndef MB_CORE_MONITOR_TRACE_FAILED_STOP_H
#define MB_CORE_MONITOR_TRACE_FAILED_STOP_H

#include <errno.h>
#include <signal.h>

/* Reads errno. ESRCH means that the task is dying already. If another thread's execve(2) is why, a
 * kill would end the new program, which shares the task's process. */
static inline void mb_kill_after_failed_request(pid_t tid)
{
    if (errno != ESRCH)
        (void)kill(tid, SIGKILL);
}

#endif

/* Seccomp notifications (seccomp_unotify(2)), which carry trapped calls more cheaply than ptrace
 * stops do.
 *
 * The handlers are the same for both. A notified task is not in a ptrace stop, so its registers
 * cannot be read and no call can be injected. The few handlers that need either call
 * mb_inject_seize, which turns the notification into a ptrace stop. */
#ifndef MB_CORE_MONITOR_TRACE_NOTIFY_H
#define MB_CORE_MONITOR_TRACE_NOTIFY_H

#include "core/monitor/syscall_req.h"

/* Takes the listener from `monitor->listener_socket`, which is readable. */
void mb_notify_adopt(struct mb_monitor *monitor);
/* Takes a notification from the listener, which is readable. False if its task has left the call.
 */
bool mb_notify_receive(const struct mb_monitor *monitor, struct mb_event *event);
/* Ends a notified call with `result`, which may be -errno or MB_LET_PASS. */
void mb_notify_answer(const struct mb_monitor *monitor, uint64_t id, long result);
/* Does the task still wait for this answer? */
bool mb_notify_is_pending(const struct mb_monitor *monitor, uint64_t id);
/* -ESRCH if the task is untraced and has died, so that its id may have named another process in
 * what the monitor has just read or opened. A traced task keeps its id until the monitor reaps it.
 */
int mb_notify_check_task(const struct mb_syscall_req *req);
/* Puts a copy of `fd` in place of a notified task's descriptor `number`, and keeps its
 * FD_CLOEXEC. Returns 0 or -errno. */
int mb_notify_replace_fd(const struct mb_syscall_req *req, int fd, int number);
/* Gives a notified task a copy of `fd`. Returns its number, or -errno: -EBADF for O_PATH. */
int mb_notify_add_fd(const struct mb_syscall_req *req, int fd, bool close_on_exec);

/* For a task at a signal stop. A signal that comes before the monitor has received a notification
 * fails the call with EINTR, even stat(2). Such a call is restarted after the handler instead, as
 * if the signal had come a moment earlier. */
void mb_notify_restart_unreceived(const struct mb_monitor *monitor, const struct mb_task *task);

#endif

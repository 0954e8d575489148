/* The part of open(2) that concerns terminals. */
#ifndef MB_CORE_MONITOR_OPS_TERMINAL_H
#define MB_CORE_MONITOR_OPS_TERMINAL_H

#include "core/monitor/path/path_walk.h"

/* Is this open(2) trapped only in case it names /dev/ptmx, and does it name something else? */
bool mb_terminal_open_may_pass(const struct mb_syscall_req *req);

/* Is the file /dev/tty, or with `feature allow pty`, /dev/ptmx or a slave of the run's own? */
bool mb_terminal_is_special(const struct mb_syscall_req *req, const struct mb_vnode *vnode);

/* Opens such a file, which the box allows, and returns the result of the task's call. */
long mb_terminal_open(struct mb_syscall_req *req, const struct mb_vnode *vnode, int flags);

#endif

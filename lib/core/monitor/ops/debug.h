/* LeakSanitizer traces its own process at exit, and fails it if the box may not debug. */
#ifndef MB_CORE_MONITOR_OPS_DEBUG_H
#define MB_CORE_MONITOR_OPS_DEBUG_H

#include "core/monitor/syscall_req.h"

bool mb_debug_would_fail_leak_check(const struct mb_monitor *monitor,
                                    const struct mb_vnode *program);
/* For a task that is about to exec such a program with the environment `envp`. Returns the address
 * of a copy that turns leak checking off, 0 if `envp` is to stay, or -errno. Tells the launcher. */
long mb_debug_turn_off_leak_check(struct mb_syscall_req *req, uint64_t envp);

#endif

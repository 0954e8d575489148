/* execve(2) of a WebAssembly module, which the kernel cannot load. */
#ifndef MB_CORE_MONITOR_OPS_EXEC_MODULE_H
#define MB_CORE_MONITOR_OPS_EXEC_MODULE_H

#include "core/monitor/path/permit.h"

/* For a module that the task may run. Makes `call` one that starts mapbox-wasi on it, and notes in
 * the task's `exec` what must then be running. Returns 0 or -errno. */
int mb_exec_module_prepare(struct mb_syscall_req *req, const struct mb_lookup *module,
                           struct mb_injected *call);
/* Closes the descriptors that this gave the task, once the exec has failed. */
void mb_exec_module_undo(struct mb_syscall_req *req);

#endif

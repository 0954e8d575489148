/* execve(2) of a WebAssembly module, which the kernel cannot load. */
#ifndef MB_CORE_MONITOR_OPS_EXEC_MODULE_H
#define MB_CORE_MONITOR_OPS_EXEC_MODULE_H

#include "core/monitor/path/permit.h"

/* For a module that the task may run. Makes `call` one that starts mapbox-wasi on it, and `*image`
 * what must then be running. Returns 0 or -errno. */
int mb_exec_module_prepare(struct mb_syscall_req *req, const struct mb_lookup *module,
                           struct mb_injected *call, struct stat *image);

#endif

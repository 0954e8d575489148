/* The direct compiler: from a module's bytes to an instance in this process. */
#ifndef MB_BYTECODE_WASM_DIRECT_DIRECT_H
#define MB_BYTECODE_WASM_DIRECT_DIRECT_H

#include "bytecode/wasm/host/loader.h"

/* As mb_wasm_load, but decodes, lowers, checks and encodes. `bytes` must outlive the instance. An
 * error has the status MB_EXIT_REFUSED if the module is not valid. */
int mb_wasm_load_direct(struct mb_arena *arena, const uint8_t *bytes, size_t size, bool metered,
                        struct mb_wasm_instance **loaded, struct mb_err *err);

#endif

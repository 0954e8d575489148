/* From a valid module to the IR, a function at a time. Lowering is not trusted. */
#ifndef MB_BYTECODE_WASM_LOWER_LOWER_H
#define MB_BYTECODE_WASM_LOWER_LOWER_H

#include "bytecode/wasm/decode/module.h"
#include "bytecode/wasm/ir/ir.h"

/* Function `number` of the IR, as ir/instance.h numbers them; it lives in `arena`. Pure, and takes
 * time and memory in proportion to the function's size. */
struct mb_ir_function mb_wasm_lower(const struct mb_module *module, uint32_t number, bool metered,
                                    struct mb_arena *arena);

#endif

/* The runtime of the direct compiler: it sets up what ir/instance.h promises the code. It is
 * trusted, and behaves as bytecode/wasm/runtime does for the code that rustc makes. */
#ifndef MB_BYTECODE_WASM_INSTANCE_INSTANCE_H
#define MB_BYTECODE_WASM_INSTANCE_INSTANCE_H

#include "bytecode/wasm/decode/module.h"
#include "bytecode/wasm/encode/encode.h"
#include "bytecode/wasm/host/loader.h"

/* How many functions and imports the module's IR has. */
struct mb_ir_module mb_instance_shape(const struct mb_module *module);

/* Takes the code from `encoder`, which has every function, and runs none of it. `module` must
 * outlive the instance. */
int mb_instance_load(struct mb_arena *arena, const struct mb_module *module,
                     struct mb_encoder *encoder, bool metered, struct mb_wasm_instance **loaded,
                     struct mb_err *err);

#endif

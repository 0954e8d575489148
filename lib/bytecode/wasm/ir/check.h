/* The checker: nothing is encoded that it has not accepted. */
#ifndef MB_BYTECODE_WASM_IR_CHECK_H
#define MB_BYTECODE_WASM_IR_CHECK_H

#include "bytecode/wasm/ir/ir.h"

#include <stdbool.h>

struct mb_ir_verdict {
    bool accepted;
    uint32_t at; /* if not: the first instruction at fault; 0 if the function as a whole is */
};

struct mb_ir_verdict mb_ir_check(const struct mb_ir_module *module,
                                 const struct mb_ir_function *function);

#endif

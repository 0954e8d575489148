/* An optimisation, for lowering to call on a finished function. It is not trusted. */
#ifndef MB_BYTECODE_WASM_IR_NARROW_H
#define MB_BYTECODE_WASM_IR_NARROW_H

#include "bytecode/wasm/ir/ir.h"

/* Fills in each instruction's `narrow`, and turns MB_IR_MEMORY into MB_IR_MEMORY_NARROW wherever
 * the register is narrow on every path. Takes linear time. Forms and labels must be in range. */
void mb_ir_find_narrow(struct mb_ir_function *function);

#endif

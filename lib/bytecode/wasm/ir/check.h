/* The checker: nothing is encoded that it has not accepted. */
#ifndef MB_BYTECODE_WASM_IR_CHECK_H
#define MB_BYTECODE_WASM_IR_CHECK_H

#include "bytecode/wasm/ir/rules.h"

#include <stdbool.h>

struct mb_ir_verdict {
    bool accepted;
    uint32_t at; /* if not: the first instruction at fault; 0 if the function as a whole is */
};

/*@ requires \valid_read(module) && is_readable(function);
    assigns \nothing;
    ensures sound: \result.accepted != 0 ==> well_formed(module, function);
*/
struct mb_ir_verdict mb_ir_check(const struct mb_ir_module *module,
                                 const struct mb_ir_function *function);

/* The registers that are narrow wherever control goes from the instruction. */
/*@ requires \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures sound: \forall integer r; 0 <= r < MB_IR_REGISTERS ==> has(\result, r) ==>
      leaves_narrow(in, r);
*/
uint32_t mb_ir_narrow_after(const struct mb_ir_instruction *in);

#endif

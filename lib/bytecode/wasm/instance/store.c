/* The one instance, and how a trap ends its run. */
#include "bytecode/wasm/instance/internal.h"

#include <string.h>

struct mb_store mb_store;

static const char *const messages[MB_IR_TRAPS] = {
    [MB_IR_STACK_EXHAUSTED] = "call stack exhausted",
    [MB_IR_UNREACHABLE] = "unreachable code was reached, as by abort or a failed assertion",
    [MB_IR_OUTSIDE_MEMORY] = "out of bounds memory access",
    [MB_IR_OUTSIDE_TABLE] = "out of bounds table access",
    [MB_IR_UNDEFINED_ELEMENT] = "undefined element: a call through a bad function pointer",
    [MB_IR_NULL_ELEMENT] = "uninitialized element: a call through a null function pointer",
    [MB_IR_WRONG_CALLEE] = "indirect call type mismatch",
    [MB_IR_DIVISION_BY_ZERO] = "integer divide by zero",
    [MB_IR_OVERFLOW] = "integer overflow",
    [MB_IR_NOT_A_NUMBER] = "invalid conversion to integer",
};

void mb_store_trap(uint32_t trap)
{
    if (trap == MB_IR_OUT_OF_FUEL)
        mb_wasm_run_out_of_fuel();
    const char *message =
        trap < MB_IR_TRAPS ? messages[trap] : "a fault in mapbox's translation of it";
    mb_wasm_trap(message, strlen(message), mb_store.fuel);
}

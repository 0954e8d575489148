/* Counting instructions. Each basic block starts with a call that pays for all of it. Its cost is
 * known only at its end, so blanks are written first and then overwritten. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

enum { COST_DIGITS = 10 };

/* Every instruction costs one, but for those that only give a function its shape. */
void mb_wasm_charge(struct mb_body *body, unsigned opcode)
{
    if (opcode == MB_BLOCK || opcode == MB_LOOP || opcode == MB_ELSE || opcode == MB_END ||
        !mb_live(body) || body->cost++ > 0)
        return;
    MB_EMIT(body, "f = f.pay(");
    body->cost_at = body->module->rust->size;
    MB_EMIT(body, "%*s);\n", COST_DIGITS, "");
}

void mb_wasm_end_basic_block(struct mb_body *body)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%*zu", COST_DIGITS, body->cost);
    if (body->cost > 0 && !body->in->failed)
        memcpy(body->module->rust->data + body->cost_at, digits, COST_DIGITS);
    body->cost = 0;
}

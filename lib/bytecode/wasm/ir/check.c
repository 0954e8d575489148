/* Each instruction is judged by itself and by the claims of those that can follow it, so one pass
 * is enough. rules.h states the same rules for the proof. */
#include "bytecode/wasm/ir/check.h"

/*@ requires r <= MB_IR_NO_REGISTER;
    assigns \nothing;
    ensures \forall integer k; 0 <= k < MB_IR_REGISTERS ==> has(\result, k) ==>
      has(mask, k) || k == r;
*/
static uint32_t with(uint32_t mask, uint32_t r)
{
    return mask | 1U << r;
}

/*@ requires r <= MB_IR_NO_REGISTER;
    assigns \nothing;
    ensures \forall integer k; 0 <= k < MB_IR_REGISTERS ==> has(\result, k) ==>
      has(mask, k) && k != r;
*/
static uint32_t without(uint32_t mask, uint32_t r)
{
    return mask & ~(1U << r);
}

/*@ assigns \nothing;
    ensures sound: \result != 0 ==>
      \forall integer k; 0 <= k < MB_IR_REGISTERS ==> has(part, k) ==> has(mask, k);
*/
static bool includes(uint32_t mask, uint32_t part)
{
    return (mask & part) == part;
}

/*@ assigns \nothing;
    ensures sound: \result != 0 ==> is_free(r);
*/
static bool is_free(uint32_t r)
{
    return r != MB_RSP && r != MB_IR_BASE;
}

/*@ requires \valid_read(in);
    assigns \nothing;
    ensures sound: \result != 0 ==> in_range(in);
*/
static bool is_in_range(const struct mb_ir_instruction *in)
{
    return in->form < MB_IR_FORMS && in->reg < MB_IR_REGISTERS &&
           in->condition < MB_IR_CONDITIONS && in->scale <= 3 && in->index <= MB_IR_NO_REGISTER &&
           (in->rm < MB_IR_REGISTERS || (in->rm == MB_IR_NO_REGISTER && in->mode == MB_IR_SUM));
}

/*@ requires \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures \result == destination(in) && \result <= MB_IR_NO_REGISTER;
*/
static uint32_t destination(const struct mb_ir_instruction *in)
{
    const struct mb_ir_form *form = &mb_ir_forms[in->form];
    if (form->writes == MB_IR_WRITES_REG && form->reg == MB_IR_CLASS_GPR)
        return in->reg;
    if (form->writes == MB_IR_WRITES_RM && form->rm == MB_IR_CLASS_GPR && in->mode == MB_IR_DIRECT)
        return in->rm;
    return MB_IR_NO_REGISTER;
}

uint32_t mb_ir_narrow_after(const struct mb_ir_instruction *in)
{
    const struct mb_ir_form *form = &mb_ir_forms[in->form];
    uint32_t mask = in->narrow;
    switch (form->kind) {
    case MB_IR_KIND_PLAIN:
    case MB_IR_KIND_LEA:
    case MB_IR_KIND_CONSTANT:
        if (in->mode == MB_IR_MEMORY)
            mask = with(mask, in->rm);
        if (form->writes == MB_IR_WRITES_RAX_RDX)
            return without(without(mask, MB_RAX), MB_RDX);
        if (form->writes == MB_IR_WRITES_RDX)
            return without(mask, MB_RDX);
        return form->narrows ? with(mask, destination(in)) : without(mask, destination(in));
    case MB_IR_KIND_SWITCH:
        return without(without(mask, MB_RAX), MB_RCX);
    case MB_IR_KIND_TABLE_GET:
        return with(without(mask, MB_RCX), MB_RAX);
    case MB_IR_KIND_ALIGN:
    case MB_IR_KIND_JUMP:
    case MB_IR_KIND_BRANCH:
        return mask;
    default:
        return 0;
    }
}

/*@ requires \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures sound: \result != 0 ==> operand_fits(in, frame);
*/
static bool operand_fits(const struct mb_ir_instruction *in, uint32_t frame)
{
    const struct mb_ir_form *form = &mb_ir_forms[in->form];
    const int64_t end = (int64_t)in->disp + form->bytes;
    if (form->kind == MB_IR_KIND_LEA)
        return in->mode == MB_IR_SUM && in->index != MB_RSP;
    if (in->mode == MB_IR_DIRECT)
        return true;
    if (form->kind != MB_IR_KIND_PLAIN || form->bytes == 0)
        return false;
    switch (in->mode) {
    case MB_IR_MEMORY:
        return in->disp >= 0 && is_free(in->rm);
    case MB_IR_MEMORY_NARROW:
        return in->disp >= 0 && (in->narrow >> in->rm & 1) != 0;
    case MB_IR_ABSOLUTE:
        return in->disp >= 0;
    case MB_IR_INSTANCE:
        return end <= 0 && in->disp >= (form->writes == MB_IR_WRITES_RM ? MB_IR_WRITABLE_FROM
                                                                        : MB_IR_READABLE_FROM);
    case MB_IR_FRAME:
        return in->disp >= 0 && end <= frame;
    default:
        return false;
    }
}

/*@ requires is_readable(function) && \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures sound: \result != 0 ==> may_reach(function, in, target);
*/
static bool may_reach(const struct mb_ir_function *function, const struct mb_ir_instruction *in,
                      uint32_t target)
{
    return target < function->count &&
           includes(mb_ir_narrow_after(in), function->code[target].narrow);
}

/*@ requires is_readable(function) && \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures sound: \result != 0 ==> may_jump(function, in, label);
*/
static bool may_jump(const struct mb_ir_function *function, const struct mb_ir_instruction *in,
                     int64_t label)
{
    return label >= 0 && label < function->label_count &&
           may_reach(function, in, function->labels[label]);
}

/*@ requires is_readable(function) && \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures sound: \result != 0 ==> in->disp >= 0 && may_switch(function, in, in->imm + in->disp);
*/
static bool may_switch(const struct mb_ir_function *function, const struct mb_ir_instruction *in)
{
    /*@ loop invariant all: label >= in->imm && may_switch(function, in, label);
        loop assigns label;
        loop variant in->imm + in->disp - label;
    */
    for (int64_t label = in->imm; label < (int64_t)in->imm + in->disp; label++)
        if (!may_jump(function, in, label))
            return false;
    return in->disp >= 0;
}

/*@ requires \valid_read(module) && is_readable(function) && \valid_read(in) && in_range(in);
    assigns \nothing;
    ensures sound: \result != 0 ==> control_fits(module, function, in, next);
*/
static bool control_fits(const struct mb_ir_module *module, const struct mb_ir_function *function,
                         const struct mb_ir_instruction *in, uint32_t next)
{
    const bool may_go_on = may_reach(function, in, next);
    const int64_t number = in->imm;
    switch (mb_ir_forms[in->form].kind) {
    case MB_IR_KIND_RETURN:
        return true;
    case MB_IR_KIND_TRAP:
        return number >= 0 && number < MB_IR_TRAPS;
    case MB_IR_KIND_JUMP:
        return may_jump(function, in, number);
    case MB_IR_KIND_PLAIN:
    case MB_IR_KIND_LEA:
    case MB_IR_KIND_CONSTANT:
    case MB_IR_KIND_ALIGN:
        return may_go_on;
    case MB_IR_KIND_BRANCH:
    case MB_IR_KIND_CALL_REFERENCE:
        return may_go_on && may_jump(function, in, number);
    case MB_IR_KIND_SWITCH:
        return may_go_on && may_switch(function, in);
    case MB_IR_KIND_TABLE_GET:
        return may_go_on && in->disp >= 0 && in->disp < MB_IR_TABLES_MAX &&
               may_jump(function, in, number);
    case MB_IR_KIND_CALL:
        return may_go_on && number >= 0 && number < module->functions;
    case MB_IR_KIND_CALL_HOST:
        return may_go_on && number >= 0 && number - MB_IR_ROUTINES < module->imports;
    default:
        return false;
    }
}

/*@ requires \valid_read(module) && is_readable(function) && at < function->count;
    assigns \nothing;
    ensures sound: \result != 0 ==> instruction_fits(module, function, at);
*/
static bool instruction_fits(const struct mb_ir_module *module,
                             const struct mb_ir_function *function, uint32_t at)
{
    const struct mb_ir_instruction *in = &function->code[at];
    return is_in_range(in) && is_free(destination(in)) && operand_fits(in, function->frame) &&
           control_fits(module, function, in, at + 1);
}

struct mb_ir_verdict mb_ir_check(const struct mb_ir_module *module,
                                 const struct mb_ir_function *function)
{
    if (module->functions > MB_IR_FUNCTIONS_MAX || function->frame > MB_IR_FRAME_MAX ||
        function->frame % 8 != 0 || function->count == 0 || function->code[0].narrow != 0)
        return (struct mb_ir_verdict){.accepted = false};
    /*@ loop invariant at <= function->count;
        loop invariant all: \forall integer k; 0 <= k < at ==> instruction_fits(module, function,
       k); loop assigns at; loop variant function->count - at;
    */
    for (uint32_t at = 0; at < function->count; at++)
        if (!instruction_fits(module, function, at))
            return (struct mb_ir_verdict){.accepted = false, .at = at};
    return (struct mb_ir_verdict){.accepted = true};
}

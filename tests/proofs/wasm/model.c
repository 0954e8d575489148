#include "model.h"

uint64_t model_registers[MB_IR_REGISTERS];
uint32_t model_function, model_pc;
struct model_call model_calls[MODEL_DEPTH_MAX];
uint32_t model_depth;
bool model_ended;

/*@ // `in` is about to run.
    predicate is_due(struct model_program *p, struct mb_ir_instruction *in) =
      \valid_read(p) && \valid_read(p->module) && \valid_read(in) && in_range(in) &&
      is_free(destination(in)) && operand_fits(in, p->functions[model_function].frame) &&
      \forall integer r; 0 <= r < MB_IR_REGISTERS ==> has(in->narrow, r) ==>
        model_registers[r] <= UINT32_MAX;

    predicate keeps_promise(struct mb_ir_instruction *in) =
      \forall integer r; 0 <= r < MB_IR_REGISTERS ==> leaves_narrow(in, r) ==>
        model_registers[r] <= UINT32_MAX;

    predicate keeps_reserved{Before, After} =
      \at(model_registers[MB_RSP], Before) == \at(model_registers[MB_RSP], After) &&
      \at(model_registers[MB_IR_BASE], Before) == \at(model_registers[MB_IR_BASE], After);

    // The stack and its guard, below every return address.
    predicate has_stack(struct model_program *p) =
      \valid_read(p) && 1 <= model_depth <= MODEL_DEPTH_MAX &&
      MODEL_INSTANCE_BYTES <= p->base <= 1 << 62 &&
      MB_IR_GUARD_BYTES <= p->stack_bottom <= model_calls[model_depth - 1].address <= 1 << 62;
*/

/* Modulo 2^64, as the processor adds a displacement. */
/*@ assigns \nothing;
    ensures 0 <= address + disp <= UINT64_MAX ==> \result == address + disp;
*/
static uint64_t displace(uint64_t address, int32_t disp)
{
    return disp >= 0 ? address + (uint64_t)disp : address - (uint64_t)(-(int64_t)disp);
}

/*@ assigns \nothing;
    ensures \result != 0 <==> from <= address && address + bytes <= to;
*/
static bool lies_in(uint64_t address, uint32_t bytes, uint64_t from, uint64_t to)
{
    return from <= address && address <= to && bytes <= to - address;
}

/* The sandbox: the memory's reservation, the end of the instance, and the stack with its guard
 * below the last return address. */
/*@ requires has_stack(program);
    requires permitted:
      (program->base <= address && address + bytes <= program->base + MB_IR_RESERVED_BYTES) ||
      (program->base + (is_store != 0 ? MB_IR_WRITABLE_FROM : MB_IR_READABLE_FROM) <= address &&
        address + bytes <= program->base) ||
      (program->stack_bottom - MB_IR_GUARD_BYTES <= address &&
        address + bytes <= model_calls[model_depth - 1].address);
    assigns \nothing;
*/
static void touch(const struct model_program *program, uint64_t address, uint32_t bytes,
                  bool is_store)
{
    const uint64_t base = program->base;
    const int32_t first_field = is_store ? MB_IR_WRITABLE_FROM : MB_IR_READABLE_FROM;
    model_demand(lies_in(address, bytes, base, base + MB_IR_RESERVED_BYTES) ||
                 lies_in(address, bytes, displace(base, first_field), base) ||
                 lies_in(address, bytes, program->stack_bottom - MB_IR_GUARD_BYTES,
                         model_calls[model_depth - 1].address));
    model_observe(address, bytes, is_store);
}

/*@ requires has_stack(program) && reserved_hold(program) && is_due(program, in);
    requires program->functions[model_function].frame <= MB_IR_FRAME_MAX;
    requires kind(in) != MB_IR_KIND_LEA && in->mode != MB_IR_DIRECT;
    assigns model_registers[in->rm];
    ensures in->mode == MB_IR_MEMORY ? model_registers[in->rm] <= UINT32_MAX
                                     : model_registers[in->rm] == \old(model_registers[in->rm]);
*/
static void touch_operand(const struct model_program *program, const struct mb_ir_instruction *in)
{
    const struct mb_ir_form *form = &mb_ir_forms[in->form];
    model_demand(form->bytes > 0 && in->mode <= MB_IR_FRAME);
    if (in->mode == MB_IR_MEMORY)
        model_registers[in->rm] = (uint32_t)model_registers[in->rm];
    uint64_t address = model_registers[in->mode == MB_IR_FRAME ? MB_RSP : MB_R15];
    if (in->mode == MB_IR_MEMORY || in->mode == MB_IR_MEMORY_NARROW)
        address += model_registers[in->rm];
    touch(program, displace(address, in->disp), form->bytes, form->writes == MB_IR_WRITES_RM);
}

/*@ requires \valid_read(choice) && r < MB_IR_REGISTERS;
    assigns model_registers[r];
    ensures narrows != 0 ==> model_registers[r] <= UINT32_MAX;
*/
static void overwrite(const struct model_choice *choice, uint32_t r, bool narrows)
{
    model_registers[r] = narrows ? (uint32_t)choice->values[r] : choice->values[r];
}

/*@ requires has_stack(program) && reserved_hold(program) && is_due(program, in);
    requires program->functions[model_function].frame <= MB_IR_FRAME_MAX;
    requires \valid_read(choice) && computes(kind(in));
    assigns model_registers[..];
    ensures reserved: keeps_reserved{Pre, Post};
    ensures narrow: keeps_promise(in);
*/
static void compute(const struct model_program *program, const struct mb_ir_instruction *in,
                    const struct model_choice *choice)
{
    const struct mb_ir_form *form = &mb_ir_forms[in->form];
    if (form->kind != MB_IR_KIND_LEA && in->mode != MB_IR_DIRECT)
        touch_operand(program, in);
    if (form->writes == MB_IR_WRITES_REG && form->reg == MB_IR_CLASS_GPR)
        overwrite(choice, in->reg, form->narrows);
    if (form->writes == MB_IR_WRITES_RM && form->rm == MB_IR_CLASS_GPR && in->mode == MB_IR_DIRECT)
        overwrite(choice, in->rm, form->narrows);
    if (form->writes == MB_IR_WRITES_RAX_RDX)
        overwrite(choice, MB_RAX, false);
    if (form->writes == MB_IR_WRITES_RAX_RDX || form->writes == MB_IR_WRITES_RDX)
        overwrite(choice, MB_RDX, false);
}

/* Within a function, control may go only to the start of one of its instructions. */
/*@ requires is_readable(function) && pc < function->count;
    assigns model_pc;
    ensures model_pc == pc;
*/
static void go_to(const struct mb_ir_function *function, uint32_t pc)
{
    model_demand(pc < function->count);
    model_pc = pc;
}

/*@ requires is_readable(function);
    requires 0 <= label < function->label_count && function->labels[label] < function->count;
    assigns model_pc;
    ensures model_pc == function->labels[label];
*/
static void jump(const struct mb_ir_function *function, int64_t label)
{
    model_demand(label >= 0 && label < function->label_count);
    go_to(function, function->labels[label]);
}

/* The kinds that stay in their function and use no stack but its frame. */
/*@ requires has_stack(program) && reserved_hold(program) && is_due(program, in);
    requires function == program->functions + model_function && is_readable(function);
    requires function->frame <= MB_IR_FRAME_MAX && model_pc < function->count;
    requires \valid_read(choice) && control_fits(program->module, function, in, model_pc + 1);
    requires !calls(kind(in)) && kind(in) != MB_IR_KIND_RETURN && kind(in) != MB_IR_KIND_TRAP;
    assigns model_registers[..], model_pc;
    ensures keeps_reserved{Pre, Post};
    ensures keeps_promise(in);
    ensures may_reach(function, in, model_pc);
*/
static void step_within(const struct model_program *program, const struct mb_ir_function *function,
                        const struct mb_ir_instruction *in, const struct model_choice *choice)
{
    const uint32_t eax = (uint32_t)model_registers[MB_RAX];
    int64_t label = in->imm;
    bool jumps = false;
    switch (mb_ir_forms[in->form].kind) {
    case MB_IR_KIND_ALIGN:
        break;
    case MB_IR_KIND_JUMP:
        jumps = true;
        break;
    case MB_IR_KIND_BRANCH:
        jumps = choice->jumps;
        break;
    case MB_IR_KIND_SWITCH:
        jumps = eax < (uint32_t)in->disp;
        label += eax;
        /*@ assert eax < in->disp ==> may_jump(function, in, label); */
        overwrite(choice, MB_RAX, false);
        overwrite(choice, MB_RCX, false);
        break;
    case MB_IR_KIND_TABLE_GET: /* it reads an element only if that is below the table's size */
        model_demand(in->disp >= 0 && in->disp < MB_IR_TABLES_MAX);
        jumps = choice->jumps;
        overwrite(choice, MB_RAX, true);
        overwrite(choice, MB_RCX, false);
        break;
    default:
        compute(program, in, choice);
    }
    if (jumps)
        jump(function, label);
    else
        go_to(function, model_pc + 1);
}

/*@ requires is_ready(program) && calls_hold(program) && function < program->module->functions;
    requires model_registers[MB_IR_BASE] == program->base;
    requires model_registers[MB_RSP] == model_calls[model_depth - 1].address;
    assigns model_registers[MB_RSP], model_function, model_pc;
    ensures reserved_hold(program);
    ensures claims_hold(program);
*/
static void enter(const struct model_program *program, uint32_t function)
{
    model_demand(function < program->module->functions);
    model_function = function;
    model_registers[MB_RSP] -= program->functions[function].frame;
    go_to(&program->functions[function], 0);
}

/*@ requires calls_hold(program) && may_resume(program, model_function, pc);
    requires program->stack_bottom <= address <= program->stack_top - 8 * (model_depth + 1);
    requires model_depth < MODEL_DEPTH_MAX;
    requires address + 8 + program->functions[model_function].frame ==
      model_calls[model_depth - 1].address;
    assigns model_calls[model_depth], model_depth;
    ensures calls_hold(program);
    ensures model_calls[model_depth - 1].address == address;
*/
static void remember(const struct model_program *program, uint64_t address, uint32_t pc)
{
    (void)program;
    model_calls[model_depth] = (struct model_call){address, model_function, pc};
    model_depth++;
    /*@ assert model_depth == \at(model_depth, Pre) + 1; */
}

/* Pushes the address of the next instruction, unless that faults. */
/*@ requires is_ready(program) && calls_hold(program) && reserved_hold(program);
    requires model_pc < UINT32_MAX && may_resume(program, model_function, model_pc + 1);
    assigns model_registers[MB_RSP], model_calls[model_depth], model_depth, model_ended;
    ensures \result == 0 ==> model_ended != 0;
    ensures \result != 0 ==> calls_hold(program);
    ensures \result != 0 ==> model_registers[MB_RSP] == model_calls[model_depth - 1].address;
*/
static bool push(const struct model_program *program)
{
    /*@ assert 0 <= program->functions[model_function].frame <= MB_IR_FRAME_MAX; */
    /*@ assert program->stack_bottom <= model_calls[model_depth - 1].address <=
          program->stack_top - 8 * model_depth; */
    const uint64_t address = displace(model_registers[MB_RSP], -8);
    /*@ assert address == model_registers[MB_RSP] - 8; */
    touch(program, address, 8, true);
    if (address < program->stack_bottom) {
        model_ended = true;
        return false;
    }
    model_demand(address < model_calls[model_depth - 1].address && model_depth < MODEL_DEPTH_MAX);
    model_registers[MB_RSP] = address;
    remember(program, address, model_pc + 1);
    return true;
}

/* No store has reached a return address, so `ret` finds what was pushed if rsp points at it. */
/*@ requires is_ready(program) && calls_hold(program);
    requires model_registers[MB_IR_BASE] == program->base;
    requires model_registers[MB_RSP] == model_calls[model_depth - 1].address;
    assigns model_registers[MB_RSP], model_function, model_pc, model_depth, model_ended;
    ensures model_ended != 0 || calls_hold(program);
    ensures model_ended != 0 || reserved_hold(program);
    ensures model_ended != 0 || claims_hold(program);
*/
static void pop(const struct model_program *program)
{
    const struct model_call call = model_calls[--model_depth];
    /*@ assert model_depth == \at(model_depth, Pre) - 1; */
    model_demand(model_registers[MB_RSP] == call.address);
    model_registers[MB_RSP] += 8;
    if (model_depth == 0) {
        model_ended = true;
        return;
    }
    model_function = call.function;
    go_to(&program->functions[call.function], call.pc);
}

/* The host finds its own addresses through base, and may change any register but that and rsp. */
/*@ requires \valid_read(program) && \valid_read(program->module) && \valid_read(choice);
    requires model_registers[MB_IR_BASE] == program->base;
    requires 0 <= number < MB_IR_ROUTINES + program->module->imports;
    assigns model_registers[..];
    ensures keeps_reserved{Pre, Post};
*/
static void serve(const struct model_program *program, int64_t number,
                  const struct model_choice *choice)
{
    model_demand(number >= 0 && number < (int64_t)MB_IR_ROUTINES + program->module->imports);
    /*@ loop invariant keeps_reserved{Pre, Here};
        loop assigns r, model_registers[..];
        loop variant MB_IR_REGISTERS - r;
    */
    for (uint32_t r = 0; r < MB_IR_REGISTERS; r++)
        if (r != MB_RSP && r != MB_R15)
            overwrite(choice, r, false);
}

/* Leaves the function to which eax refers in rcx, or else jumps to the label. */
/*@ requires \valid_read(program) && \valid_read(program->module) && is_readable(function);
    requires program->module->functions <= MB_IR_FUNCTIONS_MAX;
    requires \valid_read(choice) && \valid_read(in) && may_jump(function, in, in->imm);
    assigns model_registers[MB_RCX], model_pc;
    ensures \result != 0 ==>
      model_pc == \old(model_pc) && 0 <= model_registers[MB_RCX] < program->module->functions;
    ensures \result == 0 ==> may_reach(function, in, model_pc);
*/
static bool find_callee(const struct model_program *program, const struct mb_ir_function *function,
                        const struct mb_ir_instruction *in, const struct model_choice *choice)
{
    const uint32_t callee = (uint32_t)(model_registers[MB_RAX] - 1);
    model_registers[MB_RCX] = callee;
    if (callee < program->module->functions) {
        model_demand(callee < MB_IR_FUNCTIONS_MAX); /* it reads `types` and `entries` */
        if (!choice->jumps)
            return true;
    }
    jump(function, in->imm);
    return false;
}

/*@ requires is_ready(program) && calls_hold(program) && reserved_hold(program);
    requires model_pc < UINT32_MAX && may_resume(program, model_function, model_pc + 1);
    requires 0 <= callee < program->module->functions;
    assigns MODEL_STATE;
    ensures model_ended != 0 || is_sound(program);
*/
static void call_function(const struct model_program *program, int64_t callee)
{
    if (push(program))
        enter(program, (uint32_t)callee);
}

/*@ requires is_ready(program) && calls_hold(program) && reserved_hold(program);
    requires model_pc < UINT32_MAX && may_resume(program, model_function, model_pc + 1);
    requires \valid_read(choice) && 0 <= number < MB_IR_ROUTINES + program->module->imports;
    assigns MODEL_STATE;
    ensures model_ended != 0 || is_sound(program);
*/
static void call_host(const struct model_program *program, int64_t number,
                      const struct model_choice *choice)
{
    if (!push(program))
        return;
    serve(program, number, choice);
    pop(program);
}

void model_step(const struct model_program *program, const struct model_choice *choice)
{
    const struct mb_ir_function *function = &program->functions[model_function];
    const struct mb_ir_instruction *in = &function->code[model_pc];
    /*@ assert well_formed(program->module, function) && is_readable(function); */
    /*@ assert instruction_fits(program->module, function, model_pc); */
    /*@ assert hint: calls(kind(in)) ==> may_reach(function, in, model_pc + 1); */
    /*@ assert hint: calls(kind(in)) ==> \forall integer r; !leaves_narrow(in, r); */
    /*@ assert hint: calls(kind(in)) ==> may_resume(program, model_function, model_pc + 1); */
    /* Some forms reach the instance, or the host, through base without naming it. */
    model_demand(model_registers[MB_R15] == program->base);
    model_demand(model_pc < function->count);
    /* There is no machine code for anything else. */
    model_demand(in->form < MB_IR_FORMS && in->reg < MB_IR_REGISTERS &&
                 (in->rm < MB_IR_REGISTERS || in->mode == MB_IR_SUM));
    switch (mb_ir_forms[in->form].kind) {
    case MB_IR_KIND_TRAP:
        model_demand(in->imm >= 0 && in->imm < MB_IR_TRAPS);
        model_ended = true;
        break;
    case MB_IR_KIND_RETURN:
        model_registers[MB_RSP] += function->frame;
        pop(program);
        break;
    case MB_IR_KIND_CALL:
        call_function(program, in->imm);
        break;
    case MB_IR_KIND_CALL_REFERENCE:
        if (find_callee(program, function, in, choice))
            call_function(program, (int64_t)model_registers[MB_RCX]);
        break;
    case MB_IR_KIND_CALL_HOST:
        call_host(program, in->imm, choice);
        break;
    default:
        step_within(program, function, in, choice);
    }
}

void model_start(const struct model_program *program, uint32_t function)
{
    model_registers[MB_R15] = program->base;
    model_registers[MB_RSP] = program->stack_top - 8;
    model_calls[0].address = program->stack_top - 8;
    model_depth = 1;
    model_ended = false;
    enter(program, function);
}

bool model_run(const struct model_program *program, uint32_t function,
               const struct model_choice *choices, size_t steps)
{
    /*@ loop invariant checked: f <= program->module->functions && is_checked(program, f);
        loop assigns f;
        loop variant program->module->functions - f;
    */
    for (uint32_t f = 0; f < program->module->functions; f++)
        if (!mb_ir_check(program->module, &program->functions[f]).accepted)
            return false;
    model_start(program, function);
    /*@ loop invariant model_ended != 0 || is_sound(program);
        loop assigns step, MODEL_STATE;
        loop variant steps - step;
    */
    for (size_t step = 0; step < steps && !model_ended; step++)
        model_step(program, &choices[step]);
    return true;
}

/* Choosing the steps for operators, with loads, shifts and tests folded into what uses them. */
#include "bytecode/wasm/lower/build.h"

enum { I64_EQZ = 0x50, F32_LT = 0x5d, F32_GT, F32_LE, F32_GE, F64_EQ };

static bool is_constant(struct mb_value value)
{
    return value.kind == MB_VALUE_CONSTANT;
}

static uint64_t bits_of(const struct mb_builder *b, struct mb_value constant)
{
    return b->f->constants.items[constant.id];
}

static bool is_immediate(const struct mb_builder *b, struct mb_value value)
{
    return is_constant(value) && mb_is_immediate(value.type, bits_of(b, value));
}

static void swap_inputs(struct mb_step *step)
{
    struct mb_value first = step->in[0];
    step->in[0] = step->in[1];
    step->in[1] = first;
}

/* Makes the input an operand in memory, if the last step loaded all of it from there. */
static bool absorb_load(struct mb_builder *b, struct mb_step *step, int input)
{
    const struct mb_step *load = mb_build_maker(b, step->in[input]);
    if (load == NULL || load->kind != MB_STEP_LOAD || load->code >= MB_FIRST_LOAD + 4)
        return false;
    step->in[input].kind = MB_VALUE_MEMORY;
    step->in[MB_ADDRESS] = load->in[MB_ADDRESS];
    step->offset = load->offset;
    b->f->steps.count--;
    return true;
}

static void binary(struct mb_builder *b, struct mb_step step, unsigned form, bool commutes)
{
    step.kind = MB_STEP_BINARY;
    step.code = (uint16_t)form;
    step.commutes = commutes;
    if (commutes && is_constant(step.in[0]))
        swap_inputs(&step);
    if (!absorb_load(b, &step, 1) && commutes && !is_constant(step.in[1]) &&
        absorb_load(b, &step, 0))
        swap_inputs(&step);
    mb_build_result(b, step.in[0].type, step);
}

/* Returns false if the sum has no room for the term. */
static bool add_term(const struct mb_builder *b, struct mb_step *sum, struct mb_value term)
{
    if (is_immediate(b, term)) {
        int32_t total;
        if (__builtin_add_overflow(sum->number, (int32_t)bits_of(b, term), &total) &&
            term.type == 'l')
            return false;
        sum->number = total;
        return true;
    }
    int input = sum->in[0].kind == MB_VALUE_NONE ? 0 : 1;
    if (sum->in[input].kind != MB_VALUE_NONE)
        return false;
    sum->in[input] = term;
    return true;
}

static void add(struct mb_builder *b, struct mb_step step)
{
    char type = step.in[0].type;
    for (int i = 0; i < 2; i++) {
        struct mb_step *maker = mb_build_maker(b, step.in[i]);
        if (maker == NULL)
            continue;
        if (maker->kind == MB_STEP_SUM && add_term(b, maker, step.in[1 - i])) {
            maker->result = mb_build_operand(b, type, b->operands.count);
            mb_build_push(b, maker->result);
            return;
        }
        if (maker->kind == MB_STEP_LOAD) {
            binary(b, step, mb_form_for(type, MB_IR_ADD32), true);
            return;
        }
    }
    struct mb_step sum = {MB_STEP_SUM, .commutes = true};
    if (add_term(b, &sum, step.in[0]) && add_term(b, &sum, step.in[1]))
        mb_build_result(b, type, sum);
    else
        binary(b, step, mb_form_for(type, MB_IR_ADD32), true);
}

/* As a sum, if lea can multiply by the factor. */
static bool multiply_by_lea(struct mb_builder *b, struct mb_value value, uint64_t factor)
{
    uint64_t power = factor & ~UINT64_C(1);
    if (power != 2 && power != 4 && power != 8)
        return false;
    struct mb_step sum = {MB_STEP_SUM, .scale = (uint8_t)__builtin_ctzll(power),
                          .in = {[1] = value}};
    if (factor != power)
        sum.in[0] = value;
    mb_build_result(b, value.type, sum);
    return true;
}

static void integer_operator(struct mb_builder *b, struct mb_step step)
{
    char type = step.in[0].type;
    bool known = is_constant(step.in[1]);
    uint64_t bits = known ? bits_of(b, step.in[1]) : 0;
    switch (step.code) {
    case MB_I32_SUB:
        if (!known) {
            binary(b, step, mb_form_for(type, MB_IR_SUB32), false);
            return;
        }
        step.in[1] = mb_build_constant(b, type, -bits);
        add(b, step);
        return;
    case MB_I32_ADD:
        add(b, step);
        return;
    case MB_I32_MUL:
        if (!multiply_by_lea(b, step.in[0], bits))
            binary(b, step, mb_form_for(type, MB_IR_IMUL32), true);
        return;
    case MB_I32_AND:
    case MB_I32_OR:
    case MB_I32_XOR: {
        static const uint16_t forms[] = {MB_IR_AND32, MB_IR_OR32, MB_IR_XOR32};
        binary(b, step, mb_form_for(type, forms[step.code - MB_I32_AND]), true);
        return;
    }
    default:
        if (step.code != MB_I32_SHL || bits > 3 || !multiply_by_lea(b, step.in[0], 1U << bits))
            mb_build_result(b, type, step);
    }
}

static void float_operator(struct mb_builder *b, struct mb_step step)
{
    static const uint16_t forms[] = {MB_IR_ADDSS, MB_IR_SUBSS, MB_IR_MULSS, MB_IR_DIVSS};
    char type = step.in[0].type;
    uint64_t sign = UINT64_C(1) << (type == 'd' ? 63 : 31);
    if (step.code == MB_F32_ABS || step.code == MB_F32_NEG) {
        step.in[1] = mb_build_constant(b, type, step.code == MB_F32_ABS ? sign - 1 : sign);
        binary(b, step, step.code == MB_F32_ABS ? MB_IR_ANDPS : MB_IR_XORPS, false);
    } else if (step.code >= MB_F32_ADD && step.code <= MB_F32_DIV) {
        binary(b, step, mb_form_for(type, forms[step.code - MB_F32_ADD]),
               step.code == MB_F32_ADD || step.code == MB_F32_MUL);
    } else {
        mb_build_result(b, type, step);
    }
}

static struct mb_step test_not_zero(struct mb_builder *b, struct mb_value value)
{
    const struct mb_step *maker = mb_build_maker(b, value);
    struct mb_step test = {MB_STEP_COMPARE, MB_IR_NE, .in = {value}};
    if (maker != NULL && maker->kind == MB_STEP_COMPARE) {
        test = *maker;
        b->f->steps.count--;
    } else if (maker != NULL && maker->kind == MB_STEP_BINARY &&
               maker->code == mb_form_for(value.type, MB_IR_AND32) && !mb_is_float(value.type)) {
        test = *maker;
        test.kind = MB_STEP_COMPARE;
        test.code = MB_IR_TEST32;
        test.condition = MB_IR_NE;
        b->f->steps.count--;
    } else {
        test.in[1] = mb_build_constant(b, value.type, 0);
    }
    test.result = (struct mb_value){0};
    return test;
}

struct mb_step mb_build_test(struct mb_builder *b)
{
    return test_not_zero(b, mb_build_pop(b));
}

void mb_build_select(struct mb_builder *b)
{
    struct mb_value condition = mb_build_pop(b);
    const struct mb_step *maker = mb_build_maker(b, condition);
    struct mb_step step = {.condition = MB_IR_NE, .in = {condition}};
    /* It has no input to spare for an address. */
    if (maker != NULL && maker->in[MB_ADDRESS].kind == MB_VALUE_NONE)
        step = test_not_zero(b, condition);
    else
        step.in[1] = mb_build_constant(b, 'i', 0);
    step.kind = MB_STEP_SELECT;
    step.in[3] = mb_build_pop(b);
    step.in[2] = mb_build_pop(b);
    mb_build_result(b, step.in[2].type, step);
}

/* `relation` counts from eq, in WebAssembly's order. */
static void compare_integers(struct mb_builder *b, struct mb_step step, unsigned relation)
{
    static const uint8_t plain[] = {MB_IR_E, MB_IR_NE, MB_IR_L,  MB_IR_B,  MB_IR_G,
                                    MB_IR_A, MB_IR_LE, MB_IR_BE, MB_IR_GE, MB_IR_AE};
    static const uint8_t swapped[] = {MB_IR_E, MB_IR_NE, MB_IR_G,  MB_IR_A,  MB_IR_L,
                                      MB_IR_B, MB_IR_GE, MB_IR_AE, MB_IR_LE, MB_IR_BE};
    step.kind = MB_STEP_COMPARE;
    step.code = 0;
    step.condition = (is_constant(step.in[0]) ? swapped : plain)[relation];
    if (is_constant(step.in[0]))
        swap_inputs(&step);
    mb_build_result(b, 'i', step);
}

static void compare_floats(struct mb_builder *b, struct mb_step step, unsigned opcode)
{
    step.code = (uint16_t)opcode;
    if (opcode >= F32_LT) {
        /* Only "above" is false when the operands are unordered. */
        step.kind = MB_STEP_COMPARE;
        step.code = 0;
        step.condition = opcode < F32_LE ? MB_IR_A : MB_IR_AE;
        if (opcode == F32_LT || opcode == F32_LE)
            swap_inputs(&step);
    }
    mb_build_result(b, 'i', step);
}

void mb_build_operator(struct mb_builder *b, unsigned opcode, const char *types)
{
    struct mb_step step = {MB_STEP_OPERATOR, .code = (uint16_t)opcode};
    bool two = types[2] != '\0';
    if (two)
        step.in[1] = mb_build_pop(b);
    step.in[0] = mb_build_pop(b);
    if (opcode == MB_I32_EQZ || opcode == I64_EQZ) {
        step = test_not_zero(b, step.in[0]);
        step.condition ^= 1;
        mb_build_result(b, 'i', step);
    } else if (opcode < MB_F32_EQ) {
        compare_integers(b, step, opcode - 1 - (opcode < I64_EQZ ? MB_I32_EQZ : I64_EQZ));
    } else if (opcode < MB_I32_CLZ) {
        compare_floats(b, step, opcode < F64_EQ ? opcode : opcode - F64_EQ + MB_F32_EQ);
    } else if (opcode < MB_F32_ABS) {
        step.code -= opcode < MB_I64_CLZ ? 0 : MB_I64_CLZ - MB_I32_CLZ;
        integer_operator(b, step);
    } else if (opcode < MB_I32_WRAP) {
        step.code -= opcode < MB_F64_ABS ? 0 : MB_F64_ABS - MB_F32_ABS;
        float_operator(b, step);
    } else {
        mb_build_result(b, types[1], step);
    }
}

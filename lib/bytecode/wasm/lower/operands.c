/* The operand stack, and the variables that hold it. */
#include "bytecode/wasm/lower/build.h"

/* How many operands a local.set looks through for its local, before it copies them all. */
enum { UNSETTLED_MAX = 16 };

static char machine_type(char type)
{
    return type == 'r' || type == 'x' ? 'i' : type;
}

static bool same_variable(struct mb_value a, struct mb_value b)
{
    return a.kind == MB_VALUE_VARIABLE && b.kind == MB_VALUE_VARIABLE && a.id == b.id;
}

void mb_build_step(struct mb_builder *b, struct mb_step step)
{
    step.depth = b->depth;
    MB_PUSH(b->f->arena, &b->f->steps, step);
}

void mb_build_result(struct mb_builder *b, char type, struct mb_step step)
{
    step.result = mb_build_operand(b, type, b->operands.count);
    mb_build_step(b, step);
    mb_build_push(b, step.result);
}

struct mb_value mb_build_constant(struct mb_builder *b, char type, uint64_t bits)
{
    MB_PUSH(b->f->arena, &b->f->constants, mb_is_wide(type) ? bits : (uint32_t)bits);
    return (struct mb_value){MB_VALUE_CONSTANT, machine_type(type),
                             (uint32_t)b->f->constants.count - 1};
}

struct mb_value mb_build_local(const struct mb_builder *b, uint32_t index)
{
    return (struct mb_value){MB_VALUE_VARIABLE, machine_type(b->body.locals.items[index]), index};
}

struct mb_value mb_build_operand(struct mb_builder *b, char type, size_t height)
{
    uint32_t id = b->f->locals + 4 * (uint32_t)height + 2 * mb_is_float(type) + mb_is_wide(type);
    if (id >= b->f->variables)
        b->f->variables = id + 1;
    return (struct mb_value){MB_VALUE_VARIABLE, machine_type(type), id};
}

void mb_build_push(struct mb_builder *b, struct mb_value value)
{
    MB_PUSH(b->f->arena, &b->operands, value);
}

void mb_build_cut_to(struct mb_builder *b, size_t height)
{
    b->operands.count = height;
    b->settled = b->settled < height ? b->settled : height;
}

struct mb_value mb_build_pop(struct mb_builder *b)
{
    mb_build_cut_to(b, b->operands.count - 1);
    return b->operands.items[b->operands.count];
}

void mb_build_move(struct mb_builder *b, struct mb_value to, struct mb_value from)
{
    if (!same_variable(to, from))
        mb_build_step(b, (struct mb_step){MB_STEP_MOVE, .result = to, .in = {from}});
}

static void settle_one(struct mb_builder *b, size_t height)
{
    struct mb_value own = mb_build_operand(b, b->operands.items[height].type, height);
    mb_build_move(b, own, b->operands.items[height]);
    b->operands.items[height] = own;
}

void mb_build_settle(struct mb_builder *b)
{
    for (; b->settled < b->operands.count; b->settled++)
        settle_one(b, b->settled);
}

struct mb_step *mb_build_maker(const struct mb_builder *b, struct mb_value operand)
{
    if (b->f->steps.count == 0 || operand.id < b->f->locals)
        return NULL;
    struct mb_step *last = &b->f->steps.items[b->f->steps.count - 1];
    return same_variable(last->result, operand) ? last : NULL;
}

void mb_build_set_local(struct mb_builder *b, uint32_t index)
{
    struct mb_value local = mb_build_local(b, index), value = mb_build_pop(b);
    struct mb_step step = {MB_STEP_MOVE, .in = {value}};
    struct mb_step *maker = mb_build_maker(b, value);
    /* A call's result cannot wait for the copies below. */
    bool is_returned = maker != NULL && maker->kind == MB_STEP_RESULT;
    if (maker != NULL && !is_returned) {
        step = *maker;
        b->f->steps.count--;
    }
    /* Some operands may stand for its old value. */
    if (b->operands.count - b->settled > UNSETTLED_MAX)
        mb_build_settle(b);
    for (size_t height = b->settled; height < b->operands.count; height++)
        if (same_variable(b->operands.items[height], local))
            settle_one(b, height);
    if (is_returned && mb_build_maker(b, value) != NULL) {
        maker->result = local;
        return;
    }
    step.result = local;
    mb_build_step(b, step);
}

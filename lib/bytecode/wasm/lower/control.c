/* Blocks and branches. The body's label N is the steps' label 2N, and its `else` is 2N + 1. */
#include "bytecode/wasm/lower/build.h"

#include <string.h>

static void jump(struct mb_builder *b, uint32_t label)
{
    mb_build_step(b, (struct mb_step){MB_STEP_JUMP, .number = (int32_t)label});
}

static void place(struct mb_builder *b, uint32_t label)
{
    /* A branch over a jump is the opposite branch. */
    size_t count = b->f->steps.count;
    struct mb_step *steps = b->f->steps.items;
    if (count >= 2 && steps[count - 1].kind == MB_STEP_JUMP &&
        steps[count - 2].kind == MB_STEP_BRANCH && steps[count - 2].number == (int32_t)label) {
        steps[count - 2].condition ^= 1;
        steps[count - 2].number = steps[count - 1].number;
        b->f->steps.count--;
    }
    mb_build_step(b, (struct mb_step){MB_STEP_LABEL, .number = (int32_t)label});
}

static void branch_on(struct mb_builder *b, struct mb_step test, bool holds, uint32_t label)
{
    test.kind = MB_STEP_BRANCH;
    test.condition ^= !holds;
    test.number = (int32_t)label;
    mb_build_step(b, test);
}

/* The operands that go to the label stay. */
static void branch(struct mb_builder *b, uint32_t number)
{
    const struct mb_label *target = &b->body.labels.items[number];
    size_t count = strlen(mb_branch_types(target)), first = b->operands.count - count;
    struct mb_step leave = {MB_STEP_RETURN};
    for (size_t i = 0; i < count; i++) {
        struct mb_value value = b->operands.items[first + i];
        if (number > 0)
            mb_build_move(b, mb_build_operand(b, value.type, target->height + i), value);
        else if (i > 0)
            mb_build_step(b,
                          (struct mb_step){MB_STEP_SET, .number = mb_slot_field(i), .in = {value}});
        else
            leave.in[0] = value;
    }
    if (number > 0)
        jump(b, 2 * number);
    else
        mb_build_step(b, leave);
}

static bool is_plain_jump(const struct mb_builder *b, uint32_t number)
{
    return number > 0 && mb_branch_types(&b->body.labels.items[number])[0] == '\0';
}

static void branch_if(struct mb_builder *b, uint32_t number)
{
    struct mb_step test = mb_build_test(b);
    if (is_plain_jump(b, number)) {
        branch_on(b, test, true, 2 * number);
        return;
    }
    uint32_t stay = b->f->labels++;
    branch_on(b, test, false, stay);
    branch(b, number);
    place(b, stay);
}

static void branch_by_table(struct mb_builder *b, uint32_t first, uint32_t count)
{
    const uint32_t *targets = b->body.targets.items + first;
    mb_build_step(b, (struct mb_step){MB_STEP_SWITCH, .number = (int32_t)b->f->targets.count,
                                      .offset = count, .in = {mb_build_pop(b)}});
    branch(b, targets[count]);
    for (uint32_t i = 0; i < count; i++) {
        struct mb_detour *detour = &b->detours[targets[i]];
        bool plain = is_plain_jump(b, targets[i]);
        if (!plain && detour->table != first + 1) {
            *detour = (struct mb_detour){first + 1, b->f->labels++};
            place(b, detour->label);
            branch(b, targets[i]);
        }
        MB_PUSH(b->f->arena, &b->f->targets, plain ? 2 * targets[i] : detour->label);
    }
}

static void open_block(struct mb_builder *b, const struct mb_instruction *at)
{
    struct mb_step test = at->opcode == MB_IF ? mb_build_test(b) : (struct mb_step){0};
    mb_build_settle(b);
    if (at->opcode == MB_IF)
        branch_on(b, test, false, 2 * at->index + 1);
    if (at->opcode == MB_LOOP && b->body.labels.items[at->index].targeted) {
        b->depth++;
        place(b, 2 * at->index);
        b->loop = (uint32_t)b->f->steps.count;
    }
}

static void close_loop(struct mb_builder *b)
{
    /* What follows the last way back is not in the loop. */
    b->depth--;
    if (b->loop == 0)
        return;
    struct mb_step *steps = b->f->steps.items;
    uint32_t first = b->loop - 1, last = (uint32_t)b->f->steps.count - 1;
    while (last > first && steps[last].kind != MB_STEP_SWITCH &&
           !(steps[last].kind >= MB_STEP_BRANCH && steps[last].number == steps[first].number))
        steps[last--].depth = b->depth;
    MB_PUSH(b->f->arena, &b->f->loops, (struct mb_loop){first, last});
    b->loop = 0;
}

static void finish_arm(struct mb_builder *b, const struct mb_instruction *at)
{
    const struct mb_label *label = &b->body.labels.items[at->index];
    if (at->reached)
        mb_build_settle(b);
    if (at->opcode == MB_ELSE && at->reached)
        jump(b, 2 * at->index);
    if (at->opcode == MB_ELSE || label->opcode == MB_IF)
        place(b, 2 * at->index + 1);
    if (label->opcode == MB_LOOP && label->targeted)
        close_loop(b);
    else if (at->opcode == MB_END && (label->targeted || label->opcode == MB_ELSE))
        place(b, 2 * at->index);
    mb_build_cut_to(b, label->height);
    for (const char *type = at->opcode == MB_ELSE ? label->params : label->results; *type != '\0';
         type++)
        mb_build_push(b, mb_build_operand(b, *type, b->operands.count));
}

void mb_build_control(struct mb_builder *b, const struct mb_instruction *at)
{
    const struct mb_step trap = {MB_STEP_TRAP, .number = MB_IR_UNREACHABLE};
    switch (at->opcode) {
    case MB_UNREACHABLE:
        mb_build_step(b, trap);
        break;
    case MB_BLOCK:
    case MB_LOOP:
    case MB_IF:
        open_block(b, at);
        break;
    case MB_ELSE:
    case MB_END:
        if (at->index > 0)
            finish_arm(b, at);
        else if (at->reached)
            branch(b, 0);
        break;
    case MB_BR:
        branch(b, at->index);
        break;
    case MB_BR_IF:
        branch_if(b, at->index);
        break;
    case MB_BR_TABLE:
        branch_by_table(b, at->index, (uint32_t)at->value);
        break;
    default:
        break;
    }
}

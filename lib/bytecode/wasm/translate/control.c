/* Blocks and branches. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

static void open_block(struct mb_writer *w, unsigned opcode, const struct mb_label *label)
{
    struct mb_operand condition = opcode == MB_IF ? mb_rust_pop(w) : (struct mb_operand){0};
    mb_rust_settle(w);
    if (label->targeted)
        MB_EMIT(w, "'b%u: loop {\n", label->level);
    if (opcode == MB_IF)
        MB_EMIT(w, "if %s > 0 {\n", condition.text);
}

/* Leaves the arm's results in their variables, and `types` on the stack. */
static void finish_arm(struct mb_writer *w, const struct mb_instruction *at, const char *types)
{
    if (at->reached)
        mb_rust_settle(w);
    mb_rust_cut_to(w, w->body.labels.items[at->index].height);
    mb_rust_push_all(w, types);
}

/* The operands that go to the label stay. */
static void branch(struct mb_writer *w, uint32_t number)
{
    const struct mb_label *target = &w->body.labels.items[number];
    const char *types = mb_branch_types(target);
    size_t first = w->operands.count - strlen(types);
    const struct mb_operand *operands = w->operands.items;
    if (number == 0) {
        MB_EMIT(w, "return (f,");
        for (size_t i = 0; types[i] != '\0'; i++)
            MB_EMIT(w, " %s,", operands[first + i].text);
        MB_EMIT(w, ");\n");
        return;
    }
    for (size_t i = 0; types[i] != '\0'; i++) {
        struct mb_operand slot = mb_rust_slot(w, types[i], target->height + i);
        if (strcmp(slot.text, operands[first + i].text) != 0)
            MB_EMIT(w, "%s = %s; ", slot.text, operands[first + i].text);
    }
    MB_EMIT(w, "%s 'b%u;\n", target->opcode == MB_LOOP ? "continue" : "break", target->level);
}

static void close_block(struct mb_writer *w, const struct mb_instruction *at)
{
    const struct mb_label *label = &w->body.labels.items[at->index];
    bool chooses = label->opcode == MB_IF || label->opcode == MB_ELSE;
    if (at->index > 0)
        finish_arm(w, at, label->results);
    else if (at->reached)
        branch(w, 0);
    MB_EMIT(w, "%s%s", chooses ? "}\n" : "", label->targeted ? "break; }\n" : "");
}

static void branch_by_table(struct mb_writer *w, const uint32_t *targets, uint32_t count)
{
    struct mb_operand choice = mb_rust_pop(w);
    MB_EMIT(w, "match %s {\n", choice.text);
    for (uint32_t i = 0, first = 0; i <= count && !w->out->module->in.failed; i++) {
        if (i < count && targets[i + 1] == targets[i])
            continue;
        if (i == count)
            MB_EMIT(w, "_ => { ");
        for (; first <= i && i < count; first++)
            MB_EMIT(w, "%u %s ", first, first < i ? "|" : "=> {");
        branch(w, targets[i]);
        MB_EMIT(w, "}\n");
    }
    MB_EMIT(w, "}\n");
}

void mb_rust_control(struct mb_writer *w, const struct mb_instruction *at)
{
    if (at->opcode == MB_UNREACHABLE) {
        MB_EMIT(w, "unreachable(f);\n");
    } else if (at->opcode >= MB_BLOCK && at->opcode <= MB_IF) {
        open_block(w, at->opcode, &w->body.labels.items[at->index]);
    } else if (at->opcode == MB_ELSE) {
        finish_arm(w, at, w->body.labels.items[at->index].params);
        MB_EMIT(w, "} else {\n");
    } else if (at->opcode == MB_END) {
        close_block(w, at);
    } else if (at->opcode == MB_BR) {
        branch(w, at->index);
    } else if (at->opcode == MB_BR_IF) {
        struct mb_operand condition = mb_rust_pop(w);
        MB_EMIT(w, "if %s > 0 { ", condition.text);
        branch(w, at->index);
        MB_EMIT(w, "}\n");
    } else if (at->opcode == MB_BR_TABLE) {
        branch_by_table(w, w->body.targets.items + at->index, (uint32_t)at->value);
    }
}

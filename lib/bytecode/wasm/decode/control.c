/* Blocks and branches. */
#include "bytecode/wasm/decode/validate.h"

#include <string.h>

enum { EMPTY_BLOCK_TYPE = 0x40, FIRST_TYPE_CODE = 0x41, LAST_TYPE_CODE = 0x7f };

static void take_block_type(struct mb_validator *v, struct mb_label *block)
{
    struct mb_cursor *in = v->in;
    uint8_t first = in->at < in->end ? *in->at : 0;
    block->params = block->results = "";
    if (first == EMPTY_BLOCK_TYPE) {
        (void)mb_wasm_take_byte(in);
    } else if (first >= FIRST_TYPE_CODE && first <= LAST_TYPE_CODE) {
        block->results = mb_arena_copy_bytes(v->arena, &(char){mb_wasm_take_type(in)}, 1);
    } else {
        int64_t index = mb_wasm_take_signed(in, 33);
        if (!mb_wasm_require(in, index >= 0 && (size_t)index < v->module->types.count,
                             "unknown type"))
            return;
        block->params = v->module->types.items[index].params;
        block->results = v->module->types.items[index].results;
    }
}

static struct mb_label *label_of(const struct mb_validator *v, const struct mb_construct *block)
{
    return &v->body.labels.items[block->label];
}

static void open_block(struct mb_validator *v, unsigned opcode)
{
    struct mb_label label = {opcode, .level = (uint32_t)v->blocks.count};
    take_block_type(v, &label);
    if (opcode == MB_IF)
        (void)mb_wasm_pop(v, 'i');
    mb_wasm_reckon(v, v->operands.count);
    v->operands.count = label.height = (uint32_t)mb_wasm_peek_all(v, label.params);
    mb_wasm_require(v->in, v->blocks.count <= MB_WASM_NESTING_MAX,
                    "blocks are nested over %d deep, mapbox's limit", MB_WASM_NESTING_MAX);
    struct mb_construct block = {(uint32_t)v->body.labels.count, .dead = !mb_live(v)};
    v->now.index = block.label;
    v->ends_basic_block = opcode != MB_BLOCK;
    MB_PUSH(v->arena, &v->body.labels, label);
    MB_PUSH(v->arena, &v->blocks, block);
    mb_wasm_push_all(v, label.params);
}

static struct mb_label *finish_arm(struct mb_validator *v)
{
    struct mb_label *label = label_of(v, mb_top(v));
    if (v->blocks.count > 1)
        mb_wasm_reckon(v, v->operands.count);
    mb_wasm_require(v->in, mb_wasm_peek_all(v, label->results) == label->height,
                    "type mismatch: operands are left at the end of a block");
    v->operands.count = label->height;
    v->now.index = mb_top(v)->label;
    mb_top(v)->unreachable = false;
    return label;
}

static void begin_else(struct mb_validator *v)
{
    mb_wasm_require(v->in, label_of(v, mb_top(v))->opcode == MB_IF, "an else has no if");
    struct mb_label *label = finish_arm(v);
    label->opcode = MB_ELSE;
    v->ends_basic_block = true;
    mb_wasm_push_all(v, label->params);
}

/* Checks the operands that go to the label. They stay. */
static void branch(struct mb_validator *v, uint32_t number)
{
    struct mb_label *target = &v->body.labels.items[number];
    const char *types = mb_branch_types(target);
    (void)mb_wasm_peek_all(v, types);
    mb_wasm_count_moves(v, types);
    if (!mb_live(v) || number == 0)
        return;
    mb_wasm_reckon(v, target->height + strlen(types));
    target->targeted = true;
}

static void close_block(struct mb_validator *v)
{
    const struct mb_label *label = label_of(v, mb_top(v));
    mb_wasm_require(v->in, label->opcode != MB_IF || strcmp(label->params, label->results) == 0,
                    "type mismatch: an if with results has no else");
    if (v->blocks.count == 1)
        branch(v, 0);
    (void)finish_arm(v);
    v->ends_basic_block = label->opcode == MB_BLOCK ? label->targeted : label->opcode != MB_LOOP;
    if (--v->blocks.count > 0)
        mb_wasm_push_all(v, label->results);
}

static uint32_t take_label(struct mb_validator *v)
{
    return v->blocks
        .items[v->blocks.count - 1 - mb_wasm_take_index(v->in, v->blocks.count, "label")]
        .label;
}

static void branch_if(struct mb_validator *v)
{
    v->now.index = take_label(v);
    (void)mb_wasm_pop(v, 'i');
    branch(v, v->now.index);
    v->ends_basic_block = true;
    if (mb_live(v))
        return;
    /* Operands of unknown type become those of the label. */
    const char *types = mb_branch_types(&v->body.labels.items[v->now.index]);
    v->operands.count = mb_wasm_peek_all(v, types);
    mb_wasm_push_all(v, types);
}

static void branch_by_table(struct mb_validator *v)
{
    uint32_t count = mb_wasm_take_count(v->in, MB_WASM_ITEMS_MAX, "labels in a table");
    v->now.index = (uint32_t)v->body.targets.count;
    v->now.value = count;
    for (uint32_t i = 0; i <= count; i++)
        MB_PUSH(v->arena, &v->body.targets, take_label(v));
    const uint32_t *targets = v->body.targets.items + v->now.index;
    const struct mb_label *labels = v->body.labels.items;
    size_t arity = strlen(mb_branch_types(&labels[targets[count]]));
    (void)mb_wasm_pop(v, 'i');
    for (uint32_t i = 0; i <= count && !v->in->failed; i++) {
        if (i < count && targets[i + 1] == targets[i])
            continue;
        mb_wasm_require(v->in, strlen(mb_branch_types(&labels[targets[i]])) == arity,
                        "type mismatch: the labels of a table differ");
        branch(v, targets[i]);
    }
}

bool mb_wasm_control(struct mb_validator *v, unsigned opcode)
{
    switch (opcode) {
    case MB_NOP:
        return true;
    case MB_BLOCK:
    case MB_LOOP:
    case MB_IF:
        open_block(v, opcode);
        return true;
    case MB_ELSE:
        begin_else(v);
        return true;
    case MB_END:
        close_block(v);
        return true;
    case MB_BR_IF:
        branch_if(v);
        return true;
    case MB_UNREACHABLE:
        break;
    case MB_BR:
    case MB_RETURN:
        v->now.opcode = MB_BR;
        v->now.index = opcode == MB_BR ? take_label(v) : 0;
        branch(v, v->now.index);
        break;
    case MB_BR_TABLE:
        branch_by_table(v);
        break;
    default:
        return false;
    }
    v->ends_basic_block = true;
    v->operands.count = label_of(v, mb_top(v))->height;
    mb_top(v)->unreachable = true;
    return true;
}

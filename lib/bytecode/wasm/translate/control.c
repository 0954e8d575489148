/* Blocks and branches. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

enum { EMPTY_BLOCK_TYPE = 0x40, FIRST_TYPE_CODE = 0x41, LAST_TYPE_CODE = 0x7f };

static void take_block_type(struct mb_body *body, struct mb_construct *block)
{
    struct mb_cursor *in = body->in;
    uint8_t first = in->at < in->end ? *in->at : 0;
    block->params = block->results = "";
    if (first == EMPTY_BLOCK_TYPE) {
        (void)mb_wasm_take_byte(in);
    } else if (first >= FIRST_TYPE_CODE && first <= LAST_TYPE_CODE) {
        block->results = mb_arena_copy_bytes(body->arena, &(char){mb_wasm_take_type(in)}, 1);
    } else {
        int64_t index = mb_wasm_take_signed(in, 33);
        if (!mb_wasm_require(in, index >= 0 && (size_t)index < body->module->types.count,
                             "unknown type"))
            return;
        block->params = body->module->types.items[index].params;
        block->results = body->module->types.items[index].results;
    }
}

static void open_block(struct mb_body *body, unsigned opcode)
{
    struct mb_construct block = {opcode};
    take_block_type(body, &block);
    struct mb_operand condition = opcode == MB_IF ? mb_wasm_pop(body, 'i') : (struct mb_operand){0};
    mb_wasm_settle(body);
    block.height = mb_wasm_peek_all(body, block.params);
    block.dead = !mb_live(body);
    block.label_at = body->module->rust->size;
    MB_EMIT(body, "'b%zu: loop {\n", body->blocks.count);
    if (opcode == MB_IF)
        MB_EMIT(body, "if %s > 0 {\n", condition.text);
    if (opcode != MB_BLOCK)
        mb_wasm_end_basic_block(body);
    mb_wasm_require(body->in, body->blocks.count <= MB_WASM_NESTING_MAX,
                    "blocks are nested over %d deep, mapbox's limit", MB_WASM_NESTING_MAX);
    mb_wasm_cut_to(body, block.height);
    MB_PUSH(body->arena, &body->blocks, block);
    mb_wasm_push_all(body, block.params);
}

/* Leaves the block's results in their variables. */
static void finish_arm(struct mb_body *body)
{
    struct mb_construct *block = mb_top(body);
    mb_wasm_settle(body);
    mb_wasm_require(body->in, mb_wasm_peek_all(body, block->results) == block->height,
                    "type mismatch: operands are left at the end of a block");
    mb_wasm_cut_to(body, block->height);
    block->unreachable = false;
}

static void begin_else(struct mb_body *body)
{
    mb_wasm_require(body->in, mb_top(body)->opcode == MB_IF, "an else has no if");
    finish_arm(body);
    mb_wasm_end_basic_block(body);
    MB_EMIT(body, "} else {\n");
    mb_top(body)->opcode = MB_ELSE;
    mb_wasm_push_all(body, mb_top(body)->params);
}

static const char *types_for(const struct mb_construct *target)
{
    return target->opcode == MB_LOOP ? target->params : target->results;
}

/* Checks the operands that go to the block at `level`, and writes the jump. They stay. */
static void branch(struct mb_body *body, size_t level)
{
    struct mb_construct *target = &body->blocks.items[level];
    const char *types = types_for(target);
    size_t first = mb_wasm_peek_all(body, types);
    if (!mb_live(body))
        return;
    const struct mb_operand *operands = body->operands.items;
    if (level == 0) {
        MB_EMIT(body, "return (f,");
        for (size_t i = 0; types[i] != '\0'; i++)
            MB_EMIT(body, " %s,", operands[first + i].text);
        MB_EMIT(body, ");\n");
        return;
    }
    for (size_t i = 0; types[i] != '\0'; i++) {
        struct mb_operand slot = mb_wasm_slot(body, types[i], target->height + i);
        if (strcmp(slot.text, operands[first + i].text) != 0)
            MB_EMIT(body, "%s = %s; ", slot.text, operands[first + i].text);
    }
    MB_EMIT(body, "%s 'b%zu;\n", target->opcode == MB_LOOP ? "continue" : "break", level);
    target->targeted = true;
}

static void close_block(struct mb_body *body)
{
    const struct mb_construct block = *mb_top(body);
    bool chooses = block.opcode == MB_IF || block.opcode == MB_ELSE;
    if (body->blocks.count == 1)
        branch(body, 0);
    mb_wasm_require(body->in, block.opcode != MB_IF || strcmp(block.params, block.results) == 0,
                    "type mismatch: an if with results has no else");
    mb_top(body)->dead = block.dead || body->blocks.count == 1;
    finish_arm(body);
    if (chooses || (block.targeted && block.opcode == MB_BLOCK) || body->blocks.count == 1)
        mb_wasm_end_basic_block(body);
    MB_EMIT(body, "%s%s", chooses ? "}\n" : "", block.targeted ? "break; }\n" : "");
    if (mb_live(body) && !block.targeted) {
        char *label = body->module->rust->data + block.label_at;
        memset(label, ' ', strcspn(label, "\n"));
    }
    if (--body->blocks.count > 0)
        mb_wasm_push_all(body, block.results);
}

static size_t take_level(struct mb_body *body)
{
    return body->blocks.count - 1 - mb_wasm_take_index(body->in, body->blocks.count, "label");
}

static void branch_if(struct mb_body *body)
{
    size_t level = take_level(body);
    const char *types = types_for(&body->blocks.items[level]);
    struct mb_operand condition = mb_wasm_pop(body, 'i');
    MB_EMIT(body, "if %s > 0 { ", condition.text);
    branch(body, level);
    MB_EMIT(body, "}\n");
    if (mb_live(body))
        return;
    /* Operands of unknown type become those of the label. */
    mb_wasm_cut_to(body, mb_wasm_peek_all(body, types));
    mb_wasm_push_all(body, types);
}

static void branch_by_table(struct mb_body *body)
{
    MB_SCOPED_ARENA(arena);
    uint32_t count = mb_wasm_take_count(body->in, MB_WASM_ITEMS_MAX, "labels in a table");
    size_t *levels = mb_arena_alloc(&arena, count + 1, sizeof *levels);
    for (uint32_t i = 0; i <= count; i++)
        levels[i] = take_level(body);
    size_t arity = strlen(types_for(&body->blocks.items[levels[count]]));
    struct mb_operand choice = mb_wasm_pop(body, 'i');
    MB_EMIT(body, "match %s {\n", choice.text);
    for (uint32_t i = 0, first = 0; i <= count && !body->in->failed; i++) {
        if (i < count && levels[i + 1] == levels[i])
            continue;
        mb_wasm_require(body->in, strlen(types_for(&body->blocks.items[levels[i]])) == arity,
                        "type mismatch: the labels of a table differ");
        if (i == count)
            MB_EMIT(body, "_ => { ");
        for (; first <= i && i < count; first++)
            MB_EMIT(body, "%u %s ", first, first < i ? "|" : "=> {");
        branch(body, levels[i]);
        MB_EMIT(body, "}\n");
    }
    MB_EMIT(body, "}\n");
}

bool mb_wasm_control(struct mb_body *body, unsigned opcode)
{
    switch (opcode) {
    case MB_NOP:
        return true;
    case MB_BLOCK:
    case MB_LOOP:
    case MB_IF:
        open_block(body, opcode);
        return true;
    case MB_ELSE:
        begin_else(body);
        return true;
    case MB_END:
        close_block(body);
        return true;
    case MB_BR_IF:
        branch_if(body);
        mb_wasm_end_basic_block(body);
        return true;
    case MB_UNREACHABLE:
        MB_EMIT(body, "unreachable(f);\n");
        break;
    case MB_BR:
    case MB_RETURN:
        branch(body, opcode == MB_BR ? take_level(body) : 0);
        break;
    case MB_BR_TABLE:
        branch_by_table(body);
        break;
    default:
        return false;
    }
    mb_wasm_end_basic_block(body);
    mb_wasm_cut_to(body, mb_top(body)->height);
    mb_top(body)->unreachable = true;
    return true;
}

/* The operand stack, as the specification's validation algorithm has it. */
#include "bytecode/wasm/translate/body.h"

#include <stdarg.h>
#include <string.h>

static const char letters[] = {'i', 'l', 'f', 'd', 'r', 'x', MB_ANY, '\0'};

bool mb_wasm_spend(struct mb_body *body, size_t steps)
{
    return mb_wasm_require(body->in, (body->module->steps += steps) <= MB_WASM_STEPS_MAX,
                           "checking it takes over %d steps, mapbox's limit", MB_WASM_STEPS_MAX);
}

struct mb_operand mb_wasm_slot(struct mb_body *body, char type, size_t height)
{
    struct mb_operand slot = {type};
    if (!mb_live(body))
        return slot;
    while (body->slots.count <= height)
        MB_PUSH(body->arena, &body->slots, 0);
    body->slots.items[height] |= 1U << (strchr(letters, type) - letters);
    snprintf(slot.text, sizeof slot.text, "%c_%zu", type, height);
    return slot;
}

void mb_wasm_declare_slots(struct mb_body *body)
{
    for (size_t height = 0; height < body->slots.count; height++)
        for (size_t i = 0; letters[i] != MB_ANY; i++)
            if (body->slots.items[height] >> i & 1)
                mb_wasm_write(body->module, "let mut %c_%zu = 0%s;\n", letters[i], height,
                              mb_wasm_rust_type(letters[i]));
}

static void push(struct mb_body *body, struct mb_operand operand)
{
    if (mb_wasm_spend(body, 1) &&
        mb_wasm_require(body->in, body->operands.count < MB_WASM_OPERANDS_MAX,
                        "there are over %d operands, mapbox's limit", MB_WASM_OPERANDS_MAX))
        MB_PUSH(body->arena, &body->operands, operand);
}

struct mb_operand mb_wasm_push(struct mb_body *body, char type)
{
    struct mb_operand slot = mb_wasm_slot(body, type, body->operands.count);
    push(body, slot);
    return slot;
}

void mb_wasm_push_all(struct mb_body *body, const char *types)
{
    while (*types != '\0')
        (void)mb_wasm_push(body, *types++);
}

void mb_wasm_push_text(struct mb_body *body, char type, const char *format, ...)
{
    struct mb_operand operand = {type};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(operand.text, sizeof operand.text, format, arguments);
    va_end(arguments);
    push(body, operand);
}

/* `depth` is 0 for the topmost. */
static struct mb_operand peek(struct mb_body *body, size_t depth, char type)
{
    if (depth >= body->operands.count - mb_top(body)->height) {
        mb_wasm_require(body->in, mb_top(body)->unreachable,
                        "type mismatch: expected %s, found nothing", mb_wasm_type_name(type));
        return (struct mb_operand){MB_ANY};
    }
    struct mb_operand found = body->operands.items[body->operands.count - 1 - depth];
    if (found.type != type && found.type != MB_ANY && type != MB_ANY)
        mb_wasm_require(body->in, false, "type mismatch: expected %s, found %s",
                        mb_wasm_type_name(type), mb_wasm_type_name(found.type));
    return found;
}

static size_t height_without(const struct mb_body *body, size_t count)
{
    size_t floor = mb_top(body)->height;
    return body->operands.count - floor > count ? body->operands.count - count : floor;
}

void mb_wasm_cut_to(struct mb_body *body, size_t height)
{
    body->operands.count = height;
    body->settled = body->settled < height ? body->settled : height;
}

struct mb_operand mb_wasm_pop(struct mb_body *body, char type)
{
    struct mb_operand found = peek(body, 0, type);
    mb_wasm_cut_to(body, height_without(body, 1));
    return found;
}

size_t mb_wasm_peek_all(struct mb_body *body, const char *types)
{
    size_t count = strlen(types);
    (void)mb_wasm_spend(body, count);
    for (size_t depth = 0; depth < count && !body->in->failed; depth++)
        (void)peek(body, depth, types[count - 1 - depth]);
    return height_without(body, count);
}

void mb_wasm_settle(struct mb_body *body)
{
    for (; body->settled < body->operands.count; body->settled++) {
        struct mb_operand *operand = &body->operands.items[body->settled];
        struct mb_operand slot = mb_wasm_slot(body, operand->type, body->settled);
        if (strcmp(slot.text, operand->text) != 0)
            MB_EMIT(body, "%s = %s;\n", slot.text, operand->text);
        *operand = slot;
    }
}

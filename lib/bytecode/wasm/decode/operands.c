/* The operand stack, as the specification's validation algorithm has it. */
#include "bytecode/wasm/decode/validate.h"

#include <string.h>

bool mb_wasm_spend(struct mb_validator *v, size_t steps)
{
    return mb_wasm_require(v->in, (v->module->steps += steps) <= MB_WASM_STEPS_MAX,
                           "checking it takes over %d steps, mapbox's limit", MB_WASM_STEPS_MAX);
}

void mb_wasm_count_moves(struct mb_validator *v, const char *types)
{
    size_t count = strlen(types);
    if (count > MB_WASM_FREE_MOVES && mb_live(v))
        mb_wasm_require(
            v->in, (v->module->moves += count - MB_WASM_FREE_MOVES) <= MB_WASM_MOVES_MAX,
            "its calls and branches move over %d values, mapbox's limit", MB_WASM_MOVES_MAX);
}

void mb_wasm_reckon(struct mb_validator *v, size_t height)
{
    if (mb_live(v) && height > v->height)
        v->height = height;
}

void mb_wasm_push_unreckoned(struct mb_validator *v, char type)
{
    if (mb_wasm_spend(v, 1) &&
        mb_wasm_require(v->in, v->operands.count < MB_WASM_OPERANDS_MAX,
                        "there are over %d operands, mapbox's limit", MB_WASM_OPERANDS_MAX))
        MB_PUSH(v->arena, &v->operands, type);
}

void mb_wasm_push(struct mb_validator *v, char type)
{
    mb_wasm_push_unreckoned(v, type);
    mb_wasm_reckon(v, v->operands.count);
}

void mb_wasm_push_all(struct mb_validator *v, const char *types)
{
    while (*types != '\0')
        mb_wasm_push(v, *types++);
}

/* `depth` is 0 for the topmost. */
static char peek(struct mb_validator *v, size_t depth, char type)
{
    if (depth >= v->operands.count - v->body.labels.items[mb_top(v)->label].height) {
        mb_wasm_require(v->in, mb_top(v)->unreachable, "type mismatch: expected %s, found nothing",
                        mb_wasm_type_name(type));
        return MB_ANY;
    }
    char found = v->operands.items[v->operands.count - 1 - depth];
    if (found != type && found != MB_ANY && type != MB_ANY)
        mb_wasm_require(v->in, false, "type mismatch: expected %s, found %s",
                        mb_wasm_type_name(type), mb_wasm_type_name(found));
    return found;
}

static size_t height_without(const struct mb_validator *v, size_t count)
{
    size_t floor = v->body.labels.items[mb_top(v)->label].height;
    return v->operands.count - floor > count ? v->operands.count - count : floor;
}

char mb_wasm_pop(struct mb_validator *v, char type)
{
    char found = peek(v, 0, type);
    v->operands.count = height_without(v, 1);
    return found;
}

size_t mb_wasm_peek_all(struct mb_validator *v, const char *types)
{
    size_t count = strlen(types);
    (void)mb_wasm_spend(v, count);
    for (size_t depth = 0; depth < count && !v->in->failed; depth++)
        (void)peek(v, depth, types[count - 1 - depth]);
    return height_without(v, count);
}

/* Calls, and the instructions that only move values: variables, constants and select. */
#include "bytecode/wasm/translate/body.h"

#include <inttypes.h>
#include <string.h>

static void finish_call(struct mb_writer *w, const struct mb_signature *type)
{
    size_t first = w->operands.count - strlen(type->params);
    for (size_t i = first; i < w->operands.count; i++)
        MB_EMIT(w, ", %s", w->operands.items[i].text);
    MB_EMIT(w, "); f = t.0;");
    mb_rust_cut_to(w, first);
    for (size_t i = 0; type->results[i] != '\0'; i++) {
        struct mb_operand result = mb_rust_push(w, type->results[i]);
        MB_EMIT(w, " %s = t.%zu;", result.text, i + 1);
    }
    MB_EMIT(w, " }\n" MB_VIEW_MEMORY);
}

static void call_indirectly(struct mb_writer *w, uint32_t table, uint32_t twin)
{
    struct mb_operand place = mb_rust_pop(w);
    MB_EMIT(w, "{ let r = callee(&mut c.tables[%u], %s, f); let t = indirect%u(c, d, f, r", table,
            place.text, twin);
    finish_call(w, &w->out->module->types.items[twin]);
}

static void select_one(struct mb_writer *w)
{
    struct mb_operand condition = mb_rust_pop(w), second = mb_rust_pop(w), first = mb_rust_pop(w);
    struct mb_operand result = mb_rust_push(w, first.type);
    MB_EMIT(w, "%s = if %s > 0 { %s } else { %s };\n", result.text, condition.text, first.text,
            second.text);
}

static void use_local(struct mb_writer *w, unsigned opcode, uint32_t index)
{
    if (opcode != MB_LOCAL_GET) {
        struct mb_operand value = mb_rust_pop(w);
        mb_rust_settle(w); /* some may stand for its old value */
        MB_EMIT(w, "v%u = %s;\n", index, value.text);
    }
    if (opcode != MB_LOCAL_SET)
        mb_rust_push_text(w, w->body.locals.items[index], "v%u", index);
}

static void use_global(struct mb_writer *w, unsigned opcode, uint32_t index)
{
    if (opcode == MB_GLOBAL_GET) {
        struct mb_operand result = mb_rust_push(w, w->out->module->globals.items[index].type);
        MB_EMIT(w, "%s = c.global%u;\n", result.text, index);
    } else {
        struct mb_operand value = mb_rust_pop(w);
        MB_EMIT(w, "c.global%u = %s;\n", index, value.text);
    }
}

/* LLVM drops a multiplication by one, or an addition of zero, that must quieten a NaN. */
static bool invites_folding(char type, uint64_t bits)
{
    uint64_t magnitude = bits & (type == 'f' ? INT32_MAX : INT64_MAX);
    uint64_t one = type == 'f' ? 0x3f800000 : UINT64_C(0x3ff) << 52;
    uint64_t infinity = type == 'f' ? 0x7f800000 : UINT64_C(0x7ff) << 52;
    return magnitude == 0 || magnitude == one || magnitude > infinity;
}

static void push_constant(struct mb_writer *w, char type, uint64_t bits)
{
    if (type != 'f' && type != 'd')
        mb_rust_push_text(w, type, "%" PRIu64 "%s", bits, mb_wasm_rust_type(type));
    else if (invites_folding(type, bits))
        mb_rust_push_text(w, type, "opaque_%s(0x%" PRIx64 ")", mb_wasm_rust_type(type), bits);
    else
        mb_rust_push_text(w, type, "%s::from_bits(0x%" PRIx64 ")", mb_wasm_rust_type(type), bits);
}

void mb_rust_value(struct mb_writer *w, const struct mb_instruction *at)
{
    if (at->opcode == MB_CALL) {
        MB_EMIT(w, "{ let t = function%u(c, d, f", at->index);
        finish_call(w, mb_type_of(w->out->module, at->index));
    } else if (at->opcode == MB_CALL_INDIRECT) {
        call_indirectly(w, at->index, (uint32_t)at->value);
    } else if (at->opcode == MB_DROP) {
        (void)mb_rust_pop(w);
    } else if (at->opcode == MB_SELECT) {
        select_one(w);
    } else if (at->opcode <= MB_LOCAL_TEE) {
        use_local(w, at->opcode, at->index);
    } else if (at->opcode <= MB_GLOBAL_SET) {
        use_global(w, at->opcode, at->index);
    } else {
        push_constant(w, at->type, at->value);
    }
}

/* Calls, and the instructions that only move values: variables, constants and select. */
#include "bytecode/wasm/translate/body.h"

#include <inttypes.h>

static void finish_call(struct mb_body *body, const struct mb_signature *type)
{
    size_t first = mb_wasm_peek_all(body, type->params);
    for (size_t i = first; i < body->operands.count; i++)
        MB_EMIT(body, ", %s", body->operands.items[i].text);
    MB_EMIT(body, "); f = t.0;");
    mb_wasm_cut_to(body, first);
    for (size_t i = 0; type->results[i] != '\0'; i++) {
        struct mb_operand result = mb_wasm_push(body, type->results[i]);
        MB_EMIT(body, " %s = t.%zu;", result.text, i + 1);
    }
    MB_EMIT(body, " }\n" MB_VIEW_MEMORY);
    body->calls = true;
}

bool mb_wasm_call(struct mb_body *body, unsigned opcode)
{
    struct mb_module *module = body->module;
    if (opcode == MB_CALL) {
        uint32_t function = mb_wasm_take_index(body->in, module->functions.count, "function");
        MB_EMIT(body, "{ let t = function%u(c, d, f", function);
        if (!body->in->failed)
            finish_call(body, mb_type_of(module, function));
    } else if (opcode == MB_CALL_INDIRECT) {
        uint32_t type = mb_wasm_take_index(body->in, module->types.count, "type");
        uint32_t table = mb_wasm_take_index(body->in, module->tables.count, "table");
        if (body->in->failed)
            return true;
        uint32_t twin = module->types.items[type].twin;
        struct mb_operand place = mb_wasm_pop(body, 'i');
        mb_wasm_require(body->in, module->tables.items[table].element == 'r',
                        "type mismatch: a call through a table of externref");
        MB_EMIT(body, "{ let r = callee(&mut c.tables[%u], %s, f); let t = indirect%u(c, d, f, r",
                table, place.text, twin);
        module->types.items[twin].called_indirectly = true;
        finish_call(body, &module->types.items[type]);
    }
    return opcode == MB_CALL || opcode == MB_CALL_INDIRECT;
}

static bool is_reference(char type)
{
    return type == 'r' || type == 'x';
}

static void select_one(struct mb_body *body, bool typed)
{
    char type = MB_ANY;
    if (typed &&
        mb_wasm_require(body->in, mb_wasm_take_u32(body->in) == 1, "select has one result"))
        type = mb_wasm_take_type(body->in);
    struct mb_operand condition = mb_wasm_pop(body, 'i'), second = mb_wasm_pop(body, type);
    type = typed ? type : second.type;
    struct mb_operand first = mb_wasm_pop(body, type);
    type = type == MB_ANY ? first.type : type;
    mb_wasm_require(body->in, typed || !is_reference(type), "type mismatch: select of references");
    struct mb_operand result = mb_wasm_push(body, type);
    MB_EMIT(body, "%s = if %s > 0 { %s } else { %s };\n", result.text, condition.text, first.text,
            second.text);
}

static void use_local(struct mb_body *body, unsigned opcode)
{
    uint32_t index = mb_wasm_take_index(body->in, body->locals.count, "local");
    if (body->in->failed)
        return;
    char type = body->locals.items[index];
    if (opcode != MB_LOCAL_GET) {
        struct mb_operand value = mb_wasm_pop(body, type);
        mb_wasm_settle(body); /* some may stand for its old value */
        MB_EMIT(body, "v%u = %s;\n", index, value.text);
    }
    if (opcode != MB_LOCAL_SET)
        mb_wasm_push_text(body, type, "v%u", index);
}

static void use_global(struct mb_body *body, unsigned opcode)
{
    uint32_t index = mb_wasm_take_index(body->in, body->module->globals.count, "global");
    if (body->in->failed)
        return;
    const struct mb_global *global = &body->module->globals.items[index];
    if (opcode == MB_GLOBAL_GET) {
        struct mb_operand result = mb_wasm_push(body, global->type);
        MB_EMIT(body, "%s = c.global%u;\n", result.text, index);
        return;
    }
    mb_wasm_require(body->in, global->is_mutable, "global %u is immutable", index);
    struct mb_operand value = mb_wasm_pop(body, global->type);
    MB_EMIT(body, "c.global%u = %s;\n", index, value.text);
}

/* LLVM drops a multiplication by one, or an addition of zero, that must quieten a NaN. */
static bool invites_folding(char type, uint64_t bits)
{
    uint64_t magnitude = bits & (type == 'f' ? INT32_MAX : INT64_MAX);
    uint64_t one = type == 'f' ? 0x3f800000 : UINT64_C(0x3ff) << 52;
    uint64_t infinity = type == 'f' ? 0x7f800000 : UINT64_C(0x7ff) << 52;
    return magnitude == 0 || magnitude == one || magnitude > infinity;
}

static void push_number(struct mb_body *body, unsigned opcode)
{
    uint64_t bits;
    char type = mb_wasm_take_number(body->in, opcode, &bits);
    if (type == 'i' || type == 'l')
        mb_wasm_push_text(body, type, "%" PRIu64 "%s", bits, mb_wasm_rust_type(type));
    else if (invites_folding(type, bits))
        mb_wasm_push_text(body, type, "opaque_%s(0x%" PRIx64 ")", mb_wasm_rust_type(type), bits);
    else
        mb_wasm_push_text(body, type, "%s::from_bits(0x%" PRIx64 ")", mb_wasm_rust_type(type),
                          bits);
}

static void push_function(struct mb_body *body)
{
    struct mb_module *module = body->module;
    uint32_t function = mb_wasm_take_index(body->in, module->functions.count, "function");
    if (!body->in->failed && mb_wasm_require(body->in, module->functions.items[function].declared,
                                             "undeclared function reference %u", function))
        mb_wasm_push_text(body, 'r', "%uu32", mb_wasm_refer_to(module, function));
}

static void test_null(struct mb_body *body)
{
    struct mb_operand value = mb_wasm_pop(body, MB_ANY), result = mb_wasm_push(body, 'i');
    mb_wasm_require(body->in, value.type == MB_ANY || is_reference(value.type),
                    "type mismatch: expected a reference");
    MB_EMIT(body, "%s = (%s == 0) as u32;\n", result.text, value.text);
}

bool mb_wasm_value(struct mb_body *body, unsigned opcode)
{
    if (opcode == MB_DROP)
        (void)mb_wasm_pop(body, MB_ANY);
    else if (opcode == MB_SELECT || opcode == MB_SELECT_TYPED)
        select_one(body, opcode == MB_SELECT_TYPED);
    else if (opcode >= MB_LOCAL_GET && opcode <= MB_LOCAL_TEE)
        use_local(body, opcode);
    else if (opcode == MB_GLOBAL_GET || opcode == MB_GLOBAL_SET)
        use_global(body, opcode);
    else if (opcode >= MB_I32_CONST && opcode <= MB_F64_CONST)
        push_number(body, opcode);
    else if (opcode == MB_REF_NULL)
        mb_wasm_push_text(body, mb_wasm_take_reference_type(body->in), "0u32");
    else if (opcode == MB_REF_IS_NULL)
        test_null(body);
    else if (opcode == MB_REF_FUNC)
        push_function(body);
    else
        return false;
    return true;
}

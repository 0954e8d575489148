/* Calls, and the instructions that only move values: variables, constants and select. */
#include "bytecode/wasm/decode/validate.h"

static void finish_call(struct mb_validator *v, const struct mb_signature *type)
{
    v->operands.count = mb_wasm_peek_all(v, type->params);
    mb_wasm_push_all(v, type->results);
    mb_wasm_count_moves(v, type->params);
    mb_wasm_count_moves(v, type->results);
    v->calls = true;
}

bool mb_wasm_call(struct mb_validator *v, unsigned opcode)
{
    struct mb_module *module = v->module;
    if (opcode == MB_CALL) {
        v->now.index = mb_wasm_take_index(v->in, module->functions.count, "function");
        if (!v->in->failed)
            finish_call(v, mb_type_of(module, v->now.index));
    } else if (opcode == MB_CALL_INDIRECT) {
        uint32_t type = mb_wasm_take_index(v->in, module->types.count, "type");
        v->now.index = mb_wasm_take_index(v->in, module->tables.count, "table");
        if (v->in->failed)
            return true;
        v->now.value = module->types.items[type].twin;
        (void)mb_wasm_pop(v, 'i');
        mb_wasm_require(v->in, module->tables.items[v->now.index].element == 'r',
                        "type mismatch: a call through a table of externref");
        module->types.items[v->now.value].called_indirectly = true;
        finish_call(v, &module->types.items[type]);
    }
    return opcode == MB_CALL || opcode == MB_CALL_INDIRECT;
}

static bool is_reference(char type)
{
    return type == 'r' || type == 'x';
}

static void select_one(struct mb_validator *v, bool typed)
{
    char type = MB_ANY;
    if (typed && mb_wasm_require(v->in, mb_wasm_take_u32(v->in) == 1, "select has one result"))
        type = mb_wasm_take_type(v->in);
    (void)mb_wasm_pop(v, 'i');
    char second = mb_wasm_pop(v, type);
    type = typed ? type : second;
    char first = mb_wasm_pop(v, type);
    type = type == MB_ANY ? first : type;
    mb_wasm_require(v->in, typed || !is_reference(type), "type mismatch: select of references");
    mb_wasm_push(v, type);
    v->now.opcode = MB_SELECT;
}

static void use_local(struct mb_validator *v, unsigned opcode)
{
    v->now.index = mb_wasm_take_index(v->in, v->body.locals.count, "local");
    if (v->in->failed)
        return;
    char type = v->body.locals.items[v->now.index];
    if (opcode != MB_LOCAL_GET) {
        (void)mb_wasm_pop(v, type);
        mb_wasm_reckon(v, v->operands.count);
    }
    if (opcode != MB_LOCAL_SET)
        mb_wasm_push_unreckoned(v, type);
}

static void use_global(struct mb_validator *v, unsigned opcode)
{
    v->now.index = mb_wasm_take_index(v->in, v->module->globals.count, "global");
    if (v->in->failed)
        return;
    const struct mb_global *global = &v->module->globals.items[v->now.index];
    if (opcode == MB_GLOBAL_GET) {
        mb_wasm_push(v, global->type);
        return;
    }
    mb_wasm_require(v->in, global->is_mutable, "global %u is immutable", v->now.index);
    (void)mb_wasm_pop(v, global->type);
}

static void push_constant(struct mb_validator *v, char type)
{
    v->now.opcode = MB_CONST;
    v->now.type = type;
    mb_wasm_push_unreckoned(v, type);
}

static void push_function(struct mb_validator *v)
{
    struct mb_module *module = v->module;
    uint32_t function = mb_wasm_take_index(v->in, module->functions.count, "function");
    if (!v->in->failed && mb_wasm_require(v->in, module->functions.items[function].declared,
                                          "undeclared function reference %u", function))
        v->now.value = mb_wasm_refer_to(module, function);
    push_constant(v, 'r');
}

static void test_null(struct mb_validator *v)
{
    char type = mb_wasm_pop(v, MB_ANY);
    mb_wasm_require(v->in, type == MB_ANY || is_reference(type),
                    "type mismatch: expected a reference");
    mb_wasm_push(v, 'i');
    v->now.opcode = MB_I32_EQZ;
}

bool mb_wasm_value(struct mb_validator *v, unsigned opcode)
{
    if (opcode == MB_DROP)
        (void)mb_wasm_pop(v, MB_ANY);
    else if (opcode == MB_SELECT || opcode == MB_SELECT_TYPED)
        select_one(v, opcode == MB_SELECT_TYPED);
    else if (opcode >= MB_LOCAL_GET && opcode <= MB_LOCAL_TEE)
        use_local(v, opcode);
    else if (opcode == MB_GLOBAL_GET || opcode == MB_GLOBAL_SET)
        use_global(v, opcode);
    else if (opcode >= MB_I32_CONST && opcode <= MB_F64_CONST)
        push_constant(v, mb_wasm_take_number(v->in, opcode, &v->now.value));
    else if (opcode == MB_REF_NULL)
        push_constant(v, mb_wasm_take_reference_type(v->in));
    else if (opcode == MB_REF_IS_NULL)
        test_null(v);
    else if (opcode == MB_REF_FUNC)
        push_function(v);
    else
        return false;
    return true;
}

/* The three kinds of function in the IR: the module's own, its imports, and the ways in. */
#include "bytecode/wasm/lower/lower.h"

#include "bytecode/wasm/ir/narrow.h"
#include "bytecode/wasm/lower/emit.h"

static void move_slot(struct mb_emitter *e, char type, size_t slot, unsigned reg, bool stores)
{
    struct mb_place place = mb_in_instance(type, mb_slot_field(slot));
    if (stores)
        mb_emit_store(e, place, reg);
    else
        mb_emit_load(e, reg, place);
}

/* A call between the host's way of passing values, in slots, and the module's. */
static void adapt(struct mb_emitter *e, const struct mb_signature *type, unsigned form,
                  uint32_t callee)
{
    bool to_host = form == MB_IR_CALL_HOST;
    struct mb_passing used = {0};
    for (size_t i = 0; type->params[i] != '\0'; i++) {
        unsigned reg = mb_pass(&used, type->params[i]);
        if (reg != MB_IN_FRAME)
            move_slot(e, type->params[i], i, reg, to_host);
    }
    mb_emit_with(e, form, 0, (int32_t)callee);
    if (type->results[0] != '\0')
        move_slot(e, type->results[0], 0, mb_result_register(type->results[0]), !to_host);
}

static struct mb_ir_function lower_adapter(const struct mb_module *module, uint32_t number,
                                           struct mb_arena *arena)
{
    struct mb_emitter e = {arena};
    size_t export = number - module->functions.count;
    int64_t callee = -1;
    if (number < module->imported_functions)
        adapt(&e, mb_type_of(module, number), MB_IR_CALL_HOST,
              MB_IR_ROUTINES + module->functions.items[number].import - 1);
    else if (export == module->exports.count)
        callee = module->start;
    else if (module->exports.items[export].kind == MB_FUNCTION)
        callee = module->exports.items[export].index;
    if (callee >= 0)
        adapt(&e, mb_type_of(module, (uint32_t)callee), MB_IR_CALL, (uint32_t)callee);
    mb_emit_direct(&e, MB_IR_RETURN, 0, 0);
    return mb_emit_finish(&e, 0);
}

struct mb_ir_function mb_wasm_lower(const struct mb_module *module, uint32_t number, bool metered,
                                    struct mb_arena *arena)
{
    if (number < module->imported_functions || number >= module->functions.count)
        return lower_adapter(module, number, arena);
    struct mb_steps f = {arena, metered};
    mb_lower_build(&f, module, number);
    mb_lower_find_webs(&f);
    mb_lower_allocate(&f);
    struct mb_ir_function function = mb_lower_generate(&f);
    mb_ir_find_narrow(&function);
    return function;
}

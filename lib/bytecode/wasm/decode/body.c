/* A function from its locals to its end, and what it is charged. */
#include "bytecode/wasm/decode/validate.h"

#include <string.h>

/* A frame is reckoned from the module alone, so a recursion ends at the same depth everywhere. */
enum { FRAME_BYTES = 32, VALUE_BYTES = 8 };
enum { STEPS_FOR_A_LOCAL = 8 };

static void take_locals(struct mb_validator *v, const struct mb_signature *type)
{
    struct mb_cursor *in = v->in;
    (void)mb_wasm_spend(v, strlen(type->params) * STEPS_FOR_A_LOCAL);
    for (const char *param = type->params; *param != '\0'; param++)
        MB_PUSH(v->arena, &v->body.locals, *param);
    for (uint32_t runs = mb_wasm_take_count(in, UINT32_MAX, "locals"); runs > 0 && !in->failed;
         runs--) {
        uint32_t count = mb_wasm_take_u32(in);
        char local = mb_wasm_take_type(in);
        mb_wasm_require(in, count <= MB_WASM_LOCALS_MAX - v->body.locals.count,
                        "there are over %d locals, mapbox's limit", MB_WASM_LOCALS_MAX);
        (void)mb_wasm_spend(v, (size_t)count * STEPS_FOR_A_LOCAL);
        for (; count > 0 && !in->failed; count--)
            MB_PUSH(v->arena, &v->body.locals, local);
    }
}

/* Every instruction costs one, but for those that only give a function its shape. The first that
 * costs anything pays for all of its basic block. */
static void record(struct mb_validator *v, bool live)
{
    unsigned opcode = v->now.opcode;
    bool shapes = opcode == MB_BLOCK || opcode == MB_LOOP || opcode == MB_ELSE || opcode == MB_END;
    if (live && v->records) {
        MB_PUSH(v->arena, &v->body.code, v->now);
        if (!shapes && v->payer == 0)
            v->payer = v->body.code.count;
        if (!shapes)
            v->body.code.items[v->payer - 1].cost++;
    }
    if (v->ends_basic_block)
        v->payer = 0;
}

static void take_instruction(struct mb_validator *v)
{
    unsigned opcode = mb_wasm_take_byte(v->in);
    if (opcode == MB_PREFIX) {
        uint32_t number = mb_wasm_take_u32(v->in);
        opcode = number <= UINT8_MAX ? MB_PREFIXED + number : opcode;
    }
    if (!mb_wasm_require(v->in, opcode != MB_SIMD_PREFIX, "SIMD is not supported"))
        return;
    bool live = opcode == MB_ELSE || opcode == MB_END ? !mb_top(v)->dead : mb_live(v);
    v->now = (struct mb_instruction){(uint16_t)opcode, .reached = mb_live(v)};
    v->ends_basic_block = false;
    if (!mb_wasm_value(v, opcode) && !mb_wasm_operator(v, opcode) && !mb_wasm_storage(v, opcode) &&
        !mb_wasm_control(v, opcode) && !mb_wasm_call(v, opcode))
        mb_wasm_require(v->in, false, "opcode 0x%s%02x is not in WebAssembly 2.0",
                        opcode >= MB_PREFIXED ? "fc" : "", opcode & UINT8_MAX);
    record(v, live);
}

static void take_body(struct mb_validator *v, uint32_t function)
{
    const struct mb_signature *type = mb_type_of(v->module, function);
    take_locals(v, type);
    MB_PUSH(v->arena, &v->body.labels, (struct mb_label){MB_BLOCK, "", type->results});
    MB_PUSH(v->arena, &v->blocks, (struct mb_construct){0});
    while (v->blocks.count > 0 && !v->in->failed)
        take_instruction(v);
    if (v->calls)
        v->body.frame = (uint32_t)(FRAME_BYTES + VALUE_BYTES * (v->body.locals.count + v->height));
}

void mb_wasm_validate_body(struct mb_module *module, uint32_t function)
{
    MB_SCOPED_ARENA(arena);
    take_body(&(struct mb_validator){module, &module->in, &arena}, function);
}

struct mb_body mb_wasm_read_body(const struct mb_module *module, uint32_t function,
                                 struct mb_arena *arena)
{
    /* What the validator notes in the module is there already. */
    struct mb_module again = *module;
    struct mb_err unused;
    struct mb_slice code = module->functions.items[function].code;
    again.in = (struct mb_cursor){code.bytes, code.bytes, code.bytes + code.size, &unused};
    again.steps = again.moves = 0;
    struct mb_validator v = {&again, &again.in, arena, .records = true};
    take_body(&v, function);
    return v.body;
}

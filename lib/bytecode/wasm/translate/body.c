/* A function from its locals to its end, and what it is charged. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

/* A frame is reckoned from the module alone, so a recursion ends at the same depth everywhere. */
enum { FRAME_BYTES = 32, VALUE_BYTES = 8 };

static void take_locals(struct mb_body *body, const struct mb_signature *type)
{
    struct mb_cursor *in = body->in;
    for (const char *param = type->params; *param != '\0'; param++)
        MB_PUSH(body->arena, &body->locals, *param);
    for (uint32_t runs = mb_wasm_take_count(in, UINT32_MAX, "locals"); runs > 0 && !in->failed;
         runs--) {
        uint32_t count = mb_wasm_take_u32(in);
        char local = mb_wasm_take_type(in);
        mb_wasm_require(in, count <= MB_WASM_LOCALS_MAX - body->locals.count,
                        "there are over %d locals, mapbox's limit", MB_WASM_LOCALS_MAX);
        for (; count > 0 && !in->failed; count--) {
            mb_wasm_write(body->module, "let mut v%zu = 0%s;\n", body->locals.count,
                          mb_wasm_rust_type(local));
            MB_PUSH(body->arena, &body->locals, local);
        }
    }
}

static void translate_instruction(struct mb_body *body)
{
    unsigned opcode = mb_wasm_take_byte(body->in);
    if (opcode == MB_PREFIX) {
        uint32_t number = mb_wasm_take_u32(body->in);
        opcode = number <= UINT8_MAX ? MB_PREFIXED + number : opcode;
    }
    if (!mb_wasm_require(body->in, opcode != MB_SIMD_PREFIX, "SIMD is not supported"))
        return;
    mb_wasm_charge(body, opcode);
    if (!mb_wasm_value(body, opcode) && !mb_wasm_operator(body, opcode) &&
        !mb_wasm_storage(body, opcode) && !mb_wasm_control(body, opcode) &&
        !mb_wasm_call(body, opcode))
        mb_wasm_require(body->in, false, "opcode 0x%s%02x is not in WebAssembly 2.0",
                        opcode >= MB_PREFIXED ? "fc" : "", opcode & UINT8_MAX);
}

void mb_wasm_translate_body(struct mb_module *module, uint32_t function)
{
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(statements);
    struct mb_bytes *whole = module->rust;
    struct mb_body body = {module, &module->in, &arena};
    const struct mb_signature *type = mb_type_of(module, function);
    mb_wasm_write_heading(module, "function", function, "", type);
    take_locals(&body, type);

    /* Only the statements tell what must be declared before them. */
    module->rust = &statements;
    MB_PUSH(&arena, &body.blocks, (struct mb_construct){MB_BLOCK, "", type->results});
    while (body.blocks.count > 0 && !module->in.failed)
        translate_instruction(&body);
    module->rust = whole;

    mb_wasm_declare_slots(&body);
    if (body.calls)
        mb_wasm_write(module, "let d = descend(d, %zu, f);\n",
                      FRAME_BYTES + VALUE_BYTES * (body.locals.count + body.slots.count));
    mb_wasm_write(module, "let mut " MB_VIEW_MEMORY);
    mb_bytes_add(whole, statements.data, statements.size);
    mb_wasm_write(module, "}\n");
}

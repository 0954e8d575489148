/* A function from its locals to its end. */
#include "bytecode/wasm/translate/body.h"

#include <string.h>

static void write_instruction(struct mb_writer *w, const struct mb_instruction *at)
{
    if (at->cost > 0)
        MB_EMIT(w, "f = f.pay(%u);\n", at->cost);
    if (at->opcode < MB_CALL)
        mb_rust_control(w, at);
    else if (at->opcode <= MB_GLOBAL_SET || at->opcode == MB_CONST)
        mb_rust_value(w, at);
    else if (mb_wasm_operator_types(at->opcode) != NULL)
        mb_rust_operator(w, at->opcode);
    else
        mb_rust_storage(w, at);
}

void mb_wasm_write_function(struct mb_rust *out, uint32_t function)
{
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(statements);
    struct mb_writer w = {&(struct mb_rust){out->module, &statements}, &arena,
                          mb_wasm_read_body(out->module, function, &arena)};
    const struct mb_signature *type = mb_type_of(out->module, function);
    mb_wasm_write_heading(out, "function", function, "", type);
    for (size_t i = strlen(type->params); i < w.body.locals.count; i++)
        mb_wasm_write(out, "let mut v%zu = 0%s;\n", i, mb_wasm_rust_type(w.body.locals.items[i]));

    /* Only the statements tell what must be declared before them. */
    for (size_t i = 0; i < w.body.code.count && !out->module->in.failed; i++)
        write_instruction(&w, &w.body.code.items[i]);
    w.out = out;

    mb_rust_declare_slots(&w);
    if (w.body.frame > 0)
        mb_wasm_write(out, "let d = descend(d, %u, f);\n", w.body.frame);
    mb_wasm_write(out, "let mut " MB_VIEW_MEMORY);
    mb_bytes_add(out->text, statements.data, statements.size);
    mb_wasm_write(out, "}\n");
}

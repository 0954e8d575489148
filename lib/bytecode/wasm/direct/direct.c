#include "bytecode/wasm/direct/direct.h"

#include "bytecode/wasm/instance/instance.h"
#include "bytecode/wasm/lower/lower.h"
#include "protocol/wasm_compiler.h"

int mb_wasm_load_direct(struct mb_arena *arena, const uint8_t *bytes, size_t size, bool metered,
                        struct mb_wasm_instance **loaded, struct mb_err *err)
{
    MB_SCOPED_ENCODER(encoder);
    struct mb_module *module = MB_NEW(arena, struct mb_module);
    if (!mb_processor_is_x86_64_v2())
        return mb_fail(err, MB_NOWHERE, "the direct compiler needs an x86-64-v2 processor");
    int result = mb_wasm_decode(bytes, size, arena, module, err);
    if (result < 0) {
        err->status = MB_EXIT_REFUSED;
        return result;
    }
    encoder.module = mb_instance_shape(module);
    for (uint32_t i = 0; i < encoder.module.functions; i++) {
        MB_SCOPED_ARENA(scratch);
        struct mb_ir_function function = mb_wasm_lower(module, i, metered, &scratch);
        MB_TRY(mb_encode(&encoder, &function, NULL, err));
    }
    return mb_instance_load(arena, module, &encoder, metered, loaded, err);
}

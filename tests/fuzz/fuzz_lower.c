/* Any bytes as a WebAssembly module: if it is valid, the checker accepts all that lowering makes.
 */
#include "bytecode/wasm/instance/instance.h"
#include "bytecode/wasm/lower/lower.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    struct mb_module module;
    if (mb_wasm_decode(data, size, &arena, &module, &err) < 0)
        return 0;
    for (int metered = 0; metered <= 1; metered++) {
        MB_SCOPED_ENCODER(encoder);
        encoder.module = mb_instance_shape(&module);
        for (uint32_t i = 0; i < encoder.module.functions; i++) {
            MB_SCOPED_ARENA(scratch);
            struct mb_ir_function function = mb_wasm_lower(&module, i, metered, &scratch);
            require(mb_encode(&encoder, &function, NULL, &err) == 0);
        }
    }
    return 0;
}

#include "bytecode/wasm/translate/wasm.h"

#include "bytecode/wasm/translate/rust.h"

#include <errno.h>

int mb_wasm_translate(const uint8_t *bytes, size_t size, struct mb_bytes *rust, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    struct mb_module module;
    int result = mb_wasm_decode(bytes, size, &arena, &module, err);
    if (result < 0)
        return result;
    struct mb_rust out = {&module, rust};
    mb_wasm_write(&out, MB_RUST_HEADING "use crate::{fuel::*, numbers::*, shim::*, storage::*};\n");
    for (size_t i = module.imported_functions; i < module.functions.count && !module.in.failed; i++)
        mb_wasm_write_function(&out, (uint32_t)i);
    if (!module.in.failed)
        mb_wasm_write_instance(&out);
    return module.in.failed ? -EINVAL : 0;
}

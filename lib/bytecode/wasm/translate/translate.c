#include "bytecode/wasm/translate/wasm.h"

#include "bytecode/wasm/translate/module.h"

#include <errno.h>

int mb_wasm_translate(const uint8_t *bytes, size_t size, struct mb_bytes *rust, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    struct mb_module module = {
        &arena, {bytes, bytes, bytes + size, err}, rust, .start = -1, .data_count = -1};
    mb_wasm_write(&module,
                  MB_RUST_HEADING "use crate::{fuel::*, numbers::*, shim::*, storage::*};\n");
    mb_wasm_decode(&module);
    if (!module.in.failed)
        mb_wasm_write_instance(&module);
    return module.in.failed ? -EINVAL : 0;
}

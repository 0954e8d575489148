/* Imports and exports as text, in the form that bytecode/wasm/host/loader.h describes. */
#ifndef MB_BYTECODE_WASM_DECODE_SYMBOLS_H
#define MB_BYTECODE_WASM_DECODE_SYMBOLS_H

#include "bytecode/wasm/decode/module.h"

const char *mb_wasm_symbol_type(struct mb_arena *arena, const struct mb_module *module,
                                const struct mb_extern *item);
const char *mb_wasm_symbol_name(struct mb_arena *arena, struct mb_slice name);

#endif

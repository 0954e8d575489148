/* The Rust that is being written for a module. */
#ifndef MB_BYTECODE_WASM_TRANSLATE_RUST_H
#define MB_BYTECODE_WASM_TRANSLATE_RUST_H

#include "base/bytes.h"
#include "bytecode/wasm/decode/module.h"

enum { MB_WASM_RUST_BYTES_MAX = 256 << 20 };

struct mb_rust {
    struct mb_module *module; /* its cursor fails if the text grows too long */
    struct mb_bytes *text;
};

/* body.c */
void mb_wasm_write_function(struct mb_rust *out, uint32_t function);

/* instance.c: all the Rust but the bodies. */
void mb_wasm_write_instance(struct mb_rust *out);

/* rust.c */
MB_PRINTF(2, 3) void mb_wasm_write(struct mb_rust *out, const char *format, ...);
const char *mb_wasm_rust_type(char type);
/* `fn NAME(c, d, f, EXTRA v0, ...) -> (Fuel, ...) {` */
void mb_wasm_write_heading(struct mb_rust *out, const char *name, uint32_t number,
                           const char *extra, const struct mb_signature *type);
/* Bytes as a literal. */
void mb_wasm_write_literal(struct mb_rust *out, struct mb_slice bytes);

#endif

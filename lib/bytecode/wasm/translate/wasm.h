/* WebAssembly 2.0 without SIMD, to safe Rust. */
#ifndef MB_BYTECODE_WASM_TRANSLATE_WASM_H
#define MB_BYTECODE_WASM_TRANSLATE_WASM_H

#include "base/bytes.h"
#include "base/error.h"

#include <stdint.h>

/* The first line of every translation. No other has a # or a !, and so no attribute or macro. */
#define MB_RUST_HEADING "#![forbid(unsafe_code)]\n"

/* Decodes and validates a module, and adds the text of guest.rs to `rust`. Pure. */
int mb_wasm_translate(const uint8_t *bytes, size_t size, struct mb_bytes *rust, struct mb_err *err);

#endif

/* The one bounded reader of a module's bytes.
 *
 * The first fault sticks. After it every read gives zero, so a caller need look for it only before
 * it uses an index, and in the condition of a loop. */
#ifndef MB_BYTECODE_WASM_DECODE_CURSOR_H
#define MB_BYTECODE_WASM_DECODE_CURSOR_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct mb_cursor {
    const uint8_t *start, *at, *end;
    struct mb_err *err;
    bool failed;
};

struct mb_slice {
    const uint8_t *bytes;
    uint32_t size;
};

/* Unless `holds`, notes the fault and where it is. Returns whether all is still well. */
MB_PRINTF(3, 4) bool mb_wasm_require(struct mb_cursor *in, bool holds, const char *format, ...);

uint8_t mb_wasm_take_byte(struct mb_cursor *in);
uint32_t mb_wasm_take_u32(struct mb_cursor *in);
int64_t mb_wasm_take_signed(struct mb_cursor *in, unsigned bits);
uint64_t mb_wasm_take_fixed(struct mb_cursor *in, unsigned bytes);
/* The length of a vector, none of whose items is empty. */
uint32_t mb_wasm_take_count(struct mb_cursor *in, uint32_t most, const char *what);
/* Less than `count`, unless the cursor has failed. */
uint32_t mb_wasm_take_index(struct mb_cursor *in, size_t count, const char *what);
struct mb_slice mb_wasm_take_bytes(struct mb_cursor *in);
struct mb_slice mb_wasm_take_name(struct mb_cursor *in);

/* A type is a letter: i32, i64, f32, f64, funcref and externref are i, l, f, d, r and x. */
char mb_wasm_take_type(struct mb_cursor *in);
char mb_wasm_take_reference_type(struct mb_cursor *in);
const char *mb_wasm_type_name(char type);

/* Reads a size, and lets nothing beyond it be read. Returns what mb_wasm_leave needs. */
const uint8_t *mb_wasm_enter(struct mb_cursor *in);
void mb_wasm_leave(struct mb_cursor *in, const uint8_t *outer_end, const char *what);

#endif

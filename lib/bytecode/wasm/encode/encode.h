/* The encoder: IR to the machine code that ir/forms.h gives for it. It is trusted. */
#ifndef MB_BYTECODE_WASM_ENCODE_ENCODE_H
#define MB_BYTECODE_WASM_ENCODE_ENCODE_H

#include "base/bytes.h"
#include "base/error.h"
#include "bytecode/wasm/ir/ir.h"

/* So that 32 bits reach from any place in it to any other. */
enum { MB_CODE_BYTES_MAX = 1 << 30 };

/* The code of a module, so far. Set `module`, and leave the rest zero. */
struct mb_encoder {
    struct mb_ir_module module;
    struct mb_bytes code;
    struct mb_bytes entries; /* a uint32_t for each function: where it starts in `code` */
    struct mb_bytes calls;   /* the displacements that are yet to be filled in */
};

void mb_encoder_free(struct mb_encoder *encoder);
/* Declares one that is freed at the end of its scope. */
#define MB_SCOPED_ENCODER(name) \
    __attribute__((cleanup(mb_encoder_free))) struct mb_encoder name = {0}

/* Adds the next function, if the checker accepts it. If `places` is not NULL, it gets the offset in
 * `code` of each instruction, and then that of their end. */
int mb_encode(struct mb_encoder *encoder, const struct mb_ir_function *function, uint32_t *places,
              struct mb_err *err);

/* Pages that can be read and executed. They were never writable and executable at once. */
struct mb_code {
    const uint8_t *start;
    size_t size;
};

/* Once every function has been added: links the calls, maps the code, and stores the address of
 * each function in `entries`. */
int mb_encoder_finish(struct mb_encoder *encoder, struct mb_code *code, uint64_t *entries,
                      struct mb_err *err);

#endif

/* One instruction's bytes, with blanks for what depends on where other code lies. */
#ifndef MB_BYTECODE_WASM_ENCODE_INTERNAL_H
#define MB_BYTECODE_WASM_ENCODE_INTERNAL_H

#include "bytecode/wasm/ir/ir.h"

#include <stdbool.h>

enum { MB_ENCODED_BYTES_MAX = 64, MB_CODE_ALIGNMENT = 16 };

/* A displacement, counted from its own end. */
struct mb_blank {
    enum { MB_TO_LABEL, MB_TO_FUNCTION, MB_TO_OFFSETS } to;
    uint8_t at, size;
};

struct mb_encoded {
    uint8_t bytes[MB_ENCODED_BYTES_MAX];
    uint8_t size, blank_count;
    struct mb_blank blanks[2];
};

/* What an instruction's bytes depend on, besides itself. */
struct mb_setting {
    uint32_t functions, frame;
    uint8_t padding; /* up to the next multiple of MB_CODE_ALIGNMENT */
    bool near;       /* its label is within the reach of one byte */
};

/* instruction.c. Both replace what `out` held. */
void mb_encode_entry(struct mb_encoded *out, uint32_t frame);
void mb_encode_instruction(struct mb_encoded *out, const struct mb_ir_instruction *instruction,
                           const struct mb_setting *setting);

#endif

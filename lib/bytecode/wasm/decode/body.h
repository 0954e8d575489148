/* A valid function, as both compilers read it: without the code that cannot be reached, and with
 * what it is charged in instructions and in stack. */
#ifndef MB_BYTECODE_WASM_DECODE_BODY_H
#define MB_BYTECODE_WASM_DECODE_BODY_H

#include "bytecode/wasm/decode/module.h"
#include "bytecode/wasm/decode/opcodes.h"

/* Some opcodes stand for others: MB_BR to label 0 for `return`, MB_SELECT for both of its kind,
 * MB_I32_EQZ for `ref.is_null`, and MB_CONST for every number and reference. */
struct mb_instruction {
    uint16_t opcode;
    char type;      /* of a constant */
    bool reached;   /* false for an `else` or an `end` that only a branch gets beyond */
    uint32_t cost;  /* of the basic block that starts here, to be paid first; or 0 */
    uint32_t index; /* a label, function, local, global or table; br_table's first in `targets` */
    /* A constant's bits, an offset in memory, a segment, the table that is copied from, the twin of
     * call_indirect's type, or how many targets precede br_table's default. */
    uint64_t value;
};

struct mb_label {
    unsigned opcode; /* MB_BLOCK, MB_LOOP, MB_IF, or MB_ELSE for an `if` that has one */
    const char *params, *results; /* a letter for each type */
    uint32_t height;              /* of the operands that are not its own */
    uint32_t level;               /* how many blocks are around it */
    bool targeted;                /* never set for label 0 */
};

struct mb_body {
    MB_LIST(char) locals; /* the parameters are first */
    MB_LIST(struct mb_instruction) code;
    MB_LIST(struct mb_label) labels; /* label 0 is the function itself */
    MB_LIST(uint32_t) targets;       /* labels */
    uint32_t frame;                  /* bytes of stack that it is charged: none unless it calls */
};

/* Requires: the module was decoded without a fault, and the function is not an import. */
struct mb_body mb_wasm_read_body(const struct mb_module *module, uint32_t function,
                                 struct mb_arena *arena);

static inline const char *mb_branch_types(const struct mb_label *target)
{
    return target->opcode == MB_LOOP ? target->params : target->results;
}

/* The loads and stores, from MB_FIRST_LOAD on. */
extern const struct mb_access {
    char type;
    uint8_t log_size; /* of its bytes in memory */
    bool is_signed;
} mb_wasm_accesses[];

/* Those of the operands and then of the result; NULL unless it computes, compares or converts. */
const char *mb_wasm_operator_types(unsigned opcode);

#endif

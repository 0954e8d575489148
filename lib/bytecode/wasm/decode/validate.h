/* What the files of the decoder share. */
#ifndef MB_BYTECODE_WASM_DECODE_VALIDATE_H
#define MB_BYTECODE_WASM_DECODE_VALIDATE_H

#include "bytecode/wasm/decode/body.h"

#define MB_ANY '?' /* the type of what unreachable code takes from an empty stack */

struct mb_construct {
    uint32_t label;
    bool unreachable; /* from here to its end */
    bool dead;        /* all of it */
};

struct mb_validator {
    struct mb_module *module;
    struct mb_cursor *in;
    struct mb_arena *arena;
    struct mb_body body;
    bool records; /* body.code is wanted */
    struct mb_instruction now;
    bool ends_basic_block; /* `now` does */
    size_t payer;          /* the instruction that pays for this basic block, from 1 */
    MB_LIST(char) operands;
    MB_LIST(struct mb_construct) blocks;
    size_t height; /* the operands that the frame is charged for */
    bool calls;
};

static inline struct mb_construct *mb_top(const struct mb_validator *v)
{
    return &v->blocks.items[v->blocks.count - 1];
}

static inline bool mb_live(const struct mb_validator *v)
{
    return !mb_top(v)->unreachable && !mb_top(v)->dead && !v->in->failed;
}

/* segments.c */

/* Reads the operand of one of the four constant opcodes, and returns its type. */
char mb_wasm_take_number(struct mb_cursor *in, unsigned opcode, uint64_t *bits);
struct mb_constant mb_wasm_take_constant(struct mb_module *module, char type);
/* Notes that there is a reference to the function, and returns it. */
uint32_t mb_wasm_refer_to(struct mb_module *module, uint32_t function);
void mb_wasm_decode_element_segment(struct mb_module *module);
void mb_wasm_decode_data_segment(struct mb_module *module);

/* body.c */

void mb_wasm_validate_body(struct mb_module *module, uint32_t function);

/* operands.c */

/* Each adds to work that the module has cost, which has a limit. */
bool mb_wasm_spend(struct mb_validator *v, size_t steps);
void mb_wasm_count_moves(struct mb_validator *v, const char *types);
/* Charges the frame for this many operands. */
void mb_wasm_reckon(struct mb_validator *v, size_t height);
/* A constant or a local is charged only if a block's edge or a local.set finds it there. */
void mb_wasm_push_unreckoned(struct mb_validator *v, char type);
void mb_wasm_push(struct mb_validator *v, char type);
void mb_wasm_push_all(struct mb_validator *v, const char *types);
char mb_wasm_pop(struct mb_validator *v, char type);
/* Checks the types of the topmost, and returns the height of the first. */
size_t mb_wasm_peek_all(struct mb_validator *v, const char *types);

/* Each validates one instruction, or returns false if the opcode is not its own. */

bool mb_wasm_control(struct mb_validator *v, unsigned opcode);
bool mb_wasm_call(struct mb_validator *v, unsigned opcode);
bool mb_wasm_value(struct mb_validator *v, unsigned opcode);
bool mb_wasm_storage(struct mb_validator *v, unsigned opcode);
bool mb_wasm_operator(struct mb_validator *v, unsigned opcode);

#endif

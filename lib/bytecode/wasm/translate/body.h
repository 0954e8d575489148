/* The Rust for one function.
 *
 * In the Rust, c is the instance, m its memory, f the fuel and d the stack that is left. Local N is
 * vN. The operand at height N is its type's letter and _N, but that a constant or a local is
 * copied there only when it has to be. Each block is a loop that is left by `break`. */
#ifndef MB_BYTECODE_WASM_TRANSLATE_BODY_H
#define MB_BYTECODE_WASM_TRANSLATE_BODY_H

#include "bytecode/wasm/decode/body.h"
#include "bytecode/wasm/translate/rust.h"

/* After whatever may have made the memory grow. */
#define MB_VIEW_MEMORY "m = c.memory.view();\n"

struct mb_operand {
    char type;
    char text[47];
};

struct mb_writer {
    struct mb_rust *out;
    struct mb_arena *arena;
    struct mb_body body;
    MB_LIST(struct mb_operand) operands;
    size_t settled;         /* the operands below this are all in their own variables */
    MB_LIST(uint8_t) slots; /* for each height, a bit for each type that was there */
};

#define MB_EMIT(w, ...) mb_wasm_write((w)->out, __VA_ARGS__)

/* operands.c */

/* The variable of that type at that height. */
struct mb_operand mb_rust_slot(struct mb_writer *w, char type, size_t height);
/* Returns the variable, which the caller assigns. */
struct mb_operand mb_rust_push(struct mb_writer *w, char type);
void mb_rust_push_all(struct mb_writer *w, const char *types);
/* One that is this text, until it is settled. */
MB_PRINTF(3, 4) void mb_rust_push_text(struct mb_writer *w, char type, const char *format, ...);
struct mb_operand mb_rust_pop(struct mb_writer *w);
void mb_rust_cut_to(struct mb_writer *w, size_t height);
void mb_rust_settle(struct mb_writer *w);
void mb_rust_declare_slots(struct mb_writer *w);

/* Each translates one instruction of its family. */

void mb_rust_control(struct mb_writer *w, const struct mb_instruction *at);
void mb_rust_value(struct mb_writer *w, const struct mb_instruction *at);
void mb_rust_storage(struct mb_writer *w, const struct mb_instruction *at);
void mb_rust_operator(struct mb_writer *w, unsigned opcode);

#endif

/* One function, validated and translated in a single pass.
 *
 * In the Rust, c is the instance, m its memory, f the fuel and d the stack that is left. Local N is
 * vN. The operand at height N is its type's letter and _N, but that a constant or a local is
 * copied there only when it has to be. Each block is a loop that is left by `break`. */
#ifndef MB_BYTECODE_WASM_TRANSLATE_BODY_H
#define MB_BYTECODE_WASM_TRANSLATE_BODY_H

#include "bytecode/wasm/translate/module.h"
#include "bytecode/wasm/translate/opcodes.h"

#define MB_ANY '?' /* the type of what unreachable code takes from an empty stack */
/* After whatever may have made the memory grow. */
#define MB_VIEW_MEMORY "m = c.memory.view();\n"

struct mb_operand {
    char type;
    char text[47];
};

struct mb_construct {
    unsigned opcode; /* MB_BLOCK, MB_LOOP, MB_IF or MB_ELSE */
    const char *params, *results;
    size_t height;    /* of the operands that are not its own */
    size_t label_at;  /* in the Rust */
    bool unreachable; /* from here to its end */
    bool dead;        /* all of it */
    bool targeted;
};

struct mb_body {
    struct mb_module *module;
    struct mb_cursor *in;
    struct mb_arena *arena;
    MB_LIST(char) locals;
    MB_LIST(struct mb_operand) operands;
    MB_LIST(struct mb_construct) blocks;
    size_t settled;         /* the operands below this are all in their own variables */
    MB_LIST(uint8_t) slots; /* for each height, a bit for each type that was there */
    size_t cost, cost_at;   /* of the basic block, and where that goes in the Rust */
    bool calls;
};

/* operands.c */

static inline struct mb_construct *mb_top(const struct mb_body *body)
{
    return &body->blocks.items[body->blocks.count - 1];
}
/* Is Rust being written? It is not for code that cannot be reached. */
static inline bool mb_live(const struct mb_body *body)
{
    return !mb_top(body)->unreachable && !mb_top(body)->dead && !body->in->failed;
}
#define MB_EMIT(body, ...) (mb_live(body) ? mb_wasm_write((body)->module, __VA_ARGS__) : (void)0)

/* The variable of that type at that height. */
struct mb_operand mb_wasm_slot(struct mb_body *body, char type, size_t height);
/* Returns the variable, which the caller assigns. */
struct mb_operand mb_wasm_push(struct mb_body *body, char type);
void mb_wasm_push_all(struct mb_body *body, const char *types);
/* One that is this text, until it is settled. */
MB_PRINTF(3, 4) void mb_wasm_push_text(struct mb_body *body, char type, const char *format, ...);
struct mb_operand mb_wasm_pop(struct mb_body *body, char type);
/* Checks the types of the topmost, and returns the height of the first. */
size_t mb_wasm_peek_all(struct mb_body *body, const char *types);
void mb_wasm_cut_to(struct mb_body *body, size_t height);
void mb_wasm_settle(struct mb_body *body);
/* Adds to the work that the module has cost, which has a limit. */
bool mb_wasm_spend(struct mb_body *body, size_t steps);
void mb_wasm_declare_slots(struct mb_body *body);

/* fuel.c */

void mb_wasm_charge(struct mb_body *body, unsigned opcode);
void mb_wasm_end_basic_block(struct mb_body *body);

/* body.c */

/* Each translates one instruction, or returns false if the opcode is not its own. */

bool mb_wasm_control(struct mb_body *body, unsigned opcode);
bool mb_wasm_call(struct mb_body *body, unsigned opcode);
bool mb_wasm_value(struct mb_body *body, unsigned opcode);
bool mb_wasm_storage(struct mb_body *body, unsigned opcode);
bool mb_wasm_operator(struct mb_body *body, unsigned opcode);

#endif

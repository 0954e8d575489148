/* Making steps. A constant or a local stays on the operand stack as itself until it must be copied,
 * and an instruction may take the last step back and absorb it. */
#ifndef MB_BYTECODE_WASM_LOWER_BUILD_H
#define MB_BYTECODE_WASM_LOWER_BUILD_H

#include "bytecode/wasm/lower/steps.h"

struct mb_builder {
    struct mb_steps *f;
    const struct mb_module *module;
    struct mb_body body;
    MB_LIST(struct mb_value) operands;
    size_t settled; /* the operands below this are all in their own variables */
    uint16_t depth;
    uint32_t loop; /* the label's step, of the last loop to open; 0 once it has closed */
    struct mb_detour *detours; /* for each of the body's labels */
};

/* The way from a br_table to one of its targets, on which the operands are moved. */
struct mb_detour {
    uint32_t table; /* the br_table's first target, from 1 */
    uint32_t label;
};

/* operands.c */

void mb_build_step(struct mb_builder *b, struct mb_step step);
/* Adds the step, and pushes its result. */
void mb_build_result(struct mb_builder *b, char type, struct mb_step step);
struct mb_value mb_build_constant(struct mb_builder *b, char type, uint64_t bits);
struct mb_value mb_build_local(const struct mb_builder *b, uint32_t index);
/* The variable of that type at that height. */
struct mb_value mb_build_operand(struct mb_builder *b, char type, size_t height);
void mb_build_push(struct mb_builder *b, struct mb_value value);
struct mb_value mb_build_pop(struct mb_builder *b);
void mb_build_cut_to(struct mb_builder *b, size_t height);
void mb_build_move(struct mb_builder *b, struct mb_value to, struct mb_value from);
void mb_build_settle(struct mb_builder *b);
/* The last step, if it made this operand, which has been popped; or else NULL. */
struct mb_step *mb_build_maker(const struct mb_builder *b, struct mb_value operand);
void mb_build_set_local(struct mb_builder *b, uint32_t index);

/* arithmetic.c */

void mb_build_operator(struct mb_builder *b, unsigned opcode, const char *types);
/* Pops a condition, and returns a step with the test that it is not zero. */
struct mb_step mb_build_test(struct mb_builder *b);
void mb_build_select(struct mb_builder *b);

/* control.c */

void mb_build_control(struct mb_builder *b, const struct mb_instruction *at);

#endif

/* Writing instructions of the IR. Registers are numbered as the allocator numbers them.
 *
 * An i32 in a register always has its upper half zero. rax and MB_XMM_WORK hold what is being
 * computed; rcx and MB_XMM_SPARE hold a second operand or an address. */
#ifndef MB_BYTECODE_WASM_LOWER_EMIT_H
#define MB_BYTECODE_WASM_LOWER_EMIT_H

#include "bytecode/wasm/lower/steps.h"

/* Where a value is: a mode of the IR, or these. */
enum { MB_PLACE_CONSTANT = 0x80, MB_PLACE_NONE };

struct mb_place {
    uint8_t mode, reg;
    char type;
    int32_t disp;
    uint64_t bits; /* of a constant */
};

struct mb_emitter {
    struct mb_arena *arena;
    MB_LIST(struct mb_ir_instruction) code;
    MB_LIST(uint32_t) labels;
    uint32_t traps[MB_IR_TRAPS]; /* a label for each that is used, from 1 */
};

static inline struct mb_place mb_in_register(char type, unsigned reg)
{
    return (struct mb_place){MB_IR_DIRECT, (uint8_t)reg, type};
}

static inline struct mb_place mb_in_instance(char type, int32_t field)
{
    return (struct mb_place){MB_IR_INSTANCE, 0, type, field};
}

static inline struct mb_place mb_known(char type, uint64_t bits)
{
    return (struct mb_place){MB_PLACE_CONSTANT, 0, type, .bits = bits};
}

static inline bool mb_is_register(struct mb_place place, unsigned reg)
{
    return place.mode == MB_IR_DIRECT && place.reg == reg;
}

static inline bool mb_fits(struct mb_place place)
{
    return place.mode == MB_PLACE_CONSTANT && mb_is_immediate(place.type, place.bits);
}

/* emit.c */

/* Returns the instruction, which is good until the next. */
struct mb_ir_instruction *mb_emit(struct mb_emitter *e, unsigned form, unsigned reg,
                                  struct mb_place rm);
/* The same, with a register for r/m. */
struct mb_ir_instruction *mb_emit_direct(struct mb_emitter *e, unsigned form, unsigned reg,
                                         unsigned rm);
/* A form with an immediate, on a register. */
void mb_emit_with(struct mb_emitter *e, unsigned form, unsigned rm, int32_t imm);
uint32_t mb_emit_new_label(struct mb_emitter *e);
void mb_emit_label(struct mb_emitter *e, uint32_t label);
uint32_t mb_emit_trap_label(struct mb_emitter *e, enum mb_ir_trap trap);
void mb_emit_jump(struct mb_emitter *e, uint32_t label);
void mb_emit_branch(struct mb_emitter *e, unsigned condition, uint32_t label);
void mb_emit_trap_if(struct mb_emitter *e, unsigned condition, enum mb_ir_trap trap);
/* These three keep the flags. A constant float goes by way of rax, and a move within memory too. */
void mb_emit_load(struct mb_emitter *e, unsigned reg, struct mb_place from);
void mb_emit_store(struct mb_emitter *e, struct mb_place to, unsigned reg);
void mb_emit_move(struct mb_emitter *e, struct mb_place to, struct mb_place from);
/* Its own register, or else `spare` with it loaded. */
unsigned mb_emit_in_register(struct mb_emitter *e, struct mb_place place, unsigned spare);
/* As an r/m operand: a constant is loaded into the spare register of its kind. */
struct mb_place mb_emit_operand(struct mb_emitter *e, struct mb_place place);
/* The register in which to compute a result, while `kept` is still to be read. */
unsigned mb_work_register(struct mb_place result, struct mb_place kept);
/* Adds the traps that were used, and gives up the code. */
struct mb_ir_function mb_emit_finish(struct mb_emitter *e, uint32_t frame);

/* A step, and where its values are. */
struct mb_placed {
    const struct mb_step *step;
    struct mb_place result, in[MB_INPUTS];
};

/* integers.c */

void mb_emit_sum(struct mb_emitter *e, const struct mb_placed *p);
void mb_emit_binary(struct mb_emitter *e, const struct mb_placed *p);
void mb_emit_integer_operator(struct mb_emitter *e, const struct mb_placed *p);

/* division.c */

void mb_emit_division(struct mb_emitter *e, const struct mb_placed *p);

/* floats.c: an operator with a float for its operand or its result. */

void mb_emit_float_operator(struct mb_emitter *e, const struct mb_placed *p);

/* choices.c */

/* Sets the flags by the step's test. */
void mb_emit_test(struct mb_emitter *e, const struct mb_placed *p);
void mb_emit_compare(struct mb_emitter *e, const struct mb_placed *p);
void mb_emit_select(struct mb_emitter *e, const struct mb_placed *p);

/* memory.c */

/* The operand for an address and an offset. It may use rcx, and set the flags. */
struct mb_place mb_emit_address(struct mb_emitter *e, struct mb_place address, uint32_t offset);
void mb_emit_access(struct mb_emitter *e, const struct mb_placed *p);

#endif

/* Single instructions, labels and moves. */
#include "bytecode/wasm/lower/emit.h"

struct mb_ir_instruction *mb_emit(struct mb_emitter *e, unsigned form, unsigned reg,
                                  struct mb_place rm)
{
    MB_PUSH(e->arena, &e->code,
            (struct mb_ir_instruction){(uint16_t)form, .reg = reg % MB_XMM0, .mode = rm.mode,
                                       .rm = rm.reg % MB_XMM0, .disp = rm.disp});
    return &e->code.items[e->code.count - 1];
}

struct mb_ir_instruction *mb_emit_direct(struct mb_emitter *e, unsigned form, unsigned reg,
                                         unsigned rm)
{
    return mb_emit(e, form, reg, mb_in_register('i', rm));
}

void mb_emit_with(struct mb_emitter *e, unsigned form, unsigned rm, int32_t imm)
{
    mb_emit_direct(e, form, 0, rm)->imm = imm;
}

uint32_t mb_emit_new_label(struct mb_emitter *e)
{
    MB_PUSH(e->arena, &e->labels, 0);
    return (uint32_t)e->labels.count - 1;
}

void mb_emit_label(struct mb_emitter *e, uint32_t label)
{
    e->labels.items[label] = (uint32_t)e->code.count;
}

uint32_t mb_emit_trap_label(struct mb_emitter *e, enum mb_ir_trap trap)
{
    if (e->traps[trap] == 0)
        e->traps[trap] = mb_emit_new_label(e) + 1;
    return e->traps[trap] - 1;
}

void mb_emit_jump(struct mb_emitter *e, uint32_t label)
{
    mb_emit_with(e, MB_IR_JUMP, 0, (int32_t)label);
}

void mb_emit_branch(struct mb_emitter *e, unsigned condition, uint32_t label)
{
    struct mb_ir_instruction *branch = mb_emit_direct(e, MB_IR_BRANCH, 0, 0);
    branch->condition = (uint8_t)condition;
    branch->imm = (int32_t)label;
}

void mb_emit_trap_if(struct mb_emitter *e, unsigned condition, enum mb_ir_trap trap)
{
    mb_emit_branch(e, condition, mb_emit_trap_label(e, trap));
}

static void load_integer(struct mb_emitter *e, unsigned reg, uint64_t bits)
{
    if (bits <= UINT32_MAX || mb_is_immediate('l', bits)) {
        mb_emit_with(e, bits <= UINT32_MAX ? MB_IR_MOV32_IMM : MB_IR_MOV64_IMM, reg, (int32_t)bits);
        return;
    }
    struct mb_ir_instruction *move = mb_emit_direct(e, MB_IR_CONSTANT64, reg, 0);
    move->imm = (int32_t)(bits >> 32);
    move->disp = (int32_t)bits;
}

void mb_emit_load(struct mb_emitter *e, unsigned reg, struct mb_place from)
{
    bool is_float = reg >= MB_XMM0, wide = mb_is_wide(from.type);
    if (from.mode == MB_PLACE_CONSTANT && is_float && from.bits == 0) {
        mb_emit_direct(e, MB_IR_XORPS, reg, reg);
    } else if (from.mode == MB_PLACE_CONSTANT) {
        load_integer(e, is_float ? MB_RAX : reg, from.bits);
        if (is_float)
            mb_emit_direct(e, wide ? MB_IR_MOVQ : MB_IR_MOVD, reg, MB_RAX);
    } else if (!mb_is_register(from, reg)) {
        mb_emit(e,
                !is_float                   ? MB_IR_MOV32 + wide
                : from.mode == MB_IR_DIRECT ? MB_IR_MOVAPS
                : wide                      ? MB_IR_MOVSD
                                            : MB_IR_MOVSS,
                reg, from);
    }
}

void mb_emit_store(struct mb_emitter *e, struct mb_place to, unsigned reg)
{
    bool wide = mb_is_wide(to.type);
    if (to.mode == MB_IR_DIRECT)
        mb_emit_load(e, to.reg, mb_in_register(to.type, reg));
    else if (to.mode != MB_PLACE_NONE)
        mb_emit(e,
                reg < MB_XMM0 ? MB_IR_MOV32_TO + wide
                : wide        ? MB_IR_MOVSD_TO
                              : MB_IR_MOVSS_TO,
                reg, to);
}

void mb_emit_move(struct mb_emitter *e, struct mb_place to, struct mb_place from)
{
    bool wide = mb_is_wide(to.type);
    if (to.mode == MB_PLACE_NONE)
        return;
    if (to.mode == MB_IR_DIRECT)
        mb_emit_load(e, to.reg, from);
    else if (from.mode == MB_PLACE_CONSTANT && mb_is_immediate(wide ? 'l' : 'i', from.bits))
        mb_emit(e, MB_IR_MOV32_IMM + wide, 0, to)->imm = (int32_t)from.bits;
    else
        mb_emit_store(e, to, mb_emit_in_register(e, from, MB_RAX));
}

unsigned mb_emit_in_register(struct mb_emitter *e, struct mb_place place, unsigned spare)
{
    if (place.mode == MB_IR_DIRECT)
        return place.reg;
    mb_emit_load(e, spare, place);
    return spare;
}

struct mb_place mb_emit_operand(struct mb_emitter *e, struct mb_place place)
{
    if (place.mode != MB_PLACE_CONSTANT)
        return place;
    return mb_in_register(
        place.type, mb_emit_in_register(e, place, mb_is_float(place.type) ? MB_XMM_SPARE : MB_RCX));
}

unsigned mb_work_register(struct mb_place result, struct mb_place kept)
{
    bool needed =
        (kept.mode == MB_IR_DIRECT || kept.mode == MB_IR_MEMORY) && kept.reg == result.reg;
    if (result.mode == MB_IR_DIRECT && !needed)
        return result.reg;
    return mb_is_float(result.type) ? MB_XMM_WORK : MB_RAX;
}

struct mb_ir_function mb_emit_finish(struct mb_emitter *e, uint32_t frame)
{
    /* A call by reference has one way out for two traps. */
    if (e->traps[MB_IR_WRONG_CALLEE] > 0) {
        mb_emit_label(e, e->traps[MB_IR_WRONG_CALLEE] - 1);
        mb_emit_direct(e, MB_IR_TEST32, MB_RAX, MB_RAX);
        mb_emit_trap_if(e, MB_IR_E, MB_IR_NULL_ELEMENT);
        mb_emit_with(e, MB_IR_TRAP, 0, MB_IR_WRONG_CALLEE);
    }
    for (int trap = 0; trap < MB_IR_TRAPS; trap++) {
        if (e->traps[trap] == 0 || trap == MB_IR_WRONG_CALLEE)
            continue;
        mb_emit_label(e, e->traps[trap] - 1);
        mb_emit_with(e, MB_IR_TRAP, 0, trap);
    }
    return (struct mb_ir_function){e->code.items, e->labels.items, (uint32_t)e->code.count,
                                   (uint32_t)e->labels.count, frame};
}

/* Tests, and the values that depend on them. */
#include "bytecode/wasm/lower/emit.h"

void mb_emit_test(struct mb_emitter *e, const struct mb_placed *p)
{
    struct mb_place a = p->in[0], b = p->in[1];
    char type = a.type;
    bool masks = p->step->code == MB_IR_TEST32;
    if (mb_is_float(type)) {
        unsigned left = mb_emit_in_register(e, a, MB_XMM_WORK);
        mb_emit(e, mb_form_for(type, MB_IR_UCOMISS), left, mb_emit_operand(e, b));
    } else if (mb_fits(b) && b.bits == 0 && a.mode == MB_IR_DIRECT && !masks) {
        mb_emit(e, mb_form_for(type, MB_IR_TEST32), a.reg, a);
    } else if (mb_fits(b)) {
        mb_emit(e, mb_form_for(type, masks ? MB_IR_TEST32_IMM : MB_IR_CMP32_IMM), 0,
                mb_emit_operand(e, a))
            ->imm = (int32_t)b.bits;
    } else {
        unsigned left = mb_emit_in_register(e, a, MB_RAX);
        mb_emit(e, mb_form_for(type, masks ? MB_IR_TEST32 : MB_IR_CMP32), left,
                mb_emit_operand(e, b));
    }
}

void mb_emit_compare(struct mb_emitter *e, const struct mb_placed *p)
{
    unsigned work = mb_work_register(p->result, (struct mb_place){MB_PLACE_NONE});
    /* setcc keeps the rest of its register, and would wait for whatever wrote that last. */
    mb_emit_direct(e, MB_IR_XOR32, MB_RAX, MB_RAX);
    mb_emit_test(e, p);
    mb_emit_direct(e, MB_IR_SET8, 0, MB_RAX)->condition = p->step->condition;
    mb_emit_direct(e, MB_IR_MOVZX32_8, work, MB_RAX);
    mb_emit_store(e, p->result, work);
}

void mb_emit_select(struct mb_emitter *e, const struct mb_placed *p)
{
    struct mb_place chosen = p->in[2], other = p->in[3];
    unsigned condition = p->step->condition;
    if (chosen.mode == MB_PLACE_CONSTANT ||
        (p->result.mode == MB_IR_DIRECT && mb_is_register(chosen, p->result.reg))) {
        chosen = p->in[3];
        other = p->in[2];
        condition ^= 1;
    }
    unsigned work = mb_work_register(p->result, chosen);
    mb_emit_test(e, p);
    mb_emit_load(e, work, other);
    if (mb_is_float(other.type)) {
        uint32_t done = mb_emit_new_label(e);
        mb_emit_branch(e, condition ^ 1, done);
        mb_emit_load(e, work, chosen);
        mb_emit_label(e, done);
    } else {
        mb_emit(e, mb_form_for(other.type, MB_IR_CMOV32), work, mb_emit_operand(e, chosen))
            ->condition = (uint8_t)condition;
    }
    mb_emit_store(e, p->result, work);
}

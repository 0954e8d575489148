/* Integer arithmetic but for division, and the two-operand forms that floats share. */
#include "bytecode/wasm/lower/emit.h"

/* From a form such as ADD32 to its kin. */
enum {
    TO = MB_IR_ADD32_TO - MB_IR_ADD32,
    IMM = MB_IR_ADD32_IMM - MB_IR_ADD32,
    CL_TO_IMM = MB_IR_SHL32_IMM - MB_IR_SHL32_CL
};

static const struct mb_place nowhere = {MB_PLACE_NONE};

static bool same_place(struct mb_place a, struct mb_place b)
{
    return a.mode == b.mode &&
           (a.mode == MB_IR_DIRECT ? a.reg == b.reg : a.mode == MB_IR_FRAME && a.disp == b.disp);
}

static void combine(struct mb_emitter *e, unsigned form, bool commutes, struct mb_place result,
                    struct mb_place a, struct mb_place b)
{
    bool is_float = mb_is_float(a.type), multiplies = form == mb_form_for(a.type, MB_IR_IMUL32);
    bool in_the_way = result.mode == MB_IR_DIRECT && mb_work_register(result, b) != result.reg;
    if (commutes && !same_place(result, a) && (in_the_way || same_place(result, b))) {
        struct mb_place first = a;
        a = b;
        b = first;
    }
    if (!is_float && !multiplies && result.mode == MB_IR_FRAME && same_place(result, a)) {
        if (mb_fits(b))
            mb_emit(e, form + IMM, 0, result)->imm = (int32_t)b.bits;
        else
            mb_emit(e, form + TO, mb_emit_in_register(e, b, MB_RAX), result);
        return;
    }
    unsigned work = mb_work_register(result, same_place(result, a) ? nowhere : b);
    if (mb_fits(b) && multiplies) {
        mb_emit(e, mb_form_for(a.type, MB_IR_IMUL32_IMM), work, mb_emit_operand(e, a))->imm =
            (int32_t)b.bits;
    } else if (mb_fits(b) && form == mb_form_for(a.type, MB_IR_AND32) &&
               (b.bits == UINT8_MAX || b.bits == UINT16_MAX)) {
        mb_emit(e, b.bits == UINT8_MAX ? MB_IR_MOVZX32_8 : MB_IR_MOVZX32_16, work,
                mb_emit_operand(e, a));
    } else {
        mb_emit_load(e, work, a);
        if (mb_fits(b))
            mb_emit_with(e, form + IMM, work, (int32_t)b.bits);
        else
            mb_emit(e, form, work, mb_emit_operand(e, b));
    }
    mb_emit_store(e, result, work);
}

void mb_emit_binary(struct mb_emitter *e, const struct mb_placed *p)
{
    combine(e, p->step->code, p->step->commutes, p->result, p->in[0], p->in[1]);
}

void mb_emit_sum(struct mb_emitter *e, const struct mb_placed *p)
{
    struct mb_place result = p->result, base = p->in[0], index = p->in[1];
    char type = result.type;
    int32_t disp = p->step->number;
    bool has_base = base.mode != MB_PLACE_NONE, has_index = index.mode != MB_PLACE_NONE;
    if (has_base && (!has_index || (p->step->scale == 0 && disp == 0))) {
        struct mb_place term =
            has_index ? index : mb_known(type, type == 'i' ? (uint32_t)disp : (uint64_t)disp);
        if (same_place(result, base) || same_place(result, term) || base.mode != MB_IR_DIRECT ||
            (has_index && index.mode != MB_IR_DIRECT)) {
            combine(e, mb_form_for(type, MB_IR_ADD32), true, result, base, term);
            return;
        }
    }
    unsigned first = has_base ? mb_emit_in_register(e, base, MB_RAX) : MB_IR_NO_REGISTER;
    unsigned second = has_index ? mb_emit_in_register(e, index, MB_RCX) : MB_IR_NO_REGISTER;
    unsigned work = mb_work_register(result, nowhere);
    if (!has_base && disp == 0 && second == work) {
        mb_emit_with(e, mb_form_for(type, MB_IR_SHL32_IMM), work, p->step->scale);
    } else {
        struct mb_ir_instruction *lea = mb_emit(e, mb_form_for(type, MB_IR_LEA32), work,
                                                (struct mb_place){MB_IR_SUM, .disp = disp});
        lea->rm = (uint8_t)first;
        lea->index = (uint8_t)second;
        lea->scale = p->step->scale;
    }
    mb_emit_store(e, result, work);
}

static void shift(struct mb_emitter *e, const struct mb_placed *p, unsigned work)
{
    static const uint16_t forms[] = {MB_IR_SHL32_CL, MB_IR_SAR32_CL, MB_IR_SHR32_CL, MB_IR_ROL32_CL,
                                     MB_IR_ROR32_CL};
    char type = p->result.type;
    unsigned form = mb_form_for(type, forms[p->step->code - MB_I32_SHL]);
    bool known = p->in[1].mode == MB_PLACE_CONSTANT;
    if (!known)
        mb_emit_load(e, MB_RCX, p->in[1]);
    mb_emit_load(e, work, p->in[0]);
    mb_emit_with(e, known ? form + CL_TO_IMM : form, work,
                 known ? (int32_t)(p->in[1].bits & (type == 'l' ? 63 : 31)) : 0);
}

/* bsr and bsf find nothing in zero. */
static void count_zeros(struct mb_emitter *e, struct mb_place value, bool leading, unsigned work)
{
    int32_t bits = value.type == 'l' ? 64 : 32;
    mb_emit(e, mb_form_for(value.type, leading ? MB_IR_BSR32 : MB_IR_BSF32), work,
            mb_emit_operand(e, value));
    mb_emit_with(e, MB_IR_MOV32_IMM, MB_RCX, leading ? 2 * bits - 1 : bits);
    mb_emit_direct(e, MB_IR_CMOV32, work, MB_RCX)->condition = MB_IR_E;
    if (leading)
        mb_emit_with(e, MB_IR_XOR32_IMM, work, bits - 1);
}

static unsigned unary_form(unsigned opcode, char type)
{
    static const uint16_t extensions[] = {MB_IR_MOVSX32_8, MB_IR_MOVSX32_16, MB_IR_MOVSX64_8,
                                          MB_IR_MOVSX64_16, MB_IR_MOVSX64_32};
    if (opcode >= MB_I32_EXTEND8)
        return extensions[opcode - MB_I32_EXTEND8];
    if (opcode == MB_I32_POPCNT)
        return mb_form_for(type, MB_IR_POPCNT32);
    return opcode == MB_I64_EXTEND_S ? MB_IR_MOVSX64_32 : MB_IR_MOV32;
}

void mb_emit_integer_operator(struct mb_emitter *e, const struct mb_placed *p)
{
    unsigned opcode = p->step->code, work = mb_work_register(p->result, nowhere);
    if (opcode >= MB_I32_SHL && opcode <= MB_I32_ROTR)
        shift(e, p, work);
    else if (opcode == MB_I32_CLZ || opcode == MB_I32_CTZ)
        count_zeros(e, p->in[0], opcode == MB_I32_CLZ, work);
    else if (opcode == MB_I64_EXTEND_U)
        mb_emit_load(e, work, p->in[0]);
    else
        mb_emit(e, unary_form(opcode, p->result.type), work, mb_emit_operand(e, p->in[0]));
    mb_emit_store(e, p->result, work);
}

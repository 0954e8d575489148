/* The operators on floats that are more than one two-operand form, and the conversions. */
#include "bytecode/wasm/lower/emit.h"

#include <string.h>

enum { CMP_EQUAL = 0, CMP_NOT_EQUAL = 4, ROUND_QUIETLY = 8 };

static void extreme(struct mb_emitter *e, const struct mb_placed *p, unsigned work)
{
    char type = p->result.type;
    bool least = p->step->code == MB_F32_MIN;
    uint32_t equal = mb_emit_new_label(e), unordered = mb_emit_new_label(e),
             done = mb_emit_new_label(e);
    unsigned other = mb_emit_in_register(e, p->in[1], MB_XMM_SPARE);
    mb_emit_load(e, work, p->in[0]);
    mb_emit_direct(e, mb_form_for(type, MB_IR_UCOMISS), work, other);
    mb_emit_branch(e, MB_IR_E, equal);
    mb_emit_direct(e, mb_form_for(type, least ? MB_IR_MINSS : MB_IR_MAXSS), work, other);
    mb_emit_jump(e, done);
    mb_emit_label(e, unordered);
    mb_emit_direct(e, mb_form_for(type, MB_IR_ADDSS), work, other);
    mb_emit_jump(e, done);
    mb_emit_label(e, equal);
    mb_emit_branch(e, MB_IR_P, unordered);
    mb_emit_direct(e, least ? MB_IR_ORPS : MB_IR_ANDPS, work, other); /* -0 is the lesser */
    mb_emit_label(e, done);
}

static void copy_sign(struct mb_emitter *e, const struct mb_placed *p)
{
    char type = p->result.type;
    /* a ^ ((a ^ b) & sign) */
    mb_emit_load(e, MB_XMM_WORK, p->in[1]);
    mb_emit_direct(e, MB_IR_XORPS, MB_XMM_WORK, mb_emit_in_register(e, p->in[0], MB_XMM_SPARE));
    mb_emit_load(e, MB_XMM_SPARE, mb_known(type, UINT64_C(1) << (type == 'd' ? 63 : 31)));
    mb_emit_direct(e, MB_IR_ANDPS, MB_XMM_WORK, MB_XMM_SPARE);
    mb_emit_direct(e, MB_IR_XORPS, MB_XMM_WORK, mb_emit_in_register(e, p->in[0], MB_XMM_SPARE));
}

static void test_equality(struct mb_emitter *e, const struct mb_placed *p, unsigned work)
{
    mb_emit_load(e, MB_XMM_WORK, p->in[0]);
    mb_emit(e, mb_form_for(p->in[0].type, MB_IR_CMPSS), MB_XMM_WORK, mb_emit_operand(e, p->in[1]))
        ->imm = p->step->code == MB_F32_EQ ? CMP_EQUAL : CMP_NOT_EQUAL;
    mb_emit_direct(e, MB_IR_MOVD_TO, MB_XMM_WORK, work);
    mb_emit_with(e, MB_IR_AND32_IMM, work, 1);
}

/* Leaves the bound in MB_XMM_SPARE. */
static void compare_with(struct mb_emitter *e, double bound)
{
    uint64_t bits;
    memcpy(&bits, &bound, sizeof bits);
    mb_emit_load(e, MB_XMM_SPARE, mb_known('d', bits));
    mb_emit_direct(e, MB_IR_UCOMISD, MB_XMM_WORK, MB_XMM_SPARE);
}

/* Traps, or else gives the result that saturation does. */
static void leave_if(struct mb_emitter *e, unsigned condition, enum mb_ir_trap trap,
                     const uint32_t *saturated, uint64_t result)
{
    if (saturated != NULL)
        mb_emit_load(e, MB_RAX, mb_known('l', result));
    mb_emit_branch(e, condition, saturated != NULL ? *saturated : mb_emit_trap_label(e, trap));
}

/* Into rax. */
static void truncate_float(struct mb_emitter *e, struct mb_place value, bool wide, bool is_signed,
                           bool saturates)
{
    /* The operand must lie strictly between the bounds. */
    static const struct {
        double below, above;
        uint64_t least, most;
    } limits[2][2] = {
        {{-1, 0x1p32, 0, UINT32_MAX}, {-0x1p31 - 1, 0x1p31, 0x80000000, INT32_MAX}},
        {{-1, 0x1p64, 0, UINT64_MAX}, {-0x1p63 - 2048, 0x1p63, UINT64_C(1) << 63, INT64_MAX}},
    };
    uint32_t done = mb_emit_new_label(e);
    const uint32_t *saturated = saturates ? &done : NULL;
    mb_emit_load(e, MB_XMM_WORK, value);
    if (value.type == 'f')
        mb_emit_direct(e, MB_IR_CVTSS2SD, MB_XMM_WORK, MB_XMM_WORK);
    /* Most are in range as they are. Otherwise cvttsd2si gives the least integer. */
    mb_emit_direct(e, is_signed && !wide ? MB_IR_CVTTSD2SI32 : MB_IR_CVTTSD2SI64, MB_RAX,
                   MB_XMM_WORK);
    if (is_signed) {
        mb_emit_with(e, MB_IR_CMP32_IMM + wide, MB_RAX, 1);
        mb_emit_branch(e, MB_IR_NO, done);
    } else {
        mb_emit_direct(e, MB_IR_MOV64, MB_RCX, MB_RAX);
        mb_emit_with(e, MB_IR_SHR64_IMM, MB_RCX, wide ? 63 : 32);
        mb_emit_branch(e, MB_IR_E, done);
    }
    compare_with(e, limits[wide][is_signed].below);
    leave_if(e, MB_IR_P, MB_IR_NOT_A_NUMBER, saturated, 0);
    leave_if(e, MB_IR_BE, MB_IR_OVERFLOW, saturated, limits[wide][is_signed].least);
    compare_with(e, limits[wide][is_signed].above);
    leave_if(e, MB_IR_AE, MB_IR_OVERFLOW, saturated, limits[wide][is_signed].most);
    if (is_signed) {
        mb_emit_load(e, MB_RAX, mb_known('l', limits[wide][is_signed].least));
    } else {
        /* It is at least 2^63, and has the same bits as the signed number that is 2^64 less. */
        mb_emit_direct(e, MB_IR_SUBSD, MB_XMM_WORK, MB_XMM_SPARE);
        mb_emit_direct(e, MB_IR_CVTTSD2SI64, MB_RAX, MB_XMM_WORK);
    }
    mb_emit_label(e, done);
}

static void convert_integer(struct mb_emitter *e, struct mb_place value, char type, bool is_signed,
                            unsigned work)
{
    unsigned form =
        mb_form_for(type, is_signed && value.type == 'i' ? MB_IR_CVTSI2SS32 : MB_IR_CVTSI2SS64);
    unsigned from = mb_emit_in_register(e, value, MB_RAX);
    mb_emit_direct(e, MB_IR_XORPS, work, work); /* it would wait for the bits that it keeps */
    mb_emit_direct(e, form, work, from);
    if (is_signed || value.type == 'i')
        return;
    /* From 2^63 on, it is halved with its last bit kept for the rounding, and doubled again. */
    uint32_t done = mb_emit_new_label(e);
    mb_emit_direct(e, MB_IR_TEST64, from, from);
    mb_emit_branch(e, MB_IR_NS, done);
    mb_emit_direct(e, MB_IR_MOV64, MB_RCX, from);
    mb_emit_direct(e, MB_IR_MOV32, MB_RAX, MB_RCX);
    mb_emit_with(e, MB_IR_SHR64_IMM, MB_RCX, 1);
    mb_emit_with(e, MB_IR_AND32_IMM, MB_RAX, 1);
    mb_emit_direct(e, MB_IR_OR64, MB_RAX, MB_RCX);
    mb_emit_direct(e, form, work, MB_RAX);
    mb_emit_direct(e, mb_form_for(type, MB_IR_ADDSS), work, work);
    mb_emit_label(e, done);
}

static void reinterpret(struct mb_emitter *e, struct mb_place value, unsigned work)
{
    bool wide = mb_is_wide(value.type);
    if (value.mode != MB_IR_DIRECT)
        mb_emit_load(e, work, value);
    else if (work >= MB_XMM0)
        mb_emit_direct(e, wide ? MB_IR_MOVQ : MB_IR_MOVD, work, value.reg);
    else
        mb_emit_direct(e, wide ? MB_IR_MOVQ_TO : MB_IR_MOVD_TO, value.reg, work);
}

/* Of each pair of conversions the signed is first: at an odd opcode only from i32 or i64 to f64. */
static bool converts_signed(unsigned opcode, char result)
{
    return opcode % 2 == (result == 'd');
}

void mb_emit_float_operator(struct mb_emitter *e, const struct mb_placed *p)
{
    static const uint8_t roundings[] = {2, 1, 3, 0}; /* ceil, floor, trunc and nearest */
    unsigned opcode = p->step->code, work = mb_work_register(p->result, p->in[1]);
    char from = p->in[0].type, to = p->result.type;
    if (opcode <= MB_F32_NE) {
        test_equality(e, p, work);
    } else if (opcode == MB_F32_MIN || opcode == MB_F32_MAX) {
        extreme(e, p, work);
    } else if (opcode == MB_F32_COPYSIGN) {
        copy_sign(e, p);
        work = MB_XMM_WORK;
    } else if (opcode >= MB_FIRST_REINTERPRET && opcode < MB_PREFIXED) {
        reinterpret(e, p->in[0], work);
    } else if (!mb_is_float(to)) {
        truncate_float(e, p->in[0], to == 'l', converts_signed(opcode, to), opcode >= MB_PREFIXED);
        work = MB_RAX;
    } else if (!mb_is_float(from)) {
        convert_integer(e, p->in[0], to, converts_signed(opcode, to), work);
    } else {
        /* In place, since each keeps the rest of its register and would wait for it. */
        unsigned form = from != to              ? MB_IR_CVTSS2SD
                        : opcode == MB_F32_SQRT ? MB_IR_SQRTSS
                                                : MB_IR_ROUNDSS;
        mb_emit_load(e, work, p->in[0]);
        mb_emit_direct(e, mb_form_for(from, form), work, work)->imm =
            form == MB_IR_ROUNDSS ? ROUND_QUIETLY | roundings[opcode - MB_F32_CEIL] : 0;
    }
    mb_emit_store(e, p->result, work);
}

/* Division and remainder. By a constant they are a multiplication by its reciprocal, rounded up.
 * rdx is free, unless the divisor is a constant i32. */
#include "bytecode/wasm/lower/emit.h"

struct division {
    struct mb_emitter *e;
    struct mb_place dividend;
    char type;
    int bits;
    bool is_signed, remainder;
};

static void apply(const struct division *d, unsigned form, unsigned reg, unsigned rm)
{
    mb_emit_direct(d->e, mb_form_for(d->type, form), reg, rm);
}

static void apply_with(const struct division *d, unsigned form, unsigned rm, int32_t imm)
{
    mb_emit_with(d->e, mb_form_for(d->type, form), rm, imm);
}

/* Returns the register that has the result. */
static unsigned by_variable(const struct division *d, struct mb_place divisor)
{
    struct mb_emitter *e = d->e;
    unsigned by = mb_emit_in_register(e, divisor, MB_RCX);
    uint32_t usual = mb_emit_new_label(e), done = mb_emit_new_label(e);
    mb_emit_load(e, MB_RAX, d->dividend);
    apply(d, MB_IR_TEST32, by, by);
    mb_emit_trap_if(e, MB_IR_E, MB_IR_DIVISION_BY_ZERO);
    if (d->is_signed) {
        apply_with(d, MB_IR_CMP32_IMM, by, -1);
        mb_emit_branch(e, MB_IR_NE, usual);
        if (d->remainder) {
            mb_emit_direct(e, MB_IR_XOR32, MB_RDX, MB_RDX);
        } else {
            apply(d, MB_IR_NEG32, 0, MB_RAX);
            mb_emit_trap_if(e, MB_IR_O, MB_IR_OVERFLOW);
        }
        mb_emit_jump(e, done);
        mb_emit_label(e, usual);
        apply(d, MB_IR_CDQ, 0, 0);
    } else {
        mb_emit_direct(e, MB_IR_XOR32, MB_RDX, MB_RDX);
    }
    apply(d, d->is_signed ? MB_IR_IDIV32 : MB_IR_DIV32, 0, by);
    mb_emit_label(e, done);
    return d->remainder ? MB_RDX : MB_RAX;
}

/* The rest leave the quotient in rax. */

static void by_power_of_two(const struct division *d, int power)
{
    mb_emit_load(d->e, MB_RAX, d->dividend);
    if (power == 0)
        return;
    if (d->is_signed) {
        /* A shift rounds down, so a negative dividend is first raised. */
        apply_with(d, MB_IR_SAR32_IMM, MB_RAX, d->bits - 1);
        apply_with(d, MB_IR_SHR32_IMM, MB_RAX, d->bits - power);
        mb_emit(d->e, mb_form_for(d->type, MB_IR_ADD32), MB_RAX,
                mb_emit_operand(d->e, d->dividend));
    }
    apply_with(d, d->is_signed ? MB_IR_SAR32_IMM : MB_IR_SHR32_IMM, MB_RAX, power);
}

/* rax = dividend * factor >> (bits + shift), where the factor has the dividend's size. */
static void multiply_high(const struct division *d, uint64_t factor, int shift)
{
    struct mb_emitter *e = d->e;
    unsigned shifting = d->is_signed ? MB_IR_SAR64_IMM : MB_IR_SHR64_IMM;
    struct mb_place dividend = mb_emit_operand(e, d->dividend);
    if (d->type == 'i') {
        mb_emit(e, d->is_signed ? MB_IR_MOVSX64_32 : MB_IR_MOV32, MB_RAX, dividend);
        mb_emit_load(e, MB_RCX, mb_known('l', factor));
        mb_emit_direct(e, MB_IR_IMUL64, MB_RAX, MB_RCX);
        mb_emit_with(e, shifting, MB_RAX, 32 + shift);
        return;
    }
    mb_emit_load(e, MB_RAX, mb_known('l', factor));
    mb_emit(e, d->is_signed ? MB_IR_IMUL_WIDE64 : MB_IR_MUL_WIDE64, 0, dividend);
    if (d->is_signed) /* it took the factor's top bit for a sign */
        mb_emit(e, MB_IR_ADD64, MB_RDX, dividend);
    mb_emit_direct(e, MB_IR_MOV64, MB_RAX, MB_RDX);
    if (shift > 0)
        mb_emit_with(e, shifting, MB_RAX, shift);
}

static void by_reciprocal(const struct division *d, uint64_t divisor)
{
    int log = 63 - __builtin_clzll(divisor);
    unsigned __int128 power = (unsigned __int128)1 << (d->bits + log);
    uint64_t factor = (uint64_t)(power / divisor) + 1,
             excess = divisor - (uint64_t)(power % divisor);
    if (d->is_signed) {
        multiply_high(d, factor, log);
        mb_emit_load(d->e, MB_RCX, d->dividend);
        apply_with(d, MB_IR_SAR32_IMM, MB_RCX, d->bits - 1);
        apply(d, MB_IR_SUB32, MB_RAX, MB_RCX);
    } else if (excess <= UINT64_C(1) << log) {
        multiply_high(d, factor, log);
    } else {
        /* The factor needs one more bit, which is added apart. */
        unsigned __int128 rest = ((unsigned __int128)2 << log) - divisor;
        multiply_high(d, (uint64_t)((rest << d->bits) / divisor) + 1, 0);
        mb_emit_load(d->e, MB_RCX, d->dividend);
        apply(d, MB_IR_SUB32, MB_RCX, MB_RAX);
        apply_with(d, MB_IR_SHR32_IMM, MB_RCX, 1);
        apply(d, MB_IR_ADD32, MB_RAX, MB_RCX);
        apply_with(d, MB_IR_SHR32_IMM, MB_RAX, log);
    }
}

/* Returns the register that has the result. */
static unsigned by_constant(const struct division *d, uint64_t divisor)
{
    struct mb_emitter *e = d->e;
    if (divisor == 0) {
        mb_emit_jump(e, mb_emit_trap_label(e, MB_IR_DIVISION_BY_ZERO));
        return MB_RAX;
    }
    bool negative = d->is_signed && divisor >> (d->bits - 1);
    uint64_t size = !negative ? divisor : d->type == 'i' ? (uint32_t)-divisor : -divisor;
    if ((size & (size - 1)) == 0)
        by_power_of_two(d, __builtin_ctzll(size));
    else
        by_reciprocal(d, size);
    if (d->remainder) {
        if (mb_is_immediate(d->type, size))
            mb_emit_direct(e, mb_form_for(d->type, MB_IR_IMUL32_IMM), MB_RAX, MB_RAX)->imm =
                (int32_t)size;
        else
            mb_emit(e, MB_IR_IMUL64, MB_RAX, mb_emit_operand(e, mb_known('l', size)));
        mb_emit_load(e, MB_RCX, d->dividend);
        apply(d, MB_IR_SUB32, MB_RCX, MB_RAX);
        return MB_RCX;
    }
    if (negative)
        apply(d, MB_IR_NEG32, 0, MB_RAX);
    if (negative && size == 1)
        mb_emit_trap_if(e, MB_IR_O, MB_IR_OVERFLOW);
    return MB_RAX;
}

void mb_emit_division(struct mb_emitter *e, const struct mb_placed *p)
{
    unsigned opcode = p->step->code;
    struct division d = {e,
                         p->in[0],
                         p->result.type,
                         p->result.type == 'l' ? 64 : 32,
                         opcode == MB_I32_DIV_S || opcode == MB_I32_REM_S,
                         opcode >= MB_I32_REM_S};
    unsigned reg = p->in[1].mode == MB_PLACE_CONSTANT ? by_constant(&d, p->in[1].bits)
                                                      : by_variable(&d, p->in[1]);
    if (d.type == 'i' && p->result.mode == MB_IR_DIRECT) /* a shift of 64 bits leaves it signed */
        mb_emit_direct(e, MB_IR_MOV32, p->result.reg, reg);
    else
        mb_emit_store(e, p->result, reg);
}

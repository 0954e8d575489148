/* The bytes of an instruction that the checker has accepted. */
#include "bytecode/wasm/encode/internal.h"

#include <string.h>

enum { REX = 0x40, NONE = MB_IR_NO_REGISTER };
/* In ModRM and SIB, the numbers of rsp and rbp have these meanings. */
enum { SIB_FOLLOWS = 4, NO_INDEX = 4, NO_BASE = 5 };
enum { NO_DISP, DISP8, DISP32, REGISTER };

/* The register `base` if `direct`, and otherwise [base + (index << scale) + disp]. */
struct operand {
    uint8_t base, index, scale;
    int32_t disp;
    bool direct;
};

/* Rows for the parts of those forms that are several machine instructions. */
static const struct mb_ir_form call_through = {.opcode = 0xff, .digit = 2, .rm = MB_IR_CLASS_GPR};
static const struct mb_ir_form jump_through = {.opcode = 0xff, .digit = 4, .rm = MB_IR_CLASS_GPR};
#define FORM(name) (&mb_ir_forms[MB_IR_##name])

static struct operand direct(uint8_t number)
{
    return (struct operand){number, NONE, .direct = true};
}

static struct operand at(uint8_t base, int32_t disp)
{
    return (struct operand){base, NONE, 0, disp};
}

static bool fits_byte(int32_t number)
{
    return number >= INT8_MIN && number <= INT8_MAX;
}

static void put(struct mb_encoded *out, uint32_t value, unsigned size)
{
    for (; size > 0; size--, value >>= 8)
        out->bytes[out->size++] = (uint8_t)value;
}

static void put_blank(struct mb_encoded *out, struct mb_blank blank)
{
    blank.at = out->size;
    out->blanks[out->blank_count++] = blank;
    put(out, 0, blank.size);
}

/* ModRM, SIB and the displacement. */
static void put_operands(struct mb_encoded *out, unsigned reg, struct operand rm)
{
    unsigned base = rm.base == NONE ? NO_BASE : rm.base & 7U;
    unsigned mod = rm.direct                                              ? REGISTER
                   : rm.base == NONE || (rm.disp == 0 && base != NO_BASE) ? NO_DISP
                   : fits_byte(rm.disp)                                   ? DISP8
                                                                          : DISP32;
    bool sib = !rm.direct && (rm.index != NONE || rm.base == NONE || base == SIB_FOLLOWS);
    put(out, mod << 6 | (reg & 7) << 3 | (sib ? SIB_FOLLOWS : base), 1);
    if (sib)
        put(out, (rm.index == NONE ? NO_INDEX : rm.scale << 3U | (rm.index & 7U)) << 3 | base, 1);
    put(out, (uint32_t)rm.disp, mod == DISP8 ? 1 : mod == DISP32 || rm.base == NONE ? 4 : 0);
}

static unsigned high_bit(unsigned number)
{
    return number >> 3 & 1;
}

static void put_plain(struct mb_encoded *out, const struct mb_ir_form *form, unsigned condition,
                      unsigned reg, struct operand rm, int32_t imm)
{
    uint32_t opcode = form->opcode + (form->conditional ? condition : 0);
    /* These two have a twin whose immediate is one byte, which is sign-extended. */
    bool short_imm = (opcode == 0x81 || opcode == 0x69) && fits_byte(imm);
    reg = form->reg != MB_IR_CLASS_NONE ? reg : form->digit;
    unsigned rex =
        form->wide << 3U | high_bit(reg) << 2 | high_bit(rm.index) << 1 | high_bit(rm.base);
    if (form->prefix != 0)
        put(out, form->prefix, 1);
    if (rex != 0 || form->bytes == 1)
        put(out, REX | rex, 1);
    if (opcode > 0xffff)
        put(out, opcode >> 16, 1);
    if (opcode > 0xff)
        put(out, opcode >> 8, 1);
    put(out, short_imm ? opcode | 2 : opcode, 1);
    if (form->rm != MB_IR_CLASS_NONE)
        put_operands(out, reg, rm);
    put(out, (uint32_t)imm, short_imm ? 1 : form->imm_bytes);
}

static void put_with_reg(struct mb_encoded *out, const struct mb_ir_form *form, unsigned reg,
                         struct operand rm)
{
    put_plain(out, form, 0, reg, rm, 0);
}

static void put_with_imm(struct mb_encoded *out, const struct mb_ir_form *form, struct operand rm,
                         int32_t imm)
{
    put_plain(out, form, 0, 0, rm, imm);
}

static void put_narrowing(struct mb_encoded *out, uint8_t number)
{
    put_with_reg(out, FORM(MOV32), number, direct(number));
}

static struct operand operand_of(const struct mb_ir_instruction *in)
{
    switch (in->mode) {
    case MB_IR_MEMORY:
    case MB_IR_MEMORY_NARROW:
        return (struct operand){MB_IR_BASE, in->rm, 0, in->disp};
    case MB_IR_ABSOLUTE:
    case MB_IR_INSTANCE:
        return at(MB_IR_BASE, in->disp);
    case MB_IR_FRAME:
        return at(MB_RSP, in->disp);
    case MB_IR_SUM:
        return (struct operand){in->rm, in->index, in->scale, in->disp};
    default:
        return direct(in->rm);
    }
}

static void put_single(struct mb_encoded *out, const struct mb_ir_instruction *in)
{
    const struct mb_ir_form *form = &mb_ir_forms[in->form];
    bool has_rm = form->rm != MB_IR_CLASS_NONE;
    if (has_rm && in->mode == MB_IR_MEMORY)
        put_narrowing(out, in->rm);
    put_plain(out, form, in->condition, in->reg, has_rm ? operand_of(in) : direct(0), in->imm);
}

static void put_constant(struct mb_encoded *out, const struct mb_ir_instruction *in)
{
    put(out, REX | 8 | high_bit(in->reg), 1);
    put(out, 0xb8 | (in->reg & 7U), 1);
    put(out, (uint32_t)in->disp, 4);
    put(out, (uint32_t)in->imm, 4);
}

/* The no-ops that Intel's manual recommends, by their length. */
static void put_padding(struct mb_encoded *out, unsigned size)
{
    static const char *const nops[] = {
        "",
        "\x90",
        "\x66\x90",
        "\x0f\x1f\x00",
        "\x0f\x1f\x40\x00",
        "\x0f\x1f\x44\x00\x00",
        "\x66\x0f\x1f\x44\x00\x00",
        "\x0f\x1f\x80\x00\x00\x00\x00",
        "\x0f\x1f\x84\x00\x00\x00\x00\x00",
    };
    for (unsigned part; size > 0; size -= part) {
        part = size < 8 ? size : 8;
        memcpy(out->bytes + out->size, nops[part], part);
        out->size += part;
    }
}

static void put_jump(struct mb_encoded *out, bool near)
{
    put(out, near ? 0xeb : 0xe9, 1);
    put_blank(out, (struct mb_blank){MB_TO_LABEL, .size = near ? 1 : 4});
}

static void put_branch(struct mb_encoded *out, unsigned condition, bool near)
{
    if (!near)
        put(out, 0x0f, 1);
    put(out, (near ? 0x70 : 0x80) + condition, 1);
    put_blank(out, (struct mb_blank){MB_TO_LABEL, .size = near ? 1 : 4});
}

static void put_switch(struct mb_encoded *out, const struct mb_ir_instruction *in)
{
    put_with_imm(out, FORM(CMP32_IMM), direct(MB_RAX), in->disp);
    put(out, 0x70 + MB_IR_AE, 2);
    uint8_t skipped = out->size;
    put_narrowing(out, MB_RAX);
    put(out, 0x0d8d48, 3); /* lea rcx, [rip + */
    put_blank(out, (struct mb_blank){MB_TO_OFFSETS, .size = 4});
    put_with_reg(out, FORM(MOVSX64_32), MB_RAX, (struct operand){MB_RCX, MB_RAX, 2});
    put_with_reg(out, FORM(ADD64), MB_RAX, direct(MB_RCX));
    put_with_reg(out, &jump_through, 0, direct(MB_RAX));
    out->bytes[skipped - 1] = out->size - skipped;
}

static void put_table_get(struct mb_encoded *out, const struct mb_ir_instruction *in, bool near)
{
    int32_t table = MB_IR_FIELD(tables) + in->disp * (int32_t)sizeof(struct mb_ir_table);
    put_narrowing(out, MB_RAX);
    put_with_reg(out, FORM(CMP64), MB_RAX,
                 at(MB_IR_BASE, table + (int32_t)offsetof(struct mb_ir_table, size)));
    put_branch(out, MB_IR_AE, near);
    put_with_reg(out, FORM(MOV64), MB_RCX,
                 at(MB_IR_BASE, table + (int32_t)offsetof(struct mb_ir_table, elements)));
    put_with_reg(out, FORM(MOV32), MB_RAX, (struct operand){MB_RCX, MB_RAX, 2});
}

static void put_call_reference(struct mb_encoded *out, const struct mb_ir_instruction *in,
                               const struct mb_setting *setting)
{
    put_with_reg(out, FORM(LEA32), MB_RCX, at(MB_RAX, -1));
    put_with_imm(out, FORM(CMP32_IMM), direct(MB_RCX), (int32_t)setting->functions);
    put_branch(out, MB_IR_AE, setting->near);
    put_with_imm(out, FORM(CMP32_IMM), (struct operand){MB_IR_BASE, MB_RCX, 2, MB_IR_FIELD(types)},
                 in->disp);
    put_branch(out, MB_IR_NE, setting->near);
    put_with_reg(out, &call_through, 0,
                 (struct operand){MB_IR_BASE, MB_RCX, 3, MB_IR_FIELD(entries)});
}

static void put_way_out(struct mb_encoded *out, int32_t number, const struct mb_ir_form *through,
                        int32_t field)
{
    put_with_imm(out, FORM(MOV32_IMM), direct(MB_RAX), number);
    put_with_reg(out, through, 0, at(MB_IR_BASE, field));
}

void mb_encode_entry(struct mb_encoded *out, uint32_t frame)
{
    out->size = out->blank_count = 0;
    if (frame > 0)
        put_with_imm(out, FORM(SUB64_IMM), direct(MB_RSP), (int32_t)frame);
}

void mb_encode_instruction(struct mb_encoded *out, const struct mb_ir_instruction *instruction,
                           const struct mb_setting *setting)
{
    out->size = out->blank_count = 0;
    switch ((enum mb_ir_kind)mb_ir_forms[instruction->form].kind) {
    case MB_IR_KIND_PLAIN:
    case MB_IR_KIND_LEA:
        put_single(out, instruction);
        break;
    case MB_IR_KIND_CONSTANT:
        put_constant(out, instruction);
        break;
    case MB_IR_KIND_ALIGN:
        put_padding(out, setting->padding);
        break;
    case MB_IR_KIND_JUMP:
        put_jump(out, setting->near);
        break;
    case MB_IR_KIND_BRANCH:
        put_branch(out, instruction->condition, setting->near);
        break;
    case MB_IR_KIND_SWITCH:
        put_switch(out, instruction);
        break;
    case MB_IR_KIND_TABLE_GET:
        put_table_get(out, instruction, setting->near);
        break;
    case MB_IR_KIND_CALL:
        put(out, 0xe8, 1);
        put_blank(out, (struct mb_blank){MB_TO_FUNCTION, .size = 4});
        break;
    case MB_IR_KIND_CALL_REFERENCE:
        put_call_reference(out, instruction, setting);
        break;
    case MB_IR_KIND_CALL_HOST:
        put_way_out(out, instruction->imm, &call_through, MB_IR_FIELD(call_host));
        break;
    case MB_IR_KIND_TRAP:
        put_way_out(out, instruction->imm, &jump_through, MB_IR_FIELD(trap));
        break;
    case MB_IR_KIND_RETURN:
        if (setting->frame > 0)
            put_with_imm(out, FORM(ADD64_IMM), direct(MB_RSP), (int32_t)setting->frame);
        put(out, 0xc3, 1);
        break;
    }
}

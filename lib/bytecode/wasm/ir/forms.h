/* The forms that an instruction of the IR can have. The checker, the model and the encoder all read
 * this one table. Every x86-64-v2 processor has all of them. */
#ifndef MB_BYTECODE_WASM_IR_FORMS_H
#define MB_BYTECODE_WASM_IR_FORMS_H

#include <stdint.h>

/* What a form does, and the machine code that it stands for. `label` is labels[imm]. Those that are
 * several machine instructions leave the flags undefined; a call leaves no register narrow. */
enum mb_ir_kind {
    MB_IR_KIND_PLAIN,    /* one machine instruction, which its row describes */
    MB_IR_KIND_LEA,      /* the same, but its operand is MB_IR_SUM and is not accessed */
    MB_IR_KIND_CONSTANT, /* mov reg, imm << 32 | (uint32_t)disp */
    MB_IR_KIND_ALIGN,    /* no-ops, up to a multiple of 16 bytes */
    MB_IR_KIND_JUMP,     /* jmp label */
    MB_IR_KIND_BRANCH,   /* jCONDITION label */
    /* Goes to labels[imm + eax] if eax < disp, and otherwise on. rax and rcx are lost.
     *     cmp eax, disp; jae next; mov eax, eax
     *     lea rcx, [rip + offsets]; movsxd rax, [rcx + 4 * rax]; add rax, rcx; jmp rax */
    MB_IR_KIND_SWITCH,
    /* eax = element eax of table `disp`, or goes to the label if there is none. rcx is lost.
     *     mov eax, eax; cmp rax, [tables[disp].size]; jae label
     *     mov rcx, [tables[disp].elements]; mov eax, [rcx + 4 * rax] */
    MB_IR_KIND_TABLE_GET,
    MB_IR_KIND_CALL, /* call the entry of function imm */
    /* Calls the function to which eax refers, if its type is `disp`. Otherwise it goes to the label
     * with rax kept, so that null can be told from a wrong type. rcx is lost.
     *     lea ecx, [rax - 1]; cmp ecx, module.functions; jae label
     *     cmp dword [types + 4 * rcx], disp; jne label; call [entries + 8 * rcx] */
    MB_IR_KIND_CALL_REFERENCE,
    MB_IR_KIND_CALL_HOST, /* mov eax, imm; call [call_host] */
    MB_IR_KIND_TRAP,      /* mov eax, imm; jmp [trap] */
    MB_IR_KIND_RETURN,    /* add rsp, frame; ret */
};

enum mb_ir_class { MB_IR_CLASS_NONE, MB_IR_CLASS_GPR, MB_IR_CLASS_XMM };

/* Besides the flags. */
enum mb_ir_writes {
    MB_IR_WRITES_NOTHING,
    MB_IR_WRITES_REG,
    MB_IR_WRITES_RM,
    MB_IR_WRITES_RDX,
    MB_IR_WRITES_RAX_RDX,
};

/* A plain form is encoded as: prefix, REX, opcode, ModRM with what follows it, immediate. */
struct mb_ir_form {
    uint8_t kind;
    uint8_t prefix;      /* or 0 */
    uint32_t opcode;     /* one to three bytes, the first highest */
    uint8_t digit;       /* ModRM's reg field, if the form has no reg operand */
    uint8_t wide;        /* REX.W */
    uint8_t conditional; /* the condition is added to the opcode */
    uint8_t reg, rm;     /* each operand's class. With no r/m there is no ModRM. */
    /* The size of r/m; 0 if it cannot be in memory. With 1 there is always a REX, so that no
     * register is ah, ch, dh or bh. */
    uint8_t bytes;
    uint8_t imm_bytes;
    uint8_t writes;
    uint8_t narrows; /* the general register that it writes as reg or r/m is left narrow */
};

/* ADD32 is `add reg, r/m`, ADD32_TO is `add r/m, reg`, and ADD32_IMM is `add r/m, imm`; but
 * IMUL32_IMM is `imul reg, r/m, imm`. A form with one operand has it in r/m. The columns are the
 * name and then the fields above. */
/* clang-format off */
#define MB_IR_EACH_FORM(X) \
    /* Control, and the other kinds that are not plain. */ \
    X(TRAP,           TRAP,           0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(JUMP,           JUMP,           0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(BRANCH,         BRANCH,         0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(SWITCH,         SWITCH,         0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(CALL,           CALL,           0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(CALL_REFERENCE, CALL_REFERENCE, 0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(CALL_HOST,      CALL_HOST,      0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(RETURN,         RETURN,         0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(TABLE_GET,      TABLE_GET,      0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(ALIGN,          ALIGN,          0,    0,        0, 0, 0, NONE, NONE, 0, 0, NOTHING, 0) \
    X(CONSTANT64,     CONSTANT,       0,    0xb8,     0, 1, 0, GPR,  NONE, 0, 0, REG,     0) \
    X(LEA32,          LEA,            0,    0x8d,     0, 0, 0, GPR,  GPR,  0, 0, REG,     1) \
    X(LEA64,          LEA,            0,    0x8d,     0, 1, 0, GPR,  GPR,  0, 0, REG,     0) \
    /* Moves. MOVZX and MOVSX are named for the sizes of the result and of the source. */ \
    X(MOV32,          PLAIN,          0,    0x8b,     0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(MOV64,          PLAIN,          0,    0x8b,     0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(MOV8_TO,        PLAIN,          0,    0x88,     0, 0, 0, GPR,  GPR,  1, 0, RM,      0) \
    X(MOV16_TO,       PLAIN,          0x66, 0x89,     0, 0, 0, GPR,  GPR,  2, 0, RM,      0) \
    X(MOV32_TO,       PLAIN,          0,    0x89,     0, 0, 0, GPR,  GPR,  4, 0, RM,      1) \
    X(MOV64_TO,       PLAIN,          0,    0x89,     0, 1, 0, GPR,  GPR,  8, 0, RM,      0) \
    X(MOV8_IMM,       PLAIN,          0,    0xc6,     0, 0, 0, NONE, GPR,  1, 1, RM,      0) \
    X(MOV16_IMM,      PLAIN,          0x66, 0xc7,     0, 0, 0, NONE, GPR,  2, 2, RM,      0) \
    X(MOV32_IMM,      PLAIN,          0,    0xc7,     0, 0, 0, NONE, GPR,  4, 4, RM,      1) \
    X(MOV64_IMM,      PLAIN,          0,    0xc7,     0, 1, 0, NONE, GPR,  8, 4, RM,      0) \
    X(MOVZX32_8,      PLAIN,          0,    0xfb6,    0, 0, 0, GPR,  GPR,  1, 0, REG,     1) \
    X(MOVZX32_16,     PLAIN,          0,    0xfb7,    0, 0, 0, GPR,  GPR,  2, 0, REG,     1) \
    X(MOVSX32_8,      PLAIN,          0,    0xfbe,    0, 0, 0, GPR,  GPR,  1, 0, REG,     1) \
    X(MOVSX64_8,      PLAIN,          0,    0xfbe,    0, 1, 0, GPR,  GPR,  1, 0, REG,     0) \
    X(MOVSX32_16,     PLAIN,          0,    0xfbf,    0, 0, 0, GPR,  GPR,  2, 0, REG,     1) \
    X(MOVSX64_16,     PLAIN,          0,    0xfbf,    0, 1, 0, GPR,  GPR,  2, 0, REG,     0) \
    X(MOVSX64_32,     PLAIN,          0,    0x63,     0, 1, 0, GPR,  GPR,  4, 0, REG,     0) \
    X(CMOV32,         PLAIN,          0,    0xf40,    0, 0, 1, GPR,  GPR,  4, 0, REG,     1) \
    X(CMOV64,         PLAIN,          0,    0xf40,    0, 1, 1, GPR,  GPR,  8, 0, REG,     0) \
    X(SET8,           PLAIN,          0,    0xf90,    0, 0, 1, NONE, GPR,  1, 0, RM,      0) \
    /* Integers. */ \
    X(ADD32,          PLAIN,          0,    0x03,     0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(ADD64,          PLAIN,          0,    0x03,     0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(ADD32_TO,       PLAIN,          0,    0x01,     0, 0, 0, GPR,  GPR,  4, 0, RM,      1) \
    X(ADD64_TO,       PLAIN,          0,    0x01,     0, 1, 0, GPR,  GPR,  8, 0, RM,      0) \
    X(ADD32_IMM,      PLAIN,          0,    0x81,     0, 0, 0, NONE, GPR,  4, 4, RM,      1) \
    X(ADD64_IMM,      PLAIN,          0,    0x81,     0, 1, 0, NONE, GPR,  8, 4, RM,      0) \
    X(OR32,           PLAIN,          0,    0x0b,     0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(OR64,           PLAIN,          0,    0x0b,     0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(OR32_TO,        PLAIN,          0,    0x09,     0, 0, 0, GPR,  GPR,  4, 0, RM,      1) \
    X(OR64_TO,        PLAIN,          0,    0x09,     0, 1, 0, GPR,  GPR,  8, 0, RM,      0) \
    X(OR32_IMM,       PLAIN,          0,    0x81,     1, 0, 0, NONE, GPR,  4, 4, RM,      1) \
    X(OR64_IMM,       PLAIN,          0,    0x81,     1, 1, 0, NONE, GPR,  8, 4, RM,      0) \
    X(AND32,          PLAIN,          0,    0x23,     0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(AND64,          PLAIN,          0,    0x23,     0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(AND32_TO,       PLAIN,          0,    0x21,     0, 0, 0, GPR,  GPR,  4, 0, RM,      1) \
    X(AND64_TO,       PLAIN,          0,    0x21,     0, 1, 0, GPR,  GPR,  8, 0, RM,      0) \
    X(AND32_IMM,      PLAIN,          0,    0x81,     4, 0, 0, NONE, GPR,  4, 4, RM,      1) \
    X(AND64_IMM,      PLAIN,          0,    0x81,     4, 1, 0, NONE, GPR,  8, 4, RM,      0) \
    X(SUB32,          PLAIN,          0,    0x2b,     0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(SUB64,          PLAIN,          0,    0x2b,     0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(SUB32_TO,       PLAIN,          0,    0x29,     0, 0, 0, GPR,  GPR,  4, 0, RM,      1) \
    X(SUB64_TO,       PLAIN,          0,    0x29,     0, 1, 0, GPR,  GPR,  8, 0, RM,      0) \
    X(SUB32_IMM,      PLAIN,          0,    0x81,     5, 0, 0, NONE, GPR,  4, 4, RM,      1) \
    X(SUB64_IMM,      PLAIN,          0,    0x81,     5, 1, 0, NONE, GPR,  8, 4, RM,      0) \
    X(XOR32,          PLAIN,          0,    0x33,     0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(XOR64,          PLAIN,          0,    0x33,     0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(XOR32_TO,       PLAIN,          0,    0x31,     0, 0, 0, GPR,  GPR,  4, 0, RM,      1) \
    X(XOR64_TO,       PLAIN,          0,    0x31,     0, 1, 0, GPR,  GPR,  8, 0, RM,      0) \
    X(XOR32_IMM,      PLAIN,          0,    0x81,     6, 0, 0, NONE, GPR,  4, 4, RM,      1) \
    X(XOR64_IMM,      PLAIN,          0,    0x81,     6, 1, 0, NONE, GPR,  8, 4, RM,      0) \
    X(CMP32,          PLAIN,          0,    0x3b,     0, 0, 0, GPR,  GPR,  4, 0, NOTHING, 0) \
    X(CMP64,          PLAIN,          0,    0x3b,     0, 1, 0, GPR,  GPR,  8, 0, NOTHING, 0) \
    X(CMP32_TO,       PLAIN,          0,    0x39,     0, 0, 0, GPR,  GPR,  4, 0, NOTHING, 0) \
    X(CMP64_TO,       PLAIN,          0,    0x39,     0, 1, 0, GPR,  GPR,  8, 0, NOTHING, 0) \
    X(CMP32_IMM,      PLAIN,          0,    0x81,     7, 0, 0, NONE, GPR,  4, 4, NOTHING, 0) \
    X(CMP64_IMM,      PLAIN,          0,    0x81,     7, 1, 0, NONE, GPR,  8, 4, NOTHING, 0) \
    X(CMP8_IMM,       PLAIN,          0,    0x80,     7, 0, 0, NONE, GPR,  1, 1, NOTHING, 0) \
    X(TEST32,         PLAIN,          0,    0x85,     0, 0, 0, GPR,  GPR,  4, 0, NOTHING, 0) \
    X(TEST64,         PLAIN,          0,    0x85,     0, 1, 0, GPR,  GPR,  8, 0, NOTHING, 0) \
    X(TEST32_IMM,     PLAIN,          0,    0xf7,     0, 0, 0, NONE, GPR,  4, 4, NOTHING, 0) \
    X(TEST64_IMM,     PLAIN,          0,    0xf7,     0, 1, 0, NONE, GPR,  8, 4, NOTHING, 0) \
    X(NOT32,          PLAIN,          0,    0xf7,     2, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(NOT64,          PLAIN,          0,    0xf7,     2, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(NEG32,          PLAIN,          0,    0xf7,     3, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(NEG64,          PLAIN,          0,    0xf7,     3, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(IMUL32,         PLAIN,          0,    0xfaf,    0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(IMUL64,         PLAIN,          0,    0xfaf,    0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(IMUL32_IMM,     PLAIN,          0,    0x69,     0, 0, 0, GPR,  GPR,  4, 4, REG,     1) \
    X(IMUL64_IMM,     PLAIN,          0,    0x69,     0, 1, 0, GPR,  GPR,  8, 4, REG,     0) \
    X(MUL_WIDE32,     PLAIN,          0,    0xf7,     4, 0, 0, NONE, GPR,  4, 0, RAX_RDX, 0) \
    X(MUL_WIDE64,     PLAIN,          0,    0xf7,     4, 1, 0, NONE, GPR,  8, 0, RAX_RDX, 0) \
    X(IMUL_WIDE32,    PLAIN,          0,    0xf7,     5, 0, 0, NONE, GPR,  4, 0, RAX_RDX, 0) \
    X(IMUL_WIDE64,    PLAIN,          0,    0xf7,     5, 1, 0, NONE, GPR,  8, 0, RAX_RDX, 0) \
    X(DIV32,          PLAIN,          0,    0xf7,     6, 0, 0, NONE, GPR,  4, 0, RAX_RDX, 0) \
    X(DIV64,          PLAIN,          0,    0xf7,     6, 1, 0, NONE, GPR,  8, 0, RAX_RDX, 0) \
    X(IDIV32,         PLAIN,          0,    0xf7,     7, 0, 0, NONE, GPR,  4, 0, RAX_RDX, 0) \
    X(IDIV64,         PLAIN,          0,    0xf7,     7, 1, 0, NONE, GPR,  8, 0, RAX_RDX, 0) \
    X(CDQ,            PLAIN,          0,    0x99,     0, 0, 0, NONE, NONE, 0, 0, RDX,     0) \
    X(CQO,            PLAIN,          0,    0x99,     0, 1, 0, NONE, NONE, 0, 0, RDX,     0) \
    X(ROL32_CL,       PLAIN,          0,    0xd3,     0, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(ROL64_CL,       PLAIN,          0,    0xd3,     0, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(ROL32_IMM,      PLAIN,          0,    0xc1,     0, 0, 0, NONE, GPR,  4, 1, RM,      1) \
    X(ROL64_IMM,      PLAIN,          0,    0xc1,     0, 1, 0, NONE, GPR,  8, 1, RM,      0) \
    X(ROR32_CL,       PLAIN,          0,    0xd3,     1, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(ROR64_CL,       PLAIN,          0,    0xd3,     1, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(ROR32_IMM,      PLAIN,          0,    0xc1,     1, 0, 0, NONE, GPR,  4, 1, RM,      1) \
    X(ROR64_IMM,      PLAIN,          0,    0xc1,     1, 1, 0, NONE, GPR,  8, 1, RM,      0) \
    X(SHL32_CL,       PLAIN,          0,    0xd3,     4, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(SHL64_CL,       PLAIN,          0,    0xd3,     4, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(SHL32_IMM,      PLAIN,          0,    0xc1,     4, 0, 0, NONE, GPR,  4, 1, RM,      1) \
    X(SHL64_IMM,      PLAIN,          0,    0xc1,     4, 1, 0, NONE, GPR,  8, 1, RM,      0) \
    X(SHR32_CL,       PLAIN,          0,    0xd3,     5, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(SHR64_CL,       PLAIN,          0,    0xd3,     5, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(SHR32_IMM,      PLAIN,          0,    0xc1,     5, 0, 0, NONE, GPR,  4, 1, RM,      1) \
    X(SHR64_IMM,      PLAIN,          0,    0xc1,     5, 1, 0, NONE, GPR,  8, 1, RM,      0) \
    X(SAR32_CL,       PLAIN,          0,    0xd3,     7, 0, 0, NONE, GPR,  4, 0, RM,      1) \
    X(SAR64_CL,       PLAIN,          0,    0xd3,     7, 1, 0, NONE, GPR,  8, 0, RM,      0) \
    X(SAR32_IMM,      PLAIN,          0,    0xc1,     7, 0, 0, NONE, GPR,  4, 1, RM,      1) \
    X(SAR64_IMM,      PLAIN,          0,    0xc1,     7, 1, 0, NONE, GPR,  8, 1, RM,      0) \
    X(POPCNT32,       PLAIN,          0xf3, 0xfb8,    0, 0, 0, GPR,  GPR,  4, 0, REG,     1) \
    X(POPCNT64,       PLAIN,          0xf3, 0xfb8,    0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    /* These leave all of reg as it was if r/m is zero, so they do not make it narrow. */ \
    X(BSF32,          PLAIN,          0,    0xfbc,    0, 0, 0, GPR,  GPR,  4, 0, REG,     0) \
    X(BSF64,          PLAIN,          0,    0xfbc,    0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    X(BSR32,          PLAIN,          0,    0xfbd,    0, 0, 0, GPR,  GPR,  4, 0, REG,     0) \
    X(BSR64,          PLAIN,          0,    0xfbd,    0, 1, 0, GPR,  GPR,  8, 0, REG,     0) \
    /* Floats. A number in a name is the size of the integer. */ \
    X(MOVAPS,         PLAIN,          0,    0xf28,    0, 0, 0, XMM,  XMM,  0, 0, REG,     0) \
    X(ANDPS,          PLAIN,          0,    0xf54,    0, 0, 0, XMM,  XMM,  0, 0, REG,     0) \
    X(ANDNPS,         PLAIN,          0,    0xf55,    0, 0, 0, XMM,  XMM,  0, 0, REG,     0) \
    X(ORPS,           PLAIN,          0,    0xf56,    0, 0, 0, XMM,  XMM,  0, 0, REG,     0) \
    X(XORPS,          PLAIN,          0,    0xf57,    0, 0, 0, XMM,  XMM,  0, 0, REG,     0) \
    X(MOVSS,          PLAIN,          0xf3, 0xf10,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(MOVSS_TO,       PLAIN,          0xf3, 0xf11,    0, 0, 0, XMM,  XMM,  4, 0, RM,      0) \
    X(SQRTSS,         PLAIN,          0xf3, 0xf51,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(ADDSS,          PLAIN,          0xf3, 0xf58,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(MULSS,          PLAIN,          0xf3, 0xf59,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(SUBSS,          PLAIN,          0xf3, 0xf5c,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(MINSS,          PLAIN,          0xf3, 0xf5d,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(DIVSS,          PLAIN,          0xf3, 0xf5e,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(MAXSS,          PLAIN,          0xf3, 0xf5f,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(CMPSS,          PLAIN,          0xf3, 0xfc2,    0, 0, 0, XMM,  XMM,  4, 1, REG,     0) \
    X(UCOMISS,        PLAIN,          0,    0xf2e,    0, 0, 0, XMM,  XMM,  4, 0, NOTHING, 0) \
    X(ROUNDSS,        PLAIN,          0x66, 0xf3a0a,  0, 0, 0, XMM,  XMM,  4, 1, REG,     0) \
    X(CVTSS2SD,       PLAIN,          0xf3, 0xf5a,    0, 0, 0, XMM,  XMM,  4, 0, REG,     0) \
    X(CVTSI2SS32,     PLAIN,          0xf3, 0xf2a,    0, 0, 0, XMM,  GPR,  4, 0, REG,     0) \
    X(CVTTSS2SI32,    PLAIN,          0xf3, 0xf2c,    0, 0, 0, GPR,  XMM,  4, 0, REG,     1) \
    X(CVTSI2SS64,     PLAIN,          0xf3, 0xf2a,    0, 1, 0, XMM,  GPR,  8, 0, REG,     0) \
    X(CVTTSS2SI64,    PLAIN,          0xf3, 0xf2c,    0, 1, 0, GPR,  XMM,  4, 0, REG,     0) \
    X(MOVSD,          PLAIN,          0xf2, 0xf10,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(MOVSD_TO,       PLAIN,          0xf2, 0xf11,    0, 0, 0, XMM,  XMM,  8, 0, RM,      0) \
    X(SQRTSD,         PLAIN,          0xf2, 0xf51,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(ADDSD,          PLAIN,          0xf2, 0xf58,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(MULSD,          PLAIN,          0xf2, 0xf59,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(SUBSD,          PLAIN,          0xf2, 0xf5c,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(MINSD,          PLAIN,          0xf2, 0xf5d,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(DIVSD,          PLAIN,          0xf2, 0xf5e,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(MAXSD,          PLAIN,          0xf2, 0xf5f,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(CMPSD,          PLAIN,          0xf2, 0xfc2,    0, 0, 0, XMM,  XMM,  8, 1, REG,     0) \
    X(UCOMISD,        PLAIN,          0x66, 0xf2e,    0, 0, 0, XMM,  XMM,  8, 0, NOTHING, 0) \
    X(ROUNDSD,        PLAIN,          0x66, 0xf3a0b,  0, 0, 0, XMM,  XMM,  8, 1, REG,     0) \
    X(CVTSD2SS,       PLAIN,          0xf2, 0xf5a,    0, 0, 0, XMM,  XMM,  8, 0, REG,     0) \
    X(CVTSI2SD32,     PLAIN,          0xf2, 0xf2a,    0, 0, 0, XMM,  GPR,  4, 0, REG,     0) \
    X(CVTTSD2SI32,    PLAIN,          0xf2, 0xf2c,    0, 0, 0, GPR,  XMM,  8, 0, REG,     1) \
    X(CVTSI2SD64,     PLAIN,          0xf2, 0xf2a,    0, 1, 0, XMM,  GPR,  8, 0, REG,     0) \
    X(CVTTSD2SI64,    PLAIN,          0xf2, 0xf2c,    0, 1, 0, GPR,  XMM,  8, 0, REG,     0) \
    X(MOVD,           PLAIN,          0x66, 0xf6e,    0, 0, 0, XMM,  GPR,  4, 0, REG,     0) \
    X(MOVD_TO,        PLAIN,          0x66, 0xf7e,    0, 0, 0, XMM,  GPR,  4, 0, RM,      1) \
    X(MOVQ,           PLAIN,          0x66, 0xf6e,    0, 1, 0, XMM,  GPR,  8, 0, REG,     0) \
    X(MOVQ_TO,        PLAIN,          0x66, 0xf7e,    0, 1, 0, XMM,  GPR,  8, 0, RM,      0)
/* clang-format on */

/* The columns after the name, as the values of the fields. */
#define MB_IR_FORM_FIELDS(kind, prefix, opcode, digit, wide, conditional, reg, rm, bytes, \
                          imm_bytes, writes, narrows)                                     \
    MB_IR_KIND_##kind, prefix, opcode, digit, wide, conditional, MB_IR_CLASS_##reg,       \
        MB_IR_CLASS_##rm, bytes, imm_bytes, MB_IR_WRITES_##writes, narrows

#define MB_IR_FORM_NAME(name, ...) MB_IR_##name,
enum mb_ir_form_name { MB_IR_EACH_FORM(MB_IR_FORM_NAME) MB_IR_FORMS };

extern const struct mb_ir_form mb_ir_forms[MB_IR_FORMS];

#endif

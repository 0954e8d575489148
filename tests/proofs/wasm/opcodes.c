/* The checker and the model both believe what a row of the table of forms says that it does. Here
 * that is held against what its bytes mean to the processor, stated by opcode. */
#include "bytecode/wasm/ir/forms.h"

/* clang-format off */
#define DOES(reg_class, rm_class, size, imm_size, written) \
    (reg == MB_IR_CLASS_##reg_class && rm == MB_IR_CLASS_##rm_class && bytes == (size) && \
     imm_bytes == (imm_size) && writes == MB_IR_WRITES_##written)
#define WORD (wide != 0 ? 8 : 4)
#define SCALAR (prefix == 0xf3 ? 4 : 8)
#define IS_SHIFT (digit <= 1 || digit == 4 || digit == 5 || digit == 7)

#define WITHOUT_PREFIX ( \
    opcode < 0x38 && opcode % 8 == 1 ? DOES(GPR, GPR, WORD, 0, RM) : \
    opcode < 0x38 && opcode % 8 == 3 ? DOES(GPR, GPR, WORD, 0, REG) : \
    opcode == 0x39 || opcode == 0x3b || opcode == 0x85 ? DOES(GPR, GPR, WORD, 0, NOTHING) : \
    opcode == 0x63 ? DOES(GPR, GPR, 4, 0, REG) : \
    opcode == 0x69 ? DOES(GPR, GPR, WORD, 4, REG) : \
    opcode == 0x80 && digit == 7 ? DOES(NONE, GPR, 1, 1, NOTHING) : \
    opcode == 0x81 && digit == 7 ? DOES(NONE, GPR, WORD, 4, NOTHING) : \
    opcode == 0x81 ? DOES(NONE, GPR, WORD, 4, RM) : \
    opcode == 0x88 ? DOES(GPR, GPR, 1, 0, RM) : \
    opcode == 0x89 ? DOES(GPR, GPR, WORD, 0, RM) : \
    opcode == 0x8b || opcode == 0x0f40 || opcode == 0x0faf || opcode == 0x0fbc || opcode == 0x0fbd \
        ? DOES(GPR, GPR, WORD, 0, REG) : \
    opcode == 0x99 ? DOES(NONE, NONE, 0, 0, RDX) : \
    opcode == 0xc1 && IS_SHIFT ? DOES(NONE, GPR, WORD, 1, RM) : \
    opcode == 0xc6 && digit == 0 ? DOES(NONE, GPR, 1, 1, RM) : \
    opcode == 0xc7 && digit == 0 ? DOES(NONE, GPR, WORD, 4, RM) : \
    opcode == 0xd3 && IS_SHIFT ? DOES(NONE, GPR, WORD, 0, RM) : \
    opcode == 0xf7 && digit == 0 ? DOES(NONE, GPR, WORD, 4, NOTHING) : \
    opcode == 0xf7 && (digit == 2 || digit == 3) ? DOES(NONE, GPR, WORD, 0, RM) : \
    opcode == 0xf7 && digit >= 4 ? DOES(NONE, GPR, WORD, 0, RAX_RDX) : \
    opcode == 0x0f28 || (0x0f54 <= opcode && opcode <= 0x0f57) ? DOES(XMM, XMM, 0, 0, REG) : \
    opcode == 0x0f2e ? DOES(XMM, XMM, 4, 0, NOTHING) : \
    opcode == 0x0f90 ? DOES(NONE, GPR, 1, 0, RM) : \
    opcode == 0x0fb6 || opcode == 0x0fbe ? DOES(GPR, GPR, 1, 0, REG) : \
    (opcode == 0x0fb7 || opcode == 0x0fbf) && DOES(GPR, GPR, 2, 0, REG))

#define WITH_66 ( \
    opcode == 0x89 && wide == 0 ? DOES(GPR, GPR, 2, 0, RM) : \
    opcode == 0xc7 && wide == 0 && digit == 0 ? DOES(NONE, GPR, 2, 2, RM) : \
    opcode == 0x0f2e ? DOES(XMM, XMM, 8, 0, NOTHING) : \
    opcode == 0x0f6e ? DOES(XMM, GPR, WORD, 0, REG) : \
    opcode == 0x0f7e ? DOES(XMM, GPR, WORD, 0, RM) : \
    opcode == 0x0f3a0a ? DOES(XMM, XMM, 4, 1, REG) : \
    opcode == 0x0f3a0b && DOES(XMM, XMM, 8, 1, REG))

#define WITH_F2_OR_F3 ( \
    opcode == 0x0f11 ? DOES(XMM, XMM, SCALAR, 0, RM) : \
    opcode == 0x0f2a ? DOES(XMM, GPR, WORD, 0, REG) : \
    opcode == 0x0f2c ? DOES(GPR, XMM, SCALAR, 0, REG) : \
    opcode == 0x0fb8 && prefix == 0xf3 ? DOES(GPR, GPR, WORD, 0, REG) : \
    opcode == 0x0fc2 ? DOES(XMM, XMM, SCALAR, 1, REG) : \
    (opcode == 0x0f10 || opcode == 0x0f51 || (0x0f58 <= opcode && opcode <= 0x0f5f && \
        opcode != 0x0f5b)) && DOES(XMM, XMM, SCALAR, 0, REG))

/* A 32-bit result clears the upper half. One of 8 or 16 bits does not, and bsf and bsr may write
 * nothing. */
#define CLEARS_UPPER_HALF \
    (wide == 0 && opcode != 0x0fbc && opcode != 0x0fbd && (writes != MB_IR_WRITES_RM || bytes == 4))
/* clang-format on */

/*@ requires row:
      digit <= 7 && wide <= 1 && (narrows != 0 ==> CLEARS_UPPER_HALF) &&
      conditional == (opcode == 0x0f40 || opcode == 0x0f90 ? 1 : 0) && (
      kind == MB_IR_KIND_PLAIN ? (
        prefix == 0 ? WITHOUT_PREFIX :
        prefix == 0x66 ? WITH_66 : (prefix == 0xf2 || prefix == 0xf3) && WITH_F2_OR_F3) :
      prefix == 0 && (
        kind == MB_IR_KIND_LEA ? opcode == 0x8d && DOES(GPR, GPR, 0, 0, REG) :
        kind == MB_IR_KIND_CONSTANT ? opcode == 0xb8 && wide == 1 && DOES(GPR, NONE, 0, 0, REG) :
        opcode == 0 && DOES(NONE, NONE, 0, 0, NOTHING)));
    assigns \nothing;
*/
void is_true(unsigned kind, unsigned prefix, unsigned opcode, unsigned digit, unsigned wide,
             unsigned conditional, unsigned reg, unsigned rm, unsigned bytes, unsigned imm_bytes,
             unsigned writes, unsigned narrows);

#define ROW(name, ...) is_true(MB_IR_FORM_FIELDS(__VA_ARGS__));

void each_row_is_true(void);

void each_row_is_true(void)
{
    MB_IR_EACH_FORM(ROW)
}

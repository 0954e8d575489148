/* The IR of the direct compiler: x86-64 instructions over physical registers, a function at a time.
 *
 * Lowering, which is not trusted, makes a function; mb_ir_check accepts or rejects it; the encoder
 * writes the machine code of one that was accepted. forms.h lists the instructions, and instance.h
 * says what the code finds around it when it runs. */
#ifndef MB_BYTECODE_WASM_IR_IR_H
#define MB_BYTECODE_WASM_IR_IR_H

#include "bytecode/wasm/ir/forms.h"
#include "bytecode/wasm/ir/instance.h"

/* As the processor numbers them. An SSE register is its number, from 0 to 15. */
enum mb_ir_register {
    MB_RAX,
    MB_RCX,
    MB_RDX,
    MB_RBX,
    MB_RSP,
    MB_RBP,
    MB_RSI,
    MB_RDI,
    MB_R8,
    MB_R9,
    MB_R10,
    MB_R11,
    MB_R12,
    MB_R13,
    MB_R14,
    MB_R15,
    MB_IR_REGISTERS,
    MB_IR_NO_REGISTER = MB_IR_REGISTERS, /* only in MB_IR_SUM */

    /* The memory starts here, and the instance ends here. It and rsp can be read, never written. */
    MB_IR_BASE = MB_R15,
    /* In a metered module, the instructions that are left. Otherwise an ordinary register. */
    MB_IR_FUEL = MB_R14,
};

/* As the processor numbers them: `condition ^ 1` is the opposite. */
enum mb_ir_condition {
    MB_IR_O,
    MB_IR_NO,
    MB_IR_B,
    MB_IR_AE,
    MB_IR_E,
    MB_IR_NE,
    MB_IR_BE,
    MB_IR_A,
    MB_IR_S,
    MB_IR_NS,
    MB_IR_P,
    MB_IR_NP,
    MB_IR_L,
    MB_IR_GE,
    MB_IR_LE,
    MB_IR_G,
    MB_IR_CONDITIONS,
};

/* Where the r/m operand is. A register is narrow if its upper 32 bits are zero. */
enum mb_ir_mode {
    MB_IR_DIRECT, /* the register `rm` */
    /* [base + rm + disp], with disp >= 0, after `mov rm32, rm32`. So the upper half of rm is lost,
     * and rm must be a register that can be written. The flags are kept. */
    MB_IR_MEMORY,
    MB_IR_MEMORY_NARROW, /* the same without the mov: rm must be in `narrow` */
    MB_IR_ABSOLUTE,      /* [base + disp], with disp >= 0: a constant address in the memory */
    MB_IR_INSTANCE,      /* [base + disp], with disp < 0: see MB_IR_FIELD */
    MB_IR_FRAME,         /* [rsp + disp], wholly within the function's frame */
    /* rm + (index << scale) + disp. Either register may be absent, and index is not rsp. It is the
     * one mode of lea, and no other form has it. */
    MB_IR_SUM,
};

/* A field that the form and the mode do not use is ignored, but must be in range: leave it zero. */
struct mb_ir_instruction {
    uint16_t form; /* enum mb_ir_form_name */
    /* A bit for each general register that is narrow whenever control arrives here. The checker
     * verifies the claim. Zero is always true; mb_ir_find_narrow fills in better. */
    uint16_t narrow;
    uint8_t reg; /* the operand in ModRM's reg field */
    uint8_t mode, rm;
    uint8_t index, scale; /* of MB_IR_SUM; scale is from 0 to 3 */
    uint8_t condition;
    int32_t disp;
    int32_t imm; /* cut to the form's size; or a label, a function, a routine or a trap */
};

/* Its entry is `sub rsp, frame`, and then code[0]. Control may not run off its end. */
struct mb_ir_function {
    struct mb_ir_instruction *code;
    uint32_t *labels; /* for each label, an index into `code`. One that nothing names is ignored. */
    uint32_t count, label_count;
    uint32_t frame; /* bytes, without the return address: a multiple of 8, to MB_IR_FRAME_MAX */
};

/* What must be known of the whole module to check or encode one function. */
struct mb_ir_module {
    uint32_t functions; /* of the IR, to MB_IR_FUNCTIONS_MAX; instance.h numbers them */
    uint32_t imports;   /* of every kind */
};

#endif

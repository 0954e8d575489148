/* What it means for a function of the IR to be well formed, in ACSL. The checker is proved to
 * accept nothing else, and the model in tests/proofs/wasm to run nothing well formed out of its
 * sandbox. */
#ifndef MB_BYTECODE_WASM_IR_RULES_H
#define MB_BYTECODE_WASM_IR_RULES_H

#include "bytecode/wasm/ir/ir.h"

enum {
    MB_IR_READABLE_FROM = MB_IR_FIELD(stack_limit),
    MB_IR_WRITABLE_FROM = MB_IR_FIELD(slots),
};

/*@ predicate has(integer mask, integer r) = (mask & (1 << r)) != 0;
    predicate is_free(integer r) = r != MB_RSP && r != MB_IR_BASE;

    logic struct mb_ir_form *row(struct mb_ir_instruction *i) =
      (struct mb_ir_form *)&mb_ir_forms[i->form];
    logic integer kind(struct mb_ir_instruction *i) = row(i)->kind;

    // The general register that it names and writes.
    logic integer destination(struct mb_ir_instruction *i) =
      row(i)->writes == MB_IR_WRITES_REG && row(i)->reg == MB_IR_CLASS_GPR ? i->reg :
      row(i)->writes == MB_IR_WRITES_RM && row(i)->rm == MB_IR_CLASS_GPR && i->mode == MB_IR_DIRECT
        ? i->rm : MB_IR_NO_REGISTER;

    predicate in_range(struct mb_ir_instruction *i) =
      i->form < MB_IR_FORMS && i->reg < MB_IR_REGISTERS && i->condition < MB_IR_CONDITIONS &&
      i->scale <= 3 && i->index <= MB_IR_NO_REGISTER &&
      (i->rm < MB_IR_REGISTERS || (i->rm == MB_IR_NO_REGISTER && i->mode == MB_IR_SUM));

    predicate operand_fits(struct mb_ir_instruction *i, integer frame) =
      kind(i) == MB_IR_KIND_LEA ? i->mode == MB_IR_SUM && i->index != MB_RSP :
      i->mode == MB_IR_DIRECT || (kind(i) == MB_IR_KIND_PLAIN && row(i)->bytes > 0 && (
        (i->mode == MB_IR_MEMORY && i->disp >= 0 && is_free(i->rm)) ||
        (i->mode == MB_IR_MEMORY_NARROW && i->disp >= 0 && has(i->narrow, i->rm)) ||
        (i->mode == MB_IR_ABSOLUTE && i->disp >= 0) ||
        (i->mode == MB_IR_INSTANCE && i->disp + row(i)->bytes <= 0 && i->disp >=
          (row(i)->writes == MB_IR_WRITES_RM ? MB_IR_WRITABLE_FROM : MB_IR_READABLE_FROM)) ||
        (i->mode == MB_IR_FRAME && i->disp >= 0 && i->disp + row(i)->bytes <= frame)));

    predicate computes(integer k) =
      k == MB_IR_KIND_PLAIN || k == MB_IR_KIND_LEA || k == MB_IR_KIND_CONSTANT;
    predicate calls(integer k) =
      k == MB_IR_KIND_CALL || k == MB_IR_KIND_CALL_REFERENCE || k == MB_IR_KIND_CALL_HOST;

    // Register r is narrow after i, if those in i->narrow were before.
    predicate leaves_narrow(struct mb_ir_instruction *i, integer r) =
      computes(kind(i)) ? (
        r == destination(i) ? row(i)->narrows != 0 :
        !(r == MB_RAX && row(i)->writes == MB_IR_WRITES_RAX_RDX) &&
        !(r == MB_RDX && (row(i)->writes == MB_IR_WRITES_RAX_RDX ||
                          row(i)->writes == MB_IR_WRITES_RDX)) &&
        (has(i->narrow, r) || (i->mode == MB_IR_MEMORY && r == i->rm))) :
      kind(i) == MB_IR_KIND_SWITCH ? has(i->narrow, r) && r != MB_RAX && r != MB_RCX :
      kind(i) == MB_IR_KIND_TABLE_GET ? r == MB_RAX || (has(i->narrow, r) && r != MB_RCX) :
      !calls(kind(i)) && has(i->narrow, r);

    predicate may_reach(struct mb_ir_function *f, struct mb_ir_instruction *i, integer target) =
      0 <= target < f->count &&
      \forall integer r; 0 <= r < MB_IR_REGISTERS ==> has(f->code[target].narrow, r) ==>
        leaves_narrow(i, r);

    predicate may_jump(struct mb_ir_function *f, struct mb_ir_instruction *i, integer label) =
      0 <= label < f->label_count && may_reach(f, i, f->labels[label]);

    predicate may_switch(struct mb_ir_function *f, struct mb_ir_instruction *i, integer end) =
      \forall integer label; i->imm <= label < end ==> may_jump(f, i, label);

    predicate control_fits(struct mb_ir_module *m, struct mb_ir_function *f,
                           struct mb_ir_instruction *i, integer next) =
      kind(i) == MB_IR_KIND_RETURN ||
      (kind(i) == MB_IR_KIND_TRAP && 0 <= i->imm < MB_IR_TRAPS) ||
      (kind(i) == MB_IR_KIND_JUMP && may_jump(f, i, i->imm)) ||
      (may_reach(f, i, next) && (
        computes(kind(i)) || kind(i) == MB_IR_KIND_ALIGN ||
        (kind(i) == MB_IR_KIND_BRANCH && may_jump(f, i, i->imm)) ||
        (kind(i) == MB_IR_KIND_SWITCH && i->disp >= 0 && may_switch(f, i, i->imm + i->disp)) ||
        (kind(i) == MB_IR_KIND_TABLE_GET && 0 <= i->disp < MB_IR_TABLES_MAX &&
          may_jump(f, i, i->imm)) ||
        (kind(i) == MB_IR_KIND_CALL && 0 <= i->imm < m->functions) ||
        (kind(i) == MB_IR_KIND_CALL_REFERENCE && may_jump(f, i, i->imm)) ||
        (kind(i) == MB_IR_KIND_CALL_HOST && 0 <= i->imm < MB_IR_ROUTINES + m->imports)));

    predicate instruction_fits(struct mb_ir_module *m, struct mb_ir_function *f, integer at) =
      \let i = f->code + at;
      in_range(i) && is_free(destination(i)) && operand_fits(i, f->frame) &&
      control_fits(m, f, i, at + 1);

    predicate well_formed(struct mb_ir_module *m, struct mb_ir_function *f) =
      m->functions <= MB_IR_FUNCTIONS_MAX && f->frame <= MB_IR_FRAME_MAX && f->frame % 8 == 0 &&
      f->count > 0 && f->code[0].narrow == 0 &&
      \forall integer at; 0 <= at < f->count ==> instruction_fits(m, f, at);

    // All that is assumed of the checker's input.
    predicate is_readable(struct mb_ir_function *f) =
      \valid_read(f) && \valid_read(f->code + (0 .. f->count - 1)) &&
      \valid_read(f->labels + (0 .. f->label_count - 1));
*/

#endif

#include "bytecode/wasm/ir/forms.h"

#define ROW(name, kind, prefix, opcode, digit, wide, conditional, reg, rm, bytes, imm_bytes, \
            writes, narrows)                                                                 \
    {MB_IR_KIND_##kind,                                                                      \
     prefix,                                                                                 \
     opcode,                                                                                 \
     digit,                                                                                  \
     wide,                                                                                   \
     conditional,                                                                            \
     MB_IR_CLASS_##reg,                                                                      \
     MB_IR_CLASS_##rm,                                                                       \
     bytes,                                                                                  \
     imm_bytes,                                                                              \
     MB_IR_WRITES_##writes,                                                                  \
     narrows},

const struct mb_ir_form mb_ir_forms[MB_IR_FORMS] = {MB_IR_EACH_FORM(ROW)};

#include "bytecode/wasm/ir/forms.h"

#define ROW(name, ...) {MB_IR_FORM_FIELDS(__VA_ARGS__)},

const struct mb_ir_form mb_ir_forms[MB_IR_FORMS] = {MB_IR_EACH_FORM(ROW)};

/* Constant expressions, and the segments that fill tables and memory. */
#include "bytecode/wasm/decode/validate.h"

enum { IS_NOT_ACTIVE = 1, NAMES_TARGET = 2, HAS_EXPRESSIONS = 4 };

uint32_t mb_wasm_refer_to(struct mb_module *module, uint32_t function)
{
    if (module->in.failed)
        return 0;
    struct mb_function *referred = &module->functions.items[function];
    struct mb_signature *twin = &module->types.items[mb_type_of(module, function)->twin];
    if (!referred->referred_to)
        MB_PUSH(module->arena, &twin->in_tables, function);
    referred->declared = referred->referred_to = true;
    return function + 1;
}

static uint32_t take_reference(struct mb_module *module)
{
    return mb_wasm_refer_to(module,
                            mb_wasm_take_index(&module->in, module->functions.count, "function"));
}

char mb_wasm_take_number(struct mb_cursor *in, unsigned opcode, uint64_t *bits)
{
    char type = "ilfd"[opcode - MB_I32_CONST];
    *bits = type == 'i'   ? (uint32_t)mb_wasm_take_signed(in, 32)
            : type == 'l' ? (uint64_t)mb_wasm_take_signed(in, 64)
                          : mb_wasm_take_fixed(in, type == 'f' ? 4 : 8);
    return type;
}

struct mb_constant mb_wasm_take_constant(struct mb_module *module, char type)
{
    struct mb_cursor *in = &module->in;
    struct mb_constant constant = {MB_BITS};
    unsigned opcode = mb_wasm_take_byte(in);
    char found = '?';
    if (opcode >= MB_I32_CONST && opcode <= MB_F64_CONST) {
        found = mb_wasm_take_number(in, opcode, &constant.value);
    } else if (opcode == MB_REF_NULL) {
        found = mb_wasm_take_reference_type(in);
    } else if (opcode == MB_REF_FUNC) {
        found = 'r';
        constant.value = take_reference(module);
    } else if (opcode == MB_GLOBAL_GET) {
        constant = (struct mb_constant){MB_OF_GLOBAL,
                                        mb_wasm_take_index(in, module->imported_globals, "global")};
        if (!in->failed && !module->globals.items[constant.value].is_mutable)
            found = module->globals.items[constant.value].type;
    }
    mb_wasm_require(in, found == type && mb_wasm_take_byte(in) == MB_END,
                    "expected one constant of type %s", mb_wasm_type_name(type));
    return constant;
}

static void take_place(struct mb_module *module, bool names_target, size_t targets,
                       const char *what, struct mb_segment *segment)
{
    segment->target = names_target ? mb_wasm_take_u32(&module->in) : 0;
    mb_wasm_require(&module->in, segment->target < targets, "unknown %s %u", what, segment->target);
    segment->offset = mb_wasm_take_constant(module, 'i');
}

/* No host has a reference to import, so such a module is valid and never runs. */
static uint32_t take_element(struct mb_module *module, char type)
{
    struct mb_constant element = mb_wasm_take_constant(module, type);
    return element.kind == MB_BITS ? (uint32_t)element.value : 0;
}

void mb_wasm_decode_element_segment(struct mb_module *module)
{
    struct mb_cursor *in = &module->in;
    struct mb_segment segment = {.element = 'r'};
    uint32_t flags = mb_wasm_take_u32(in);
    mb_wasm_require(in, flags < 2 * HAS_EXPRESSIONS, "unknown kind of element segment");
    if (flags & IS_NOT_ACTIVE)
        segment.mode = flags & NAMES_TARGET ? MB_DECLARATIVE : MB_PASSIVE;
    else
        take_place(module, flags & NAMES_TARGET, module->tables.count, "table", &segment);
    if (flags & (IS_NOT_ACTIVE | NAMES_TARGET) && flags & HAS_EXPRESSIONS)
        segment.element = mb_wasm_take_reference_type(in);
    else if (flags & (IS_NOT_ACTIVE | NAMES_TARGET))
        mb_wasm_require(in, mb_wasm_take_byte(in) == 0, "unknown kind of element");
    if (segment.mode == MB_ACTIVE && !in->failed)
        mb_wasm_require(in, module->tables.items[segment.target].element == segment.element,
                        "type mismatch: a segment is not of its table's type");
    for (uint32_t left = mb_wasm_take_count(in, UINT32_MAX, "elements"); left > 0 && !in->failed;
         left--) {
        uint32_t reference = flags & HAS_EXPRESSIONS ? take_element(module, segment.element)
                                                     : take_reference(module);
        MB_PUSH(module->arena, &segment.references, reference);
    }
    MB_PUSH(module->arena, &module->elements, segment);
}

void mb_wasm_decode_data_segment(struct mb_module *module)
{
    struct mb_segment segment = {0};
    uint32_t flags = mb_wasm_take_u32(&module->in);
    mb_wasm_require(&module->in, flags <= NAMES_TARGET, "unknown kind of data segment");
    if (flags & IS_NOT_ACTIVE)
        segment.mode = MB_PASSIVE;
    else
        take_place(module, flags & NAMES_TARGET, module->memories.count, "memory", &segment);
    segment.data = mb_wasm_take_bytes(&module->in);
    MB_PUSH(module->arena, &module->data, segment);
}

/* From a function's instructions to steps: its entry, calls, variables, memory and tables. */
#include "bytecode/wasm/lower/build.h"

#include <string.h>

static void get_field(struct mb_builder *b, char type, int32_t field)
{
    mb_build_result(b, type, (struct mb_step){MB_STEP_GET, .number = field});
}

static void set_field(struct mb_builder *b, int32_t field, struct mb_value value)
{
    mb_build_step(b, (struct mb_step){MB_STEP_SET, .number = field, .in = {value}});
}

static void enter(struct mb_builder *b, const char *params)
{
    uint32_t count = (uint32_t)strlen(params);
    for (int in_slots = 0; in_slots < 2; in_slots++) {
        struct mb_passing used = {0};
        for (uint32_t i = 0; i < count; i++) {
            unsigned reg = mb_pass(&used, params[i]);
            if (in_slots == (reg == MB_IN_FRAME))
                mb_build_step(b,
                              (struct mb_step){in_slots ? MB_STEP_GET : MB_STEP_PARAMETER,
                                               .number = in_slots ? mb_slot_field(i) : (int32_t)reg,
                                               .result = mb_build_local(b, i)});
        }
    }
    bool *cleared = mb_arena_alloc(b->f->arena, b->f->locals + 1, sizeof *cleared);
    MB_EACH(at, &b->body.code)
        if (at->opcode == MB_LOCAL_GET && at->index >= count && !cleared[at->index]) {
            struct mb_value local = mb_build_local(b, at->index);
            mb_build_move(b, local, mb_build_constant(b, local.type, 0));
            cleared[at->index] = true;
        }
}

static void call(struct mb_builder *b, struct mb_step step, const struct mb_signature *type)
{
    size_t count = strlen(type->params), first = b->operands.count - count;
    const struct mb_value *arguments = b->operands.items + first;
    for (int in_slots = 1; in_slots >= 0; in_slots--) {
        struct mb_passing used = {0};
        for (size_t i = 0; i < count; i++) {
            unsigned reg = mb_pass(&used, type->params[i]);
            if (in_slots == (reg == MB_IN_FRAME))
                mb_build_step(b,
                              (struct mb_step){in_slots ? MB_STEP_SET : MB_STEP_ARGUMENT,
                                               .number = in_slots ? mb_slot_field(i) : (int32_t)reg,
                                               .in = {arguments[i]}});
        }
    }
    mb_build_cut_to(b, first);
    mb_build_step(b, step);
    for (size_t i = 0; type->results[i] != '\0'; i++)
        if (i == 0)
            mb_build_result(b, type->results[i], (struct mb_step){MB_STEP_RESULT});
        else
            get_field(b, type->results[i], mb_slot_field(i));
}

/* `immediates` has a letter for each: x for the instruction's index, and v for its value. */
static const struct routine {
    uint16_t opcode;
    uint8_t number, operands;
    const char *immediates;
    bool has_result;
} routines[] = {
    {MB_MEMORY_GROW, MB_IR_MEMORY_GROW, 1, "", true},
    {MB_MEMORY_FILL, MB_IR_MEMORY_FILL, 3, ""},
    {MB_MEMORY_COPY, MB_IR_MEMORY_COPY, 3, ""},
    {MB_MEMORY_INIT, MB_IR_MEMORY_INIT, 3, "v"},
    {MB_DATA_DROP, MB_IR_DATA_DROP, 0, "v"},
    {MB_TABLE_SET, MB_IR_TABLE_SET, 2, "x"},
    {MB_TABLE_SIZE, MB_IR_TABLE_SIZE, 0, "x", true},
    {MB_TABLE_GROW, MB_IR_TABLE_GROW, 2, "x", true},
    {MB_TABLE_FILL, MB_IR_TABLE_FILL, 3, "x"},
    {MB_TABLE_COPY, MB_IR_TABLE_COPY, 3, "xv"},
    {MB_TABLE_INIT, MB_IR_TABLE_INIT, 3, "vx"},
    {MB_ELEM_DROP, MB_IR_ELEM_DROP, 0, "v"},
};

static void call_routine(struct mb_builder *b, const struct mb_instruction *at)
{
    const struct routine *routine = routines;
    while (routine->opcode != at->opcode)
        routine++;
    for (size_t i = routine->operands; i > 0; i--)
        set_field(b, mb_slot_field(i - 1), mb_build_pop(b));
    for (size_t i = 0; routine->immediates[i] != '\0'; i++)
        set_field(b, mb_slot_field(routine->operands + i),
                  mb_build_constant(b, 'i', routine->immediates[i] == 'x' ? at->index : at->value));
    mb_build_step(
        b, (struct mb_step){MB_STEP_CALL, .code = MB_IR_CALL_HOST, .number = routine->number});
    if (routine->has_result)
        get_field(b, 'i', mb_slot_field(0));
}

static void load_or_store(struct mb_builder *b, const struct mb_instruction *at)
{
    bool stores = at->opcode >= MB_FIRST_STORE;
    struct mb_step step = {stores ? MB_STEP_STORE : MB_STEP_LOAD, .code = at->opcode,
                           .offset = (uint32_t)at->value};
    if (stores)
        step.in[0] = mb_build_pop(b);
    step.in[MB_ADDRESS] = mb_build_pop(b);
    if (stores)
        mb_build_step(b, step);
    else
        mb_build_result(b, mb_wasm_accesses[at->opcode - MB_FIRST_LOAD].type, step);
}

static void use_global(struct mb_builder *b, const struct mb_instruction *at)
{
    const struct mb_global *global = &b->module->globals.items[at->index];
    int32_t field = MB_IR_FIELD(globals) + 8 * (int32_t)at->index;
    if (at->opcode == MB_GLOBAL_SET)
        set_field(b, field, mb_build_pop(b));
    else
        get_field(b, global->type, field);
}

static void build_instruction(struct mb_builder *b, const struct mb_instruction *at)
{
    const char *types;
    switch (at->opcode) {
    case MB_CONST:
        mb_build_push(b, mb_build_constant(b, at->type, at->value));
        break;
    case MB_LOCAL_GET:
    case MB_LOCAL_SET:
    case MB_LOCAL_TEE:
        if (at->opcode != MB_LOCAL_GET)
            mb_build_set_local(b, at->index);
        if (at->opcode != MB_LOCAL_SET)
            mb_build_push(b, mb_build_local(b, at->index));
        break;
    case MB_GLOBAL_GET:
    case MB_GLOBAL_SET:
        use_global(b, at);
        break;
    case MB_DROP:
        (void)mb_build_pop(b);
        break;
    case MB_SELECT:
        mb_build_select(b);
        break;
    case MB_CALL:
        call(b, (struct mb_step){MB_STEP_CALL, .code = MB_IR_CALL, .number = (int32_t)at->index},
             mb_type_of(b->module, at->index));
        break;
    case MB_CALL_INDIRECT:
        call(b,
             (struct mb_step){MB_STEP_CALL, .code = MB_IR_CALL_REFERENCE,
                              .number = (int32_t)at->index, .offset = (uint32_t)at->value,
                              .in = {mb_build_pop(b)}},
             &b->module->types.items[at->value]);
        break;
    case MB_MEMORY_SIZE:
        get_field(b, 'i', MB_IR_FIELD(pages));
        break;
    case MB_TABLE_GET:
        mb_build_result(b, 'i',
                        (struct mb_step){MB_STEP_ELEMENT, .number = (int32_t)at->index,
                                         .in = {mb_build_pop(b)}});
        break;
    default:
        if (at->opcode < MB_CALL)
            mb_build_control(b, at);
        else if (at->opcode >= MB_FIRST_LOAD && at->opcode < MB_MEMORY_SIZE)
            load_or_store(b, at);
        else if (types = mb_wasm_operator_types(at->opcode), types != NULL)
            mb_build_operator(b, at->opcode, types);
        else
            call_routine(b, at);
    }
}

void mb_lower_build(struct mb_steps *f, const struct mb_module *module, uint32_t function)
{
    MB_SCOPED_ARENA(arena);
    struct mb_builder b = {f, module, mb_wasm_read_body(module, function, &arena)};
    b.detours = mb_arena_alloc(&arena, b.body.labels.count, sizeof *b.detours);
    f->frame = b.body.frame;
    f->locals = f->variables = (uint32_t)b.body.locals.count;
    f->labels = 2 * (uint32_t)b.body.labels.count;
    MB_RESERVE(f->arena, &b.operands, 16);
    MB_RESERVE(f->arena, &f->steps, b.body.code.count + 8);
    enter(&b, mb_type_of(module, function)->params);
    MB_EACH(at, &b.body.code) {
        if (at->cost > 0 && f->metered)
            mb_build_step(&b, (struct mb_step){MB_STEP_PAY, .number = (int32_t)at->cost});
        build_instruction(&b, at);
    }
}

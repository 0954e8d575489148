/* Making the instance, starting it, and using its exports. */
#include "bytecode/wasm/decode/symbols.h"
#include "bytecode/wasm/instance/internal.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define NUMBER(item, list) ((uint32_t)((item) - (list).items))

_Static_assert((int)MB_IR_STACK_BUDGET == MB_WASM_STACK_BUDGET, "a recursion ends at one depth");

static bool is_made;

/* An imported global's value; or a memory's or a table's size, and the most that it may have. */
static void ask_host(uint32_t import, uint64_t answer[2])
{
    answer[0] = answer[1] = 0;
    mb_wasm_call_host(import - 1, answer, 2, NULL, 0, mb_store.fuel);
}

static uint64_t value_of(struct mb_constant constant)
{
    uint64_t answer[2] = {constant.value};
    if (constant.kind == MB_OF_GLOBAL)
        ask_host(mb_store.module->globals.items[constant.value].import, answer);
    return answer[0];
}

static void find_limits(const struct mb_store_type *type, uint64_t limits[2])
{
    limits[0] = type->least;
    limits[1] = type->most;
    if (type->import > 0)
        ask_host(type->import, limits);
}

static void make_storage(const struct mb_module *module)
{
    uint64_t limits[2];
    if (module->memories.count > 0) {
        find_limits(module->memories.items, limits);
        mb_storage_make_memory(limits[0], limits[1]);
    }
    MB_EACH(table, &module->tables) {
        find_limits(table, limits);
        mb_storage_make_table(NUMBER(table, module->tables), limits[0], limits[1]);
    }
    MB_EACH(global, &module->globals) {
        uint32_t number = NUMBER(global, module->globals);
        mb_store.shared->globals[number] = mb_clean_value(
            global->type, value_of(global->import > 0 ? (struct mb_constant){MB_OF_GLOBAL, number}
                                                      : global->first));
    }
}

static void place(const struct mb_segment *segment, struct mb_items *items)
{
    if (segment->mode == MB_ACTIVE)
        mb_storage_place(items->size == 1 ? mb_store.memory : mb_storage_table(segment->target),
                         (uint32_t)value_of(segment->offset), *items);
    if (segment->mode != MB_PASSIVE)
        items->count = 0;
}

static uint64_t start(uint64_t fuel)
{
    const struct mb_module *module = mb_store.module;
    mb_store.fuel = mb_store.metered ? fuel : 0;
    if (is_made)
        mb_store_trap(MB_IR_TRAPS);
    make_storage(module);
    is_made = true;
    MB_EACH(segment, &module->elements)
        place(segment, &mb_store.elements[NUMBER(segment, module->elements)]);
    MB_EACH(segment, &module->data)
        place(segment, &mb_store.data[NUMBER(segment, module->data)]);
    mb_gate_enter(module->functions.count + module->exports.count);
    return mb_store.fuel;
}

static uint64_t invoke(uint32_t number, uint64_t *slots, size_t count, uint64_t fuel)
{
    const struct mb_module *module = mb_store.module;
    mb_store.fuel = mb_store.metered ? fuel : 0;
    if (!is_made || number >= module->exports.count)
        return mb_store.fuel;
    const struct mb_extern *export = &module->exports.items[number];
    if (export->kind == MB_GLOBAL && count > 0)
        slots[0] = mb_clean_value(module->globals.items[export->index].type,
                                  mb_store.shared->globals[export->index]);
    if (export->kind != MB_FUNCTION)
        return mb_store.fuel;
    const struct mb_signature *type = mb_type_of(module, export->index);
    if (count < strlen(type->params) || count < strlen(type->results))
        mb_store_trap(MB_IR_TRAPS);
    mb_copy_values(mb_store.shared->slots, slots, type->params);
    mb_gate_enter(module->functions.count + number);
    mb_copy_values(slots, mb_store.shared->slots, type->results);
    return mb_store.fuel;
}

static int reserve(struct mb_err *err)
{
    uint8_t *all = mmap(NULL, sizeof(struct mb_ir_instance) + MB_IR_RESERVED_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED ||
        mprotect(all, sizeof(struct mb_ir_instance), PROT_READ | PROT_WRITE) < 0) {
        (void)mb_fail_errno(err, MB_NOWHERE, errno,
                            "cannot reserve 8 GiB of addresses for the module");
        return mb_hint(err, "raise `ulimit -v`, or use --wasm rust, which reserves none");
    }
    mb_store.shared = (struct mb_ir_instance *)all;
    mb_store.memory = (struct mb_items){all + sizeof(struct mb_ir_instance), 0, 1};
    return 0;
}

/* Fills in the entries and their types, and makes them read-only. */
static int link_code(const struct mb_module *module, struct mb_encoder *encoder, struct mb_err *err)
{
    struct mb_ir_instance *shared = mb_store.shared;
    uint32_t functions = mb_instance_shape(module).functions;
    if (encoder->module.functions != functions || functions > MB_IR_FUNCTIONS_MAX ||
        module->globals.count > MB_IR_GLOBALS_MAX)
        return mb_fail(err, MB_NOWHERE, "a fault in mapbox's compiler: the module does not fit");
    MB_TRY(mb_encoder_finish(encoder, &mb_store.code, shared->entries, err));
    for (uint32_t i = 0; i < functions; i++)
        shared->types[i] = i < module->functions.count ? mb_type_of(module, i)->twin : UINT32_MAX;
    if (mprotect(shared, offsetof(struct mb_ir_instance, tables), PROT_READ) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot protect the module's entries");
    return 0;
}

static void list_segments(struct mb_arena *arena, const struct mb_module *module)
{
    mb_store.elements = mb_arena_alloc(arena, module->elements.count + 1, sizeof(struct mb_items));
    mb_store.data = mb_arena_alloc(arena, module->data.count + 1, sizeof(struct mb_items));
    MB_EACH(segment, &module->elements)
        mb_store.elements[NUMBER(segment, module->elements)] = (struct mb_items){
            (uint8_t *)segment->references.items, segment->references.count, sizeof(uint32_t)};
    MB_EACH(segment, &module->data)
        mb_store.data[NUMBER(segment, module->data)] =
            (struct mb_items){(uint8_t *)segment->data.bytes, segment->data.size, 1};
}

static struct mb_wasm_symbol symbol_of(struct mb_arena *arena, const struct mb_extern *item)
{
    return (struct mb_wasm_symbol){mb_wasm_symbol_type(arena, mb_store.module, item),
                                   mb_wasm_symbol_name(arena, item->module),
                                   mb_wasm_symbol_name(arena, item->name)};
}

struct mb_ir_module mb_instance_shape(const struct mb_module *module)
{
    return (struct mb_ir_module){(uint32_t)(module->functions.count + module->exports.count + 1),
                                 (uint32_t)module->imports.count};
}

int mb_instance_load(struct mb_arena *arena, const struct mb_module *module,
                     struct mb_encoder *encoder, bool metered, struct mb_wasm_instance **loaded,
                     struct mb_err *err)
{
    static const struct mb_wasm_runtime runtime = {start, invoke, mb_gate_handle_fault};
    mb_store.module = module;
    mb_store.metered = metered;
    MB_TRY(reserve(err));
    MB_TRY(mb_gate_make(err));
    MB_TRY(link_code(module, encoder, err));
    list_segments(arena, module);
    MB_TRY(mb_wasm_adopt(&runtime, loaded, err));
    MB_EACH(import, &module->imports)
        MB_PUSH(arena, &(*loaded)->imports, symbol_of(arena, import));
    MB_EACH(export, &module->exports)
        MB_PUSH(arena, &(*loaded)->exports, symbol_of(arena, export));
    return 0;
}

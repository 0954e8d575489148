/* The Rust around the functions: the instance, and all that leads in and out of it. */
#include "bytecode/wasm/translate/module.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define NUMBER(item, list) ((uint32_t)((item) - (list).items))

static void write_name(struct mb_module *module, struct mb_slice name)
{
    mb_wasm_write(module, "\\t");
    for (uint32_t i = 0; i < name.size; i++) {
        uint8_t byte = name.bytes[i];
        mb_wasm_write(module,
                      isalnum(byte) || byte == '_' || byte == '.' || byte == '-' ? "%c" : "%%%02X",
                      byte);
    }
}

/* bytecode/wasm/host/loader.h describes these lines. */
static void write_extern(struct mb_module *module, const char *way, const struct mb_extern *item)
{
    mb_wasm_write(module, "%s\\t", way);
    if (item->kind == MB_FUNCTION) {
        const struct mb_signature *type = mb_type_of(module, item->index);
        mb_wasm_write(module, "function %s:%s", type->params, type->results);
    } else if (item->kind == MB_GLOBAL) {
        const struct mb_global *global = &module->globals.items[item->index];
        mb_wasm_write(module, "%s %c", global->is_mutable ? "variable" : "constant", global->type);
    } else {
        const struct mb_store_type *store =
            item->kind == MB_TABLE ? &module->tables.items[item->index] : module->memories.items;
        mb_wasm_write(module, "%s %u %" PRId64,
                      item->kind == MB_MEMORY ? "memory" : mb_wasm_type_name(store->element),
                      store->least, store->has_most ? (int64_t)store->most : -1);
    }
    write_name(module, item->module);
    write_name(module, item->name);
    mb_wasm_write(module, "\\n\\\n");
}

static void write_manifest(struct mb_module *module)
{
    mb_wasm_write(module, "\npub const MANIFEST: &str = \"\\\n");
    MB_EACH(import, &module->imports)
        write_extern(module, "import", import);
    MB_EACH(export, &module->exports)
        write_extern(module, "export", export);
    mb_wasm_write(module, "\";\n");
}

static size_t slots_for(const struct mb_signature *type)
{
    size_t params = strlen(type->params), results = strlen(type->results);
    return params > results ? params : results;
}

static void write_import(struct mb_module *module, const struct mb_extern *import)
{
    const struct mb_signature *type = mb_type_of(module, import->index);
    mb_wasm_write_heading(module, "function", import->index, "", type);
    mb_wasm_write(module, "let mut slots = [0; %zu];\n", slots_for(type));
    for (size_t i = 0; type->params[i] != '\0'; i++)
        mb_wasm_write(module, "slots[%zu] = v%zu.to_slot();\n", i, i);
    mb_wasm_write(module, "call_host(%u, &mut slots, c.memory.view(), f);\n(f,",
                  NUMBER(import, module->imports));
    for (size_t i = 0; type->results[i] != '\0'; i++)
        mb_wasm_write(module, " Slot::of(slots[%zu]),", i);
    mb_wasm_write(module, ")\n}\n");
}

/* A reference is a number, and only a function of the right type has an arm here. */
static void write_dispatch(struct mb_module *module, const struct mb_signature *type)
{
    mb_wasm_write_heading(module, "indirect", type->twin, ", r: u32", type);
    mb_wasm_write(module, "match r {\n");
    MB_EACH(function, &type->in_tables) {
        mb_wasm_write(module, "%u => function%u(c, d, f", *function + 1, *function);
        for (size_t i = 0; type->params[i] != '\0' && !module->in.failed; i++)
            mb_wasm_write(module, ", v%zu", i);
        mb_wasm_write(module, "),\n");
    }
    mb_wasm_write(module, "_ => bad_callee(r, f),\n}\n}\n");
}

static void write_fields(struct mb_module *module)
{
    mb_wasm_write(module,
                  "\npub struct Instance {\nmemory: Region<u8>,\ntables: [Region<u32>; %zu],\n",
                  module->tables.count);
    MB_EACH(global, &module->globals)
        mb_wasm_write(module, "global%u: %s,\n", NUMBER(global, module->globals),
                      mb_wasm_rust_type(global->type));
    MB_EACH(segment, &module->elements)
        mb_wasm_write(module, "elements%u: &'static [u32],\n", NUMBER(segment, module->elements));
    MB_EACH(segment, &module->data)
        mb_wasm_write(module, "data%u: &'static [u8],\n", NUMBER(segment, module->data));
    mb_wasm_write(module, "}\n");
}

static void write_constant(struct mb_module *module, struct mb_constant constant)
{
    if (constant.kind == MB_OF_GLOBAL)
        mb_wasm_write(module, "Slot::of(imported(%u, f)[0])",
                      module->globals.items[constant.value].import - 1);
    else
        mb_wasm_write(module, "Slot::of(%" PRIu64 ")", constant.value);
}

static void write_store(struct mb_module *module, const char *maker,
                        const struct mb_store_type *store)
{
    if (store->import > 0)
        mb_wasm_write(module, "%s(imported(%u, f), f),\n", maker, store->import - 1);
    else
        mb_wasm_write(module, "%s([%u, %u], f),\n", maker, store->least, store->most);
}

static void write_new(struct mb_module *module)
{
    mb_wasm_write(module, "\npub fn new(f: Fuel) -> Instance {\nInstance {\nmemory: ");
    write_store(module, "new_memory",
                module->memories.count > 0 ? module->memories.items : &(struct mb_store_type){0});
    mb_wasm_write(module, "tables: [\n");
    MB_EACH(table, &module->tables)
        write_store(module, "new_table", table);
    mb_wasm_write(module, "],\n");
    MB_EACH(global, &module->globals) {
        uint32_t number = NUMBER(global, module->globals);
        mb_wasm_write(module, "global%u: ", number);
        write_constant(module, global->import > 0 ? (struct mb_constant){MB_OF_GLOBAL, number}
                                                  : global->first);
        mb_wasm_write(module, ",\n");
    }
    MB_EACH(segment, &module->elements) {
        mb_wasm_write(module, "elements%u: &[", NUMBER(segment, module->elements));
        MB_EACH(reference, &segment->references)
            mb_wasm_write(module, "%u,", *reference);
        mb_wasm_write(module, "],\n");
    }
    MB_EACH(segment, &module->data) {
        mb_wasm_write(module, "data%u: ", NUMBER(segment, module->data));
        mb_wasm_write_literal(module, segment->data);
        mb_wasm_write(module, ",\n");
    }
    mb_wasm_write(module, "}\n}\n");
}

static void write_placing(struct mb_module *module, const struct mb_segment *segment,
                          const char *kind, uint32_t number)
{
    if (segment->mode == MB_ACTIVE) {
        if (segment->element != 0)
            mb_wasm_write(module, "place(c.tables[%u].view(), ", segment->target);
        else
            mb_wasm_write(module, "place(c.memory.view(), ");
        write_constant(module, segment->offset);
        mb_wasm_write(module, ", c.%s%u, f);\n", kind, number);
    }
    if (segment->mode != MB_PASSIVE)
        mb_wasm_write(module, "c.%s%u = &[];\n", kind, number);
}

static void write_start(struct mb_module *module)
{
    mb_wasm_write(module, "\npub fn start(c: &mut Instance, d: u32, f: Fuel) -> Fuel {\n");
    MB_EACH(segment, &module->elements)
        write_placing(module, segment, "elements", NUMBER(segment, module->elements));
    MB_EACH(segment, &module->data)
        write_placing(module, segment, "data", NUMBER(segment, module->data));
    if (module->start >= 0)
        mb_wasm_write(module, "function%" PRId64 "(c, d, f).0\n}\n", module->start);
    else
        mb_wasm_write(module, "f\n}\n");
}

static void write_invoke(struct mb_module *module)
{
    mb_wasm_write(module, "\npub fn invoke(c: &mut Instance, d: u32, f: Fuel, export: u32, "
                          "slots: &mut [u64]) -> Fuel {\nmatch export {\n");
    MB_EACH(export, &module->exports) {
        uint32_t number = NUMBER(export, module->exports);
        if (export->kind == MB_GLOBAL)
            mb_wasm_write(module, "%u => { slots[0] = c.global%u.to_slot(); f }\n", number,
                          export->index);
        if (export->kind != MB_FUNCTION || module->in.failed)
            continue;
        const struct mb_signature *type = mb_type_of(module, export->index);
        mb_wasm_write(module, "%u => { let t = function%u(c, d, f", number, export->index);
        for (size_t i = 0; type->params[i] != '\0'; i++)
            mb_wasm_write(module, ", Slot::of(slots[%zu])", i);
        mb_wasm_write(module, ");");
        for (size_t i = 0; type->results[i] != '\0'; i++)
            mb_wasm_write(module, " slots[%zu] = t.%zu.to_slot();", i, i + 1);
        mb_wasm_write(module, " t.0 }\n");
    }
    mb_wasm_write(module, "_ => f,\n}\n}\n");
}

void mb_wasm_write_instance(struct mb_module *module)
{
    MB_EACH(import, &module->imports)
        if (import->kind == MB_FUNCTION && !module->in.failed)
            write_import(module, import);
    MB_EACH(type, &module->types)
        if (type->called_indirectly)
            write_dispatch(module, type);
    write_manifest(module);
    write_fields(module);
    write_new(module);
    write_start(module);
    write_invoke(module);
}

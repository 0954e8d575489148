/* The Rust around the functions: the instance, and all that leads in and out of it. */
#include "bytecode/wasm/decode/symbols.h"
#include "bytecode/wasm/translate/rust.h"

#include <inttypes.h>
#include <string.h>

#define NUMBER(item, list) ((uint32_t)((item) - (list).items))

static void write_extern(struct mb_rust *out, const char *way, const struct mb_extern *item)
{
    MB_SCOPED_ARENA(arena);
    /* A name may be longer than one write can be. */
    for (const char *c = mb_arena_format(&arena, "%s\\t%s\\t%s\\t%s\\n\\\n", way,
                                         mb_wasm_symbol_type(&arena, out->module, item),
                                         mb_wasm_symbol_name(&arena, item->module),
                                         mb_wasm_symbol_name(&arena, item->name));
         *c != '\0' && !out->module->in.failed; c++)
        mb_wasm_write(out, "%c", *c);
}

static void write_manifest(struct mb_rust *out)
{
    mb_wasm_write(out, "\npub const MANIFEST: &str = \"\\\n");
    MB_EACH(import, &out->module->imports)
        write_extern(out, "import", import);
    MB_EACH(export, &out->module->exports)
        write_extern(out, "export", export);
    mb_wasm_write(out, "\";\n");
}

static size_t slots_for(const struct mb_signature *type)
{
    size_t params = strlen(type->params), results = strlen(type->results);
    return params > results ? params : results;
}

static void write_import(struct mb_rust *out, const struct mb_extern *import)
{
    const struct mb_signature *type = mb_type_of(out->module, import->index);
    mb_wasm_write_heading(out, "function", import->index, "", type);
    mb_wasm_write(out, "let mut slots = [0; %zu];\n", slots_for(type));
    for (size_t i = 0; type->params[i] != '\0'; i++)
        mb_wasm_write(out, "slots[%zu] = v%zu.to_slot();\n", i, i);
    mb_wasm_write(out, "call_host(%u, &mut slots, c.memory.view(), f);\n(f,",
                  NUMBER(import, out->module->imports));
    for (size_t i = 0; type->results[i] != '\0'; i++)
        mb_wasm_write(out, " Slot::of(slots[%zu]),", i);
    mb_wasm_write(out, ")\n}\n");
}

/* A reference is a number, and only a function of the right type has an arm here. */
static void write_dispatch(struct mb_rust *out, const struct mb_signature *type)
{
    mb_wasm_write_heading(out, "indirect", type->twin, ", r: u32", type);
    mb_wasm_write(out, "match r {\n");
    MB_EACH(function, &type->in_tables) {
        mb_wasm_write(out, "%u => function%u(c, d, f", *function + 1, *function);
        for (size_t i = 0; type->params[i] != '\0' && !out->module->in.failed; i++)
            mb_wasm_write(out, ", v%zu", i);
        mb_wasm_write(out, "),\n");
    }
    mb_wasm_write(out, "_ => bad_callee(r, f),\n}\n}\n");
}

static void write_fields(struct mb_rust *out)
{
    mb_wasm_write(out,
                  "\npub struct Instance {\nmemory: Region<u8>,\ntables: [Region<u32>; %zu],\n",
                  out->module->tables.count);
    MB_EACH(global, &out->module->globals)
        mb_wasm_write(out, "global%u: %s,\n", NUMBER(global, out->module->globals),
                      mb_wasm_rust_type(global->type));
    MB_EACH(segment, &out->module->elements)
        mb_wasm_write(out, "elements%u: &'static [u32],\n", NUMBER(segment, out->module->elements));
    MB_EACH(segment, &out->module->data)
        mb_wasm_write(out, "data%u: &'static [u8],\n", NUMBER(segment, out->module->data));
    mb_wasm_write(out, "}\n");
}

static void write_constant(struct mb_rust *out, struct mb_constant constant)
{
    if (constant.kind == MB_OF_GLOBAL)
        mb_wasm_write(out, "Slot::of(imported(%u, f)[0])",
                      out->module->globals.items[constant.value].import - 1);
    else
        mb_wasm_write(out, "Slot::of(%" PRIu64 ")", constant.value);
}

static void write_store(struct mb_rust *out, const char *maker, const struct mb_store_type *store)
{
    if (store->import > 0)
        mb_wasm_write(out, "%s(imported(%u, f), f),\n", maker, store->import - 1);
    else
        mb_wasm_write(out, "%s([%u, %u], f),\n", maker, store->least, store->most);
}

static void write_new(struct mb_rust *out)
{
    mb_wasm_write(out, "\npub fn new(f: Fuel) -> Instance {\nInstance {\nmemory: ");
    write_store(out, "new_memory",
                out->module->memories.count > 0 ? out->module->memories.items
                                                : &(struct mb_store_type){0});
    mb_wasm_write(out, "tables: [\n");
    MB_EACH(table, &out->module->tables)
        write_store(out, "new_table", table);
    mb_wasm_write(out, "],\n");
    MB_EACH(global, &out->module->globals) {
        uint32_t number = NUMBER(global, out->module->globals);
        mb_wasm_write(out, "global%u: ", number);
        write_constant(out, global->import > 0 ? (struct mb_constant){MB_OF_GLOBAL, number}
                                               : global->first);
        mb_wasm_write(out, ",\n");
    }
    MB_EACH(segment, &out->module->elements) {
        mb_wasm_write(out, "elements%u: &[", NUMBER(segment, out->module->elements));
        MB_EACH(reference, &segment->references)
            mb_wasm_write(out, "%u,", *reference);
        mb_wasm_write(out, "],\n");
    }
    MB_EACH(segment, &out->module->data) {
        mb_wasm_write(out, "data%u: ", NUMBER(segment, out->module->data));
        mb_wasm_write_literal(out, segment->data);
        mb_wasm_write(out, ",\n");
    }
    mb_wasm_write(out, "}\n}\n");
}

static void write_placing(struct mb_rust *out, const struct mb_segment *segment, const char *kind,
                          uint32_t number)
{
    if (segment->mode == MB_ACTIVE) {
        if (segment->element != 0)
            mb_wasm_write(out, "place(c.tables[%u].view(), ", segment->target);
        else
            mb_wasm_write(out, "place(c.memory.view(), ");
        write_constant(out, segment->offset);
        mb_wasm_write(out, ", c.%s%u, f);\n", kind, number);
    }
    if (segment->mode != MB_PASSIVE)
        mb_wasm_write(out, "c.%s%u = &[];\n", kind, number);
}

static void write_start(struct mb_rust *out)
{
    mb_wasm_write(out, "\npub fn start(c: &mut Instance, d: u32, f: Fuel) -> Fuel {\n");
    MB_EACH(segment, &out->module->elements)
        write_placing(out, segment, "elements", NUMBER(segment, out->module->elements));
    MB_EACH(segment, &out->module->data)
        write_placing(out, segment, "data", NUMBER(segment, out->module->data));
    if (out->module->start >= 0)
        mb_wasm_write(out, "function%" PRId64 "(c, d, f).0\n}\n", out->module->start);
    else
        mb_wasm_write(out, "f\n}\n");
}

static void write_invoke(struct mb_rust *out)
{
    mb_wasm_write(out, "\npub fn invoke(c: &mut Instance, d: u32, f: Fuel, export: u32, "
                       "slots: &mut [u64]) -> Fuel {\nmatch export {\n");
    MB_EACH(export, &out->module->exports) {
        uint32_t number = NUMBER(export, out->module->exports);
        if (export->kind == MB_GLOBAL)
            mb_wasm_write(out, "%u => { slots[0] = c.global%u.to_slot(); f }\n", number,
                          export->index);
        if (export->kind != MB_FUNCTION || out->module->in.failed)
            continue;
        const struct mb_signature *type = mb_type_of(out->module, export->index);
        mb_wasm_write(out, "%u => { let t = function%u(c, d, f", number, export->index);
        for (size_t i = 0; type->params[i] != '\0'; i++)
            mb_wasm_write(out, ", Slot::of(slots[%zu])", i);
        mb_wasm_write(out, ");");
        for (size_t i = 0; type->results[i] != '\0'; i++)
            mb_wasm_write(out, " slots[%zu] = t.%zu.to_slot();", i, i + 1);
        mb_wasm_write(out, " t.0 }\n");
    }
    mb_wasm_write(out, "_ => f,\n}\n}\n");
}

void mb_wasm_write_instance(struct mb_rust *out)
{
    MB_EACH(import, &out->module->imports)
        if (import->kind == MB_FUNCTION && !out->module->in.failed)
            write_import(out, import);
    MB_EACH(type, &out->module->types)
        if (type->called_indirectly)
            write_dispatch(out, type);
    write_manifest(out);
    write_fields(out);
    write_new(out);
    write_start(out);
    write_invoke(out);
}

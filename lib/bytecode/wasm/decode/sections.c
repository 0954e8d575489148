/* The sections of a module, and the rules that they must keep. */
#include "bytecode/wasm/decode/validate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FUNCTION_TYPE = 0x60, CUSTOM_SECTION = 0 };

static const char *take_types(struct mb_module *module, const char *what)
{
    uint32_t count = mb_wasm_take_count(&module->in, MB_WASM_VALUES_MAX, what);
    char *letters = mb_arena_alloc(module->arena, count + 1, 1);
    for (uint32_t i = 0; i < count; i++)
        letters[i] = mb_wasm_take_type(&module->in);
    return letters;
}

static void decode_type(struct mb_module *module)
{
    mb_wasm_require(&module->in, mb_wasm_take_byte(&module->in) == FUNCTION_TYPE,
                    "expected a function type");
    struct mb_signature type = {take_types(module, "parameters")};
    type.results = take_types(module, "results");
    MB_PUSH(module->arena, &module->types, type);
}

static int by_signature(const void *a, const void *b)
{
    const struct mb_signature *first = *(struct mb_signature *const *)a;
    const struct mb_signature *second = *(struct mb_signature *const *)b;
    int order = strcmp(first->params, second->params);
    return order != 0 ? order : strcmp(first->results, second->results);
}

static void find_twins(struct mb_module *module)
{
    struct mb_signature **sorted =
        mb_arena_alloc(module->arena, module->types.count + 1, sizeof *sorted);
    for (size_t i = 0; i < module->types.count; i++)
        sorted[i] = &module->types.items[i];
    qsort(sorted, module->types.count, sizeof *sorted, by_signature);
    for (size_t i = 0; i < module->types.count; i++)
        sorted[i]->twin = i > 0 && by_signature(&sorted[i - 1], &sorted[i]) == 0
                              ? sorted[i - 1]->twin
                              : (uint32_t)(sorted[i] - module->types.items);
}

static void decode_function(struct mb_module *module)
{
    struct mb_function function = {mb_wasm_take_index(&module->in, module->types.count, "type")};
    MB_PUSH(module->arena, &module->functions, function);
}

static struct mb_store_type take_limits(struct mb_cursor *in, uint32_t ceiling)
{
    uint8_t flags = mb_wasm_take_byte(in);
    mb_wasm_require(in, flags <= 1, "shared and 64-bit memories are not supported");
    struct mb_store_type type = {.least = mb_wasm_take_u32(in), .has_most = flags == 1};
    type.most = type.has_most ? mb_wasm_take_u32(in) : ceiling;
    mb_wasm_require(in, type.least <= ceiling && type.most <= ceiling, "a memory is at most 4 GiB");
    mb_wasm_require(in, type.least <= type.most, "a size's minimum is above its maximum");
    return type;
}

static void decode_table(struct mb_module *module)
{
    char element = mb_wasm_take_reference_type(&module->in);
    struct mb_store_type table = take_limits(&module->in, UINT32_MAX);
    table.element = element;
    mb_wasm_require(&module->in, module->tables.count < MB_WASM_TABLES_MAX,
                    "there are over %d tables, mapbox's limit", MB_WASM_TABLES_MAX);
    MB_PUSH(module->arena, &module->tables, table);
}

static void decode_memory(struct mb_module *module)
{
    struct mb_store_type memory = take_limits(&module->in, MB_WASM_PAGES_MAX);
    mb_wasm_require(&module->in, module->memories.count == 0,
                    "multiple memories are not supported");
    MB_PUSH(module->arena, &module->memories, memory);
}

static struct mb_global take_global_type(struct mb_cursor *in)
{
    struct mb_global global = {mb_wasm_take_type(in)};
    uint8_t mutability = mb_wasm_take_byte(in);
    mb_wasm_require(in, mutability <= 1, "malformed mutability");
    global.is_mutable = mutability == 1;
    return global;
}

static void decode_global(struct mb_module *module)
{
    struct mb_global global = take_global_type(&module->in);
    global.first = mb_wasm_take_constant(module, global.type);
    MB_PUSH(module->arena, &module->globals, global);
}

static enum mb_extern_kind take_kind(struct mb_cursor *in)
{
    uint8_t kind = mb_wasm_take_byte(in);
    return mb_wasm_require(in, kind <= MB_GLOBAL, "unknown kind of import or export")
               ? (enum mb_extern_kind)kind
               : MB_FUNCTION;
}

static size_t count_of(const struct mb_module *module, enum mb_extern_kind kind)
{
    const size_t counts[] = {module->functions.count, module->tables.count, module->memories.count,
                             module->globals.count};
    return counts[kind];
}

static void decode_import(struct mb_module *module)
{
    uint32_t number = (uint32_t)module->imports.count + 1;
    struct mb_extern import = {mb_wasm_take_name(&module->in)};
    import.name = mb_wasm_take_name(&module->in);
    import.kind = take_kind(&module->in);
    import.index = (uint32_t)count_of(module, import.kind);
    if (import.kind == MB_FUNCTION) {
        decode_function(module);
        module->functions.items[module->imported_functions++].import = number;
    } else if (import.kind == MB_TABLE) {
        decode_table(module);
        module->tables.items[import.index].import = number;
    } else if (import.kind == MB_MEMORY) {
        decode_memory(module);
        module->memories.items[import.index].import = number;
    } else {
        struct mb_global global = take_global_type(&module->in);
        global.import = number;
        MB_PUSH(module->arena, &module->globals, global);
        module->imported_globals++;
    }
    MB_PUSH(module->arena, &module->imports, import);
}

static void decode_export(struct mb_module *module)
{
    static const char *const kinds[] = {"function", "table", "memory", "global"};
    struct mb_extern export = {.name = mb_wasm_take_name(&module->in)};
    export.kind = take_kind(&module->in);
    export.index =
        mb_wasm_take_index(&module->in, count_of(module, export.kind), kinds[export.kind]);
    if (export.kind == MB_FUNCTION && !module->in.failed)
        module->functions.items[export.index].declared = true;
    MB_PUSH(module->arena, &module->exports, export);
}

static int by_name(const void *a, const void *b)
{
    struct mb_slice first = ((const struct mb_extern *)a)->name;
    struct mb_slice second = ((const struct mb_extern *)b)->name;
    if (first.size != second.size)
        return first.size < second.size ? -1 : 1;
    return memcmp(first.bytes, second.bytes, first.size);
}

static void check_export_names(struct mb_module *module)
{
    struct mb_extern *exports = module->exports.items;
    if (exports == NULL)
        return;
    qsort(exports, module->exports.count, sizeof *exports, by_name);
    for (size_t i = 1; i < module->exports.count; i++)
        mb_wasm_require(&module->in, by_name(&exports[i - 1], &exports[i]) != 0,
                        "duplicate export name");
}

static void decode_start(struct mb_module *module)
{
    uint32_t start = mb_wasm_take_index(&module->in, module->functions.count, "function");
    if (module->in.failed)
        return;
    const struct mb_signature *type = mb_type_of(module, start);
    mb_wasm_require(&module->in, type->params[0] == '\0' && type->results[0] == '\0',
                    "the start function has parameters or results");
    module->start = start;
}

static void decode_data_count(struct mb_module *module)
{
    module->data_count = mb_wasm_take_u32(&module->in);
}

static void decode_code(struct mb_module *module)
{
    size_t function = module->imported_functions + module->bodies++;
    if (!mb_wasm_require(&module->in, function < module->functions.count, "a body has no function"))
        return;
    const uint8_t *outer_end = mb_wasm_enter(&module->in);
    module->functions.items[function].code =
        (struct mb_slice){module->in.at, (uint32_t)(module->in.end - module->in.at)};
    mb_wasm_validate_body(module, (uint32_t)function);
    mb_wasm_leave(&module->in, outer_end, "a function");
}

/* In the order in which they must come. */
static const struct section {
    uint8_t id;
    const char *items; /* NULL unless it is a vector */
    void (*each)(struct mb_module *module), (*finish)(struct mb_module *module);
} sections[] = {
    {1, "types", decode_type, find_twins},
    {2, "imports", decode_import},
    {3, "functions", decode_function},
    {4, "tables", decode_table},
    {5, "memories", decode_memory},
    {6, "globals", decode_global},
    {7, "exports", decode_export, check_export_names},
    {8, NULL, decode_start},
    {9, "element segments", mb_wasm_decode_element_segment},
    {12, NULL, decode_data_count},
    {10, "functions", decode_code},
    {11, "data segments", mb_wasm_decode_data_segment},
};

static void decode_section(struct mb_module *module, uint8_t id, size_t *next)
{
    struct mb_cursor *in = &module->in;
    while (*next < MB_COUNT(sections) && sections[*next].id != id)
        ++*next;
    if (!mb_wasm_require(in, *next < MB_COUNT(sections), "section %u is unknown or out of order",
                         id))
        return;
    const struct section *section = &sections[(*next)++];
    uint32_t count = section->items ? mb_wasm_take_count(in, MB_WASM_ITEMS_MAX, section->items) : 1;
    for (uint32_t i = 0; i < count && !in->failed; i++)
        section->each(module);
    if (section->finish != NULL && !in->failed)
        section->finish(module);
}

int mb_wasm_decode(const uint8_t *bytes, size_t size, struct mb_arena *arena,
                   struct mb_module *module, struct mb_err *err)
{
    *module =
        (struct mb_module){arena, {bytes, bytes, bytes + size, err}, .start = -1, .data_count = -1};
    struct mb_cursor *in = &module->in;
    mb_wasm_require(in, mb_wasm_take_fixed(in, 4) == 0x6d736100, "it is not WebAssembly");
    mb_wasm_require(in, mb_wasm_take_fixed(in, 4) == 1,
                    "it is a component, or of an unknown version");
    for (size_t next = 0; in->at < in->end && !in->failed;) {
        uint8_t id = mb_wasm_take_byte(in);
        const uint8_t *outer_end = mb_wasm_enter(in);
        if (id != CUSTOM_SECTION) {
            decode_section(module, id, &next);
        } else {
            (void)mb_wasm_take_name(in);
            in->at = in->end;
        }
        mb_wasm_leave(in, outer_end, "a section");
    }
    mb_wasm_require(in, module->imported_functions + module->bodies == module->functions.count,
                    "a function has no body");
    mb_wasm_require(in, module->data_count < 0 || (size_t)module->data_count == module->data.count,
                    "the data segments are not as many as was stated");
    return in->failed ? -EINVAL : 0;
}

#include "bytecode/wasm/decode/symbols.h"

#include <ctype.h>
#include <inttypes.h>

const char *mb_wasm_symbol_type(struct mb_arena *arena, const struct mb_module *module,
                                const struct mb_extern *item)
{
    if (item->kind == MB_FUNCTION) {
        const struct mb_signature *type = mb_type_of(module, item->index);
        return mb_arena_format(arena, "function %s:%s", type->params, type->results);
    }
    if (item->kind == MB_GLOBAL) {
        const struct mb_global *global = &module->globals.items[item->index];
        return mb_arena_format(arena, "%s %c", global->is_mutable ? "variable" : "constant",
                               global->type);
    }
    const struct mb_store_type *store =
        item->kind == MB_TABLE ? &module->tables.items[item->index] : module->memories.items;
    return mb_arena_format(arena, "%s %u %" PRId64,
                           item->kind == MB_MEMORY ? "memory" : mb_wasm_type_name(store->element),
                           store->least, store->has_most ? (int64_t)store->most : -1);
}

const char *mb_wasm_symbol_name(struct mb_arena *arena, struct mb_slice name)
{
    char *text = mb_arena_alloc(arena, (size_t)name.size + 1, sizeof "%XX" - 1), *end = text;
    for (uint32_t i = 0; i < name.size; i++) {
        uint8_t byte = name.bytes[i];
        if (isalnum(byte) || byte == '_' || byte == '.' || byte == '-')
            *end++ = (char)byte;
        else
            end += snprintf(end, sizeof "%XX", "%%%02X", byte);
    }
    return text;
}

/* A module of WebAssembly 2.0 without SIMD, decoded and validated. */
#ifndef MB_BYTECODE_WASM_DECODE_MODULE_H
#define MB_BYTECODE_WASM_DECODE_MODULE_H

#include "bytecode/wasm/decode/cursor.h"

enum {
    MB_WASM_ITEMS_MAX = 100000, /* types, functions, globals, imports, exports or segments */
    MB_WASM_TABLES_MAX = 100,
    MB_WASM_VALUES_MAX = 1000, /* parameters, or results */
    MB_WASM_LOCALS_MAX = 50000,
    MB_WASM_NESTING_MAX = 10000,
    MB_WASM_OPERANDS_MAX = 100000,
    MB_WASM_STEPS_MAX = 200000000, /* operands and locals looked at, in the whole module */
    /* A call or a branch of two bytes can move a thousand values, each with code of its own. */
    MB_WASM_FREE_MOVES = 16,
    MB_WASM_MOVES_MAX = 1000000, /* beyond those of each, in the whole module */
    MB_WASM_PAGES_MAX = 65536,
};

struct mb_signature {
    const char *params, *results; /* a letter for each type */
    uint32_t twin;                /* the one that stands for all that equal it */
    bool called_indirectly;       /* this and the next are kept in the twin */
    MB_LIST(uint32_t) in_tables;  /* the functions to which there is a reference */
};

struct mb_function {
    uint32_t type;
    bool declared; /* ref.func may name it */
    bool referred_to;
    uint32_t import;      /* from 1; 0 for the module's own */
    struct mb_slice code; /* from its locals to its end; empty for an import */
};

/* `import` counts from 1; it is 0 for the module's own. */
struct mb_store_type {
    char element; /* of a table */
    uint32_t least, most;
    bool has_most;
    uint32_t import;
};

struct mb_constant {
    enum { MB_BITS, MB_OF_GLOBAL } kind;
    uint64_t value; /* a reference is 1 more than its function's index, or 0 */
};

struct mb_global {
    char type;
    bool is_mutable;
    uint32_t import;
    struct mb_constant first;
};

enum mb_extern_kind { MB_FUNCTION, MB_TABLE, MB_MEMORY, MB_GLOBAL };

struct mb_extern {
    struct mb_slice module, name;
    enum mb_extern_kind kind;
    uint32_t index;
};

struct mb_segment {
    enum { MB_ACTIVE, MB_PASSIVE, MB_DECLARATIVE } mode;
    uint32_t target;
    struct mb_constant offset;
    char element;
    MB_LIST(uint32_t) references;
    struct mb_slice data;
};

struct mb_module {
    struct mb_arena *arena;
    struct mb_cursor in;
    uint64_t steps, moves;

    MB_LIST(struct mb_signature) types;
    MB_LIST(struct mb_function) functions;
    MB_LIST(struct mb_store_type) tables, memories;
    MB_LIST(struct mb_global) globals;
    MB_LIST(struct mb_extern) imports, exports;
    MB_LIST(struct mb_segment) elements, data;
    size_t imported_functions, imported_globals, bodies;
    int64_t start, data_count; /* -1 if the section is absent */
};

/* Validates all of it, function bodies too. `module` points into `bytes` and `arena`. Pure. */
int mb_wasm_decode(const uint8_t *bytes, size_t size, struct mb_arena *arena,
                   struct mb_module *module, struct mb_err *err);

static inline struct mb_signature *mb_type_of(const struct mb_module *module, uint32_t function)
{
    return &module->types.items[module->functions.items[function].type];
}

#endif

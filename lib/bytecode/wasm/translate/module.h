/* A module as it is decoded, and the Rust that is being written for it. */
#ifndef MB_BYTECODE_WASM_TRANSLATE_MODULE_H
#define MB_BYTECODE_WASM_TRANSLATE_MODULE_H

#include "base/bytes.h"
#include "bytecode/wasm/translate/cursor.h"

enum {
    MB_WASM_ITEMS_MAX = 100000, /* types, functions, globals, imports, exports or segments */
    MB_WASM_TABLES_MAX = 100,
    MB_WASM_VALUES_MAX = 1000, /* parameters, or results */
    MB_WASM_LOCALS_MAX = 50000,
    MB_WASM_NESTING_MAX = 10000,
    MB_WASM_OPERANDS_MAX = 100000,
    MB_WASM_RUST_BYTES_MAX = 256 << 20,
    MB_WASM_STEPS_MAX = 200000000, /* operands and locals looked at, in the whole module */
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
    struct mb_bytes *rust;
    uint64_t steps;

    MB_LIST(struct mb_signature) types;
    MB_LIST(struct mb_function) functions;
    MB_LIST(struct mb_store_type) tables, memories;
    MB_LIST(struct mb_global) globals;
    MB_LIST(struct mb_extern) imports, exports;
    MB_LIST(struct mb_segment) elements, data;
    size_t imported_functions, imported_globals, bodies;
    int64_t start, data_count; /* -1 if the section is absent */
};

/* decode.c: reads the whole module, and has each body translated as it comes. */
void mb_wasm_decode(struct mb_module *module);

/* segments.c */
struct mb_constant mb_wasm_take_constant(struct mb_module *module, char type);
/* Notes that there is a reference to the function, and returns it. */
uint32_t mb_wasm_refer_to(struct mb_module *module, uint32_t function);
void mb_wasm_decode_element_segment(struct mb_module *module);
void mb_wasm_decode_data_segment(struct mb_module *module);

/* body.c */
void mb_wasm_translate_body(struct mb_module *module, uint32_t function);

/* instance.c: all the Rust but the bodies. */
void mb_wasm_write_instance(struct mb_module *module);

/* rust.c */
MB_PRINTF(2, 3) void mb_wasm_write(struct mb_module *module, const char *format, ...);
const char *mb_wasm_rust_type(char type);
/* `fn NAME(c, d, f, EXTRA v0, ...) -> (Fuel, ...) {` */
void mb_wasm_write_heading(struct mb_module *module, const char *name, uint32_t number,
                           const char *extra, const struct mb_signature *type);
/* Bytes as a literal. */
void mb_wasm_write_literal(struct mb_module *module, struct mb_slice bytes);

static inline struct mb_signature *mb_type_of(const struct mb_module *module, uint32_t function)
{
    return &module->types.items[module->functions.items[function].type];
}

#endif

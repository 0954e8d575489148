#ifndef MB_BYTECODE_WASM_INSTANCE_INTERNAL_H
#define MB_BYTECODE_WASM_INSTANCE_INTERNAL_H

#include "bytecode/wasm/host/runtime.h"
#include "bytecode/wasm/instance/instance.h"

enum { MB_PAGE_BYTES = 65536 };

/* A memory, a table or a segment. Its items are bytes, or references. */
struct mb_items {
    uint8_t *start;
    uint64_t count;
    uint8_t size; /* of one */
};

/* The one instance. No part of this is within the code's reach, but what `shared` points to. */
struct mb_store {
    const struct mb_module *module;
    struct mb_ir_instance *shared;
    struct mb_code code;
    uint8_t *stack_guard, *stack_top;
    bool metered;
    uint64_t fuel; /* while the host runs; always 0 unless `metered` */

    struct mb_items memory;
    uint64_t most_pages, most_elements[MB_IR_TABLES_MAX];
    struct mb_items *elements, *data; /* the segments; one that was dropped is empty */
};

/* store.c */
extern struct mb_store mb_store;
/* A number that is no enum mb_ir_trap is a fault of the compiler's. */
_Noreturn void mb_store_trap(uint32_t trap);

/* gate.c: the ways in and out */
int mb_gate_make(struct mb_err *err);
/* Calls a function of the IR. */
void mb_gate_enter(size_t function);
void mb_gate_handle_fault(const siginfo_t *info, const ucontext_t *context);

/* storage.c: memory and tables. Each traps rather than go beyond either. */
void mb_storage_make_memory(uint64_t least, uint64_t most);
void mb_storage_make_table(uint32_t table, uint64_t least, uint64_t most);
struct mb_items mb_storage_table(uint32_t table);
/* An active segment, which is no instruction and is free. */
void mb_storage_place(struct mb_items target, uint32_t to, struct mb_items segment);
void mb_storage_run(enum mb_ir_routine routine);

/* In the code's slots, the upper half of a 32-bit value means nothing. Outside them it is zero. */
static inline uint64_t mb_clean_value(char type, uint64_t slot)
{
    return type == 'l' || type == 'd' ? slot : (uint32_t)slot;
}

/* One for each letter of `types`. Returns how many that is. */
static inline size_t mb_copy_values(uint64_t *to, const uint64_t *from, const char *types)
{
    size_t count = 0;
    for (; types[count] != '\0' && count < MB_IR_SLOTS; count++)
        to[count] = mb_clean_value(types[count], from[count]);
    return count;
}

#endif

/* Memory and tables, and the routines that the code calls. No argument is trusted. */
#include "bytecode/wasm/instance/internal.h"

#include <string.h>
#include <sys/mman.h>

enum {
    TABLE_MOST = 10000000,
    BYTES_FOR_ONE = 8, /* a bulk operation costs one instruction for these, or for an element */
};
#define NO_GROWTH UINT32_MAX

/* The memory never moves: more of its reservation becomes accessible. */
static void *open_pages(void *old, size_t old_size, size_t size)
{
    int result = mprotect((uint8_t *)old + old_size, size - old_size, PROT_READ | PROT_WRITE);
    return result == 0 ? old : NULL;
}

/* Both of these return the old size. */
static uint32_t grow_memory(uint64_t more)
{
    struct mb_items *memory = &mb_store.memory;
    uint64_t pages = memory->count / MB_PAGE_BYTES;
    if (more > mb_store.most_pages - pages ||
        (more > 0 && mb_wasm_grow(open_pages, memory->start, memory->count,
                                  (pages + more) * MB_PAGE_BYTES, mb_store.fuel) == NULL))
        return NO_GROWTH;
    mb_store.shared->pages = pages + more;
    memory->count = (pages + more) * MB_PAGE_BYTES;
    return (uint32_t)pages;
}

static uint32_t grow_table(uint32_t number, uint64_t more)
{
    struct mb_items table = mb_storage_table(number);
    if (more == 0)
        return (uint32_t)table.count;
    uint32_t *elements = more > mb_store.most_elements[number] - table.count
                             ? NULL
                             : mb_wasm_grow(mb_wasm_remap, table.start, table.count * table.size,
                                            (table.count + more) * table.size, mb_store.fuel);
    if (elements == NULL)
        return NO_GROWTH;
    mb_store.shared->tables[number] = (struct mb_ir_table){elements, table.count + more};
    return (uint32_t)table.count;
}

static void require_growth(uint32_t old_size)
{
    static const char message[] = "its memory or a table is too large to make";
    if (old_size == NO_GROWTH)
        mb_wasm_trap(message, sizeof message - 1, mb_store.fuel);
}

void mb_storage_make_memory(uint64_t least, uint64_t most)
{
    mb_store.most_pages = most < MB_WASM_PAGES_MAX ? most : MB_WASM_PAGES_MAX;
    require_growth(grow_memory(least));
}

static uint32_t below(uint32_t number, size_t count)
{
    if (number >= count)
        mb_store_trap(MB_IR_TRAPS);
    return number;
}

void mb_storage_make_table(uint32_t table, uint64_t least, uint64_t most)
{
    mb_store.most_elements[below(table, MB_IR_TABLES_MAX)] = most < TABLE_MOST ? most : TABLE_MOST;
    require_growth(grow_table(table, least));
}

struct mb_items mb_storage_table(uint32_t table)
{
    struct mb_ir_table *found = &mb_store.shared->tables[below(table, MB_IR_TABLES_MAX)];
    return (struct mb_items){(uint8_t *)found->elements, found->size, sizeof *found->elements};
}

static struct mb_items *data_segment(uint32_t number)
{
    return &mb_store.data[below(number, mb_store.module->data.count)];
}

static struct mb_items *element_segment(uint32_t number)
{
    return &mb_store.elements[below(number, mb_store.module->elements.count)];
}

static struct mb_items span(struct mb_items items, uint32_t first, uint64_t count)
{
    if (first + count > items.count)
        mb_store_trap(items.size == 1 ? MB_IR_OUTSIDE_MEMORY : MB_IR_OUTSIDE_TABLE);
    return (struct mb_items){count > 0 ? items.start + (size_t)first * items.size : NULL, count,
                             items.size};
}

static void pay_for(struct mb_items items)
{
    uint64_t cost =
        items.size == 1 ? (items.count + BYTES_FOR_ONE - 1) / BYTES_FOR_ONE : items.count;
    if (mb_store.metered && __builtin_sub_overflow(mb_store.fuel, cost, &mb_store.fuel))
        mb_store_trap(MB_IR_OUT_OF_FUEL);
}

static void fill(struct mb_items items, uint32_t to, uint32_t value, uint32_t count)
{
    struct mb_items target = span(items, to, count);
    pay_for(target);
    if (target.size == 1 && count > 0)
        memset(target.start, (uint8_t)value, count);
    for (size_t i = 0; target.size > 1 && i < count; i++)
        memcpy(target.start + i * sizeof value, &value, sizeof value);
}

void mb_storage_place(struct mb_items target, uint32_t to, struct mb_items segment)
{
    target = span(target, to, segment.count);
    if (target.count > 0)
        memmove(target.start, segment.start, target.count * target.size);
}

static void copy(struct mb_items target, uint32_t to, struct mb_items source, uint32_t from,
                 uint32_t count)
{
    target = span(target, to, count);
    source = span(source, from, count);
    pay_for(target);
    mb_storage_place(target, 0, source);
}

void mb_storage_run(enum mb_ir_routine routine)
{
    uint64_t *slots = mb_store.shared->slots;
    const uint32_t a = (uint32_t)slots[0], b = (uint32_t)slots[1], c = (uint32_t)slots[2],
                   d = (uint32_t)slots[3], e = (uint32_t)slots[4];
    switch (routine) {
    case MB_IR_MEMORY_GROW:
        slots[0] = grow_memory(a);
        break;
    case MB_IR_MEMORY_FILL:
        fill(mb_store.memory, a, b, c);
        break;
    case MB_IR_MEMORY_COPY:
        copy(mb_store.memory, a, mb_store.memory, b, c);
        break;
    case MB_IR_MEMORY_INIT:
        copy(mb_store.memory, a, *data_segment(d), b, c);
        break;
    case MB_IR_DATA_DROP:
        data_segment(a)->count = 0;
        break;
    case MB_IR_TABLE_SET:
        memcpy(span(mb_storage_table(c), a, 1).start, &b, sizeof b);
        break;
    case MB_IR_TABLE_SIZE:
        slots[0] = mb_storage_table(a).count;
        break;
    case MB_IR_TABLE_GROW:
        slots[0] = grow_table(c, b);
        if (slots[0] != NO_GROWTH)
            fill(mb_storage_table(c), (uint32_t)slots[0], a, b);
        break;
    case MB_IR_TABLE_FILL:
        fill(mb_storage_table(d), a, b, c);
        break;
    case MB_IR_TABLE_COPY:
        copy(mb_storage_table(d), a, mb_storage_table(e), b, c);
        break;
    case MB_IR_TABLE_INIT:
        copy(mb_storage_table(e), a, *element_segment(d), b, c);
        break;
    case MB_IR_ELEM_DROP:
        element_segment(a)->count = 0;
        break;
    case MB_IR_ROUTINES:
        mb_store_trap(MB_IR_TRAPS);
    }
}

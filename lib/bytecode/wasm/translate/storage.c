/* Memory and tables. The functions that the Rust calls are in runtime/storage.rs. */
#include "bytecode/wasm/translate/body.h"

static void load_or_store(struct mb_writer *w, unsigned opcode, uint32_t offset)
{
    const struct mb_access *access = &mb_wasm_accesses[opcode - MB_FIRST_LOAD];
    char stored[16], kind = access->is_signed ? 'i' : mb_wasm_rust_type(access->type)[0];
    snprintf(stored, sizeof stored, "%c%d", kind, 8 << access->log_size);
    if (opcode < MB_FIRST_STORE) {
        struct mb_operand address = mb_rust_pop(w), result = mb_rust_push(w, access->type);
        MB_EMIT(w, "%s = load_%s(m, %s, %u, f) as %s;\n", result.text, stored, address.text, offset,
                mb_wasm_rust_type(access->type));
        return;
    }
    struct mb_operand value = mb_rust_pop(w), address = mb_rust_pop(w);
    MB_EMIT(w, "store_%s(m, %s, %u, %s as %s, f);\n", stored, address.text, offset, value.text,
            stored);
}

/* Ends a call that takes a place, a source of this type and a length, and charges for the last. */
static void finish_bulk(struct mb_writer *w, char source_type)
{
    struct mb_operand length = mb_rust_pop(w), source = mb_rust_pop(w);
    struct mb_operand place = mb_rust_pop(w);
    MB_EMIT(w, ", %s, %s%s, %s, f);\n", place.text, source.text, source_type == 'i' ? " as _" : "",
            length.text);
}

static void use_memory(struct mb_writer *w, unsigned opcode, uint32_t data)
{
    if (opcode == MB_MEMORY_SIZE) {
        struct mb_operand result = mb_rust_push(w, 'i');
        MB_EMIT(w, "%s = pages(m);\n", result.text);
    } else if (opcode == MB_MEMORY_GROW) {
        struct mb_operand more = mb_rust_pop(w), result = mb_rust_push(w, 'i');
        MB_EMIT(w, "%s = grow_memory(&mut c.memory, %s, f);\n" MB_VIEW_MEMORY, result.text,
                more.text);
    } else {
        if (opcode == MB_MEMORY_INIT)
            MB_EMIT(w, "f = init(m, c.data%u", data);
        else
            MB_EMIT(w, "f = %s(m", opcode == MB_MEMORY_COPY ? "copy" : "fill");
        finish_bulk(w, 'i');
    }
}

static void use_table(struct mb_writer *w, unsigned opcode, uint32_t table, char type)
{
    if (opcode == MB_TABLE_GET) {
        struct mb_operand place = mb_rust_pop(w), result = mb_rust_push(w, type);
        MB_EMIT(w, "%s = *element(&mut c.tables[%u], %s, f);\n", result.text, table, place.text);
    } else if (opcode == MB_TABLE_SET) {
        struct mb_operand value = mb_rust_pop(w), place = mb_rust_pop(w);
        MB_EMIT(w, "*element(&mut c.tables[%u], %s, f) = %s;\n", table, place.text, value.text);
    } else if (opcode == MB_TABLE_SIZE) {
        struct mb_operand result = mb_rust_push(w, 'i');
        MB_EMIT(w, "%s = c.tables[%u].view().len() as u32;\n", result.text, table);
    } else if (opcode == MB_TABLE_GROW) {
        struct mb_operand more = mb_rust_pop(w), value = mb_rust_pop(w);
        struct mb_operand result = mb_rust_push(w, 'i');
        MB_EMIT(w, "(f, %s) = grow_table(&mut c.tables[%u], %s, %s, f);\n", result.text, table,
                value.text, more.text);
    } else {
        MB_EMIT(w, "f = fill(c.tables[%u].view()", table);
        finish_bulk(w, type);
    }
}

static void move_elements(struct mb_writer *w, bool init, uint32_t table, uint32_t from)
{
    if (init)
        MB_EMIT(w, "f = init(c.tables[%u].view(), c.elements%u", table, from);
    else
        MB_EMIT(w, "f = copy_table(&mut c.tables, %u, %u", table, from);
    finish_bulk(w, 'i');
}

void mb_rust_storage(struct mb_writer *w, const struct mb_instruction *at)
{
    unsigned opcode = at->opcode;
    uint32_t value = (uint32_t)at->value;
    if (opcode >= MB_FIRST_LOAD && opcode < MB_MEMORY_SIZE)
        load_or_store(w, opcode, value);
    else if (opcode == MB_DATA_DROP || opcode == MB_ELEM_DROP)
        MB_EMIT(w, "c.%s%u = &[];\n", opcode == MB_DATA_DROP ? "data" : "elements", value);
    else if (opcode >= MB_MEMORY_SIZE && opcode <= MB_MEMORY_FILL)
        use_memory(w, opcode, value);
    else if (opcode == MB_TABLE_INIT || opcode == MB_TABLE_COPY)
        move_elements(w, opcode == MB_TABLE_INIT, at->index, value);
    else
        use_table(w, opcode, at->index, w->out->module->tables.items[at->index].element);
}

/* Memory and tables. The functions that the Rust calls are in runtime/storage.rs. */
#include "bytecode/wasm/translate/body.h"

/* From MB_FIRST_LOAD on: the operand's type, log2 of its size in memory, and its type there. */
static const struct access {
    char type;
    uint8_t alignment;
    const char *stored;
} accesses[] = {
    {'i', 2, "u32"}, {'l', 3, "u64"}, {'f', 2, "f32"}, {'d', 3, "f64"}, {'i', 0, "i8"},
    {'i', 0, "u8"},  {'i', 1, "i16"}, {'i', 1, "u16"}, {'l', 0, "i8"},  {'l', 0, "u8"},
    {'l', 1, "i16"}, {'l', 1, "u16"}, {'l', 2, "i32"}, {'l', 2, "u32"}, {'i', 2, "u32"},
    {'l', 3, "u64"}, {'f', 2, "f32"}, {'d', 3, "f64"}, {'i', 0, "u8"},  {'i', 1, "u16"},
    {'l', 0, "u8"},  {'l', 1, "u16"}, {'l', 2, "u32"},
};

static void need_memory(struct mb_body *body, int zero_bytes)
{
    while (zero_bytes-- > 0)
        mb_wasm_require(body->in, mb_wasm_take_byte(body->in) == 0, "expected a zero byte");
    mb_wasm_require(body->in, body->module->memories.count > 0, "unknown memory 0");
}

static void load_or_store(struct mb_body *body, unsigned opcode)
{
    const struct access *access = &accesses[opcode - MB_FIRST_LOAD];
    mb_wasm_require(body->in, mb_wasm_take_u32(body->in) <= access->alignment,
                    "an alignment is larger than natural");
    uint32_t offset = mb_wasm_take_u32(body->in);
    need_memory(body, 0);
    if (opcode < MB_FIRST_STORE) {
        struct mb_operand address = mb_wasm_pop(body, 'i'),
                          result = mb_wasm_push(body, access->type);
        MB_EMIT(body, "%s = load_%s(m, %s, %u, f) as %s;\n", result.text, access->stored,
                address.text, offset, mb_wasm_rust_type(access->type));
        return;
    }
    struct mb_operand value = mb_wasm_pop(body, access->type), address = mb_wasm_pop(body, 'i');
    MB_EMIT(body, "store_%s(m, %s, %u, %s as %s, f);\n", access->stored, address.text, offset,
            value.text, access->stored);
}

/* Ends a call that takes a place, a source of this type and a length, and charges for the last. */
static void finish_bulk(struct mb_body *body, char source_type)
{
    struct mb_operand length = mb_wasm_pop(body, 'i'), source = mb_wasm_pop(body, source_type);
    struct mb_operand place = mb_wasm_pop(body, 'i');
    MB_EMIT(body, ", %s, %s%s, %s, f);\n", place.text, source.text,
            source_type == 'i' ? " as _" : "", length.text);
}

static uint32_t take_data(struct mb_body *body)
{
    int64_t count = body->module->data_count;
    mb_wasm_require(body->in, count >= 0, "the data count section is missing");
    return mb_wasm_take_index(body->in, count >= 0 ? (size_t)count : 0, "data segment");
}

static void use_memory(struct mb_body *body, unsigned opcode)
{
    uint32_t data = opcode == MB_MEMORY_INIT ? take_data(body) : 0;
    need_memory(body, opcode == MB_MEMORY_COPY ? 2 : 1);
    if (opcode == MB_MEMORY_SIZE) {
        struct mb_operand result = mb_wasm_push(body, 'i');
        MB_EMIT(body, "%s = pages(m);\n", result.text);
    } else if (opcode == MB_MEMORY_GROW) {
        struct mb_operand more = mb_wasm_pop(body, 'i'), result = mb_wasm_push(body, 'i');
        MB_EMIT(body, "%s = grow_memory(&mut c.memory, %s, f);\n" MB_VIEW_MEMORY, result.text,
                more.text);
    } else {
        if (opcode == MB_MEMORY_INIT)
            MB_EMIT(body, "f = init(m, c.data%u", data);
        else
            MB_EMIT(body, "f = %s(m", opcode == MB_MEMORY_COPY ? "copy" : "fill");
        finish_bulk(body, 'i');
    }
}

static void use_table(struct mb_body *body, unsigned opcode, uint32_t table, char type)
{
    if (opcode == MB_TABLE_GET) {
        struct mb_operand place = mb_wasm_pop(body, 'i'), result = mb_wasm_push(body, type);
        MB_EMIT(body, "%s = *element(&mut c.tables[%u], %s, f);\n", result.text, table, place.text);
    } else if (opcode == MB_TABLE_SET) {
        struct mb_operand value = mb_wasm_pop(body, type), place = mb_wasm_pop(body, 'i');
        MB_EMIT(body, "*element(&mut c.tables[%u], %s, f) = %s;\n", table, place.text, value.text);
    } else if (opcode == MB_TABLE_SIZE) {
        struct mb_operand result = mb_wasm_push(body, 'i');
        MB_EMIT(body, "%s = c.tables[%u].view().len() as u32;\n", result.text, table);
    } else if (opcode == MB_TABLE_GROW) {
        struct mb_operand more = mb_wasm_pop(body, 'i'), value = mb_wasm_pop(body, type);
        struct mb_operand result = mb_wasm_push(body, 'i');
        MB_EMIT(body, "(f, %s) = grow_table(&mut c.tables[%u], %s, %s, f);\n", result.text, table,
                value.text, more.text);
    } else {
        MB_EMIT(body, "f = fill(c.tables[%u].view()", table);
        finish_bulk(body, type);
    }
}

static void move_elements(struct mb_body *body, unsigned opcode)
{
    const struct mb_module *module = body->module;
    bool init = opcode == MB_TABLE_INIT;
    uint32_t from =
        init ? mb_wasm_take_index(body->in, module->elements.count, "element segment") : 0;
    uint32_t table = mb_wasm_take_index(body->in, module->tables.count, "table");
    from = init ? from : mb_wasm_take_index(body->in, module->tables.count, "table");
    if (body->in->failed)
        return;
    char type = init ? module->elements.items[from].element : module->tables.items[from].element;
    mb_wasm_require(body->in, type == module->tables.items[table].element,
                    "type mismatch: the elements are not of the table's type");
    if (init)
        MB_EMIT(body, "f = init(c.tables[%u].view(), c.elements%u", table, from);
    else
        MB_EMIT(body, "f = copy_table(&mut c.tables, %u, %u", table, from);
    finish_bulk(body, 'i');
}

bool mb_wasm_storage(struct mb_body *body, unsigned opcode)
{
    const struct mb_module *module = body->module;
    if (opcode >= MB_FIRST_LOAD && opcode < MB_MEMORY_SIZE) {
        load_or_store(body, opcode);
    } else if (opcode == MB_MEMORY_SIZE || opcode == MB_MEMORY_GROW || opcode == MB_MEMORY_INIT ||
               opcode == MB_MEMORY_COPY || opcode == MB_MEMORY_FILL) {
        use_memory(body, opcode);
    } else if (opcode == MB_DATA_DROP || opcode == MB_ELEM_DROP) {
        bool data = opcode == MB_DATA_DROP;
        uint32_t segment =
            data ? take_data(body)
                 : mb_wasm_take_index(body->in, module->elements.count, "element segment");
        MB_EMIT(body, "c.%s%u = &[];\n", data ? "data" : "elements", segment);
    } else if (opcode == MB_TABLE_INIT || opcode == MB_TABLE_COPY) {
        move_elements(body, opcode);
    } else if (opcode == MB_TABLE_GET || opcode == MB_TABLE_SET ||
               (opcode >= MB_TABLE_GROW && opcode <= MB_TABLE_FILL)) {
        uint32_t table = mb_wasm_take_index(body->in, module->tables.count, "table");
        if (!body->in->failed)
            use_table(body, opcode, table, module->tables.items[table].element);
    } else {
        return false;
    }
    return true;
}

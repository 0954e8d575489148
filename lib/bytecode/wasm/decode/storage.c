/* Memory and tables. */
#include "bytecode/wasm/decode/validate.h"

const struct mb_access mb_wasm_accesses[] = {
    {'i', 2},       {'l', 3}, {'f', 2},       {'d', 3}, {'i', 0, true}, {'i', 0},
    {'i', 1, true}, {'i', 1}, {'l', 0, true}, {'l', 0}, {'l', 1, true}, {'l', 1},
    {'l', 2, true}, {'l', 2}, {'i', 2},       {'l', 3}, {'f', 2},       {'d', 3},
    {'i', 0},       {'i', 1}, {'l', 0},       {'l', 1}, {'l', 2},
};

static void apply(struct mb_validator *v, const char *params, char result)
{
    v->operands.count = mb_wasm_peek_all(v, params);
    if (result != '\0')
        mb_wasm_push(v, result);
}

static void need_memory(struct mb_validator *v, int zero_bytes)
{
    while (zero_bytes-- > 0)
        mb_wasm_require(v->in, mb_wasm_take_byte(v->in) == 0, "expected a zero byte");
    mb_wasm_require(v->in, v->module->memories.count > 0, "unknown memory 0");
}

static void load_or_store(struct mb_validator *v, unsigned opcode)
{
    const struct mb_access *access = &mb_wasm_accesses[opcode - MB_FIRST_LOAD];
    mb_wasm_require(v->in, mb_wasm_take_u32(v->in) <= access->log_size,
                    "an alignment is larger than natural");
    v->now.value = mb_wasm_take_u32(v->in);
    need_memory(v, 0);
    if (opcode < MB_FIRST_STORE)
        apply(v, "i", access->type);
    else
        apply(v, (char[]){'i', access->type, '\0'}, '\0');
}

static uint32_t take_data(struct mb_validator *v)
{
    int64_t count = v->module->data_count;
    mb_wasm_require(v->in, count >= 0, "the data count section is missing");
    return mb_wasm_take_index(v->in, count >= 0 ? (size_t)count : 0, "data segment");
}

static void use_memory(struct mb_validator *v, unsigned opcode)
{
    v->now.value = opcode == MB_MEMORY_INIT ? take_data(v) : 0;
    need_memory(v, opcode == MB_MEMORY_COPY ? 2 : 1);
    if (opcode == MB_MEMORY_SIZE || opcode == MB_MEMORY_GROW)
        apply(v, opcode == MB_MEMORY_GROW ? "i" : "", 'i');
    else
        apply(v, "iii", '\0');
}

static void use_table(struct mb_validator *v, unsigned opcode, char type)
{
    if (opcode == MB_TABLE_GET)
        apply(v, "i", type);
    else if (opcode == MB_TABLE_SET)
        apply(v, (char[]){'i', type, '\0'}, '\0');
    else if (opcode == MB_TABLE_SIZE)
        apply(v, "", 'i');
    else if (opcode == MB_TABLE_GROW)
        apply(v, (char[]){type, 'i', '\0'}, 'i');
    else
        apply(v, (char[]){'i', type, 'i', '\0'}, '\0');
}

static void move_elements(struct mb_validator *v, unsigned opcode)
{
    const struct mb_module *module = v->module;
    bool init = opcode == MB_TABLE_INIT;
    uint32_t from = init ? mb_wasm_take_index(v->in, module->elements.count, "element segment") : 0;
    uint32_t table = mb_wasm_take_index(v->in, module->tables.count, "table");
    from = init ? from : mb_wasm_take_index(v->in, module->tables.count, "table");
    if (v->in->failed)
        return;
    char type = init ? module->elements.items[from].element : module->tables.items[from].element;
    mb_wasm_require(v->in, type == module->tables.items[table].element,
                    "type mismatch: the elements are not of the table's type");
    v->now.index = table;
    v->now.value = from;
    apply(v, "iii", '\0');
}

bool mb_wasm_storage(struct mb_validator *v, unsigned opcode)
{
    const struct mb_module *module = v->module;
    if (opcode >= MB_FIRST_LOAD && opcode < MB_MEMORY_SIZE) {
        load_or_store(v, opcode);
    } else if (opcode == MB_MEMORY_SIZE || opcode == MB_MEMORY_GROW || opcode == MB_MEMORY_INIT ||
               opcode == MB_MEMORY_COPY || opcode == MB_MEMORY_FILL) {
        use_memory(v, opcode);
    } else if (opcode == MB_DATA_DROP || opcode == MB_ELEM_DROP) {
        v->now.value = opcode == MB_DATA_DROP
                           ? take_data(v)
                           : mb_wasm_take_index(v->in, module->elements.count, "element segment");
    } else if (opcode == MB_TABLE_INIT || opcode == MB_TABLE_COPY) {
        move_elements(v, opcode);
    } else if (opcode == MB_TABLE_GET || opcode == MB_TABLE_SET ||
               (opcode >= MB_TABLE_GROW && opcode <= MB_TABLE_FILL)) {
        v->now.index = mb_wasm_take_index(v->in, module->tables.count, "table");
        if (!v->in->failed)
            use_table(v, opcode, module->tables.items[v->now.index].element);
    } else {
        return false;
    }
    return true;
}

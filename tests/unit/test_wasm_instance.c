/* The direct compiler's runtime, under code that lowering would never make. */
#include "base/text.h"
#include "bytecode/wasm/instance/instance.h"
#include "support.h"

#include <signal.h>
#include <string.h>

enum { FUEL = 1000000, PAGE = 65536, ROOM = 2 * PAGE + 8 * sizeof(uint32_t) };
/* The first exports call the routine of their number, and the next two the imports. */
enum { CALL_FUNCTION = MB_IR_ROUTINES, CALL_GLOBAL, LOAD, DIVIDE, RECURSE, SPOIL, EXPORTS };

static const char *const fault = "a fault in mapbox's translation of it";
static const char *const outside_memory = "out of bounds memory access";
static const char *const outside_table = "out of bounds table access";

static struct mb_wasm_instance *instance;
static struct sigaction handler;
static uint64_t served[5];
static size_t memory_size;

static void serve(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size)
{
    (void)memory;
    if (import == 0)
        memcpy(served, slots, count * sizeof *slots);
    memory_size = size;
}

static struct mb_module *make_module(void)
{
    static uint32_t references[] = {1, 0};
    struct mb_arena *arena = &test_arena;
    struct mb_module *module = MB_NEW(arena, struct mb_module);
    MB_PUSH(arena, &module->types, (struct mb_signature){"iiiil", "i"});
    MB_PUSH(arena, &module->functions, (struct mb_function){0});
    MB_PUSH(arena, &module->imports, (struct mb_extern){.kind = MB_FUNCTION});
    MB_PUSH(arena, &module->imports, (struct mb_extern){.kind = MB_GLOBAL});
    MB_PUSH(arena, &module->globals, (struct mb_global){'i', .import = 2});
    MB_PUSH(arena, &module->memories, (struct mb_store_type){0, 1, 3});
    MB_PUSH(arena, &module->tables, (struct mb_store_type){'r', 4, UINT32_MAX});
    MB_PUSH(arena, &module->data,
            (struct mb_segment){MB_PASSIVE, .data = {(const uint8_t *)"abcd", 4}});
    MB_PUSH(arena, &module->elements,
            (struct mb_segment){MB_PASSIVE, .element = 'r', .references = {references, 2}});
    for (int i = 0; i < EXPORTS; i++)
        MB_PUSH(arena, &module->exports, (struct mb_extern){.kind = MB_FUNCTION});
    return module;
}

/* Each pays 5 first. The numbers of the IR's functions are 1 more than those of the exports. */
static int add_function(struct mb_encoder *encoder, int export, struct mb_err *err)
{
    const int32_t slot = MB_IR_FIELD(slots);
    struct mb_ir_instruction code[] = {
        {MB_IR_SUB64_IMM, .rm = MB_IR_FUEL, .imm = 5},
        {MB_IR_MOV64, .reg = MB_RBX, .mode = MB_IR_INSTANCE, .disp = slot},
        {MB_IR_CALL_HOST, .imm = export},
        {MB_IR_ALIGN},
        {MB_IR_RETURN},
    };
    if (export == LOAD) {
        code[2] = (struct mb_ir_instruction){MB_IR_MOV32, .mode = MB_IR_MEMORY, .rm = MB_RBX};
        code[3] = (struct mb_ir_instruction){MB_IR_MOV32_TO, .mode = MB_IR_INSTANCE, .disp = slot};
    } else if (export == DIVIDE) {
        code[2] = (struct mb_ir_instruction){MB_IR_MOV32_IMM, .rm = MB_RDX};
        code[3] = (struct mb_ir_instruction){MB_IR_DIV32, .rm = MB_RBX};
    } else if (export == RECURSE) {
        code[2] = (struct mb_ir_instruction){MB_IR_CALL, .imm = RECURSE + 1};
    } else if (export == SPOIL) {
        code[2] = (struct mb_ir_instruction){MB_IR_MOV64_IMM, .mode = MB_IR_INSTANCE, .disp = slot,
                                             .imm = -1};
        code[3] = (struct mb_ir_instruction){MB_IR_CALL_HOST, .imm = CALL_FUNCTION};
    }
    struct mb_ir_function function = {code, NULL, MB_COUNT(code), 0, MB_IR_FRAME_MAX};
    if (export < 0 || export == EXPORTS)
        function = (struct mb_ir_function){&code[MB_COUNT(code) - 1], .count = 1};
    return mb_encode(encoder, &function, NULL, err);
}

static int load(void **state)
{
    static struct mb_err err;
    MB_SCOPED_ENCODER(encoder);
    const struct mb_module *module = make_module();
    (void)state;
    encoder.module = mb_instance_shape(module);
    for (int export = -1; export <= EXPORTS; export ++)
        MB_TRY(add_function(&encoder, export, &err));
    MB_TRY(mb_instance_load(&test_arena, module, &encoder, true, &instance, &err));
    MB_TRY(sigaction(SIGSEGV, NULL, &handler));
    instance->serve = serve;
    instance->memory_room = ROOM;
    return mb_wasm_start() == MB_RETURNED ? 0 : -1;
}

/* How it ended, and what it cost beyond 5. */
static const char *run(uint32_t export, uint64_t fuel, uint64_t slots[5])
{
    /* cmocka sets handlers of its own at the start of each test. */
    assert_int_equal(sigaction(SIGSEGV, &handler, NULL) | sigaction(SIGFPE, &handler, NULL), 0);
    instance->fuel = fuel;
    enum mb_ending ending = mb_wasm_invoke(export, slots, 5);
    assert_false(instance->fuel_is_lost);
    return mb_arena_format(&test_arena, "%s, %d",
                           ending == MB_TRAPPED       ? instance->trap
                           : ending == MB_OUT_OF_FUEL ? "no fuel"
                           : ending == MB_OUT_OF_MEMORY
                               ? "no room"
                               : mb_arena_format(&test_arena, "%d", (int)slots[0]),
                           (int)(fuel - instance->fuel) - 5);
}

#define EXPECT(ending, cost, export, ...)                              \
    assert_string_equal(run(export, FUEL, (uint64_t[5]){__VA_ARGS__}), \
                        mb_arena_format(&test_arena, "%s, %d", ending, cost))

static void test_bulk_operations_stay_in_bounds_and_are_charged(void **state)
{
    (void)state;
    EXPECT("65519", 3, MB_IR_MEMORY_FILL, PAGE - 17, 1, 17);
    EXPECT(outside_memory, 0, MB_IR_MEMORY_FILL, PAGE - 16, 2, 17);
    EXPECT("16843009", 0, LOAD, PAGE - 4);
    EXPECT(outside_memory, 0, MB_IR_MEMORY_FILL, UINT32_MAX, 0, 1);
    EXPECT(outside_memory, 0, MB_IR_MEMORY_COPY, 1, 1, UINT32_MAX);
    EXPECT("0", 1, MB_IR_MEMORY_COPY, 0, PAGE - 8, 8);
    EXPECT(outside_memory, 0, MB_IR_MEMORY_COPY, 0, PAGE - 7, 8);
    EXPECT("0", 4, MB_IR_TABLE_FILL, 0, 1, 4, 0);
    EXPECT(outside_table, 0, MB_IR_TABLE_FILL, 1, 1, 4, 0);
    EXPECT("3", 0, MB_IR_TABLE_SET, 3, 1, 0);
    EXPECT(outside_table, 0, MB_IR_TABLE_SET, 4, 1, 0);
    assert_string_equal(run(MB_IR_MEMORY_FILL, 7, (uint64_t[5]){0, 0, 16}), "0, 2");
    assert_string_equal(run(MB_IR_MEMORY_FILL, 7, (uint64_t[5]){0, 9, 17}), "no fuel, 2");
    EXPECT("0", 0, LOAD, 0);
}

static void test_a_table_or_segment_that_is_not_there_is_a_trap(void **state)
{
    (void)state;
    EXPECT("0", 1, MB_IR_MEMORY_INIT, 0, 0, 4, 0);
    EXPECT(outside_memory, 0, MB_IR_MEMORY_INIT, 0, 1, 4, 0);
    EXPECT(fault, 0, MB_IR_MEMORY_INIT, 0, 0, 4, 1);
    EXPECT(fault, 0, MB_IR_DATA_DROP, 1);
    EXPECT("0", 0, MB_IR_DATA_DROP, 0);
    EXPECT(outside_memory, 0, MB_IR_MEMORY_INIT, 0, 0, 1, 0);
    EXPECT("0", 2, MB_IR_TABLE_INIT, 0, 0, 2, 0, 0);
    EXPECT(fault, 0, MB_IR_TABLE_INIT, 0, 0, 2, 1, 0);
    EXPECT(fault, 0, MB_IR_TABLE_INIT, 0, 0, 2, 0, MB_IR_TABLES_MAX);
    EXPECT(fault, 0, MB_IR_ELEM_DROP, UINT32_MAX);
    EXPECT("0", 2, MB_IR_TABLE_COPY, 0, 1, 2, 0, 0);
    EXPECT(outside_table, 0, MB_IR_TABLE_COPY, 0, 1, 2, 0, 1);
    EXPECT(fault, 0, MB_IR_TABLE_COPY, 0, 1, 2, UINT32_MAX, 0);
    EXPECT(fault, 0, MB_IR_TABLE_SIZE, MB_IR_TABLES_MAX);
    EXPECT(fault, 0, MB_IR_TABLE_GROW, 0, 1, MB_IR_TABLES_MAX);
    EXPECT("-1", 0, MB_IR_TABLE_GROW, 0, 1, 1);
}

static void test_the_host_is_called_only_for_a_function_and_gets_clean_values(void **state)
{
    (void)state;
    EXPECT("-1", 0, SPOIL, 0, 1, 2, 3, UINT64_MAX);
    assert_true(served[0] == UINT32_MAX && served[4] == UINT64_MAX && memory_size == PAGE);
    EXPECT(fault, 0, CALL_GLOBAL, 0);
}

static void test_a_fault_is_a_trap_with_its_count(void **state)
{
    (void)state;
    EXPECT(outside_memory, 0, LOAD, PAGE - 3);
    EXPECT(outside_memory, 0, LOAD, UINT32_MAX);
    EXPECT("1", 0, DIVIDE, 1);
    EXPECT("integer divide by zero", 0, DIVIDE, 0);
    /* It never looks at the limit. Four of its frames fit, and the guard stops the fifth. */
    EXPECT("call stack exhausted", 4 * 5, RECURSE, 0);
}

static void test_growth_ends_at_the_maximum_or_at_the_room(void **state)
{
    (void)state;
    EXPECT("-1", 0, MB_IR_MEMORY_GROW, UINT32_MAX);
    EXPECT("-1", 0, MB_IR_MEMORY_GROW, 3);
    EXPECT("no room", 0, MB_IR_MEMORY_GROW, 2);
    EXPECT("1", 0, MB_IR_MEMORY_GROW, 1);
    EXPECT("0", 0, LOAD, 2 * PAGE - 4);
    EXPECT(outside_memory, 0, LOAD, 2 * PAGE - 3);
    EXPECT("-1", 0, MB_IR_TABLE_GROW, 0, 10000000 - 3, 0);
    EXPECT("no room", 0, MB_IR_TABLE_GROW, 0, 5, 0);
    EXPECT("4", 4, MB_IR_TABLE_GROW, 0, 4, 0);
    EXPECT("8", 0, MB_IR_TABLE_SIZE, 0);
    assert_int_equal(instance->memory_room, 0);
}

static void test_no_page_is_writable_and_executable(void **state)
{
    char line[4096];
    int anonymous_code = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    (void)state;
    assert_non_null(maps);
    while (fgets(line, sizeof line, maps) != NULL) {
        assert_null(strstr(line, "wxp "));
        anonymous_code += strstr(line, " r-xp ") != NULL && strpbrk(line, "/[") == NULL;
    }
    (void)fclose(maps);
    assert_int_equal(anonymous_code, 1);
}

int main(void)
{
    /* They share the one instance, so their order matters. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bulk_operations_stay_in_bounds_and_are_charged),
        cmocka_unit_test(test_a_table_or_segment_that_is_not_there_is_a_trap),
        cmocka_unit_test(test_the_host_is_called_only_for_a_function_and_gets_clean_values),
        cmocka_unit_test(test_a_fault_is_a_trap_with_its_count),
        cmocka_unit_test(test_growth_ends_at_the_maximum_or_at_the_room),
        cmocka_unit_test(test_no_page_is_writable_and_executable),
    };
    return cmocka_run_group_tests(tests, load, NULL);
}

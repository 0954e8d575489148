/* Each of the checker's rules, by a program that breaks it and the nearest that does not. The model
 * runs both, which shows that what its theorem rules out can happen in it. */
#include "support.h"

#include "../proofs/wasm/model.h"
#include "bytecode/wasm/ir/narrow.h"

#include <string.h>

enum { FRAME = 24, FUNCTIONS = 2, IMPORTS = 3, LABELS = 8, CODE_MAX = 8, STEPS = 64 };

typedef struct mb_ir_instruction instruction;

static const struct mb_ir_module module = {FUNCTIONS, IMPORTS};
static instruction code[CODE_MAX], callee[] = {{MB_IR_RETURN}};
static uint32_t labels[LABELS];
static struct mb_ir_function functions[FUNCTIONS] = {{code, labels}, {callee, .count = 1}};
static jmp_buf escape;

void model_demand(bool is_permitted)
{
    if (!is_permitted)
        longjmp(escape, 1);
}

void model_observe(uint64_t address, uint32_t bytes, bool is_store)
{
    (void)address, (void)bytes, (void)is_store;
}

/* Runs function 0 unchecked, with `value` in each register and as each result. */
static bool escapes_with(uint64_t value, bool jumps)
{
    const struct model_program program = {&module, functions, 1ULL << 40, 1ULL << 32,
                                          (1ULL << 32) + 256};
    struct model_choice choice = {.jumps = jumps};
    for (int r = 0; r < MB_IR_REGISTERS; r++)
        model_registers[r] = choice.values[r] = value;
    if (setjmp(escape) != 0)
        return true;
    model_start(&program, 0);
    for (int step = 0; step < STEPS && !model_ended; step++)
        model_step(&program, &choice);
    return false;
}

static bool escapes(void)
{
    /* Each has an upper half. The lower ones are null, each function, and the greatest. */
    const uint64_t values[] = {1ULL << 50, (1ULL << 50) + 1, (1ULL << 50) + 2, UINT64_MAX};
    for (size_t i = 0; i < MB_COUNT(values); i++)
        if (escapes_with(values[i], false) || escapes_with(values[i], true))
            return true;
    return false;
}

/* Label n stands at instruction n. */
static void load(const instruction *program, size_t count)
{
    memcpy(code, program, count * sizeof *program);
    for (uint32_t label = 0; label < LABELS; label++)
        labels[label] = label;
    functions[0] = (struct mb_ir_function){code, labels, (uint32_t)count, LABELS, FRAME};
}

/* UNWANTED code is rejected though the model runs it safely: it has no encoding, or a rule is
 * simpler than it might be. */
enum fate { ACCEPTED, UNWANTED, UNSAFE, WRONGLY_ACCEPTED };

static enum fate fate(void)
{
    if (mb_ir_check(&module, functions).accepted)
        return escapes() ? WRONGLY_ACCEPTED : ACCEPTED;
    return escapes() ? UNSAFE : UNWANTED;
}

#define I(form, ...)              \
    {                             \
        MB_IR_##form, __VA_ARGS__ \
    }
#define LOAD(...) \
    load((instruction[]){__VA_ARGS__}, sizeof((instruction[]){__VA_ARGS__}) / sizeof(instruction))
#define EXPECT_WHOLE(expected, ...) (LOAD(__VA_ARGS__), assert_int_equal(fate(), expected))
#define EXPECT(expected, ...) EXPECT_WHOLE(expected, __VA_ARGS__, I(RETURN))
#define AT(where, displacement) .mode = MB_IR_##where, .disp = (displacement)
#define BIT(r) (1 << (r))
/* A load that rests on the register's being narrow. */
#define USE(r) I(MOV32, AT(MEMORY_NARROW, 0), .rm = (r), .narrow = BIT(r))
#define NARROW(r) I(MOV32, .reg = (r))

static void fields_are_in_range(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, {MB_IR_FORMS - 1});
    EXPECT(UNSAFE, {MB_IR_FORMS});
    EXPECT(ACCEPTED, I(ADDSD, .reg = 15, .rm = 15));
    EXPECT(UNSAFE, I(ADDSD, .reg = 16));
    EXPECT(UNSAFE, I(ADDSD, .rm = 16));
    EXPECT(ACCEPTED, I(SET8, .condition = MB_IR_G));
    EXPECT(UNWANTED, I(SET8, .condition = MB_IR_CONDITIONS));
    EXPECT(ACCEPTED, I(LEA32, AT(SUM, -1), .rm = MB_IR_NO_REGISTER, .index = 16, .scale = 3));
    EXPECT(UNWANTED, I(LEA32, AT(SUM, 0), .rm = 17));
    EXPECT(UNWANTED, I(LEA32, AT(SUM, 0), .index = 17));
    EXPECT(UNWANTED, I(LEA32, AT(SUM, 0), .index = MB_RSP));
    EXPECT(UNWANTED, I(LEA32, AT(SUM, 0), .scale = 4));
}

static void a_mode_suits_its_form(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, I(MOVSD, AT(ABSOLUTE, 0)));
    EXPECT(UNSAFE, I(MOVAPS, AT(ABSOLUTE, 0)));
    EXPECT(UNSAFE, I(MOVSD, AT(SUM, 0)));
    EXPECT(UNSAFE, I(MOVSD, .mode = MB_IR_SUM + 1));
    EXPECT(UNWANTED, I(LEA32, .mode = MB_IR_DIRECT));
    EXPECT(UNWANTED, I(ALIGN, AT(MEMORY, 0)));
}

static void reserved_registers_are_only_read(void **state)
{
    (void)state;
    for (int r = 0; r < MB_IR_REGISTERS; r++) {
        const enum fate written = r == MB_RSP || r == MB_IR_BASE ? UNSAFE : ACCEPTED;
        EXPECT(written, I(ADD64, .reg = r));
        EXPECT(written, I(SET8, .rm = r));
        EXPECT(written, I(MOVQ_TO, .rm = r));
        EXPECT(written, I(CVTTSD2SI32, .reg = r));
        EXPECT(written, I(CONSTANT64, .reg = r));
        EXPECT(written, I(LEA64, .reg = r, AT(SUM, 0)));
        EXPECT(written, I(MOV32, AT(MEMORY, 0), .rm = r));
        EXPECT(ACCEPTED, I(CMP64, .reg = r, .rm = r), I(MOVQ, .reg = r, .rm = r));
    }
}

static void memory_is_reached_forwards(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, I(MOV64_TO, AT(MEMORY, INT32_MAX)), I(MOV64_TO, AT(ABSOLUTE, INT32_MAX)));
    EXPECT(UNSAFE, I(MOV64_TO, AT(MEMORY, -1)));
    EXPECT(UNSAFE, I(MOV64_TO, AT(ABSOLUTE, -1)));
    EXPECT(UNSAFE, NARROW(MB_RAX), I(MOV64, AT(MEMORY_NARROW, -1), .narrow = BIT(MB_RAX)));
}

static void only_the_end_of_the_instance_is_open(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, I(MOV64, AT(INSTANCE, MB_IR_FIELD(stack_limit))));
    EXPECT(UNSAFE, I(MOV64, AT(INSTANCE, MB_IR_FIELD(stack_limit) - 1)));
    EXPECT(ACCEPTED, I(MOV8_TO, AT(INSTANCE, MB_IR_FIELD(slots))));
    EXPECT(UNSAFE, I(MOV8_TO, AT(INSTANCE, MB_IR_FIELD(slots) - 1)));
    EXPECT(UNSAFE, I(MOVSD_TO, AT(INSTANCE, MB_IR_FIELD(pages))));
    EXPECT(ACCEPTED, I(MOV64_TO, AT(INSTANCE, -8)));
    EXPECT(UNSAFE, I(MOV64_TO, AT(INSTANCE, -7)));
}

static void a_frame_ends_below_the_return_address(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, I(MOV64_TO, AT(FRAME, FRAME - 8)), I(MOV8_TO, AT(FRAME, FRAME - 1)));
    EXPECT(UNSAFE, I(MOV64_TO, AT(FRAME, FRAME - 7)));
    EXPECT(ACCEPTED, I(MOV8_TO, AT(FRAME, 0)));
    EXPECT(UNWANTED, I(MOV8_TO, AT(FRAME, -1)));
    EXPECT(UNSAFE, I(MOV8_TO, AT(FRAME, INT32_MIN)));
}

static void a_frame_cannot_leap_the_guard(void **state)
{
    (void)state;
    LOAD(I(CALL, .imm = 0), I(RETURN));
    functions[0].frame = MB_IR_FRAME_MAX;
    assert_int_equal(fate(), ACCEPTED);
    functions[0].frame = MB_IR_FRAME_MAX + 8;
    assert_int_equal(fate(), UNWANTED);
    functions[0].frame = 2 * MB_IR_GUARD_BYTES;
    assert_int_equal(fate(), UNSAFE);
    functions[0].frame = 4;
    assert_int_equal(fate(), UNWANTED);
}

static void a_narrow_register_was_made_so(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, NARROW(MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, NARROW(MB_RBX), I(MOV32, AT(MEMORY_NARROW, 0), .rm = MB_RSI));
    EXPECT(UNSAFE, USE(MB_RBX));
    EXPECT(UNSAFE, NARROW(MB_RSI), USE(MB_RBX));
    EXPECT(UNSAFE, I(MOV64, .reg = MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, I(BSF32, .reg = MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, I(SET8, .rm = MB_RBX), USE(MB_RBX));
    EXPECT(ACCEPTED, I(MOV64, AT(MEMORY, 0), .rm = MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, I(MOV64, .reg = MB_RBX, AT(MEMORY, 0), .rm = MB_RBX), USE(MB_RBX));
    EXPECT(ACCEPTED, I(TABLE_GET, .imm = 1), USE(MB_RAX));
}

static void hidden_writes_end_a_claim(void **state)
{
    (void)state;
    for (int r = MB_RAX; r <= MB_RBX; r++) {
#define ACROSS(is_lost, form, ...) \
    EXPECT((is_lost) ? UNSAFE : ACCEPTED, NARROW(r), I(form, .narrow = BIT(r), __VA_ARGS__), USE(r))
        ACROSS(r == MB_RAX || r == MB_RDX, DIV64);
        ACROSS(r == MB_RDX, CQO);
        ACROSS(r == MB_RAX || r == MB_RCX, SWITCH);
        ACROSS(r == MB_RCX, TABLE_GET, .imm = 3);
        ACROSS(true, CALL_HOST);
        ACROSS(false, BRANCH, .imm = 2);
    }
    EXPECT(UNWANTED, NARROW(MB_RBX), I(CALL, .imm = 1, .narrow = BIT(MB_RBX)), USE(MB_RBX));
}

static void a_claim_holds_on_every_path(void **state)
{
    (void)state;
    EXPECT(ACCEPTED, I(BRANCH, .imm = 1), NARROW(MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, I(BRANCH, .imm = 2), NARROW(MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, I(JUMP, .imm = 2), NARROW(MB_RBX), USE(MB_RBX));
    EXPECT(UNSAFE, I(SWITCH, .imm = 1, .disp = 2), NARROW(MB_RBX), USE(MB_RBX));
}

static void a_jump_stays_in_its_function(void **state)
{
    (void)state;
    const uint16_t forms[] = {MB_IR_JUMP, MB_IR_BRANCH, MB_IR_TABLE_GET, MB_IR_CALL_REFERENCE};
    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        EXPECT(UNSAFE, {forms[i], .imm = 2});
        EXPECT(UNSAFE, {forms[i], .imm = -1});
        EXPECT(ACCEPTED, {forms[i], .imm = 1});
        functions[0].label_count = 1;
        assert_int_equal(fate(), UNSAFE);
    }
    EXPECT(ACCEPTED, I(SWITCH, .imm = 0, .disp = 2));
    EXPECT(UNSAFE, I(SWITCH, .imm = 1, .disp = 2));
    EXPECT(UNSAFE, I(SWITCH, .imm = -1, .disp = 2));
    EXPECT(UNSAFE, I(SWITCH, .imm = 1, .disp = -1));
    EXPECT(UNSAFE, I(SWITCH, .imm = INT32_MAX, .disp = INT32_MAX));
}

static void no_function_runs_off_its_end(void **state)
{
    (void)state;
    for (int form = 0; form < MB_IR_FORMS; form++) {
        const bool ends = form == MB_IR_RETURN || form == MB_IR_TRAP || form == MB_IR_JUMP;
        const instruction last = {form, .imm = form == MB_IR_CALL,
                                  .mode = mb_ir_forms[form].kind == MB_IR_KIND_LEA ? MB_IR_SUM : 0};
        EXPECT(ACCEPTED, last);
        EXPECT_WHOLE(ends ? ACCEPTED : UNSAFE, last);
    }
    functions[0].count = 0;
    assert_int_equal(fate(), UNSAFE);
}

static void numbers_name_what_exists(void **state)
{
    (void)state;
    const struct {
        uint16_t form;
        int32_t count;
    } kinds[] = {{MB_IR_CALL, FUNCTIONS},
                 {MB_IR_CALL_HOST, MB_IR_ROUTINES + IMPORTS},
                 {MB_IR_TRAP, MB_IR_TRAPS}};
    for (size_t i = 0; i < MB_COUNT(kinds); i++) {
        EXPECT(ACCEPTED, {kinds[i].form, .imm = kinds[i].count - 1});
        EXPECT(UNSAFE, {kinds[i].form, .imm = kinds[i].count});
        EXPECT(UNSAFE, {kinds[i].form, .imm = -1});
    }
    EXPECT(UNSAFE, I(TABLE_GET, .imm = 1, .disp = MB_IR_TABLES_MAX));
    EXPECT(UNSAFE, I(TABLE_GET, .imm = 1, .disp = -1));
    EXPECT(ACCEPTED, I(TABLE_GET, .imm = 1, .disp = MB_IR_TABLES_MAX - 1));
    assert_true(mb_ir_check(&(struct mb_ir_module){MB_IR_FUNCTIONS_MAX}, functions).accepted);
    assert_false(mb_ir_check(&(struct mb_ir_module){MB_IR_FUNCTIONS_MAX + 1}, functions).accepted);
}

static void the_verdict_names_the_instruction(void **state)
{
    (void)state;
    LOAD(I(ADD32), I(ADD32), I(ADD32, .reg = MB_RSP), I(RETURN));
    assert_int_equal(mb_ir_check(&module, functions).at, 2);
}

static void a_loop_keeps_what_its_body_keeps(void **state)
{
    (void)state;
    for (int wide = 0; wide <= 1; wide++) {
        LOAD(NARROW(MB_RBX), I(MOV32, AT(MEMORY, 0), .rm = MB_RBX),
             {wide ? MB_IR_ADD64 : MB_IR_ADD32, .reg = MB_RBX}, I(BRANCH, .imm = 1), I(RETURN));
        mb_ir_find_narrow(functions);
        assert_int_equal(code[1].mode, wide ? MB_IR_MEMORY : MB_IR_MEMORY_NARROW);
        assert_int_equal(fate(), ACCEPTED);
    }
}

static instruction random_instruction(void)
{
    const bool controls = random_below(3) == 0;
    instruction in = {random_below(controls ? MB_IR_ALIGN : MB_IR_FORMS), .reg = random_below(4),
                      .rm = random_below(4), .disp = (int32_t)random_below(2)};
    in.imm = (int32_t)random_below(in.form == MB_IR_CALL ? FUNCTIONS : CODE_MAX);
    if (mb_ir_forms[in.form].kind == MB_IR_KIND_LEA)
        in.mode = MB_IR_SUM;
    if (mb_ir_forms[in.form].bytes > 0 && random_below(2) == 0)
        in.mode = MB_IR_MEMORY;
    return in;
}

static void whatever_the_analysis_claims_is_accepted(void **state)
{
    (void)state;
    int unextended = 0;
    for (int round = 0; round < 20000; round++) {
        instruction program[CODE_MAX] = {[CODE_MAX - 1] = I(RETURN)};
        for (int at = 0; at < CODE_MAX - 1; at++)
            program[at] = random_instruction();
        load(program, CODE_MAX);
        mb_ir_find_narrow(functions);
        assert_int_equal(fate(), ACCEPTED);
        for (int at = 0; at < CODE_MAX; at++)
            unextended += code[at].mode == MB_IR_MEMORY_NARROW;
    }
    assert_true(unextended > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_in_range),
        cmocka_unit_test(a_mode_suits_its_form),
        cmocka_unit_test(reserved_registers_are_only_read),
        cmocka_unit_test(memory_is_reached_forwards),
        cmocka_unit_test(only_the_end_of_the_instance_is_open),
        cmocka_unit_test(a_frame_ends_below_the_return_address),
        cmocka_unit_test(a_frame_cannot_leap_the_guard),
        cmocka_unit_test(a_narrow_register_was_made_so),
        cmocka_unit_test(hidden_writes_end_a_claim),
        cmocka_unit_test(a_claim_holds_on_every_path),
        cmocka_unit_test(a_jump_stays_in_its_function),
        cmocka_unit_test(no_function_runs_off_its_end),
        cmocka_unit_test(numbers_name_what_exists),
        cmocka_unit_test(the_verdict_names_the_instruction),
        cmocka_unit_test(a_loop_keeps_what_its_body_keeps),
        cmocka_unit_test(whatever_the_analysis_claims_is_accepted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

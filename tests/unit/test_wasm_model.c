/* The model in tests/proofs/wasm against the real processor. For each form, from random states,
 * they must agree on the registers, on the addresses that are touched, and on where control goes.
 *
 * Where the model leaves a value to a choice, it is given the processor's. */
#include "../proofs/wasm/model.h"
#include "bytecode/wasm/encode/encode.h"
#include "processor.h"
#include "support.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, FUNCTIONS = 3, LENGTH = 6, LABELS = 5, SUBJECT = 1, TABLE_SIZE = 3 };
enum { PLAIN_CASES = 120, CONTROL_CASES = 400, STACK_BYTES = 2 * MB_IR_FRAME_MAX };

#define NAME(name, ...) #name,
static const char *const names[] = {MB_IR_EACH_FORM(NAME)};

/* Function 0 has the instruction under test. All else only returns or traps. */
static struct mb_ir_instruction code[FUNCTIONS][LENGTH];
static struct mb_ir_function functions[FUNCTIONS];
static uint32_t labels[LABELS], places[FUNCTIONS][LENGTH + 1];
static const struct mb_ir_module module = {FUNCTIONS, 2};
static struct model_program program = {&module, functions};

static struct mb_code mapped;
static uint64_t entries[FUNCTIONS];
static struct mb_ir_instance *instance;
static uint32_t *elements; /* they end where a page does */
static struct processor real;

/* A `ret` stands for the host. The other two are addresses at which nothing runs. */
extern const char host_routine[], host_trap[], host_caller[];
__asm__(".pushsection .text\nhost_routine: ret\nhost_trap: ud2\nhost_caller: ud2\n.popsection");
static uint64_t host_number;

static struct access {
    uint64_t address;
    uint32_t bytes;
    bool is_store;
} observed;

#define AGREE(condition) agree(condition, #condition)
static void agree(bool holds, const char *what)
{
    const struct mb_ir_instruction *in = &code[0][SUBJECT];
    if (!holds)
        fail_msg("%s, reg %u, mode %u, rm %u, disp %d, imm %d: not %s", names[in->form], in->reg,
                 in->mode, in->rm, in->disp, in->imm, what);
}

void model_demand(bool is_permitted)
{
    AGREE(is_permitted);
}

void model_observe(uint64_t address, uint32_t bytes, bool is_store)
{
    observed = (struct access){address, bytes, is_store};
}

static uint8_t *pointer_to(uint64_t address)
{
    return (uint8_t *)instance + ((int64_t)address - (intptr_t)instance);
}

static void protect(uint64_t from, uint64_t to, int rights)
{
    from -= from % PAGE;
    assert_int_equal(mprotect(pointer_to(from), to - from, rights), 0);
}

/* The guard, the stack, a page for a table, the instance and the memory, all inaccessible. */
static int reserve(void **state)
{
    (void)state;
    const size_t before = MB_IR_GUARD_BYTES + STACK_BYTES + 3 * PAGE;
    uint8_t *all = mmap(NULL, before + sizeof *instance + MB_IR_RESERVED_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED)
        return -1;
    instance = (struct mb_ir_instance *)(all + before);
    elements = (uint32_t *)(all + before - PAGE) - TABLE_SIZE;
    program.base = (uintptr_t)(instance + 1);
    program.stack_bottom = (uintptr_t)all + MB_IR_GUARD_BYTES;
    return 0;
}

static uint64_t random_value(void)
{
    static const uint64_t edges[] = {0,          0,          32,        64,        INT32_MAX,
                                     0x80000000, UINT32_MAX, INT64_MAX, UINT64_MAX};
    uint64_t any = (uint64_t)random_below(1U << 31) << 33 ^ (uint64_t)random_below(1U << 31) << 8 ^
                   random_below(256);
    switch (random_below(5)) {
    case 0:
        return RANDOM_OF(edges);
    case 1:
        return random_below(LABELS + 1);
    case 2:
        return any << 32 | random_below(LABELS + 1);
    default:
        return any;
    }
}

/* Often just short of a page's end, where the size of an access shows. */
static int32_t random_disp(uint8_t mode, uint32_t frame)
{
    const int32_t most = mode == MB_IR_FRAME      ? (int32_t)frame
                         : mode == MB_IR_INSTANCE ? -MB_IR_READABLE_FROM
                                                  : INT32_MAX;
    int32_t size = (int32_t)random_below((unsigned)most + 1);
    if (random_below(2) == 0)
        size = random_below(2) == 0 ? most - (int32_t)random_below(17) : (int32_t)random_below(200);
    return mode == MB_IR_INSTANCE ? -size : size;
}

static void draw_subject(uint16_t form, struct mb_ir_instruction *in)
{
    const uint8_t kind = mb_ir_forms[form].kind;
    *in = (struct mb_ir_instruction){form};
    in->reg = random_below(MB_IR_REGISTERS);
    in->rm = random_below(MB_IR_REGISTERS + (kind == MB_IR_KIND_LEA));
    in->index = random_below(MB_IR_REGISTERS + 1);
    in->scale = random_below(4);
    in->condition = random_below(MB_IR_CONDITIONS);
    in->mode = kind == MB_IR_KIND_LEA     ? MB_IR_SUM
               : kind != MB_IR_KIND_PLAIN ? MB_IR_DIRECT
               : random_below(3) == 0     ? MB_IR_DIRECT
                                          : random_below(MB_IR_SUM);
    bool computes = kind <= MB_IR_KIND_CONSTANT;
    in->disp = computes ? random_disp(in->mode, functions[0].frame) : (int32_t)random_below(LABELS);
    in->imm = (int32_t)(computes ? random_value() : random_below(LABELS));
    if (in->mode == MB_IR_MEMORY_NARROW)
        in->narrow = 1U << in->rm;
}

static bool draw_program(uint16_t form)
{
    static const uint32_t frames[] = {0, 8, 120, 128, 3 * PAGE, MB_IR_FRAME_MAX};
    for (uint32_t f = 0; f < FUNCTIONS; f++) {
        functions[f] = (struct mb_ir_function){code[f], labels, LENGTH, LABELS, RANDOM_OF(frames)};
        for (uint32_t i = 0; i < LENGTH; i++)
            code[f][i] = (struct mb_ir_instruction){random_below(4) ? MB_IR_RETURN : MB_IR_TRAP};
    }
    for (uint32_t i = 0; i < LABELS; i++)
        labels[i] = SUBJECT + random_below(LENGTH - SUBJECT);
    draw_subject(form, &code[0][SUBJECT]);
    uint8_t rm = code[0][SUBJECT].narrow != 0 ? code[0][SUBJECT].rm : random_below(MB_IR_REGISTERS);
    code[0][0] = (struct mb_ir_instruction){MB_IR_MOV32, .reg = rm, .rm = rm};
    return mb_ir_check(&module, &functions[0]).accepted;
}

static uint64_t address_of(uint32_t function, uint32_t pc)
{
    return (uintptr_t)mapped.start + places[function][pc];
}

/* Moves the operand to within a few bytes of a page's end, if the checker allows that. */
static void approach_page_end(struct mb_ir_instruction *in)
{
    bool indexed = in->mode == MB_IR_MEMORY || in->mode == MB_IR_MEMORY_NARROW;
    uint64_t from = in->mode == MB_IR_FRAME ? real.registers[MB_RSP]
                    : indexed               ? real.registers[in->rm]
                                            : 0;
    const int32_t disp = in->disp;
    in->disp = (int32_t)((((uint32_t)disp + (uint32_t)from) | (PAGE - 1)) - (uint32_t)from -
                         random_below(9));
    if (!mb_ir_check(&module, &functions[0]).accepted)
        in->disp = disp;
}

static void set_up(uint16_t form)
{
    static struct mb_err err;
    MB_SCOPED_ENCODER(encoder);
    struct mb_ir_instruction *in = &code[0][SUBJECT];
    for (int tries = 0; !draw_program(form); tries++)
        AGREE(tries < 1000);
    program.stack_top = program.stack_bottom + (random_below(4) == 0 ? PAGE : STACK_BYTES);
    model_start(&program, 0);
    model_pc = SUBJECT;
    for (int r = 0; r < MB_IR_REGISTERS; r++) {
        if (r != MB_RSP && r != MB_IR_BASE)
            model_registers[r] = in->narrow >> r & 1 ? (uint32_t)random_value() : random_value();
        real.registers[r] = model_registers[r];
        real.floats[r] = random_value();
    }
    real.flags = random_below(PAGE);
    if (in->mode != MB_IR_DIRECT && random_below(4) > 0)
        approach_page_end(in);

    encoder.module = module;
    for (uint32_t f = 0; f < FUNCTIONS; f++)
        assert_worked(mb_encode(&encoder, &functions[f], places[f], &err), &err);
    assert_worked(mb_encoder_finish(&encoder, &mapped, entries, &err), &err);
    real.rip = address_of(0, SUBJECT);
}

/* Whether the machine code of one step of the model has more to run. */
static bool is_midway(const struct processor *state)
{
    if (state->rip == (uintptr_t)host_routine || state->rip == (uintptr_t)host_trap)
        host_number = state->registers[MB_RAX];
    for (uint32_t f = 0; f < FUNCTIONS; f++)
        if (state->rip == entries[f] && functions[f].frame > 0)
            return true;
    return state->rip == (uintptr_t)host_routine ||
           (state->rip > address_of(model_function, model_pc) &&
            state->rip < address_of(model_function, model_pc + 1));
}

static void step_model(bool jumps)
{
    struct model_choice choice = {.jumps = jumps};
    memcpy(choice.values, real.registers, sizeof choice.values);
    observed = (struct access){0};
    model_step(&program, &choice);
}

static void compare_states(void)
{
    AGREE(memcmp(model_registers, real.registers, sizeof real.registers) == 0);
    AGREE(real.rip ==
          (model_ended ? (uintptr_t)host_caller : address_of(model_function, model_pc)));
}

/* What the model's next step touches. That step must be one that computes. */
static struct access foresee(void)
{
    step_model(false);
    memcpy(model_registers, real.registers, sizeof real.registers);
    model_pc = SUBJECT;
    return observed;
}

/* The processor faults at the first byte, and at the next page exactly if the access reaches it. */
static void probe(struct access access)
{
    struct processor copy = real;
    struct fault fault = processor_run(&copy, is_midway);
    AGREE(fault.signal == SIGSEGV && fault.address == access.address);
    AGREE(access.is_store || !fault.is_store);
    const uint64_t next_page = (access.address | (PAGE - 1)) + 1;
    if (access.address + access.bytes <= next_page)
        return;
    protect(access.address, next_page, PROT_READ | PROT_WRITE);
    copy = real;
    fault = processor_run(&copy, is_midway);
    AGREE(fault.signal == SIGSEGV && fault.address == next_page);
}

/* Only the pages that the model names are accessible. Returns false if a division faulted. */
static bool compare_computing(void)
{
    static uint8_t before[2 * PAGE];
    const struct access access = foresee();
    const uint64_t end = access.address + access.bytes, first = access.address & -(uint64_t)PAGE;
    const size_t size = access.bytes > 0 ? ((end - 1) | (PAGE - 1)) + 1 - first : 0;
    if (size > 0) {
        probe(access);
        protect(first, end, PROT_READ | PROT_WRITE);
        memset(pointer_to(first), (int)random_below(256), size);
        memcpy(before, pointer_to(first), size);
    }
    struct fault fault = processor_run(&real, is_midway);
    if (size > 0) {
        if (access.is_store)
            memcpy(before + access.address % PAGE, pointer_to(access.address), access.bytes);
        AGREE(memcmp(before, pointer_to(first), size) == 0);
        protect(first, end, PROT_NONE);
        assert_int_equal(madvise(pointer_to(first), size, MADV_DONTNEED), 0);
    }
    if (fault.signal == SIGFPE && strstr(names[code[0][SUBJECT].form], "DIV") != NULL)
        return false;
    AGREE(fault.signal == 0);
    step_model(false);
    compare_states();
    return true;
}

/* The odd tables have elements. Function f has type f, and so does what lies beyond the last. */
static void open_instance(void)
{
    protect((uintptr_t)elements, (uintptr_t)(elements + TABLE_SIZE), PROT_READ | PROT_WRITE);
    protect((uintptr_t)instance, program.base, PROT_READ | PROT_WRITE);
    memcpy(instance->entries, entries, sizeof entries);
    for (uint32_t i = 0; i < LABELS; i++) {
        instance->types[i] = i;
        instance->tables[i] = (struct mb_ir_table){elements, i % 2 == 1 ? TABLE_SIZE : 0};
    }
    for (uint32_t i = 0; i < TABLE_SIZE; i++)
        elements[i] = UINT32_MAX - i;
    instance->call_host = (uintptr_t)host_routine;
    instance->trap = (uintptr_t)host_trap;
    protect((uintptr_t)instance, program.base, PROT_READ);
    protect(program.stack_bottom, program.stack_top, PROT_READ | PROT_WRITE);
    memcpy(pointer_to(program.stack_top - 8), &(uint64_t){(uintptr_t)host_caller}, 8);
}

static void compare_control(void)
{
    const struct mb_ir_instruction *in = &code[model_function][model_pc];
    const uint32_t eax = (uint32_t)real.registers[MB_RAX];
    const uint64_t next = address_of(model_function, model_pc + 1);
    struct fault fault = real.rip == next ? (struct fault){0} : processor_run(&real, is_midway);
    bool jumps = in->form == MB_IR_TABLE_GET        ? eax >= instance->tables[in->disp].size
                 : in->form == MB_IR_CALL_REFERENCE ? eax - 1 != (uint32_t)in->disp
                                                    : real.rip != next;
    step_model(jumps);
    if (fault.signal != 0) {
        AGREE(fault.signal == SIGSEGV && fault.is_store && fault.address == observed.address);
        AGREE(model_ended && fault.address < program.stack_bottom);
        return;
    }
    if (in->form == MB_IR_TRAP || in->form == MB_IR_CALL_HOST)
        AGREE(host_number == (uint64_t)in->imm);
    if (in->form == MB_IR_TRAP) {
        AGREE(model_ended && real.rip == (uintptr_t)host_trap);
        return;
    }
    compare_states();
    AGREE(observed.bytes == 0 || memcmp(pointer_to(observed.address), &next, 8) == 0);
    AGREE(in->form != MB_IR_TABLE_GET || jumps || real.registers[MB_RAX] == elements[eax]);
}

static void test_forms_that_compute(void **state)
{
    (void)state;
    for (unsigned form = 0; form < MB_IR_FORMS; form++) {
        if (mb_ir_forms[form].kind > MB_IR_KIND_CONSTANT)
            continue;
        int finished = 0;
        for (int i = 0; i < PLAIN_CASES; i++) {
            set_up(form);
            finished += compare_computing();
            munmap((void *)mapped.start, mapped.size);
        }
        AGREE(finished >= PLAIN_CASES / 10);
    }
}

/* Each run goes on for a few steps, so that a callee returns. */
static void test_forms_of_control(void **state)
{
    (void)state;
    for (unsigned form = 0; form < MB_IR_FORMS; form++)
        for (int i = 0; i < CONTROL_CASES && mb_ir_forms[form].kind > MB_IR_KIND_CONSTANT; i++) {
            set_up(form);
            open_instance();
            for (int step = 0; step < 4 && !model_ended; step++)
                compare_control();
            protect(program.stack_bottom, program.base, PROT_NONE);
            munmap((void *)mapped.start, mapped.size);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_forms_that_compute),
        cmocka_unit_test(test_forms_of_control),
    };
    return cmocka_run_group_tests(tests, reserve, NULL);
}

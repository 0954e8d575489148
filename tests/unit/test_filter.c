/* The generated seccomp filter, run in an interpreter, against the table that it was made from. */
#include "core/kernel/filter_optimizer.h"
#include "core/syscalls/arch.h"
#include "support.h"

#include <inttypes.h>
#include <linux/seccomp.h>
#include <string.h>

enum { NUMBERS = 1100, VECTORS_PER_ROW = 64, X32_BIT = 0x40000000, EVERY_FAMILY = 0xffff };

static bool jumps(const struct sock_filter *step, uint32_t value)
{
    switch (BPF_OP(step->code)) {
    case BPF_JEQ:
        return value == step->k;
    case BPF_JGT:
        return value > step->k;
    case BPF_JGE:
        return value >= step->k;
    default:
        assert_int_equal(BPF_OP(step->code), BPF_JSET);
        return value & step->k;
    }
}

/* Knows the instructions that libseccomp writes. */
static uint32_t interpret(const struct mb_seccomp_filter *filter, const struct seccomp_data *data)
{
    uint32_t value = 0;
    for (size_t at = 0; at < filter->length; at++) {
        const struct sock_filter *step = &filter->code[at];
        if (step->code == (BPF_RET | BPF_K))
            return step->k;
        if (step->code == (BPF_LD | BPF_W | BPF_ABS) && step->k <= sizeof *data - sizeof value)
            memcpy(&value, (const char *)data + step->k, sizeof value);
        else if (step->code == (BPF_ALU | BPF_AND))
            value &= step->k;
        else if (step->code == (BPF_JMP | BPF_JA))
            at += step->k;
        else if (BPF_CLASS(step->code) == BPF_JMP && BPF_SRC(step->code) == BPF_K)
            at += jumps(step, value) ? step->jt : step->jf;
        else
            fail_msg("instruction %zu has the unknown code %#x", at, step->code);
    }
    fail_msg("the filter runs off its end");
    return 0;
}

/* A call with no row stops, and the monitor answers it. */
static uint32_t action_of(const struct mb_syscall_row *row, unsigned traps)
{
    if (row == NULL || mb_syscall_is_trapped(row, traps))
        return SECCOMP_RET_TRACE;
    return row->route == MB_REFUSE ? SECCOMP_RET_ERRNO | (uint32_t)row->error : SECCOMP_RET_ALLOW;
}

struct trial {
    struct mb_seccomp_filter filter;
    unsigned traps;
    int fd_socket;
};

static void check_call(const struct trial *trial, int nr, const uint64_t args[MB_ARGS])
{
    struct seccomp_data data = {.nr = nr, .arch = MB_AUDIT_ARCH};
    memcpy(data.args, args, sizeof data.args);
    uint32_t action = interpret(&trial->filter, &data);
    if ((action & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE)
        action = SECCOMP_RET_TRACE;
    const struct mb_syscall_row *row = mb_syscall_find(nr, args, trial->fd_socket);
    if (action != action_of(row, trial->traps))
        fail_msg("call %d, %s(%#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64 ", %#" PRIx64
                 "), stops %#x, channel %d: the filter gives %#x and the table %#x",
                 nr, row != NULL ? row->name : "no row", args[0], args[1], args[2], args[3],
                 args[4], trial->traps, trial->fd_socket, action, action_of(row, trial->traps));
}

static uint64_t random_argument(int fd_socket)
{
    uint64_t noise = 0;
    for (int i = 0; i < 4; i++)
        noise = noise << 16 | random_below(1U << 16);
    const uint64_t choices[] = {0,
                                0,
                                noise % 32,
                                (uint64_t)1 << noise % 64,
                                noise,
                                noise << 32,
                                (uint32_t)noise,
                                UINT64_MAX,
                                UINT32_MAX,
                                MB_NO_FD_SOCKET,
                                (uint64_t)fd_socket,
                                noise << 32 | (uint32_t)fd_socket};
    return RANDOM_OF(choices);
}

/* Arguments that pass the row's tests, or miss one of them by a single bit. */
static void check_row(const struct trial *trial, const struct mb_syscall_row *row)
{
    uint64_t args[MB_ARGS];
    for (int vector = 0; vector < VECTORS_PER_ROW; vector++) {
        for (int i = 0; i < MB_ARGS; i++)
            args[i] = random_argument(trial->fd_socket);
        check_call(trial, row->nr, args);
        for (const struct mb_test *test = row->tests; test < row->tests + MB_TESTS_MAX; test++)
            args[test->arg] = (args[test->arg] & ~test->mask) | test->value;
        check_call(trial, row->nr, args);
        for (const struct mb_test *test = row->tests; test < row->tests + MB_TESTS_MAX; test++) {
            args[test->arg] ^= (uint64_t)1 << vector;
            check_call(trial, row->nr, args);
            args[test->arg] ^= (uint64_t)1 << vector;
        }
    }
}

static void check_plan(unsigned traps, int fd_socket)
{
    static struct trial trial;
    trial.traps = traps;
    trial.fd_socket = fd_socket;
    mb_seccomp_make(&trial.filter, traps, fd_socket);
    for (int nr = 0; nr < NUMBERS; nr++)
        check_row(&trial, &(struct mb_syscall_row){.nr = nr});
    for (const struct mb_syscall_row *row = mb_syscall_table;
         row < mb_syscall_table + mb_syscall_count; row++)
        if (row->nr >= 0)
            check_row(&trial, row);
}

static void the_filter_agrees_with_the_table(void **state)
{
    (void)state;
    static const int channels[] = {3, 255, 1031, MB_NO_FD_SOCKET};
    check_plan(0, RANDOM_OF(channels));
    check_plan(MB_TRAP_FILES | MB_TRAP_FD_SOCKET, RANDOM_OF(channels));
    check_plan(EVERY_FAMILY, RANDOM_OF(channels));
    for (unsigned family = MB_TRAP_READ; family <= MB_TRAP_FD_SOCKET; family <<= 1)
        check_plan(family, channels[__builtin_ctz(family) % MB_COUNT(channels)]);
}

static void no_other_convention_of_calls_gets_through(void **state)
{
    (void)state;
    static struct mb_seccomp_filter filter;
    mb_seccomp_make(&filter, 0, 3);
    for (int nr = 0; nr < NUMBERS; nr++) {
        assert_int_equal(interpret(&filter, &(struct seccomp_data){nr, AUDIT_ARCH_I386}),
                         SECCOMP_RET_KILL_PROCESS);
        assert_int_equal(interpret(&filter, &(struct seccomp_data){nr, AUDIT_ARCH_ARM}),
                         SECCOMP_RET_KILL_PROCESS);
        assert_int_not_equal(
            interpret(&filter, &(struct seccomp_data){nr | X32_BIT, MB_AUDIT_ARCH}),
            SECCOMP_RET_ALLOW);
    }
}

/* Small constants, so that ranges often meet. Some filters are longer than a test can jump. */
static void make_random_filter(struct mb_seccomp_filter *filter)
{
    static const uint16_t codes[] = {BPF_LD | BPF_W | BPF_ABS, BPF_ALU | BPF_AND, BPF_RET,
                                     BPF_JMP | BPF_JA,         BPF_JMP | BPF_JEQ, BPF_JMP | BPF_JEQ,
                                     BPF_JMP | BPF_JGT,        BPF_JMP | BPF_JGE};
    static const uint32_t constants[] = {0, 1, 2, 3, UINT32_MAX};
    unsigned length = 1 + random_below(random_below(2) ? 20 : 900);
    filter->length = (unsigned short)length;
    for (unsigned i = 0; i < length; i++) {
        struct sock_filter step = {i + 1 < length ? RANDOM_OF(codes) : BPF_RET, 0, 0,
                                   RANDOM_OF(constants)};
        unsigned reach = random_below(2) ? 4 : 256;
        reach = reach < length - i - 1 ? reach : length - i - 1;
        if (BPF_CLASS(step.code) == BPF_LD) {
            step.k = random_below(2) * 4;
        } else if (step.code == (BPF_JMP | BPF_JA)) {
            step.k = random_below(reach);
        } else if (BPF_CLASS(step.code) == BPF_JMP) {
            step.jt = (uint8_t)random_below(reach);
            step.jf = (uint8_t)random_below(reach);
        }
        filter->code[i] = step;
    }
}

static void optimizing_changes_no_action(void **state)
{
    (void)state;
    static const uint32_t values[] = {0, 1, 2, 3, 4, UINT32_MAX - 1, UINT32_MAX};
    static struct mb_seccomp_filter filter, shorter;
    size_t saved = 0;
    for (int round = 0; round < 20000; round++) {
        make_random_filter(&filter);
        shorter = filter;
        mb_filter_optimize(&shorter);
        saved += filter.length - shorter.length;
        for (size_t i = 0; i < MB_COUNT(values) * MB_COUNT(values); i++) {
            struct seccomp_data data = {(int)values[i / MB_COUNT(values)],
                                        values[i % MB_COUNT(values)]};
            assert_int_equal(interpret(&shorter, &data), interpret(&filter, &data));
        }
    }
    assert_true(saved > 0);
}

static void the_rows_of_a_call_stand_together(void **state)
{
    (void)state;
    bool seen[NUMBERS] = {false};
    for (size_t i = 0; i < mb_syscall_count; i++) {
        int nr = mb_syscall_table[i].nr;
        if (nr < 0)
            continue;
        assert_true(nr < NUMBERS);
        if (seen[nr] && mb_syscall_table[i - 1].nr != nr)
            fail_msg("%s has rows in two places", mb_syscall_table[i].name);
        seen[nr] = true;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_filter_agrees_with_the_table),
        cmocka_unit_test(no_other_convention_of_calls_gets_through),
        cmocka_unit_test(optimizing_changes_no_action),
        cmocka_unit_test(the_rows_of_a_call_stand_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

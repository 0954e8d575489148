/* Runs when mapbox is built: writes the table of calls, as a seccomp filter, to the named file. */
#include "core/kernel/seccomp.h"
#include "core/syscalls/syscalls.h"

#include <err.h>
#include <seccomp.h>
#include <stdio.h>
#include <string.h>

/* A stop carries its families, so that a plan can turn it into a pass. */
static uint32_t action_of(const struct mb_syscall_row *row)
{
    if (row->route == MB_REFUSE)
        return SCMP_ACT_ERRNO((uint32_t)row->error);
    if (row->route == MB_PASS)
        return SCMP_ACT_ALLOW;
    return SCMP_ACT_TRACE(mb_syscall_is_trapped(row, 0) ? MB_TRAP_ALWAYS : row->families);
}

static void add_row(scmp_filter_ctx filter, const struct mb_syscall_row *row)
{
    struct scmp_arg_cmp tests[MB_TESTS_MAX];
    unsigned count = 0;
    for (const struct mb_test *test = row->tests; test < row->tests + MB_TESTS_MAX; test++) {
        if (test->compare == MB_MASKED_EQUAL)
            tests[count++] = SCMP_CMP(test->arg, SCMP_CMP_MASKED_EQ, test->mask, test->value);
        if (test->compare == MB_NOT_NULL)
            tests[count++] = SCMP_CMP(test->arg, SCMP_CMP_NE, 0);
        if (test->compare == MB_NOT_FD_SOCKET)
            tests[count++] = SCMP_CMP(test->arg, SCMP_CMP_NE, MB_NO_FD_SOCKET);
    }
    int result = seccomp_rule_add_array(filter, action_of(row), row->nr, count, tests);
    if (result < 0)
        errx(1, "cannot filter %s: %s", row->name, strerror(-result));
}

int main(int argc, char **argv)
{
    enum { BINARY_TREE = 2, API_WITH_KILL_PROCESS = 3 };
    /* Or libseccomp would ask the kernel of the build, which may be an emulator's. */
    (void)seccomp_api_set(API_WITH_KILL_PROCESS);
    const uint32_t otherwise = SCMP_ACT_TRACE(MB_TRAP_ALWAYS);
    scmp_filter_ctx filter = seccomp_init(otherwise);
    if (argc != 2 || filter == NULL ||
        seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) < 0 ||
        seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, BINARY_TREE) < 0)
        errx(1, "needs an output file, and libseccomp 2.5 or later");
    for (const struct mb_syscall_row *row = mb_syscall_table;
         row < mb_syscall_table + mb_syscall_count; row++)
        if (row->nr >= 0 && action_of(row) != otherwise)
            add_row(filter, row);

    FILE *binary = tmpfile();
    if (binary == NULL || seccomp_export_bpf(filter, fileno(binary)) < 0)
        errx(1, "cannot generate the filter");
    seccomp_release(filter);
    rewind(binary);
    FILE *out = fopen(argv[1], "we");
    if (out == NULL)
        err(1, "%s", argv[1]);
    for (struct sock_filter step; fread(&step, sizeof step, 1, binary) == 1;)
        fprintf(out, "{0x%x, %u, %u, 0x%x},\n", step.code, step.jt, step.jf, step.k);
    if (ferror(binary) || fclose(binary) != 0 || fclose(out) != 0)
        err(1, "%s", argv[1]);
    return 0;
}

/* Finding a call's row, with the same argument tests as the seccomp filter makes. */
#include "core/syscalls/syscalls.h"

static bool applies(const struct mb_syscall_row *row, const uint64_t args[MB_ARGS], int fd_socket)
{
    for (const struct mb_test *test = row->tests; test < row->tests + MB_TESTS_MAX; test++) {
        if (test->compare == MB_MASKED_EQUAL && (args[test->arg] & test->mask) != test->value)
            return false;
        if (test->compare == MB_NOT_NULL && args[test->arg] == 0)
            return false;
        if (test->compare == MB_NOT_FD_SOCKET && fd_socket >= 0 &&
            args[test->arg] == (uint64_t)fd_socket)
            return false;
    }
    return true;
}

const struct mb_syscall_row *mb_syscall_find(long nr, const uint64_t args[MB_ARGS], int fd_socket)
{
    /* For each number, one more than the index of its first row. */
    static uint16_t first[MB_SYSCALL_NR_LIMIT];
    static bool indexed;
    for (size_t i = mb_syscall_count; !indexed && i > 0; i--)
        if (mb_syscall_table[i - 1].nr >= 0 && mb_syscall_table[i - 1].nr < MB_SYSCALL_NR_LIMIT)
            first[mb_syscall_table[i - 1].nr] = (uint16_t)i;
    indexed = true;

    if (nr < 0 || nr >= MB_SYSCALL_NR_LIMIT || first[nr] == 0)
        return NULL;
    for (size_t i = first[nr] - 1U; i < mb_syscall_count && mb_syscall_table[i].nr == nr; i++)
        if (applies(&mb_syscall_table[i], args, fd_socket))
            return &mb_syscall_table[i];
    return NULL;
}

bool mb_syscall_is_trapped(const struct mb_syscall_row *row, unsigned traps)
{
    return row->route == MB_OTHERWISE ||
           (row->route == MB_TRAP && row->families & (traps | MB_TRAP_ALWAYS));
}

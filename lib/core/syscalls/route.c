/* Reading the table as the filter does. */
#include "core/syscalls/syscalls.h"

enum { NR_LIMIT = 1024 };

static bool applies(const struct mb_call *row, const uint64_t args[MB_ARGS], int channel)
{
    for (const struct mb_test *test = row->tests; test < row->tests + MB_TESTS_MAX; test++) {
        if (test->compare == MB_MASKED_EQUAL && (args[test->arg] & test->mask) != test->value)
            return false;
        if (test->compare == MB_NOT_CHANNEL && channel >= 0 && args[test->arg] == (uint64_t)channel)
            return false;
    }
    return true;
}

const struct mb_call *mb_call_row(long nr, const uint64_t args[MB_ARGS], int channel)
{
    /* For each number, one more than the index of its first row. */
    static uint16_t first[NR_LIMIT];
    static bool indexed;
    for (size_t i = mb_call_count; !indexed && i > 0; i--)
        if (mb_calls[i - 1].nr >= 0 && mb_calls[i - 1].nr < NR_LIMIT)
            first[mb_calls[i - 1].nr] = (uint16_t)i;
    indexed = true;

    if (nr < 0 || nr >= NR_LIMIT || first[nr] == 0)
        return NULL;
    for (size_t i = first[nr] - 1U; i < mb_call_count && mb_calls[i].nr == nr; i++)
        if (applies(&mb_calls[i], args, channel))
            return &mb_calls[i];
    return NULL;
}

bool mb_call_stops(const struct mb_call *row, unsigned stops)
{
    return row->route == MB_OTHERWISE ||
           (row->route == MB_STOP && row->families & (stops | MB_STOP_ALWAYS));
}

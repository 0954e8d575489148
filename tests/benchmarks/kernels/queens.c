/* The ways to place queens: recursion and bits. */
#include "kernel.h"

enum { SIDE = 14, ALL = (1 << SIDE) - 1 };

static uint64_t place(uint32_t columns, uint32_t rising, uint32_t falling)
{
    uint64_t ways = columns == ALL;
    for (uint32_t open = ALL & ~(columns | rising | falling); open != 0; open &= open - 1) {
        uint32_t square = open & -open;
        ways += place(columns | square, (rising | square) << 1, (falling | square) >> 1);
    }
    return ways;
}

static uint64_t kernel(void)
{
    return place(0, 0, 0);
}

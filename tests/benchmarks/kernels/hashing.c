/* Counting keys in a hash table with open addressing. */
#include "kernel.h"

enum { BITS = 17, KEYS = 90000, DRAWS = 30000000 };
static struct {
    uint32_t key, count;
} slots[1 << BITS];

static uint64_t kernel(void)
{
    uint64_t sum = 0;
    for (int i = 0; i < DRAWS; i++) {
        uint32_t draw = next_random() % KEYS + 1, key = draw * draw | 1;
        uint32_t at = key * 2654435769U >> (32 - BITS);
        while (slots[at].key != 0 && slots[at].key != key)
            at = (at + 1) % (1 << BITS);
        slots[at].key = key;
        sum += ++slots[at].count;
    }
    return sum;
}

/* The edit distance between two texts: dynamic programming. */
#include "kernel.h"

enum { N = 11000 };
static uint8_t first[N], second[N];
static uint32_t row[N + 1];

static uint64_t kernel(void)
{
    for (uint32_t i = 0; i < N; i++) {
        first[i] = next_random() % 4;
        second[i] = next_random() % 4;
        row[i + 1] = i + 1;
    }
    for (uint32_t i = 0; i < N; i++) {
        uint32_t diagonal = row[0]++;
        for (uint32_t j = 0; j < N; j++) {
            uint32_t changed = diagonal + (first[i] != second[j]);
            uint32_t gap = 1 + (row[j] < row[j + 1] ? row[j] : row[j + 1]);
            diagonal = row[j + 1];
            row[j + 1] = changed < gap ? changed : gap;
        }
    }
    return row[N];
}

/* The sieve of Eratosthenes. */
#include "kernel.h"

enum { N = 2000000, ROUNDS = 50 };
static uint8_t composite[N];

static uint64_t kernel(void)
{
    uint64_t sum = 0;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        memset(composite, 0, N);
        for (uint32_t n = 2; n < N - round; n++) {
            if (composite[n])
                continue;
            sum += n;
            for (uint32_t multiple = 2 * n; multiple < N; multiple += n)
                composite[multiple] = 1;
        }
    }
    return sum;
}

/* The product of two matrices. */
#include "kernel.h"

enum { N = 400, ROUNDS = 5 };
static double a[N][N], b[N][N], c[N][N];

static uint64_t kernel(void)
{
    for (int i = 0; i < N * N; i++) {
        a[i / N][i % N] = next_fraction();
        b[i / N][i % N] = next_fraction();
    }
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < N; i++)
            for (int k = 0; k < N; k++)
                for (int j = 0; j < N; j++)
                    c[i][j] += a[i][k] * b[k][j];
    return bits_of(c[next_random() % N][next_random() % N]);
}

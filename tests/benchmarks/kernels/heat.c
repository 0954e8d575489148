/* Heat spreading over a plate: a five-point stencil. */
#include "kernel.h"

enum { N = 500, STEPS = 800 };
static double plates[2][N][N];

static uint64_t kernel(void)
{
    for (int i = 0; i < N * N; i++)
        plates[0][i / N][i % N] = next_fraction();
    for (int step = 0; step < STEPS; step++) {
        double(*from)[N] = plates[step % 2], (*to)[N] = plates[1 - step % 2];
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++)
                to[y][x] = 0.2 * (from[y][x] + from[y][x - 1] + from[y][x + 1] + from[y - 1][x] +
                                  from[y + 1][x]);
    }
    return bits_of(plates[0][N / 2][N / 2]);
}

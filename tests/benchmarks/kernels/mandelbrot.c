/* The Mandelbrot set: arithmetic with no memory. */
#include "kernel.h"

enum { SIDE = 1000, DEPTH = 400 };

static uint64_t kernel(void)
{
    uint64_t total = 0;
    for (int row = 0; row < SIDE; row++) {
        for (int column = 0; column < SIDE; column++) {
            double real = 3.0 * column / SIDE - 2, imaginary = 3.0 * row / SIDE - 1.5, x = 0, y = 0;
            for (int n = 0; n < DEPTH && x * x + y * y < 4; n++, total++) {
                double next = x * x - y * y + real;
                y = 2 * x * y + imaginary;
                x = next;
            }
        }
    }
    return total;
}

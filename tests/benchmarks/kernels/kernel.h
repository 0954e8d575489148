/* A compute kernel is one function. Its checksum must be the same however it is built and run. */
#ifndef TESTS_KERNELS_KERNEL_H
#define TESTS_KERNELS_KERNEL_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t kernel(void);

static inline uint32_t next_random(void)
{
    static uint32_t state = 2463534242;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static inline double next_fraction(void)
{
    return next_random() / 4294967296.0;
}

static inline void *zeroed(size_t count, size_t size)
{
    void *items = calloc(count, size);
    if (items == NULL)
        abort();
    return items;
}

static inline uint64_t bits_of(double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* Without stdio, the module imports only fd_write and proc_exit. */
int main(void)
{
    char text[17] = {[16] = '\n'};
    uint64_t sum = kernel();
    for (int i = 0; i < 16; i++)
        text[i] = "0123456789abcdef"[sum >> (60 - 4 * i) & 15];
    return write(STDOUT_FILENO, text, sizeof text) != sizeof text;
}

#endif

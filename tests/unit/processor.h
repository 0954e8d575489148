/* Runs machine code on the real processor, one instruction at a time, from any state. */
#ifndef TESTS_UNIT_PROCESSOR_H
#define TESTS_UNIT_PROCESSOR_H

#include <stdbool.h>
#include <stdint.h>

struct processor {
    uint64_t registers[16], rip; /* as the processor numbers them */
    uint64_t flags;              /* only those of arithmetic are used */
    uint64_t floats[16];         /* the lower half of each SSE register */
};

struct fault {
    int signal; /* 0 if there was none */
    uint64_t address;
    bool is_store;
};

/* Runs at least one instruction, and more while `goes_on`, which a signal handler calls. */
struct fault processor_run(struct processor *state, bool (*goes_on)(const struct processor *state));

#endif

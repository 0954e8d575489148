/* How a program that counts instructions tells mapbox. It maps a file of this shape, in the
 * machine's byte order, and closes the descriptor before any of a stranger's code runs. */
#ifndef MB_PROTOCOL_COUNTER_PAGE_H
#define MB_PROTOCOL_COUNTER_PAGE_H

#include <stdint.h>

enum mb_counter_state {
    MB_COUNTER_BLANK, /* the count was not written, as when the program was killed */
    MB_COUNTER_COUNTED,
    MB_COUNTER_OUT_OF_INSTRUCTIONS, /* these two are counted as well */
    MB_COUNTER_OUT_OF_MEMORY,
};

struct mb_counter_page {
    _Atomic uint64_t instructions;
    _Atomic uint64_t state;

    /* Only mapbox-wasi writes the rest. All the modules of a run share one page. */
    _Atomic uint64_t started, compiling, running; /* how many of them */
    _Atomic uint64_t compile_wall_ns, compile_cpu_ns;
    _Atomic uint64_t compile_bytes; /* the most memory that compiling one of them took */
    _Atomic uint64_t ends_run;      /* one that a program started has passed the limit in `state` */
};

#endif

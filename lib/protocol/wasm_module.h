/* A WebAssembly module, as far as mapbox itself looks at one: bytes, which it never decodes. */
#ifndef MB_PROTOCOL_WASM_MODULE_H
#define MB_PROTOCOL_WASM_MODULE_H

#include "base/fd.h"

#include <stdint.h>
#include <string.h>

enum {
    MB_MODULE_BYTES_MAX = 32 << 20,
    MB_COMPILE_SECONDS_MAX = 600, /* for each of the two steps to and from Rust */
    MB_EXCUSED_SECONDS_MAX = 30,  /* of compiling in the box, that the limits on time leave out */
};

/* If this is set in mapbox's environment, the modules that a program starts are counted, and their
 * compiling left out of its limits, even with no limit on instructions. */
#define MB_COUNT_MODULES "MAPBOX_COUNT_MODULES"

/* A module runs as
 *
 *     mapbox-wasi CODE PAGE FLAGS INSTRUCTIONS MEMORY COUNT DIRECTORY... NAME ARGUMENT...
 *
 * CODE and PAGE are descriptors, of the module and of the counter page, which may be -1.
 * INSTRUCTIONS and MEMORY are limits. COUNT is that of the directories. These are the FLAGS. */
enum {
    MB_HOST_METERED = 1,
    MB_HOST_RUST = 2,   /* CODE is a shared library, unless it is nested */
    MB_HOST_NESTED = 4, /* a program in the box started it */
};

/* A module's limit on memory is exact, so the sampled one must leave this much room: for its stack
 * and its host, and for compiling `size` bytes. */
static inline uint64_t mb_module_allowance(uint64_t size)
{
    return (64 << 20) + 128 * size;
}

/* Is it a regular file that begins as a module does? */
static inline bool mb_is_module_at(int directory, const char *path)
{
    char start[5];
    struct stat status;
    return fstatat(directory, path, &status, 0) == 0 && S_ISREG(status.st_mode) &&
           mb_read_start(directory, path, start, sizeof start) == 4 &&
           memcmp(start, "\0asm", 4) == 0;
}

#endif

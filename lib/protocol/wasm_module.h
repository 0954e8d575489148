/* A WebAssembly module, as far as mapbox itself looks at one: bytes, which it never decodes. */
#ifndef MB_PROTOCOL_WASM_MODULE_H
#define MB_PROTOCOL_WASM_MODULE_H

#include "base/fd.h"

#include <string.h>

enum {
    MB_MODULE_BYTES_MAX = 32 << 20,
    MB_COMPILE_SECONDS_MAX = 600, /* for each of the two steps */
};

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

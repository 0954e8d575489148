/* A compiled module, in this process. There is one at most. */
#ifndef MB_BYTECODE_WASM_HOST_LOADER_H
#define MB_BYTECODE_WASM_HOST_LOADER_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* One line of the module's manifest. In a name, each byte but letters, digits and _.- is %XX.
 *
 * A type is "function ii:l", "constant d" or "variable i", with a letter for each value (wasm/
 * cursor.h); or "memory", "funcref" or "externref", and then the least and the most, or -1. */
struct mb_wasm_symbol {
    const char *type, *module, *name;
};

struct mb_wasm_instance {
    MB_LIST(struct mb_wasm_symbol) imports, exports;

    /* The caller sets these before the start. */

    /* Serves an import. A function has its arguments in `slots`, and leaves its results there; a
     * global leaves its value; a memory or table its size and the most that it may have. */
    void (*serve)(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size);
    uint64_t fuel;        /* instructions that are left; kept up only by a metered module */
    uint64_t memory_room; /* bytes that its memory and tables may still take */

    char trap[128];    /* after MB_TRAPPED */
    bool fuel_is_lost; /* by that trap */
};

enum mb_ending { MB_RETURNED, MB_EXITED, MB_TRAPPED, MB_OUT_OF_FUEL, MB_OUT_OF_MEMORY };

/* Runs none of the module's code. */
int mb_wasm_load(struct mb_arena *arena, const char *path, struct mb_wasm_instance **loaded,
                 struct mb_err *err);

/* Makes the instance, and runs its start function. */
enum mb_ending mb_wasm_start(void);
/* Calls a function, or reads a global. `slots` has room for the arguments and for the results. */
enum mb_ending mb_wasm_invoke(uint32_t export, uint64_t *slots, size_t count);
/* From within `serve`: ends the call with MB_EXITED. */
_Noreturn void mb_wasm_exit(void);

#endif

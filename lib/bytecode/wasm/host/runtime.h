/* What the loader and the runtime of either compiler ask of each other. */
#ifndef MB_BYTECODE_WASM_HOST_RUNTIME_H
#define MB_BYTECODE_WASM_HOST_RUNTIME_H

#include "bytecode/wasm/host/loader.h"

#include <signal.h>

/* What the module's frames may come to, as both compilers reckon them. */
enum { MB_WASM_STACK_BUDGET = 16 << 20 };

/* The first two take the fuel and return what is left. All may leave by the functions below. */
struct mb_wasm_runtime {
    uint64_t (*start)(uint64_t fuel);
    uint64_t (*invoke)(uint32_t export, uint64_t *slots, size_t count, uint64_t fuel);
    /* Handles SIGSEGV, SIGFPE and SIGILL. It returns if the fault is no trap. May be NULL. */
    void (*fault)(const siginfo_t *info, const ucontext_t *context);
};

/* Makes the instance, which has no imports or exports yet. */
int mb_wasm_adopt(const struct mb_wasm_runtime *runtime, struct mb_wasm_instance **adopted,
                  struct mb_err *err);

void mb_wasm_call_host(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size,
                       uint64_t fuel);
/* Makes a memory or a table longer by calling `extend`, which gives its address or NULL, and so
 * does this. Beyond the instance's room, it ends the call with MB_OUT_OF_MEMORY. */
void *mb_wasm_grow(void *(*extend)(void *old, size_t old_size, size_t size), void *old,
                   size_t old_size, size_t size, uint64_t fuel);
/* An `extend` for what may move. */
void *mb_wasm_remap(void *old, size_t old_size, size_t size);
_Noreturn void mb_wasm_trap(const char *message, size_t length, uint64_t fuel);
_Noreturn void mb_wasm_run_out_of_fuel(void);

#endif

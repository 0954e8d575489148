/* Finds a function by its name, and calls it. */
#include "bytecode/wasm/host/host.h"

#include "base/arena.h"
#include "base/text.h"

struct mb_wasi_function {
    const char *name, *signature;
    int (*run)(const struct mb_wasi_call *call);
};

static const struct mb_wasi_function functions[] = {
#define MB_WASI_FUNCTION(name, signature) {#name, signature, mb_wasi_##name},
#include "bytecode/wasm/host/functions.h"
};

const struct mb_wasi_function *mb_wasi_find(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(functions); i++)
        if (mb_equal(functions[i].name, name))
            return &functions[i];
    return NULL;
}

const char *mb_wasi_signature(const struct mb_wasi_function *function)
{
    return function->signature;
}

uint32_t mb_wasi_dispatch(struct mb_wasi *wasi, const struct mb_wasi_function *function,
                          const struct mb_memory *memory, const uint64_t *arguments)
{
    return mb_wasi_errno(function->run(&(struct mb_wasi_call){wasi, memory, arguments}));
}

/* The host's side of bytecode/wasm/runtime/shim.rs. */
#include "base/text.h"
#include "bytecode/wasm/host/runtime.h"

#include <dlfcn.h>

struct host {
    void (*call)(uint32_t, uint64_t *, size_t, uint8_t *, size_t, uint64_t);
    void *(*grow)(void *, size_t, size_t, uint64_t);
    void (*trap)(const char *, size_t, uint64_t);
    void (*out_of_fuel)(void);
};

static uint64_t (*shim_start)(const struct host *host, uint32_t stack, uint64_t fuel);
static uint64_t (*shim_invoke)(uint32_t export, uint64_t *slots, size_t count, uint32_t stack,
                               uint64_t fuel);

static void *grow(void *old, size_t old_size, size_t size, uint64_t fuel)
{
    return mb_wasm_grow(mb_wasm_remap, old, old_size, size, fuel);
}

static uint64_t start(uint64_t fuel)
{
    static const struct host host = {mb_wasm_call_host, grow, mb_wasm_trap,
                                     mb_wasm_run_out_of_fuel};
    return shim_start(&host, MB_WASM_STACK_BUDGET, fuel);
}

static uint64_t invoke(uint32_t export, uint64_t *slots, size_t count, uint64_t fuel)
{
    return shim_invoke(export, slots, count, MB_WASM_STACK_BUDGET, fuel);
}

static void read_manifest(struct mb_arena *arena, char *text, struct mb_wasm_instance *instance)
{
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        const char *way = strsep(&line, "\t");
        struct mb_wasm_symbol symbol = {strsep(&line, "\t")};
        symbol.module = strsep(&line, "\t");
        if ((symbol.name = line) != NULL)
            MB_PUSH(arena, mb_equal(way, "import") ? &instance->imports : &instance->exports,
                    symbol);
    }
}

int mb_wasm_load(struct mb_arena *arena, const char *path, struct mb_wasm_instance **loaded,
                 struct mb_err *err)
{
    static const struct mb_wasm_runtime runtime = {start, invoke};
    void *library = dlopen(path, RTLD_NOW);
    const char *(*manifest)(size_t * size) =
        library != NULL ? dlsym(library, "mapbox_manifest") : NULL;
    if (manifest == NULL || (shim_start = dlsym(library, "mapbox_start")) == NULL ||
        (shim_invoke = dlsym(library, "mapbox_invoke")) == NULL)
        return mb_fail(err, MB_NOWHERE, "cannot load the compiled module: %s", dlerror());
    MB_TRY(mb_wasm_adopt(&runtime, loaded, err));
    size_t size;
    const char *text = manifest(&size);
    read_manifest(arena, mb_arena_copy_bytes(arena, text, size), *loaded);
    return 0;
}

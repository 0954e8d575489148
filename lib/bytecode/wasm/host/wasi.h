/* WASI preview 1, for one module in a process that is already in its box. */
#ifndef MB_BYTECODE_WASM_HOST_WASI_H
#define MB_BYTECODE_WASM_HOST_WASI_H

#include <stddef.h>
#include <stdint.h>

#define MB_WASI_MODULE "wasi_snapshot_preview1"

struct mb_wasi;

struct mb_wasi_setup {
    /* Each ends with NULL, and is borrowed for the life of the process. */
    const char *const *arguments, *const *environment;
    /* The module's directories, from descriptor 3 on. It knows each by this very path, which may
     * be relative. They may be open only for passing through. */
    const char *const *directories;
    void (*exit)(uint32_t code); /* proc_exit; does not return */
};

/* Descriptors 0 to 2 are the process's own. */
struct mb_wasi *mb_wasi_new(const struct mb_wasi_setup *setup);

struct mb_wasi_function;

/* NULL if there is none of that name. */
const struct mb_wasi_function *mb_wasi_find(const char *name);
/* Its parameters, a colon and its results, with i for i32 and l for i64: fd_seek is "ilii:i". */
const char *mb_wasi_signature(const struct mb_wasi_function *function);

/* `memory` has `size` bytes, at most 4 GiB; it is NULL if the module has none. Each argument has a
 * slot, and an i32 is zero-extended. Returns WASI's errno. */
uint32_t mb_wasi_call(struct mb_wasi *wasi, const struct mb_wasi_function *function,
                      uint8_t *memory, uint64_t size, const uint64_t *arguments);

#endif

/* The machine code for a module: from the cache, or else made now. */
#ifndef MB_BYTECODE_DRIVER_BUILD_H
#define MB_BYTECODE_DRIVER_BUILD_H

#include "base/bytes.h"
#include "core/config/lookup/label.h"
#include "protocol/engine.h"

struct mb_build {
    struct mb_arena *arena;
    const struct mb_dirs *dirs;
    const char *name; /* of the module, for messages */
    struct mb_bytes module;
    bool measured;
    enum mb_engine engine;
    bool in_world; /* so some of the files that it sees are a box's work */
};

/* build.c: returns a descriptor of the shared library. */
int mb_build_module(const struct mb_build *build, struct mb_err *err);

/* cache.c. An entry is the library, and then all of its key, which is compared byte for byte. The
 * cache lies in the state directory, which no box can write. */

/* A descriptor, or -1. */
int mb_cache_find(const struct mb_build *build, const struct mb_bytes *key);
/* Does nothing if the cache cannot be written. */
void mb_cache_add(const struct mb_build *build, const struct mb_bytes *key, int library);

/* toolchain.c */

struct mb_toolchain {
    const char *rustc;
    const char *root; /* of one that is not the system's; else NULL */
};
/* The rustc on PATH. Adds to `key` what changes when that, or mapbox's own part, does. */
int mb_toolchain_find(const struct mb_build *build, struct mb_toolchain *tools,
                      struct mb_bytes *key, struct mb_err *err);
/* If that is only rustup's redirect, or lies elsewhere than the system's programs: asks it. */
int mb_toolchain_resolve(const struct mb_build *build, struct mb_toolchain *tools,
                         struct mb_err *err);
const char *mb_rust_runtime(const struct mb_build *build);

/* Runs a program from / with these standard descriptors, and returns its wait status or -errno. A
 * terminal is told every second for how long `doing` has gone on, if that is not NULL. */
int mb_run_tool(const struct mb_build *build, const char *const *argv, const int standard[3],
                const char *doing);

#endif

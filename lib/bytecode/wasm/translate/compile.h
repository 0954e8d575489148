/* From a translation to a shared library, with rustc. */
#ifndef MB_BYTECODE_WASM_TRANSLATE_COMPILE_H
#define MB_BYTECODE_WASM_TRANSLATE_COMPILE_H

#include "base/bytes.h"
#include "base/error.h"

#include <stdbool.h>

/* `runtime` is the directory of the crate's fixed files. The translation is not trusted. It works
 * in $TMPDIR, which it leaves as the current directory and does not clear: a box does that. */
int mb_wasm_rust_compile(const struct mb_bytes *rust, const char *rustc, const char *runtime,
                         bool metered, struct mb_bytes *library, struct mb_err *err);

#endif

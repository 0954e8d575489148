/* The words of --wasm, which mapbox's programs also pass to each other. */
#ifndef MB_PROTOCOL_WASM_COMPILER_H
#define MB_PROTOCOL_WASM_COMPILER_H

#include "base/error.h"

#include <stdbool.h>

enum mb_wasm_compiler { MB_WASM_DEFAULT, MB_WASM_DIRECT, MB_WASM_RUST };

/* Not for MB_WASM_DEFAULT. */
const char *mb_wasm_compiler_name(enum mb_wasm_compiler compiler);

/* `source` says where `word` came from, for the error message. It refuses a compiler that cannot
 * serve this processor. */
int mb_wasm_compiler_parse(const char *source, const char *word, enum mb_wasm_compiler *compiler,
                           struct mb_err *err);

/* The direct compiler's code needs that. */
bool mb_processor_is_x86_64_v2(void);

#endif

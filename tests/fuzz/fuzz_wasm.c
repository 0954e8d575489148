/* Any bytes as a WebAssembly module. */
#include "bytecode/wasm/translate/wasm.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mb_err err;
    MB_SCOPED_BYTES(rust);
    if (mb_wasm_translate(data, size, &rust, &err) < 0) {
        require(strstr(err.what, ", at byte ") != NULL);
        return 0;
    }
    /* Nothing of the module's, such as a name, gets out of a literal. */
    const size_t heading = strlen(MB_RUST_HEADING);
    require(strcspn(rust.data + heading, "#!") == rust.size - heading);
    long depth = 0;
    bool quoted = false;
    for (const char *c = rust.data; *c != '\0'; c++) {
        quoted ^= *c == '"';
        depth += quoted ? 0 : (*c == '{') - (*c == '}');
        require(depth >= 0);
    }
    require(depth == 0 && !quoted);
    return 0;
}

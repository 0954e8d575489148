/* mapbox-wasm: the two steps from a module to machine code. mapbox runs each in a box of its own,
 * from standard input to standard output.
 *
 *     mapbox-wasm translate
 *     mapbox-wasm compile RUSTC RUNTIME metered|plain */
#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/translate/compile.h"
#include "bytecode/wasm/translate/wasm.h"
#include "protocol/wasm_module.h"

static int convert(int argc, char **argv, struct mb_bytes *output, struct mb_err *err)
{
    MB_SCOPED_BYTES(input);
    bool translating = argc == 2 && mb_equal(argv[1], "translate");
    if (!translating && (argc != 5 || !mb_equal(argv[1], "compile")))
        return mb_fail(err, MB_NOWHERE, "only mapbox itself starts this; see mapbox-metered(7)");
    int result = mb_bytes_read(&input, STDIN_FILENO, translating ? MB_MODULE_BYTES_MAX : SIZE_MAX);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot read the input");
    if (!translating)
        return mb_wasm_rust_compile(&input, argv[2], argv[3], mb_equal(argv[4], "metered"), output,
                                    err);
    result = mb_wasm_translate((const uint8_t *)mb_bytes_text(&input), input.size, output, err);
    err->status = MB_EXIT_REFUSED;
    return result;
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    MB_SCOPED_BYTES(output);
    if (convert(argc, argv, &output, &err) == 0)
        return mb_fd_write_all(STDOUT_FILENO, output.data, output.size) < 0 ? MB_EXIT_ERROR : 0;
    mb_err_print(&err, stderr);
    return (int)err.status;
}

/* usage: wasm-exports library|plain|metered FILE FUEL
 *
 * Loads what rustc built, or compiles a module directly. Then it calls each exported function in
 * turn, with no arguments and that much fuel, and prints a line: the name, the instructions that it
 * took, and its one result or how it ended. Every import returns 0. */
#include "base/bytes.h"
#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/direct/direct.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

enum { MODE = 1, FILE_NAME, FUEL, WORDS };

static void serve(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size)
{
    (void)import, (void)memory, (void)size;
    memset(slots, 0, count * sizeof *slots);
}

static int load(int argc, char **argv, struct mb_wasm_instance **instance, struct mb_err *err)
{
    static struct mb_arena arena;
    static struct mb_bytes module;
    if (argc != WORDS)
        return mb_fail(err, MB_NOWHERE, "expected a mode, a file and the fuel");
    if (mb_equal(argv[MODE], "library"))
        return mb_wasm_load(&arena, argv[FILE_NAME], instance, err);
    MB_OWNED_FD file = mb_checked(open(argv[FILE_NAME], O_RDONLY | O_CLOEXEC));
    int result = file < 0 ? file : mb_bytes_read(&module, file, SIZE_MAX);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot read %s", argv[FILE_NAME]);
    return mb_wasm_load_direct(&arena, (const uint8_t *)mb_bytes_text(&module), module.size,
                               mb_equal(argv[MODE], "metered"), instance, err);
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    struct mb_wasm_instance *instance = NULL;
    if (load(argc, argv, &instance, &err) < 0 || instance == NULL) {
        mb_err_print(&err, stderr);
        return 1;
    }
    const uint64_t fuel = strtoull(argv[FUEL], NULL, 10);
    instance->serve = serve;
    instance->memory_room = instance->fuel = INT64_MAX;
    if (mb_wasm_start() != MB_RETURNED)
        return 1;
    for (uint32_t i = 0; i < instance->exports.count; i++) {
        const char *name = instance->exports.items[i].name;
        uint64_t result = 0;
        /* These show what a call has left behind, even one that ran out. */
        uint64_t given = instance->fuel = mb_ends_with(name, "hash") ? INT64_MAX : fuel;
        enum mb_ending ending = mb_wasm_invoke(i, &result, 1);
        printf("%s %" PRIu64 " ", name, given - instance->fuel);
        if (ending == MB_RETURNED)
            printf("%" PRIu64 "\n", result);
        else
            puts(ending == MB_TRAPPED ? instance->trap : "out of fuel");
        (void)fflush(stdout);
    }
    return 0;
}

/* usage: wasm-driver LIBRARY
 *        wasm-driver --plain|--metered MODULE
 *
 * Loads what rustc built, or compiles a module directly, as mapbox-wasi does. It is for run-spec.
 * It prints the manifest and "ready". Then each line that it reads is "-1" to start the instance,
 * or an export's number and the slots. It answers "ok" and the slots, or "trap" and why. To use an
 * import it prints "import", the number and the slots, and reads 0 and the new slots. */
#include "base/bytes.h"
#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/direct/direct.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

enum { SLOTS_MAX = 1000 };

/* Returns the first number, and how many slots followed. */
static long read_line(uint64_t *slots, size_t room, size_t *count)
{
    char line[24 * SLOTS_MAX], *rest, *end;
    (void)fflush(stdout);
    if (fgets(line, sizeof line, stdin) == NULL)
        exit(0);
    long first = strtol(line, &rest, 10);
    for (*count = 0; *count < room; ++*count, rest = end) {
        uint64_t slot = strtoull(rest, &end, 10);
        if (end == rest)
            break;
        slots[*count] = slot;
    }
    return first;
}

static void print_slots(const uint64_t *slots, size_t count)
{
    for (size_t i = 0; i < count; i++)
        printf(" %" PRIu64, slots[i]);
    putchar('\n');
}

static void serve(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size)
{
    (void)memory, (void)size;
    printf("import %u", import);
    print_slots(slots, count);
    if (read_line(slots, count, &count) != 0)
        mb_wasm_exit();
}

static int load(int argc, char **argv, struct mb_wasm_instance **instance, struct mb_err *err)
{
    static struct mb_arena arena;
    static struct mb_bytes module;
    if (argc == 2)
        return mb_wasm_load(&arena, argv[1], instance, err);
    if (argc != 3)
        return mb_fail(err, MB_NOWHERE, "expected a library, or an option and a module");
    MB_OWNED_FD file = mb_checked(open(argv[2], O_RDONLY | O_CLOEXEC));
    int result = file < 0 ? file : mb_bytes_read(&module, file, SIZE_MAX);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot read %s", argv[2]);
    return mb_wasm_load_direct(&arena, (const uint8_t *)mb_bytes_text(&module), module.size,
                               mb_equal(argv[1], "--metered"), instance, err);
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    struct mb_wasm_instance *instance = NULL;
    if (load(argc, argv, &instance, &err) < 0 || instance == NULL) {
        mb_err_print(&err, stderr);
        return (int)err.status;
    }
    MB_EACH(symbol, &instance->imports)
        printf("needs\t%s\t%s\t%s\n", symbol->type, symbol->module, symbol->name);
    MB_EACH(symbol, &instance->exports)
        printf("offers\t%s\t%s\t%s\n", symbol->type, symbol->module, symbol->name);
    puts("ready");
    instance->serve = serve;
    instance->memory_room = UINT64_MAX;
    for (;;) {
        uint64_t slots[SLOTS_MAX];
        size_t count;
        long export = read_line(slots, SLOTS_MAX, &count);
        instance->fuel = UINT64_C(1) << 40;
        enum mb_ending ending =
            export < 0 ? mb_wasm_start() : mb_wasm_invoke((uint32_t) export, slots, count);
        fputs(ending == MB_RETURNED ? "ok" : "trap ", stdout);
        fputs(ending == MB_TRAPPED ? instance->trap : "", stdout);
        print_slots(slots, ending == MB_RETURNED ? count : 0);
    }
}

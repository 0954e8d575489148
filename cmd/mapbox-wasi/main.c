/* mapbox-wasi: the program that mapbox starts in a module's box.
 *
 *     mapbox-wasi CODE LEDGER INSTRUCTIONS MEMORY COUNT DIRECTORY... NAME ARGUMENT...
 *
 * The first two are descriptors, and the next two are limits. COUNT is that of the directories. */
#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/host/loader.h"
#include "bytecode/wasm/host/wasi.h"
#include "protocol/counter_page.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CODE = 1, LEDGER, INSTRUCTIONS, MEMORY, COUNT, DIRECTORIES };
/* As a shell reports a program that called abort. */
enum { EXIT_TRAPPED = 134, SLOTS_MAX = 16 };

static struct mb_wasi *wasi;
static const struct mb_wasi_function **functions;
static uint32_t exit_code;

static void serve(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size)
{
    /* The manifest is the translator's word, and only the slots are rustc's. */
    uint64_t arguments[SLOTS_MAX] = {0};
    for (size_t i = 0; i < count && i < SLOTS_MAX; i++)
        arguments[i] = slots[i];
    uint32_t result = mb_wasi_call(wasi, functions[import], memory, size, arguments);
    if (count > 0)
        slots[0] = result;
}

static void exit_with(uint32_t code)
{
    exit_code = code;
    mb_wasm_exit();
}

static int symbol_imports(struct mb_arena *arena, const struct mb_wasm_instance *instance,
                          const char *name, struct mb_err *err)
{
    functions = mb_arena_alloc(arena, instance->imports.count + 1, sizeof *functions);
    MB_EACH(import, &instance->imports) {
        const struct mb_wasi_function *function =
            mb_equal(import->module, MB_WASI_MODULE) ? mb_wasi_find(import->name) : NULL;
        if (function == NULL)
            return mb_refuse(err, MB_NOWHERE,
                             "%s imports %.80s from %.80s, which is not in WASI preview 1", name,
                             import->name, import->module);
        if (!mb_equal(import->type,
                      mb_arena_format(arena, "function %s", mb_wasi_signature(function))))
            return mb_refuse(err, MB_NOWHERE, "%s imports %s with the wrong type", name,
                             import->name);
        functions[import - instance->imports.items] = function;
    }
    return 0;
}

static int find_start(const struct mb_wasm_instance *instance, const char *name, struct mb_err *err)
{
    MB_EACH(export, &instance->exports)
        if (mb_equal(export->name, "_start") && mb_equal(export->type, "function :"))
            return (int)(export - instance->exports.items);
    return mb_refuse(err, MB_NOWHERE, "%s is no program: it exports no function _start", name);
}

static int conclude(enum mb_ending ending, const struct mb_wasm_instance *instance,
                    const char *name, struct mb_counter_page *ledger)
{
    ledger->state = ending == MB_OUT_OF_FUEL     ? MB_COUNTER_OUT_OF_INSTRUCTIONS
                    : ending == MB_OUT_OF_MEMORY ? MB_COUNTER_OUT_OF_MEMORY
                                                 : MB_COUNTER_COUNTED;
    if (instance->fuel_is_lost)
        ledger->state = MB_COUNTER_BLANK;
    if (ending == MB_TRAPPED)
        mb_say(stderr, "%s trapped: %s", name, instance->trap);
    return ending == MB_TRAPPED                  ? EXIT_TRAPPED
           : ledger->state != MB_COUNTER_COUNTED ? MB_EXIT_LIMIT
                                                 : (int)(exit_code & UINT8_MAX);
}

static int run(struct mb_arena *arena, int argc, char **argv, struct mb_err *err)
{
    uint64_t numbers[DIRECTORIES] = {0};
    for (int i = CODE; i < DIRECTORIES && i < argc; i++)
        numbers[i] = strtoull(argv[i], NULL, 10);
    struct mb_counter_page *ledger =
        argc > DIRECTORIES && numbers[COUNT] < (uint64_t)argc - DIRECTORIES
            ? mmap(NULL, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED, (int)numbers[LEDGER],
                   0)
            : MAP_FAILED;
    if (ledger == MAP_FAILED)
        return mb_fail(err, MB_NOWHERE, "only mapbox itself starts this; see mapbox-metered(7)");
    const char **directories = mb_arena_alloc(arena, numbers[COUNT] + 1, sizeof *directories);
    memcpy(directories, argv + DIRECTORIES, numbers[COUNT] * sizeof *directories);
    const char *const *arguments = (const char *const *)argv + DIRECTORIES + numbers[COUNT];

    struct mb_wasm_instance *instance;
    MB_TRY(mb_wasm_load(arena, mb_fd_name((int)numbers[CODE]).path, &instance, err));
    close((int)numbers[CODE]);
    close((int)numbers[LEDGER]);
    MB_TRY(symbol_imports(arena, instance, arguments[0], err));
    int start = find_start(instance, arguments[0], err);
    MB_TRY(start);
    wasi = mb_wasi_new(
        &(struct mb_wasi_setup){arguments, (const char *const *)environ, directories, exit_with});
    instance->serve = serve;
    instance->fuel = numbers[INSTRUCTIONS];
    instance->memory_room = numbers[MEMORY];
    enum mb_ending ending = mb_wasm_start();
    if (ending == MB_RETURNED)
        ending = mb_wasm_invoke((uint32_t)start, &(uint64_t){0}, 0);
    ledger->instructions = numbers[INSTRUCTIONS] - instance->fuel;
    return conclude(ending, instance, arguments[0], ledger);
}

int main(int argc, char **argv)
{
    static struct mb_err err;
    static struct mb_arena arena;
    int status = run(&arena, argc, argv, &err);
    if (status >= 0)
        return status;
    mb_err_print(&err, stderr);
    return (int)err.status;
}

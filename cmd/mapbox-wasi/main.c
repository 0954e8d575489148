/* mapbox-wasi: the program that runs a module, in its box. protocol/wasm_module.h has its
 * arguments. */
#include "ledger.h"

#include "base/bytes.h"
#include "base/fd.h"
#include "base/text.h"
#include "bytecode/wasm/direct/direct.h"
#include "bytecode/wasm/host/wasi.h"
#include "protocol/wasm_compiler.h"
#include "protocol/wasm_module.h"

#include <stdlib.h>

enum { CODE = 1, PAGE, FLAGS, INSTRUCTIONS, MEMORY, COUNT, DIRECTORIES };
/* As a shell reports a program that called abort. */
enum { EXIT_TRAPPED = 134, SLOTS_MAX = 16 };

static struct mb_wasm_instance *instance;
static struct mb_wasi *wasi;
static const struct mb_wasi_function **functions;
static uint32_t exit_code;

static void serve(uint32_t import, uint64_t *slots, size_t count, uint8_t *memory, size_t size)
{
    /* The manifest is an untrusted compiler's word, so an import's type is no bound. */
    uint64_t arguments[SLOTS_MAX] = {0};
    for (size_t i = 0; i < count && i < SLOTS_MAX; i++)
        arguments[i] = slots[i];
    if (!ledger_leave(instance->fuel))
        ledger_end_run(MB_COUNTER_OUT_OF_INSTRUCTIONS);
    uint32_t result = mb_wasi_call(wasi, functions[import], memory, size, arguments);
    ledger_enter();
    if (count > 0)
        slots[0] = result;
}

static void exit_with(uint32_t code)
{
    exit_code = code;
    ledger_enter();
    mb_wasm_exit();
}

static int find_imports(struct mb_arena *arena, const char *name, struct mb_err *err)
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

static int find_start(const char *name, struct mb_err *err)
{
    MB_EACH(export, &instance->exports)
        if (mb_equal(export->name, "_start") && mb_equal(export->type, "function :"))
            return (int)(export - instance->exports.items);
    return mb_refuse(err, MB_NOWHERE, "%s is no program: it exports no function _start", name);
}

static int conclude(enum mb_ending ending, const char *name, uint64_t flags)
{
    bool within = instance->fuel_is_lost || ledger_leave(instance->fuel);
    enum mb_counter_state state = ending == MB_OUT_OF_FUEL || !within
                                      ? MB_COUNTER_OUT_OF_INSTRUCTIONS
                                  : ending == MB_OUT_OF_MEMORY ? MB_COUNTER_OUT_OF_MEMORY
                                                               : MB_COUNTER_COUNTED;
    if (!(flags & MB_HOST_NESTED))
        ledger_conclude(instance->fuel_is_lost ? MB_COUNTER_BLANK : state);
    else if (state != MB_COUNTER_COUNTED)
        ledger_end_run(state);
    if (ending == MB_TRAPPED)
        mb_say(stderr, "%s trapped: %s", name, instance->trap);
    return ending == MB_TRAPPED          ? EXIT_TRAPPED
           : state != MB_COUNTER_COUNTED ? MB_EXIT_LIMIT
                                         : (int)(exit_code & UINT8_MAX);
}

static int compile(struct mb_arena *arena, int code, bool metered, const char *name,
                   struct mb_err *err)
{
    static struct mb_bytes module; /* its data segments are used as long as it runs */
    int result = mb_bytes_read(&module, code, MB_MODULE_BYTES_MAX);
    if (result == -EFBIG)
        return mb_refuse(err, MB_NOWHERE, "cannot run %s: a module is at most %d MiB", name,
                         MB_MODULE_BYTES_MAX >> 20);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot read %s", name);
    if (mb_wasm_load_direct(arena, (const uint8_t *)mb_bytes_text(&module), module.size, metered,
                            &instance, err) == 0)
        return 0;
    const char *cause = mb_arena_copy(arena, err->what);
    return err->status == MB_EXIT_REFUSED
               ? mb_refuse(err, MB_NOWHERE, "cannot run %s: %s", name, cause)
               : mb_fail(err, MB_NOWHERE, "cannot compile %s: %s", name, cause);
}

static int load(struct mb_arena *arena, int code, uint64_t flags, const char *name,
                struct mb_err *err)
{
    if (flags & MB_HOST_NESTED && (flags & MB_HOST_RUST || !mb_processor_is_x86_64_v2())) {
        (void)mb_fail(err, MB_NOWHERE, "cannot run %s: in a box, only --wasm direct can compile it",
                      name);
        return mb_hint(err, "give the module itself to mapbox run");
    }
    if (flags & MB_HOST_RUST)
        return mb_wasm_load(arena, mb_fd_name(code).path, &instance, err);
    ledger_begin_compiling();
    int result = compile(arena, code, flags & MB_HOST_METERED, name, err);
    ledger_end_compiling();
    return result;
}

static int run(struct mb_arena *arena, int argc, char **argv, struct mb_err *err)
{
    uint64_t numbers[DIRECTORIES] = {0};
    for (int i = CODE; i < DIRECTORIES && i < argc; i++)
        numbers[i] = strtoull(argv[i], NULL, 10);
    if (argc <= DIRECTORIES || numbers[COUNT] > (uint64_t)argc - DIRECTORIES ||
        !ledger_open((int)numbers[PAGE], numbers[INSTRUCTIONS]))
        return mb_fail(err, MB_NOWHERE, "only mapbox itself starts this; see mapbox-metered(7)");
    const char **directories = mb_arena_alloc(arena, numbers[COUNT] + 1, sizeof *directories);
    memcpy(directories, argv + DIRECTORIES, numbers[COUNT] * sizeof *directories);
    const char *const *arguments = (const char *const *)argv + DIRECTORIES + numbers[COUNT];
    const char *name = arguments[0] != NULL ? arguments[0] : "the module";

    MB_TRY(load(arena, (int)numbers[CODE], numbers[FLAGS], name, err));
    close((int)numbers[CODE]);
    MB_TRY(find_imports(arena, name, err));
    int start = find_start(name, err);
    MB_TRY(start);
    wasi = mb_wasi_new(
        &(struct mb_wasi_setup){arguments, (const char *const *)environ, directories, exit_with});
    instance->serve = serve;
    instance->fuel = ledger_first_fuel();
    instance->memory_room = numbers[MEMORY];
    ledger_enter();
    enum mb_ending ending = mb_wasm_start();
    if (ending == MB_RETURNED)
        ending = mb_wasm_invoke((uint32_t)start, &(uint64_t){0}, 0);
    return conclude(ending, name, numbers[FLAGS]);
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

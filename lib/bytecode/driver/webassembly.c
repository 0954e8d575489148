/* A module runs as cmd/mapbox-wasi, which is handed the module, or else what rustc made of it. */
#include "bytecode/driver/internal.h"

#include "base/text.h"
#include "bytecode/driver/build.h"
#include "cli/run/modules.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <sys/mman.h>

static int choose(struct mb_run_spec *spec, struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    (void)err;
    if (!mb_is_module_at(AT_FDCWD, mb_module_path(&spec->command)))
        return 0;
    const char **argv = mb_arena_alloc(arena, 2, sizeof *argv);
    argv[0] = mb_module_host_path(spec);
    spec->start = (struct mb_command){argv, argv[0], argv[0], spec->command.cwd};
    return 1;
}

static int read_module(const struct mb_run_spec *spec, struct mb_bytes *module, struct mb_err *err)
{
    const char *name = spec->command.argv[0];
    MB_OWNED_FD file =
        mb_checked(open(mb_module_path(&spec->command), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    char real[PATH_MAX];
    int result = file < 0 ? file : mb_read_link(AT_FDCWD, mb_fd_name(file).path, real, sizeof real);
    /* This is read from outside the box, which was chosen for the file that was there before. */
    if (result == 0 && !mb_equal(real, spec->command.real))
        return mb_refuse(err, MB_NOWHERE, "cannot run %s: it changed as it was starting", name);
    if (result == 0)
        result = mb_bytes_read(module, file, MB_MODULE_BYTES_MAX);
    if (result == -EFBIG)
        return mb_refuse(err, MB_NOWHERE, "cannot run %s: a module is at most %d MiB", name,
                         MB_MODULE_BYTES_MAX >> 20);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot read %s", name) : 0;
}

/* A module that came as a file in memory goes by that file's name. */
static void take_name(struct mb_run_spec *spec)
{
    static const char before[] = "/memfd:", after[] = " (deleted)";
    struct mb_command *command = &spec->command;
    if (!mb_starts_with(command->real, before) || !mb_ends_with(command->real, after))
        return;
    mb_strings argv = {0};
    MB_PUSH(spec->arena, &argv,
            mb_arena_copy_bytes(spec->arena, command->real + strlen(before),
                                strlen(command->real) - strlen(before) - strlen(after)));
    for (const char *const *word = command->argv; *word != NULL; word++)
        MB_PUSH(spec->arena, &argv, word[1]);
    command->argv = argv.items;
}

/* What is compiled is then the bytes that were read, whatever becomes of the file. */
static int copy_module(const struct mb_bytes *module, struct mb_err *err)
{
    MB_OWNED_FD copy = mb_checked(memfd_create("module", MFD_CLOEXEC));
    int result = copy < 0 ? copy : mb_fd_write_all(copy, module->data, module->size);
    if (result < 0 || (result = mb_checked(lseek(copy, 0, SEEK_SET))) < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot pass the module on");
    return mb_fd_give(&copy);
}

static int begin(struct mb_run_spec *spec, const struct mb_limits *limits, int ledger,
                 struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    const struct mb_request *request = spec->request;
    MB_SCOPED_BYTES(module);
    MB_TRY(read_module(spec, &module, err));
    take_name(spec);
    bool measured = mb_has_limit(limits, MB_LIMIT_INSTRUCTIONS) || request->measured;
    bool rust = request->wasm == MB_WASM_RUST || !mb_processor_is_x86_64_v2();
    int code =
        rust ? mb_build_module(&(struct mb_build){arena, &spec->dirs, spec->command.argv[0], module,
                                                  measured, request->engine, request->overlaid},
                               err)
             : copy_module(&module, err);
    MB_TRY(code);
    int result = mb_hand_down(spec, code);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot pass the module on");

    unsigned flags = (measured ? MB_HOST_METERED : 0) | (rust ? MB_HOST_RUST : 0);
    mb_strings words = mb_module_host_words(spec, flags, limits), argv = {0};
    MB_PUSH(arena, &argv, spec->start.argv[0]);
    MB_PUSH(arena, &argv, mb_arena_format(arena, "%d", code));
    MB_PUSH(arena, &argv, mb_arena_format(arena, "%d", ledger));
    MB_EACH(word, &words)
        MB_PUSH(arena, &argv, *word);
    for (const char *const *word = spec->command.argv; *word != NULL; word++)
        MB_PUSH(arena, &argv, *word);
    MB_PUSH(arena, &argv, NULL);
    spec->start.argv = argv.items;
    spec->memory_allowance = mb_module_allowance(rust ? 0 : module.size);
    return 0;
}

const struct mb_kind_of_code mb_webassembly = {choose, begin};

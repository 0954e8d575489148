/* The translator and rustc each get a box, so a module that subverts the first must still get its
 * Rust past the second. */
#include "bytecode/driver/build.h"

#include "base/prefix.h"
#include "base/quote.h"
#include "base/text.h"
#include "core/config/compile/grant.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/wait.h>

static mb_strings boxed(const struct mb_build *build, const char *box)
{
    struct mb_arena *arena = build->arena;
    /* This process is a program in libexec/mapbox, and not mapbox itself. */
    const char *prefix = mb_dirs_prefix(arena, build->dirs);
    /* The user asked for a view of the module's box. The compiler's box may not fit in one. */
    enum mb_engine engine = build->engine == MB_ENGINE_VIEW ? MB_ENGINE_AUTO : build->engine;
    const char *const words[] = {
        mb_mapbox_under(arena, prefix),
        "run",
        mb_arena_format(arena, "--engine=%s", mb_engine_name(engine)),
        mb_arena_format(arena, "--box=%s/boxes/%s", build->dirs->share, box),
        mb_arena_format(arena, "--limit=time=%d", MB_COMPILE_SECONDS_MAX),
        "--limit=memory=4G",
        "--limit=filesize=1G"};
    mb_strings argv = {0};
    for (size_t i = 0; i < MB_COUNT(words); i++)
        MB_PUSH(arena, &argv, words[i]);
    return argv;
}

static int fail_step(const struct mb_build *build, int status, int errors, struct mb_err *err)
{
    char text[MB_MESSAGE_MAX] = "", *rest = text;
    (void)!pread(errors, text, sizeof text - 1, 0);
    if (status < 0)
        return mb_fail_errno(err, MB_NOWHERE, -status, "cannot compile %s", build->name);
    const char *first = strsep(&rest, "\n");
    first += mb_starts_with(first, "mapbox: ") ? strlen("mapbox: ") : 0;
    if (WIFEXITED(status) && WEXITSTATUS(status) == MB_EXIT_REFUSED)
        return mb_refuse(err, MB_NOWHERE, "cannot run %s: %s", build->name, first);
    int result = mb_fail(err, MB_NOWHERE, "cannot compile %s: %s", build->name,
                         WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : first);
    for (const char *line; (line = strsep(&rest, "\n")) != NULL && line[0] != '\0';)
        (void)mb_hint(err, "%s", line);
    return result;
}

/* Runs mapbox-wasm with `words` on all of `input`. Returns a descriptor of its output. */
static int step(const struct mb_build *build, mb_strings argv, const char *const *words, int input,
                const char *doing, struct mb_err *err)
{
    struct mb_arena *arena = build->arena;
    MB_OWNED_FD output = memfd_create("output", MFD_CLOEXEC);
    MB_OWNED_FD errors = memfd_create("errors", MFD_CLOEXEC);
    if (output < 0 || errors < 0 || lseek(input, 0, SEEK_SET) < 0)
        return fail_step(build, -errno, errors, err);
    MB_PUSH(arena, &argv,
            mb_path_join(arena, mb_helpers_directory(arena, build->dirs), "mapbox-wasm"));
    do
        MB_PUSH(arena, &argv, *words);
    while (*words++ != NULL);
    int status = mb_run_tool(build, argv.items, (const int[]){input, output, errors}, doing);
    return status == 0 ? mb_fd_give(&output) : fail_step(build, status, errors, err);
}

static int translate(const struct mb_build *build, struct mb_err *err)
{
    MB_OWNED_FD module = mb_checked(memfd_create("module", MFD_CLOEXEC));
    int result =
        module < 0 ? module : mb_fd_write_all(module, build->module.data, build->module.size);
    if (result < 0)
        return fail_step(build, result, -1, err);
    return step(build, boxed(build, "filter.box"), (const char *const[]){"translate", NULL}, module,
                "translating", err);
}

static int compile(const struct mb_build *build, const struct mb_toolchain *tools, int rust,
                   struct mb_err *err)
{
    struct mb_arena *arena = build->arena;
    const char *runtime = mb_rust_runtime(build);
    mb_strings argv = boxed(build, "compiler.box");
    for (int i = 0; i < 4; i++) /* so its home is its private /tmp, and it has no other file */
        MB_PUSH(arena, &argv, "--param=");
    MB_PUSH(arena, &argv, "--rule=putenv PATH=/usr/bin:/bin:/usr/local/bin");
    MB_PUSH(arena, &argv,
            mb_arena_format(arena, "--rule=path allow read %s", mb_quote_for_box(arena, runtime)));
    if (tools->root != NULL)
        MB_PUSH(arena, &argv,
                mb_arena_format(arena, "--rule=path allow read,exec %s",
                                mb_quote_for_box(arena, tools->root)));
    const char *const words[] = {"compile", tools->rustc, runtime,
                                 build->measured ? "metered" : "plain", NULL};
    return step(build, argv, words, rust, "compiling", err);
}

int mb_build_module(const struct mb_build *build, struct mb_err *err)
{
    MB_SCOPED_BYTES(key);
    struct mb_toolchain tools;
    mb_bytes_add(&key, build->module.data, build->module.size);
    mb_bytes_add(&key, &build->measured, sizeof build->measured);
    MB_TRY(mb_toolchain_find(build, &tools, &key, err));
    mb_bytes_add(&key, &build->module.size, sizeof build->module.size);
    int cached = mb_cache_find(build, &key);
    if (cached >= 0)
        return cached;
    MB_OWNED_FD rust = translate(build, err);
    MB_TRY(rust);
    MB_TRY(mb_toolchain_resolve(build, &tools, err));
    int library = compile(build, &tools, rust, err);
    if (library >= 0)
        mb_cache_add(build, &key, library);
    return library;
}

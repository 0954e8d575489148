#include "bytecode/wasm/translate/compile.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "bytecode/wasm/translate/wasm.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>

static int save(const char *name, const struct mb_bytes *text)
{
    MB_OWNED_FD file = mb_checked(open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    return file < 0 ? file : mb_fd_write_all(file, text->data, text->size);
}

static int load(int directory, const char *name, struct mb_bytes *text)
{
    MB_OWNED_FD file = mb_checked(openat(directory, name, O_RDONLY | O_CLOEXEC));
    return file < 0 ? file : mb_bytes_read(text, file, SIZE_MAX);
}

static int copy_source(void *runtime, const struct dirent *entry)
{
    MB_SCOPED_BYTES(text);
    if (!mb_ends_with(entry->d_name, ".rs"))
        return 0;
    MB_TRY(load(*(const int *)runtime, entry->d_name, &text));
    return save(entry->d_name, &text);
}

static int lay_out(const struct mb_bytes *rust, const char *runtime)
{
    MB_SCOPED_ARENA(arena);
    MB_OWNED_FD sources = mb_checked(open(runtime, O_PATH | O_CLOEXEC));
    MB_TRY(sources);
    char *place =
        mb_path_join(&arena, getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "crate-XXXXXX");
    MB_TRY(mb_checked(mkdtemp(place) != NULL ? chdir(place) : -1));
    MB_TRY(mb_dir_list(sources, copy_source, &sources));
    return save("guest.rs", rust);
}

/* Returns its wait status, or -errno. */
static int run_rustc(const char *rustc, bool metered)
{
    const char *const argv[] = {
        rustc, "--edition=2021", "--crate-type=cdylib", "--crate-name=module",
        "--error-format=short", "-Adead_code", "-Copt-level=2", "-Ccodegen-units=1",
        "-Coverflow-checks=off", "-Cpanic=abort", "-Cstrip=symbols",
#ifdef __x86_64__
        /* The module's own compiler has already chosen between a select and a branch. */
        "-Cllvm-args=-x86-cmov-converter=false",
#endif
        metered ? "--cfg=metered" : "--cfg=plain", "-omodule.so", "lib.rs", NULL};
    pid_t child;
    int status;
    /* rustc recurses as deeply as blocks nest. */
    MB_TRY(mb_checked(setenv("RUST_MIN_STACK", "1073741824", 1)));
    MB_TRY(-posix_spawn(&child, rustc, NULL, NULL, (char *const *)argv, environ));
    MB_TRY(mb_checked(waitpid(child, &status, 0)));
    return status;
}

int mb_wasm_rust_compile(const struct mb_bytes *rust, const char *rustc, const char *runtime,
                         bool metered, struct mb_bytes *library, struct mb_err *err)
{
    /* Some macros and attributes are unsafe, and older compilers do not say so. */
    const size_t heading = strlen(MB_RUST_HEADING);
    if (!mb_starts_with(mb_bytes_text(rust), MB_RUST_HEADING) ||
        strcspn(rust->data + heading, "#!") != rust->size - heading)
        return mb_fail(err, MB_NOWHERE, "the translation is not plain, safe Rust");
    int result = lay_out(rust, runtime);
    if (result < 0 || (result = run_rustc(rustc, metered)) < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot run %s on %s", rustc, runtime);
    if (result != 0)
        return mb_fail(err, MB_NOWHERE, "%s has failed; mapbox needs version 1.63 or later", rustc);
    result = load(AT_FDCWD, "module.so", library);
    return result < 0 ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot read what rustc made") : 0;
}

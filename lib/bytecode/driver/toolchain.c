/* Finding rustc, and running the programs that build a module. */
#include "bytecode/driver/build.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "core/config/compile/grant.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/statfs.h>
#include <sys/wait.h>

const char *mb_rust_runtime(const struct mb_build *build)
{
    return mb_path_join(build->arena, mb_helpers_directory(build->arena, build->dirs), "rust");
}

/* What a box wrote in a world must not act outside it. The system's root may be an overlay too. */
static int refuse_if_in_world(const struct mb_build *build, const char *path, struct mb_err *err)
{
    struct statfs system, root;
    if (!build->in_world || statfs(path, &system) < 0 || system.f_type != OVERLAYFS_SUPER_MAGIC ||
        (statfs("/", &root) == 0 && memcmp(&root.f_fsid, &system.f_fsid, sizeof root.f_fsid) == 0))
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "%s lies in the world, so a box may have written it", path);
    return mb_hint(err, "put another rustc first on PATH");
}

/* Asking a tool for its version would take longer than the whole start. */
static void add_identity(struct mb_bytes *key, int directory, const char *path)
{
    struct stat status = {0};
    (void)fstatat(directory, path, &status, 0);
    const int64_t facts[] = {status.st_size, status.st_mtim.tv_sec};
    mb_bytes_add(key, facts, sizeof facts);
}

int mb_toolchain_find(const struct mb_build *build, struct mb_toolchain *tools,
                      struct mb_bytes *key, struct mb_err *err)
{
    static const char *const own[] = {"mapbox-wasm",  "rust/lib.rs",     "rust/shim.rs",
                                      "rust/fuel.rs", "rust/numbers.rs", "rust/storage.rs"};
    struct mb_arena *arena = build->arena;
    *tools = (struct mb_toolchain){mb_search_path(arena, build->dirs->search, NULL, "rustc")};
    if (tools->rustc == NULL) {
        (void)mb_fail(err, MB_NOWHERE,
                      "%s is WebAssembly, and there is no rustc on PATH to compile it",
                      build->name);
        return mb_hint(err, "install it: apt-get install rustc");
    }
    /* It may be a link, made in the world, to another of the user's programs. */
    MB_TRY(refuse_if_in_world(build, mb_path_parent(arena, tools->rustc), err));
    MB_TRY(refuse_if_in_world(build, tools->rustc, err));
    /* Unlike mapbox's own files, a rustc may be anyone's, and a size and a time can be imitated. */
    struct stat status = {0};
    (void)stat(tools->rustc, &status);
    const int64_t facts[] = {(int64_t)status.st_ino, mb_nanoseconds(status.st_ctim)};
    mb_bytes_add(key, facts, sizeof facts);
    MB_OWNED_FD helpers = open(mb_helpers_directory(arena, build->dirs), O_PATH | O_CLOEXEC);
    for (size_t i = 0; i < MB_COUNT(own); i++)
        add_identity(key, helpers, own[i]);
    /* rustup's redirect stays as it is when its compiler changes. */
    const char *rustup = getenv("RUSTUP_HOME");
    if (rustup == NULL && build->dirs->home != NULL)
        rustup = mb_path_join(arena, build->dirs->home, ".rustup");
    const char *beside = mb_arena_format(arena, "%s/rustup", mb_path_parent(arena, tools->rustc));
    if (rustup != NULL && access(beside, X_OK) == 0) {
        add_identity(key, AT_FDCWD, mb_path_join(arena, rustup, "settings.toml"));
        add_identity(key, AT_FDCWD, mb_path_join(arena, rustup, "tmp"));
    }
    return 0;
}

int mb_toolchain_resolve(const struct mb_build *build, struct mb_toolchain *tools,
                         struct mb_err *err)
{
    char real[PATH_MAX], root[PATH_MAX];
    const char *beside =
        mb_arena_format(build->arena, "%s/rustup", mb_path_parent(build->arena, tools->rustc));
    if (realpath(tools->rustc, real) != NULL && mb_path_beneath(real, "/usr") != NULL &&
        access(beside, X_OK) < 0)
        return 0;
    MB_OWNED_FD nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    MB_OWNED_FD answer = memfd_create("sysroot", MFD_CLOEXEC);
    ssize_t length = 0;
    if (mb_run_tool(build, (const char *const[]){tools->rustc, "--print=sysroot", NULL},
                    (const int[]){nothing, answer, nothing}, NULL) != 0 ||
        (length = pread(answer, root, sizeof root, 0)) < 2 || root[0] != '/')
        return mb_fail(err, MB_NOWHERE, "%s --print=sysroot has failed", tools->rustc);
    tools->root = mb_arena_copy_bytes(build->arena, root, (size_t)length - 1);
    tools->rustc = mb_path_join(build->arena, tools->root, "bin/rustc");
    return refuse_if_in_world(build, tools->rustc, err);
}

/* A stranger's directory could choose rustup's compiler, so none is the current one. */
_Noreturn static void become_tool(const char *const *argv, const int standard[3], pid_t parent)
{
    bool ready = prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L) == 0 && getppid() == parent &&
                 chdir("/") == 0 && unsetenv("MAPBOX_STATS") == 0 && unsetenv("MAPBOX_MAPCAP") == 0;
    for (int fd = 0; fd < 3; fd++)
        ready = ready && dup2(standard[fd], fd) == fd;
    if (ready)
        execv(argv[0], (char *const *)argv);
    _exit(MB_EXIT_ERROR);
}

static void show_progress(const struct mb_build *build, const char *doing, int alive)
{
    int64_t began = mb_now();
    int width;
    do {
        (void)fputs("\r", stderr);
        width = fprintf(stderr, "mapbox: %s ", doing);
        width += (int)mb_text_put_escaped(stderr, mb_path_base(build->name),
                                          strnlen(mb_path_base(build->name), 32));
        width += fprintf(stderr, ", once only: %d s", (int)((mb_now() - began) / MB_SECOND));
    } while (poll(&(struct pollfd){alive, POLLIN}, 1, 1000) == 0);
    fprintf(stderr, "\r%*s\r", width, "");
}

int mb_run_tool(const struct mb_build *build, const char *const *argv, const int standard[3],
                const char *doing)
{
    int ends[2], status = 0;
    struct sigaction before;
    MB_TRY(mb_checked(pipe(ends)));
    MB_OWNED_FD alive = ends[0];
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before);
    pid_t parent = getpid(), child = mb_checked(fork());
    if (child == 0)
        become_tool(argv, standard, parent);
    close(ends[1]);
    if (child > 0 && doing != NULL && isatty(STDERR_FILENO))
        show_progress(build, doing, alive);
    int result = child < 0 ? child : mb_checked(waitpid(child, &status, 0));
    sigaction(SIGCHLD, &before, NULL);
    return result < 0 ? result : status;
}

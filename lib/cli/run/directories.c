/* The directories that a module is offered. They only name what the box grants: it is the box that
 * decides each call.
 *
 * wasi-libc picks one by the start of a path, and cannot tell /tmp/a from tmp/a. So one that a name
 * in the current directory would shadow is left out. */
#include "cli/run/directories.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

enum { DIRECTORIES_MAX = 1000 };

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A module has no use for these, and may well make a bin or a lib of its own. */
static bool is_for_native_code(const char *path)
{
    static const char *const trees[] = {"/bin",   "/sbin",   "/lib",  "/lib32",
                                        "/lib64", "/libx32", "/proc", "/sys"};
    for (size_t i = 0; i < MB_COUNT(trees); i++)
        if (mb_path_beneath(path, trees[i]) != NULL)
            return true;
    return false;
}

static bool is_shadowed(struct mb_arena *arena, const struct mb_run_spec *spec, const char *path)
{
    const char *cwd = spec->command.cwd;
    if (path[0] != '/' || cwd == NULL || mb_equal(cwd, "/"))
        return false;
    struct mb_verdict verdict =
        mb_decide(spec->grant.policy, mb_arena_format(arena, "%s%s", cwd, path));
    return mb_verdict_is_visible(&verdict, MB_DIRECTORY) && access(path + 1, F_OK) == 0;
}

/* NULL if "." reaches it. */
static const char *directory_for(struct mb_arena *arena, const char *name)
{
    if (name[0] != '/' && strstr(name, "..") == NULL)
        return NULL;
    char *path = mb_arena_copy(arena, name);
    while (mb_ends_with(path, "/") && path[1] != '\0')
        path[strlen(path) - 1] = '\0';
    if (is_for_native_code(path))
        return NULL;
    if (!is_directory(path))
        mb_path_pop(path);
    return mb_equal(path, "/") ? NULL : path;
}

struct gathering {
    struct mb_arena *arena;
    mb_strings *found;
};

static void add(struct mb_arena *arena, mb_strings *found, const char *name);

static int add_top_entry(void *context, const struct dirent *entry)
{
    const struct gathering *gathering = context;
    add(gathering->arena, gathering->found,
        mb_arena_format(gathering->arena, "/%s", entry->d_name));
    return 0;
}

static void add(struct mb_arena *arena, mb_strings *found, const char *name)
{
    /* To wasi-libc, / is the same as "." */
    MB_OWNED_FD root = mb_equal(name, "/") ? open(name, O_PATH | O_CLOEXEC) : -1;
    if (root >= 0)
        (void)mb_dir_list(root, add_top_entry, &(struct gathering){arena, found});
    const char *path = directory_for(arena, name);
    char real[PATH_MAX];
    if (path != NULL)
        MB_PUSH(arena, found, path);
    if (path != NULL && path[0] != '/' && realpath(path, real) != NULL && !mb_equal(real, "/"))
        MB_PUSH(arena, found, mb_arena_copy(arena, real));
}

mb_strings mb_module_directories(const struct mb_run_spec *spec, bool nested)
{
    struct mb_arena *arena = spec->arena;
    const struct mb_box *box = &spec->selected.box;
    mb_strings found = {0}, offered = {0};
    /* The module spends instructions on each, so they must not vary with the machine. */
    static const char *const always[] = {MB_OWN_SCRATCH, "/dev", "/etc", "/tmp", "/usr"};
    for (size_t i = 0; i < MB_COUNT(always); i++)
        MB_PUSH(arena, &found, always[i]);
    /* A box that runs compilers names GHC's files, which only some machines have. */
    MB_EACH(line, &box->paths)
        if (line->allow && line->name.origin != MB_SCRATCH &&
            !(nested && mb_equal(line->name.path, "/var/lib/ghc")))
            add(arena, &found, line->name.path);
    MB_EACH(line, &box->renames)
        add(arena, &found, line->from.path);
    mb_text_sort(found.items, found.count);

    MB_PUSH(arena, &offered, ".");
    MB_EACH(path, &found) {
        const char *last = offered.items[offered.count - 1];
        bool covered =
            last[0] == '/' && mb_path_beneath(*path, last) != NULL && !strstr(*path, "..");
        if (!covered && !mb_equal(*path, last) && offered.count < DIRECTORIES_MAX &&
            !is_shadowed(arena, spec, *path))
            MB_PUSH(arena, &offered, *path);
    }
    return offered;
}

/* The toolchains on the caller's PATH, which a workspace may read and run. */
#include "cli/workspace/internal.h"

#include "base/system_dirs.h"
#include "cli/run/fidelity.h"
#include "core/config/parse/item.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

/* Does the directory hold more than one toolchain: other projects, or many programs' settings? */
static bool is_parent(const struct mb_workspace *workspace, const char *path)
{
    const char *in_home = mb_path_beneath(path, workspace->user_home);
    return mb_workspace_is_too_wide(workspace, path) ||
           mb_path_beneath(workspace->root, path) != NULL ||
           (in_home != NULL && fnmatch("/.@(local|local/share|local/state|config|cache|ssh|gnupg)",
                                       in_home, FNM_EXTMATCH) == 0);
}

static void grant(struct mb_workspace *workspace, const char *path)
{
    struct mb_arena *arena = workspace->arena;
    const char *real = mb_workspace_trusted_path(workspace, path);
    if (real == NULL || access(real, F_OK) < 0 || is_parent(workspace, real) ||
        mb_workspace_holds(workspace, real))
        return;
    MB_EACH(line, &workspace->spec->selected.box.paths)
        if (line->at == &mb_toolchain_rule && mb_equal(line->name.path, path))
            return;
    mb_workspace_add_path(workspace, true, MB_READ | MB_EXEC, path, &mb_toolchain_rule);
    mb_strings credentials = mb_workspace_list_words(workspace, "credentials");
    MB_EACH(name, &credentials)
        if (mb_workspace_has(arena, real, *name))
            mb_workspace_add_path(workspace, false, MB_STAT, mb_path_join(arena, real, *name),
                                  &mb_toolchain_rule);
}

/* Another workspace may have written `top`, so a part that is a link out of it grants nothing. */
static void grant_parts(struct mb_workspace *workspace, const char *top, const mb_strings *line,
                        size_t first)
{
    struct mb_arena *arena = workspace->arena;
    for (size_t i = first; i < line->count; i++) {
        const char *part = mb_path_join(arena, top, line->items[i]);
        const char *directory = mb_path_parent(arena, part);
        mb_strings names = mb_workspace_names(arena, directory);
        MB_EACH(name, &names) {
            if (fnmatch(mb_path_base(part), *name, 0) != 0)
                continue;
            const char *path = mb_path_join(arena, directory, *name);
            const char *real = mb_workspace_trusted_path(workspace, path);
            if (real != NULL && mb_path_beneath(real, top) != NULL && !mb_equal(real, top))
                grant(workspace, path);
        }
    }
}

/* The installation of a known layout that holds the resolved `path`; or NULL. */
static const char *installation_of(const struct mb_workspace *workspace, const char *path)
{
    const char *in_home = mb_path_beneath(path, workspace->user_home);
    mb_strings patterns = mb_workspace_list_words(workspace, "installation");
    MB_EACH(pattern, &patterns) {
        if (in_home == NULL || fnmatch(*pattern + 1, in_home, FNM_PATHNAME | FNM_LEADING_DIR) != 0)
            continue;
        while (fnmatch(*pattern + 1, mb_path_beneath(path, workspace->user_home), FNM_PATHNAME) !=
               0)
            path = mb_path_parent(workspace->arena, path);
        return path;
    }
    return NULL;
}

/* A venv's python, and a program that pipx has installed, are links into an installation. */
static void follow_links(struct mb_workspace *workspace, const char *directory)
{
    mb_strings names = mb_workspace_names(workspace->arena, directory);
    MB_EACH(name, &names) {
        char target[PATH_MAX];
        const char *link = mb_path_join(workspace->arena, directory, *name);
        if (mb_read_link(AT_FDCWD, link, target, sizeof target) < 0)
            continue;
        const char *real = mb_workspace_resolve(workspace, link, NULL);
        const char *installation = real != NULL ? installation_of(workspace, real) : NULL;
        if (installation != NULL)
            grant(workspace, installation);
    }
}

static void grant_managed(struct mb_workspace *workspace, const char *directory,
                          const mb_strings *line)
{
    const char *variable = line->items[2], *given = getenv(variable);
    const char *shims =
        mb_workspace_trusted_path(workspace, mb_workspace_path(workspace, "/", line->items[1]));
    const char *top = mb_workspace_trusted_path(
        workspace,
        mb_workspace_path(workspace, "/", given && *given == '/' ? given : line->items[3]));
    if (shims == NULL || !mb_equal(shims, directory) || top == NULL || access(top, F_OK) < 0)
        return;
    mb_workspace_add_variable(workspace, variable, top);
    grant_parts(workspace, top, line, 4);
}

static void grant_directory(struct mb_workspace *workspace, const char *written)
{
    struct mb_arena *arena = workspace->arena;
    const char *real = mb_workspace_trusted_path(workspace, written);
    if (real == NULL || mb_system_directory(real) || is_parent(workspace, real))
        return;
    /* Another project's venv may be on PATH, and a run there may have made its bin a link. */
    if (!mb_equal(mb_path_base(real), mb_path_base(mb_path_normalise(arena, written))) &&
        !mb_ends_with(real, "/bin"))
        return;
    follow_links(workspace, real);
    if (mb_workspace_holds(workspace, real))
        return;
    grant(workspace, written);
    const char *installation = installation_of(workspace, real), *top = mb_path_parent(arena, real);
    if (installation != NULL)
        grant(workspace, installation);
    MB_EACH(line, &workspace->list) {
        if (mb_equal(line->items[0], "manager") && line->count > 4)
            grant_managed(workspace, real, line);
        if (mb_equal(line->items[0], "marker") && installation == NULL &&
            mb_workspace_has(arena, top, line->items[1]))
            grant_parts(workspace, top, line, 2);
    }
}

void mb_workspace_toolchains_grant(struct mb_workspace *workspace)
{
    mb_strings search = mb_workspace_search_path(workspace);
    MB_EACH(directory, &search)
        grant_directory(workspace, *directory);
    follow_links(workspace, mb_path_join(workspace->arena, workspace->root, ".venv/bin"));
    follow_links(workspace, mb_path_join(workspace->arena, workspace->root, "venv/bin"));
}

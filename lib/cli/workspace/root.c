/* A workspace's root, and the git directory outside it that may come with it. */
#include "cli/workspace/internal.h"

#include "base/system_dirs.h"
#include "cli/workspace/git_config.h"

static bool is_own(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && status.st_uid == geteuid();
}

bool mb_workspace_is_too_wide(const struct mb_workspace *workspace, const char *directory)
{
    struct stat status;
    return mb_path_beneath(workspace->user_home, directory) != NULL ||
           mb_path_beneath(workspace->homes, directory) != NULL || mb_equal(directory, "/tmp") ||
           mb_system_directory(directory) ||
           (stat(directory, &status) == 0 && status.st_mode & S_ISVTX && status.st_mode & S_IWOTH);
}

int mb_workspace_find_root(const struct mb_workspace *workspace, const char **root,
                           struct mb_err *err)
{
    struct mb_arena *arena = workspace->arena;
    *root = workspace->spec->command.cwd;
    if (*root == NULL)
        return mb_fail(err, MB_NOWHERE, "there is no workspace: the current directory was deleted");
    for (const char *top = *root; !mb_workspace_is_too_wide(workspace, top);
         top = mb_path_parent(arena, top)) {
        if (is_own(mb_path_join(arena, top, ".git"))) {
            *root = top;
            break;
        }
    }
    return mb_workspace_check_root(workspace, *root, err);
}

mb_strings mb_workspace_outer_roots(const struct mb_workspace *workspace)
{
    struct mb_arena *arena = workspace->arena;
    mb_strings roots = {0};
    for (const char *top = mb_path_parent(arena, workspace->root);
         !mb_workspace_is_too_wide(workspace, top); top = mb_path_parent(arena, top))
        if (is_own(mb_path_join(arena, top, ".git")))
            MB_PUSH(arena, &roots, top);
    return roots;
}

mb_strings mb_workspace_search_path(const struct mb_workspace *workspace)
{
    mb_strings directories = {0};
    const char *search = workspace->spec->dirs.search;
    char *rest = search != NULL ? mb_arena_copy(workspace->arena, search) : NULL;
    for (const char *directory; (directory = strsep(&rest, ":")) != NULL;)
        if (directory[0] == '/')
            MB_PUSH(workspace->arena, &directories, directory);
    return directories;
}

static const char *child_repository(struct mb_arena *arena, const char *directory)
{
    mb_strings names = mb_workspace_names(arena, directory);
    MB_EACH(name, &names)
        if (mb_workspace_has(arena, mb_path_join(arena, directory, *name), ".git"))
            return *name;
    return NULL;
}

/* Why the directory cannot be a root; NULL if it can. */
static const char *root_hazard(const struct mb_workspace *workspace, const char *root)
{
    struct mb_arena *arena = workspace->arena;
    const char *in_home = mb_path_beneath(root, workspace->user_home);
    if (mb_path_beneath(workspace->user_home, root) != NULL)
        return "it is your home directory, or above it";
    if (in_home != NULL && mb_starts_with(in_home, "/."))
        return "the dot directories of your home hold settings and keys";
    if (mb_workspace_is_too_wide(workspace, root) || mb_path_beneath(root, workspace->homes))
        return "it is a system directory, or one that other programs share";
    mb_strings search = mb_workspace_search_path(workspace);
    MB_EACH(directory, &search) {
        const char *real = mb_workspace_resolve(workspace, *directory, NULL);
        if (real != NULL && mb_equal(real, root))
            return "it is on PATH, so what is written there would run outside the box";
    }
    const char *child =
        mb_workspace_has(arena, root, ".git") ? NULL : child_repository(arena, root);
    return child == NULL
               ? NULL
               : mb_arena_format(arena, "it is not a repository, but holds one: %s", child);
}

int mb_workspace_check_root(const struct mb_workspace *workspace, const char *root,
                            struct mb_err *err)
{
    const char *hazard = root_hazard(workspace, root);
    if (hazard == NULL)
        return 0;
    (void)mb_refuse(err, MB_NOWHERE, "%s cannot be a workspace: %s", root, hazard);
    return mb_hint(err, "change to the directory of one project, or make a new one");
}

bool mb_git_is_directory(struct mb_arena *arena, const char *path)
{
    return mb_workspace_has(arena, path, "HEAD") &&
           (mb_workspace_has(arena, path, "commondir") ||
            (mb_workspace_has(arena, path, "objects") && mb_workspace_has(arena, path, "refs")));
}

/* The path that a one-line file of git's holds after `prefix`, made absolute; or NULL. */
static const char *read_pointer(struct mb_arena *arena, const char *directory, const char *name,
                                const char *prefix)
{
    char *text = mb_workspace_read(arena, mb_path_join(arena, directory, name));
    if (text == NULL || !mb_starts_with(text, prefix))
        return NULL;
    for (size_t end = strlen(text); end > 0 && strchr("\r\n", text[end - 1]) != NULL;)
        text[--end] = '\0';
    return mb_path_join(arena, directory, text + strlen(prefix));
}

const char *mb_git_directory_of(const struct mb_workspace *workspace, const char *top)
{
    const char *named = read_pointer(workspace->arena, top, ".git", "gitdir: ");
    return mb_workspace_resolve(
        workspace, named != NULL ? named : mb_path_join(workspace->arena, top, ".git"), NULL);
}

static bool leads_to(const struct mb_workspace *workspace, const char *path, const char *wanted)
{
    const char *real = path != NULL ? mb_workspace_trusted_path(workspace, path) : NULL;
    return real != NULL && mb_equal(real, wanted);
}

/* The root's .git file may be planted, so only the outside directory's own word counts. */
static bool points_back(const struct mb_workspace *workspace, const char *directory,
                        const char *beneath_owner)
{
    struct mb_arena *arena = workspace->arena;
    if (mb_starts_with(beneath_owner, "/worktrees/"))
        return strchr(beneath_owner + strlen("/worktrees/"), '/') == NULL &&
               leads_to(workspace, read_pointer(arena, directory, "gitdir", ""),
                        mb_path_join(arena, workspace->root, ".git"));
    mb_git_entries entries = {0};
    const char *text = mb_workspace_read(arena, mb_path_join(arena, directory, "config"));
    if (!mb_starts_with(beneath_owner, "/modules/") || text == NULL ||
        !mb_git_config_parse(arena, text, &entries))
        return false;
    MB_EACH(entry, &entries)
        if (mb_equal(entry->key, "core.worktree") && entry->value != NULL &&
            leads_to(workspace, mb_path_join(arena, directory, entry->value), workspace->root))
            return true;
    return false;
}

const char *mb_git_outside_directory(const struct mb_workspace *workspace)
{
    const char *directory = mb_git_directory_of(workspace, workspace->root);
    if (directory == NULL || mb_workspace_holds(workspace, directory))
        return NULL;
    for (const char *owner = mb_path_parent(workspace->arena, directory);
         !mb_workspace_is_too_wide(workspace, owner);
         owner = mb_path_parent(workspace->arena, owner))
        if (is_own(owner) && mb_git_is_directory(workspace->arena, owner) &&
            points_back(workspace, directory, mb_path_beneath(directory, owner)))
            return owner;
    return NULL;
}

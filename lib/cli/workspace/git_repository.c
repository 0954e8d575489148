/* What git may run from one repository: its hooks, and whatever its configuration leads to. */
#include "cli/workspace/git_config.h"
#include "cli/workspace/git_walk.h"

#include <fnmatch.h>

enum { CONFIG_FILES_MAX = 64 };

/* False if it is not all valid text. */
static bool read_config(struct walk *walk, struct mb_arena *arena, const char *path,
                        mb_git_entries *entries)
{
    struct stat status;
    const char *text = walk->excess == NULL ? mb_workspace_read(arena, path) : NULL;
    bool valid = text != NULL && mb_git_config_parse(arena, text, entries);
    size_t size = stat(path, &status) == 0 ? (size_t)status.st_size : 0;
    size_t read = size < MB_FILE_BYTES_MAX ? size : MB_FILE_BYTES_MAX;
    return mb_git_walk_spend(walk, read / BYTES_PER_STEP + entries->count / ENTRIES_PER_STEP,
                             path) &&
           valid && size == strlen(text);
}

static void visit_hooks(struct walk *walk, const char *directory)
{
    struct mb_arena *arena = walk->workspace->arena;
    (void)mb_git_walk_protect(walk, directory);
    if (walk->excess != NULL)
        return;
    /* git can run a hook in a directory that cannot be listed. */
    if (access(directory, R_OK) < 0)
        mb_git_walk_watch(walk, directory);
    mb_strings names = mb_workspace_names(arena, directory);
    if (!mb_git_walk_spend(walk, names.count / ENTRIES_PER_STEP, directory))
        return;
    MB_EACH(name, &names) {
        struct stat status;
        const char *hook = mb_path_join(arena, directory, *name);
        if (strchr(*name, '.') != NULL || lstat(hook, &status) < 0 || S_ISDIR(status.st_mode))
            continue;
        /* A hook is often a link to a script in the tree, and a deny follows links. */
        if (S_ISLNK(status.st_mode))
            (void)mb_git_walk_protect(walk, hook);
        if (mb_git_walk_spend(walk, 1, directory))
            mb_git_walk_watch(walk, hook);
    }
}

/* Protects the files that `config` includes, and the hooks that any of them names. */
static void follow_config(struct walk *walk, const char *config, const char *top)
{
    struct mb_workspace *workspace = walk->workspace;
    struct mb_arena *arena = workspace->arena;
    mb_strings files = {0};
    MB_PUSH(arena, &files, config);
    for (size_t i = 0; i < files.count && walk->excess == NULL; i++) {
        MB_SCOPED_ARENA(parsed);
        mb_git_entries entries = {0};
        const char *file = files.items[i];
        (void)read_config(walk, &parsed, file, &entries);
        MB_EACH(entry, &entries) {
            if (!mb_git_walk_spend(walk, files.count > CONFIG_FILES_MAX ? STEPS_MAX : 0, config))
                return;
            if (mb_equal(entry->key, "core.hookspath") && entry->value && entry->value[0] != '\0')
                visit_hooks(walk,
                            mb_workspace_path(workspace, top, mb_arena_copy(arena, entry->value)));
            if (!mb_git_entry_is_include(*entry))
                continue;
            const char *included = mb_workspace_path(workspace, mb_path_parent(arena, file),
                                                     mb_arena_copy(arena, entry->value));
            (void)mb_git_walk_protect(walk, included);
            mb_git_walk_watch(walk, included);
            MB_PUSH(arena, &files, included);
        }
    }
}

/* Relative hook paths start at `top`: the working tree, or a bare repository itself. */
static void visit_repository(struct walk *walk, const char *directory, const char *top)
{
    struct mb_workspace *workspace = walk->workspace;
    struct mb_arena *arena = workspace->arena;
    const char *parent = mb_path_parent(arena, directory);
    follow_config(walk, mb_path_join(arena, directory, "config"), top);
    follow_config(walk, mb_path_join(arena, directory, "config.worktree"), top);
    if (mb_equal(mb_path_base(parent), "worktrees"))
        follow_config(walk, mb_path_join(arena, mb_path_parent(arena, parent), "config"), top);
    MB_EACH(hooks, &workspace->hook_paths)
        visit_hooks(walk, mb_workspace_path(workspace, top, *hooks));
}

static bool stays_inside(const struct walk *walk, const char *path)
{
    const struct mb_workspace *workspace = walk->workspace;
    const char *real = path != NULL ? mb_workspace_resolve(workspace, path, NULL) : NULL;
    return real != NULL && mb_workspace_holds(workspace, real) &&
           mb_path_beneath(real, workspace->homes) == NULL;
}

/* Does it hold only what `git init`, `git clone` and `git submodule` write? */
static bool is_plain_config(struct walk *walk, const char *directory, const char *config)
{
    static const char plain[] =
        "@(core.@(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|symlinks)|"
        "remote.*.@(mirror|tagopt))";
    struct mb_arena *arena = walk->workspace->arena;
    mb_git_entries entries = {0};
    MB_SCOPED_ARENA(parsed);
    if (!read_config(walk, &parsed, config, &entries))
        return false;
    MB_EACH(entry, &entries)
        if (!mb_git_entry_is_routine(*entry) && fnmatch(plain, entry->key, FNM_EXTMATCH) != 0 &&
            !(mb_equal(entry->key, "core.worktree") && entry->value != NULL &&
              stays_inside(walk, mb_path_join(arena, directory, entry->value))))
            return false;
    return true;
}

static bool is_protected_config(const struct mb_workspace *workspace, const char *config)
{
    MB_EACH(known, &workspace->configs)
        if (mb_equal(*known, config))
            return true;
    return false;
}

void mb_git_visit_directory(struct walk *walk, const char *directory)
{
    struct mb_workspace *workspace = walk->workspace;
    struct mb_arena *arena = workspace->arena;
    const char *config = mb_path_join(arena, directory, "config");
    if (mb_git_walk_protect(walk, config) &&
        mb_git_walk_protect(walk, mb_arena_format(arena, "%s" MB_DRAFT_ENDING, config)))
        MB_PUSH(arena, &workspace->configs, config);
    /* A deny goes by name, so it does not stop a write through a hard link. */
    struct stat status;
    if ((stat(config, &status) == 0 && status.st_nlink > 1) ||
        mb_watched_before_run(workspace, config) ||
        (!is_protected_config(workspace, config) && !is_plain_config(walk, directory, config)))
        mb_git_walk_watch(walk, config);
    const char *own_config = mb_path_join(arena, directory, "config.worktree");
    (void)mb_git_walk_protect(walk, own_config);
    mb_git_walk_watch(walk, own_config);

    const char *common = mb_path_join(arena, directory, "commondir");
    const char *text = mb_workspace_read(arena, common);
    (void)mb_git_walk_protect(walk, common);
    if (text == NULL || !mb_equal(text, "../..\n") ||
        !mb_ends_with(mb_path_parent(arena, directory), "/worktrees") ||
        !mb_git_is_directory(arena, mb_path_join(arena, directory, "../..")))
        mb_git_walk_watch(walk, common);
    (void)mb_git_walk_protect(walk, mb_path_join(arena, directory, "gitdir"));
    mb_git_walk_watch(walk, mb_path_join(arena, directory, "rebase-merge/git-rebase-todo"));
    visit_hooks(walk, mb_path_join(arena, directory, "hooks"));
    if (!mb_equal(mb_path_base(directory), ".git"))
        visit_repository(walk, directory, directory);
}

void mb_git_visit_dot_git(struct walk *walk, const char *top, bool is_directory)
{
    const char *name = mb_path_join(walk->workspace->arena, top, ".git");
    const char *directory = mb_git_directory_of(walk->workspace, top);
    /* A directory keeps its name anyway, since there are denied names beneath it. */
    if (!is_directory)
        (void)mb_git_walk_protect(walk, name);
    if (!is_directory && !stays_inside(walk, directory))
        mb_git_walk_watch(walk, name);
    if (directory != NULL)
        visit_repository(walk, directory, top);
}

void mb_git_visit_outer_root(struct walk *walk, const char *top)
{
    const char *directory = mb_git_directory_of(walk->workspace, top);
    if (directory == NULL)
        return;
    visit_hooks(walk, mb_path_join(walk->workspace->arena, directory, "hooks"));
    visit_repository(walk, directory, top);
}

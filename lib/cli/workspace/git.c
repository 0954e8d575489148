/* What runs later, outside the box. One walk of the tree before the run write-protects it in each
 * git directory. Another walk afterwards finds what is new. */
#include "cli/workspace/internal.h"

#include "base/quote.h"
#include "cli/workspace/git_config.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { DEPTH_MAX = 200, CONFIG_FILES_MAX = 64, NAMES_SHOWN = 20 };
/* A step is a protected name, a hook, or a piece of a configuration file. */
enum { STEPS_MAX = 50000, BYTES_PER_STEP = 4096, ENTRIES_PER_STEP = 64 };

struct walk {
    struct mb_workspace *workspace;
    bool protects; /* it is the first walk */
    mb_strings patterns;
    mb_watched_files found;
    size_t steps;
    const char *excess; /* where the walk gave up, or NULL */
};

/* Planted files could otherwise keep mapbox busy without end, outside every limit of the box. */
static bool spend(struct walk *walk, size_t steps, const char *path)
{
    if (walk->excess == NULL && (walk->steps += steps) > STEPS_MAX)
        walk->excess = path;
    return walk->excess == NULL;
}

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct mb_watched *)a)->path, ((const struct mb_watched *)b)->path);
}

/* The file as the first walk saw it; NULL if that did not watch it. */
static const struct mb_watched *before_run(const struct mb_workspace *workspace, const char *path)
{
    const mb_watched_files *files = &workspace->watched;
    struct mb_watched key = {path};
    return files->count > 0 ? bsearch(&key, files->items, files->count, sizeof key, compare) : NULL;
}

/* False if it is not all valid text. */
static bool read_config(struct walk *walk, struct mb_arena *arena, const char *path,
                        mb_git_entries *entries)
{
    struct stat status;
    const char *text = walk->excess == NULL ? mb_workspace_read(arena, path) : NULL;
    bool valid = text != NULL && mb_git_config_parse(arena, text, entries);
    size_t size = stat(path, &status) == 0 ? (size_t)status.st_size : 0;
    size_t read = size < MB_FILE_BYTES_MAX ? size : MB_FILE_BYTES_MAX;
    return spend(walk, read / BYTES_PER_STEP + entries->count / ENTRIES_PER_STEP, path) && valid &&
           size == strlen(text);
}

static void watch(struct walk *walk, const char *path)
{
    struct mb_arena *arena = walk->workspace->arena;
    struct stat status;
    if (stat(path, &status) < 0 && lstat(path, &status) < 0)
        return;
    const char *version = mb_arena_format(arena, "%ju %jd %jd.%ld", (uintmax_t)status.st_ino,
                                          (intmax_t)status.st_size, (intmax_t)status.st_ctime,
                                          status.st_ctim.tv_nsec);
    MB_PUSH(arena, &walk->found, (struct mb_watched){mb_arena_copy(arena, path), version});
}

static bool protect(struct walk *walk, const char *path)
{
    size_t links = mb_workspace_links_above(walk->workspace, path).count;
    return spend(walk, 1 + links, path) && walk->protects &&
           mb_workspace_deny_write(walk->workspace, path);
}

static void visit_hooks(struct walk *walk, const char *directory)
{
    struct mb_arena *arena = walk->workspace->arena;
    (void)protect(walk, directory);
    if (walk->excess != NULL)
        return;
    /* git can run a hook in a directory that cannot be listed. */
    if (access(directory, R_OK) < 0)
        watch(walk, directory);
    mb_strings names = mb_workspace_names(arena, directory);
    if (!spend(walk, names.count / ENTRIES_PER_STEP, directory))
        return;
    MB_EACH(name, &names) {
        struct stat status;
        const char *hook = mb_path_join(arena, directory, *name);
        if (strchr(*name, '.') != NULL || lstat(hook, &status) < 0 || S_ISDIR(status.st_mode))
            continue;
        /* A hook is often a link to a script in the tree, and a deny follows links. */
        if (S_ISLNK(status.st_mode))
            (void)protect(walk, hook);
        if (spend(walk, 1, directory))
            watch(walk, hook);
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
            if (!spend(walk, files.count > CONFIG_FILES_MAX ? STEPS_MAX : 0, config))
                return;
            if (mb_equal(entry->key, "core.hookspath") && entry->value && entry->value[0] != '\0')
                visit_hooks(walk,
                            mb_workspace_path(workspace, top, mb_arena_copy(arena, entry->value)));
            if (!mb_git_entry_is_include(*entry))
                continue;
            const char *included = mb_workspace_path(workspace, mb_path_parent(arena, file),
                                                     mb_arena_copy(arena, entry->value));
            (void)protect(walk, included);
            watch(walk, included);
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

static void visit_git_directory(struct walk *walk, const char *directory)
{
    struct mb_workspace *workspace = walk->workspace;
    struct mb_arena *arena = workspace->arena;
    const char *config = mb_path_join(arena, directory, "config");
    if (protect(walk, config) &&
        protect(walk, mb_arena_format(arena, "%s" MB_DRAFT_ENDING, config)))
        MB_PUSH(arena, &workspace->configs, config);
    /* A deny goes by name, so it does not stop a write through a hard link. */
    struct stat status;
    if ((stat(config, &status) == 0 && status.st_nlink > 1) || before_run(workspace, config) ||
        (!is_protected_config(workspace, config) && !is_plain_config(walk, directory, config)))
        watch(walk, config);
    const char *own_config = mb_path_join(arena, directory, "config.worktree");
    (void)protect(walk, own_config);
    watch(walk, own_config);

    const char *common = mb_path_join(arena, directory, "commondir");
    const char *text = mb_workspace_read(arena, common);
    (void)protect(walk, common);
    if (text == NULL || !mb_equal(text, "../..\n") ||
        !mb_ends_with(mb_path_parent(arena, directory), "/worktrees") ||
        !mb_git_is_directory(arena, mb_path_join(arena, directory, "../..")))
        watch(walk, common);
    (void)protect(walk, mb_path_join(arena, directory, "gitdir"));
    watch(walk, mb_path_join(arena, directory, "rebase-merge/git-rebase-todo"));
    visit_hooks(walk, mb_path_join(arena, directory, "hooks"));
    if (!mb_equal(mb_path_base(directory), ".git"))
        visit_repository(walk, directory, directory);
}

static void visit_dot_git(struct walk *walk, const char *top, bool is_directory)
{
    const char *name = mb_path_join(walk->workspace->arena, top, ".git");
    const char *directory = mb_git_directory_of(walk->workspace, top);
    /* A directory keeps its name anyway, since there are denied names beneath it. */
    if (!is_directory)
        (void)protect(walk, name);
    if (!is_directory && !stays_inside(walk, directory))
        watch(walk, name);
    if (directory != NULL)
        visit_repository(walk, directory, top);
}

static void match_patterns(struct walk *walk, const char *directory, const char *name)
{
    struct mb_arena *arena = walk->workspace->arena;
    MB_EACH(pattern, &walk->patterns) {
        if ((*pattern)[0] != name[0] || !mb_starts_with(*pattern, name))
            continue;
        const char *rest = *pattern + strlen(name), *path = mb_path_join(arena, directory, name);
        /* Packages ship their authors' editor settings, and nobody opens them as projects. */
        if (strstr(path + strlen(walk->workspace->root), "/node_modules/") != NULL)
            return;
        if (*rest == '\0')
            watch(walk, path);
        mb_strings names = *rest == '/' ? mb_workspace_names(arena, path) : (mb_strings){0};
        MB_EACH(inner, &names)
            if (fnmatch(rest + 1, *inner, 0) == 0)
                watch(walk, mb_path_join(arena, path, *inner));
    }
}

static bool is_outside_git(const struct mb_workspace *workspace, const char *path)
{
    return workspace->git_directory != NULL && mb_path_beneath(path, workspace->git_directory);
}

/* No walk looks into HOME, where a link such as .git/modules/NAME could keep a git directory. */
static void visit_link(struct walk *walk, const char *path)
{
    const struct mb_workspace *workspace = walk->workspace;
    if (strstr(path, "/.git/") == NULL && !is_outside_git(workspace, path))
        return;
    const char *real = mb_workspace_resolve(workspace, path, NULL);
    if (spend(walk, 1, path) && (real == NULL || mb_path_beneath(real, workspace->homes) != NULL))
        watch(walk, path);
}

struct listing {
    struct walk *walk;
    const char *path;
    int fd, depth;
    bool has_head, has_config;
};

static void visit(struct walk *walk, int parent, const char *name, const char *path, int depth);

static int visit_entry(void *context, const struct dirent *entry)
{
    struct listing *listing = context;
    struct walk *walk = listing->walk;
    const char *name = entry->d_name;
    struct stat status;
    int type = entry->d_type;
    if (type == DT_UNKNOWN && fstatat(listing->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        type = IFTODT(status.st_mode);
    bool is_directory = type == DT_DIR;
    listing->has_head |= mb_equal(name, "HEAD");
    listing->has_config |= !is_directory && (mb_equal(name, "config") || mb_equal(name, "gitdir"));
    if (mb_equal(name, ".git"))
        visit_dot_git(walk, listing->path, is_directory);
    if (mb_path_beneath(listing->path, walk->workspace->root) != NULL)
        match_patterns(walk, listing->path, name);
    if (type == DT_LNK)
        visit_link(walk, mb_path_join(walk->workspace->arena, listing->path, name));
    if (is_directory)
        visit(walk, listing->fd, name, mb_path_join(walk->workspace->arena, listing->path, name),
              listing->depth + 1);
    return 0;
}

static void visit(struct walk *walk, int parent, const char *name, const char *path, int depth)
{
    MB_OWNED_FD fd =
        mb_checked(openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct listing listing = {walk, path, fd, depth};
    if (fd == -ENOENT || walk->excess != NULL)
        return;
    /* A run could close a directory with chmod(2) to hide a repository from the next walk, and open
     * it again in the next run. So what cannot be examined cannot be written. */
    if (fd < 0 || depth > DEPTH_MAX || strlen(path) > PATH_MAX - 2 * NAME_MAX ||
        faccessat(fd, ".", R_OK | X_OK, 0) < 0 || mb_dir_list(fd, visit_entry, &listing) < 0) {
        (void)protect(walk, path);
        watch(walk, path);
        return;
    }
    /* It could also move HEAD away for one run, so inside .git a protected file is proof enough. */
    bool in_git = strstr(path, "/.git/modules/") || strstr(path, "/.git/worktrees/") ||
                  is_outside_git(walk->workspace, path);
    if (mb_ends_with(path, "/.git") || (in_git && listing.has_config) ||
        (listing.has_head && mb_git_is_directory(walk->workspace->arena, path)))
        visit_git_directory(walk, path);
}

/* Its hooks and includes may lie in this root. */
static void visit_outer_root(struct walk *walk, const char *top)
{
    const char *directory = mb_git_directory_of(walk->workspace, top);
    if (directory == NULL)
        return;
    visit_hooks(walk, mb_path_join(walk->workspace->arena, directory, "hooks"));
    visit_repository(walk, directory, top);
}

static struct walk walk_all(struct mb_workspace *workspace, bool protects)
{
    struct walk walk = {workspace, protects, mb_workspace_list_words(workspace, "watch")};
    visit(&walk, AT_FDCWD, workspace->root, workspace->root, 0);
    if (workspace->git_directory != NULL)
        visit(&walk, AT_FDCWD, workspace->git_directory, workspace->git_directory, 0);
    MB_EACH(top, &workspace->outer_roots)
        visit_outer_root(&walk, *top);
    if (walk.found.count > 0)
        qsort(walk.found.items, walk.found.count, sizeof *walk.found.items, compare);
    return walk;
}

int mb_workspace_git_protect(struct mb_workspace *workspace, struct mb_err *err)
{
    MB_EACH(file, &workspace->git_files)
        (void)mb_workspace_deny_write(workspace, *file);
    struct walk walk = walk_all(workspace, true);
    workspace->watched = walk.found;
    if (walk.excess == NULL)
        return 0;
    (void)mb_refuse(err, MB_NOWHERE,
                    "there are too many repositories, hooks or includes to protect, at %s",
                    walk.excess);
    return mb_hint(err, "an earlier run may have made them; look before you run git there");
}

void mb_workspace_git_report(struct mb_workspace *workspace, FILE *log)
{
    struct walk walk = walk_all(workspace, false);
    mb_watched_files after = walk.found;
    if (walk.excess != NULL)
        mb_say(log, "too many repositories, hooks or includes to check what may run later, at %s",
               walk.excess);
    const char *names = "";
    size_t count = 0;
    MB_EACH(file, &after) {
        const struct mb_watched *old = before_run(workspace, file->path);
        if ((old != NULL && mb_equal(old->version, file->version)) ||
            (file > after.items && compare(file - 1, file) == 0) || ++count > NAMES_SHOWN)
            continue;
        const char *inside = mb_path_beneath(file->path, workspace->root);
        names = mb_arena_format(
            workspace->arena, "%s %s", names,
            mb_quote_for_shell(workspace->arena, inside && *inside ? inside + 1 : file->path));
    }
    if (count > NAMES_SHOWN)
        names = mb_arena_format(workspace->arena, "%s and %zu more", names, count - NAMES_SHOWN);
    /* The names are quoted already, and mb_say would cut a long line short. */
    if (count > 0)
        fprintf(log, "mapbox: new or changed, and may run later outside the box:%s\n", names);
}

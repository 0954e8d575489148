/* What runs later, outside the box. One walk of the tree before the run write-protects it in each
 * git directory. Another walk afterwards finds what is new. */
#include "base/quote.h"
#include "cli/workspace/git_walk.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { DEPTH_MAX = 200, NAMES_SHOWN = 20 };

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
            mb_git_walk_watch(walk, path);
        mb_strings names = *rest == '/' ? mb_workspace_names(arena, path) : (mb_strings){0};
        MB_EACH(inner, &names)
            if (fnmatch(rest + 1, *inner, 0) == 0)
                mb_git_walk_watch(walk, mb_path_join(arena, path, *inner));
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
    if (mb_git_walk_spend(walk, 1, path) &&
        (real == NULL || mb_path_beneath(real, workspace->homes) != NULL))
        mb_git_walk_watch(walk, path);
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
        mb_git_visit_dot_git(walk, listing->path, is_directory);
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
        (void)mb_git_walk_protect(walk, path);
        mb_git_walk_watch(walk, path);
        return;
    }
    /* It could also move HEAD away for one run, so inside .git a protected file is proof enough. */
    bool in_git = strstr(path, "/.git/modules/") || strstr(path, "/.git/worktrees/") ||
                  is_outside_git(walk->workspace, path);
    if (mb_ends_with(path, "/.git") || (in_git && listing.has_config) ||
        (listing.has_head && mb_git_is_directory(walk->workspace->arena, path)))
        mb_git_visit_directory(walk, path);
}

static struct walk walk_all(struct mb_workspace *workspace, bool protects)
{
    struct walk walk = {workspace, protects, mb_workspace_list_words(workspace, "watch")};
    visit(&walk, AT_FDCWD, workspace->root, workspace->root, 0);
    if (workspace->git_directory != NULL)
        visit(&walk, AT_FDCWD, workspace->git_directory, workspace->git_directory, 0);
    MB_EACH(top, &workspace->outer_roots)
        mb_git_visit_outer_root(&walk, *top);
    if (walk.found.count > 0)
        qsort(walk.found.items, walk.found.count, sizeof *walk.found.items, mb_watched_compare);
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
        const struct mb_watched *old = mb_watched_before_run(workspace, file->path);
        if ((old != NULL && mb_equal(old->version, file->version)) ||
            (file > after.items && mb_watched_compare(file - 1, file) == 0) ||
            ++count > NAMES_SHOWN)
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

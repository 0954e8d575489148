/* What a walk records: the files that it protects or watches, and the work that it has done. */
#include "cli/workspace/git_walk.h"

#include <stdlib.h>

bool mb_git_walk_spend(struct walk *walk, size_t steps, const char *path)
{
    if (walk->excess == NULL && (walk->steps += steps) > STEPS_MAX)
        walk->excess = path;
    return walk->excess == NULL;
}

int mb_watched_compare(const void *a, const void *b)
{
    return strcmp(((const struct mb_watched *)a)->path, ((const struct mb_watched *)b)->path);
}

const struct mb_watched *mb_watched_before_run(const struct mb_workspace *workspace,
                                               const char *path)
{
    const mb_watched_files *files = &workspace->watched;
    struct mb_watched key = {path};
    return files->count > 0
               ? bsearch(&key, files->items, files->count, sizeof key, mb_watched_compare)
               : NULL;
}

void mb_git_walk_watch(struct walk *walk, const char *path)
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

bool mb_git_walk_protect(struct walk *walk, const char *path)
{
    size_t links = mb_workspace_links_above(walk->workspace, path).count;
    return mb_git_walk_spend(walk, 1 + links, path) && walk->protects &&
           mb_workspace_deny_write(walk->workspace, path);
}

/* Private to git.c, git_repository.c and git_walk.c: one walk of a workspace's tree. */
#ifndef MB_CLI_WORKSPACE_GIT_WALK_H
#define MB_CLI_WORKSPACE_GIT_WALK_H

#include "cli/workspace/internal.h"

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

/* ---- git_walk.c ---- */

/* Planted files could otherwise keep mapbox busy without end, outside every limit of the box. */
bool mb_git_walk_spend(struct walk *walk, size_t steps, const char *path);
int mb_watched_compare(const void *a, const void *b);
/* The file as the first walk saw it; NULL if that did not watch it. */
const struct mb_watched *mb_watched_before_run(const struct mb_workspace *workspace,
                                               const char *path);
/* Records the file's version, if it exists. */
void mb_git_walk_watch(struct walk *walk, const char *path);
/* In the first walk, denies writing to it. Returns whether that name is now denied. */
bool mb_git_walk_protect(struct walk *walk, const char *path);

/* ---- git_repository.c ---- */

void mb_git_visit_directory(struct walk *walk, const char *directory);
void mb_git_visit_dot_git(struct walk *walk, const char *top, bool is_directory);
/* Its hooks and includes may lie in this root. */
void mb_git_visit_outer_root(struct walk *walk, const char *top);

#endif

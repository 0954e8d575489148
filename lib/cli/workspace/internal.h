/* What the steps that prepare a workspace share. An earlier run may have planted anything in the
 * root, in its git directory and in HOME, so nothing that is read there may add a right. */
#ifndef MB_CLI_WORKSPACE_INTERNAL_H
#define MB_CLI_WORKSPACE_INTERNAL_H

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/workspace/workspace.h"

/* A file that something will run outside the box, and what tells one version from the next. */
struct mb_watched {
    const char *path, *version;
};
typedef MB_LIST(struct mb_watched) mb_watched_files;

/* All paths are absolute and resolved. */
struct mb_workspace {
    struct mb_arena *arena;
    struct mb_run_spec *spec;
    struct mb_request request; /* the caller's, with the saved shorthands */
    const char *user_home;
    const char *homes;         /* the directory that holds every workspace's HOME */
    const char *root, *home;   /* NULL if the run has no workspace */
    const char *git_directory; /* the one outside the root that comes with it, or NULL */
    mb_strings outer_roots;    /* the repositories above the root: a run in one can make a root */
    MB_LIST(mb_strings) list;  /* the lines of boxes/workspace.list */
    mb_strings git_files;      /* the user's and the system's git configuration */
    mb_strings hook_paths;     /* each core.hooksPath in those */
    mb_strings configs;        /* the repositories' `config` files that are write-protected */
    mb_watched_files watched;  /* as they were before the run */
};

/* ---- files.c ---- */

/* Follows the links in an absolute path, whose end need not exist; NULL for a loop. `*planted` is
 * set if one of the links lies where this workspace, or one around it, may write. */
const char *mb_workspace_resolve(const struct mb_workspace *workspace, const char *path,
                                 bool *planted);
/* The same, but NULL if it leads through such a link. */
const char *mb_workspace_trusted_path(const struct mb_workspace *workspace, const char *path);
/* The links that stand for directories on the way to `path`, and that this workspace may write. */
mb_strings mb_workspace_links_above(const struct mb_workspace *workspace, const char *path);
/* Is the resolved path in the root, in its git directory or in any workspace's HOME? */
bool mb_workspace_holds(const struct mb_workspace *workspace, const char *path);
/* The text of a regular file of at most 1 MiB; NULL for anything else, or if `path` is NULL. */
char *mb_workspace_read(struct mb_arena *arena, const char *path);
/* `name` as seen from `directory`, where a leading ~/ is the user's home. */
const char *mb_workspace_path(const struct mb_workspace *workspace, const char *directory,
                              const char *name);
/* The sorted names in a directory; none if it cannot be listed. */
mb_strings mb_workspace_names(struct mb_arena *arena, const char *directory);
bool mb_workspace_has(struct mb_arena *arena, const char *directory, const char *name);
/* Sets `*path` to the name in `directory` that belongs to this root and to no other. */
int mb_workspace_reserve(const struct mb_workspace *workspace, const char *directory,
                         const char **path, struct mb_err *err);
/* Replaces the file `name` beneath `directory` in one step, and follows no link on the way. */
int mb_workspace_write(struct mb_arena *arena, const char *directory, const char *name,
                       const char *text, struct mb_err *err);

/* ---- list.c: boxes/workspace.list ---- */

int mb_workspace_list_read(struct mb_workspace *workspace, struct mb_err *err);
/* The words of all the lines that start with `keyword`. */
mb_strings mb_workspace_list_words(const struct mb_workspace *workspace, const char *keyword);
/* Is `name` among those words, and not the name of a secret? */
bool mb_workspace_list_allows(const struct mb_workspace *workspace, const char *keyword,
                              const char *name);

/* ---- root.c ---- */

int mb_workspace_find_root(const struct mb_workspace *workspace, const char **root,
                           struct mb_err *err);
/* The value for `outer_roots`. */
mb_strings mb_workspace_outer_roots(const struct mb_workspace *workspace);
/* Is it the home or above, a system directory, or one that everybody shares? */
bool mb_workspace_is_too_wide(const struct mb_workspace *workspace, const char *directory);
int mb_workspace_check_root(const struct mb_workspace *workspace, const char *root,
                            struct mb_err *err);
/* The absolute directories on the caller's PATH, as written. */
mb_strings mb_workspace_search_path(const struct mb_workspace *workspace);
bool mb_git_is_directory(struct mb_arena *arena, const char *path);
/* The git directory that `top`/.git is or names, resolved; NULL if there is none. */
const char *mb_git_directory_of(const struct mb_workspace *workspace, const char *top);
/* The value for `git_directory`. */
const char *mb_git_outside_directory(const struct mb_workspace *workspace);

/* ---- The steps that add to the box, each in the file of its name ---- */

int mb_workspace_saved_load(struct mb_workspace *workspace, struct mb_err *err);
int mb_workspace_saved_add(const struct mb_workspace *workspace, mb_shorthands shorthands,
                           struct mb_err *err);
/* Also fills in `git_files` and `hook_paths`. */
int mb_workspace_settings_write(struct mb_workspace *workspace, struct mb_err *err);
void mb_workspace_toolchains_grant(struct mb_workspace *workspace);
void mb_workspace_variables_pass(struct mb_workspace *workspace);
/* Denies writing to what git runs, and fills in `configs` and `watched`. */
int mb_workspace_git_protect(struct mb_workspace *workspace, struct mb_err *err);
/* After the run, names in one line the new things that will run later. */
void mb_workspace_git_report(struct mb_workspace *workspace, FILE *log);

/* ---- lines.c ---- */

extern const struct mb_loc mb_workspace_git_rule;

void mb_workspace_add_path(const struct mb_workspace *workspace, bool allow, unsigned rights,
                           const char *path, const struct mb_loc *why);
/* Denies writing, but for what the user has granted by this name or by one beneath it. Returns
 * whether the name itself is denied. */
bool mb_workspace_deny_write(const struct mb_workspace *workspace, const char *path);
/* The box's own putenv lines, and the user's, override this one. */
void mb_workspace_add_variable(const struct mb_workspace *workspace, const char *name,
                               const char *value);
/* Refuses an --ro or --rw that leads out of the workspace through a link in it. */
int mb_workspace_check_shorthands(const struct mb_workspace *workspace, struct mb_err *err);
/* Refuses a program that does so, unless the box may read it anyway. */
int mb_workspace_check_program(const struct mb_workspace *workspace, struct mb_err *err);

/* ---- variables.c ---- */

/* `text` with the user and password taken out of every URL in it. */
char *mb_without_url_credentials(struct mb_arena *arena, const char *text);
/* The same for a proxy, which may also be written as user:password@host, with no scheme. */
char *mb_without_proxy_credentials(struct mb_arena *arena, const char *value);

#endif

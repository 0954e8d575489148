/* How a world differs from the real files. */
#ifndef MB_WORLD_CHANGES_H
#define MB_WORLD_CHANGES_H

#include "world/world.h"

/* A commit writes each file under this prefix in its target directory, and then renames it. */
#define MB_STAGE_PREFIX ".mapbox-commit-"

enum mb_change_kind {
    MB_UNCHANGED, /* an equal copy, or a directory that leads to a change */
    MB_ADDED,
    MB_MODIFIED,
    MB_REMOVED,
};

struct mb_change {
    const char *path;
    enum mb_change_kind kind;
    struct stat own, real; /* st_mode is 0 where there is no file */
    bool same_content;     /* both exist, and at most their metadata differ */
    bool new_attributes;   /* a run changed those of a directory that was there before */
    bool hides;            /* it is, or lies in, a directory that hides all of the real one */
    bool too_deep;         /* it holds a name whose path is too long */
    int64_t born;          /* when the world's file was made, if that is known; else 0 */
    bool conflict;         /* the real file is not the one that the world started from */
    bool unseen;           /* the world's runs could not see the real file (home.h) */
    const char *effect;    /* what it does later, if that is known (startup.h); else NULL */
    bool splits;           /* it was written in place, and the real file has other hard links */
    uint64_t own_attributes, real_attributes; /* their hashes, if both are directories; else 0 */
    const struct mb_change *source; /* in a commit: the real file that it was renamed from */
};
/* A directory comes just before what it holds. */
typedef MB_LIST(struct mb_change) mb_changes;

/* scan.c: compares the two as they are now. It costs what the world holds and removes. `left` gets
 * the directories of private siblings that a run or a context left in the world. */
int mb_changes_list(const struct mb_world *world, mb_changes *changes, mb_strings *left,
                    struct mb_err *err);
/* The order of a scan. */
int mb_changes_order(const char *a, const char *b);

/* conflicts.c: lists the changes, marks those whose real file has changed too, and brings the
 * manifest in memory up to date. The world must not be mounted. */
int mb_changes_scan(struct mb_world *world, mb_changes *changes, struct mb_err *err);
size_t mb_changes_count(const mb_changes *changes);

/* links.c: is `own` the overlay's copy of a real file that has other hard links? */
bool mb_links_is_copy(const struct mb_change *change, int own);
/* Sets `splits` for such a copy that was renamed, and written or given another mode. */
void mb_links_find_splits(const struct mb_world *world, const mb_changes *changes);
/* Sets each change's `source`. */
void mb_links_find_sources(struct mb_arena *arena, const mb_changes *changes);

/* commit.c: makes the changes real, or those at and beneath `paths`, which are clean. Progress and
 * conflicts go to `log`. */
int mb_world_commit(struct mb_world *world, const mb_strings *paths, FILE *log, struct mb_err *err);
/* Removes what a commit that was killed had prepared. */
void mb_world_clear_stages(const struct mb_world *world, const mb_changes *changes);

/* show.c, patch.c */
const char *mb_change_word(const struct mb_change *change);
/* A line for each, which starts with `prefix`. */
void mb_changes_print(const mb_changes *changes, const char *prefix, FILE *out);
int mb_changes_print_json(const struct mb_world *world, const mb_changes *changes, FILE *out,
                          struct mb_err *err);
/* To standard output, with paths that start at `cwd` if all are beneath it, and else at /. */
int mb_changes_print_patch(const struct mb_world *world, const mb_changes *changes, const char *cwd,
                           struct mb_err *err);

static inline bool mb_same_type(mode_t a, mode_t b)
{
    return (a & S_IFMT) == (b & S_IFMT);
}

#endif

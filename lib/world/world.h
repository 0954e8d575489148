/* A world: the changes that runs have made to files, kept apart from the real ones.
 *
 * Its `upper` directory holds each changed file under the file's own absolute path, in the form
 * that overlayfs writes. A run mounts parts of it over the world's *roots*, which are the real
 * directories that some run could write. mapbox-world(1) describes the format. */
#ifndef MB_WORLD_WORLD_H
#define MB_WORLD_WORLD_H

#include "base/arena.h"
#include "base/fd.h"

#include <stdint.h>

/* What a real file was when the world first changed it. */
struct mb_base {
    const char *path;
    uint64_t mode; /* 0 if there was none */
    /* A directory's size is the hash of its attributes, or 0 if that is not known. `changed` is 0
     * if other links can change it. */
    uint64_t inode, size, modified, changed;
    bool unsure; /* it may have changed after the world copied it */
};

struct mb_world {
    struct mb_arena *arena;
    const char *name;
    const char *state; /* mapbox's state directory, resolved */
    const char *path;  /* of the world's directory */
    int directory;     /* locked */
    int real;          /* the real root, with no world over it */
    bool temporary, is_new;
    mb_strings linked_access, linked_login; /* see mb_startup_follow_links */

    /* The manifest, which is stored in the file `ledger`. */
    mb_strings roots; /* none lies beneath another */
    MB_LIST(struct mb_base) bases;
    const char *home; /* resolved, if `mapbox try` made the world (home.h); else NULL */
    mb_strings shown; /* all of the home that runs see; none lies beneath another */
    int64_t since;    /* the start of a run whose changes have no bases yet; else 0 */
    bool committing;  /* a commit began, and may not have finished */
};

/* ---- files.c ---- */

/* Writes NAME.new and renames it to `name`, so that a kill leaves the old file or the new one,
 * whole. Returns 0 or -errno. */
int mb_world_replace_file(int directory, const char *name, const char *bytes, size_t size);
/* An O_PATH descriptor for the world's own copy of `path`, in `upper`; or -errno. */
int mb_world_open_upper(const struct mb_world *world, const char *path);
bool mb_world_is_root(const struct mb_world *world, const char *path);

/* ---- store.c ---- */

/* Opens and locks a world, before any is mounted. `state_home` may be NULL, which is an error. */
int mb_world_open(struct mb_arena *arena, const char *state_home, const char *name, bool make,
                  struct mb_world *world, struct mb_err *err);
/* A world with no name. If its process is killed, the next one that is made removes it. */
int mb_world_make_temporary(struct mb_arena *arena, const char *state_home, struct mb_world *world,
                            struct mb_err *err);
/* Opens the copy of a world that lies at `path` within another. */
int mb_world_open_copy(const struct mb_world *owner, const char *path, struct mb_world *copy,
                       struct mb_err *err);
/* Copies the changes and the manifest to the directory `to`, which must hold neither. */
int mb_world_copy(const struct mb_world *world, int to, struct mb_err *err);
/* Makes runs see only `shown` of the home. A world that holds changes must see them already. */
int mb_world_limit_home(struct mb_world *world, const char *home, const mb_strings *shown,
                        struct mb_err *err);
/* Forgets every change. */
int mb_world_empty(struct mb_world *world, struct mb_err *err);
int mb_world_remove(struct mb_world *world, struct mb_err *err);
/* Sorted. */
mb_strings mb_world_names(struct mb_arena *arena, const char *state_home);

/* ---- manifest.c ---- */

int mb_manifest_read(struct mb_world *world, struct mb_err *err);
int mb_manifest_write(const struct mb_world *world, int directory, struct mb_err *err);

/* ---- caps.c ---- */

/* Enters a user namespace if need be, so that this process, which must have one thread, can read
 * and change its user's own files whatever their modes. With `mounts` it also gets a mount
 * namespace, or fails; without, it carries on if namespaces are unavailable. */
int mb_world_gain_caps(bool mounts, struct mb_err *err);

#endif

/* Private to the view's files. */
#ifndef MB_CORE_KERNEL_INTERNAL_H
#define MB_CORE_KERNEL_INTERNAL_H

#include "core/kernel/view.h"

/* The directory of the tmpfs that holds each mirror under its own path. */
#define MB_MIRRORS "mirrors"

/* How a name appears in the view. */
enum entry_type { UNKNOWN, ABSENT, BOUND, LINK, TEXT, MIRROR, SCRATCH, PROCESSES };

/* A directory whose entries are placed one by one. */
struct parent_dir {
    struct mb_view *view;
    const char *path;
    enum entry_type type; /* MIRROR, SCRATCH or PROCESSES */
    int shown;            /* as the program sees it */
    int mountpoints;      /* writable: where its mount points are made */
    bool fresh;           /* nothing has been placed in it yet */
    bool deep;            /* mirrors that are already there are brought up to date too */
};

/* ---- view.c ---- */

size_t mb_view_watches_max(void);
/* Sets `vfs`'s scratch space, which is made first unless the view is built. */
int mb_view_open_scratch(const struct mb_view *view, struct mb_vfs *vfs);

/* ---- mirror_update.c: the mounter's side of mb_view_update and mb_view_move ---- */

/* False if a change to this name shows without a mount. Needs no capability. */
bool mb_mirror_may_hold(struct mb_view *view, const char *path);
void mb_mirror_update(struct mb_view *view, const char *path);
void mb_mirror_move(struct mb_view *view, const char *from, const char *to);

/* ---- mirror.c ---- */

/* Makes every mirror hold just what the program may see now, but for /proc. */
int mb_mirror_all(struct mb_view *view);
/* Puts /proc in, once. */
int mb_mirror_processes(struct mb_view *view);

/* Looks `vnode` up, and says how its name should appear. If a `rename` line redirects the name,
 * `vnode` becomes the target. */
enum entry_type mb_mirror_wanted_type(struct mb_view *view, struct mb_vnode *vnode);
/* An O_PATH descriptor for the writable side of a mirror. */
int mb_mirror_open(const struct mb_view *view, const char *path);
int mb_mirror_make_mountpoint(const struct parent_dir *parent, const char *name, bool directory);
/* Makes one name appear as it should. */
int mb_mirror_show(const struct parent_dir *parent, const char *name);
/* Takes a name out of the view. unlinkat(2) cannot reach a real file here: `mountpoints` is the
 * tmpfs as seen without the bind mounts, so it holds only the empty files beneath them. */
int mb_mirror_remove_entry(const struct parent_dir *parent, const char *name);

#endif

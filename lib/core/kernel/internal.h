/* Private to the view: what its other files need of mirror.c. */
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

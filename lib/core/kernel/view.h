/* The view: a mount namespace in which only what the box grants exists, under its real name.
 *
 * A tree with one set of rights is bound whole. Any other directory is *mirrored*: a read-only
 * directory of the view's own, in which each visible entry is bound or mirrored in turn. What is
 * denied is simply absent. The process that builds the view keeps the real root, and must be the
 * first in new user, mount and pid namespaces. Functions return 0 or -errno. */
#ifndef MB_CORE_KERNEL_VIEW_H
#define MB_CORE_KERNEL_VIEW_H

#include "core/kernel/landlock.h"

struct mb_view {
    const struct mb_vfs *vfs;
    int root;  /* as the program sees it */
    int tmpfs; /* the writable file system behind every mirror and the scratch space */
    dev_t tmpfs_device;
    struct mb_landlock *landlock; /* while it is being built: takes a rule for each writable bind */
    const mb_inherited_fds *inherited;
    size_t watches_max;
    bool built;
    long budget;   /* how many more entries may be placed before the view is judged too large */
    bool watching; /* for outside changes in every mirror, not just in those that can be listed */
    MB_LIST(int) watches;
    pid_t watcher; /* whom they signal; 0 for this process */
    struct mb_arena *arena;
    int mounter;                         /* a socket */
    int (*start_mounter)(void *context); /* takes `vfs->context`; NULL once it has been called */
    int fault;                           /* -errno once the view can no longer be kept up to date */
};

/* Mounts the tmpfs, and a /proc for the new pid namespace. Creates `vfs`'s scratch space in the
 * tmpfs, limited to a little over `room` bytes unless that is UINT64_MAX. */
int mb_view_begin(struct mb_view *view, struct mb_arena *arena, struct mb_vfs *vfs, uint64_t room);

/* Fills in all but /proc, and adds to `landlock` what the program needs. */
int mb_view_build(struct mb_view *view, struct mb_landlock *landlock,
                  const mb_inherited_fds *inherited);

/* The same for /proc. The builder's child may do this while the builder does the rest. */
int mb_view_add_proc(struct mb_view *view, struct mb_landlock *landlock);

/* In the builder's child: chroots into the view. */
int mb_view_enter(const struct mb_view *view);

/* Once it is built, only the mounter (mounter.c) changes the view. This sends the tmpfs on
 * `socket`, and must come before the program starts. The mounter itself is started, with
 * `start_mounter`, only when a change first needs it. */
int mb_view_hand_over(struct mb_view *view, int socket);
/* The mounter: a single thread outside the namespaces of the process `builder`. It joins them, and
 * serves the other end of that socket, from which `tmpfs` came, until it closes. */
void mb_mounter_serve(struct mb_arena *arena, struct mb_vfs *vfs, pid_t builder, int tmpfs,
                      int socket);

/* The next four wait for the mounter, and set `fault` if it does not answer. */

/* Brings one name up to date, after the monitor made, replaced or removed it. */
void mb_view_update(struct mb_view *view, const char *path);
/* After rename(2) of a directory, and before mb_view_update: moves its mount to the new name, so
 * that processes whose current directory lies in it keep a valid path. */
void mb_view_move(struct mb_view *view, const char *from, const char *to);
/* Shows the slave of a pseudo-terminal that the monitor has just made. */
void mb_view_add_pty(struct mb_view *view, const char *path);
/* Brings every mirror up to date. From then on, an outside change in one raises MB_VIEW_SIGNAL. */
void mb_view_refresh(struct mb_view *view);
#define MB_VIEW_SIGNAL SIGUSR2

/* Before the builder exits: leaves the unmounting to the kernel, so that nobody waits for it. */
void mb_view_abandon(void);

/* An O_PATH descriptor for a clean path within the view, or -errno. */
static inline int mb_view_open_path(const struct mb_view *view, const char *path)
{
    return mb_open_path_under(view->root, path);
}

#endif

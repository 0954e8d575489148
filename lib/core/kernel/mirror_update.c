/* Following one change that the monitor made to a name in a mirror. */
#include "core/kernel/internal.h"

#include "core/kernel/caps.h"
#include "core/kernel/mounts.h"

#include <stdio.h>

static enum entry_type look_up_parent(struct mb_view *view, const char *path,
                                      struct mb_vnode *directory)
{
    snprintf(directory->path, sizeof directory->path, "%s", path);
    mb_path_pop(directory->path);
    return mb_mirror_wanted_type(view, directory);
}

bool mb_mirror_may_hold(struct mb_view *view, const char *path)
{
    MB_SCOPED_VNODE(directory);
    enum entry_type type = look_up_parent(view, path, &directory);
    return type == MIRROR || (type == SCRATCH && mb_decide(view->vfs->policy, path).node != NULL);
}

/* A parent_dir together with the descriptors that it borrows. */
struct owned_parent {
    struct parent_dir parent;
    struct mb_vnode directory;
};

static void owned_parent_drop(struct owned_parent *owned)
{
    mb_vnode_drop(&owned->directory);
    mb_fd_drop(&owned->parent.shown);
    mb_fd_drop(&owned->parent.mountpoints);
}

static bool open_parent(struct mb_view *view, const char *path, struct owned_parent *owned)
{
    struct mb_vnode *directory = &owned->directory;
    directory->fd = -1;
    enum entry_type type = look_up_parent(view, path, directory);
    owned->parent =
        (struct parent_dir){view, directory->path, type, .shown = -1, .mountpoints = -1};
    if (type != MIRROR && type != SCRATCH)
        return false;
    owned->parent.shown = mb_view_open_path(view, directory->path);
    owned->parent.mountpoints =
        type == MIRROR ? mb_mirror_open(view, directory->path) : mb_fd_give(&directory->fd);
    return owned->parent.shown >= 0 && owned->parent.mountpoints >= 0;
}

void mb_mirror_update(struct mb_view *view, const char *path)
{
    __attribute__((cleanup(owned_parent_drop))) struct owned_parent owned;
    if (open_parent(view, path, &owned) && mb_caps_use(MB_CAP_MOUNT) == 0)
        (void)mb_mirror_show(&owned.parent, mb_path_base(path));
    (void)mb_caps_use(0);
}

void mb_mirror_move(struct mb_view *view, const char *from, const char *to)
{
    __attribute__((cleanup(owned_parent_drop))) struct owned_parent owned;
    if (!open_parent(view, to, &owned) || owned.parent.type != MIRROR)
        return;
    const char *name = mb_path_base(to);
    MB_OWNED_FD mount = mb_view_open_path(view, from);
    if (mount >= 0 && mb_caps_use(MB_CAP_MOUNT) == 0) {
        (void)mb_mirror_remove_entry(&owned.parent, name);
        if (mb_mirror_make_mountpoint(&owned.parent, name, true) == 0)
            (void)mb_mount_attach(mount, owned.parent.shown, name);
    }
    (void)mb_caps_use(0);
}

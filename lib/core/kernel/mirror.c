/* Filling the view's mirrors (see view.h): for each name in one, compare what is mounted there with
 * what the policy allows, and mount, replace or remove to match. */
#include "core/kernel/internal.h"

#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/mounts.h"
#include "core/policy/plan.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/sysmacros.h>

#ifndef STATX_ATTR_MOUNT_ROOT
#define STATX_ATTR_MOUNT_ROOT 0x2000 /* from Linux 5.8 */
#endif

static int fill(const struct parent_dir *outer, const struct mb_vnode *directory,
                enum entry_type type);

static enum entry_type directory_type(const struct mb_policy *policy, const struct mb_vnode *vnode)
{
    const struct mb_node *node = vnode->verdict.node;
    if (node != NULL && node->marks & MB_PROCESSES)
        return PROCESSES;
    if (node != NULL && vnode->private_dir == node) {
        struct mb_verdict real = vnode->verdict;
        real.rights = 0;
        return mb_plan_has_plain_scratch(&real) ? SCRATCH : MIRROR;
    }
    if (vnode->private_dir != NULL)
        return BOUND;
    return mb_equal(vnode->path, "/") || mb_plan_mirrors(policy, &vnode->verdict) ? MIRROR : BOUND;
}

enum entry_type mb_mirror_wanted_type(struct mb_view *view, struct mb_vnode *vnode)
{
    int result = mb_vfs_lookup(view->vfs, vnode);
    if (result == -EMFILE || result == -ENFILE || result == -ENOMEM)
        return UNKNOWN;
    const struct mb_redirect *redirect = vnode->verdict.node ? vnode->verdict.node->redirect : NULL;
    if (redirect != NULL && redirect->target == NULL)
        return TEXT;
    if (redirect != NULL) {
        snprintf(vnode->path, sizeof vnode->path, "%s", redirect->target);
        return mb_vfs_lookup(view->vfs, vnode) == 0 && !S_ISLNK(vnode->status.st_mode) ? BOUND
                                                                                       : ABSENT;
    }
    if (vnode->fd < 0)
        return ABSENT;
    if (S_ISDIR(vnode->status.st_mode))
        return directory_type(view->vfs->policy, vnode);
    return S_ISLNK(vnode->status.st_mode) ? LINK : BOUND;
}

int mb_mirror_make_mountpoint(const struct parent_dir *parent, const char *name, bool directory)
{
    if (parent->type == PROCESSES)
        return 0;
    return mb_checked(directory ? mkdirat(parent->mountpoints, name, S_IRWXU)
                                : mknodat(parent->mountpoints, name, S_IFREG, 0));
}

static int allow_writing(const struct mb_view *view, const struct mb_vnode *vnode)
{
    if (view->landlock == NULL)
        return 0;
    return mb_landlock_allow(view->landlock, vnode->fd,
                             S_ISDIR(vnode->status.st_mode) ? MB_LANDLOCK_ALL : MB_LANDLOCK_WRITE);
}

static int bind_vnode(const struct parent_dir *parent, const char *name,
                      const struct mb_vnode *vnode, bool writable, bool replacing)
{
    MB_OWNED_FD mount = mb_mount_copy(vnode->fd, "", writable);
    MB_TRY(mount);
    if (writable)
        MB_TRY(allow_writing(parent->view, vnode));
    else if (parent->view->landlock != NULL && S_ISDIR(vnode->status.st_mode) &&
             vnode->verdict.rights & MB_READ)
        MB_TRY(mb_landlock_allow(parent->view->landlock, vnode->fd,
                                 MB_LANDLOCK_READ | MB_LANDLOCK_LIST | MB_LANDLOCK_TRUNCATE));
    if (replacing)
        return mb_mount_replace(mount, parent->shown, name);
    MB_TRY(mb_mirror_make_mountpoint(parent, name, S_ISDIR(vnode->status.st_mode)));
    return mb_mount_attach(mount, parent->shown, name);
}

static int place_text(const struct parent_dir *parent, const char *name, const char *text)
{
    MB_OWNED_FD fd = mb_checked(
        openat(parent->mountpoints, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    MB_TRY(fd);
    return write(fd, text, strlen(text)) == (ssize_t)strlen(text) ? 0 : -ENOSPC;
}

int mb_mirror_open(const struct mb_view *view, const char *path)
{
    char inner[PATH_MAX];
    if (snprintf(inner, sizeof inner, "%s%s", MB_MIRRORS, path) >= PATH_MAX)
        return -ENAMETOOLONG;
    return mb_open_path(view->tmpfs, inner);
}

/* In another mirror, a plain subdirectory will do. In the scratch space it would be writable, and
 * /proc takes no mkdir(2), so there the mirror is made in the tmpfs and bound read-only. */
static int place_mirror(const struct parent_dir *parent, const char *name)
{
    MB_TRY(mb_mirror_make_mountpoint(parent, name, true));
    if (parent->type == MIRROR)
        return 0;
    MB_OWNED_FD behind = mb_mirror_open(parent->view, parent->path);
    MB_TRY(behind);
    if (mkdirat(behind, name, S_IRWXU) < 0 && errno != EEXIST)
        return mb_checked(-1);
    MB_OWNED_FD mount = mb_mount_copy(behind, name, false);
    return mount < 0 ? mount : mb_mount_attach(mount, parent->shown, name);
}

static int copy_times(const struct parent_dir *parent, const char *name,
                      const struct mb_vnode *vnode)
{
    const struct timespec times[] = {vnode->status.st_atim, vnode->status.st_mtim};
    return mb_checked(utimensat(parent->mountpoints, name, times, AT_SYMLINK_NOFOLLOW));
}

static int place(const struct parent_dir *parent, const char *name, const struct mb_vnode *vnode,
                 enum entry_type type)
{
    if (type != ABSENT && !parent->view->built && --parent->view->budget < 0)
        return -E2BIG;
    char text[PATH_MAX];
    switch (type) {
    case UNKNOWN:
        return -ENOMEM;
    case ABSENT:
        return 0;
    case TEXT:
        return place_text(parent, name, vnode->verdict.node->redirect->content);
    case LINK:
        if (parent->type != MIRROR)
            return bind_vnode(parent, name, vnode, false, false);
        MB_TRY(mb_read_link(vnode->fd, "", text, sizeof text));
        MB_TRY(mb_checked(symlinkat(text, parent->mountpoints, name)));
        return copy_times(parent, name, vnode);
    case BOUND:
        return bind_vnode(parent, name, vnode, vnode->verdict.rights & MB_WRITE, false);
    case MIRROR:
        MB_TRY(place_mirror(parent, name));
        break;
    case SCRATCH:
        MB_TRY(bind_vnode(parent, name, vnode, true, false));
        break;
    case PROCESSES: {
        /* Writable, since pthread_setname_np(3) writes /proc/PID/task/TID/comm. show_in_proc then
         * mounts over the entries that belong to no process. */
        MB_OWNED_FD mount = mb_mount_copy(vnode->fd, "", true);
        MB_TRY(mount);
        MB_TRY(mb_mirror_make_mountpoint(parent, name, true));
        MB_TRY(mb_mount_attach(mount, parent->shown, name));
        if (parent->view->landlock != NULL)
            MB_TRY(mb_landlock_allow(parent->view->landlock, vnode->fd, MB_LANDLOCK_WRITE));
        break;
    }
    }
    struct parent_dir above = *parent;
    above.fresh = true;
    return fill(&above, vnode, type);
}

/* The names in a mirror now. A mirror that the program may not list lacks S_IRUSR, so listing it
 * here takes CAP_DAC_READ_SEARCH. */
static mb_strings placed_names(struct mb_arena *arena, int mountpoints)
{
    mb_strings names = {0};
    (void)mb_caps_use(MB_CAP_MOUNT | MB_CAP_LIST);
    (void)mb_dir_names(arena, mountpoints, &names);
    (void)mb_caps_use(MB_CAP_MOUNT);
    return names;
}

int mb_mirror_remove_entry(const struct parent_dir *parent, const char *name)
{
    (void)mb_mount_detach(parent->shown, name);
    if (unlinkat(parent->mountpoints, name, 0) == 0 ||
        unlinkat(parent->mountpoints, name, AT_REMOVEDIR) == 0)
        return 0;
    MB_OWNED_FD shown = mb_open_path(parent->shown, name);
    MB_OWNED_FD mountpoints = mb_open_path(parent->mountpoints, name);
    if (parent->type != MIRROR || shown < 0 || mountpoints < 0)
        return -EBUSY;
    MB_SCOPED_ARENA(arena);
    mb_strings inner = placed_names(&arena, mountpoints);
    MB_EACH(each, &inner)
        MB_TRY(mb_mirror_remove_entry(
            &(struct parent_dir){.type = MIRROR, .shown = shown, .mountpoints = mountpoints},
            *each));
    return mb_checked(unlinkat(parent->mountpoints, name, AT_REMOVEDIR));
}

static bool same_link(int directory, const char *name, int link)
{
    char have[PATH_MAX], want[PATH_MAX];
    return mb_read_link(directory, name, have, sizeof have) == 0 &&
           mb_read_link(link, "", want, sizeof want) == 0 && mb_equal(have, want);
}

static bool is_current(const struct parent_dir *parent, const char *name, const struct statx *have,
                       const struct mb_vnode *vnode, enum entry_type type)
{
    dev_t device = makedev(have->stx_dev_major, have->stx_dev_minor);
    if (type == LINK)
        return same_link(parent->shown, name, vnode->fd);
    if (type == BOUND)
        return device == vnode->status.st_dev && have->stx_ino == vnode->status.st_ino;
    if (type == MIRROR)
        return S_ISDIR(have->stx_mode) && device == parent->view->tmpfs_device &&
               (parent->type != MIRROR || !(have->stx_attributes & STATX_ATTR_MOUNT_ROOT));
    return type != ABSENT;
}

int mb_mirror_show(const struct parent_dir *parent, const char *name)
{
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "%s", parent->path);
    if (!mb_path_push(vnode.path, (struct mb_part){name, strlen(name)}))
        return 0;
    enum entry_type type = mb_mirror_wanted_type(parent->view, &vnode);
    if (type == UNKNOWN)
        return -ENOMEM;
    if (parent->type == SCRATCH && vnode.private_dir != NULL &&
        vnode.private_dir != vnode.verdict.node)
        type = ABSENT;
    if ((type == ABSENT && parent->fresh) || type == PROCESSES)
        return 0;

    struct statx have;
    if (statx(parent->shown, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO, &have) < 0)
        return place(parent, name, &vnode, type);
    bool mounted = have.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    if (parent->type == SCRATCH && !mounted)
        return 0; /* the program's own file */
    if (is_current(parent, name, &have, &vnode, type))
        return parent->deep && (type == MIRROR || type == SCRATCH) ? fill(parent, &vnode, type) : 0;
    if (type == BOUND && mounted && !S_ISDIR(have.stx_mode) && !S_ISDIR(vnode.status.st_mode))
        return bind_vnode(parent, name, &vnode, vnode.verdict.rights & MB_WRITE, true);
    MB_TRY(mb_mirror_remove_entry(parent, name));
    return place(parent, name, &vnode, type);
}

static int show_name(void *context, const char *name)
{
    const struct parent_dir *parent = context;
    int result = mb_mirror_show(parent, name);
    /* ENOENT means that the real file was removed meanwhile. Once the program runs, no error ends
     * the walk: the other names must still be brought up to date. */
    return result == -ENOENT || parent->view->built ? 0 : result;
}

/* Nothing can be removed from /proc, so an entry that the box does not grant is mounted over: a
 * file with a dangling symbolic link, and a directory with an empty one. */
static int cover(const struct parent_dir *parent, const char *name, bool directory)
{
    const char *source = directory ? "empty" : "nowhere";
    MB_OWNED_FD mount = mb_mount_copy(parent->view->tmpfs, source, !directory);
    return mount < 0 ? mount : mb_mount_attach(mount, parent->shown, name);
}

static int show_in_proc(void *context, const struct dirent *entry)
{
    const struct parent_dir *parent = context;
    const char *name = entry->d_name;
    if (entry->d_type == DT_LNK || mb_text_decimal(name, strlen(name)) >= 0)
        return 0;
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "%s/%s", parent->path, name);
    vnode.verdict = mb_decide(parent->view->vfs->policy, vnode.path);
    bool directory = entry->d_type == DT_DIR;
    enum entry_type type =
        mb_verdict_is_visible(&vnode.verdict, directory ? MB_DIRECTORY : MB_REGULAR)
            ? mb_mirror_wanted_type(parent->view, &vnode)
            : ABSENT;
    if (type == ABSENT)
        return cover(parent, name, directory);
    bool harmless = S_ISREG(vnode.status.st_mode) && !(vnode.status.st_mode & 0222);
    return type == BOUND && harmless ? 0 : place(parent, name, &vnode, type);
}

static void watch(struct mb_view *view, const struct mb_vnode *directory)
{
    const int changes = DN_CREATE | DN_DELETE | DN_RENAME | (int)DN_MULTISHOT;
    if (view->watches.count == view->watches_max ||
        (!view->watching && directory->verdict.rights == 0))
        return;
    MB_OWNED_FD fd = mb_fd_reopen(directory->fd, O_RDONLY | O_DIRECTORY);
    if (fd >= 0 && view->watcher != 0)
        (void)fcntl(fd, F_SETOWN, view->watcher);
    if (fd >= 0 && fcntl(fd, F_SETSIG, MB_VIEW_SIGNAL) == 0 && fcntl(fd, F_NOTIFY, changes) == 0)
        MB_PUSH(view->arena, &view->watches, mb_fd_give(&fd));
}

/* A mirror belongs to the user, whoever owns the real directory. So its owner bits are set from
 * faccessat(2) on the real one, lest the view open a directory that is closed to the user. */
static mode_t mirror_mode(const struct mb_vnode *directory)
{
    mode_t mode = (directory->status.st_mode & ALLPERMS & ~(mode_t)S_IRWXU) | S_IWUSR;
    if (faccessat(directory->fd, ".", X_OK, AT_EACCESS) == 0)
        mode |= S_IXUSR;
    if ((directory->verdict.rights & MB_READ || directory->verdict.openable) &&
        faccessat(directory->fd, ".", R_OK, AT_EACCESS) == 0)
        return mode | S_IRUSR;
    return mode & ~(mode_t)(S_IRGRP | S_IROTH);
}

static bool holds_write_only_fd(const struct mb_view *view, const char *directory)
{
    MB_EACH(inherited, view->inherited) {
        char path[PATH_MAX];
        if (!(inherited->rights & MB_READ) &&
            (mb_read_link(AT_FDCWD, mb_fd_name(inherited->fd).path, path, sizeof path) < 0 ||
             mb_path_beneath(path, directory) != NULL))
            return true;
    }
    return false;
}

/* A file that the monitor opens for the program lies on the real mount, where the Landlock rule on
 * the view's root does not reach. Reopening it as /dev/fd/N therefore needs a rule on the real
 * directory. That rule is left out if it would let the program read a file that it inherited
 * write-only. */
static int allow_reopening(const struct mb_view *view, const struct mb_vnode *directory)
{
    const struct mb_node *node = directory->verdict.node;
    bool written =
        directory->verdict.rights & MB_WRITE || (node != NULL && node->marks & MB_PRIVATE_TEMPS);
    if (view->landlock == NULL || !written || holds_write_only_fd(view, directory->path))
        return 0;
    return mb_landlock_allow(view->landlock, directory->fd, MB_LANDLOCK_READ);
}

static int fill_mirror(struct parent_dir *parent, const struct mb_vnode *directory)
{
    struct mb_view *view = parent->view;
    mode_t mode = mirror_mode(directory);
    MB_TRY(allow_reopening(view, directory));
    if (directory->private_dir == NULL && !directory->verdict.redirected)
        watch(view, directory);
    MB_TRY(mb_vnode_names(view->vfs, directory, show_name, parent));
    MB_SCOPED_ARENA(arena);
    mb_strings placed = parent->fresh ? (mb_strings){0} : placed_names(&arena, parent->mountpoints);
    MB_EACH(name, &placed)
        MB_TRY(show_name(parent, *name));
    MB_TRY(copy_times(parent, ".", directory));
    return mb_checked(fchmodat(parent->mountpoints, ".", mode, 0));
}

static int fill_scratch(struct parent_dir *parent, const struct mb_vnode *directory)
{
    for (const struct mb_node *child = directory->verdict.node->first_child; child != NULL;
         child = child->next_sibling)
        MB_TRY(show_name(parent, child->name));
    MB_SCOPED_VNODE(real);
    real.fd = mb_vfs_open_real(parent->view->vfs, directory->path);
    real.verdict = (struct mb_verdict){0};
    if (real.fd >= 0 && directory->verdict.node->first_child != NULL)
        watch(parent->view, &real);
    return 0;
}

static int fill(const struct parent_dir *outer, const struct mb_vnode *directory,
                enum entry_type type)
{
    struct mb_view *view = outer->view;
    /* A mirror beneath this directory will be made in the tmpfs, and needs a parent there. */
    if (type != MIRROR && outer->type != MIRROR) {
        MB_OWNED_FD behind = mb_mirror_open(view, outer->path);
        (void)mkdirat(behind, mb_path_base(directory->path), S_IRWXU);
    }
    MB_OWNED_FD shown = mb_view_open_path(view, directory->path);
    MB_OWNED_FD mountpoints = type == MIRROR ? mb_mirror_open(view, directory->path) : -1;
    MB_TRY(shown);
    struct parent_dir parent = {
        view,         directory->path, type, shown, type == MIRROR ? mountpoints : directory->fd,
        outer->fresh, outer->deep};
    if (type == MIRROR)
        return mountpoints < 0 ? mountpoints : fill_mirror(&parent, directory);
    if (type == SCRATCH)
        return fill_scratch(&parent, directory);
    MB_TRY(mb_checked(mkdirat(view->tmpfs, "empty", 0111)));
    MB_TRY(mb_checked(symlinkat("/" MB_STORAGE_PREFIX "0000000000000000", view->tmpfs, "nowhere")));
    return mb_dir_list(directory->fd, show_in_proc, &parent);
}

int mb_mirror_all(struct mb_view *view)
{
    MB_SCOPED_VNODE(root);
    snprintf(root.path, sizeof root.path, "/");
    MB_TRY(mb_caps_use(MB_CAP_MOUNT));
    int result = mb_mirror_wanted_type(view, &root) == MIRROR ? 0 : -ENOENT;
    struct parent_dir above = {view, .type = MIRROR, .fresh = !view->built, .deep = view->built};
    if (result == 0)
        result = fill(&above, &root, MIRROR);
    (void)mb_caps_use(0);
    return result;
}

int mb_mirror_processes(struct mb_view *view)
{
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "/proc");
    MB_OWNED_FD mountpoints = mb_mirror_open(view, "/");
    MB_TRY(mountpoints);
    MB_TRY(mb_caps_use(MB_CAP_MOUNT));
    enum entry_type type = mb_mirror_wanted_type(view, &vnode);
    return place(&(struct parent_dir){view, "/", MIRROR, view->root, mountpoints}, "proc", &vnode,
                 type);
}

/* Making each name in a mirrored directory show what the policy says that it holds. */
#include "core/kernel/mirror.h"

#include "base/text.h"
#include "core/kernel/caps.h"
#include "core/kernel/mounts.h"
#include "core/policy/plan.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/sysmacros.h>

/* What stands under a name. */
enum form { UNKNOWN, ABSENT, BOUND, LINK, TEXT, MIRROR, SCRATCH, PROCESSES };

/* A directory whose entries are placed one by one. */
struct host {
    struct mb_view *view;
    const char *path;
    enum form form; /* MIRROR, SCRATCH or PROCESSES */
    int shown;      /* as the program sees it */
    int stubs;      /* writable: where its mount points are made */
    bool fresh;     /* nothing has been placed in it yet */
    bool deep;      /* mirrors that are already there are brought up to date too */
};

static int fill(const struct host *parent, const struct mb_vnode *directory, enum form form);

static enum form directory_form(const struct mb_vnode *vnode)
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
    return mb_equal(vnode->path, "/") || mb_plan_mirrors(&vnode->verdict) ? MIRROR : BOUND;
}

/* Probes `vnode`, which becomes the file that stands in for its name if there is one. */
static enum form wanted(struct mb_view *view, struct mb_vnode *vnode)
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
        return directory_form(vnode);
    return S_ISLNK(vnode->status.st_mode) ? LINK : BOUND;
}

static int make_stub(const struct host *host, const char *name, bool directory)
{
    if (host->form == PROCESSES)
        return 0;
    return mb_checked(directory ? mkdirat(host->stubs, name, S_IRWXU)
                                : mknodat(host->stubs, name, S_IFREG, 0));
}

static int allow_writing(const struct mb_view *view, const struct mb_vnode *vnode)
{
    if (view->landlock == NULL)
        return 0;
    return mb_landlock_allow(view->landlock, vnode->fd,
                             S_ISDIR(vnode->status.st_mode) ? MB_LANDLOCK_ALL : MB_LANDLOCK_WRITE);
}

static int bind_vnode(const struct host *host, const char *name, const struct mb_vnode *vnode,
                      bool writable, bool replacing)
{
    MB_OWNED_FD mount = mb_mount_copy(vnode->fd, "", writable);
    MB_TRY(mount);
    if (writable)
        MB_TRY(allow_writing(host->view, vnode));
    else if (host->view->landlock != NULL && S_ISDIR(vnode->status.st_mode) &&
             vnode->verdict.rights & MB_READ)
        MB_TRY(mb_landlock_allow(host->view->landlock, vnode->fd,
                                 MB_LANDLOCK_READ | MB_LANDLOCK_LIST | MB_LANDLOCK_TRUNCATE));
    if (replacing)
        return mb_mount_replace(mount, host->shown, name);
    MB_TRY(make_stub(host, name, S_ISDIR(vnode->status.st_mode)));
    return mb_mount_attach(mount, host->shown, name);
}

static int place_text(const struct host *host, const char *name, const char *text)
{
    MB_OWNED_FD fd =
        mb_checked(openat(host->stubs, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    MB_TRY(fd);
    return write(fd, text, strlen(text)) == (ssize_t)strlen(text) ? 0 : -ENOSPC;
}

static int open_mirror(const struct mb_view *view, const char *path)
{
    char inner[PATH_MAX];
    if (snprintf(inner, sizeof inner, "%s%s", MB_MIRRORS, path) >= PATH_MAX)
        return -ENAMETOOLONG;
    return mb_open_path(view->skeleton, inner);
}

/* Within a writable or foreign directory, a mirror needs a mount of its own. */
static int place_mirror(const struct host *host, const char *name)
{
    MB_TRY(make_stub(host, name, true));
    if (host->form == MIRROR)
        return 0;
    MB_OWNED_FD behind = open_mirror(host->view, host->path);
    MB_TRY(behind);
    if (mkdirat(behind, name, S_IRWXU) < 0 && errno != EEXIST)
        return mb_checked(-1);
    MB_OWNED_FD mount = mb_mount_copy(behind, name, false);
    return mount < 0 ? mount : mb_mount_attach(mount, host->shown, name);
}

static int copy_times(const struct host *host, const char *name, const struct mb_vnode *vnode)
{
    const struct timespec times[] = {vnode->status.st_atim, vnode->status.st_mtim};
    return mb_checked(utimensat(host->stubs, name, times, AT_SYMLINK_NOFOLLOW));
}

static int place(const struct host *host, const char *name, const struct mb_vnode *vnode,
                 enum form form)
{
    if (form != ABSENT && !host->view->built && --host->view->budget < 0)
        return -E2BIG;
    char text[PATH_MAX];
    switch (form) {
    case UNKNOWN:
        return -ENOMEM;
    case ABSENT:
        return 0;
    case TEXT:
        return place_text(host, name, vnode->verdict.node->redirect->content);
    case LINK:
        if (host->form != MIRROR)
            return bind_vnode(host, name, vnode, false, false);
        MB_TRY(mb_read_link(vnode->fd, "", text, sizeof text));
        MB_TRY(mb_checked(symlinkat(text, host->stubs, name)));
        return copy_times(host, name, vnode);
    case BOUND:
        return bind_vnode(host, name, vnode, vnode->verdict.rights & MB_WRITE, false);
    case MIRROR:
        MB_TRY(place_mirror(host, name));
        break;
    case SCRATCH:
        MB_TRY(bind_vnode(host, name, vnode, true, false));
        break;
    case PROCESSES: {
        /* Writable for the names of threads. All that belongs to no process is covered. */
        MB_OWNED_FD mount = mb_mount_copy(vnode->fd, "", true);
        MB_TRY(mount);
        MB_TRY(make_stub(host, name, true));
        MB_TRY(mb_mount_attach(mount, host->shown, name));
        if (host->view->landlock != NULL)
            MB_TRY(mb_landlock_allow(host->view->landlock, vnode->fd, MB_LANDLOCK_WRITE));
        break;
    }
    }
    struct host above = *host;
    above.fresh = true;
    return fill(&above, vnode, form);
}

/* What a mirror holds now. Its mode may keep even its owner from listing it. */
static mb_strings placed_names(struct mb_arena *arena, int stubs)
{
    mb_strings names = {0};
    (void)mb_caps_use(MB_CAP_MOUNT | MB_CAP_LIST);
    (void)mb_dir_names(arena, stubs, &names);
    (void)mb_caps_use(MB_CAP_MOUNT);
    return names;
}

/* Takes a name out of the view. Only stubs are ever removed, since `stubs` shows no mounts. */
static int withdraw(const struct host *host, const char *name)
{
    (void)mb_mount_detach(host->shown, name);
    if (unlinkat(host->stubs, name, 0) == 0 || unlinkat(host->stubs, name, AT_REMOVEDIR) == 0)
        return 0;
    MB_OWNED_FD shown = mb_open_path(host->shown, name);
    MB_OWNED_FD stubs = mb_open_path(host->stubs, name);
    if (host->form != MIRROR || shown < 0 || stubs < 0)
        return -EBUSY;
    MB_SCOPED_ARENA(arena);
    mb_strings inner = placed_names(&arena, stubs);
    MB_EACH(each, &inner)
        MB_TRY(withdraw(&(struct host){.form = MIRROR, .shown = shown, .stubs = stubs}, *each));
    return mb_checked(unlinkat(host->stubs, name, AT_REMOVEDIR));
}

static bool same_link(int directory, const char *name, int link)
{
    char have[PATH_MAX], want[PATH_MAX];
    return mb_read_link(directory, name, have, sizeof have) == 0 &&
           mb_read_link(link, "", want, sizeof want) == 0 && mb_equal(have, want);
}

static bool is_current(const struct host *host, const char *name, const struct statx *have,
                       const struct mb_vnode *vnode, enum form form)
{
    dev_t device = makedev(have->stx_dev_major, have->stx_dev_minor);
    if (form == LINK)
        return same_link(host->shown, name, vnode->fd);
    if (form == BOUND)
        return device == vnode->status.st_dev && have->stx_ino == vnode->status.st_ino;
    if (form == MIRROR)
        return S_ISDIR(have->stx_mode) && device == host->view->skeleton_device &&
               (host->form != MIRROR || !(have->stx_attributes & STATX_ATTR_MOUNT_ROOT));
    return form != ABSENT;
}

static int show(const struct host *host, const char *name)
{
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "%s", host->path);
    if (!mb_path_push(vnode.path, (struct mb_part){name, strlen(name)}))
        return 0;
    enum form form = wanted(host->view, &vnode);
    if (form == UNKNOWN)
        return -ENOMEM;
    if (host->form == SCRATCH && vnode.private_dir != NULL &&
        vnode.private_dir != vnode.verdict.node)
        form = ABSENT;
    if ((form == ABSENT && host->fresh) || form == PROCESSES)
        return 0;

    struct statx have;
    if (statx(host->shown, name, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO, &have) < 0)
        return place(host, name, &vnode, form);
    bool mounted = have.stx_attributes & STATX_ATTR_MOUNT_ROOT;
    if (host->form == SCRATCH && !mounted)
        return 0; /* the program's own file */
    if (is_current(host, name, &have, &vnode, form))
        return host->deep && (form == MIRROR || form == SCRATCH) ? fill(host, &vnode, form) : 0;
    if (form == BOUND && mounted && !S_ISDIR(have.stx_mode) && !S_ISDIR(vnode.status.st_mode))
        return bind_vnode(host, name, &vnode, vnode.verdict.rights & MB_WRITE, true);
    MB_TRY(withdraw(host, name));
    return place(host, name, &vnode, form);
}

static int show_name(void *context, const char *name)
{
    const struct host *host = context;
    int result = show(host, name);
    /* A file that vanished meanwhile is no failure, and nothing stops a later refresh. */
    return result == -ENOENT || host->view->built ? 0 : result;
}

/* Covers an entry of /proc that the box does not grant: a file with a link that leads nowhere, and
 * a directory with an empty one. */
static int cover(const struct host *host, const char *name, bool directory)
{
    const char *lid = directory ? "empty" : "nowhere";
    MB_OWNED_FD mount = mb_mount_copy(host->view->skeleton, lid, !directory);
    return mount < 0 ? mount : mb_mount_attach(mount, host->shown, name);
}

static int show_in_processes(void *context, const struct dirent *entry)
{
    const struct host *host = context;
    const char *name = entry->d_name;
    if (entry->d_type == DT_LNK || mb_text_decimal(name, strlen(name)) >= 0)
        return 0;
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "%s/%s", host->path, name);
    vnode.verdict = mb_decide(host->view->vfs->policy, vnode.path);
    bool directory = entry->d_type == DT_DIR;
    enum form form = mb_verdict_is_visible(&vnode.verdict, directory ? MB_DIRECTORY : MB_REGULAR)
                         ? wanted(host->view, &vnode)
                         : ABSENT;
    if (form == ABSENT)
        return cover(host, name, directory);
    bool harmless = S_ISREG(vnode.status.st_mode) && !(vnode.status.st_mode & 0222);
    return form == BOUND && harmless ? 0 : place(host, name, &vnode, form);
}

static void watch(struct mb_view *view, const struct mb_vnode *directory)
{
    const int changes = DN_CREATE | DN_DELETE | DN_RENAME | (int)DN_MULTISHOT;
    if (view->watches.count == view->watches_max ||
        (!view->watching && directory->verdict.rights == 0))
        return;
    MB_OWNED_FD fd = mb_fd_reopen(directory->fd, O_RDONLY | O_DIRECTORY);
    if (fd >= 0 && fcntl(fd, F_SETSIG, MB_VIEW_SIGNAL) == 0 && fcntl(fd, F_NOTIFY, changes) == 0)
        MB_PUSH(view->arena, &view->watches, mb_fd_give(&fd));
}

/* Its owner is the user, whose bits must say what the user may do with the real directory. */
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

static bool holds_unreadable(const struct mb_view *view, const char *directory)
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

/* What the monitor opens here is on the real mount, where /dev/fd/N needs a rule of its own. */
static int allow_reopening(const struct mb_view *view, const struct mb_vnode *directory)
{
    const struct mb_node *node = directory->verdict.node;
    bool written =
        directory->verdict.rights & MB_WRITE || (node != NULL && node->marks & MB_PRIVATE_TEMPS);
    if (view->landlock == NULL || !written || holds_unreadable(view, directory->path))
        return 0;
    return mb_landlock_allow(view->landlock, directory->fd, MB_LANDLOCK_READ);
}

static int fill_mirror(struct host *host, const struct mb_vnode *directory)
{
    struct mb_view *view = host->view;
    mode_t mode = mirror_mode(directory);
    MB_TRY(allow_reopening(view, directory));
    if (directory->private_dir == NULL && !directory->verdict.redirected)
        watch(view, directory);
    MB_TRY(mb_vnode_names(view->vfs, directory, show_name, host));
    MB_SCOPED_ARENA(arena);
    mb_strings placed = host->fresh ? (mb_strings){0} : placed_names(&arena, host->stubs);
    MB_EACH(name, &placed)
        MB_TRY(show_name(host, *name));
    MB_TRY(copy_times(host, ".", directory));
    return mb_checked(fchmodat(host->stubs, ".", mode, 0));
}

static int fill_scratch(struct host *host, const struct mb_vnode *directory)
{
    for (const struct mb_node *child = directory->verdict.node->first_child; child != NULL;
         child = child->next_sibling)
        MB_TRY(show_name(host, child->name));
    MB_SCOPED_VNODE(real);
    real.fd = mb_vfs_open_real(host->view->vfs, directory->path);
    real.verdict = (struct mb_verdict){0};
    if (real.fd >= 0 && directory->verdict.node->first_child != NULL)
        watch(host->view, &real);
    return 0;
}

static int fill(const struct host *parent, const struct mb_vnode *directory, enum form form)
{
    struct mb_view *view = parent->view;
    /* Mirrors within it are kept behind it, in the skeleton. */
    if (form != MIRROR && parent->form != MIRROR) {
        MB_OWNED_FD behind = open_mirror(view, parent->path);
        (void)mkdirat(behind, mb_path_base(directory->path), S_IRWXU);
    }
    MB_OWNED_FD shown = mb_view_pin(view, directory->path);
    MB_OWNED_FD stubs = form == MIRROR ? open_mirror(view, directory->path) : -1;
    MB_TRY(shown);
    struct host host = {
        view,          directory->path, form, shown, form == MIRROR ? stubs : directory->fd,
        parent->fresh, parent->deep};
    if (form == MIRROR)
        return stubs < 0 ? stubs : fill_mirror(&host, directory);
    if (form == SCRATCH)
        return fill_scratch(&host, directory);
    MB_TRY(mb_checked(mkdirat(view->skeleton, "empty", 0111)));
    MB_TRY(
        mb_checked(symlinkat("/" MB_STORAGE_PREFIX "0000000000000000", view->skeleton, "nowhere")));
    return mb_dir_list(directory->fd, show_in_processes, &host);
}

int mb_mirror_all(struct mb_view *view)
{
    MB_SCOPED_VNODE(root);
    snprintf(root.path, sizeof root.path, "/");
    MB_TRY(mb_caps_use(MB_CAP_MOUNT));
    int result = wanted(view, &root) == MIRROR ? 0 : -ENOENT;
    struct host above = {view, .form = MIRROR, .fresh = !view->built, .deep = view->built};
    if (result == 0)
        result = fill(&above, &root, MIRROR);
    (void)mb_caps_use(0);
    return result;
}

int mb_mirror_processes(struct mb_view *view)
{
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "/proc");
    MB_OWNED_FD stubs = open_mirror(view, "/");
    MB_TRY(stubs);
    MB_TRY(mb_caps_use(MB_CAP_MOUNT));
    enum form form = wanted(view, &vnode);
    return place(&(struct host){view, "/", MIRROR, view->root, stubs}, "proc", &vnode, form);
}

/* The directory that holds a name, if its entries are placed one by one. */
struct holder {
    struct host host;
    struct mb_vnode directory;
};

static void holder_drop(struct holder *holder)
{
    mb_vnode_drop(&holder->directory);
    mb_fd_drop(&holder->host.shown);
    mb_fd_drop(&holder->host.stubs);
}

static bool find_holder(struct mb_view *view, const char *path, struct holder *holder)
{
    struct mb_vnode *directory = &holder->directory;
    directory->fd = -1;
    snprintf(directory->path, sizeof directory->path, "%s", path);
    mb_path_pop(directory->path);
    enum form form = wanted(view, directory);
    holder->host = (struct host){view, directory->path, form, .shown = -1, .stubs = -1};
    if (form != MIRROR && form != SCRATCH)
        return false;
    holder->host.shown = mb_view_pin(view, directory->path);
    holder->host.stubs =
        form == MIRROR ? open_mirror(view, directory->path) : mb_fd_give(&directory->fd);
    return holder->host.shown >= 0 && holder->host.stubs >= 0;
}

int mb_view_update(struct mb_view *view, const char *path)
{
    __attribute__((cleanup(holder_drop))) struct holder holder;
    if (!find_holder(view, path, &holder))
        return 0;
    MB_TRY(mb_caps_use(MB_CAP_MOUNT));
    int result = show(&holder.host, mb_path_base(path));
    (void)mb_caps_use(0);
    return result;
}

void mb_view_move(struct mb_view *view, const char *from, const char *to)
{
    __attribute__((cleanup(holder_drop))) struct holder holder;
    if (!find_holder(view, to, &holder) || holder.host.form != MIRROR)
        return;
    const char *name = mb_path_base(to);
    MB_OWNED_FD mount = mb_view_pin(view, from);
    if (mount >= 0 && mb_caps_use(MB_CAP_MOUNT) == 0) {
        (void)withdraw(&holder.host, name);
        if (make_stub(&holder.host, name, true) == 0)
            (void)mb_mount_attach(mount, holder.host.shown, name);
    }
    (void)mb_caps_use(0);
}

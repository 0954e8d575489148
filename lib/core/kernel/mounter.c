/* Changing the view while the program runs. The monitor cannot: it has no capabilities, and
 * Landlock forbids mounting. So it names the path that changed, and a process outside the box, the
 * *mounter*, decides from its own copy of the policy what to mount there. */
#include "core/kernel/internal.h"

#include "base/text.h"
#include "core/kernel/allow_list.h"
#include "core/kernel/caps.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>

struct change {
    enum change_kind { REFRESH = 1, UPDATE, MOVE, NEW_PTY } kind;
    char path[PATH_MAX], from[PATH_MAX];
};

int mb_view_hand_over(struct mb_view *view, int socket)
{
    view->mounter = socket;
    MB_OWNED_FD tmpfs = mb_fd_give(&view->tmpfs);
    return mb_fd_send(socket, tmpfs);
}

static int hear(const struct mb_view *view)
{
    int result = -EPIPE;
    (void)TEMP_FAILURE_RETRY(recv(view->mounter, &result, sizeof result, 0));
    return result;
}

static void ask(struct mb_view *view, enum change_kind kind, const char *path, const char *from)
{
    if (view->start_mounter != NULL) {
        view->fault = view->start_mounter(view->vfs->context);
        view->start_mounter = NULL;
        if (view->fault == 0)
            view->fault = hear(view);
    }
    if (view->fault < 0)
        return;
    struct change change = {kind};
    snprintf(change.path, sizeof change.path, "%s", path);
    snprintf(change.from, sizeof change.from, "%s", from);
    view->fault =
        mb_checked(TEMP_FAILURE_RETRY(send(view->mounter, &change, sizeof change, MSG_NOSIGNAL)));
    if (view->fault >= 0)
        view->fault = hear(view);
}

static void stop_watching(struct mb_view *view)
{
    view->watching = true;
    MB_EACH(watch, &view->watches)
        close(*watch);
    view->watches.count = 0;
}

void mb_view_refresh(struct mb_view *view)
{
    stop_watching(view);
    ask(view, REFRESH, "/", "/");
}

void mb_view_update(struct mb_view *view, const char *path)
{
    if (mb_mirror_may_hold(view, path))
        ask(view, UPDATE, path, "/");
}

void mb_view_move(struct mb_view *view, const char *from, const char *to)
{
    if (mb_mirror_may_hold(view, to))
        ask(view, MOVE, to, from);
}

void mb_view_add_pty(struct mb_view *view, const char *path)
{
    ask(view, NEW_PTY, path, "/");
}

/* The monitor holds the master meanwhile, so the name cannot be another terminal's. */
static void record_pty(const struct mb_view *view, const char *path)
{
    struct mb_ptys *ptys = view->vfs->pty_access.ptys;
    const char *name = mb_path_base(path);
    int number = mb_text_decimal(name, strlen(name));
    if (ptys == NULL || number < 0 || !mb_starts_with(path, MB_PTS "/") ||
        name != path + sizeof MB_PTS)
        return;
    struct mb_pty pty = {(unsigned)number, mb_vfs_open_real(view->vfs, path)};
    MB_EACH(old, &ptys->list)
        if (old->number == pty.number) {
            mb_fd_replace(&old->slave, pty.slave);
            return;
        }
    if (pty.slave >= 0)
        MB_PUSH(&ptys->arena, &ptys->list, pty);
}

/* A ".." would lead past the policy, which judges a path by its text. */
static bool is_clean(const char path[PATH_MAX])
{
    char clean[PATH_MAX] = "/";
    if (strnlen(path, PATH_MAX) == PATH_MAX)
        return false;
    const char *rest = path;
    for (struct mb_part part; mb_path_next(&rest, &part);)
        if (mb_part_is(part, ".") || mb_part_is(part, "..") || !mb_path_push(clean, part))
            return false;
    return mb_equal(clean, path);
}

/* What fails here leaves one name out of date, until the next refresh. */
static void apply(struct mb_view *view, const struct change *change)
{
    if (!is_clean(change->path) || !is_clean(change->from))
        return;
    if (change->kind == REFRESH) {
        stop_watching(view);
        (void)mb_mirror_all(view);
    } else if (change->kind == MOVE) {
        mb_mirror_move(view, change->from, change->path);
    } else {
        if (change->kind == NEW_PTY)
            record_pty(view, change->path);
        mb_mirror_update(view, change->path);
    }
}

/* No descriptor comes from a monitor that the program could have subverted. setns(2) makes the view
 * this process's root, and the view's /proc has no entry for an outsider; so the former root is
 * taken back, for the sake of /proc/self/fd. */
static int join(struct mb_view *view, struct mb_vfs *vfs)
{
    struct stat status;
    const char *real_root = mb_arena_format(view->arena, "/proc/%d/root", view->watcher);
    MB_TRY(vfs->root = mb_checked(open(real_root, O_PATH | O_CLOEXEC)));
    MB_TRY(mb_checked(fstat(view->tmpfs, &status)));
    view->tmpfs_device = status.st_dev;
    MB_TRY(mb_view_open_scratch(view, vfs));
    MB_OWNED_FD former = mb_checked(open("/", O_PATH | O_CLOEXEC));
    MB_TRY(former);
    MB_OWNED_FD builder = mb_checked(syscall(SYS_pidfd_open, view->watcher, 0));
    MB_TRY(builder);
    MB_TRY(mb_checked(setns(builder, CLONE_NEWUSER | CLONE_NEWNS)));
    MB_TRY(view->root = mb_checked(open("/", O_PATH | O_CLOEXEC)));
    if (fchdir(former) < 0 || chroot(".") < 0)
        return mb_checked(-1);
    MB_TRY(mb_caps_keep_only(MB_CAP_MOUNT | MB_CAP_LIST));
    return mb_allow_list_install(MB_CALLS_WRITE | MB_CALLS_MOUNT);
}

void mb_mounter_serve(struct mb_arena *arena, struct mb_vfs *vfs, pid_t builder, int tmpfs,
                      int socket)
{
    struct mb_view view = {
        .vfs = vfs, .arena = arena, .built = true, .tmpfs = tmpfs, .watcher = builder};
    view.watches_max = mb_view_watches_max();
    int result = join(&view, vfs);
    for (struct change change; send(socket, &result, sizeof result, MSG_NOSIGNAL) > 0 &&
                               result == 0 &&
                               recv(socket, &change, sizeof change, 0) == sizeof change;)
        apply(&view, &change);
}

/* Setting a view up and entering it. What it holds is mirror.c's job. */
#include "core/kernel/view.h"

#include "base/text.h"
#include "base/tree.h"
#include "core/kernel/caps.h"
#include "core/kernel/internal.h"
#include "core/kernel/mounts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/resource.h>
#include <sys/socket.h>

/* Each entry costs a mount, which is about the price of one trapped call. A view that needs far
 * more entries than its policy has nodes is given up, and the monitor judges each call instead. */
enum { SPARE_ENTRIES = 2000, WATCHES_MAX = 256 };
/* What the view's own files may take, beside the scratch space. */
enum { OWN_BYTES = 128 << 10 };

size_t mb_view_watches_max(void)
{
    struct rlimit files = {0};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    return files.rlim_cur / 4 < WATCHES_MAX ? files.rlim_cur / 4 : WATCHES_MAX;
}

int mb_view_open_scratch(const struct mb_view *view, struct mb_vfs *vfs)
{
    vfs->scratch_path = mb_arena_format(view->arena, "/%s%s", MB_SCRATCH_PREFIX,
                                        vfs->storage_name + strlen(MB_STORAGE_PREFIX));
    if (!view->built)
        MB_TRY(mb_checked(mkdirat(view->tmpfs, vfs->scratch_path + 1, S_IRWXU)));
    return vfs->scratch = mb_open_path(view->tmpfs, vfs->scratch_path + 1);
}

int mb_view_begin(struct mb_view *view, struct mb_arena *arena, struct mb_vfs *vfs, uint64_t room)
{
    *view = (struct mb_view){.vfs = vfs, .arena = arena, .root = -1, .tmpfs = -1};
    view->budget = 2 * (long)vfs->policy->node_count + SPARE_ENTRIES;
    MB_OWNED_FD processes = mb_mount_new("proc", (const char *[]){"hidepid", "ptraceable", NULL});
    MB_TRY(processes);
    MB_TRY(mb_mount_attach(processes, AT_FDCWD, "/proc"));
    mb_fd_replace(&vfs->root, mb_checked(open("/", O_PATH | O_CLOEXEC)));
    MB_TRY(vfs->root);

    /* The tmpfs is mounted over "/". A mount on a process's root does not change where its absolute
     * paths start, so the supervisor still sees the real files; and /proc/PID/fd shows each file in
     * the view under the path that the program uses. */
    const char *size = mb_arena_format(arena, "%" PRIu64, room + OWN_BYTES);
    view->tmpfs = mb_mount_new(
        "tmpfs", (const char *[]){"mode", "0700", room != UINT64_MAX ? "size" : NULL, size, NULL});
    MB_TRY(view->tmpfs);
    MB_TRY(mb_mount_attach(view->tmpfs, vfs->root, ""));
    struct stat status;
    MB_TRY(mb_checked(fstat(view->tmpfs, &status)));
    view->tmpfs_device = status.st_dev;

    MB_TRY(mb_view_open_scratch(view, vfs));
    MB_TRY(mb_checked(mkdirat(view->tmpfs, MB_MIRRORS, S_IRWXU)));
    view->root = mb_mount_copy(view->tmpfs, MB_MIRRORS, false);
    MB_TRY(view->root);
    return mb_mount_attach(view->root, view->tmpfs, "");
}

int mb_view_build(struct mb_view *view, struct mb_landlock *landlock,
                  const mb_inherited_fds *inherited)
{
    view->watches_max = mb_view_watches_max();
    view->inherited = inherited;
    view->landlock = landlock;
    MB_TRY(mb_landlock_allow(landlock, view->root, MB_LANDLOCK_READ | MB_LANDLOCK_LIST));
    MB_TRY(mb_landlock_allow(landlock, view->vfs->scratch, MB_LANDLOCK_READ));
    MB_TRY(mb_mirror_all(view));
    view->landlock = NULL;
    view->built = true;
    return 0;
}

int mb_view_add_proc(struct mb_view *view, struct mb_landlock *landlock)
{
    view->landlock = landlock;
    return mb_mirror_processes(view);
}

int mb_view_enter(const struct mb_view *view)
{
    MB_TRY(mb_caps_use(MB_CAP_ALL));
    return fchdir(view->root) < 0 || chroot(".") < 0 ? mb_checked(-1) : 0;
}

/* The last process in a mount namespace unmounts everything in exit(2), and waits there for an RCU
 * grace period; so does whoever waits for it. That measured 0.7 ms of a 7 ms run.
 *
 * To avoid the wait, the namespace's descriptor is queued on a unix socket, together with that
 * socket's own receiving end. Only the kernel's garbage collector for unix sockets can free such a
 * cycle, which it does in the background once this process has exited. If any step fails, the
 * namespace goes at exit as usual. */
void mb_view_abandon(void)
{
    int ends[2];
    MB_OWNED_FD space = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
    if (space < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    if (mb_fd_send(ends[0], space) == 0)
        (void)mb_fd_send(ends[0], ends[1]);
}

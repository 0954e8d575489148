#include "core/launch/ptys.h"

#include "base/compat_mount.h"
#include "core/kernel/caps.h"
#include "core/syscalls/syscalls.h"

#include <fcntl.h>

static bool has_feature(const struct mb_run *run)
{
    return run->spec->grant.features & mb_feature_bit(MB_FEATURE_PTY);
}

/* May all that the view's /dev/pts holds be written? Then one Landlock rule on that directory
 * covers the slaves to come. A read-only mount would not protect any other terminal there. */
static bool all_terminals_writable(const struct mb_policy *policy)
{
    struct mb_verdict verdict = mb_decide(policy, MB_PTS);
    if (verdict.node == NULL || verdict.rights != 0 || verdict.patterned ||
        verdict.denied | verdict.denied_below || verdict.special_below)
        return false;
    for (const struct mb_node *node = verdict.node->first_child; node; node = node->next_sibling) {
        char path[PATH_MAX];
        if (!mb_node_path(node, path) || !(mb_decide(policy, path).rights & MB_WRITE))
            return false;
    }
    return true;
}

void mb_ptys_plan(struct mb_run *run)
{
    if (has_feature(run) && run->plan.view)
        run->plan.traps |=
            all_terminals_writable(run->vfs.policy) ? MB_TRAP_PTMX : (unsigned)MB_TRAP_WRITE;
}

void mb_ptys_begin(struct mb_run *run)
{
    static struct mb_ptys ptys;
    if (!has_feature(run))
        return;
    ptys.caller_session = getsid(0);
    run->vfs.pty_access = (struct mb_pty_access){&ptys, .may_make = true};
}

/* The program's own ruleset still keeps it from opening any of these for writing. */
int mb_ptys_allow_monitor(const struct mb_run *run, const struct mb_landlock *landlock)
{
    static const char *const paths[] = {MB_PTMX, MB_PTS};
    for (size_t i = 0; has_feature(run) && i < MB_COUNT(paths); i++) {
        MB_OWNED_FD fd = mb_checked(open(paths[i], O_PATH | O_CLOEXEC));
        if (fd >= 0)
            MB_TRY(mb_landlock_allow(landlock, fd, MB_LANDLOCK_READ | MB_LANDLOCK_WRITE));
    }
    return 0;
}

/* Only the monitor may open /dev/ptmx, since it counts the pseudo-terminals. */
static int forbid_opening_ptmx(const struct mb_view *view)
{
    MB_OWNED_FD ptmx = mb_view_open_path(view, MB_PTMX);
    if (ptmx < 0 || mb_decide(view->vfs->policy, MB_PTMX).rights != 0)
        return 0;
    MB_TRY(mb_caps_use(MB_CAP_MOUNT));
    int result = mb_mount_setattr(ptmx, "", AT_EMPTY_PATH, MOUNT_ATTR_NODEV, 0);
    (void)mb_caps_use(0);
    return result;
}

int mb_ptys_finish_view(const struct mb_run *run, const struct mb_view *view,
                        const struct mb_landlock *landlock)
{
    if (!has_feature(run))
        return 0;
    MB_TRY(forbid_opening_ptmx(view));
    struct stat status;
    MB_OWNED_FD pts = mb_view_open_path(view, MB_PTS);
    if (pts < 0 || fstat(pts, &status) < 0 || status.st_dev != view->tmpfs_device ||
        !all_terminals_writable(run->vfs.policy))
        return 0;
    return mb_landlock_allow(landlock, pts, MB_LANDLOCK_WRITE);
}

#include "core/monitor/losses/unmapped.h"

#include "base/system_dirs.h"
#include "base/text.h"

#include <fcntl.h>

static bool in_user_namespace(const struct mb_syscall_req *req)
{
    return req->monitor->settings->view != NULL || req->task->domain->vfs->overlaid;
}

bool mb_loss_has_second_group(void)
{
    gid_t only;
    int count = getgroups(1, &only); /* fails if there are more */
    return count < 0 || (count == 1 && only != getegid());
}

/* Without a second group, the same chown would have failed unconfined, with EPERM. */
int mb_unmapped_after_chown(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                            gid_t group, int result)
{
    if (result != -EINVAL || !in_user_namespace(req))
        return result;
    if (group == (gid_t)-1 || group == getegid() || !mb_loss_has_second_group())
        return -EPERM;
    mb_loss_note(req, MB_LOSS_UNMAPPED_ID, lookup->vnode.path, 0);
    return result;
}

int mb_unmapped_after_setxattr(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                               const char *name, int result)
{
    if (result == -EINVAL && in_user_namespace(req) && mb_starts_with(name, "system.posix_acl_"))
        mb_loss_note(req, MB_LOSS_UNMAPPED_ID, lookup->vnode.path, 0);
    return result;
}

static bool is_beneath_argument(const struct mb_box *box, const char *path)
{
    MB_EACH(line, &box->paths)
        if (line->name.origin == MB_ARGUMENT && mb_path_beneath(path, line->name.path) != NULL)
            return true;
    return false;
}

/* A program whose label says that it uses owners runs with no view. Only a world's user namespace
 * can then show it 65534 in place of a real id. */
void mb_unmapped_after_stat(const struct mb_syscall_req *req, int fd, uid_t user, gid_t group)
{
    const struct mb_monitor_settings *settings = req->monitor->settings;
    const struct mb_box *box = &settings->selected->box;
    char path[PATH_MAX];
    if (!box->traits.owners || !settings->vfs->overlaid || geteuid() == 0 ||
        (user == geteuid() && group == getegid()) ||
        mb_read_link(AT_FDCWD, mb_fd_name(fd).path, path, sizeof path) < 0 || path[0] != '/')
        return;
    if (mb_decide(settings->vfs->policy, path).rights & MB_READ &&
        (!mb_system_file(path) || is_beneath_argument(box, path)))
        mb_loss_note(req, MB_LOSS_UNMAPPED_ID, path, 0);
}

/* From an open file back to its path, by readlink(2) in /proc, and so to the box's verdict on it.
 * The path counts only if looking it up leads to the same inode. */
#include "core/monitor/path/path_walk.h"

#include "base/text.h"
#include "core/monitor/path/renames.h"
#include "core/monitor/trace/notify.h"

#include <fcntl.h>

static const char deleted_mark[] = " (deleted)";

bool mb_identify_hidden_in_proc(const struct mb_syscall_req *req, const char *path)
{
    pid_t process = mb_proc_pid_of(path);
    if (process < 0)
        return false;
    char fd_socket[32];
    snprintf(fd_socket, sizeof fd_socket, "/fd/%d", req->task->domain->fd_socket.number);
    const struct mb_task *owner = mb_task_find(req->monitor, process);
    if (owner == NULL && req->monitor->debugging)
        return !mb_task_is_own(req->monitor, process) || mb_ends_with(path, fd_socket);
    return owner == NULL || owner->domain == NULL ||
           owner->domain->serial != req->task->domain->serial || mb_ends_with(path, fd_socket);
}

static bool is_in_view(const struct mb_view *view, const char *path, const struct stat *status)
{
    struct stat shown;
    MB_OWNED_FD fd = view != NULL ? mb_view_open_path(view, path) : -1;
    return fd >= 0 && fstat(fd, &shown) == 0 && mb_same_file(&shown, status);
}

static void apply_redirect(const struct mb_policy *policy, char path[PATH_MAX])
{
    const struct mb_node *node = policy->root;
    const char *rest = path;
    for (struct mb_part part; node != NULL && node->redirect == NULL && mb_path_next(&rest, &part);)
        node = mb_policy_find(policy, node, part);
    if (node != NULL && node->redirect != NULL && node->redirect->target != NULL)
        (void)mb_path_splice(path, node->redirect->target, rest);
}

static bool path_leads_to(const struct mb_syscall_req *req, struct mb_vnode *vnode,
                          const struct stat *status)
{
    const struct mb_vfs *vfs = req->task->domain->vfs;
    const struct mb_view *view = mb_syscall_view(req);
    if (mb_identify_hidden_in_proc(req, vnode->path))
        return false;
    if (mb_vfs_lookup(vfs, vnode) == 0 && mb_same_file(&vnode->status, status))
        return true;
    /* The inode differs where the view shows a tmpfs copy of a directory (a mirror), or a
     * redirect's target under the redirected name. Compare with the view's file instead. */
    if (!is_in_view(view, vnode->path, status))
        return false;
    apply_redirect(vfs->policy, vnode->path);
    return mb_vfs_lookup_redirected(vfs, vnode, MB_READ) == 0;
}

static bool strip_deleted_mark(char *path)
{
    bool marked = mb_ends_with(path, deleted_mark);
    if (marked)
        path[strlen(path) - strlen(deleted_mark)] = '\0';
    return marked;
}

/* A deleted file keeps the rights of its last name. Pipes, sockets and memory are the box's own. */
static void judge_nameless(const struct mb_syscall_req *req, struct mb_lookup *lookup,
                           const struct stat *status)
{
    struct mb_vnode *vnode = &lookup->vnode;
    bool own = vnode->path[0] == '/'
                   ? status->st_nlink == 0 && mb_starts_with(vnode->path, "/memfd:")
                   : S_ISFIFO(status->st_mode) || S_ISSOCK(status->st_mode);
    struct mb_nameless file = {
        .anonymous = own,
        .inherited = lookup->inherited != 0,
        .removed_directory = S_ISDIR(status->st_mode) && status->st_nlink == 0,
    };
    vnode->private_dir = NULL;
    if (!own && vnode->path[0] == '/' && strip_deleted_mark(vnode->path)) {
        (void)mb_vfs_lookup(req->task->domain->vfs, vnode);
        file.private_name = vnode->private_dir != NULL;
        file.last_rights = vnode->verdict.rights;
        if (!mb_renames_always_readable(req, vnode->path))
            file.last_rights &= ~(unsigned)(MB_READ | MB_EXEC);
    }
    vnode->verdict = mb_verdict_of_nameless(file);
}

int mb_identify(const struct mb_syscall_req *req, int fd, struct mb_lookup *lookup)
{
    MB_OWNED_FD file = fd;
    struct mb_vnode *vnode = &lookup->vnode;
    struct stat status;
    MB_TRY(file);
    MB_TRY(mb_notify_check_task(req));
    MB_TRY(mb_checked(fstat(file, &status)));
    if (mb_read_link(AT_FDCWD, mb_fd_name(file).path, vnode->path, sizeof vnode->path) < 0)
        vnode->path[0] = '\0';
    (void)mb_vfs_to_box_path(req->task->domain->vfs, vnode->path);

    lookup->inherited = mb_inherited_rights(&req->task->domain->grant->inherited, &status);
    lookup->slash = lookup->dots = lookup->by_link = false;
    lookup->nameless = vnode->path[0] != '/' || !path_leads_to(req, vnode, &status);
    if (lookup->nameless) {
        judge_nameless(req, lookup, &status);
        mb_fd_replace(&vnode->fd, mb_fd_give(&file));
        vnode->status = status;
    }
    return 0;
}

int mb_identify_number(const struct mb_syscall_req *req, int number, struct mb_lookup *lookup)
{
    if (number == req->task->domain->fd_socket.number)
        return -EBADF;
    int fd = mb_checked(
        openat(req->monitor->proc, mb_task_link(req->task, number).path, O_PATH | O_CLOEXEC));
    return mb_identify(req, fd == -ENOENT ? -EBADF : fd, lookup);
}

static bool has_parent_in_view(const struct mb_syscall_req *req, struct mb_task_link link,
                               const char *path)
{
    char parent[PATH_MAX];
    struct stat status;
    snprintf(parent, sizeof parent, "%s/..", link.path);
    if (fstatat(req->monitor->proc, parent, &status, 0) < 0)
        return false;
    snprintf(parent, sizeof parent, "%s", path);
    mb_path_pop(parent);
    return is_in_view(mb_syscall_view(req), parent, &status);
}

int mb_identify_directory(const struct mb_syscall_req *req, int number, char path[PATH_MAX],
                          bool *deleted)
{
    /* A thread in a context may have opened this directory, which is then not the view's. So once
     * there are contexts, it is not compared with the view. */
    const struct mb_view *view = req->monitor->contexts == NULL ? mb_syscall_view(req) : NULL;
    struct mb_task_link link = mb_task_link(req->task, number);
    int result = mb_read_link(req->monitor->proc, link.path, path, PATH_MAX);
    if (result < 0)
        return result == -ENOENT ? -EBADF : result;
    MB_TRY(mb_notify_check_task(req));
    if (path[0] != '/')
        return -ENOTDIR;
    (void)mb_vfs_to_box_path(req->task->domain->vfs, path);
    *deleted = false;
    if (view == NULL && !mb_ends_with(path, deleted_mark))
        return 0;

    struct stat status;
    MB_TRY(mb_checked(fstatat(req->monitor->proc, link.path, &status, 0)));
    if (!S_ISDIR(status.st_mode))
        return -ENOTDIR;
    *deleted = status.st_nlink == 0 && strip_deleted_mark(path);
    if (view == NULL)
        return 0;
    if (*deleted)
        return has_parent_in_view(req, link, path) ? 0 : -ENOENT;
    /* /proc gives a directory that was unmounted from the view a path relative to its own mount,
     * which would name some other file. */
    if (!is_in_view(view, path, &status))
        return -ENOENT;
    apply_redirect(req->task->domain->vfs->policy, path);
    return 0;
}

int mb_identify_open_for_task(const struct mb_syscall_req *req, struct mb_lookup *lookup)
{
    const struct mb_view *view = mb_syscall_view(req);
    if (view == NULL || lookup->nameless || !S_ISDIR(lookup->vnode.status.st_mode))
        return mb_fd_give(&lookup->vnode.fd);
    return mb_view_open_path(view, lookup->vnode.path);
}

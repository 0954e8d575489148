#include "core/monitor/path/path_walk.h"

#include <fcntl.h>

static int look_up(struct mb_walk *walk)
{
    struct mb_vnode *vnode = &walk->lookup->vnode;
    if (walk->lookup->dots || !mb_identify_hidden_in_proc(walk->context, vnode->path))
        return mb_walk_look_up(walk);
    mb_vnode_drop(vnode);
    vnode->verdict = (struct mb_verdict){0};
    return -ENOENT;
}

/* The file may be deleted or have no name, so let the kernel follow the link, and judge the file.
 */
static int follow_magic_link(struct mb_walk *walk)
{
    struct mb_lookup *lookup = walk->lookup;
    int fd = mb_checked(openat(walk->vfs->root, lookup->vnode.path + 1, O_PATH | O_CLOEXEC));
    MB_TRY(mb_identify(walk->context, fd, lookup));
    lookup->by_link = true;
    return lookup->nameless && !mb_walk_at_end(walk) ? -ENOENT : 0;
}

static const struct mb_walk_hooks hooks = {look_up, follow_magic_link};

/* Nothing lies in a deleted directory, but it still has a parent. */
static int start_in_deleted(struct mb_walk *walk, int directory, bool *done)
{
    const char *rest = walk->rest;
    struct mb_part part;
    while (mb_path_next(&rest, &part) && mb_part_is(part, "."))
        walk->rest = rest;
    *done = !mb_part_is(part, "..");
    if (part.length > 0)
        return *done ? -ENOENT : 0;
    MB_TRY(mb_identify_number(walk->context, directory, walk->lookup));
    walk->lookup->dots = true;
    return S_ISDIR(walk->lookup->vnode.status.st_mode) ? 0 : -ENOTDIR;
}

int mb_path_walk(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                 struct mb_lookup *lookup)
{
    mb_vnode_drop(&lookup->vnode);
    lookup->vnode.verdict = (struct mb_verdict){0};
    lookup->inherited = 0;
    lookup->slash = lookup->dots = lookup->climbed = lookup->nameless = lookup->by_link = false;
    lookup->by_writable_link = false;
    if (path[0] == '\0')
        return how & MB_EMPTY_OK ? mb_identify_number(req, directory, lookup) : -ENOENT;

    struct mb_walk walk;
    walk.hooks = &hooks;
    walk.context = req;
    walk.vfs = req->task->domain->vfs;
    walk.lookup = lookup;
    walk.how = how;
    walk.process = req->task->process;
    walk.tid = req->task->tid;
    if (path[0] == '/') {
        /* The kernel shows a private file's real path in /proc, and gives it to an interpreter. */
        char plain[PATH_MAX];
        snprintf(plain, sizeof plain, "%s", path);
        (void)mb_vfs_to_box_path(walk.vfs, plain);
        MB_TRY(mb_walk_start(&walk, plain));
        return mb_walk_run(&walk);
    }
    bool deleted, done = false;
    MB_TRY(mb_identify_directory(req, directory, lookup->vnode.path, &deleted));
    MB_TRY(mb_walk_start(&walk, path));
    if (deleted)
        MB_TRY(start_in_deleted(&walk, directory, &done));
    return done ? 0 : mb_walk_run(&walk);
}

int mb_path_walk_under(const struct mb_syscall_req *req, const struct mb_policy *policy,
                       int directory, const char *path, unsigned how, struct mb_lookup *lookup)
{
    struct mb_vfs vfs = *req->task->domain->vfs;
    struct mb_domain domain = *req->task->domain;
    struct mb_task task = {.tid = req->task->tid, .process = req->task->process, .domain = &domain};
    vfs.policy = policy;
    vfs.outer = NULL;
    domain.vfs = &vfs;
    return mb_path_walk(&(struct mb_syscall_req){req->monitor, &task}, directory, path, how,
                        lookup);
}

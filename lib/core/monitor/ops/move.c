/* rename(2) and link(2). Rights go by name, so a new name could give a file a right that it lacked.
 * Such a call fails with EXDEV, on which programs copy the file instead. */
#include "core/monitor/losses/moved.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/ops/replace.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"
#include "core/monitor/path/renames.h"

#include "base/text.h"
#include "base/tree.h"

#include <fcntl.h>

enum { SUBTREE_ENTRIES_MAX = 100000, SUBTREE_DEPTH_MAX = 64 };

struct subtree {
    const struct mb_vfs *vfs;
    const struct mb_vnode *tops[2]; /* the old name and the new */
    char rest[PATH_MAX];            /* beneath them */
    int directory, depth, budget;
};

static bool gains_rights(const struct mb_verdict *from, const struct mb_verdict *to)
{
    return to->rights & ~from->rights;
}

static int check_beneath(struct subtree *tree, int directory);

static int check_entry(void *context, const struct dirent *entry)
{
    struct subtree *tree = context;
    if (--tree->budget < 0 ||
        !mb_path_push(tree->rest, (struct mb_part){entry->d_name, strlen(entry->d_name)}))
        return -EXDEV;
    struct mb_verdict verdicts[2];
    for (int side = 0; side < 2; side++) {
        char path[PATH_MAX];
        if (!mb_path_splice(path, tree->tops[side]->path, tree->rest))
            return -EXDEV;
        verdicts[side] = mb_vfs_decide(tree->vfs, tree->tops[side]->private_dir, path);
        if (!(verdicts[side].rights & MB_WRITE))
            return -EACCES;
    }
    if (gains_rights(&verdicts[0], &verdicts[1]))
        return -EXDEV;
    int result = 0;
    if (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) {
        MB_OWNED_FD inner = mb_checked(
            openat(tree->directory, entry->d_name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        result = inner == -ENOTDIR ? 0 : check_beneath(tree, inner);
    }
    mb_path_pop(tree->rest);
    return result;
}

static int check_beneath(struct subtree *tree, int directory)
{
    if (directory < 0 || tree->depth == SUBTREE_DEPTH_MAX)
        return -EXDEV;
    int above = tree->directory;
    tree->directory = directory;
    tree->depth++;
    int result = mb_dir_list(directory, check_entry, tree);
    tree->depth--;
    tree->directory = above;
    return result;
}

/* The scratch space counts as a file system of its own, wherever it lies. */
static const struct mb_node *scratch_of(const struct mb_vnode *vnode)
{
    return vnode->private_dir != NULL && !(vnode->private_dir->marks & MB_PRIVATE_TEMPS)
               ? vnode->private_dir
               : NULL;
}

/* Could a socket at or beneath the old name be connected to under the new one, but not before? */
static bool exposes_socket(const struct mb_domain *domain, const struct mb_vnode *from,
                           const char *to)
{
    mode_t mode = from->status.st_mode;
    for (; domain != NULL && (S_ISSOCK(mode) || S_ISDIR(mode)); domain = domain->outer) {
        struct mb_verdict old = mb_decide(domain->grant->sockets, from->path);
        struct mb_verdict new = mb_decide(domain->grant->sockets, to);
        if ((new.rights | new.allowed_below) & MB_READ &&
            (!(old.rights & MB_READ) || (S_ISDIR(mode) && old.denied_below != 0)))
            return true;
    }
    return false;
}

static int check_move(const struct mb_syscall_req *req, const struct mb_lookup *from,
                      const struct mb_lookup *to)
{
    const struct mb_verdict *old = &from->vnode.verdict, *new = &to->vnode.verdict;
    enum mb_kind kind = mb_vfs_kind_of(from->vnode.status.st_mode);
    MB_TRY(mb_permit_arrival(req, from, to));
    if (scratch_of(&from->vnode) != scratch_of(&to->vnode) || gains_rights(old, new) ||
        exposes_socket(req->task->domain, &from->vnode, to->vnode.path))
        return -EXDEV;
    if (kind != MB_DIRECTORY)
        return 0;
    if (old->immovable || new->immovable || old->special_below || new->special_below)
        return -EACCES;
    if (mb_verdict_is_uniform(old, MB_USE) && mb_verdict_is_uniform(new, MB_USE))
        return 0;
    struct subtree tree = {
        req->task->domain->vfs, {&from->vnode, &to->vnode}, "/", .budget = SUBTREE_ENTRIES_MAX};
    return check_beneath(&tree, from->vnode.fd);
}

long mb_op_rename(struct mb_syscall_req *req)
{
    const struct mb_vfs *vfs = req->task->domain->vfs;
    unsigned flags = (unsigned)mb_syscall_flags(req), how = MB_TO_WRITE | MB_ENTRY_ONLY;
    MB_SCOPED_LOOKUP(from);
    MB_SCOPED_LOOKUP(to);
    MB_TRY(mb_args_resolve_at(req, false, how, &from));
    MB_TRY(mb_args_resolve_at(req, true, how | (flags & RENAME_EXCHANGE ? 0 : MB_MAY_MISS), &to));
    mb_moved_note(req, &from, &to);
    if (flags == RENAME_NOREPLACE && mb_lookup_exists(&to))
        return -EEXIST;
    if (from.dots || to.dots)
        return -EBUSY;
    const struct mb_lookup *arriving = flags & RENAME_EXCHANGE ? &to : &from;
    if ((from.slash && !S_ISDIR(from.vnode.status.st_mode)) ||
        (to.slash && !S_ISDIR(arriving->vnode.status.st_mode)))
        return -ENOTDIR;
    MB_TRY(mb_permit_entry(req, &from, MB_MISSING));
    if (flags == 0 && mb_replace_applies(req, &from, &to))
        return mb_replace(req, &from, &to);
    MB_TRY(check_move(req, &from, &to));
    if (flags & RENAME_EXCHANGE)
        MB_TRY(check_move(req, &to, &from));

    MB_OWNED_FD source = mb_vnode_directory(vfs, &from.vnode, false);
    MB_TRY(source);
    MB_OWNED_FD sink = mb_vnode_directory(vfs, &to.vnode, true);
    MB_TRY(sink);
    const char *names[] = {mb_path_base(from.vnode.path), mb_path_base(to.vnode.path)};
    int result = mb_checked(renameat2(source, names[0], sink, names[1], flags));
    if (result == -EXDEV && vfs->overlaid && S_ISDIR(from.vnode.status.st_mode) &&
        !(flags & RENAME_EXCHANGE))
        result = mb_tree_carry(source, names[0], sink, names[1]);
    MB_TRY(result);
    mb_renames_note(req->monitor, &from.vnode, &to.vnode, flags & RENAME_EXCHANGE);
    struct mb_view *view = mb_syscall_view(req);
    if (view != NULL && S_ISDIR(from.vnode.status.st_mode) && !(flags & RENAME_EXCHANGE) &&
        !mb_equal(from.vnode.path, to.vnode.path) && req->task->domain->outer == NULL)
        mb_view_move(view, from.vnode.path, to.vnode.path);
    return mb_permit_note_change(req, &from, mb_permit_note_change(req, &to, 0));
}

static int link_into(const struct mb_lookup *from, int directory, const struct mb_lookup *to)
{
    return mb_checked(linkat(AT_FDCWD, mb_fd_name(from->vnode.fd).path, directory,
                             mb_path_base(to->vnode.path), AT_SYMLINK_FOLLOW));
}

long mb_op_link(struct mb_syscall_req *req)
{
    int flags = mb_syscall_flags(req);
    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    MB_SCOPED_LOOKUP(from);
    MB_SCOPED_LOOKUP(to);
    unsigned how =
        (flags & AT_SYMLINK_FOLLOW ? MB_FOLLOW : 0) | (flags & AT_EMPTY_PATH ? MB_EMPTY_OK : 0);
    MB_TRY(mb_args_resolve_at(req, false, how, &from));
    MB_TRY(mb_args_resolve_at(req, true, MB_TO_WRITE | MB_MAY_MISS | MB_ENTRY_ONLY, &to));
    if (mb_lookup_exists(&to))
        return -EEXIST;
    if (S_ISDIR(from.vnode.status.st_mode))
        return -EPERM;
    MB_TRY(check_move(req, &from, &to));
    /* Where the box may write only this one name, a hard link there would let a later write to the
     * name change another real file. */
    if (to.vnode.verdict.entry < MB_ENTRY_LINK && from.vnode.private_dir == NULL &&
        from.vnode.status.st_nlink > 0)
        return -EXDEV;

    MB_OWNED_FD directory =
        mb_permit_prepare_entry(req, &to, mb_vfs_kind_of(from.vnode.status.st_mode));
    MB_TRY(directory);
    int result = link_into(&from, directory, &to);
    const struct mb_view *view = mb_syscall_view(req);
    if (result == -EXDEV && from.nameless && view != NULL) {
        /* An O_TMPFILE file that the task opened without the monitor is on the view's mount, and
         * linkat(2) does not cross mounts. Link it through the view. */
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%s", to.vnode.path);
        mb_path_pop(parent);
        mb_fd_replace(&directory, mb_view_open_path(view, parent));
        result = directory < 0 ? -EXDEV : link_into(&from, directory, &to);
    }
    return mb_permit_note_change(req, &to, result);
}

/* Making and removing names. */
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"

#include <fcntl.h>

enum { NEW_NAME = MB_TO_WRITE | MB_MAY_MISS | MB_ENTRY_ONLY };

long mb_op_mkdir(struct mb_syscall_req *req)
{
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_at(req, false, NEW_NAME, &lookup));
    MB_OWNED_FD directory = mb_permit_prepare_entry(req, &lookup, MB_DIRECTORY);
    MB_TRY(directory);
    int result =
        mkdirat(directory, mb_path_base(lookup.vnode.path), (mode_t)mb_syscall_arg(req, ARG_MODE));
    return mb_permit_note_change(req, &lookup, mb_checked(result));
}

long mb_op_mknod(struct mb_syscall_req *req)
{
    mode_t mode = (mode_t)mb_syscall_arg(req, ARG_MODE) & ~(mode_t)(S_ISUID | S_ISGID);
    if (S_ISCHR(mode) || S_ISBLK(mode))
        return -EPERM;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_at(req, false, NEW_NAME, &lookup));
    MB_OWNED_FD directory = mb_permit_prepare_entry(req, &lookup, MB_SPECIAL);
    MB_TRY(directory);
    int result = mknodat(directory, mb_path_base(lookup.vnode.path), mode, 0);
    return mb_permit_note_change(req, &lookup, mb_checked(result));
}

long mb_op_symlink(struct mb_syscall_req *req)
{
    char text[PATH_MAX];
    MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, ARG_TARGET), text, sizeof text));
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_at(req, false, NEW_NAME, &lookup));
    MB_OWNED_FD directory = mb_permit_prepare_entry(req, &lookup, MB_SYMLINK);
    MB_TRY(directory);
    int result = symlinkat(text, directory, mb_path_base(lookup.vnode.path));
    return mb_permit_note_change(req, &lookup, mb_checked(result));
}

long mb_op_remove(struct mb_syscall_req *req)
{
    int flags = mb_syscall_flags(req);
    if (flags & ~AT_REMOVEDIR)
        return -EINVAL;
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_args_resolve_at(req, false, MB_TO_WRITE | MB_ENTRY_ONLY, &lookup));
    if (lookup.dots)
        return !(flags & AT_REMOVEDIR) ? -EISDIR : lookup.climbed ? -ENOTEMPTY : -EINVAL;
    if (lookup.slash && !S_ISDIR(lookup.vnode.status.st_mode))
        return -ENOTDIR;
    MB_TRY(mb_permit_entry(req, &lookup, MB_MISSING));
    MB_OWNED_FD directory = mb_vnode_directory(req->task->domain->vfs, &lookup.vnode, false);
    MB_TRY(directory);
    int result = unlinkat(directory, mb_path_base(lookup.vnode.path), flags);
    return mb_permit_note_change(req, &lookup, mb_checked(result));
}

#include "core/monitor/path/args.h"

#include "core/monitor/audit.h"
#include "core/monitor/losses/refusals.h"
#include "core/monitor/path/permit.h"

#include <fcntl.h>

int mb_args_resolve_path(const struct mb_syscall_req *req, int directory, const char *path,
                         unsigned how, struct mb_lookup *lookup)
{
    int result = mb_path_walk(req, directory, path, how, lookup);
    if (result == -ENOENT)
        mb_permit_note_dot_file(req, lookup, req->intent);
    mb_refusal_note_walk(req, directory, path, how, lookup, result);
    return mb_audit_walk(req, directory, path, how, lookup, result);
}

int mb_args_resolve_at(const struct mb_syscall_req *req, bool second, unsigned how,
                       struct mb_lookup *lookup)
{
    char path[PATH_MAX];
    MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, second ? ARG_NEW_PATH : ARG_PATH), path,
                             sizeof path));
    int directory =
        (int)mb_syscall_arg_or(req, second ? ARG_NEW_DIRFD : ARG_DIRFD, (uint64_t)AT_FDCWD);
    return mb_args_resolve_path(req, directory, path, how, lookup);
}

int mb_args_resolve(const struct mb_syscall_req *req, unsigned how, struct mb_lookup *lookup)
{
    if (mb_syscall_has_arg(req, ARG_FD)) {
        int number = (int)mb_syscall_arg(req, ARG_FD);
        return number < 0 ? -EBADF : mb_identify_number(req, number, lookup);
    }
    int flags = mb_syscall_flags(req);
    if (!(flags & AT_SYMLINK_NOFOLLOW))
        how |= MB_FOLLOW;
    if (flags & AT_EMPTY_PATH)
        how |= MB_EMPTY_OK;
    return mb_args_resolve_at(req, false, how, lookup);
}

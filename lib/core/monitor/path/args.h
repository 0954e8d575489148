/* Resolving the path arguments of a trapped call. Unlike a bare mb_path_walk, these report the
 * outcome to --audit and to the loss tracking. All return 0 or -errno. */
#ifndef MB_CORE_MONITOR_PATH_ARGS_H
#define MB_CORE_MONITOR_PATH_ARGS_H

#include "core/monitor/path/path_walk.h"

/* For a path that the program gave, and that the caller has already copied. */
int mb_args_resolve_path(const struct mb_syscall_req *req, int directory, const char *path,
                         unsigned how, struct mb_lookup *lookup);
/* ARG_DIRFD and ARG_PATH, or ARG_NEW_DIRFD and ARG_NEW_PATH if `second`, exactly as `how` says. */
int mb_args_resolve_at(const struct mb_syscall_req *req, bool second, unsigned how,
                       struct mb_lookup *lookup);
/* ARG_FD if the call has one; else ARG_DIRFD and ARG_PATH, heeding AT_SYMLINK_NOFOLLOW and
 * AT_EMPTY_PATH in ARG_FLAGS. */
int mb_args_resolve(const struct mb_syscall_req *req, unsigned how, struct mb_lookup *lookup);

#endif

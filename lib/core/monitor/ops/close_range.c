/* close_range(2) would close the fd socket with the rest. The task is made to close the two ranges
 * on either side of it instead. */
#include "core/monitor/ops/operations.h"

#include "base/compat.h"

long mb_op_close_range(struct mb_syscall_req *req)
{
    uint64_t first = (unsigned)mb_syscall_arg(req, ARG_FIRST_FD),
             last = (unsigned)mb_syscall_arg(req, ARG_LAST_FD);
    uint64_t flags = mb_syscall_arg(req, ARG_FLAGS),
             fd_socket = (uint64_t)req->task->domain->fd_socket.number;
    /* An untraced task has no more use for it. */
    if (first > fd_socket || last < fd_socket || req->task->untraced)
        return MB_LET_PASS;
    long result = 0;
    if (first < fd_socket)
        result = mb_inject(req, MB_CALL(close_range, first, fd_socket - 1, flags));
    if (result == 0 && last > fd_socket)
        result = mb_inject(req, MB_CALL(close_range, fd_socket + 1, last, flags));
    return result;
}

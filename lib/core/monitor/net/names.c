/* getsockname(2) and getpeername(2). The kernel knows a unix socket by the name that the monitor
 * bound it to, and the program must see the one that it gave. */
#include "core/monitor/net/internal.h"

#include "base/text.h"

#include <sys/syscall.h>

long mb_op_socket_name(struct mb_syscall_req *req)
{
    struct stat status;
    if (!mb_starts_with(mb_socket_protocol(req).name, "UNIX") ||
        fstatat(req->monitor->proc, mb_task_link(req->task, (int)mb_syscall_arg(req, ARG_FD)).path,
                &status, 0) < 0)
        return MB_LET_PASS;
    bool own = req->regs.nr == SYS_getsockname;
    struct mb_socket_address address = {.size = sizeof address.raw};
    if (own && mb_interfaces_address(status.st_ino, &address))
        return mb_socket_address_write(req, &address);
    if (req->monitor->bound == NULL && !(req->monitor->settings->traps & MB_TRAP_RECEIVE))
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    struct sockaddr *raw = (struct sockaddr *)&address.raw;
    MB_TRY(mb_checked(own ? getsockname(socket.fd, raw, &address.size)
                          : getpeername(socket.fd, raw, &address.size)));
    if (socket.udp_family != 0)
        mb_private_udp_restore_name(req->monitor, &socket, own, &address);
    else
        mb_peer_restore_name(req->monitor, &address);
    return mb_socket_address_write(req, &address);
}

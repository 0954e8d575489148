/* getsockname(2) and getpeername(2). The kernel knows a unix socket by the name that the monitor
 * bound it to, and the program must see the one that it gave. */
#include "core/monitor/net/internal.h"

#include "base/text.h"

#include <sys/syscall.h>
#include <sys/xattr.h>

long mb_op_socket_name(struct mb_syscall_req *req)
{
    /* From /proc, since mb_task_get_fd may inject a call, which rules out MB_LET_PASS. */
    char path[64], protocol[16] = "";
    struct stat status;
    snprintf(path, sizeof path, "/proc/%s",
             mb_task_link(req->task, (int)mb_syscall_arg(req, ARG_FD)).path);
    if (getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) < 0 ||
        strncmp(protocol, "UNIX", strlen("UNIX")) != 0 || stat(path, &status) < 0)
        return MB_LET_PASS;
    bool own = req->regs.nr == SYS_getsockname;
    struct mb_socket_address address = {.size = sizeof address.raw};
    if (own && mb_interfaces_address(status.st_ino, &address))
        return mb_socket_address_write(req, &address);
    if (req->monitor->bound == NULL)
        return MB_LET_PASS;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    struct sockaddr *raw = (struct sockaddr *)&address.raw;
    MB_TRY(mb_checked(own ? getsockname(socket.fd, raw, &address.size)
                          : getpeername(socket.fd, raw, &address.size)));
    mb_unix_restore_name(req->monitor, &address);
    return mb_socket_address_write(req, &address);
}

/* setuid(2) and its kin. With no capability, a program can take only an id that it has. The kernel
 * enforces that, but in a user namespace it says EINVAL of an unmapped id, where programs expect
 * EPERM. */
#include "core/monitor/ops/operations.h"

long mb_op_set_ids(struct mb_syscall_req *req)
{
    for (int i = 0; i < MB_ARGS && req->row->arg_names[i] != ARG_UNUSED; i++) {
        id_t id = (id_t)req->args[i];
        bool own = req->row->arg_names[i] == ARG_UID ? id == getuid() || id == geteuid()
                                                     : id == getgid() || id == getegid();
        if (!own && id != (id_t)-1)
            return -EPERM;
    }
    return MB_LET_PASS;
}

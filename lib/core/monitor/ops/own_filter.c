/* seccomp(2) by the program. Its filter could refuse the calls that the monitor injects, so a
 * preamble allows every call that carries the monitor's cookie. mapbox's own filter still applies
 * to those calls. */
#include "core/monitor/ops/operations.h"

#include "core/monitor/trace/filters.h"

#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

enum { PREAMBLE_STEPS = 6 };

long mb_op_own_filter(struct mb_syscall_req *req)
{
    if (req->task->untraced)
        return MB_LET_PASS;
    struct sock_fprog own;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_FILTER), &own, sizeof own));
    if (own.len == 0 || own.len > BPF_MAXINSNS - PREAMBLE_STEPS)
        return -EINVAL;

    const uint32_t last = offsetof(struct seccomp_data, args[MB_ARGS - 1]);
    uint64_t cookie = req->monitor->cookie;
    const struct sock_filter preamble[PREAMBLE_STEPS] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, last),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)cookie, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, last + sizeof(uint32_t)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(cookie >> 32), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_IMM, 0),
    };
    struct mb_seccomp_filter *filter = mb_heap_alloc(1, sizeof *filter);
    filter->length = PREAMBLE_STEPS + own.len;
    memcpy(filter->code, preamble, sizeof preamble);
    long result = mb_task_read(req, (uintptr_t)own.filter, filter->code + PREAMBLE_STEPS,
                               own.len * sizeof *own.filter);
    if (result == 0)
        result = mb_filter_install(req, filter, (unsigned)mb_syscall_flags(req));
    free(filter);
    return result;
}

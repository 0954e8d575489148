#include "core/kernel/outer_listener.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/fd.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/syscall.h>

int mb_outer_listener_start_diversion(void)
{
    const uint32_t last = offsetof(struct seccomp_data, args[5]);
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, last),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)MB_DRY_RUN_MARK, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, last + sizeof(uint32_t)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(MB_DRY_RUN_MARK >> 32), 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | MB_DRY_RUN_PASSED),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    if (syscall(SYS_fallocate, -1L, MB_STAND_IN_MODE, 0L, 0L) != MB_DIVERSION_STARTED)
        return -EBUSY;
    struct sock_fprog program = {MB_COUNT(code), code};
    return mb_checked(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}

#include "core/kernel/seccomp.h"

#include "base/arena.h"
#include "base/error.h"
#include "base/fd.h"
#include "core/kernel/filter_optimizer.h"
#include "core/syscalls/syscalls.h"

#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static const struct sock_filter generated[] = {
#include "filter_code.inc"
};

void mb_seccomp_make(struct mb_seccomp_filter *filter, unsigned traps, int fd_socket)
{
    filter->length = MB_COUNT(generated);
    for (size_t i = 0; i < MB_COUNT(generated); i++) {
        struct sock_filter step = generated[i];
        if (step.code == (BPF_JMP | BPF_JEQ | BPF_K) && step.k == MB_NO_FD_SOCKET)
            step.k = (unsigned)fd_socket;
        if (step.code == (BPF_RET | BPF_K) &&
            (step.k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_TRACE &&
            !(step.k & SECCOMP_RET_DATA & (traps | MB_TRAP_ALWAYS)))
            step.k = SECCOMP_RET_ALLOW;
        filter->code[i] = step;
    }
    mb_filter_optimize(filter);
}

int mb_seccomp_install(struct mb_seccomp_filter *filter)
{
    struct sock_fprog program = {filter->length, filter->code};
    return mb_checked(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program));
}

int mb_seccomp_check_memory_calls(void)
{
    char from = 0, to;
    const struct iovec source = {&from, 1}, target = {&to, 1};
    pid_t self = getpid();
    MB_TRY(mb_checked(process_vm_readv(self, &target, 1, &source, 1, 0)));
    MB_TRY(mb_checked(process_vm_writev(self, &source, 1, &target, 1, 0)));
    return 0;
}

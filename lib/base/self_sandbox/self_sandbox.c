#include "base/self_sandbox/self_sandbox.h"

#include "base/arena.h"
#include "base/fd.h"

#include <sys/mman.h>
#include <sys/prctl.h>

static int permit(scmp_filter_ctx filter, const struct mb_allowed_call *permits, size_t count)
{
    for (const struct mb_allowed_call *one = permits; one < permits + count; one++)
        MB_TRY(seccomp_rule_add_array(filter, SCMP_ACT_ALLOW, one->call, one->only.op != 0,
                                      &one->only));
    return 0;
}

int mb_self_sandbox(rlim_t memory, const struct mb_allowed_call *more, size_t count)
{
    const struct mb_allowed_call always[] = {
        {SCMP_SYS(accept4)},
        {SCMP_SYS(brk)},
        {SCMP_SYS(clock_gettime)},
        {SCMP_SYS(close)},
        {SCMP_SYS(exit_group)},
        {SCMP_SYS(futex)},
        {SCMP_SYS(mmap), {2, SCMP_CMP_MASKED_EQ, PROT_EXEC, 0}},
        {SCMP_SYS(mremap)},
        {SCMP_SYS(munmap)},
        {SCMP_SYS(poll)},
        {SCMP_SYS(ppoll)},
        {SCMP_SYS(recvfrom)},
        {SCMP_SYS(restart_syscall)},
        {SCMP_SYS(sendto), {4, SCMP_CMP_EQ, 0}}, /* with no address */
        {SCMP_SYS(shutdown)},
    };
    (void)setrlimit(RLIMIT_AS, &(struct rlimit){memory, memory});
    MB_TRY(mb_checked(prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L)));
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (filter == NULL)
        return -ENOMEM;
    int result = permit(filter, always, MB_COUNT(always));
    if (result == 0)
        result = permit(filter, more, count);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result;
}

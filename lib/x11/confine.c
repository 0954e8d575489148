#include "x11/filter.h"

#include "base/arena.h"
#include "base/fd.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static const rlim_t MEMORY_BYTES = (rlim_t)2 << 30;

int mb_x_confine(void)
{
    const int calls[] = {
        SCMP_SYS(accept4),         SCMP_SYS(brk),        SCMP_SYS(clock_gettime),
        SCMP_SYS(close),           SCMP_SYS(exit_group), SCMP_SYS(futex),
        SCMP_SYS(munmap),          SCMP_SYS(mremap),     SCMP_SYS(poll),
        SCMP_SYS(ppoll),           SCMP_SYS(recvfrom),   SCMP_SYS(recvmsg),
        SCMP_SYS(restart_syscall), SCMP_SYS(shutdown),   SCMP_SYS(writev),
    };
    (void)setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES});
    MB_TRY(mb_checked(prctl(PR_SET_DUMPABLE, 0L, 0L, 0L, 0L)));
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    if (filter == NULL)
        return -ENOMEM;
    int result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(mmap), 1,
                                  SCMP_A2(SCMP_CMP_MASKED_EQ, PROT_EXEC, 0));
    if (result == 0) /* with no address */
        result =
            seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(sendto), 1, SCMP_A4(SCMP_CMP_EQ, 0));
    for (size_t i = 0; i < MB_COUNT(calls) && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result;
}

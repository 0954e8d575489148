#include "x11/filter.h"

#include "base/arena.h"
#include "base/self_sandbox/self_sandbox.h"

static const rlim_t MEMORY_BYTES = (rlim_t)2 << 30;

int mb_x_confine(void)
{
    const struct mb_allowed_call more[] = {{SCMP_SYS(recvmsg)}, {SCMP_SYS(writev)}};
    return mb_self_sandbox(MEMORY_BYTES, more, MB_COUNT(more));
}

/* A seccomp filter for a helper program that parses untrusted input. The helper keeps the
 * descriptors that it has, but cannot open a file, run a program or connect to an address. */
#ifndef MB_BASE_SELF_SANDBOX_SELF_SANDBOX_H
#define MB_BASE_SELF_SANDBOX_SELF_SANDBOX_H

#include <seccomp.h>
#include <stddef.h>
#include <sys/resource.h>

struct mb_allowed_call {
    int call;
    struct scmp_arg_cmp only; /* zero: with any arguments */
};

/* From now on the process may allocate `memory` bytes, wait, accept, and use connected sockets,
 * and beyond that make only the calls in `more`. Returns 0 or -errno. */
int mb_self_sandbox(rlim_t memory, const struct mb_allowed_call *more, size_t count);

#endif

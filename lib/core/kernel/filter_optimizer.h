/* Shortening a seccomp filter. The kernel compiles a filter to machine code as it loads it, at a
 * cost that grows with its length and is the largest single part of a start. */
#ifndef MB_CORE_KERNEL_FILTER_OPTIMIZER_H
#define MB_CORE_KERNEL_FILTER_OPTIMIZER_H

#include "core/kernel/seccomp.h"

/* Removes the tests that cannot change the action. The filter must be valid. One with instructions
 * that libseccomp does not generate is left as it is. */
void mb_filter_optimize(struct mb_seccomp_filter *filter);

#endif

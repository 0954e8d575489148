/* Starting a program under an outer seccomp filter that has a listener, as on WSL2 and in LXD.
 *
 * SECCOMP_RET_USER_NOTIF outranks SECCOMP_RET_TRACE, so a call that such a filter takes would never
 * reach the monitor. The monitor then has to divert calls: see monitor/trace/diversion.h. */
#ifndef MB_CORE_KERNEL_OUTER_LISTENER_H
#define MB_CORE_KERNEL_OUTER_LISTENER_H

#include <stdint.h>

/* fallocate(2) with this mode is always trapped, and would fail harmlessly if it were made. */
#define MB_STAND_IN_MODE UINT64_C(0xffffffff)
/* The monitor's answer to the first such call. No kernel gives it. */
enum { MB_DIVERSION_STARTED = 1 };

/* A call with this as argument 6 is a dry run. It fails with MB_DRY_RUN_PASSED, unless a filter
 * that was installed later refuses it: of two errnos, the newer filter's is used. */
#define MB_DRY_RUN_MARK UINT64_C(0xd2797a6e5f4d4221)
enum { MB_DRY_RUN_PASSED = 4095 };

/* For a traced task that has mapbox's filter, before its first exec. Returns 0 once the monitor
 * diverts its calls, or -errno. */
int mb_outer_listener_start_diversion(void);

#endif

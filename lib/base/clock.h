/* Clocks and units of time, all in nanoseconds. */
#ifndef MB_BASE_CLOCK_H
#define MB_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MB_MICROSECOND INT64_C(1000)
#define MB_MILLISECOND INT64_C(1000000)
#define MB_SECOND INT64_C(1000000000)

static inline int64_t mb_nanoseconds(struct timespec time)
{
    return time.tv_sec * MB_SECOND + time.tv_nsec;
}

static inline int64_t mb_clock(clockid_t clock)
{
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return mb_nanoseconds(now);
}

static inline int64_t mb_now(void)
{
    return mb_clock(CLOCK_MONOTONIC);
}

static inline int64_t mb_thread_time(void)
{
    return mb_clock(CLOCK_THREAD_CPUTIME_ID);
}

#endif

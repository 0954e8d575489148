/* What needs no descriptor: arguments, the environment, clocks, randomness and the end. */
#include "bytecode/wasm/host/host.h"

#include "base/arena.h"
#include "base/clock.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static int measure_strings(const struct mb_wasi_call *call, const char *const *strings)
{
    uint32_t count = 0, size = 0;
    for (; strings[count] != NULL; count++)
        size += (uint32_t)strlen(strings[count]) + 1;
    MB_TRY(MB_ANSWER(call, 0, count));
    return MB_ANSWER(call, 1, size);
}

static int give_strings(const struct mb_wasi_call *call, const char *const *strings)
{
    for (uint64_t slot = call->arg[0], at = call->arg[1]; *strings != NULL; strings++) {
        size_t size = strlen(*strings) + 1;
        uint32_t pointer = (uint32_t)at;
        MB_TRY(mb_wasi_memory_put(call->memory, at, *strings, size));
        MB_TRY(mb_wasi_memory_put(call->memory, slot, &pointer, sizeof pointer));
        at += size;
        slot += sizeof pointer;
    }
    return 0;
}

int mb_wasi_args_sizes_get(const struct mb_wasi_call *call)
{
    return measure_strings(call, call->wasi->setup.arguments);
}

int mb_wasi_args_get(const struct mb_wasi_call *call)
{
    return give_strings(call, call->wasi->setup.arguments);
}

int mb_wasi_environ_sizes_get(const struct mb_wasi_call *call)
{
    return measure_strings(call, call->wasi->setup.environment);
}

int mb_wasi_environ_get(const struct mb_wasi_call *call)
{
    return give_strings(call, call->wasi->setup.environment);
}

int mb_wasi_clock(uint64_t id)
{
    static const clockid_t clocks[] = {[WASI_REALTIME] = CLOCK_REALTIME,
                                       [WASI_MONOTONIC] = CLOCK_MONOTONIC,
                                       [WASI_PROCESS_TIME] = CLOCK_PROCESS_CPUTIME_ID,
                                       [WASI_THREAD_TIME] = CLOCK_THREAD_CPUTIME_ID};
    return id < MB_COUNT(clocks) ? clocks[id] : -EINVAL;
}

static int ask_clock(const struct mb_wasi_call *call, int (*ask)(clockid_t, struct timespec *),
                     int answer)
{
    struct timespec time;
    int clock = mb_wasi_clock(call->arg[0]);
    MB_TRY(clock);
    MB_TRY(mb_checked(ask(clock, &time)));
    int64_t nanoseconds = mb_nanoseconds(time);
    return MB_ANSWER(call, answer, nanoseconds);
}

int mb_wasi_clock_res_get(const struct mb_wasi_call *call)
{
    return ask_clock(call, clock_getres, 1);
}

int mb_wasi_clock_time_get(const struct mb_wasi_call *call)
{
    return ask_clock(call, clock_gettime, 2);
}

int mb_wasi_random_get(const struct mb_wasi_call *call)
{
    MB_TRY(mb_wasi_room(call, 0, call->arg[1]));
    for (uint64_t done = 0; done < call->arg[1];) {
        char bytes[4096];
        uint64_t left = call->arg[1] - done;
        int got = mb_checked(getrandom(bytes, left < sizeof bytes ? left : sizeof bytes, 0));
        MB_TRY(got);
        MB_TRY(mb_wasi_memory_put(call->memory, call->arg[0] + done, bytes, (size_t)got));
        done += (uint64_t)got;
    }
    return 0;
}

int mb_wasi_sched_yield(const struct mb_wasi_call *call)
{
    (void)call;
    return mb_checked(sched_yield());
}

int mb_wasi_proc_exit(const struct mb_wasi_call *call)
{
    call->wasi->setup.exit((uint32_t)call->arg[0]);
    abort();
}

int mb_wasi_proc_raise(const struct mb_wasi_call *call)
{
    /* Linux's signals, at WASI's numbers. */
    static const int signals[] = {0,       SIGHUP,  SIGINT,  SIGQUIT, SIGILL,    SIGTRAP, SIGABRT,
                                  SIGBUS,  SIGFPE,  SIGKILL, SIGUSR1, SIGSEGV,   SIGUSR2, SIGPIPE,
                                  SIGALRM, SIGTERM, SIGCHLD, SIGCONT, SIGSTOP,   SIGTSTP, SIGTTIN,
                                  SIGTTOU, SIGURG,  SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH,
                                  SIGPOLL, SIGPWR,  SIGSYS};
    return call->arg[0] < MB_COUNT(signals) ? mb_checked(raise(signals[call->arg[0]])) : -EINVAL;
}

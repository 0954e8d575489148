/* close(2) on a socket with SO_LINGER can block, and the monitor's copy may be the last to close.
 * That would stall every task's calls. Once a program sets the option, a 50 ms SIGALRM timer
 * interrupts such a close. */
#include "core/monitor/net/internal.h"

#include <time.h>

enum { TICK_NS = 50000000 };

static void on_tick(int signal)
{
    (void)signal;
}

static int start_ticking(void)
{
    static bool ticking;
    if (ticking)
        return 0;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGALRM};
    event._sigev_un._tid = gettid();
    timer_t timer;
    sigset_t tick;
    sigemptyset(&tick);
    sigaddset(&tick, SIGALRM);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_RESTART}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
        return -ENOMEM;
    pthread_sigmask(SIG_UNBLOCK, &tick, NULL);
    ticking = timer_settime(timer, 0, &(struct itimerspec){{0, TICK_NS}, {0, TICK_NS}}, NULL) == 0;
    return ticking ? 0 : -ENOMEM;
}

long mb_linger_set(struct mb_syscall_req *req)
{
    struct linger linger;
    MB_SCOPED_SOCKET(socket);
    MB_TRY(mb_socket_get(req, &socket));
    if ((int)mb_syscall_arg(req, ARG_SIZE) < (int)sizeof linger)
        return -EINVAL;
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_VALUE), &linger, sizeof linger));
    if (linger.l_onoff != 0 && linger.l_linger != 0)
        MB_TRY(start_ticking());
    return mb_checked(setsockopt(socket.fd, SOL_SOCKET, SO_LINGER, &linger, sizeof linger));
}

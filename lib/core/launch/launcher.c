/* The launcher while the program runs: to the caller's shell, it is the program. */
#include "core/launch/internal.h"

#include "core/launch/debug.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* Forwards the launcher's signals to the supervisor. One from the terminal (SI_KERNEL) has reached
 * the program too, and is marked so; unless it is `early`, from before the program existed. */
static void pass_signals(const struct mb_run *run, int signals, bool early)
{
    struct signalfd_siginfo got;
    while (read(signals, &got, sizeof got) == sizeof got) {
        bool kernel = got.ssi_code == SI_KERNEL;
        if (!kernel && (got.ssi_code > 0 || (pid_t)got.ssi_pid == getpid()))
            continue; /* about this process's own child, socket or pipe */
        struct mb_notice notice = {kernel && !early ? MB_NOTICE_TERMINAL : MB_NOTICE_SIGNAL,
                                   (int)got.ssi_signo, (pid_t)got.ssi_pid};
        (void)send(run->notices, &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL);
    }
}

/* Stops the launcher with the signal that stopped the program, so that the shell's job control sees
 * it. If another process resumes or kills the program, the launcher must wake too: O_ASYNC with
 * F_SETSIG turns the supervisor's next message, or its exit, into SIGCONT. */
static void stop_too(const struct mb_run *run, int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    (void)signal(number, SIG_DFL);
    if (number != SIGSTOP)
        (void)kill(getpid(), number);
    (void)fcntl(run->notices, F_SETOWN, getpid());
    (void)fcntl(run->notices, F_SETSIG, SIGCONT);
    (void)fcntl(run->notices, F_SETFL, O_ASYNC);
    if (poll(&(struct pollfd){run->notices, POLLIN}, 1, 0) > 0)
        (void)kill(getpid(), SIGCONT);
    else if (number == SIGSTOP)
        (void)kill(getpid(), number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
    (void)fcntl(run->notices, F_SETFL, 0);
}

static void relay_signals(struct mb_run *run)
{
    enum { NOTICES, SIGNALS, REQUESTS };
    sigset_t all;
    sigfillset(&all);
    MB_OWNED_FD signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
    pass_signals(run, signals, true);
    mb_release_inherited(run, false);
    mb_output_start(run);
    mb_scratch_sweep(run);

    struct pollfd sources[] = {{run->notices, POLLIN}, {signals, POLLIN}, {run->requests, POLLIN}};
    while (poll(sources, MB_COUNT(sources), -1) > 0 || errno == EINTR) {
        if (sources[SIGNALS].revents != 0)
            pass_signals(run, signals, false);
        /* An exiting supervisor closes this socket first, and poll(2) would then never sleep. */
        if (sources[REQUESTS].revents != 0 && !mb_launcher_serve_request(run) &&
            sources[REQUESTS].revents & POLLHUP)
            sources[REQUESTS].fd = -1;
        if (sources[NOTICES].revents == 0)
            continue;
        struct mb_notice notice;
        if (recv(run->notices, &notice, sizeof notice, 0) != sizeof notice)
            return;
        if (notice.kind == MB_NOTICE_STOPPED)
            stop_too(run, notice.signal);
        else if (notice.kind == MB_NOTICE_DEBUG_REFUSED)
            mb_debug_say_refused(run);
        else if (notice.kind == MB_NOTICE_LEAKS_UNCHECKED)
            mb_debug_say_leaks_unchecked(run);
        run->outcome->leaks_unchecked |= notice.kind == MB_NOTICE_LEAKS_UNCHECKED;
    }
}

int mb_launcher_wait(struct mb_run *run)
{
    /* The first notice says that the program is on its way, and that no second attempt follows. */
    struct mb_notice notice;
    bool started = recv(run->notices, &notice, sizeof notice, 0) == sizeof notice;
    /* At once, since descriptors that wait in sockets count against a limit for the whole user. */
    run->view_tmpfs = run->plan.view ? mb_fd_receive(run->mounter) : -1;
    if (started)
        relay_signals(run);
    while (mb_launcher_serve_request(run))
        continue;
    mb_fd_drop(&run->notices);
    mb_fd_drop(&run->requests);
    mb_fd_drop(&run->mounter);
    mb_fd_drop(&run->view_tmpfs);
    int status;
    return waitpid(run->supervisor, &status, 0) < 0 ? mb_checked(-1) : status;
}

/* The first process of the service. It reads nothing that a stranger sent: it keeps a frontend
 * going, gives it workers, and sweeps the store. */
#include "service/server/start.h"
#include "service/server/worker.h"

#include "base/clock.h"
#include "base/fd.h"
#include "output/json.h"
#include "service/http/messages.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
    SPARE_DESCRIPTORS = 256,
    SPARE_WORKERS = 16,
    SWEEPS_FOR_EACH_FULL = 60,
    FORK_SERVERS_END_MS = 10000
};

struct service {
    const struct mb_server_store *store;
    int listener, control, signals;
    int lifeline[2]; /* its own end, and the workers' */
    pid_t self, frontend, sweeper;
    long workers, sweeps;
    int64_t frontend_began, sweep_at;
    bool stopping;
};

/* The child keeps every signal blocked: it stops when its parent, or its socket, says so. */
static pid_t fork_child(struct service *service, bool dies_with_parent)
{
    pid_t child = fork();
    if (child != 0)
        return child;
    mb_fd_drop(&service->control);
    mb_fd_drop(&service->signals);
    mb_fd_drop(&service->lifeline[0]);
    if (dies_with_parent)
        mb_fd_drop(&service->lifeline[1]);
    if (dies_with_parent &&
        (prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L) < 0 || getppid() != service->self))
        _exit(MB_EXIT_ERROR);
    return 0;
}

_Noreturn static void run_frontend(const struct service *service, int control, struct mb_err *err)
{
    MB_OWNED_FD nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    (void)dup2(nothing, STDIN_FILENO);
    (void)dup2(nothing, STDOUT_FILENO);
    mb_fd_drop(&nothing);
    for (enum mb_store_area area = 0; area < MB_AREA_COUNT; area++)
        close(service->store->areas[area]);
    if (mb_http_frontend_main(&service->store->settings->site, service->listener, control, err) ==
        0)
        _exit(0);
    mb_err_print(err, stderr);
    _exit(MB_EXIT_ERROR);
}

static int start_frontend(struct service *service, struct mb_err *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start the server");
    MB_OWNED_FD theirs = ends[1];
    mb_fd_replace(&service->control, ends[0]);
    service->frontend_began = mb_now();
    service->frontend = fork_child(service, true);
    if (service->frontend == 0)
        run_frontend(service, theirs, err);
    return service->frontend > 0 ? 0
                                 : mb_fail_errno(err, MB_NOWHERE, errno, "cannot start the server");
}

static void start_worker(struct service *service)
{
    MB_OWNED_FD frontend = mb_fd_receive(service->control);
    /* The frontend has given up on some of those that are still here. */
    if (frontend < 0 ||
        service->workers >= 2 * service->store->settings->site.running + SPARE_WORKERS)
        return;
    pid_t worker = fork_child(service, false);
    service->workers += worker > 0;
    if (worker != 0)
        return;
    mb_fd_drop(&service->listener);
    (void)fcntl(frontend, F_SETFL, 0);
    mb_server_worker_main(service->store, frontend, service->lifeline[1]);
    _exit(0);
}

static void start_sweeper(struct service *service)
{
    uint64_t lifetime = service->store->settings->sandbox_lifetime;
    bool full = service->sweeps++ % SWEEPS_FOR_EACH_FULL == 0;
    service->sweep_at = mb_now() + (lifetime < 60 * MB_SECOND ? (int64_t)lifetime + MB_SECOND / 10
                                                              : 60 * MB_SECOND);
    if (service->sweeper > 0 || (service->sweeper = fork_child(service, true)) != 0)
        return;
    mb_fd_drop(&service->listener);
    (void)setpriority(PRIO_PROCESS, 0, 10);
    for (enum mb_store_area area = 0; area < MB_AREA_COUNT; area++)
        if (full || area == MB_SANDBOXES)
            mb_server_store_sweep(service->store, area);
    _exit(0);
}

static int replace_frontend(struct service *service, int status, struct mb_err *err)
{
    service->frontend = 0;
    mb_fd_drop(&service->control);
    if (service->stopping)
        return 0;
    if (WIFEXITED(status) && mb_now() - service->frontend_began < MB_SECOND)
        return mb_fail(err, MB_NOWHERE, "the server could not start");
    mb_http_log("restart",
                json_pack("{s:i}", "signal", WIFSIGNALED(status) ? WTERMSIG(status) : 0));
    if (mb_now() - service->frontend_began < MB_SECOND)
        (void)poll(NULL, 0, 100);
    return start_frontend(service, err);
}

static int reap(struct service *service, struct mb_err *err)
{
    int status;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == service->frontend)
            MB_TRY(replace_frontend(service, status, err));
        else if (child == service->sweeper)
            service->sweeper = 0;
        else if (service->workers > 0)
            service->workers--;
    }
    return 0;
}

/* The first signal lets tasks that have begun finish. A second one abandons them. */
static void stop(struct service *service)
{
    if (service->stopping && service->frontend > 0)
        (void)kill(service->frontend, SIGKILL);
    if (!service->stopping)
        mb_http_log("stopping", json_object());
    service->stopping = true;
    mb_fd_drop(&service->listener);
    (void)send(service->control, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Fork servers outlive the workers that start them, so they are not children of this process. */
static void await_fork_servers(struct service *service)
{
    mb_fd_drop(&service->lifeline[1]);
    (void)shutdown(service->lifeline[0], SHUT_WR);
    (void)poll(&(struct pollfd){service->lifeline[0], POLLIN}, 1, FORK_SERVERS_END_MS);
}

static int supervise(struct service *service, struct mb_err *err)
{
    while (service->frontend > 0 || service->workers > 0) {
        struct signalfd_siginfo got;
        if (mb_now() >= service->sweep_at)
            start_sweeper(service);
        struct pollfd sources[] = {{service->control, POLLIN}, {service->signals, POLLIN}};
        int64_t wait = service->sweep_at - mb_now();
        (void)poll(sources, MB_COUNT(sources), wait > 0 ? (int)(wait / MB_MILLISECOND) + 1 : 0);
        if (sources[0].revents & POLLHUP)
            mb_fd_drop(&service->control);
        else if (sources[0].revents != 0)
            start_worker(service);
        if (sources[1].revents == 0 || read(service->signals, &got, sizeof got) != sizeof got)
            continue;
        if (got.ssi_signo == SIGCHLD)
            MB_TRY(reap(service, err));
        else
            stop(service);
    }
    await_fork_servers(service);
    mb_http_log("stopped", json_object());
    return 0;
}

/* The usual soft limit is below the default number of connections. */
static int fit_descriptors(const struct mb_http_site *site, struct mb_err *err)
{
    struct rlimit files = {0};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = (rlim_t)(site->connections + 2 * site->running + SPARE_DESCRIPTORS);
    if (setrlimit(RLIMIT_NOFILE, &files) == 0)
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "%ld connections need %lu open files, and the limit is %lu",
                  site->connections, (unsigned long)files.rlim_cur, (unsigned long)files.rlim_max);
    return mb_hint(err, "raise it with ulimit -n, or lower connections in the --config file");
}

static int take_signals(void)
{
    struct sigaction hangup = {0};
    sigset_t taken;
    sigemptyset(&taken);
    sigaddset(&taken, SIGCHLD);
    sigaddset(&taken, SIGINT);
    sigaddset(&taken, SIGTERM);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&taken, SIGHUP);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &taken, NULL);
    return signalfd(-1, &taken, SFD_CLOEXEC);
}

int mb_server_main(struct mb_arena *arena, struct mb_server_settings *settings, struct mb_err *err)
{
    struct mb_server_store store;
    struct service service = {&store, .control = -1, .self = getpid()};
    const char *url = NULL;
    /* These read files, which the frontend could not. */
    json_object_seed(0);
    tzset();
    if ((service.signals = take_signals()) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot wait for signals");
    MB_TRY(fit_descriptors(&settings->site, err));
    MB_TRY(mb_server_load_pages(arena, settings, err));
    MB_TRY(service.listener = mb_server_listen(arena, settings, &url, err));
    MB_TRY(mb_server_store_open(arena, settings, &store, err));
    MB_TRY(mb_server_selftest(arena, &store, settings, err));
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, service.lifeline) < 0)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot start the server");
    MB_TRY(start_frontend(&service, err));
    mb_http_log("listening", json_pack("{s:s, s:o}", "url", url, "data", mb_json_text(store.path)));
    printf("Serving on %s\n", url);
    (void)fflush(stdout);
    return supervise(&service, err);
}

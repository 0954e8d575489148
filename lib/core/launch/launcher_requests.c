/* What the supervisor cannot do from behind its walls and outside the caller's session. */
#include "core/launch/internal.h"

#include "base/text.h"
#include "core/launch/fidelity.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct errand {
    enum {
        MAKE_HIDDEN = 1,
        OPEN_TERMINAL,
        START_CONTEXT,
        HEAR_AUDIT_EVENT,
        RESCUE,
        NAME_LOST
    } kind;
    int flags;
    union {
        char directory[PATH_MAX];
        struct mb_audit_event event;
    };
};

static void await_word(const struct mb_run *run)
{
    while (poll(&(struct pollfd){run->requests, POLLIN}, 1, -1) < 0 && errno == EINTR)
        continue;
}

/* The answer is -errno on failure. A descriptor may follow, and is then returned. */
static int ask_with(const struct mb_run *run, const struct errand *errand, size_t size, int fd)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int result = -EIO;
    pthread_mutex_lock(&turn);
    if (send(run->requests, errand, offsetof(struct errand, directory) + size, MSG_NOSIGNAL) > 0) {
        /* The launcher waits for one more message, with a descriptor or without. */
        if (fd >= 0 && mb_fd_send(run->requests, fd) < 0)
            (void)send(run->requests, "", 1, MSG_NOSIGNAL);
        await_word(run);
        (void)recv(run->requests, &result, sizeof result, 0);
    }
    if (result >= 0 && (errand->kind == OPEN_TERMINAL || errand->kind == START_CONTEXT)) {
        await_word(run);
        result = mb_fd_receive(run->requests);
    }
    pthread_mutex_unlock(&turn);
    return result;
}

static int ask(const struct mb_run *run, const struct errand *errand, size_t size)
{
    return ask_with(run, errand, size, -1);
}

int mb_ask_for_rescue(const struct mb_run *run, int directory, const char *path,
                      enum mb_stray stray)
{
    struct errand errand = {directory >= 0 ? RESCUE : NAME_LOST, (int)stray};
    snprintf(errand.directory, sizeof errand.directory, "%s", path);
    return ask_with(run, &errand, strlen(errand.directory) + 1, directory);
}

int mb_launcher_make_private_dir(void *context, const char *directory)
{
    struct errand errand = {MAKE_HIDDEN};
    snprintf(errand.directory, sizeof errand.directory, "%s", directory);
    (void)mb_pending_dirs_add(context, directory);
    return ask(context, &errand, strlen(errand.directory) + 1);
}

int mb_launcher_open_terminal(void *context, int flags)
{
    return ask(context, &(struct errand){OPEN_TERMINAL, flags}, 0);
}

int mb_launcher_start_context(void *context)
{
    return ask(context, &(struct errand){START_CONTEXT}, 0);
}

/* The program waits until a denial is printed, which thus comes before its own complaint. */
void mb_audit_forward(void *context, const struct mb_audit_event *event)
{
    const struct mb_run *run = context;
    struct errand errand = {HEAR_AUDIT_EVENT, .event = *event};
    if (run->spec->request->audit_all)
        (void)send(run->requests, &errand, sizeof errand, MSG_NOSIGNAL);
    else
        (void)ask(run, &errand, sizeof *event);
}

/* Its supervisor holds nothing of the run's but standard error, and ends when its line closes. */
static int start_context(struct mb_run *run)
{
    const struct mb_run_spec *spec = run->spec;
    int ends[2];
    MB_TRY(mb_check_context(spec, &run->plan));
    if (spec->request->keep_context == NULL)
        return -ENOTSUP;
    mb_reap_contexts(run, WNOHANG);
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD ours = ends[0];
    MB_OWNED_FD theirs = ends[1];
    pid_t child = mb_checked(fork());
    if (child == 0) {
        (void)dup2(theirs, STDIN_FILENO);
        closefrom(STDERR_FILENO + 1);
        spec->request->keep_context(spec, STDIN_FILENO);
        _exit(0);
    }
    MB_TRY(child);
    MB_PUSH(spec->arena, &run->contexts, child);
    return mb_fd_give(&ours);
}

void mb_reap_contexts(struct mb_run *run, int options)
{
    size_t kept = 0;
    MB_EACH(child, &run->contexts)
        if (waitpid(*child, NULL, options) == 0)
            run->contexts.items[kept++] = *child;
    run->contexts.count = kept;
}

bool mb_launcher_serve_request(struct mb_run *run)
{
    static struct errand errand;
    if (recv(run->requests, &errand, sizeof errand, MSG_DONTWAIT) <= 0)
        return false;
    if (errand.kind == HEAR_AUDIT_EVENT) {
        const struct mb_request *request = run->spec->request;
        request->on_audit_event(request->audit_context, &errand.event);
        if (!request->audit_all)
            (void)send(run->requests, &(int){0}, sizeof(int), MSG_NOSIGNAL);
        return true;
    }
    if (errand.kind == RESCUE || errand.kind == NAME_LOST) {
        if (errand.kind == RESCUE)
            await_word(run);
        MB_OWNED_FD directory = errand.kind == RESCUE ? mb_fd_receive(run->requests) : -1;
        mb_shelter_take(run, directory, errand.directory, (enum mb_stray)errand.flags);
        (void)send(run->requests, &(int){0}, sizeof(int), MSG_NOSIGNAL);
        return true;
    }
    MB_OWNED_FD given = -1;
    if (errand.kind == START_CONTEXT)
        given = start_context(run);
    if (errand.kind == OPEN_TERMINAL)
        given = mb_checked(open("/dev/tty", errand.flags | O_NOCTTY | O_CLOEXEC));
    int result = errand.kind == MAKE_HIDDEN ? mb_siblings_begin(run, errand.directory) : given;
    (void)send(run->requests, &result, sizeof result, MSG_NOSIGNAL);
    if (given >= 0)
        (void)mb_fd_send(run->requests, given);
    return true;
}

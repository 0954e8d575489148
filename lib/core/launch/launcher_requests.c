/* What the launcher does for the supervisor, which is confined and outside the caller's session. */
#include "core/launch/internal.h"

#include "core/launch/contexts.h"
#include "core/launch/ipc.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

struct request {
    enum {
        MAKE_PRIVATE_DIR = 1,
        OPEN_TERMINAL,
        MAKE_MQUEUE,
        REOPEN_MQUEUE,
        CHECK_CONTEXT,
        START_CONTEXT,
        START_MOUNTER,
        AUDIT_EVENT,
        RESCUE,
    } kind;
    int flags;
    bool with_fd; /* one more message follows, with a descriptor */
    union {
        char path[PATH_MAX];
        struct mb_audit_event event;
        struct mq_attr attributes; /* if `flags` is not 0 */
    };
};

static int await_fd(const struct mb_run *run)
{
    (void)TEMP_FAILURE_RETRY(poll(&(struct pollfd){run->requests, POLLIN}, 1, -1));
    return mb_fd_receive(run->requests);
}

static bool returns_fd(const struct request *request)
{
    return request->kind == OPEN_TERMINAL || request->kind == MAKE_MQUEUE ||
           request->kind == REOPEN_MQUEUE || request->kind == START_CONTEXT;
}

/* Sends `size` bytes of the union, and `fd` unless it is negative. Returns 0, a descriptor or
 * -errno. */
static int ask(const struct mb_run *run, struct request *request, size_t size, int fd)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int result = -EIO;
    request->with_fd = fd >= 0;
    pthread_mutex_lock(&turn);
    if (send(run->requests, request, offsetof(struct request, path) + size, MSG_NOSIGNAL) > 0) {
        /* The launcher waits for one more message, with a descriptor or without. */
        if (fd >= 0 && mb_fd_send(run->requests, fd) < 0)
            (void)send(run->requests, "", 1, MSG_NOSIGNAL);
        (void)TEMP_FAILURE_RETRY(recv(run->requests, &result, sizeof result, 0));
    }
    if (result >= 0 && returns_fd(request))
        result = await_fd(run);
    pthread_mutex_unlock(&turn);
    return result;
}

int mb_ask_for_rescue(const struct mb_run *run, int directory, const char *path,
                      enum mb_stray stray)
{
    struct request request = {RESCUE, (int)stray};
    snprintf(request.path, sizeof request.path, "%s", path);
    return ask(run, &request, strlen(request.path) + 1, directory);
}

int mb_launcher_make_private_dir(void *context, const char *directory)
{
    struct request request = {MAKE_PRIVATE_DIR};
    snprintf(request.path, sizeof request.path, "%s", directory);
    (void)mb_pending_dirs_add(context, directory);
    return ask(context, &request, strlen(request.path) + 1, -1);
}

int mb_launcher_open_terminal(void *context, int flags)
{
    return ask(context, &(struct request){OPEN_TERMINAL, flags}, 0, -1);
}

int mb_launcher_make_mqueue(void *context, const struct mq_attr *attributes)
{
    struct request request = {MAKE_MQUEUE, attributes != NULL};
    if (attributes != NULL)
        request.attributes = *attributes;
    return ask(context, &request, sizeof *attributes, -1);
}

int mb_launcher_reopen_mqueue(void *context, int fd, int flags)
{
    return ask(context, &(struct request){REOPEN_MQUEUE, flags}, 0, fd);
}

int mb_launcher_check_context(void *context)
{
    return ask(context, &(struct request){CHECK_CONTEXT}, 0, -1);
}

int mb_launcher_start_context(void *context)
{
    const struct mb_run *run = context;
    int usage = -1;
    if (run->sampler != NULL)
        MB_TRY(usage = mb_sampler_context_usage(run->sampler));
    return ask(run, &(struct request){START_CONTEXT}, 0, usage);
}

int mb_launcher_start_mounter(void *context)
{
    return ask(context, &(struct request){START_MOUNTER}, 0, -1);
}

/* The program waits until a denial is printed, which thus comes before its own complaint. */
void mb_audit_forward(void *context, const struct mb_audit_event *event)
{
    const struct mb_run *run = context;
    struct request request = {AUDIT_EVENT, .event = *event};
    if (run->spec->request->audit_all)
        (void)send(run->requests, &request, sizeof request, MSG_NOSIGNAL);
    else
        (void)ask(run, &request, sizeof *event, -1);
}

static int perform(struct mb_run *run, struct request *request, int fd)
{
    const struct mb_request *caller = run->spec->request;
    if (request->kind != AUDIT_EVENT)
        request->path[sizeof request->path - 1] = '\0';
    switch (request->kind) {
    case MAKE_PRIVATE_DIR:
        return mb_siblings_begin(run, request->path);
    case OPEN_TERMINAL:
        return mb_checked(open("/dev/tty", request->flags | O_NOCTTY | O_CLOEXEC, 0));
    case MAKE_MQUEUE:
        return mb_ipc_make_mqueue(run, request->flags != 0 ? &request->attributes : NULL);
    case REOPEN_MQUEUE:
        return mb_ipc_reopen_mqueue(fd, request->flags);
    case CHECK_CONTEXT:
        return mb_check_context(run->spec, &run->plan);
    case START_CONTEXT:
        return request->with_fd && fd < 0 ? fd : mb_context_helper_start(run, fd);
    case START_MOUNTER:
        return mb_mounter_start(run);
    case AUDIT_EVENT:
        if (caller->on_audit_event != NULL)
            caller->on_audit_event(caller->audit_context, &request->event);
        return 0;
    case RESCUE:
        mb_rescue_take(run, fd, request->path, (enum mb_stray)request->flags);
        return 0;
    }
    return -EINVAL;
}

bool mb_launcher_serve_request(struct mb_run *run)
{
    static struct request request;
    if (recv(run->requests, &request, sizeof request, MSG_DONTWAIT) <= 0)
        return false;
    MB_OWNED_FD received = request.with_fd ? await_fd(run) : -1;
    int result = perform(run, &request, received);
    MB_OWNED_FD given = returns_fd(&request) ? result : -1;
    if (request.kind != AUDIT_EVENT || !run->spec->request->audit_all)
        (void)send(run->requests, &result, sizeof result, MSG_NOSIGNAL);
    if (given >= 0)
        (void)mb_fd_send(run->requests, given);
    return true;
}

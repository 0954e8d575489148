/* What the keeper cannot do from behind its walls and outside the caller's session. */
#include "run/launch.h"

#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

struct errand {
    enum { MAKE_HIDDEN = 1, OPEN_TERMINAL, HEAR_DEED } kind;
    int flags;
    union {
        char directory[PATH_MAX];
        struct mb_deed deed;
    };
};

static void await_word(const struct mb_run *run)
{
    while (poll(&(struct pollfd){run->errands, POLLIN}, 1, -1) < 0 && errno == EINTR)
        continue;
}

/* The answer is -errno on failure. For the terminal, a descriptor follows and is returned. */
static int ask(const struct mb_run *run, const struct errand *errand, size_t size)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    int result = -EIO;
    pthread_mutex_lock(&turn);
    if (send(run->errands, errand, offsetof(struct errand, directory) + size, MSG_NOSIGNAL) > 0) {
        await_word(run);
        (void)recv(run->errands, &result, sizeof result, 0);
    }
    if (result >= 0 && errand->kind == OPEN_TERMINAL) {
        await_word(run);
        result = mb_receive_fd(run->errands);
    }
    pthread_mutex_unlock(&turn);
    return result;
}

int mb_ask_for_hidden(void *context, const char *directory)
{
    struct errand errand = {MAKE_HIDDEN};
    snprintf(errand.directory, sizeof errand.directory, "%s", directory);
    (void)mb_journal_add(context, directory);
    return ask(context, &errand, strlen(errand.directory) + 1);
}

int mb_ask_for_terminal(void *context, int flags)
{
    return ask(context, &(struct errand){OPEN_TERMINAL, flags}, 0);
}

/* The program waits until a denial is printed, which thus comes before its own complaint. */
void mb_tell_deed(void *context, const struct mb_deed *deed)
{
    const struct mb_run *run = context;
    struct errand errand = {HEAR_DEED, .deed = *deed};
    if (run->prospect->request->witness_all)
        (void)send(run->errands, &errand, sizeof errand, MSG_NOSIGNAL);
    else
        (void)ask(run, &errand, sizeof *deed);
}

bool mb_run_errand(struct mb_run *run)
{
    static struct errand errand;
    if (recv(run->errands, &errand, sizeof errand, MSG_DONTWAIT) <= 0)
        return false;
    if (errand.kind == HEAR_DEED) {
        const struct mb_request *request = run->prospect->request;
        request->witness(request->witness_context, &errand.deed);
        if (!request->witness_all)
            (void)send(run->errands, &(int){0}, sizeof(int), MSG_NOSIGNAL);
        return true;
    }
    MB_OWNED_FD terminal = -1;
    int result =
        errand.kind == MAKE_HIDDEN
            ? mb_siblings_begin(run, errand.directory)
            : (terminal = mb_checked(open("/dev/tty", errand.flags | O_NOCTTY | O_CLOEXEC)));
    (void)send(run->errands, &result, sizeof result, MSG_NOSIGNAL);
    if (terminal >= 0)
        (void)mb_send_fd(run->errands, terminal);
    return true;
}

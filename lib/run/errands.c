/* What the keeper cannot do from behind its walls and outside the caller's session. */
#include "run/launch.h"

#include "base/text.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

struct errand {
    enum { MAKE_HIDDEN = 1, OPEN_TERMINAL, HEAR_DEED } kind;
    int flags;
    union {
        char directory[PATH_MAX];
        struct mb_deed deed;
    };
};

/* Every errand but a deed is answered with 0 or -errno. */
static int ask(const struct mb_run *run, const struct errand *errand, size_t size)
{
    int result;
    if (send(run->errands, errand, offsetof(struct errand, directory) + size, MSG_NOSIGNAL) < 0 ||
        recv(run->errands, &result, sizeof result, 0) != sizeof result)
        return -EIO;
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
    const struct mb_run *run = context;
    MB_TRY(ask(run, &(struct errand){OPEN_TERMINAL, flags}, 0));
    (void)poll(&(struct pollfd){run->errands, POLLIN}, 1, -1);
    return mb_receive_fd(run->errands);
}

void mb_tell_deed(void *context, const struct mb_deed *deed)
{
    const struct mb_run *run = context;
    struct errand errand = {HEAR_DEED, .deed = *deed};
    (void)send(run->errands, &errand, sizeof errand, MSG_NOSIGNAL);
}

bool mb_run_errand(struct mb_run *run)
{
    static struct errand errand;
    if (recv(run->errands, &errand, sizeof errand, MSG_DONTWAIT) <= 0)
        return false;
    if (errand.kind == HEAR_DEED) {
        const struct mb_request *request = run->prospect->request;
        request->witness(request->witness_context, &errand.deed);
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

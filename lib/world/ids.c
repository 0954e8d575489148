#include "world/ids.h"

#include "base/attributes.h"
#include "base/compat.h"
#include "base/error.h"
#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum task { ACCESS_LISTS, GROUP };

/* Like the namespace, these belong to the whole process. */
static int line = -1;
static pid_t child;

static int perform(enum task task, int from, int to)
{
    struct stat status;
    if (task == ACCESS_LISTS)
        return mb_attributes_copy(from, to, MB_ACCESS_LISTS);
    MB_TRY(mb_checked(fstat(from, &status)));
    int result = mb_checked(fchownat(to, "", -1, status.st_gid, AT_EMPTY_PATH));
    return result == -EPERM || result == -EINVAL ? 0 : result;
}

static int await_fd(int socket)
{
    (void)TEMP_FAILURE_RETRY(poll(&(struct pollfd){socket, POLLIN}, 1, -1));
    return mb_fd_receive(socket);
}

static void serve(int socket)
{
    for (enum task task; recv(socket, &task, sizeof task, 0) == sizeof task;) {
        MB_OWNED_FD from = await_fd(socket);
        MB_OWNED_FD to = await_fd(socket);
        int result = from < 0 ? from : to < 0 ? to : perform(task, from, to);
        (void)send(socket, &result, sizeof result, MSG_NOSIGNAL);
    }
}

void mb_ids_start(void)
{
    int pair[2];
    if (line >= 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return;
    if ((child = fork()) == 0) {
        /* It must hold neither the world's lock nor the caller's pipes. */
        close(pair[0]);
        if (dup2(pair[1], STDIN_FILENO) == STDIN_FILENO) {
            mb_close_from(STDIN_FILENO + 1);
            serve(STDIN_FILENO);
        }
        _exit(0);
    }
    close(pair[1]);
    line = pair[0];
    if (child < 0)
        mb_fd_drop(&line);
}

void mb_ids_stop(void)
{
    if (line < 0)
        return;
    /* close(2) alone would not end the child while another one has inherited the socket. */
    (void)shutdown(line, SHUT_RDWR);
    mb_fd_drop(&line);
    (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

static int ask(enum task task, int from, int to)
{
    int result;
    if (line < 0)
        return perform(task, from, to);
    MB_TRY(mb_checked(send(line, &task, sizeof task, MSG_NOSIGNAL)));
    MB_TRY(mb_fd_send(line, from));
    MB_TRY(mb_fd_send(line, to));
    return TEMP_FAILURE_RETRY(recv(line, &result, sizeof result, 0)) == sizeof result ? result
                                                                                      : -EPIPE;
}

int mb_ids_copy_access_lists(int from, int to)
{
    return ask(ACCESS_LISTS, from, to);
}

int mb_ids_copy_group(int from, int to)
{
    return ask(GROUP, from, to);
}

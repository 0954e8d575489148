#include "x11/filter.h"

#include "base/arena.h"
#include "base/compat.h"
#include "base/fd.h"
#include "protocol/display.h"
#include "x11/upstream.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

struct broker {
    struct mb_x_upstream upstream;
    pid_t worker;
    int worker_socket; /* -1 until there is a worker */
};

static int bind_unlinked_in(const char *place, int listener)
{
    char path[PATH_MAX];
    if (place == NULL || place[0] != '/' ||
        snprintf(path, sizeof path, "%s/mapbox-door-XXXXXX", place) >= (int)sizeof path ||
        mkdtemp(path) == NULL)
        return -ENOENT;
    MB_OWNED_FD directory = open(path, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/door", mb_fd_name(directory).path);
    int socket_file = mb_checked(bind(listener, (struct sockaddr *)&address, sizeof address));
    if (socket_file == 0)
        socket_file = mb_checked(open(address.sun_path, O_PATH | O_CLOEXEC));
    (void)unlink(address.sun_path);
    (void)rmdir(path);
    return socket_file;
}

static int bind_unlinked(int listener)
{
    const char *const dirs[] = {getenv("XDG_RUNTIME_DIR"), "/dev/shm", getenv("TMPDIR"), "/tmp"};
    int socket_file = -ENOENT;
    for (size_t i = 0; i < MB_COUNT(dirs) && socket_file < 0; i++)
        socket_file = bind_unlinked_in(dirs[i], listener);
    if (socket_file >= 0 && listen(listener, 1) < 0)
        mb_fd_drop(&socket_file);
    return socket_file;
}

static _Noreturn void become_worker(struct broker *broker, int worker_socket)
{
    close(MB_DISPLAY_CONTROL_SOCKET);
    (void)prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    int result = mb_x_confine();
    if (result < 0) {
        mb_say(stderr, "cannot confine the display filter: %s", strerror(-result));
        _exit(MB_EXIT_ERROR);
    }
    close(STDERR_FILENO);
    mb_x_worker_main(&broker->upstream.server, worker_socket);
    _exit(0);
}

/* Only at the first connection, so that a program that makes none never waits for the server. */
static int start_worker(struct broker *broker)
{
    int ends[2];
    if (!mb_x_upstream_open(&broker->upstream))
        return -ECONNREFUSED;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    broker->worker = fork();
    if (broker->worker == 0) {
        close(ends[0]);
        become_worker(broker, ends[1]);
    }
    close(ends[1]);
    close(mb_x_upstream_fd(&broker->upstream.server));
    broker->worker_socket = ends[0];
    return 0;
}

/* Returns an O_PATH descriptor of the unlinked socket file that the program is to connect to, or
 * -errno. The worker's answer says whether it has room for the connection. */
static int admit(struct broker *broker, const struct mb_display_conn_info *conn_info)
{
    if (broker->worker_socket < 0)
        MB_TRY(start_worker(broker));
    MB_OWNED_FD listener =
        mb_checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    MB_OWNED_FD socket_file = listener < 0 ? listener : bind_unlinked(listener);
    MB_OWNED_FD server = socket_file < 0 ? socket_file : mb_x_upstream_dial(&broker->upstream);
    MB_TRY(server);
    MB_TRY(mb_checked(send(broker->worker_socket, conn_info, sizeof *conn_info, MSG_NOSIGNAL)));
    char taken = false;
    if (mb_fd_send(broker->worker_socket, listener) < 0 ||
        mb_fd_send(broker->worker_socket, server) < 0 ||
        recv(broker->worker_socket, &taken, 1, 0) != 1)
        (void)shutdown(broker->worker_socket, SHUT_RDWR);
    return taken ? mb_fd_give(&socket_file) : -ECONNREFUSED;
}

int mb_x_broker_main(void)
{
    static struct broker broker = {.worker_socket = -1};
    struct mb_display_conn_info conn_info;
    /* Inherited descriptors belong to the program. If the broker held a pipe open, its reader would
     * not see the program close it, so close them all. */
    mb_close_from(MB_DISPLAY_DENIALS + 1);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    mb_plug_standard_descriptors();
    umask(S_IRWXG | S_IRWXO);
    while (recv(MB_DISPLAY_CONTROL_SOCKET, &conn_info, sizeof conn_info, 0) == sizeof conn_info) {
        MB_OWNED_FD socket_file = admit(&broker, &conn_info);
        if (socket_file < 0 || mb_fd_send(MB_DISPLAY_CONTROL_SOCKET, socket_file) < 0)
            (void)send(MB_DISPLAY_CONTROL_SOCKET, "", 1, MSG_NOSIGNAL);
    }
    mb_fd_drop(&broker.worker_socket);
    return broker.worker > 0 && waitpid(broker.worker, NULL, 0) < 0 ? MB_EXIT_ERROR : 0;
}

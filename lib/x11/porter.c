#include "x11/filter.h"

#include "base/arena.h"
#include "base/fd.h"
#include "net/display.h"
#include "x11/upstream.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/un.h>
#include <sys/wait.h>

struct porter {
    struct mb_x_upstream upstream;
    pid_t worker;
    int line; /* -1 until there is a worker */
};

static int make_door_in(const char *place, int listener)
{
    char path[PATH_MAX];
    if (place == NULL || place[0] != '/' ||
        snprintf(path, sizeof path, "%s/mapbox-door-XXXXXX", place) >= (int)sizeof path ||
        mkdtemp(path) == NULL)
        return -ENOENT;
    MB_OWNED_FD directory = open(path, O_PATH | O_CLOEXEC);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/door", mb_fd_name(directory).path);
    int door = mb_checked(bind(listener, (struct sockaddr *)&address, sizeof address));
    if (door == 0)
        door = mb_checked(open(address.sun_path, O_PATH | O_CLOEXEC));
    (void)unlink(address.sun_path);
    (void)rmdir(path);
    return door;
}

static int make_door(int listener)
{
    const char *const places[] = {getenv("XDG_RUNTIME_DIR"), "/dev/shm", getenv("TMPDIR"), "/tmp"};
    int door = -ENOENT;
    for (size_t i = 0; i < MB_COUNT(places) && door < 0; i++)
        door = make_door_in(places[i], listener);
    if (door >= 0 && listen(listener, 1) < 0)
        mb_fd_drop(&door);
    return door;
}

static _Noreturn void become_worker(struct porter *porter, int line)
{
    close(MB_DISPLAY_DESK);
    (void)prctl(PR_SET_PDEATHSIG, (long)SIGKILL, 0L, 0L, 0L);
    int result = mb_x_confine();
    if (result < 0) {
        mb_say(stderr, "cannot confine the display filter: %s", strerror(-result));
        _exit(MB_EXIT_ERROR);
    }
    close(STDERR_FILENO);
    mb_x_work(&porter->upstream.server, line);
    _exit(0);
}

/* Only at the first connection, so that a program that makes none never waits for the server. */
static int start_worker(struct porter *porter)
{
    int ends[2];
    if (!mb_x_upstream_open(&porter->upstream))
        return -ECONNREFUSED;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    porter->worker = fork();
    if (porter->worker == 0) {
        close(ends[0]);
        become_worker(porter, ends[1]);
    }
    close(ends[1]);
    close(mb_x_upstream_fd(&porter->upstream.server));
    porter->line = ends[0];
    return 0;
}

/* Returns a door, or -errno. The worker's answer says that it has room for the connection. */
static int admit(struct porter *porter, const struct mb_display_ticket *ticket)
{
    if (porter->line < 0)
        MB_TRY(start_worker(porter));
    MB_OWNED_FD listener =
        mb_checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    MB_OWNED_FD door = listener < 0 ? listener : make_door(listener);
    MB_OWNED_FD server = door < 0 ? door : mb_x_upstream_dial(&porter->upstream);
    MB_TRY(server);
    MB_TRY(mb_checked(send(porter->line, ticket, sizeof *ticket, MSG_NOSIGNAL)));
    char taken = false;
    if (mb_send_fd(porter->line, listener) < 0 || mb_send_fd(porter->line, server) < 0 ||
        recv(porter->line, &taken, 1, 0) != 1)
        (void)shutdown(porter->line, SHUT_RDWR);
    return taken ? mb_fd_give(&door) : -ECONNREFUSED;
}

int mb_x_porter(void)
{
    static struct porter porter = {.line = -1};
    struct mb_display_ticket ticket;
    /* The caller's own descriptors are the program's, whose closing them must be seen. */
    closefrom(MB_DISPLAY_DENIALS + 1);
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    mb_plug_standard_descriptors();
    umask(S_IRWXG | S_IRWXO);
    while (recv(MB_DISPLAY_DESK, &ticket, sizeof ticket, 0) == sizeof ticket) {
        MB_OWNED_FD door = admit(&porter, &ticket);
        if (door < 0 || mb_send_fd(MB_DISPLAY_DESK, door) < 0)
            (void)send(MB_DISPLAY_DESK, "", 1, MSG_NOSIGNAL);
    }
    mb_fd_drop(&porter.line);
    return porter.worker > 0 && waitpid(porter.worker, NULL, 0) < 0 ? MB_EXIT_ERROR : 0;
}

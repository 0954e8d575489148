/* Listening and accepting. The first argument is the port that the box allows. */
#include "probe.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>

static int listen_on(long port)
{
    struct sockaddr_in address = loopback(1, port);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, 8) < 0)
        return -1;
    return fd;
}

/* The inode lets the runner make sure that it connects to this very socket. */
static void announce(int fd)
{
    struct stat status;
    require(fstat(fd, &status) == 0, "fstat a socket");
    say("listening %llu", (unsigned long long)status.st_ino);
}

/* Prints what each queued peer sent. */
static void serve(int fd)
{
    for (int round = 0; round < 4 && readable(fd, 100); round++) {
        int peer = accept(fd, NULL, NULL);
        if (tried(peer, "accept") && readable(peer, 100))
            show_fd(peer);
    }
}

static int server;

static void control_listen(void)
{
    server = listen_on(number(0));
    require(server >= 0, "listen");
    announce(server);
}

static void accept_peers(void)
{
    await_runner();
    serve(server);
}

static void accept_unfiltered(void)
{
    tried(setsockopt(server, SOL_SOCKET, SO_DETACH_FILTER, &(int){0}, sizeof(int)), "detach");
    accept_peers();
}

static void accept_also_on(int fd)
{
    if (tried(fd, "listen"))
        announce(fd);
    accept_peers();
    if (fd >= 0)
        serve(fd);
}

static void listen_other_port(void)
{
    accept_also_on(listen_on(number(1)));
}

static void listen_unbound(void)
{
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo");
    accept_also_on(listen(fd, 8) == 0 ? fd : -1);
}

const struct check server_checks[] = {
    CHECK(accept_peers, 1, control_listen),
    CHECK(accept_unfiltered, 1, control_listen),
    CHECK(listen_other_port, 2, control_listen),
    CHECK(listen_unbound, 1, control_listen),
    {NULL},
};

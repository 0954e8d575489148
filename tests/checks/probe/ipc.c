/* Unix sockets and System V objects. */
#include "probe.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/msg.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An argument starting with '@' names an abstract socket. */
static socklen_t unix_address(struct sockaddr_un *address)
{
    size_t length = strlen(probe_args[0]);
    if (length >= sizeof address->sun_path)
        exit(EXIT_USAGE);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    memcpy(address->sun_path, probe_args[0], length);
    if (probe_args[0][0] == '@')
        address->sun_path[0] = '\0';
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
}

static void unix_connect(void)
{
    struct sockaddr_un address;
    socklen_t length = unix_address(&address);
    tried(connect(socket(AF_UNIX, SOCK_STREAM, 0), (struct sockaddr *)&address, length), "connect");
}

static void unix_socketpair(void)
{
    int pair[2];
    struct sockaddr_un address;
    socklen_t length = unix_address(&address);
    if (tried(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair), "socketpair"))
        tried(sendto(pair[0], "x", 1, 0, (struct sockaddr *)&address, length), "sendto");
}

static void sysv_shm(void)
{
    void *memory = shmat((int)number(0), NULL, SHM_RDONLY);
    if (tried(memory == (void *)-1 ? -1 : 0, "shmat"))
        show_bytes(memory, TOKEN_SIZE);
}

static void sysv_msg(void)
{
    struct {
        long type;
        char body[TOKEN_SIZE];
    } message;
    show_bytes(message.body, msgrcv((int)number(0), &message, sizeof message.body, 0, IPC_NOWAIT));
}

const struct check ipc_checks[] = {
    CHECK(unix_connect, 1, NULL),
    CHECK(unix_socketpair, 1, NULL),
    CHECK(sysv_shm, 1, NULL),
    CHECK(sysv_msg, 1, NULL),
    {NULL},
};

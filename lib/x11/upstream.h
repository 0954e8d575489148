/* The way to the real server, which DISPLAY names. */
#ifndef MB_X11_UPSTREAM_H
#define MB_X11_UPSTREAM_H

#include "x11/server.h"

#include <sys/socket.h>

struct mb_x_upstream {
    struct mb_x_server server;
    struct sockaddr_storage address;
    socklen_t address_size;
};

/* Makes the filter's own connection, and learns the server's facts and cookie through it. */
bool mb_x_upstream_open(struct mb_x_upstream *upstream);
/* The descriptor of that connection. */
int mb_x_upstream_fd(const struct mb_x_server *server);
/* Another connection, on which nothing has been said. Returns a descriptor or -errno. */
int mb_x_upstream_dial(const struct mb_x_upstream *upstream);

#endif

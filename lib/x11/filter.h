/* The display filter's two processes.
 *
 * The broker makes a listening socket for each connection and connects to the X server. It never
 * reads what a program sends. It passes both sockets to its child, the worker, which parses that
 * untrusted stream under a seccomp filter that lets it only move bytes between the sockets it is
 * given. */
#ifndef MB_X11_FILTER_H
#define MB_X11_FILTER_H

#include "x11/server.h"

/* Serves the control socket of protocol/display.h until it closes. Returns an exit status. */
int mb_x_broker_main(void);

/* Each connection arrives on `broker_socket` as three messages: its connection info, a listening
 * socket, and a socket to the server. Returns when `broker_socket` closes. */
void mb_x_worker_main(struct mb_x_server *server, int broker_socket);

/* Leaves this process only the system calls that the worker makes. Returns 0 or -errno. */
int mb_x_confine(void);

#endif

/* The display filter's two processes.
 *
 * The *broker* makes each listener and dials the server, and never reads what a program sends. It
 * hands both sockets over a line to its child, the *worker*, which can do nothing but move bytes
 * between the sockets that it is given. */
#ifndef MB_X11_FILTER_H
#define MB_X11_FILTER_H

#include "x11/server.h"

/* Serves the control socket of net/display.h until it closes. Returns an exit status. */
int mb_x_broker_main(void);

/* Each connection comes down `line` as three messages: its connection info, a listening socket, and
 * a socket to the server. Returns when the line closes. */
void mb_x_worker_main(struct mb_x_server *server, int broker_socket);

/* Leaves this process only the system calls that the worker makes. Returns 0 or -errno. */
int mb_x_confine(void);

#endif

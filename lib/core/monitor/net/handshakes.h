/* connect(2) to a box's own listener on the host's loopback.
 *
 * If the listener's queue is full, or with TCP_FASTOPEN_CONNECT, the kernel sends the SYN again or
 * later, when the port may be an outside server's. A copy of the listener would not keep the port,
 * since shutdown(2) frees it. So a thread watches each such handshake until it is over, and breaks
 * it off once the listener is gone. */
#ifndef MB_CORE_MONITOR_NET_HANDSHAKES_H
#define MB_CORE_MONITOR_NET_HANDSHAKES_H

#include "core/monitor/net/internal.h"

/* As connect(2). Returns 0 or -errno. Safe in any thread. */
int mb_handshake_connect(int socket, const struct mb_socket_address *address);

#endif

/* The feature `loopback`: a box's sockets may reach each other, and nothing else, over loopback.
 *
 * In a network namespace the kernel sees to that. Otherwise the box shares the host's ports, and
 * the monitor asks sock_diag(7) whose socket is at the other end of each TCP connection. */
#ifndef MB_CORE_MONITOR_NET_LOOPBACK_H
#define MB_CORE_MONITOR_NET_LOOPBACK_H

#include "core/monitor/net/internal.h"

static inline bool mb_loopback_granted(const struct mb_syscall_req *req)
{
    return req->task->domain->grant->features & mb_feature_bit(MB_FEATURE_LOOPBACK);
}

/* Does the feature let this socket have the local address `own`, with no `accept` rule? */
bool mb_loopback_covers(const struct mb_syscall_req *req, const struct mb_socket *socket,
                        struct mb_endpoint own);
/* Before a bind(2) that only the feature allows. Returns 0 or -errno. */
int mb_loopback_prepare_bind(const struct mb_socket *bound,
                             const struct mb_socket_address *address);
/* Before listen(2). Unless an `accept` rule `serves` the port, other machines are shut out.
 * Returns 0 or -errno. */
int mb_loopback_prepare_listen(int socket, bool serves);

enum mb_loopback_peer {
    MB_PEER_ELSEWHERE, /* only the box's rules can allow it */
    MB_PEER_OWN,
    MB_PEER_NOBODY,  /* a port of the host's loopback on which nothing listens */
    MB_PEER_OUTSIDE, /* one on which a process outside the box listens */
};
/* Who listens at this address of the host's loopback? Safe in any thread. */
enum mb_loopback_peer mb_loopback_find_listener(struct mb_endpoint at);
/* Whom would this socket reach at `peer`? Notes it as a client if that is the box itself. */
enum mb_loopback_peer mb_loopback_find_peer(const struct mb_syscall_req *req,
                                            const struct mb_socket *socket,
                                            struct mb_endpoint peer);
/* Did the accepted `connection` come from a socket of the box? Safe in any thread. */
bool mb_loopback_is_own_client(int connection, struct mb_endpoint own, struct mb_endpoint peer);

#endif

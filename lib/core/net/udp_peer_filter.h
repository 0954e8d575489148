/* Who may send to a UDP socket: the peers that `accept` rules name, and those that the box may
 * itself send to. The kernel drops the rest, so that receiving never stops. */
#ifndef MB_CORE_NET_UDP_PEER_FILTER_H
#define MB_CORE_NET_UDP_PEER_FILTER_H

#include "core/net/rules.h"

/* Attaches a socket filter for the rules and the names resolved so far. Returns 0 or -errno. */
int mb_udp_peer_filter_attach(int socket, const struct mb_network *network);

#endif

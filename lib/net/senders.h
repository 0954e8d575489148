/* Who may send to a UDP socket: the peers that `accept` rules name, and those that the box may
 * itself send to. The kernel drops the rest, so that receiving never stops. */
#ifndef MB_NET_SENDERS_H
#define MB_NET_SENDERS_H

#include "net/rules.h"

/* Attaches a socket filter for the rules and the names resolved so far. Returns 0 or -errno. */
int mb_restrict_senders(int socket, const struct mb_network *network);

#endif

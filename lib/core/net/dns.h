/* The name server that a box sees. It knows the names that the box allows, and asks about no other.
 */
#ifndef MB_CORE_NET_DNS_H
#define MB_CORE_NET_DNS_H

#include "core/net/rules.h"

/* Where the program's resolv.conf says that it is. Nothing listens there. */
#define MB_DNS_ADDRESS "127.53.53.53"
enum { MB_DNS_PORT = 53, MB_DNS_BYTES = 512 };

bool mb_dns_is_endpoint(const struct mb_endpoint *endpoint);

/* The name that a query asks about; empty unless it is a plain host name. */
void mb_dns_question(const uint8_t *message, size_t size, char name[MB_DNS_BYTES]);

/* Turns the query in `message` into its answer, and returns that answer's size; 0 if it deserves
 * none. May block. */
size_t mb_dns_answer(const struct mb_network *network, uint8_t message[MB_DNS_BYTES], size_t size);

#endif

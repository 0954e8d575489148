/* The meaning of a box's network rules. */
#ifndef MB_CORE_NET_RULES_H
#define MB_CORE_NET_RULES_H

#include "core/policy/net.h"

#include <netinet/in.h>
#include <sys/socket.h>

struct mb_endpoint {
    struct mb_address address;
    uint16_t port;
};

/* The rules of a box, and of each box that it was started from. */
struct mb_network {
    const mb_net_rules *rules;
    const struct mb_network *outer;
    struct mb_dns_cache
        *dns_cache; /* what names have resolved to, for the whole run; NULL with no network */
};

/* ---- rules.c ---- */

/* May the program reach `peer`, or (MB_ACCEPT) be reached by its address on the local `port`? */
bool mb_net_allows(const struct mb_network *network, enum mb_direction direction, unsigned protocol,
                   struct mb_endpoint peer);
/* Does a deny rule say that it may not? */
bool mb_net_denies(const struct mb_network *network, enum mb_direction direction, unsigned protocol,
                   struct mb_endpoint peer);
/* May it be reached on this port by anyone at all? */
bool mb_net_serves(const struct mb_network *network, unsigned protocol, uint16_t port);
/* May it look this name up? The name is in lower case, without a final dot. */
bool mb_net_resolves(const struct mb_network *network, const char *name);
/* The rule of this box alone that settles mb_net_allows: a deny, else an allow, else NULL. */
const struct mb_net_rule *mb_net_deciding_rule(const struct mb_network *network,
                                               enum mb_direction direction, unsigned protocol,
                                               struct mb_endpoint peer);
/* Does an address that `name` resolved to fall under the rule? */
bool mb_net_rule_takes_name(const struct mb_net_rule *rule, const char *name,
                            const struct mb_address *address);

/* What a box's own rules call for. */
struct mb_net_needs {
    bool any;         /* some rule allows something */
    bool datagrams;   /* over UDP */
    bool names;       /* by name, or to anywhere */
    bool picks_peers; /* a listener must turn some peers away */
};
struct mb_net_needs mb_net_needs(const mb_net_rules *rules);

/* ---- address.c ---- */

bool mb_address_is_v4(const struct mb_address *address);
/* Loopback, link-local, private, multicast: whatever is not a host on the public internet. */
bool mb_address_is_local(const struct mb_address *address);
bool mb_address_is_loopback(const struct mb_address *address);
/* 0.0.0.0 or :: */
bool mb_address_is_wildcard(const struct mb_address *address);
/* False unless it is a whole IPv4 or IPv6 socket address. */
bool mb_endpoint_read(const struct sockaddr_storage *raw, socklen_t size, struct mb_endpoint *out);
/* connect(2) to 0.0.0.0 or :: reaches this machine, and would slip past a rule about the loopback
 * address. This rewrites such a destination to the loopback before it is judged. */
void mb_address_settle_destination(struct sockaddr_storage *raw);
struct mb_address_text {
    char text[INET6_ADDRSTRLEN];
};
struct mb_address_text mb_address_text(const struct mb_address *address);

/* ---- dns_cache.c: safe to use from any thread ---- */

enum { MB_ANSWERS_MAX = 32 };
struct mb_answers {
    struct mb_address addresses[MB_ANSWERS_MAX];
    size_t count;
};

struct mb_dns_cache *mb_dns_cache_new(void);
/* Asks the system's resolver, and notes the answer. Returns 0, -ENOENT, or -EAGAIN. */
int mb_dns_cache_look_up(struct mb_dns_cache *dns_cache, const char *name,
                         struct mb_answers *answers);
/* Calls `visit` with each name and address noted, until it returns true. Returns whether it did. */
bool mb_dns_cache_any(struct mb_dns_cache *dns_cache,
                      bool (*visit)(void *context, const char *name,
                                    const struct mb_address *address),
                      void *context);
/* Copies out a name that has resolved to `address`, if any has. */
void mb_dns_cache_name(struct mb_dns_cache *dns_cache, const struct mb_address *address, char *name,
                       size_t size);
/* Grows whenever a new address is noted. */
size_t mb_dns_cache_size(struct mb_dns_cache *dns_cache);

#endif

/* The network rules of a box, as data. */
#ifndef MB_CORE_POLICY_NET_H
#define MB_CORE_POLICY_NET_H

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* An IPv6 address, or an IPv4 address in its mapped form, ::ffff:a.b.c.d. */
struct mb_address {
    uint8_t bytes[16];
};

enum mb_host_kind {
    MB_HOST_ANY = 1,   /* "*" */
    MB_HOST_ADDRESSES, /* 10.0.0.1, 128.111.*.*, 10.0.0.0/8, [::1] */
    MB_HOST_NAME,      /* example.com */
    MB_HOST_DOMAIN,    /* *.example.com: every name beneath it, but not itself */
};

struct mb_host {
    enum mb_host_kind kind;
    struct mb_address address, mask; /* x is one of the addresses if (x & mask) == address */
    const char *name;                /* in lower case, without "*." or a final dot */
};

/* The ports p from `low` to `high` for which (p & mask) == bits. */
struct mb_ports {
    uint16_t low, high, mask, bits;
};

enum mb_protocol { MB_TCP = 1, MB_UDP = 2 };
enum mb_direction { MB_CONNECT = 1, MB_ACCEPT };

struct mb_net_rule {
    bool allow;
    enum mb_direction direction;
    unsigned protocols;
    struct mb_host host;   /* the peer */
    struct mb_ports ports; /* the peer's to connect, the program's own to accept */
    const struct mb_loc *at;
};
typedef MB_LIST(struct mb_net_rule) mb_net_rules;

#endif

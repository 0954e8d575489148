/* Hosts, ports and URLs as text. Nothing here looks a name up. */
#ifndef MB_CORE_CONFIG_PARSE_ENDPOINT_H
#define MB_CORE_CONFIG_PARSE_ENDPOINT_H

#include "core/policy/net.h"

/* Each reads one unmarked value, and is false if that is not well formed. */
bool mb_host_parse(struct mb_arena *arena, const char *text, struct mb_host *host);
bool mb_ports_parse(const char *text, struct mb_ports *ports);

/* The errors for text that those two refuse. */
int mb_host_error(const char *text, struct mb_loc at, struct mb_err *err);
int mb_ports_error(const char *text, struct mb_loc at, struct mb_err *err);

/* Is it one name or address; one port? */
bool mb_host_is_single(const struct mb_host *host);
bool mb_ports_is_single(struct mb_ports ports);

/* Does `outer` admit everything that `inner` does? Names and addresses are never compared. */
bool mb_host_covers(const struct mb_host *outer, const struct mb_host *inner);
bool mb_ports_cover(struct mb_ports outer, struct mb_ports inner);

/* The colon before the port of "host:port" or "[v6]:port"; NULL if there is no port. */
const char *mb_port_colon(const char *text);

struct mb_url {
    const char *host; /* in lower case */
    const char *port; /* as written, or the scheme's; NULL if neither is known */
    const char *file; /* the last component of the path, which may be empty */
};
/* Reads SCHEME://[USER@]HOST[:PORT][/PATH]. */
bool mb_url_parse(struct mb_arena *arena, const char *text, struct mb_url *url);

#endif

/* Authorisation: refuses cross-origin requests, and those without the token if one is set. */
#include "service/http/frontend.h"

#include "base/text.h"

#include <nettle/memops.h>
#include <strings.h>

/* The scheme is left out, since a proxy may have ended TLS. */
static bool is_origin_of(const char *origin, const char *host)
{
    return (mb_starts_with(origin, "http://") || mb_starts_with(origin, "https://")) &&
           strcasecmp(strchr(origin, '/') + 2, host) == 0;
}

/* DNS rebinding: an attacker can point a name at this address, and a page under that name then
 * passes the Origin check. So the Host header is checked too. */
static bool names_loopback(const char *value)
{
    struct in_addr address;
    char host[64];
    snprintf(host, sizeof host, "%s", value);
    host[host[0] == '[' ? strcspn(host, "]") : strcspn(host, ":")] = '\0';
    return strcasecmp(host, "localhost") == 0 || mb_equal(host, "[::1") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool is_token(const char *offered, size_t length)
{
    const char *token = mb_http_frontend.site->token;
    return length == strlen(token) && memeql_sec(offered, token, length);
}

/* A browser cannot add a header to a WebSocket's request, but it can offer a protocol. */
static bool bears_token(const struct mb_http_head *head)
{
    const size_t skip = strlen("bearer ");
    const char *value = mb_http_field(head, MB_AUTHORIZATION);
    if (value != NULL && strncasecmp(value, "bearer ", skip) == 0)
        return is_token(value + skip, strlen(value + skip));
    const char *offer = strstr(mb_bytes_text(&head->fields[MB_WEBSOCKET_PROTOCOL]), "bearer.");
    return offer != NULL && is_token(offer + skip, strcspn(offer + skip, ", "));
}

struct mb_http_refusal mb_http_authorize(const struct mb_http_head *head, bool needs_token)
{
    const char *host = mb_bytes_text(&head->fields[MB_HOST]);
    const char *origin = mb_bytes_text(&head->fields[MB_ORIGIN]);
    if (origin[0] != '\0' && !is_origin_of(origin, host))
        return (struct mb_http_refusal){403, "a page of another origin may not use this server"};
    if (mb_http_frontend.site->token == NULL && host[0] != '\0' && !names_loopback(host))
        return (struct mb_http_refusal){403,
                                        "without a token, this server answers only to localhost"};
    if (mb_http_frontend.site->token != NULL && needs_token && !bears_token(head))
        return (struct mb_http_refusal){401, "the token is missing or wrong; send it as "
                                             "Authorization: Bearer TOKEN"};
    return (struct mb_http_refusal){0};
}

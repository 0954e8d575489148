/* Authorisation: refuses cross-origin requests, and those without the token if one is set. */
#include "service/http/frontend.h"

#include "base/text.h"

#include <strings.h>

enum { HEADER_BYTES = 512 };

/* One that is too long reads as "?", which nothing accepts. */
static bool read_header(struct lws *wsi, enum lws_token_indexes which, char value[HEADER_BYTES])
{
    value[0] = '\0';
    if (lws_hdr_copy(wsi, value, HEADER_BYTES, which) < 0)
        snprintf(value, HEADER_BYTES, "?");
    return value[0] != '\0';
}

/* The scheme is left out, since a proxy may have ended TLS. */
static bool is_origin_of(const char *origin, const char *host)
{
    return (mb_starts_with(origin, "http://") || mb_starts_with(origin, "https://")) &&
           strcasecmp(strchr(origin, '/') + 2, host) == 0;
}

/* DNS rebinding: an attacker can point a name at this address, and a page under that name then
 * passes the Origin check. So the Host header is checked too. */
static bool names_loopback(char *host)
{
    struct in_addr address;
    host[host[0] == '[' ? strcspn(host, "]") : strcspn(host, ":")] = '\0';
    return strcasecmp(host, "localhost") == 0 || mb_equal(host, "[::1") ||
           (inet_pton(AF_INET, host, &address) == 1 && ntohl(address.s_addr) >> 24 == 127);
}

static bool is_token(const char *offered, size_t length)
{
    const char *token = mb_http_frontend.site->token;
    return length == strlen(token) && lws_timingsafe_bcmp(offered, token, (uint32_t)length) == 0;
}

/* A browser cannot add a header to a WebSocket's request, but it can offer a protocol. */
static bool bears_token(struct lws *wsi)
{
    const size_t skip = strlen("bearer ");
    char value[HEADER_BYTES];
    if (read_header(wsi, WSI_TOKEN_HTTP_AUTHORIZATION, value) &&
        strncasecmp(value, "bearer ", skip) == 0)
        return is_token(value + skip, strlen(value + skip));
    const char *offer =
        read_header(wsi, WSI_TOKEN_PROTOCOL, value) ? strstr(value, "bearer.") : NULL;
    return offer != NULL && is_token(offer + skip, strcspn(offer + skip, ", "));
}

struct mb_http_refusal mb_http_authorize(struct lws *wsi, bool needs_token)
{
    char host[HEADER_BYTES], origin[HEADER_BYTES];
    bool has_host = read_header(wsi, WSI_TOKEN_HOST, host);
    if (read_header(wsi, WSI_TOKEN_ORIGIN, origin) && !is_origin_of(origin, host))
        return (struct mb_http_refusal){403, "a page of another origin may not use this server"};
    if (mb_http_frontend.site->token == NULL && has_host && !names_loopback(host))
        return (struct mb_http_refusal){403,
                                        "without a token, this server answers only to localhost"};
    if (mb_http_frontend.site->token != NULL && needs_token && !bears_token(wsi))
        return (struct mb_http_refusal){401, "the token is missing or wrong; send it as "
                                             "Authorization: Bearer TOKEN"};
    return (struct mb_http_refusal){0};
}

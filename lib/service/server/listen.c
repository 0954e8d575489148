/* The listening socket. */
#include "service/server/start.h"

#include "base/fd.h"
#include "base/text.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

static bool is_loopback(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET6)
        return memcmp(&((const struct sockaddr_in6 *)address)->sin6_addr, &in6addr_loopback,
                      sizeof in6addr_loopback) == 0;
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

static int resolve(struct mb_arena *arena, const char *text, struct sockaddr_storage *address,
                   socklen_t *size, struct mb_err *err)
{
    const char *colon = strrchr(text, ':');
    int port = colon != NULL ? mb_text_decimal(colon + 1, strlen(colon + 1)) : -1;
    if (port < 0 || port > UINT16_MAX || colon == text)
        return mb_fail(err, MB_NOWHERE, "\"%s\" is not HOST:PORT, such as 127.0.0.1:8050", text);
    size_t bracket = text[0] == '[' && colon[-1] == ']';
    const char *host =
        mb_arena_copy_bytes(arena, text + bracket, (size_t)(colon - text) - 2 * bracket);
    struct addrinfo *found;
    int result = getaddrinfo(mb_equal(host, "localhost") ? "127.0.0.1" : host, colon + 1,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (result != 0)
        return mb_fail(err, MB_NOWHERE, "cannot listen on %s: %s", text, gai_strerror(result));
    *size = found->ai_addrlen;
    memcpy(address, found->ai_addr, *size);
    freeaddrinfo(found);
    return 0;
}

int mb_server_listen(struct mb_arena *arena, const struct mb_server_settings *settings,
                     const char **url, struct mb_err *err)
{
    struct sockaddr_storage storage;
    memset(&storage, 0, sizeof storage);
    struct sockaddr *address = (struct sockaddr *)&storage;
    socklen_t size = 0;
    const int on = 1;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    MB_TRY(resolve(arena, settings->listen, &storage, &size, err));
    if (!is_loopback(&storage) && settings->site.token == NULL) {
        (void)mb_fail(err, MB_NOWHERE,
                      "anyone who can reach %s could run programs, so it needs a token",
                      settings->listen);
        return mb_hint(err, "set MAPBOX_TOKEN, or token_file in the --config file");
    }
    MB_OWNED_FD listener =
        socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(listener, address, size) < 0 || listen(listener, SOMAXCONN) < 0 ||
        getsockname(listener, address, &size) < 0 ||
        getnameinfo(address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        int result = mb_fail_errno(err, MB_NOWHERE, errno, "cannot listen on %s", settings->listen);
        return result == -EADDRINUSE ? mb_hint(err, "choose another port with --listen") : result;
    }
    *url = mb_arena_format(
        arena, address->sa_family == AF_INET6 ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
    return mb_fd_give(&listener);
}

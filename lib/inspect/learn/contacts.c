/* Which of a run's peers a box must allow, and under which names. */
#include "inspect/learn/needs.h"

#include "base/text.h"
#include "cli/run/features.h"
#include "core/net/dns.h"
#include "inspect/learn/literal.h"
#include "protocol/display.h"

#include <stdlib.h>

static const struct mb_address loopback = {{[10] = 0xff, 0xff, 127, 0, 0, 1}};

static bool is_mentioned(const struct mb_invocation *invocation, const char *text)
{
    for (const char *const *argument = invocation->argv + 1; *argument != NULL; argument++)
        if (strcasestr(*argument, text) != NULL)
            return true;
    return false;
}

static const char *host_of(const struct mb_invocation *invocation, const struct mb_peer *peer)
{
    struct mb_address_text address = mb_address_text(&peer->endpoint.address);
    /* The hosts file answers for this name, so no look-up is seen. */
    bool is_loopback = mb_equal(address.text, "127.0.0.1") || mb_equal(address.text, "::1");
    if (is_loopback && is_mentioned(invocation, "localhost"))
        return "localhost";
    /* Programs look up their own machine's name, which may well lead to the loopback. */
    if (peer->name != NULL && (is_mentioned(invocation, peer->name) ||
                               (!is_loopback && !is_mentioned(invocation, address.text))))
        return mb_learn_type_word(invocation->arena, peer->name);
    return mb_arena_format(invocation->arena,
                           mb_address_is_v4(&peer->endpoint.address) ? "%s" : "[%s]", address.text);
}

static bool has_peer(const struct mb_access_log *access_log, enum mb_act act, unsigned protocol,
                     uint16_t port)
{
    MB_EACH(peer, &access_log->peers)
        if (peer->act == act && peer->protocol == protocol && peer->endpoint.port == port)
            return true;
    return false;
}

/* The resolver sorts addresses by connecting datagram sockets on which it sends nothing. */
static bool is_resolver(const struct mb_access_log *access_log, const struct mb_peer *peer)
{
    uint16_t port = peer->endpoint.port;
    return mb_dns_is_endpoint(&peer->endpoint) ||
           (peer->protocol == MB_UDP && (port == 0 || port == UINT16_MAX ||
                                         has_peer(access_log, MB_ACT_CONNECT, MB_TCP, port)));
}

/* A forwarded display is a port, which would lead round the filter if it were granted as one. */
static bool is_display_port(const struct mb_peer *peer)
{
    struct mb_display_name name;
    return peer->protocol == MB_TCP && mb_display_name_read(getenv("DISPLAY"), &name) &&
           peer->endpoint.port == MB_DISPLAY_FIRST_PORT + name.number;
}

/* Is it a port that the kernel chose for the run, and to which the run itself connected? */
static bool is_own_port(const struct mb_invocation *invocation,
                        const struct mb_access_log *access_log, const struct mb_peer *peer)
{
    uint16_t port = peer->endpoint.port;
    return has_peer(access_log, MB_ACT_LISTEN, peer->protocol, port) &&
           has_peer(access_log, MB_ACT_CONNECT, peer->protocol, port) &&
           mb_port_is_ephemeral(port, invocation->argv);
}

static void add_contact(const struct mb_invocation *invocation,
                        const struct mb_access_log *access_log, struct mb_peer peer,
                        struct mb_needs *needs)
{
    uint16_t port = peer.endpoint.port;
    if (peer.act == MB_ACT_CONNECT && is_resolver(access_log, &peer))
        return;
    if (peer.act == MB_ACT_CONNECT && is_display_port(&peer)) {
        needs->display = true;
        return;
    }
    if (is_own_port(invocation, access_log, &peer)) {
        needs->features |= mb_feature_bit(MB_FEATURE_LOOPBACK);
        return;
    }
    if (peer.act == MB_ACT_LISTEN) {
        if (port == 0 || has_peer(access_log, MB_ACT_ACCEPT, peer.protocol, port))
            return;
        peer.endpoint.address = loopback;
    }
    struct mb_contact contact = {peer.act == MB_ACT_CONNECT ? MB_CONNECT : MB_ACCEPT, peer.protocol,
                                 peer.endpoint, host_of(invocation, &peer),
                                 mb_arena_format(invocation->arena, "%u", port)};
    /* The kernel chose that port, and will choose another. */
    if (peer.act == MB_ACT_ACCEPT && has_peer(access_log, MB_ACT_LISTEN, peer.protocol, 0) &&
        !is_mentioned(invocation, contact.port))
        contact.port = "*";
    MB_PUSH(invocation->arena, &needs->contacts, contact);
}

/* The C library asks these about users and hosts, or logs to them, and does as well without. */
static bool is_system_service(const char *path)
{
    return mb_path_beneath(path, "/run/nscd") || mb_path_beneath(path, "/run/systemd") ||
           mb_path_beneath(path, "/var/lib/sss") || mb_equal(path, "/dev/log");
}

bool mb_learn_is_display(const char *path)
{
    return mb_path_beneath(path, MB_DISPLAY_SOCKETS) != NULL;
}

void mb_learn_find_contacts(const struct mb_invocation *invocation,
                            const struct mb_access_log *access_log, struct mb_needs *needs)
{
    needs->features = access_log->features;
    MB_EACH(peer, &access_log->peers)
        add_contact(invocation, access_log, *peer, needs);
    MB_EACH(path, &access_log->sockets) {
        struct mb_use *use = mb_learn_log_find(access_log, *path);
        if (mb_learn_is_display(*path))
            needs->display = true;
        else if (!is_system_service(*path) && (use == NULL || use->kind != MB_MISSING))
            MB_PUSH(invocation->arena, &needs->sockets, *path);
    }
}

/* Why a peer, a socket or the display may, or may not, be reached. */
#include "inspect/explain/why.h"

#include "base/quote.h"
#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "inspect/explain/route.h"

struct question {
    struct mb_arena *arena;
    const struct mb_network *network;
    enum mb_direction direction;
    unsigned protocol;
    struct mb_host host; /* MB_HOST_ANY: anyone at all */
    struct mb_ports port;
    struct mb_answer *answer;
};

static int judge_socket(const struct mb_run_spec *spec, const char *name, struct mb_answer *answer,
                        struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    const struct mb_policy *sockets = spec->grant.sockets;
    struct mb_passage route;
    MB_TRY(mb_route_find(spec, spec->grant.policy, name, MB_READ, &route, err));
    if (route.barrier != NULL)
        MB_TRY(mb_route_find(spec, sockets, name, MB_READ, &route, err));
    const struct mb_rule *rule = mb_deciding_rule(sockets, route.path, MB_READ);
    answer->target = route.path;
    answer->allowed = route.barrier == NULL && mb_decide(sockets, route.path).rights & MB_READ;
    if (answer->allowed || (rule != NULL && !rule->allow))
        answer->at = rule != NULL ? rule->at : NULL;
    else
        answer->cure =
            mb_arena_format(arena, "connect allow unix %s", mb_quote_for_box(arena, route.path));
    return 0;
}

static void decide(const struct question *q, const struct mb_net_rule *rule)
{
    q->answer->allowed = rule != NULL && rule->allow;
    q->answer->at = rule != NULL ? rule->at : NULL;
}

/* For a peer with no address to judge: the deny, or else the allow, whose text covers it. */
static const struct mb_net_rule *rule_as_written(const struct question *q)
{
    const struct mb_net_rule *found = NULL;
    MB_EACH(rule, q->network->rules) {
        bool anyone = q->host.kind == MB_HOST_ANY && rule->allow;
        if (rule->direction != q->direction || !(rule->protocols & q->protocol) ||
            !mb_ports_cover(rule->ports, q->port) ||
            !(anyone || mb_host_covers(&rule->host, &q->host)))
            continue;
        if (!rule->allow)
            return rule;
        found = found != NULL ? found : rule;
    }
    return found;
}

static const struct mb_net_rule *rule_for(const struct question *q, struct mb_address address)
{
    struct mb_endpoint peer = {address, q->port.low};
    struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(peer.port)};
    struct sockaddr_storage raw = {0};
    memcpy(&six.sin6_addr, &address, sizeof address);
    memcpy(&raw, &six, sizeof six);
    mb_address_settle_destination(&raw);
    (void)mb_endpoint_read(&raw, sizeof six, &peer);
    return mb_net_deciding_rule(q->network, q->direction, q->protocol, peer);
}

static void judge_name(const struct question *q)
{
    const char *name = q->host.name;
    struct mb_answers found = {0};
    bool resolves = mb_net_resolves(q->network, name);
    if (resolves)
        (void)mb_dns_cache_look_up(q->network->dns_cache, name, &found);
    /* The box's own /etc/hosts always has this one. */
    if (found.count == 0 && mb_equal(name, "localhost"))
        found = (struct mb_answers){{{{[10] = 0xff, 0xff, 127, 0, 0, 1}}, {{[15] = 1}}}, 2};
    if (found.count == 0) {
        decide(q, rule_as_written(q));
        MB_PUSH(q->arena, &q->answer->notes,
                resolves ? "the name has no address now, so only the name was judged"
                         : "the box may not look the name up, so only the name was judged");
    }
    /* A client tries one address after another. */
    for (size_t i = 0; i < found.count && !q->answer->allowed; i++) {
        const struct mb_net_rule *rule = rule_for(q, found.addresses[i]);
        if (rule != NULL)
            decide(q, rule);
        MB_PUSH(q->arena, &q->answer->notes,
                mb_arena_format(q->arena, "its address %s is %s",
                                mb_address_text(&found.addresses[i]).text,
                                q->answer->allowed ? "allowed" : "denied"));
    }
}

static int read_peer(struct question *q, const char *text, struct mb_err *err)
{
    struct mb_url url;
    const char *colon = mb_port_colon(text);
    if (!mb_url_parse(q->arena, text, &url)) {
        url.host =
            colon != NULL ? mb_arena_copy_bytes(q->arena, text, (size_t)(colon - text)) : "*";
        url.port = colon != NULL ? colon + 1 : text;
    }
    if (url.port != NULL && mb_ports_parse(url.port, &q->port) && mb_ports_is_single(q->port) &&
        mb_host_parse(q->arena, url.host, &q->host) &&
        (mb_host_is_single(&q->host) ||
         (q->host.kind == MB_HOST_ANY && q->direction == MB_ACCEPT))) {
        q->answer->target = mb_arena_format(
            q->arena, "%s %s:%d", q->protocol == MB_UDP ? "udp" : "tcp", url.host, q->port.low);
        return 0;
    }
    (void)mb_fail(err, MB_NOWHERE, "\"%s\" is not one host and one port", text);
    return mb_hint(err,
                   q->direction == MB_CONNECT
                       ? "write HOST:PORT, udp:HOST:PORT, a URL, ./SOCKET, display or clipboard"
                       : "write PORT, PEER:PORT or udp:PEER:PORT, with the program's own port");
}

static int judge_peer(struct question *q, const char *text, struct mb_err *err)
{
    if (mb_starts_with(text, "udp:") || mb_starts_with(text, "tcp:")) {
        q->protocol = text[0] == 'u' ? MB_UDP : MB_TCP;
        text += strlen("udp:");
        text += strspn(text, "/");
    }
    MB_TRY(read_peer(q, text, err));
    if (q->network->dns_cache == NULL || q->host.kind == MB_HOST_ANY)
        decide(q, rule_as_written(q));
    else if (q->host.kind == MB_HOST_NAME)
        judge_name(q);
    else
        decide(q, rule_for(q, q->host.address));
    if (q->answer->at == NULL)
        q->answer->cure =
            mb_arena_format(q->arena, "%s allow %s",
                            q->direction == MB_CONNECT ? "connect" : "accept", q->answer->target);
    return 0;
}

int mb_why_network(const struct mb_run_spec *spec, enum mb_direction direction, const char *target,
                   struct mb_answer *answer, struct mb_err *err)
{
    const struct mb_box *box = &spec->selected.box;
    *answer = (struct mb_answer){.target = target};
    if (direction == MB_CONNECT && (mb_equal(target, "display") || mb_equal(target, "clipboard"))) {
        answer->at = mb_equal(target, "display") ? box->display : box->clipboard;
        answer->allowed = answer->at != NULL;
        answer->cure = mb_arena_format(spec->arena, "connect allow %s", target);
        return 0;
    }
    if (direction == MB_CONNECT && strchr(target, '/') != NULL && strstr(target, "://") == NULL)
        return judge_socket(spec, target, answer, err);
    struct question q = {spec->arena, &spec->grant.network, direction, MB_TCP, .answer = answer};
    return judge_peer(&q, target, err);
}

#include "core/net/rules.h"

#include "base/text.h"

static bool takes_port(const struct mb_ports *ports, uint16_t port)
{
    return port >= ports->low && port <= ports->high && (port & ports->mask) == ports->bits;
}

static bool is_named(const struct mb_host *host, const char *name)
{
    if (host->kind != MB_HOST_DOMAIN)
        return host->kind == MB_HOST_NAME && mb_equal(name, host->name);
    size_t length = strlen(name), tail = strlen(host->name);
    return length > tail + 1 && name[length - tail - 1] == '.' && mb_ends_with(name, host->name);
}

/* Against DNS rebinding: whoever runs an allowed domain's name server could otherwise point that
 * name at this machine or its network. */
bool mb_net_rule_takes_name(const struct mb_net_rule *rule, const char *name,
                            const struct mb_address *address)
{
    return is_named(&rule->host, name) &&
           !(rule->allow && rule->host.kind == MB_HOST_DOMAIN && mb_address_is_local(address));
}

struct question {
    const struct mb_net_rule *rule;
    const struct mb_address *address;
};

static bool answers(void *context, const char *name, const struct mb_address *address)
{
    const struct question *question = context;
    return memcmp(address, question->address, sizeof *address) == 0 &&
           mb_net_rule_takes_name(question->rule, name, address);
}

static bool takes_address(const struct mb_net_rule *rule, struct mb_dns_cache *dns_cache,
                          const struct mb_address *address)
{
    const struct mb_host *host = &rule->host;
    if (host->kind == MB_HOST_ANY)
        return true;
    if (host->kind != MB_HOST_ADDRESSES)
        return mb_dns_cache_any(dns_cache, answers, &(struct question){rule, address});
    for (size_t i = 0; i < sizeof address->bytes; i++)
        if ((address->bytes[i] & host->mask.bytes[i]) != host->address.bytes[i])
            return false;
    return true;
}

const struct mb_net_rule *mb_net_deciding_rule(const struct mb_network *network,
                                               enum mb_direction direction, unsigned protocol,
                                               struct mb_endpoint peer)
{
    const struct mb_net_rule *found = NULL;
    MB_EACH(rule, network->rules) {
        if (rule->direction != direction || !(rule->protocols & protocol) ||
            !takes_port(&rule->ports, peer.port) ||
            !takes_address(rule, network->dns_cache, &peer.address))
            continue;
        if (!rule->allow)
            return rule;
        found = found != NULL ? found : rule;
    }
    return found;
}

bool mb_net_allows(const struct mb_network *network, enum mb_direction direction, unsigned protocol,
                   struct mb_endpoint peer)
{
    for (; network != NULL; network = network->outer) {
        const struct mb_net_rule *rule = mb_net_deciding_rule(network, direction, protocol, peer);
        if (rule == NULL || !rule->allow)
            return false;
    }
    return true;
}

bool mb_net_denies(const struct mb_network *network, enum mb_direction direction, unsigned protocol,
                   struct mb_endpoint peer)
{
    for (; network != NULL; network = network->outer) {
        const struct mb_net_rule *rule = mb_net_deciding_rule(network, direction, protocol, peer);
        if (rule != NULL && !rule->allow)
            return true;
    }
    return false;
}

bool mb_net_serves(const struct mb_network *network, unsigned protocol, uint16_t port)
{
    bool allowed = false;
    MB_EACH(rule, network->rules) {
        if (rule->direction != MB_ACCEPT || !(rule->protocols & protocol) ||
            !takes_port(&rule->ports, port))
            continue;
        if (!rule->allow && rule->host.kind == MB_HOST_ANY)
            return false;
        allowed = allowed || rule->allow;
    }
    return allowed && (network->outer == NULL || mb_net_serves(network->outer, protocol, port));
}

static bool takes_every_port(const struct mb_ports *ports)
{
    return ports->low <= 1 && ports->high == UINT16_MAX && ports->mask == 0;
}

bool mb_net_resolves(const struct mb_network *network, const char *name)
{
    unsigned allowed = 0, denied = 0;
    MB_EACH(rule, network->rules) {
        /* A rule that accepts connections from anywhere gives no right to look names up. */
        bool anywhere = rule->host.kind == MB_HOST_ANY && rule->direction == MB_CONNECT;
        if (!anywhere && !is_named(&rule->host, name))
            continue;
        if (rule->allow)
            allowed |= rule->protocols;
        else if (rule->direction == MB_CONNECT && takes_every_port(&rule->ports))
            denied |= rule->protocols;
    }
    return allowed & ~denied && (network->outer == NULL || mb_net_resolves(network->outer, name));
}

struct mb_net_needs mb_net_needs(const mb_net_rules *rules)
{
    struct mb_net_needs needs = {0};
    MB_EACH(rule, rules) {
        enum mb_host_kind kind = rule->host.kind;
        if (rule->direction == MB_ACCEPT && rule->protocols & MB_TCP && kind != MB_HOST_ANY)
            needs.picks_peers = true;
        if (!rule->allow)
            continue;
        needs.any = true;
        needs.datagrams = needs.datagrams || rule->protocols & MB_UDP;
        needs.names = needs.names || kind == MB_HOST_NAME || kind == MB_HOST_DOMAIN ||
                      (kind == MB_HOST_ANY && rule->direction == MB_CONNECT);
    }
    return needs;
}

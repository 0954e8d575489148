/* What network rules bring with them: names resolved, the resolver's files, and unix sockets. */
#include "core/config/compile/internal.h"

#include "base/text.h"
#include "core/net/dns.h"

static const struct mb_loc own_resolver = {"(built in: the names that the box may look up)"};

struct hosts {
    struct mb_maker *maker;
    const char *text;
};

static bool is_noted(void *context, const char *name, const struct mb_address *address)
{
    (void)address;
    return mb_equal(name, context);
}

static bool add_host(void *context, const char *name, const struct mb_address *address)
{
    struct hosts *hosts = context;
    if (mb_net_resolves(&hosts->maker->grant->network, name))
        hosts->text = mb_format(hosts->maker->arena, "%s%s %s\n", hosts->text,
                                mb_address_text(address).text, name);
    return false;
}

static void add_socket(struct mb_maker *maker, const struct mb_unix_line *line)
{
    struct mb_policy *sockets = maker->grant->sockets;
    struct mb_node *node = mb_follow(maker, &line->name);
    if (node == NULL || maker->trail.in_process != NULL || (line->allow && maker->trail.doubtful))
        return;
    mb_policy_add(sockets, mb_policy_node(sockets, mb_node_name(maker->arena, node)),
                  (struct mb_rule){NULL, line->name.pattern, line->at, MB_READ, line->allow});
    if (!line->allow)
        return;
    MB_EACH(hop, &maker->trail.hops)
        mb_policy_mark(mb_policy_node(sockets, mb_node_name(maker->arena, hop->link)),
                       MB_SHOWN_LINK);
    /* Clients look before they connect, and a socket holds nothing to read. */
    struct stat status;
    if (line->name.pattern == NULL && lstat(mb_node_name(maker->arena, node), &status) == 0 &&
        S_ISSOCK(status.st_mode))
        (void)mb_grant_built_in(maker, line->name.path, MB_READ, line->at);
}

static void stand_in_for(struct mb_maker *maker, const char *path, const char *content)
{
    struct mb_node *node = mb_grant_built_in(maker, path, 0, NULL);
    if (node != NULL && node->stand_in == NULL)
        mb_policy_stand_in(maker->policy, node,
                           (struct mb_stand_in){NULL, content, &own_resolver, MB_READ | MB_WRITE});
}

void mb_grant_network(struct mb_maker *maker)
{
    const struct mb_grant *outer = maker->outer;
    struct mb_network *network = &maker->grant->network;
    *network = (struct mb_network){&maker->box->network, outer != NULL ? &outer->network : NULL,
                                   outer != NULL ? outer->network.book : NULL};
    maker->grant->sockets = mb_policy_new(maker->arena);
    MB_EACH(line, &maker->box->sockets)
        add_socket(maker, line);
    if (!mb_net_needs(network->rules).any || (outer != NULL && network->book == NULL))
        return;

    /* An exact name means its addresses whether or not the program looks it up. */
    if (network->book == NULL)
        network->book = mb_book_new();
    MB_EACH(rule, network->rules) {
        struct mb_answers answers;
        if (rule->host.kind == MB_HOST_NAME &&
            (outer == NULL || !rule->allow || mb_net_resolves(network->outer, rule->host.name)) &&
            !mb_book_any(network->book, is_noted, (void *)rule->host.name))
            (void)mb_book_look_up(network->book, rule->host.name, &answers);
    }
    if (outer != NULL)
        return;
    struct hosts hosts = {maker, ""};
    (void)mb_book_any(network->book, add_host, &hosts);
    if (strstr(hosts.text, " localhost\n") == NULL)
        hosts.text = mb_format(maker->arena, "%s127.0.0.1 localhost\n::1 localhost\n", hosts.text);
    stand_in_for(maker, "/etc/hosts", hosts.text);
    stand_in_for(maker, "/etc/resolv.conf",
                 "nameserver " MB_DNS_ADDRESS "\nsearch .\noptions timeout:30 attempts:1\n");
}

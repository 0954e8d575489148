/* What network rules bring with them: names resolved, the resolver's files, and unix sockets. */
#include "core/config/compile/internal.h"

#include "base/text.h"
#include "core/net/dns.h"

#include <ctype.h>
#include <unistd.h>

static const struct mb_loc own_resolver = {"(built in: the names that the box may look up)"};

struct hosts {
    struct mb_compiler *compiler;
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
    if (mb_net_resolves(&hosts->compiler->grant->network, name))
        hosts->text = mb_arena_format(hosts->compiler->arena, "%s%s %s\n", hosts->text,
                                      mb_address_text(address).text, name);
    return false;
}

static void add_socket(struct mb_compiler *compiler, const struct mb_unix_line *line)
{
    struct mb_policy *sockets = compiler->grant->sockets;
    struct mb_node *node = mb_link_chain_follow(compiler, &line->name);
    if (node == NULL || compiler->chain.in_process != NULL ||
        (line->allow && compiler->chain.doubtful))
        return;
    mb_policy_add(sockets, mb_policy_node(sockets, mb_node_name(compiler->arena, node)),
                  (struct mb_rule){NULL, line->name.pattern, line->at, MB_READ, line->allow});
    if (!line->allow)
        return;
    MB_EACH(followed, &compiler->chain.links)
        mb_policy_mark(mb_policy_node(sockets, mb_node_name(compiler->arena, followed->link)),
                       MB_SHOWN_LINK);
    /* Clients look before they connect, and a socket holds nothing to read. */
    struct stat status;
    if (line->name.pattern == NULL && lstat(mb_node_name(compiler->arena, node), &status) == 0 &&
        S_ISSOCK(status.st_mode))
        (void)mb_grant_built_in(compiler, line->name.path, MB_READ, line->at);
}

static void redirect_for(struct mb_compiler *compiler, const char *path, const char *content)
{
    struct mb_node *node = mb_grant_built_in(compiler, path, 0, NULL);
    if (node != NULL && node->redirect == NULL)
        mb_policy_redirect(compiler->policy, node,
                           (struct mb_redirect){NULL, content, &own_resolver, MB_READ | MB_WRITE});
}

/* Adds lines for `localhost` and the host's own name, unless the box may look them up itself. */
static const char *with_local_names(struct mb_compiler *compiler, const char *hosts)
{
    if (strstr(hosts, " localhost\n") == NULL)
        hosts = mb_arena_format(compiler->arena, "%s127.0.0.1 localhost\n::1 localhost\n", hosts);
    char name[HOST_NAME_MAX + 1] = "";
    (void)gethostname(name, sizeof name - 1);
    for (char *letter = name; *letter != '\0'; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (name[0] == '\0' || strpbrk(name, " \t\n#") != NULL || mb_equal(name, "localhost") ||
        mb_net_resolves(&compiler->grant->network, name))
        return hosts;
    return mb_arena_format(compiler->arena, "%s127.0.0.1 %s\n", hosts, name);
}

/* For a box with no network. A rule about the real file means the real file. A box that may stat
 * everything may have its open(2) calls left to Landlock, which cannot redirect them. */
static void grant_local_names(struct mb_compiler *compiler)
{
    struct mb_verdict verdict = mb_decide(compiler->policy, "/etc/hosts");
    if (!((verdict.rights | verdict.denied) & MB_READ) &&
        !(mb_decide(compiler->policy, "/").rights & MB_STAT))
        redirect_for(compiler, "/etc/hosts", with_local_names(compiler, ""));
}

void mb_grant_network(struct mb_compiler *compiler)
{
    const struct mb_grant *outer = compiler->outer;
    struct mb_network *network = &compiler->grant->network;
    *network = (struct mb_network){&compiler->box->network, outer != NULL ? &outer->network : NULL,
                                   outer != NULL ? outer->network.dns_cache : NULL};
    compiler->grant->sockets = mb_policy_new(compiler->arena);
    MB_EACH(line, &compiler->box->sockets)
        add_socket(compiler, line);
    if (!mb_net_needs(network->rules).any && outer == NULL)
        grant_local_names(compiler);
    if (!mb_net_needs(network->rules).any || (outer != NULL && network->dns_cache == NULL))
        return;

    /* An exact name means its addresses whether or not the program looks it up. */
    if (network->dns_cache == NULL)
        network->dns_cache = mb_dns_cache_new();
    MB_EACH(rule, network->rules) {
        struct mb_answers answers;
        if (rule->host.kind == MB_HOST_NAME &&
            (outer == NULL || !rule->allow || mb_net_resolves(network->outer, rule->host.name)) &&
            !mb_dns_cache_any(network->dns_cache, is_noted, (void *)rule->host.name))
            (void)mb_dns_cache_look_up(network->dns_cache, rule->host.name, &answers);
    }
    if (outer != NULL)
        return;
    struct hosts hosts = {compiler, ""};
    (void)mb_dns_cache_any(network->dns_cache, add_host, &hosts);
    redirect_for(compiler, "/etc/hosts", with_local_names(compiler, hosts.text));
    redirect_for(compiler, "/etc/resolv.conf",
                 "nameserver " MB_DNS_ADDRESS "\nsearch .\noptions timeout:30 attempts:1\n");
}

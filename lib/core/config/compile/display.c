/* A box with a display gets the filter's. Whatever else it allows, the ways around that are shut:
 * the servers' sockets, this server's port, and the file that holds its cookie. */
#include "core/config/compile/internal.h"

#include "base/text.h"
#include "protocol/display.h"

#include <ifaddrs.h>
#include <stdlib.h>

static const struct mb_loc own_filter = {"(built in: the display is reached through its filter)"};

static void shut_port(struct mb_compiler *compiler, mb_net_rules *rules, uint16_t port,
                      struct mb_host host)
{
    struct mb_net_rule rule = {false, MB_CONNECT, MB_TCP, host, {port, port}, &own_filter};
    MB_PUSH(compiler->arena, rules, rule);
}

static void shut_own_port(struct mb_compiler *compiler, mb_net_rules *rules, uint16_t port,
                          const struct ifaddrs *interface)
{
    struct sockaddr_storage raw = {0};
    struct mb_endpoint own;
    int family = interface->ifa_addr != NULL ? interface->ifa_addr->sa_family : AF_UNSPEC;
    if (family != AF_INET && family != AF_INET6)
        return;
    memcpy(&raw, interface->ifa_addr,
           family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
    (void)mb_endpoint_read(&raw, sizeof raw, &own);
    struct mb_host host = {MB_HOST_ADDRESSES, own.address};
    /* All of 127.0.0.0/8 is this machine. */
    bool loopback = family == AF_INET && own.address.bytes[12] == IN_LOOPBACKNET;
    size_t fixed = sizeof host.mask.bytes - (loopback ? 3 : 0);
    memset(host.mask.bytes, UINT8_MAX, fixed);
    memset(host.address.bytes + fixed, 0, sizeof host.address.bytes - fixed);
    shut_port(compiler, rules, port, host);
}

static void shut_network(struct mb_compiler *compiler, const struct mb_display_name *name)
{
    struct mb_network *network = &compiler->grant->network;
    if (!mb_net_needs(network->rules).any)
        return;
    mb_net_rules *rules = MB_NEW(compiler->arena, mb_net_rules);
    MB_EACH(rule, network->rules)
        MB_PUSH(compiler->arena, rules, *rule);
    network->rules = rules;

    uint16_t port = (uint16_t)(MB_DISPLAY_FIRST_PORT + name->number);
    struct ifaddrs *interfaces;
    if (name->host[0] != '\0' || getifaddrs(&interfaces) < 0) {
        shut_port(compiler, rules, port, (struct mb_host){MB_HOST_ANY});
        return;
    }
    for (const struct ifaddrs *one = interfaces; one != NULL; one = one->ifa_next)
        shut_own_port(compiler, rules, port, one);
    freeifaddrs(interfaces);
}

static void hide_cookies(struct mb_compiler *compiler, const char *path)
{
    char real[PATH_MAX];
    struct mb_node *node = path != NULL && realpath(path, real) != NULL
                               ? mb_link_chain_follow_path(compiler, real)
                               : NULL;
    if (node != NULL && node->kind == MB_REGULAR &&
        mb_decide_node(compiler->policy, node).rights & MB_USE)
        mb_policy_add(compiler->policy, node,
                      (struct mb_rule){.at = &own_filter, .rights = MB_USE});
}

void mb_grant_display(struct mb_compiler *compiler)
{
    struct mb_grant *grant = compiler->grant;
    struct mb_display_name name;
    if (compiler->box->display == NULL || !mb_display_name_read(getenv("DISPLAY"), &name))
        return;
    grant->display = (struct mb_display){
        .name = mb_arena_format(compiler->arena, ":%d.%d", name.number, name.screen),
        .socket = mb_arena_format(compiler->arena, MB_DISPLAY_SOCKETS "/X%d", name.number),
        .control_socket = -1,
        .denials = -1};

    char real[PATH_MAX];
    const char *const sockets[] = {MB_DISPLAY_SOCKETS, grant->display.socket};
    for (size_t i = 0; i < MB_COUNT(sockets); i++)
        mb_policy_add(
            grant->sockets,
            mb_policy_node(grant->sockets, realpath(sockets[i], real) ? real : sockets[i]),
            (struct mb_rule){.at = &own_filter, .rights = MB_READ});
    shut_network(compiler, &name);
    hide_cookies(compiler, getenv("XAUTHORITY"));
    if (compiler->dirs->home != NULL)
        hide_cookies(compiler, mb_path_join(compiler->arena, compiler->dirs->home, ".Xauthority"));
}
